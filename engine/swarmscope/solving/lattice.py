"""The neighbours of a point among whole numbers, and the lowest points of a quadratic on them."""

import numpy as np

from swarmscope.spaces import Box

_MOST_MODELLED = 200
"""A model of more whole numbers than this has too many pairs."""
_BEAM = 1024


class Lattice:
    """The whole numbers and choices of a reduced box."""

    def __init__(self, space: Box) -> None:
        self.first, self.last = space.whole_ends
        self.unordered = np.isin(np.arange(len(space.bounds)), space.unordered)
        """A mask of the choices that are not numbers."""
        self.ordered = np.setdiff1d(space.rounded, space.unordered).astype(int)
        """The indices of the other rounded coordinates."""

    def neighbours(self, x: np.ndarray) -> np.ndarray:
        """The points that differ from `x` in one whole number or choice.

        For each `ordered` coordinate there is first a step of 1, and after all those a step the
        other way, or of 2 at a bound. Every other option of each unordered choice follows.
        """
        own, first, last = x[self.ordered], self.first[self.ordered], self.last[self.ordered]
        step = np.where(own < last, 1, -1)
        other = np.where((own > first) & (own < last), own - step, own + 2 * step).clip(first, last)
        changes = [
            *zip(self.ordered, own + step, strict=True),
            *zip(self.ordered, other, strict=True),
        ]
        for k in np.flatnonzero(self.unordered):
            changes += [(k, option) for option in range(int(self.last[k]) + 1) if option != x[k]]
        points = np.tile(x, (len(changes), 1))
        axes, values = zip(*changes, strict=True)
        points[np.arange(len(changes)), axes] = values
        return points

    def model(self, x: np.ndarray, neighbours: np.ndarray, rises: np.ndarray) -> "LatticeModel":
        """A model of f around `x`, from its rises at the `neighbours`, with their best reals."""
        return LatticeModel(self, x, neighbours, rises)


class LatticeModel:
    """A quadratic in the ordered whole numbers, along which the reals follow linearly."""

    def __init__(
        self, lattice: Lattice, x: np.ndarray, neighbours: np.ndarray, rises: np.ndarray
    ) -> None:
        rows = np.arange(len(lattice.ordered)) + np.array([[0], [len(lattice.ordered)]])
        moves, rises = (neighbours - x)[rows], rises[rows]
        usable = np.isfinite(rises).all(axis=0)
        axes, moves, rises = lattice.ordered[usable], moves[:, usable], rises[:, usable]
        steps = moves[:, np.arange(len(axes)), axes]
        # The model counts along each first step, of which the second is -1, 2 or 1 times.
        second = steps[1] / steps[0]
        self._x, self._moves, self._rises = x, moves[0], rises[0]
        self._curvatures = 2 * (rises[0] - rises[1] / second) / (1 - second)
        """NaN for a variable with two values, which any curvature fits."""
        ends = (np.array([lattice.first, lattice.last])[:, axes] - x[axes]) * steps[0]
        self._low, self._high = np.sort(ends, axis=0)
        self._pairs = np.triu_indices(len(axes), 1)

    def pairs(self) -> np.ndarray | None:
        """The points at which f gives the cross terms, or None if there can be no model."""
        if not 0 < len(self._moves) <= _MOST_MODELLED:
            return None
        return np.asarray(self._x + self._moves[self._pairs[0]] + self._moves[self._pairs[1]])

    def lowest(self, rises: np.ndarray, count: int) -> np.ndarray:
        """About so many points at which the model is lowest, given f's rises at the `pairs`."""
        i, j = self._pairs
        hessian = np.zeros((len(self._moves),) * 2)
        crossed = rises - self._rises[i] - self._rises[j]
        hessian[i, j] = hessian[j, i] = np.where(np.isfinite(crossed), crossed, 0)
        binary = ~np.isfinite(self._curvatures)
        size = np.maximum(abs(hessian).sum(axis=1), abs(self._rises))
        curvatures = np.where(binary, size, self._curvatures)
        gradient = self._rises - curvatures / 2
        units = np.sqrt(np.maximum(abs(curvatures), 1e-9 * size) + 1e-300)
        hessian = (hessian + np.diag(curvatures)) / units / units[:, None]
        if not np.isfinite(hessian).all():
            return np.empty((0, len(self._x)))
        sizes, axes = np.linalg.eigh(hessian)
        sizes = np.maximum(abs(sizes), 1e-10 * abs(sizes).max() + 1e-12)
        root = np.sqrt(sizes)[:, None] * axes.T * units
        target = -(axes.T @ (gradient / units)) / np.sqrt(sizes)
        steps = closest_points(root, target, self._low, self._high)
        return np.asarray(self._x + steps[steps.any(axis=1)][:count] @ self._moves)


def closest_points(
    matrix: np.ndarray, target: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Whole-number vectors n within the bounds with the least ‖matrix n − target‖, best first.

    It fixes one entry after another, the best determined first, and keeps the best partial vectors
    (the K-best sphere decoder). Entries that the bounds hold are fixed before the rest.
    """
    units = np.linalg.norm(matrix, axis=0)
    inverse = np.linalg.pinv(matrix / units) / units[:, None]
    centre, held = np.linalg.lstsq(matrix / units, target, -1)[0] / units, np.zeros(len(low), bool)
    if not ((low <= centre) & (centre <= high)).all():
        from scipy.optimize import lsq_linear

        relaxed = lsq_linear(matrix / units, target, (low * units, high * units), "bvls")
        centre, held = relaxed.x / units, relaxed.active_mask != 0
    order = np.lexsort([-np.linalg.norm(inverse, axis=1), held])
    # Around the bounded minimum, the pull of the bounds is a linear term that favours them.
    pull = 2 * matrix.T @ (matrix @ centre - target) * held
    upper = np.linalg.qr(matrix[:, order]).R
    centre, pull, low, high = centre[order], pull[order], low[order], high[order]
    points, costs = centre[None], np.zeros(1)
    for k in reversed(range(len(order))):
        shift = (points[:, k + 1 :] - centre[k + 1 :]) @ upper[k, k + 1 :] / upper[k, k]
        best = np.clip(centre[k] - shift - pull[k] / (2 * upper[k, k] ** 2), low[k], high[k])
        tried = np.rint(best)[:, None] + np.arange(-3, 4)
        offsets = tried - centre[k]
        added = (upper[k, k] * (offsets + shift[:, None])) ** 2 + pull[k] * offsets
        totals = np.where((low[k] <= tried) & (tried <= high[k]), costs[:, None] + added, np.inf)
        kept = totals.argsort(axis=None)[: min(_BEAM, np.isfinite(totals).sum())]
        points, costs = points[kept // tried.shape[1]], totals.flat[kept]
        points[:, k] = tried.flat[kept]
    return points[:, order.argsort()]
