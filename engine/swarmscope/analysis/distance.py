"""KL and TV from a swarm's histogram to the target."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from swarmscope.analysis.cells import along_curve, curve, places_on_curve
from swarmscope.analysis.grid import Histogram
from swarmscope.analysis.noise import NoiseFloor, noise
from swarmscope.analysis.target import BinnedTarget, Partition
from swarmscope.errors import SwarmscopeError

ADEQUATE = 10
"""The particles that a merged cell of the bulk expects, at least; the whole tail expects 20."""
FAINTEST = 1e-280
"""Smaller probabilities are raised to this, so that underflow does not make KL infinite."""
_MOST_SORTED = 4096
_SHARPEST = 1e9
"""The greatest ratio of densities, which is given to particles that coincide."""


@dataclass(frozen=True)
class Distance:
    """Estimates of KL and TV from a swarm to the target, with their noise floors.

    A floor is None if the particles are not independent.
    """

    kl: float
    """In nats, less the bias of sampling, and never negative."""
    kl_floor: float | None
    """Three standard deviations of `kl` for exact samples."""
    tv: float
    tv_floor: float | None
    """The mean of `tv` for exact samples."""


@dataclass(frozen=True, eq=False)
class _Merging:
    """A partition's cells merged into runs along their curve, so that each expects enough points.

    The space outside the cells comes after the last run.
    """

    starts: np.ndarray
    mass: np.ndarray
    noise: NoiseFloor

    def runs(self, cells: np.ndarray) -> np.ndarray:
        """The run of each of these places along the curve. −1 stands for the outside."""
        if len(cells) < self.starts[-1] // 8:
            return (self.starts.searchsorted(cells, "right") - 1) % len(self.mass)
        # For many, a table is quicker than a search. Its ends serve the last run and the outside.
        sizes = np.diff(self.starts, prepend=-1, append=self.starts[-1] + 1)
        table = np.repeat(np.arange(-1, len(self.starts)) % len(self.mass), sizes)
        return table.take(cells + 1, mode="clip")

    def crowded(self, counts: np.ndarray, particles: int) -> np.ndarray:
        """The runs with far more particles than exact samples would ever put there."""
        expected = self.mass * particles
        crowded = (counts > 2 * expected + 6 * np.sqrt(expected) + 16) & (self.mass > 1e-6)
        crowded[..., -1] = False
        return crowded

    def excess_kl(self, shares: np.ndarray) -> np.ndarray:
        """The plug-in estimate of KL, less its mean for exact samples."""
        ratios = np.where(shares > 0, shares / self.mass, 1.0)
        return (shares * np.log(ratios)).sum(axis=-1) - self.noise.kl_mean


_mergings: WeakKeyDictionary[Partition, dict[int, _Merging]] = WeakKeyDictionary()


def distance(
    histogram: Histogram,
    target: BinnedTarget,
    *,
    diverged: int = 0,
    independent: bool = True,
    sample: Callable[[], np.ndarray] | None = None,
) -> Distance:
    """How far particles that were counted on the target's grid are from the target.

    `diverged` of those outside have no position. `sample` gives some of the (n, k) particles, and
    is called if cells are crowded, to look inside those.
    """
    if histogram.grid != target.grid:
        raise SwarmscopeError("The histogram is on another grid. Count particles on target.grid.")
    along = histogram.counts.take(curve(target.grid.bins))
    particles = int(along.sum()) + int(histogram.outside)
    if not particles:
        raise SwarmscopeError("The histogram is empty. Count at least one particle.")
    merging = _merging(target.on_grid, particles)
    counts = np.append(np.add.reduceat(along, merging.starts), histogram.outside)
    if sample and target.refined and not diverged and merging.crowded(counts, particles).any():
        return distance_of_points(sample(), target, independent=independent, sample=sample)
    return _scored(counts, merging, target.on_grid, diverged, independent, sample)


def distance_of_points(
    points: np.ndarray,
    target: BinnedTarget,
    *,
    diverged: int = 0,
    independent: bool = True,
    sample: Callable[[], np.ndarray] | None = None,
) -> Distance:
    """`distance` for (n, k) points, which are counted in the target's finest cells."""
    partition = target.refined or target.on_grid
    merging = _merging(partition, len(points))
    runs = merging.runs(partition.cells.locate(points.T)[0])
    counts = np.bincount(runs, minlength=len(merging.mass))
    return _scored(counts, merging, partition, diverged, independent, sample)


class MergedTarget:
    """A target's merged cells for one size of swarm. It is a thousandth of the target's size."""

    def __init__(self, target: BinnedTarget, particles: int) -> None:
        self._grid, self._cells = target.grid, target.refined and target.refined.cells
        self._merging = _merging(target.refined or target.on_grid, particles)

    def distances(
        self, swarms: np.ndarray, diverged: np.ndarray, *, independent: bool, looks_inside: bool
    ) -> list[Distance | None]:
        """`distance` for each of some swarms, which are given whole as (swarms, n, k).

        One is None if some cells are crowded and it `looks_inside` those, which takes the target.
        """
        (count, particles, dim), merging = swarms.shape, self._merging
        points, size = swarms.reshape(-1, dim), len(merging.mass)
        if self._cells:
            places = self._cells.locate(points.T)[0]
        else:
            cells = self._grid.locate(points)
            places = np.where(cells < 0, -1, places_on_curve(self._grid.bins).take(cells))
        runs = merging.runs(places).reshape(count, -1) + size * np.arange(count)[:, None]
        counts = np.bincount(runs.ravel(), minlength=count * size).reshape(count, size)
        unsure = merging.crowded(counts, particles).any(axis=1) & (diverged == 0) & looks_inside
        found = _between_runs(counts, merging, diverged, independent)
        return [None if skip else each for skip, each in zip(unsure.tolist(), found, strict=True)]


