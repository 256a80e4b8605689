"""Sequential quadratic programming (Han and Powell), from many points at once.

The inverse Hessian of the Lagrangian is kept as K Kᵀ. In the coordinates w of a move K w, the
subproblem is a projection, whose dual is a non-negative least-squares problem.
"""

from typing import NamedTuple

import numpy as np

from swarmscope.solving.constrained.functions import Functions, Linearised
from swarmscope.solving.constrained.projection import find_duals

_HARD, _SOFT = 1e-8, 0.03
"""How much a linearised constraint gives way: normally, and when they cannot all be met."""
_SUFFICIENT = 1e-3
_MOST_RESETS = 3
_MOST_GROWTH = 1.3
Bounds = tuple[np.ndarray, np.ndarray]


class Ends(NamedTuple):
    """Where descents ended."""

    at: Linearised
    values: np.ndarray
    """f there, or inf where the point is infeasible."""
    falls: np.ndarray
    """How much lower that is than at the feasible start."""
    multipliers: np.ndarray
    converged: np.ndarray
    abandoned: np.ndarray
    """Which descents were left unfinished, as the last few of a batch are."""


def restored(functions: Functions, points: np.ndarray, bounds: Bounds) -> Linearised:
    """A feasible point near each of the points, or failing that a less infeasible one.

    These are Gauss-Newton steps, which do not evaluate f.
    """
    at = functions.at(points.copy(), objective=False)
    low, high = np.broadcast_arrays(*bounds, points)[:2]
    k, shares = np.flatnonzero(at.is_finite), np.ones(len(points))
    for step in range(40):
        # The first steps aim just inside, so that rounding cannot put the point outside.
        inside = (at.values[k, 1:] <= 0) | functions.equality | (step > 12)
        if not len(k := k[~(functions.is_met(at[k]) & inside.all(axis=1))]):
            break
        here = at[k]
        aimed = here.values + np.append(False, ~functions.equality) * here.errors / 4 * (step <= 12)
        factors = np.eye(points.shape[1]) * (here.lengths * (low[k] < high[k]))[:, None]
        moves = _Subproblems(functions, here, factors, (low[k], high[k]), aimed)
        move = moves.limited(1.0) * shares[k, None]
        there = functions.at(np.clip(here.x + move, low[k], high[k]), False, slopes=False)
        before, after = moves.infeasibility(here.values), moves.infeasibility(there.values)
        expected = moves.infeasibility(here.values + (here.jacobian @ move[..., None])[..., 0])
        lower = (after < before - _SUFFICIENT * (before - expected)) | (after == 0)
        functions.differentiate(there := there[lower], False)
        lower[lower] = is_finite = there.is_finite
        at[k[lower]] = there[is_finite]
        shares[k] = np.where(lower, np.minimum(4 * shares[k], 1), shares[k] / 4)
        k = k[(shares[k] > 1e-4) & ((expected < (1 - 1e-4) * before) | (before == 0))]
    return at


