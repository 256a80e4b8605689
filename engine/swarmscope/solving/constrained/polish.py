"""Refines a point to a constrained minimum, and verifies that it is one.

A regular minimum meets the KKT conditions, and has a positive reduced Hessian. If that test is
silent, descents from all around the point must find nothing lower. At a kink, the point must be a
minimum of an exact penalty function.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from swarmscope.solving.constrained.functions import Functions, Linearised
from swarmscope.solving.constrained.searches import ConstrainedSearches
from swarmscope.solving.constrained.sqp import Ends, restored
from swarmscope.solving.constrained.whole_numbers import neighbours
from swarmscope.solving.floors import Flaw
from swarmscope.solving.newton import Newton
from swarmscope.solving.polish import MOST_VERIFIED, PolishResult, polish
from swarmscope.solving.probes import LocalProbe

_WEAK = 1e-6
"""A constraint holds the point firmly if it bears at least this share of f's gradient."""
_NEAR = 1e-7
"""A constraint is active if it is this near, as a share of the variables' lengths."""
_AROUND = 0.03
"""The distance of the descents around a degenerate point, as such a share."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ConstrainedMinimum(PolishResult):
    """A feasible point that is a verified local minimum."""

    radii: np.ndarray
    slack: float
    """A descent that ends within the `radii`, and so little higher, has reached the point."""
    tangents: "tuple[ActiveSet, PolishResult] | None" = None
    """The active set, and the minimum of the Lagrangian along its tangents."""

    def contains(self, offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
        tied = abs(values - self.value) <= self.slack
        if self.flat or not self.tangents:
            return tied & (self.flat | (abs(offsets) <= self.radii).all(axis=1))
        active, minimum = self.tangents
        along = offsets[:, active.free]
        on_face = (abs(offsets - along @ active.tangents) <= self.radii).all(axis=1)
        return on_face & minimum.contains(along, values)


def _independent(vectors: np.ndarray, least: float) -> list[int]:
    """The rows that QR with pivoting picks, each longer than `least` across the earlier ones."""
    left, picked = vectors.copy(), []
    for _ in range(min(left.shape)):
        lengths = np.hypot.reduce(left, axis=1, initial=0)
        if not lengths[k := int(lengths.argmax())] > least:
            break
        picked.append(k)
        left -= np.outer(left @ (unit := left[k] / lengths[k]), unit)
        left[k] = 0
    return picked


class ActiveSet:
    """The constraints and bounds that hold a point firmly, and the directions that they leave."""

    def __init__(self, functions: Functions, at: Linearised, guess: np.ndarray) -> None:
        """`guess` has a descent's multipliers, which choose among dependent constraints."""
        gradient, slopes = at.jacobian[0] * at.lengths, at.jacobian[1:] * at.lengths
        sizes, reals = np.hypot.reduce(slopes, axis=1), ~functions.whole
        least = _WEAK * np.hypot.reduce(gradient * reals)
        self.near = functions.equality | (at.values[1:] >= -_NEAR * sizes)
        firm = functions.equality | (self.near & (guess * sizes > least))
        pull = gradient + (guess * firm) @ slopes
        gaps = np.where(pull > 0, at.x - functions.low, functions.high - at.x)
        walled = reals & (abs(pull) > least) & (gaps <= 1e-3 * _NEAR * at.lengths)
        wall = np.where(pull > 0, functions.low, functions.high)
        self.bounds = tuple(
            np.where(walled, wall, np.where(reals, side, at.x))
            for side in (functions.low, functions.high)
        )
        """Bounds that hold the whole numbers, and the variables that are pressed against one."""
        loose = np.flatnonzero(reals & ~walled)
        rows = np.flatnonzero(firm & slopes[:, loose].any(axis=1))
        matrix, basic = slopes[np.ix_(rows, loose)] / sizes[rows, None], loose[:0]
        if matrix.size:
            order = _independent(matrix, _WEAK)
            rows, matrix = rows[order], matrix[order]
        if matrix.size:
            basic = loose[_independent(matrix.T, 0.0)]
        self.free = np.setdiff1d(loose, basic)
        """The variables that can move, while the basic ones follow to keep the constraints."""
        square = slopes[np.ix_(rows, basic)] / sizes[rows, None]
        self.multipliers = np.zeros(len(sizes))
        self.multipliers[rows] = -np.linalg.solve(square.T, gradient[basic]) / sizes[rows]
        follow = -np.linalg.solve(square, slopes[np.ix_(rows, self.free)] / sizes[rows, None])
        self.tangents = np.eye(len(at.x))[self.free]
        self.tangents[:, basic] = follow.T * at.lengths[basic] / at.lengths[self.free, None]
        pulls = (gradient + self.multipliers @ slopes) * np.sign(pull)
        signs = (self.multipliers * sizes > least / 2) | functions.equality
        equalities = np.flatnonzero(functions.equality & at.jacobian[1:, reals].any(axis=1))
        self.is_regular = bool(
            signs[rows].all()
            and (pulls[walled] > least / 2).all()
            and np.isin(equalities, rows).all()
            and (not reals.any() or sizes[functions.equality].all())
        )
        """Whether the multipliers have the right signs, and the equalities are independent."""


