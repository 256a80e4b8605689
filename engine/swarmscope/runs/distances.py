"""How far a swarm is from the Gibbs target: at once, or when someone reads it."""

from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from swarmscope.algorithms.fields import VALUE
from swarmscope.analysis.distance import Distance, distance
from swarmscope.analysis.target import Gibbs, Target
from swarmscope.backends.devices import cpu, open_backend
from swarmscope.backends.swarm import Swarm
from swarmscope.graph.node import Node
from swarmscope.runs.diagnostics import Check
from swarmscope.runs.lane import Lane
from swarmscope.runs.survey import Survey
from swarmscope.runs.views import gibbs

DISTANCES = tuple(field.name for field in fields(Distance))
_MOST_KEPT = 2**16
"""Coordinates of a swarm that is copied at each row of the history, to be measured later."""


def measured(
    targets: Gibbs | str | None, temperature: float, survey: Survey, x: Node, **how: Any
) -> tuple[Target | str | None, dict[str, Any]]:
    """The target, or why there is none, and the figures of `distance`."""
    target = targets.at(temperature) if isinstance(targets, Gibbs) else targets
    if not isinstance(target, Target):
        return target, {}
    counted = survey.histogram(x, range(x.length), target.grid)
    return target, vars(distance(counted, target, **how))


def can_wait(lane: Lane) -> bool:
    """A cooling lane's targets, one for each row, take a hundred times as long as a small run."""
    small = lane.job.particles * lane.scale.dim <= _MOST_KEPT
    return small and lane.job.device.backend == "numba" and isinstance(gibbs(lane.scale), Gibbs)


def put_off(lane: Lane, temperature: float, diverged: int) -> Check:
    x, how = lane.kernels.x, {"diverged": diverged, "independent": lane.algorithm.independent}
    return Check(partial(_of_copy, lane.swarm.read(x), gibbs(lane.scale), temperature, x, **how))


def _of_copy(
    points: np.ndarray, targets: Any, temperature: float, x: Node, **how: Any
) -> dict[str, Any]:
    swarm = Swarm(open_backend(cpu(), points.dtype), len(points))
    swarm.write(x, points)
    return measured(targets, temperature, Survey(swarm, VALUE), x, **how)[1]
