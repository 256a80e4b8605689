"""A swarm's first particles at each row of its history, for the plots of many variables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from swarmscope.algorithms.core.fields import VALUE
from swarmscope.runs.lazy import LazyField
from swarmscope.runs.stepper import Stepper, reported

KEPT_VARIABLES = 100
_NUMBERS, _WATCHED_NUMBERS, _FEWEST, _MOST = 10_000, 30_000, 32, 1500
"""The coordinates that a row reads, and the limits on its particles."""
_LEVELS = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])


@dataclass(frozen=True, eq=False)
class SwarmRecord:
    """The first particles of a swarm at one step."""

    step: int
    x: LazyField[np.ndarray] = LazyField()
    """A row for each particle, with the coordinates of up to `KEPT_VARIABLES` free variables."""
    energies: LazyField[np.ndarray] = LazyField()

    @cached_property
    def quantiles(self) -> np.ndarray:
        """A row for each of `_LEVELS`, over the particles that have not diverged."""
        ranked = np.sort(self.x[np.isfinite(self.x).all(axis=1)].T, axis=1)
        if not ranked.size:
            return np.full((len(_LEVELS), len(ranked)), np.nan)
        return ranked[:, (_LEVELS * ranked.shape[1]).astype(int)].T.astype(float)


def swarm_records(stepper: Stepper, watched: bool) -> tuple[SwarmRecord, ...]:
    """The record of this step, or none in a discrete space or with under three free variables."""
    dim = stepper.scale.dim
    if dim <= 2 or stepper.problem.space.discrete:
        return ()
    count = min(max((_WATCHED_NUMBERS if watched else _NUMBERS) // dim, _FEWEST), _MOST)
    x = stepper.swarm.read_later(stepper.kernels.x, 0, count, KEPT_VARIABLES)
    energies, ceiling = stepper.swarm.read_later(VALUE, 0, count), stepper.ceiling
    return (SwarmRecord(stepper.step, x, lambda: reported(energies(), ceiling)),)


def settled(records: tuple[SwarmRecord, ...], dim: int) -> tuple[SwarmRecord, ...]:
    """The records, to be kept once the device has been waited for.

    An unread one holds all that was fetched with it, which is too much if points are long.
    """
    return tuple(map(replace, records)) if dim * _FEWEST > _NUMBERS else records