class Descents:
    """SQP with damped BFGS updates, and a line search on an exact penalty function.

    A black box's trial points are `restored` before it is called.
    """

    def __init__(self, functions: Functions, at: Linearised, bounds: Bounds, reach: float) -> None:
        """Start from finite points. A first step covers about `reach` times their lengths."""
        self._functions, self.at, self._reach = functions, at, reach
        self._low, self._high = np.broadcast_arrays(*bounds, at.x)[:2]
        (count, dim), rows = at.x.shape, len(functions.equality)
        self._factors, self._first_lengths = np.zeros((count, dim, dim)), at.lengths.copy()
        self._floors, self._shares = np.zeros(count), np.ones(count)
        self._penalties, self.multipliers = np.zeros((2, count, rows))
        self._before = at.values.copy()
        self._resets = np.zeros(count, int)
        self.going, self.converged = np.ones(count, bool), np.zeros(count, bool)
        self._accuracy = 1e-11 if functions.oracle.black_box else 1e-13
        self._reset(np.arange(count))

    def _reset(self, k: np.ndarray) -> None:
        """Forget the curvature, and take the scales from the present points."""
        lengths = self.at.lengths[k] * (self._low[k] < self._high[k])
        heights = np.hypot.reduce(self.at.jacobian[k, 0] * lengths, axis=1)
        heights = np.where(heights > 0, heights, np.maximum(abs(self.at.values[k, 0]), 1e-100))
        scaled = lengths * np.sqrt(self._reach / heights)[:, None]
        self._factors[k] = np.eye(lengths.shape[1]) * scaled[:, None]
        self._floors[k], self._first_lengths[k] = (
            1e-4 * self._accuracy * heights,
            self.at.lengths[k],
        )
        self._shares[k], self._penalties[k], self._before[k] = 1, 0, self.at.values[k]

    def step(self) -> None:
        """Try one point for each descent that is still `going`."""
        functions, k = self._functions, np.flatnonzero(self.going)
        here, bounds = self.at[k], (self._low[k], self._high[k])
        moves = _Subproblems(functions, here, self._factors[k], bounds, here.values)
        sizes = abs(multipliers := moves.multipliers)
        self.multipliers[k] = multipliers
        penalties = self._penalties[k] = np.maximum(1.5 * sizes, (self._penalties[k] + sizes) / 2)

        def merit(values: np.ndarray) -> np.ndarray:
            exact = values[:, 0] + (penalties * functions.violations(values)).sum(axis=1)
            return np.where(moves.inconsistent, moves.infeasibility(values), exact)

        move, now = moves.limited(3.0), merit(here.values)
        shares = self._shares[k]
        gain = now - merit(here.values + (here.jacobian @ move[..., None])[..., 0])
        errors = here.errors
        rounding = errors[:, 0] + (penalties * errors[:, 1:]).sum(axis=1)
        small = rounding + self._accuracy * here.heights[:, 0] + self._floors[k]
        is_near = (functions.violations(here.values) <= 1e4 * errors[:, 1:]).all(axis=1)
        settled = (
            is_near & ~moves.inconsistent & (abs(gain) <= small * np.where(shares < 0.01, 1e3, 1))
        )
        stuck = ~settled & ((shares < 1e-7) | ~np.isfinite(move).all(axis=1))
        stuck |= moves.inconsistent & (gain < 1e-4 * now)
        # A descent that has come a long way may have stopped only because its scales are wrong.
        stale = settled & (abs(np.log10(here.lengths / self._first_lengths[k])) > 3).any(axis=1)
        again = (stuck | stale) & (self._resets[k] < _MOST_RESETS)
        if again.any():
            self._resets[k[again]] += 1
            self._reset(k[again])
        self.converged[k], self.going[k] = settled & ~again, again | ~(settled | stuck)
        if not (trying := ~(settled | stuck)).any():
            return

        points = np.clip(here.x + shares[:, None] * move, *bounds)
        whole_step = ((shares == 1) & (move == moves.move).all(axis=1))[:, None]
        points = np.where(whole_step & moves.on_low, bounds[0], points)
        points = np.where(whole_step & moves.on_high, bounds[1], points)
        there = here[np.arange(len(k))]
        there[trying] = self._evaluated(points[trying], (bounds[0][trying], bounds[1][trying]))
        # Comparing with the point before the last lets full steps follow a curved constraint.
        level = np.fmax(now, np.where(shares == 1, merit(self._before[k]), now))
        change = merit(there.values) - now
        lower = trying & (now + change <= level - _SUFFICIENT * shares * gain) & (gain > 0)
        lower |= trying & ~is_near & (abs(change) <= small) & (abs(gain) <= small)
        if functions.oracle.black_box and lower.any():
            functions.differentiate(accepted := there[lower], True)
            there[lower] = accepted
        lower &= there.is_finite
        # The minimum of the parabola through what is known along this line.
        shorter = np.fmin(np.fmax(shares * gain / (2 * (change + shares * gain)), 0.1), 0.5)
        self._shares[k[trying]] = np.where(lower, 1, shares * shorter)[trying]
        if (learns := lower & ~moves.inconsistent).any():
            weights = np.hstack([np.ones((len(k), 1)), multipliers])[learns, None]
            changes = (weights @ (there.jacobian - here.jacobian)[learns])[:, 0]
            taken = moves.w * (shares * moves.share_of(move))[:, None]
            self._update(k[learns], taken[learns], changes)
        self._before[k[lower]] = here.values[lower]
        self.at[k[lower]] = there[lower]

    def _evaluated(self, points: np.ndarray, bounds: Bounds) -> Linearised:
        functions = self._functions
        if not functions.oracle.black_box:
            return functions.at(points)
        at = restored(functions, points, bounds)
        at.values[:, 0] = np.inf
        if (met := functions.is_met(at)).any():
            at[met] = functions.at(at.x[met], slopes=False)
        return at

    def _update(self, k: np.ndarray, s: np.ndarray, changes: np.ndarray) -> None:
        """Powell's damped BFGS update, for steps `s` in w and those changes in the gradient."""
        factors = self._factors[k]
        y = (changes[:, None] @ factors)[:, 0]
        ss, sy = (s * s).sum(axis=1, keepdims=True), (s * y).sum(axis=1, keepdims=True)
        # Where f has flattened out, it has most likely done so in every direction.
        growth = np.where(sy > 0, np.clip(ss / sy, 1, _MOST_GROWTH), 1) ** 0.5
        factors, s, y, ss = factors * growth[..., None], s / growth, y * growth, ss / growth**2
        damping = np.where(sy < 0.2 * ss, 0.8 * ss / (ss - sy), 1)
        y, sy = damping * y + (1 - damping) * s, np.maximum(sy, 0.2 * ss)
        row = s / np.sqrt(ss * sy) - y / sy
        row = np.where(np.isfinite(row), row, 0)
        self._factors[k] = factors + (factors @ s[..., None]) * row[:, None]


