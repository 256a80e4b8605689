"""Cells that tile a box at several scales, numbered along a space-filling curve."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

_BUCKETS = 4096


class Split(NamedTuple):
    """The cells `parents`, each cut into a lattice of this `shape` of equal cells."""

    parents: np.ndarray
    shape: tuple[int, ...]
    first: int
    """New cells are numbered from here, with the parent changing fastest."""

    @property
    def children(self) -> np.ndarray:
        """The indices of the new cells, with a column for each parent, in Hilbert curve order."""
        count = len(self.parents)
        return self.first + curve(self.shape)[:, None] * count + np.arange(count)


class Cells:
    """A lattice with these `edges`, some of whose cells are split into finer lattices."""

    def __init__(self, edges: Sequence[np.ndarray], splits: Sequence[Split] = ()) -> None:
        self._edges, self._splits = edges, splits
        self._shape = tuple(len(line) - 1 for line in edges)
        self._total = math.prod(self._shape)
        self._total += sum(len(each.parents) * math.prod(each.shape) for each in splits)

    @cached_property
    def ranks(self) -> np.ndarray:
        """For each cell that was not split, its place along the curve."""
        leaves, ranks = np.ones(self._total, np.intp), np.empty(self._total, np.intp)
        for each in reversed(self._splits):
            leaves[each.parents] = leaves[each.children].sum(axis=0)
        roots = curve(self._shape)
        ranks[roots] = leaves[roots].cumsum() - leaves[roots]
        for each in self._splits:
            own = leaves[each.children]
            ranks[each.children] = ranks[each.parents] + own.cumsum(axis=0) - own
        return ranks

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Find the cell of each of (k, n) points, and the point's relative position in that cell.

        A point in no cell gets −1.
        """
        within, inside = np.empty(points.shape), np.ones(points.shape[1], bool)
        cells = np.zeros(points.shape[1], np.intp)
        for axis, (line, x) in enumerate(zip(self._edges, points, strict=True)):
            clipped = np.fmin(np.fmax(x, line[0], dtype=float), line[-1])
            inside &= clipped == x
            place = _places(line, clipped)
            within[axis] = (clipped - line.take(place)) / np.diff(line).take(place)
            cells = cells * (len(line) - 1) + place
        active = np.flatnonzero(inside) if self._splits else cells[:0]
        while (active := active[self._links[0].take(cells.take(active)) > 0]).size:
            first, stride, *shape = self._links.take(cells.take(active), axis=1)
            flat = 0
            for own, pieces in zip(within, shape, strict=True):
                scaled = own.take(active) * pieces
                place = np.minimum(scaled.astype(np.intp), pieces - 1)
                own[active], flat = scaled - place, flat * pieces + place
            cells[active] = first + flat * stride
        return np.where(inside, self.ranks.take(cells), -1), within

    @cached_property
    def _links(self) -> np.ndarray:
        """For each cell: its first child or 0, the step between its children, and their shape."""
        links = np.zeros((2 + len(self._shape), self._total), np.int32)
        for parents, shape, first in self._splits:
            links[0, parents] = first + np.arange(len(parents))
            links[1:, parents] = np.array([len(parents), *shape])[:, None]
        return links


def _places(edges: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The interval between `edges` that holds each of `x`, which lie within the first and the last.

    A binary search is slow on many unsorted points. So the line is cut into equal buckets, and
    only points in a bucket that holds an edge are searched for.
    """
    inner, span = edges[1:-1], edges[-1] - edges[0]
    if len(x) < _BUCKETS or not 1e-300 < span < np.inf:
        return inner.searchsorted(x, "right")
    of_edges, of_points = (
        ((at - edges[0]) * (_BUCKETS / span)).astype(np.intp) for at in (inner, x)
    )
    held = np.bincount(of_edges, minlength=_BUCKETS + 1)
    places = np.where(held, -1, held.cumsum()).take(of_points)
    unsure = np.flatnonzero(places < 0)
    places[unsure] = inner.searchsorted(x.take(unsure), "right")
    return places


@lru_cache(64)
def curve(bins: tuple[int, ...]) -> np.ndarray:
    """Flat indices of a lattice's cells in Hilbert's order, in which any run is a compact patch."""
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


def along_curve(within: np.ndarray) -> np.ndarray:
    """Map (k, n) points of the unit cell to [0, 1] along Hilbert's curve, preserving measure."""
    if len(within) == 1:
        return within[0]
    side = 128
    place, rest = np.divmod(np.clip(within, 0, 1 - 1e-12) * side, 1)
    return (
        places_on_curve((side, side))[(place[0] * side + place[1]).astype(np.intp)] + rest[0]
    ) / side**2


@lru_cache(64)
def places_on_curve(bins: tuple[int, ...]) -> np.ndarray:
    """The place along `curve` of each cell of a lattice, by its flat index."""
    return np.argsort(curve(bins))
