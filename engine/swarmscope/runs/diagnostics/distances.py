"""A swarm's KL and TV from the Gibbs target, measured at once or when they are first read."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.analysis.distance import Distance, MergedTarget, distance, distance_of_points
from swarmscope.analysis.grid import Grid, Histogram
from swarmscope.analysis.target import BinnedTarget, TargetCache
from swarmscope.backends.backend import Later
from swarmscope.problems.scale import Scale
from swarmscope.runs.lazy import UNCHECKED, Lazy, LazyStats, RowBatches
from swarmscope.runs.reducer import Reducer, SwarmStats
from swarmscope.runs.stepper import Stepper
from swarmscope.runs.targets import gibbs

DISTANCES = tuple(field.name for field in fields(Distance))
_MOST_KEPT = 2**16
"""Coordinates of a swarm that is copied at each row of the history, to be measured later."""
_MOST_READ = 2**16
"""The particles that are read from the device, where its histogram is too coarse."""
_SAMPLE, _RANGES = 4096, 16
"""Those that are read to look inside crowded cells, and the ranges that they are taken from."""
_COOLING_OCTAVES = 3
"""An annealer crosses about 30 octaves of temperature, so one quadrature serves three."""
_MOST_MERGED = 512
_merged: WeakKeyDictionary[TargetCache, dict[Any, MergedTarget | None]] = WeakKeyDictionary()
"""An annealer has a target for each row. Those are too large to keep, but their cells are not."""

_Measure = tuple[BinnedTarget | str | None, dict[str, Any]]


class _Particles(NamedTuple):
    """A swarm, with the ways to count it on a grid and to read its positions."""

    size: int
    diverged: int
    histogram: Callable[[Grid], Histogram]
    read: Callable[[], np.ndarray]


def measured(stepper: Stepper, temperature: float, diverged: int, reducer: Reducer) -> _Measure:
    """The Gibbs target (or why there is none), and the swarm's KL, TV and floors by name."""
    target = _target(stepper.scale, stepper.algorithm, temperature)
    count = partial(reducer.histogram, stepper.kernels.x, range(stepper.scale.dim))
    swarm = _Particles(stepper.plan.particles, diverged, count, lambda: _sample(stepper, target)())
    return _measured(target, stepper.algorithm, swarm)


def has_target(stepper: Stepper) -> bool:
    return isinstance(gibbs(stepper.scale), TargetCache)


def can_wait(stepper: Stepper) -> bool:
    """Whether the swarm's KL and TV can be measured later, from copies that are queued now.

    A small swarm is copied whole. A large one is counted on the target's grid, which an annealer
    would have to integrate anew for each row.
    """
    if not has_target(stepper):
        return False
    # The run has not begun, so the settings that were left out are not yet chosen.
    return _is_small(stepper) or _octaves(stepper.fitted(None)) == 1


class DeferredDistances:
    """For each row of a history, the copies from which KL and TV are measured when first read."""

    def __init__(self, stepper: Stepper, reducer: Reducer) -> None:
        self._stepper, self._reducer = stepper, reducer
        self._rows: list[LazyStats] = []
        self._batches = RowBatches(_whole_swarms)

    def add(self, temperature: float, now: Lazy[SwarmStats]) -> None:
        """Queue the copies for a row."""
        stepper, scale = self._stepper, self._stepper.scale
        if _is_small(stepper):
            read, size = (
                stepper.swarm.read_later(stepper.kernels.x),
                stepper.plan.particles * scale.dim,
            )
            row = self._batches.add(read, size, now, scale, stepper.algorithm, temperature)
        else:
            row = _counted_later(stepper, temperature, now, self._reducer)
        self._rows.append(row)

    def rows(self) -> list[LazyStats]:
        """Those so far. Reading them needs nothing that is queued later."""
        self._batches.close()
        return self._rows


