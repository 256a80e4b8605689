"""Equal cells over an interval or a rectangle, and counts in them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Grid:
    """`bins[k]` equal cells from `low[k]` to `high[k]`, on one or two axes."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    bins: tuple[int, ...]

    def edges(self, axis: int) -> np.ndarray:
        return np.linspace(self.low[axis], self.high[axis], self.bins[axis] + 1)

    def centres(self, axis: int) -> np.ndarray:
        edges = self.edges(axis)
        return (edges[:-1] + edges[1:]) / 2


@dataclass(frozen=True, eq=False)
class Histogram:
    """Particles per cell. `counts[i, j]` is cell i of the first axis and j of the second."""

    grid: Grid
    counts: np.ndarray
    outside: int
    """Particles in no cell, diverged ones included."""
