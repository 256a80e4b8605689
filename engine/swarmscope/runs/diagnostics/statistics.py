"""A sampler's marginal KL and virial above two dimensions, computed when they are first read."""

import math
from functools import lru_cache

import numpy as np

from swarmscope.analysis.stationarity import marginal_kl, marginals, virial
from swarmscope.problems.scale import Scale
from swarmscope.runs.lazy import UNCHECKED, Lazy, LazyStats, RowBatches
from swarmscope.runs.reducer import SwarmStats
from swarmscope.runs.stepper import Stepper

COLUMNS = ("marginal_kl", "marginal_kl_floor", "virial", "virial_error")
_ROW_NUMBERS, _ROW_PARTICLES = 10_000, 32
"""The coordinates that a row of the history keeps, unless that is fewer than these particles."""
_VIRIAL_WORK = 5_000_000
"""Scalar operations in evaluating f at all the points of a virial."""


def applies(stepper: Stepper) -> bool:
    """Whether the run has these statistics: it is a sampler in more than two dimensions."""
    return stepper.algorithm.samples and stepper.scale.dim > 2


class Checks:
    """A sampler's marginal KL and virial, computed lazily. Empty where they do not apply."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._batches = stepper, RowBatches(_statistics)
        self._rows: list[LazyStats] = []

    def add_row(self, now: Lazy[SwarmStats], temperature: float) -> None:
        """Queue the copy of a small sample, for a row of the history."""
        stepper, dim = self._stepper, self._stepper.scale.dim
        if not (conditions := self._conditions(temperature)):
            return self._rows.append(UNCHECKED)
        count = min(max(_ROW_NUMBERS // dim, _ROW_PARTICLES), stepper.plan.particles)
        read = stepper.swarm.read_later(stepper.kernels.x, 0, count)
        return self._rows.append(self._batches.add(read, count * dim, now, *conditions))

    def rows(self) -> list[LazyStats]:
        """Those so far. Reading them needs nothing that is queued later."""
        self._batches.close()
        return self._rows

    def of_frame(self, now: SwarmStats, temperature: float, sample: np.ndarray) -> LazyStats:
        """Those of a frame's `sample`."""
        if not (conditions := self._conditions(temperature)):
            return UNCHECKED
        return LazyStats(lambda: _statistics(sample[None], [now], *conditions)[0])

    def _conditions(self, temperature: float) -> tuple[Scale, float, bool] | None:
        stepper, scale = self._stepper, self._stepper.scale
        if not (applies(stepper) and temperature and not scale.energy.black_box):
            return None
        bounded, separable = _traits(scale)
        return (
            (scale, temperature, stepper.algorithm.independent)
            if separable or not bounded
            else None
        )


@lru_cache(8)
def _traits(scale: Scale) -> tuple[bool, bool]:
    # The virial fails at the jumps between whole numbers, as it does at a bound.
    walled = np.isfinite(scale.energy.bounds).any() or scale.energy.space.rounded
    return bool(walled), bool(marginals(scale))


def _statistics(
    swarms: np.ndarray,
    totals: list[SwarmStats],
    scale: Scale,
    temperature: float,
    independent: bool,
) -> list[dict[str, float]]:
    swarms, found = swarms.astype(float), np.full((len(COLUMNS), len(swarms)), np.nan)
    diverged = np.array([now.diverged > 0 for now in totals])
    if kl := marginal_kl(swarms, scale, temperature):
        found[0], found[1] = np.where(diverged, np.inf, kl[0]), kl[1]
    # The edge of f's domain is a bound too.
    free = np.array([not now.events["not finite"] for now in totals]) | diverged
    if not _traits(scale)[0] and free.any() and swarms.shape[1] > 1:
        affordable = swarms[free, : max(_VIRIAL_WORK // scale.energy.cost, _ROW_PARTICLES)]
        found[2:, free] = virial(affordable, scale.function, temperature)
        found[2, diverged] = np.inf
    if not independent:
        found[[1, 3]] = np.nan
    rows = (zip(COLUMNS, row, strict=True) for row in found.T.tolist())
    return [{name: value for name, value in row if not math.isnan(value)} for row in rows]