def _whole_swarms(
    swarms: np.ndarray,
    totals: list[SwarmStats],
    scale: Scale,
    algorithm: Algorithm,
    temperature: float,
) -> list[dict[str, Any]]:
    if not (merged := _merged_target(scale, algorithm, temperature, swarms.shape[1])):
        return [{}] * len(swarms)

    def closely(points: np.ndarray) -> dict[str, Any]:
        swarm = _Particles(len(points), 0, lambda grid: grid.count(points), lambda: points)
        return _measured(_target(scale, algorithm, temperature), algorithm, swarm)[1]

    traits = {"independent": algorithm.independent, "looks_inside": algorithm.samples}
    found = merged.distances(swarms, np.array([now.diverged for now in totals]), **traits)
    return [vars(each) if each else closely(swarms[k]) for k, each in enumerate(found)]


def _counted_later(
    stepper: Stepper, temperature: float, now: Lazy[SwarmStats], reducer: Reducer
) -> LazyStats:
    """Queue a large swarm's histogram on the target's grid, and the copy of a sample."""
    algorithm, size = stepper.algorithm, stepper.plan.particles
    if not isinstance(target := _target(stepper.scale, algorithm, temperature), BinnedTarget):
        return UNCHECKED
    sample = _sample(stepper, target)
    counted = reducer.histogram_later(stepper.kernels.x, range(stepper.scale.dim), target.grid)

    def measure() -> dict[str, Any]:
        swarm = _Particles(size, now.value.diverged, lambda _: counted(), cache(sample))
        return _measured(target, algorithm, swarm)[1]

    return LazyStats(measure)


def _merged_target(
    scale: Scale, algorithm: Algorithm, temperature: float, particles: int
) -> MergedTarget | None:
    targets, key = gibbs(scale), (temperature, _octaves(algorithm), particles)
    assert isinstance(targets, TargetCache)
    if len(known := _merged.setdefault(targets, {})) > _MOST_MERGED:
        known = _merged[targets] = {}
    if key not in known:
        target = targets.at(*key[:2])
        known[key] = MergedTarget(target, particles) if isinstance(target, BinnedTarget) else None
    return known[key]


def _is_small(stepper: Stepper) -> bool:
    return stepper.plan.particles * stepper.scale.dim <= _MOST_KEPT


def _sample(stepper: Stepper, target: BinnedTarget | str | None) -> Later:
    """Queue a copy of all the positions; of a large swarm, of some evenly spaced ranges."""
    many = _is_small(stepper) or (isinstance(target, BinnedTarget) and target.refined)
    return stepper.swarm.sample_later(stepper.kernels.x, _MOST_READ if many else _SAMPLE, _RANGES)


def _target(scale: Scale, algorithm: Algorithm, temperature: float) -> BinnedTarget | str | None:
    targets = gibbs(scale)
    return (
        targets.at(temperature, _octaves(algorithm))
        if isinstance(targets, TargetCache)
        else targets
    )


def _measured(
    target: BinnedTarget | str | None, algorithm: Algorithm, swarm: _Particles
) -> _Measure:
    if not isinstance(target, BinnedTarget):
        return target, {}
    # A search ends in one point, and nothing is learnt by measuring how small that is.
    sample = swarm.read if algorithm.samples else None
    options: dict[str, Any] = {"independent": algorithm.independent, "sample": sample}
    if target.refined and (swarm.size <= _MOST_READ or not target.grid_suffices):
        points = swarm.read()
        diverged = -(-swarm.diverged * len(points) // swarm.size)
        found = distance_of_points(points, target, diverged=diverged, **options)
    else:
        found = distance(swarm.histogram(target.grid), target, diverged=swarm.diverged, **options)
    return target, vars(found)


@lru_cache(64)
def _octaves(algorithm: Algorithm) -> int:
    """How many octaves of temperature one quadrature of the target serves."""
    return 1 if algorithm.temperature_at(0) == algorithm.temperature_at(2**40) else _COOLING_OCTAVES