@np.errstate(all="ignore")
def descend(
    functions: Functions,
    points: np.ndarray,
    bounds: Bounds,
    reach: float = 0.3,
    patient: bool = True,
) -> Ends:
    """Restore the points, and descend from those that become feasible.

    Unless it is `patient`, it abandons the last few descents if they are not the lowest.
    """
    count, dim = points.shape
    low, high = np.broadcast_arrays(*bounds, points)[:2]
    at = restored(functions, np.clip(points, low, high), (low, high))
    functions.record_nearest(at.x)
    values, multipliers = np.full(count, np.inf), np.zeros((count, len(functions.equality)))
    converged, abandoned = np.zeros((2, count), bool)
    if (k := np.flatnonzero(functions.is_met(at))).size:
        at[k] = functions.at(at.x[k])
        values[k] = functions.record(at[k])
    starts = values.copy()
    if (k := k[at[k].is_finite]).size:
        descents, half_way = Descents(functions, at[k], (low[k], high[k]), reach), 0
        for step in range(100 + 10 * dim):
            descents.step()
            going, reached = descents.going, descents.at.values[:, 0]
            half_way = step if going.mean() > 0.5 else half_way
            if not going.any():
                break
            are_few = not patient and going.mean() <= 1 / 8 and step > 1.3 * half_way + 2
            if are_few and reached[going].min() >= reached[descents.converged].min(initial=np.inf):
                abandoned[k] = going
                break
            if step % 8 == 7:
                functions.record(descents.at)
        ends = descents.at
        inside = (ends.values[:, 1:] <= 0) | functions.equality
        if (outside := ~(functions.is_met(ends) & inside.all(axis=1)) & ~abandoned[k]).any():
            near = restored(functions, ends.x[outside], (low[k][outside], high[k][outside]))
            ends[outside] = functions.at(near.x)
        found = functions.record(ends)
        # A descent that got lost outside the region leaves its feasible start.
        kept = (found < np.inf) & (descents.converged | (found <= values[k]))
        at[k[kept]], values[k[kept]] = ends[kept], found[kept]
        multipliers[k], converged[k] = descents.multipliers, descents.converged & kept
    return Ends(at, values, starts - values, multipliers, converged, abandoned)