def excess_kl(samples: np.ndarray, target: BinnedTarget) -> tuple[np.ndarray, float]:
    """Each column's KL to a 1-D target, and the standard deviation of that for exact samples.

    Noise can make one negative. It is left so, to keep their mean unbiased.
    """
    partition = target.refined or target.on_grid
    merging = _merging(partition, len(samples))
    size, columns = len(merging.mass), np.arange(samples.shape[1])
    runs = merging.runs(partition.cells.locate(samples.reshape(1, -1))[0]).reshape(samples.shape)
    counts = np.bincount((runs + size * columns).ravel(), minlength=size * len(columns))
    counts = counts.reshape(-1, size)
    excess = merging.excess_kl(counts / len(samples))
    for k in np.flatnonzero(merging.crowded(counts, len(samples)).any(axis=1)):
        excess[k] += _within_runs(counts[k], merging, partition, samples[:, [k]])[0]
    return excess, merging.noise.kl_deviation


def _scored(
    counts: np.ndarray,
    merging: _Merging,
    partition: Partition,
    diverged: int,
    independent: bool,
    sample: Callable[[], np.ndarray] | None,
) -> Distance:
    """The distance, from the counts in the merged cells."""
    [found] = _between_runs(counts[None], merging, diverged, independent)
    if sample and not diverged and merging.crowded(counts, int(counts.sum())).any():
        more_kl, more_tv = _within_runs(counts, merging, partition, sample())
        return replace(found, kl=found.kl + more_kl, tv=min(found.tv + more_tv, 1.0))
    return found


def _between_runs(
    counts: np.ndarray, merging: _Merging, diverged: Any, independent: bool
) -> list[Distance]:
    """The distance for each row of counts. The `diverged` are taken out of its last."""
    particles = int(counts[0].sum())
    counts[:, -1] = np.maximum(counts[:, -1] - diverged, 0)
    shares = counts / particles
    tvs = np.minimum((abs(shares - merging.mass).sum(axis=1) + diverged / particles) / 2, 1.0)
    kls = np.where(diverged, math.inf, np.maximum(merging.excess_kl(shares), 0.0))
    kl_floor, tv_floor = None, None
    if independent:
        kl_floor, tv_floor = 3 * merging.noise.kl_deviation, merging.noise.tv_mean
    pairs = zip(kls.tolist(), tvs.tolist(), strict=True)
    return [Distance(kl, kl_floor, tv, tv_floor) for kl, tv in pairs]


def _within_runs(
    counts: np.ndarray, merging: _Merging, partition: Partition, points: np.ndarray
) -> tuple[float, float]:
    """The parts of KL and TV that lie within crowded runs, from spacings as in Vasicek's entropy.

    A point's place is the target's mass before it along the curve, which is uniform under the
    target. The ratio of the two densities is then that of counts to lengths.
    """
    points = points[:: -(-len(points) // _MOST_SORTED)]
    cells, within = partition.cells.locate(points.T)
    cells, within = cells[cells >= 0], within[:, cells >= 0]
    places = partition.mass.cumsum()[cells] - partition.mass[cells] * (1 - along_curve(within))
    order = np.argsort(places)
    places, runs = places[order], merging.runs(cells[order])
    crowded = merging.crowded(counts, counts.sum())
    chosen, span = np.flatnonzero(crowded[runs]), 8
    if len(chosen) <= span:
        return 0.0, 0.0
    first = np.clip(chosen - span // 2, 0, len(places) - 1 - span)
    # Under the target, these have the mean 1, and their logarithms have the mean ψ(8) − ln 8.
    lengths = (places[first + span] - places[first]) * (len(points) / span)
    lengths, bias = np.maximum(lengths, 1 / _SHARPEST), -0.0638
    shares = counts / counts.sum()
    share, coarse = shares[crowded].sum(), merging.mass[runs[chosen]] / shares[runs[chosen]]
    kl = share * (np.log(coarse / lengths).mean() + bias)
    tv = merging.mass[crowded].sum() - share * np.minimum(lengths, 1).mean()
    return max(float(kl), 0.0), max(float(tv), 0.0)


def _merging(partition: Partition, particles: int) -> _Merging:
    known = _mergings.setdefault(partition, {})
    if particles not in known:
        known[particles] = _merge(partition, particles)
    return known[particles]


def _merge(partition: Partition, particles: int) -> _Merging:
    """Merge the bulk into about √N cells, and the tail into 4√N of equal area.

    Pooling the tail would cap KL near ln N, below where a distant start begins. Exact samples
    seldom land there, so its cells add little noise.
    """
    mass = partition.mass[:-1]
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
    merged = np.maximum(np.append(np.add.reduceat(mass, starts), partition.mass[-1]), FAINTEST)
    return _Merging(starts, merged, noise(merged, particles))
