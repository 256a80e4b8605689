"""Equal cells over an interval or a rectangle, and counts in them."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Grid:
    """Equal cells over an interval or a rectangle.

    Parameters
    ----------
    low, high : tuple of float
        The ends of each axis. There are one or two axes.
    bins : tuple of int
        The number of cells on each axis.
    """

    low: tuple[float, ...]
    high: tuple[float, ...]
    bins: tuple[int, ...]

    def edges(self, axis: int) -> np.ndarray:
        """The `bins[axis] + 1` edges of the cells on an axis."""
        return np.linspace(self.low[axis], self.high[axis], self.bins[axis] + 1)

    def centres(self, axis: int) -> np.ndarray:
        """The centres of the cells on an axis."""
        edges = self.edges(axis)
        return (edges[:-1] + edges[1:]) / 2

    def count(self, points: np.ndarray) -> "Histogram":
        """The histogram of (n, axes) points. It uses their own precision, as a device does."""
        counts = np.bincount(self.locate(points) + 1, minlength=math.prod(self.bins) + 1)
        return Histogram(self, counts[1:].reshape(self.bins), int(counts[0]))

    def locate(self, points: np.ndarray) -> np.ndarray:
        """The flat index of the cell of each of (n, axes) points, or −1 if it is in none."""
        per_unit = [n / (b - a) for n, a, b in zip(self.bins, self.low, self.high, strict=True)]
        limits = np.array([self.low, self.high, per_unit], points.dtype).T
        cells, inside = np.zeros(len(points), np.intp), np.ones(len(points), bool)
        for x, (low, high, scale), bins in zip(points.T, limits, self.bins, strict=True):
            clipped = np.fmin(np.fmax(x, low), high)
            inside &= clipped == x
            cells = cells * bins + np.minimum(((clipped - low) * scale).astype(np.intp), bins - 1)
        return np.where(inside, cells, -1)


@dataclass(frozen=True, eq=False)
class Histogram:
    """Particles per cell. `counts[i, j]` is cell i of the first axis and j of the second."""

    grid: Grid
    counts: np.ndarray
    outside: int
    """Particles in no cell, diverged ones included."""
