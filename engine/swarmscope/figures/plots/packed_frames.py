"""A frame packed small, to be shown again later in its race, perhaps over another view."""

import io
import pickle
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from swarmscope.analysis.grid import Grid, Histogram
from swarmscope.figures.plots.curves import AGAINST, BANDS
from swarmscope.runs.diagnostics.chains import Chains
from swarmscope.runs.diagnostics.statistics import COLUMNS
from swarmscope.runs.frame import Frame, View
from swarmscope.runs.history import OPTIONAL
from swarmscope.runs.lazy import LazyColumns, LazyStats
from swarmscope.runs.targets import target_again

_APART = (
    *("problem", "algorithm", "sample", "changes", "target"),
    *("history", "swarms", "check", "tracked"),
)
_RECORDED = (*AGAINST, "best", "mean", *OPTIONAL, *BANDS)
_OVERHEAD = 3000
"""Bytes for the objects themselves, and for a problem and an algorithm that only this holds."""
_FEWEST_BINS = 32


class PackedFrame:
    """A frame compressed for the timeline. What can be computed again is left out.

    `size` counts all the memory that it holds.
    """

    def __init__(self, frame: Frame) -> None:
        self.step, self.view, self.changes = frame.step, frame.view, len(frame.changes)
        self.sample = _narrowed(frame.sample)
        self._problem, self._algorithm = frame.problem, frame.algorithm
        self._sample_type = frame.sample.dtype
        self._target = (frame.target.temperature, frame.target.octaves) if frame.target else None
        self._mixing = {"r_hat": frame.r_hat, "ess": frame.ess}
        fields = {name: value for name, value in vars(frame).items() if name not in _APART}
        # Going through the history's own names would work out all its diagnostics.
        names = (*_RECORDED, *getattr(frame.problem.model, "scored", ()))
        history = {name: frame.history[name] for name in names if name in frame.history}
        _Packer(packed := io.BytesIO()).dump((fields, history))
        self._packed = packed.getvalue()
        self.size = len(self._packed) + self.sample.nbytes + _OVERHEAD
        """In bytes."""

    def frame(self, later: Frame, start: Any = None, view: View | None = None) -> Frame:
        """Rebuild the frame, given a `later` frame of the same lane and the race's `start`.

        The marginal KL and the virial are those of the history's last row by then. Over another
        `view`, a swarm that is larger than its sample has an estimate for a histogram.
        """
        fields, history = pickle.loads(self._packed)
        check = LazyStats()
        if isinstance(later.history, LazyColumns):
            checks = _checks(later.history, history["step"])
            history, check = LazyColumns(history, checks, COLUMNS), checks[-1]
        tracked = Chains(range(0), (), ())
        vars(tracked)["convergence"] = self._mixing
        frame = Frame(
            **fields,
            problem=self._problem,
            algorithm=self._algorithm,
            sample=self.sample.astype(self._sample_type),
            changes=later.changes[: self.changes],
            target=target_again(self._problem, start, self._target),
            history=history,
            swarms=tuple(each for each in later.swarms if each.step <= self.step),
            check=check,
            tracked=tracked,
        )
        return over_view(frame, view)

    def estimates(self, view: View | None) -> bool:
        """Whether its histogram over that view would be an estimate."""
        return view not in (None, self.view) and len(self.sample) < (self._algorithm.particles or 0)


def over_view(frame: Frame, view: View | None) -> Frame:
    """The frame with a histogram over another view, which is an estimate for a large swarm."""
    if view is None or view == frame.view:
        return frame
    return replace(frame, view=view, histogram=_recounted(frame, view))


class _Packer(pickle.Pickler):
    def reducer_override(self, given: Any) -> Any:
        if type(given) is np.ndarray and (narrow := _narrowed(given)).dtype != given.dtype:
            return _widened, (narrow.tobytes(), narrow.dtype, given.shape, given.dtype)
        return NotImplemented


def _narrowed(array: np.ndarray) -> np.ndarray:
    """A copy in the smallest type that loses nothing."""
    if array.dtype.kind in "iu" and array.size:
        narrow = np.promote_types(np.min_scalar_type(array.min()), np.min_scalar_type(array.max()))
        return array.astype(narrow if narrow.itemsize < array.itemsize else array.dtype)
    if array.dtype == np.float64:
        with np.errstate(over="ignore"):
            single = array.astype(np.float32)
        if ((single == array) | (single != single)).all():
            return single
    return array.copy()


def _widened(data: bytes, narrow: np.dtype, shape: tuple[int, ...], wide: np.dtype) -> np.ndarray:
    return np.frombuffer(data, narrow).reshape(shape).astype(wide)


def _checks(later: Mapping[str, np.ndarray], steps: np.ndarray) -> list[LazyStats]:
    """The sampler's statistics at each of the steps, from a later history's last row by then."""
    column = cache(later.get)

    def figures(row: int) -> dict[str, float]:
        found = {name: each[row] for name in COLUMNS if (each := column(name)) is not None}
        return {name: float(value) for name, value in found.items() if not np.isnan(value)}

    rows = np.searchsorted(later["step"], steps, "right") - 1
    return [LazyStats(partial(figures, row)) for row in rows.tolist()]


def _recounted(frame: Frame, view: View) -> Histogram:
    """The histogram over another view: from the old cells if fine enough, or else the sample."""
    old, particles = frame.histogram, frame.algorithm.particles or len(frame.sample)
    points = frame.problem.space.coordinates(frame.sample)[:, list(view.axes)]
    bins = old.grid.bins[0]
    cells = 0.0
    if len(points) < particles:
        if view.axes == frame.view.axes:
            zooms = np.subtract(view.high, view.low) / np.subtract(old.grid.high, old.grid.low)
            cells = min(bins * zooms.min(), bins)
        bins = 2 ** int(np.log2(cells)) if cells >= _FEWEST_BINS else 2 * _FEWEST_BINS
    grid = Grid(view.low, view.high, (bins,) * len(view.axes))
    edges = [grid.edges(axis) for axis in range(len(view.axes))]
    counts = np.zeros(grid.bins)
    if cells >= _FEWEST_BINS:
        counts = old.counts.astype(float)
        for axis, cuts in enumerate(edges):
            counts = np.apply_along_axis(_shared_out, axis, counts, old.grid.edges(axis), cuts)
        points = points[~((points >= old.grid.low) & (points <= old.grid.high)).all(axis=1)]
        weight = old.outside / max(len(points), 1)
    else:
        weight = particles / len(points)
    counts += weight * np.histogramdd(points[np.isfinite(points).all(axis=1)], edges)[0]
    return Histogram(grid, counts, max(round(particles - counts.sum()), 0))


def _shared_out(counts: np.ndarray, edges: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The counts between other edges, if each cell's are spread evenly over it."""
    return np.diff(np.interp(cuts, edges, np.append(0, counts.cumsum()))).clip(min=0)
