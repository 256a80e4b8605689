"""KL and TV from a swarm's histogram to the target."""

import math
from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from swarmscope.analysis.grid import Histogram
from swarmscope.analysis.noise import Noise, noise
from swarmscope.analysis.target import Target
from swarmscope.errors import SwarmscopeError

ADEQUATE = 10
"""The particles that a merged cell of the bulk expects, at least; the whole tail expects 20."""
FAINTEST = 1e-280
"""Smaller probabilities are raised to this, so that underflow does not make KL infinite."""


@dataclass(frozen=True)
class Distance:
    kl: float
    """In nats, less the bias of sampling, and never negative."""
    kl_floor: float | None
    """Three standard deviations of `kl` for exact samples."""
    tv: float
    tv_floor: float | None
    """The mean of `tv` for exact samples."""


@dataclass(frozen=True, eq=False)
class _Merging:
    """Runs of cells along a curve through the grid. The outside comes after the last run."""

    starts: np.ndarray
    mass: np.ndarray
    noise: Noise

    def excess_kl(self, shares: np.ndarray) -> np.ndarray:
        ratios = np.where(shares > 0, shares / self.mass, 1.0)
        return (shares * np.log(ratios)).sum(axis=-1) - self.noise.kl_mean


_mergings: WeakKeyDictionary[Target, dict[int, _Merging]] = WeakKeyDictionary()


def distance(
    histogram: Histogram, target: Target, *, diverged: int = 0, independent: bool = True
) -> Distance:
    """How far the particles are from the target. `diverged` of those outside have no position."""
    if histogram.grid != target.grid:
        raise SwarmscopeError("The histogram is on another grid. Count particles on target.grid.")
    along = histogram.counts.take(_curve(target.grid.bins))
    particles = int(along.sum()) + int(histogram.outside)
    if not particles:
        raise SwarmscopeError("The histogram is empty. Count at least one particle.")
    merging = _merging(target, particles)

    counts = np.append(np.add.reduceat(along, merging.starts), histogram.outside - diverged)
    shares = counts / particles
    tv = min(float(np.abs(shares - merging.mass).sum() + diverged / particles) / 2, 1.0)
    kl = math.inf if diverged else max(float(merging.excess_kl(shares)), 0.0)
    if not independent:
        return Distance(kl, None, tv, None)
    return Distance(kl, 3 * merging.noise.kl_deviation, tv, merging.noise.tv_mean)


def excess_kl(samples: np.ndarray, target: Target) -> tuple[np.ndarray, float]:
    """Each column's KL to a 1-D target, and the standard deviation of that for exact samples.

    Noise can make one negative. It is left so, to keep their mean unbiased.
    """
    merging, edges = _merging(target, len(samples)), target.grid.edges(0)
    size, columns = len(merging.mass), np.arange(samples.shape[1])
    inside = (samples >= edges[0]) & (samples <= edges[-1])
    cells = np.where(inside, np.searchsorted(edges[merging.starts], samples, "right"), size) - 1
    counts = np.bincount((cells + size * columns).ravel(), minlength=size * len(columns))
    return merging.excess_kl(counts.reshape(-1, size) / len(samples)), merging.noise.kl_deviation


def _merging(target: Target, particles: int) -> _Merging:
    known = _mergings.setdefault(target, {})
    if particles not in known:
        known[particles] = _merge(target, particles)
    return known[particles]


def _merge(target: Target, particles: int) -> _Merging:
    """Merge the bulk into about √N cells, and the tail into 4√N of equal area.

    Pooling the tail would cap KL near ln N, below where a distant start begins. Exact samples
    seldom land there, so its cells add little noise.
    """
    mass = target.mass.ravel()[_curve(target.grid.bins)]
    rising = np.sort(mass)
    faint = np.searchsorted(rising.cumsum(), min(2 * ADEQUATE / particles, 0.02) * mass.sum())
    in_tail = mass < rising[faint]
    root, tail = math.sqrt(particles), int(in_tail.sum())
    # Each cell's worth, in merged cells. Half of the bulk's go by mass and half by area, which
    # keeps them narrow on the flanks.
    bulk = np.minimum(root / 2 * (mass + 1 / (len(mass) - tail)), mass * particles / ADEQUATE)
    worth = np.where(in_tail, 4 * root / max(tail, len(mass) / 2), np.maximum(bulk, 2 * mass))
    run = (worth.cumsum() - worth / 2).astype(np.intp)
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    merged = np.maximum(np.append(np.add.reduceat(mass, starts), target.outside), FAINTEST)
    return _Merging(starts, merged, noise(merged, particles))


@cache
def _curve(bins: tuple[int, ...]) -> np.ndarray:
    """Flat indices of the cells in Hilbert's order, in which any run is a compact patch."""
    if len(bins) == 1:
        return np.arange(bins[0])
    i = j = np.zeros(1, dtype=np.intp)
    side = 1
    while side < max(bins):
        i, j = (
            np.hstack([j, i, i + side, 2 * side - 1 - j]),
            np.hstack([i, j + side, j + side, side - 1 - i]),
        )
        side *= 2
    return (i * bins[1] + j)[(i < bins[0]) & (j < bins[1])]