class _Surrogate:
    """A function of some variables that is made of f and the excesses, for the polish of reals.

    It stands in for both the searches and their oracle.
    """

    def __init__(
        self,
        searches: ConstrainedSearches,
        at: Linearised,
        free: np.ndarray,
        directions: np.ndarray,
        weights: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        """A move of the `free` variables moves the point along the `directions`.

        The function is f plus the excesses times their `weights`, which may depend on them.
        """
        self._searches, self._x, self._free = searches, at.x, free
        self._directions, self._weights = directions, weights
        oracle = searches.oracle
        self.oracle, self.budget, self.black_box = self, oracle.budget, oracle.black_box
        self.dim, self.low, self.high = len(free), oracle.low[free], oracle.high[free]
        self.box, self.widths = oracle.box[free], oracle.widths[free]
        self.spread, self.batches = searches.spread, 0
        self.axes = 1e-5 * at.lengths[free]

    def whole(self, points: np.ndarray) -> np.ndarray:
        whole = self._x + (points - self._x[self._free]) @ self._directions
        whole[..., self._free] = points
        return np.asarray(whole)

    def wrapped(self, x: np.ndarray) -> np.ndarray:
        return x

    def reference_points(self) -> np.ndarray:
        return self._searches.reference_points()[:, self._free]

    def one(self, x: np.ndarray) -> float:
        return float(self.values(x[None])[0])

    def values(self, points: np.ndarray, tolerated: object = ()) -> np.ndarray:
        return self.with_gradients(points)[0]

    def with_gradients(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        functions, whole = self._searches.functions, self.whole(points)
        inside = ((functions.low <= whole) & (whole <= functions.high)).all(axis=1)
        values, gradients = np.full(len(points), np.inf), np.zeros(points.shape)
        if inside.any():
            at = functions.at(whole[inside], slopes=False)
            weights = np.hstack([np.ones((len(at.x), 1)), self._weights(at.values[:, 1:])])
            values[inside] = np.where(weights != 0, weights * at.values, 0).sum(axis=1)
            slopes = np.where(weights[..., None] != 0, weights[..., None] * at.jacobian, 0)
            gradients[inside] = slopes.sum(axis=1) @ self._directions.T
        return np.nan_to_num(values, nan=np.inf, posinf=np.inf), gradients


def polish_constrained(
    searches: Any,
    x: np.ndarray,
    value: float,
    effort: int = 1,
    arrived: Callable[[Any], bool] = lambda at: False,
) -> PolishResult:
    """`polish`, for a problem with constraints. It may have whole numbers and choices too."""
    polisher, budget = _Polisher(searches, x, value, effort), searches.budget
    is_best = value == budget.best
    found = polisher.run(arrived)
    is_lower = is_best and budget.best == value < found.value - found.error
    offsets = searches.oracle.offsets(x[None], found.x)
    if is_lower and found.flaw is None and found.contains(offsets, np.array([found.value]))[0]:
        # The point owed its lower value to lying outside, by a rounding error.
        budget.replace_best(found.x, found.value)
    return found


class _Polisher:
    """The course of one polish. `x` and `value` are the lowest feasible point that it has found."""

    def __init__(
        self, searches: ConstrainedSearches, x: np.ndarray, value: float, effort: int
    ) -> None:
        self._searches, self._functions, self._effort = searches, searches.functions, effort
        self.x, self.value, self._error = x, value, 0.0
        self._at: Linearised
        self._guess, self._converged = np.zeros(len(self._functions.equality)), False

    def run(self, arrived: Callable[[Any], bool]) -> PolishResult:
        searches, functions, flaw = self._searches, self._functions, Flaw.UNFINISHED
        feasible = self._take(searches.descend_held(self.x[None], 1e-3), always=True)
        for _ in range((4 + self._effort) * feasible * (len(self.x) <= MOST_VERIFIED)):
            if functions.whole.any():
                self._walk(arrived)
            if arrived(self) or self._is_far_out(1e30):
                break
            before = self.value
            found = self._regular() if self._converged else None
            if not found and self.value == before:
                found = self._degenerate()
            if not found and self.value == before:
                found = self._at_kink()
            if found and found.flaw is None:
                return found
            if found or self.value == before:
                flaw = (found and found.flaw) or flaw
                break
        if self._is_far_out(1e30):
            flaw = Flaw.AT_INFINITY
        return PolishResult(searches.oracle.wrapped(self.x), self.value, flaw, self._error)

    def _descend(self, points: np.ndarray, reach: float) -> bool:
        return self._take(self._searches.descend_held(points, reach))

    def _take(self, ends: Ends, always: bool = False) -> bool:
        """Move to the lowest end if it is lower than here, or if `always`, if it is feasible."""
        k = int(ends.values.argmin())
        if moves := bool(ends.values[k] < (np.inf if always else self.value - self._error)):
            self._place(ends.at[k], ends.multipliers[k])
            self._converged = bool(ends.converged[k])
        return moves

    def _place(self, at: Linearised, guess: np.ndarray) -> None:
        self._at, self._guess, self.x, self.value = at, guess, at.x, float(at.values[0])
        self._error = 4 * float(np.nan_to_num(at.errors[0] + abs(guess) @ at.errors[1:]))

    def _walk(self, arrived: Callable[[Any], bool]) -> None:
        """Move to better whole numbers, each with its reals optimised, while there are any."""
        for _ in range(30 * self._effort):
            before = self.x
            if arrived(self) or not self._descend(neighbours(self._searches, self.x), 0.1):
                return
            move = (self.x - before) * self._functions.whole
            while abs(move).max() < 2**52 and self._descend((self.x + move)[None], 0.1):
                move = 2 * move

    def _regular(self) -> PolishResult | None:
        """The minimum, if the KKT conditions and the reduced Hessian show that this is one.

        Along the active constraints' tangents, the Lagrangian has the reduced gradient and Hessian.
        So Newton's method for reals both tests them and takes the next step, in any units.
        """
        at = self._at
        active = ActiveSet(self._functions, at, self._guess)
        if not active.is_regular:
            return None
        if not active.free.size:
            self._prefer(at.x[None], active)
            return self._minimum(active, 1e-5 * at.lengths)
        along: Any = _Surrogate(
            self._searches,
            at,
            active.free,
            active.tangents,
            lambda excesses: np.broadcast_to(active.multipliers, excesses.shape),
        )
        probe = LocalProbe(along, at.x[active.free], level := along.one(at.x[active.free]), 200)
        newton = Newton(probe, along.axes)
        verified = newton.descend(12, lambda probe: False)
        self._searches.batches += along.batches
        self._error = max(self._error, probe.tolerance + 2 * (verified.misfit if verified else 0))
        point = along.whole(probe.x)[None]
        if level - probe.value > self._error and self._descend(point, 1e-3):
            return None
        if not verified or verified.soft.any() or verified.quadratic.stencil.level.any():
            return None
        # A step that gains nothing once it is feasible is as good as none, but only if it is short.
        if level - probe.value > 1e3 * self._error + 1e-12 * self._searches.spread:
            return None
        self._prefer(point, active)
        found = self._minimum(active, 1e-3 * at.lengths)
        stencil = verified.quadratic.stencil
        tangent = PolishResult(
            probe.x, self.value, None, found.slack, False, newton.axes, stencil, verified
        )
        return replace(found, tangents=(active, tangent))

    def _prefer(self, point: np.ndarray, active: ActiveSet) -> None:
        """Move to a point that is right on the active bounds and feasible, unless it is higher."""
        functions, (low, high) = self._functions, active.bounds
        if ((point := np.clip(point, low, high)) != self.x).any():
            there = restored(functions, point, (low, high))
            there.values[:] = functions.at(there.x, slopes=False).values
            if functions.record(there)[0] <= self.value + self._error / 4:
                self.x, self.value = there.x[0], float(there.values[0, 0])

    def _degenerate(self) -> PolishResult | None:
        """The minimum, if descents from all around the point come back to its value."""
        searches, at, functions = self._searches, self._at, self._functions
        if self._is_far_out(100) or not at.is_finite:
            return None
        count = 3 if searches.oracle.black_box else max(searches.size // 6, 2)
        moves = (
            _AROUND
            * at.lengths
            * ~functions.whole
            * searches.rng.uniform(-1, 1, (count, len(at.x)))
        )
        points = np.clip(at.x + np.vstack([moves, -moves]), functions.low, functions.high)
        ends = searches.descend_held(points, _AROUND)
        height = float(np.median(np.nan_to_num(ends.falls, nan=0, posinf=0, neginf=0)))
        self._error = max(self._error, 1e-11 * height, 1e-14 * float(at.heights[0]))
        if self._take(ends):
            return None
        slack = 1e3 * self._error
        tied = ends.converged & (ends.values <= self.value + slack)
        if tied.mean() < 0.7:
            return None
        strayed = abs((ends.at.x - at.x) / at.lengths).max(axis=1)[tied]
        flat = np.quantile(strayed, 0.7) > _AROUND / 4
        if flat and self._is_far_out(1):
            # It may be a tail that levels off, which the polish of reals can tell.
            return None
        return self._minimum(ActiveSet(functions, at, self._guess), _AROUND * at.lengths, flat)

    def _at_kink(self) -> PolishResult | None:
        """Polish an exact penalty function, whose feasible minima are those of the problem."""
        searches, functions, at = self._searches, self._functions, self._at
        reals = np.flatnonzero(~functions.whole)
        if not reals.size:
            return None
        ratios = np.nan_to_num(at.heights[0] / at.heights[1:], nan=0, posinf=0)
        penalties = np.maximum(3 * abs(np.nan_to_num(self._guess)), ratios)
        penalties = np.where(penalties > 0, penalties, searches.spread * functions.region.weights)
        for factor in 1, 30, 1000:

            def weights(excesses: np.ndarray, own: np.ndarray = factor * penalties) -> np.ndarray:
                return np.where(excesses <= 0, -own * functions.equality, own)

            exact: Any = _Surrogate(searches, at, reals, np.eye(len(at.x))[reals], weights)
            try:
                found = polish(exact, at.x[reals], exact.one(at.x[reals]), self._effort)
            finally:
                searches.batches += exact.batches
            point = exact.whole(found.x)[None]
            there = functions.at(restored(functions, point, searches.held(point)).x)
            value, error = float(functions.record(there)[0]), max(self._error, found.error)
            if value <= found.value + 8 * error or value < self.value - error:
                is_minimum = found.flaw is None and value <= found.value + 8 * error
                if value <= self.value + error:
                    self._place(there[0], self._guess)
                    self._converged = False
                self._error = max(self._error, 4 * error)
                if not is_minimum:
                    return None if found.flaw in (None, Flaw.UNFINISHED) else found
                active = ActiveSet(functions, self._at, self._guess)
                active.multipliers = np.where(active.near, np.nan, 0)
                return self._minimum(active, 1e-3 * at.lengths, found.flat)
        return None

    def _minimum(self, active: ActiveSet, radii: np.ndarray, flat: bool = False) -> Any:
        functions = self._functions
        radii = np.where(functions.whole, 0.25, radii)
        multipliers = active.multipliers + 0.0
        return ConstrainedMinimum(
            *(self._searches.oracle.wrapped(self.x), self.value, None, self._error),
            *(bool(flat), radii),
            multipliers={
                functions.labels[k]: float(multipliers[k]) for k in np.flatnonzero(active.near)
            },
            radii=radii,
            slack=1e3 * self._error + 1e-10 * self._searches.spread,
        )

    def _is_far_out(self, widths: float) -> bool:
        oracle = self._searches.oracle
        return bool((abs(self.x - oracle.box.mean(axis=1)) > widths * oracle.widths).any())
