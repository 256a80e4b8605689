"""Random values for a fit's nonlinear parameters, in the units that its data suggest.

Nothing says what a parameter stands for. So each value is of a kind that is drawn too, such as a
place along an input or a rate, and the kinds that have done well for it are drawn more often.
"""

from collections.abc import Callable

import numpy as np

from swarmscope.solving.least_squares.objective import Objective
from swarmscope.solving.least_squares.patterns import Pattern
from swarmscope.spaces.start import Start

_NEGATIVE = 0.2
"""The share of sizes that are given a minus sign."""
_LEARNT = 0.7
"""The largest share of the kinds that is drawn by their record."""


class Guesses:
    """Draws the nonlinear parameters of points, and learns which kind of value suits each."""

    def __init__(self, objective: Objective, start: Start | None) -> None:
        parameters, self._rng = objective.parameters, objective.budget.rng
        self._first, self._observed = parameters.linear, objective.model.observed
        self._low, self._high = parameters.bounds.T
        self._parameters, self._start = parameters, start
        self.patterns: list[Pattern] = []
        """Those of the data and of the best fit's residuals, which the search keeps up to date."""
        self._cells = np.empty((2, 0), int)
        self._points = np.empty((0, parameters.dim))
        has_axis = float(np.ptp(objective.model.values, axis=0).any())
        self._kinds: dict[Callable[[int], np.ndarray], float] = {
            self._within_bounds: 0,
            self._place: 3 * has_axis,
            self._outside: has_axis,
            lambda n: self._signed(self._width(n)): 3 * has_axis,
            lambda n: self._signed(1 / self._width(n)): 3 * has_axis,
            self._power_of_width: 1.5 * has_axis,
            self._frequency: has_axis,
            self._period: has_axis,
            self._with_place: 0.7 * has_axis,
            self._of_response: 1.5,
            lambda n: self._signed(self._between(0.2, 5, n)): 3,
            self._any_decade: 1.5,
            self._near_start: 0 if start is None else 60 if objective.black_box else 12,
        }
        weights = np.tile([*self._kinds.values()], (parameters.dim, 1))
        closed = np.isfinite(parameters.bounds).sum(axis=1)
        weights[:, 0] = np.choose(closed, [0, 1.5, 10])
        self._prior = weights / weights.sum(axis=1, keepdims=True)
        self._successes = np.zeros_like(self._prior)

    @property
    def given(self) -> np.ndarray | None:
        """The points of the user's start, or its mean."""
        if (start := self._start) is None:
            return None
        points = start.mean_std[0][None] if start.points is None else start.points
        return self._parameters.inside(self._parameters.ordered(points))

    def redrawn(self, points: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points with new values where they are `wanted`, and each value's kind or else -1."""
        rng, counts = self._rng, self._successes.sum(axis=1, keepdims=True)
        chances = self._prior + _LEARNT * (self._successes - counts * self._prior) / (counts + 6)
        kinds = (rng.random((*points.shape, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=2)
        kinds = np.where(wanted, kinds, -1)
        self._points = points = points.copy()
        for kind, draw in enumerate(self._kinds):
            self._fill(kinds == kind, draw)
        points *= np.where((points < self._low) | (points > self._high), -1, 1)
        outside = ~((points >= self._low) & (points <= self._high) & np.isfinite(points))
        self._fill(outside, self._within_bounds)
        return points, np.where(outside, 0, kinds)

    def nudged(self, points: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The points with the `wanted` values changed by a factor or a width, or to another's."""
        self._points = points = points.copy()
        self._fill(wanted, self._nearby)
        return self._parameters.inside(np.nan_to_num(points))

    def reward(self, kinds: np.ndarray) -> None:
        """Note that points whose values were of those kinds have done well."""
        rows, columns = np.nonzero(kinds >= 0)
        np.add.at(self._successes, (columns, kinds[rows, columns]), 1)

    def _fill(self, wanted: np.ndarray, draw: Callable[[int], np.ndarray]) -> None:
        self._cells = np.array(np.nonzero(wanted))
        if count := self._cells.shape[1]:
            self._points[wanted] = draw(count)

    def _between(self, low: np.ndarray | float, high: np.ndarray | float, n: int) -> np.ndarray:
        return low * (high / low) ** self._rng.random(n)

    def _signed(self, sizes: np.ndarray) -> np.ndarray:
        return np.where(self._rng.random(len(sizes)) < _NEGATIVE, -sizes, sizes)

    def _any_of(self, *options: np.ndarray | float, n: int) -> np.ndarray:
        table = np.empty((len(options), n))
        for row, option in enumerate(options):
            table[row] = option
        return table[self._indices(len(options), n), np.arange(n)]

    def _indices(self, size: int, n: int) -> np.ndarray:
        """Random indices. For so few, `Generator.integers` takes several times as long."""
        return (size * self._rng.random(n)).astype(int)

    def _by_pattern(self, draw: Callable[[Pattern], np.ndarray], n: int) -> np.ndarray:
        drawn = [*map(draw, self.patterns[-30:])] or [np.ones(n)]
        return self._any_of(*drawn, n=n) if drawn[1:] else drawn[0]

    def _bumps(self, pattern: Pattern, n: int) -> tuple[np.ndarray, np.ndarray]:
        """The two ends of bumps, which are drawn by their sizes."""
        k = pattern.shares.cumsum()[:-1].searchsorted(self._rng.random(n))
        first, values = pattern.firsts[k], pattern.axis.values
        return values[first], values[first + pattern.widths[k] - 1]

    def _any_value(self, values: np.ndarray, n: int) -> np.ndarray:
        return values[self._indices(len(values), n)]

    def _place(self, n: int) -> np.ndarray:
        def draw(pattern: Pattern) -> np.ndarray:
            low, high = self._bumps(pattern, n)
            on_bump = low + (high - low) * self._rng.triangular(0, 0.5, 1, n)
            jitter = pattern.axis.gap * (self._rng.random(n) - 0.5)
            return self._any_of(on_bump, self._any_value(pattern.axis.values, n), n=n) + jitter

        return self._by_pattern(draw, n)

    def _width(self, n: int) -> np.ndarray:
        def draw(pattern: Pattern) -> np.ndarray:
            axis, (low, high) = pattern.axis, self._bumps(pattern, n)
            # An input that covers decades has widths in each of them.
            seen = self._any_of(high - low, self._any_value(axis.values, n) - axis.low, n=n)
            seen = np.where(seen > 0, seen, axis.gap) * self._between(0.2, 1, n)
            return self._any_of(seen, axis.span * self._between(0.01, 2, n), n=n)

        return self._by_pattern(draw, n)

    def _outside(self, n: int) -> np.ndarray:
        """A place beyond the input's range, such as a pole's; or minus a place, as in x + b."""

        def draw(pattern: Pattern) -> np.ndarray:
            axis, distance = pattern.axis, self._width(n) * self._between(0.3, 30, n)
            return self._any_of(axis.low - distance, axis.high + distance, n=n)

        beyond = self._by_pattern(draw, n)
        return self._any_of(beyond, beyond, -beyond, -self._place(n), n=n)

    def _power_of_width(self, n: int) -> np.ndarray:
        """A variance, a polynomial's coefficient, or a multiple of the input's own size."""
        size = self._any_of(self._width(n), abs(self._place(n)) * self._between(0.1, 30, n), n=n)
        return self._signed(size ** self._any_of(2, 2, -2, -2, -3, 1, -1, n=n))

    def _frequency(self, n: int) -> np.ndarray:
        """In radians or in turns: a peak of a periodogram, or half of it, as in sin²."""

        def draw(pattern: Pattern) -> np.ndarray:
            rank = (len(pattern.frequencies) * self._rng.random(n) ** 2.5).astype(int)
            return pattern.frequencies[rank] + self._rng.normal(0, 0.5, n) / pattern.axis.span

        return self._by_pattern(draw, n) / self._any_of(1, 1, 1, 2, *[2 * np.pi] * 4, n=n)

    def _period(self, n: int) -> np.ndarray:
        return 1 / self._frequency(n)

    def _partner(self, n: int) -> np.ndarray:
        """The value of some nonlinear parameter in the same point."""
        columns = self._rng.integers(self._first, self._points.shape[1], size=n)
        return self._points[self._cells[0], columns]

    def _with_place(self, n: int) -> np.ndarray:
        """A place times or over another parameter, as a is in exp(a - b·x)."""
        return (
            self._place(n)
            * self._partner(n) ** self._any_of(1, 1, -1, n=n)
            * self._any_of(1, -1, n=n)
        )

    def _of_response(self, n: int) -> np.ndarray:
        """An observed value, its logarithm, or its reciprocal; alone, or with a width."""
        y = self._any_value(self._observed, n)
        varied = y * self._between(0.3, 3, n)
        mixed = varied ** self._any_of(1, -1, n=n) * self._width(n) ** self._any_of(1, -1, -1, n=n)
        return self._any_of(y, varied, 1 / varied, np.log(abs(y)), mixed, mixed, n=n)

    def _any_decade(self, n: int) -> np.ndarray:
        return self._signed(10 ** (self._rng.uniform(-1, 1, n) * self._any_of(4, 15, 40, n=n)))

    def _within_bounds(self, n: int) -> np.ndarray:
        """Anywhere between two bounds, or at a distance of any size from 0 or from a bound."""
        low, high = self._low[self._cells[1]], self._high[self._cells[1]]
        origin, even = np.clip(0, low, high), low + (high - low) * self._rng.random(n)
        near = origin + (even - origin) * self._between(1e-4, 1, n) ** self._any_of(1, 4, n=n)
        within = self._any_of(even, even, near, n=n)
        if np.isfinite(even).all():
            return within
        distance = self._any_of(abs(self._any_decade(n)), self._width(n), n=n)
        beyond = np.where(
            high < np.inf, high - distance, np.where(low > -np.inf, low, 0) + distance
        )
        return np.where(np.isfinite(even), within, beyond)

    def _near_start(self, n: int) -> np.ndarray:
        assert self._start is not None
        listed = self._start.points
        drawn = self._start.draw(self._rng, 0, n) if listed is None else self._any_value(listed, n)
        values = self._parameters.ordered(drawn)[np.arange(n), self._cells[1]]
        return self._any_of(values, self._varied(values), self._varied(values), n=n)

    def _varied(self, values: np.ndarray) -> np.ndarray:
        n = len(values)
        return values * np.exp(self._rng.normal(size=n) * self._between(0.03, 3, n))

    def _nearby(self, n: int) -> np.ndarray:
        values = self._points[*self._cells]
        shift = self._width(n) * self._rng.normal(size=n) * self._between(0.03, 1, n)
        like = self._any_of(self._partner(n) + shift, self._varied(self._partner(n)), -values, n=n)
        return self._any_of(self._varied(values), self._varied(values), values + shift, like, n=n)
