"""How far a swarm is from the Gibbs target: at once, or when someone reads it."""

from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache, partial
from typing import Any

from swarmscope.algorithms import Algorithm
from swarmscope.analysis.distance import Distance, distance
from swarmscope.analysis.grid import Grid, Histogram
from swarmscope.analysis.target import Gibbs, Target
from swarmscope.problems.scale import Scale
from swarmscope.runs.diagnostics import Check
from swarmscope.runs.lane import Lane
from swarmscope.runs.survey import Survey
from swarmscope.runs.views import gibbs

DISTANCES = tuple(field.name for field in fields(Distance))
_MOST_KEPT = 2**16
"""Coordinates of a swarm that is copied at each row of the history, to be measured later."""
_COOLING_OCTAVES = 3
"""A cooling lane passes through some thirty. Integrating each would outlast its steps."""

_Measure = tuple[Target | str | None, dict[str, Any]]


def measured(lane: Lane, temperature: float, diverged: int, survey: Survey) -> _Measure:
    """The target, or why there is none, and the figures of `distance`."""
    count = partial(survey.histogram, lane.kernels.x, range(lane.scale.dim))
    return _measured(lane.scale, lane.algorithm, temperature, diverged, count)


def can_wait(lane: Lane) -> bool:
    """A cooling lane's targets take twenty times as long as a small run."""
    small = lane.job.particles * lane.scale.dim <= _MOST_KEPT
    return small and lane.job.device.backend == "numba" and isinstance(gibbs(lane.scale), Gibbs)


def put_off(lane: Lane, temperature: float, diverged: int) -> Check:
    count = partial(Grid.count, points=lane.swarm.read(lane.kernels.x))
    later = partial(_measured, lane.scale, lane.algorithm, temperature, diverged, count)
    return Check(lambda: later()[1])


def _measured(
    scale: Scale,
    algorithm: Algorithm,
    temperature: float,
    diverged: int,
    count: Callable[[Grid], Histogram],
) -> _Measure:
    targets = gibbs(scale)
    target = targets.at(temperature, _octaves(algorithm)) if isinstance(targets, Gibbs) else targets
    if not isinstance(target, Target):
        return target, {}
    found = distance(
        count(target.grid), target, diverged=diverged, independent=algorithm.independent
    )
    return target, vars(found)


@lru_cache(64)
def _octaves(algorithm: Algorithm) -> int:
    return 1 if algorithm.temperature_at(0) == algorithm.temperature_at(2**40) else _COOLING_OCTAVES