class _Subproblems:
    """For each point, the w that minimises ½|w|² + g·w within the linearised constraints.

    Where those are `inconsistent`, it is a damped least-squares step towards them instead.
    """

    def __init__(
        self,
        functions: Functions,
        at: Linearised,
        factors: np.ndarray,
        bounds: Bounds,
        values: np.ndarray,
    ) -> None:
        self._functions, self._lengths = functions, at.lengths
        (low, high), equality, dim = bounds, functions.equality, at.x.shape[1]
        count, turned = len(equality), at.jacobian @ factors
        gradients, slopes, excesses = turned[:, 0], turned[:, 1:], values[:, 1:]
        rows = np.concatenate([slopes, -slopes[:, equality], factors, -factors], axis=1)
        offsets = np.hstack([excesses, -excesses[:, equality], at.x - high, low - at.x])
        norms = np.sqrt(np.einsum("kij,kij->ki", rows, rows))
        weights = np.where(norms > 0, 1 / norms, 0)
        self._weights = weights[:, :count]
        rows, offsets = rows * weights[..., None], np.where(norms > 0, offsets * weights, -np.inf)
        sizes = np.maximum(np.hypot.reduce(gradients, axis=1), offsets.max(axis=1))[:, None]
        sizes = np.where(sizes > 0, sizes, 1)
        gradients, offsets = gradients / sizes, np.maximum(offsets / sizes, -1e6)
        give = np.full(offsets.shape[1], _HARD)
        duals = _duals(rows, offsets, gradients, give)
        self.inconsistent = soft = ~(duals.max(axis=1) < 1e6)
        if soft.any():
            give[: -2 * dim], gradients[soft] = _SOFT, 0
            duals[soft] = _duals(rows[soft], offsets[soft], gradients[soft], give)
        self.w = -(gradients + (duals[:, None] @ rows)[:, 0]) * sizes
        self.move = (factors @ self.w[..., None])[..., 0]
        self.on_high, self.on_low = duals[:, -2 * dim : -dim] > 0, duals[:, -dim:] > 0
        duals *= weights * sizes * ~soft[:, None]
        self.multipliers = duals[:, :count]
        self.multipliers[:, equality] -= duals[:, count : -2 * dim]

    def limited(self, most: float) -> np.ndarray:
        """The move, shortened so that no variable goes more than `most` times its length."""
        longest = abs(self.move / self._lengths).max(axis=1, keepdims=True)
        return self.move * np.minimum(most / longest, 1)

    def share_of(self, move: np.ndarray) -> np.ndarray:
        """The share of the whole move that a `limited` one is."""
        return abs(move).max(axis=1) / abs(self.move).max(axis=1)

    def infeasibility(self, values: np.ndarray) -> np.ndarray:
        """The length of the violations, each as a distance in w."""
        return np.hypot.reduce(self._functions.violations(values) * self._weights, axis=1)


def _duals(
    rows: np.ndarray, offsets: np.ndarray, gradients: np.ndarray, give: np.ndarray
) -> np.ndarray:
    """Those of `find_duals`. They are NaN for a problem that is not finite."""
    duals = find_duals(rows, offsets, gradients, give)
    duals[~np.isfinite(offsets.sum(axis=1) + gradients.sum(axis=1) + rows.sum(axis=(1, 2)))] = (
        np.nan
    )
    return duals
