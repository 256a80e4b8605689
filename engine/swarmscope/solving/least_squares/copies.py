"""Tells whether two points give one curve, and finds the plainest of those that do."""

import itertools
from collections.abc import Iterator

import numpy as np

from swarmscope.solving.least_squares.linear import dot, norm, normalise, reciprocal
from swarmscope.solving.least_squares.objective import Objective
from swarmscope.solving.least_squares.patterns import Axis

_OUTLINE_ROWS = 32
_TURNS = 2 * np.pi, 1.0, 360.0
"""The usual periods of a phase."""
_MOST_PERMUTED = 4
_NEAR = 0.0317
"""The share of a gap over which a curve's slope is measured."""


class Outlines:
    """Samples curves at a few rows, and just after them, where a wave differs from its aliases."""

    def __init__(self, objective: Objective, axes: list[Axis]) -> None:
        model, self._objective, self._axes = objective.model, objective, axes
        rows = np.linspace(0, model.rows - 1, min(_OUTLINE_ROWS, model.rows)).astype(int)
        self._observed = model.observed[rows]
        self._values = np.tile(model.values[rows], (2, 1))
        self._series = np.tile(model.series[rows], 2)
        for axis in axes[: len(axes) == 1]:
            steps = np.random.default_rng(0).uniform(0.05, 0.3, len(rows)) * axis.gap
            moved = self._values[len(rows) :, np.ptp(model.values, axis=0).argmax()]
            moved += np.where(moved < axis.high, steps, -steps)
        self.start = axes[0].low if axes else 0.0
        """Where the first input begins."""

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Each point's outline: a row of predictions at the rows, and one after them."""
        objective = self._objective
        objective.budget.spend(len(points) * (1 + objective.black_box))
        points = objective.parameters.embed(points)
        curves = objective.model.curves(points, self._values, self._series)
        return np.nan_to_num(curves).reshape(len(points), 2, -1)

    def agree(self, outline: np.ndarray, others: np.ndarray, share: float) -> np.ndarray:
        """Whether outlines agree at the rows and after them, to a share of the first's errors."""
        rounding = 1e-6 * norm(outline[0] - outline[0].mean()) + 1e-14 * norm(outline[0])
        errors = self._objective.clipped(outline[0] - self._observed)
        return norm(others - outline) <= share * norm(errors) + rounding

    def are_aliases(self, outline: np.ndarray, other: np.ndarray) -> bool:
        """Whether two curves differ after the rows, and far more than they do at them."""
        at_rows, after = norm(other - outline)
        return bool(after > 3 * at_rows and not self.agree(outline, other, 0.2)[1])

    def roughness(self, outline: np.ndarray) -> float:
        return float(norm(outline[1] - outline[0]))

    def scrambled(self, x: np.ndarray, curve: np.ndarray) -> np.ndarray | None:
        """The curve at a random place after each row, if it has a wave that the rows cannot show.

        Such a wave may be an alias. It turns into noise, so the slow one stands out from the rest.
        """
        objective, model = self._objective, self._objective.model
        if len(self._axes) != 1 or model.responses[1:]:
            return None
        [axis], column = self._axes, np.ptp(model.values, axis=0).argmax()
        gaps = np.diff(axis.values, append=axis.high)

        def after(shares: np.ndarray | float) -> np.ndarray:
            objective.budget.spend(1 + objective.black_box)
            values = model.values.copy()
            values[axis.order, column] += shares * gaps
            return np.nan_to_num(model.curves(objective.parameters.embed(x[None]), values)[0])

        # Below Nyquist's frequency, slopes are at most π/2 times those from row to row.
        if not norm(after(_NEAR) - curve) > 2 * _NEAR * norm(np.diff(curve[axis.order])):
            return None
        return after(np.random.default_rng(0).random(len(gaps)))


class Copies:
    """Finds points with the same curve, by changing signs, turning phases and swapping terms."""

    def __init__(
        self,
        objective: Objective,
        outlines: Outlines,
        terms: list[np.ndarray],
        start: np.ndarray | None,
    ) -> None:
        self._objective, self._outlines, self._terms = objective, outlines, terms
        self._parameters, self._count = objective.parameters, objective.parameters.linear
        self._start = start
        self._weights = objective.weighted(objective.model.weights[objective.rows].copy())

    def plainest(self, x: np.ndarray) -> np.ndarray:
        """The copy with positive values, small phases and like terms in rising order.

        With a start, it is the copy that has the start's signs and is nearest to it.
        """
        if not self._terms:
            return x
        objective, model, rows = self._objective, self._objective.model, self._objective.rows
        [residuals], [columns] = objective.linearised(x[None])
        curve = objective.predictions(x)
        misses = (curve - model.observed[rows]) * self._weights
        if not model.least_squares:
            columns *= misses * reciprocal(residuals)
        lengths = normalise(columns[None])[0]
        tolerance = 2e-15 * (norm(curve * self._weights) + abs(x) @ lengths)
        phases: dict[int, tuple[float, float]] = {}
        """For each parameter known to be a phase, its plainest value and half its period."""
        for _ in range(3 * len(x)):
            turns, swaps = [*self._turns(x, lengths, tolerance)], [*self._swaps()]
            turned = [np.where(np.arange(len(x)) == k, value, x) for k, value, _, _ in turns]
            turned += self._turned_and_flipped(x, turns)
            tried = np.array([*turned, *self._flipped(x), *(x[order] for order in swaps)])
            if len(tried) > objective.affordable / 3:
                break
            tried, same = self._matched(tried, x, misses, tolerance)
            for k, _, centre, half in itertools.compress(turns, same):
                phases[k] = min(
                    phases.get(k, (0, np.inf)), (centre, half), key=lambda each: each[1]
                )
            costs, first = (
                np.where(same, self.cost(tried, phases), np.inf),
                len(tried) - len(swaps),
            )
            for k, order in enumerate(swaps, first):
                # The parameter that tells two terms apart best decides their order.
                gaps = (
                    (x - x[order])
                    * np.minimum(lengths, lengths[order])
                    * (order > np.arange(len(x)))
                )
                gaps[[*phases]] = 0
                costs[k] -= 1e-6 * np.sign(gaps[abs(gaps).argmax()])
            if not costs[best := costs.argmin()] < self.cost(x, phases) - 1e-7:
                break
            # What has changed by rounding alone stays, for it may be at an edge of the domain.
            stays = abs(tried[best] - x) * lengths < tolerance
            x = np.where(stays & (np.arange(len(x)) < self._count), x, tried[best])
            lengths = lengths[swaps[best - first]] if best >= first else lengths
        return x

    def differ(self, x: np.ndarray, other: np.ndarray) -> bool:
        """Whether two points differ by more than signs, one phase, or the order of their terms."""

        def changes(a: np.ndarray, b: np.ndarray) -> int:
            return int(np.count_nonzero(abs(a - b) > 0.01 * b))

        def is_reordered(count: int) -> bool:
            a, b = abs(x[:count]), abs(other[:count])
            return bool(changes(a, b)) and not changes(np.sort(a), np.sort(b))

        is_swap = is_reordered(self._count) or is_reordered(len(x))
        return changes(abs(x), abs(other)) > 1 and not is_swap

    def cost(self, points: np.ndarray, phases: dict[int, tuple[float, float]]) -> np.ndarray:
        """How far points are from plain. A wrong sign outweighs any distance."""
        wanted = np.ones(points.shape[-1]) if self._start is None else self._start.copy()
        units = np.where(wanted == 0, 1, abs(wanted))
        # Of a negative height and a negative width, the height is the plainer.
        weights = np.where(np.arange(len(wanted)) < self._count, 1, 1.5)
        for k, (centre, half) in phases.items():
            wanted[k], units[k], weights[k] = centre, half, 0
        opposed = np.where(wanted < 0, points > 0, points < 0)
        return dot(opposed, weights) + 0.001 * np.log1p(abs(points - wanted) / units).sum(axis=-1)

    def _matched(
        self, tried: np.ndarray, x: np.ndarray, misses: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The points with the linear parameters nearest to x's curve, and which have that curve."""
        objective, parameters = self._objective, self._parameters
        allowed = ((parameters.low <= tried) & (tried <= parameters.high)).all(axis=1)
        tried = parameters.inside(np.nan_to_num(tried))
        columns, target = objective.basis(tried)
        tried[:, : self._count], squares = objective.solve(columns, target + misses)
        if (same := allowed & (squares <= tolerance**2)).any():
            outlines = self._outlines(np.vstack([x, tried[same]]))
            same[same] = self._outlines.agree(outlines[0], outlines[1:], 0.2).all(axis=1)
        return tried, same

    def _flipped(self, x: np.ndarray) -> Iterator[np.ndarray]:
        """With other signs in a term, or with a plain value for what may have no effect."""
        for term in self._terms:
            pairs = itertools.combinations(term, 2) if len(term) <= 2 * _MOST_PERMUTED else ()
            for chosen in sorted({*zip(term), *pairs, tuple(term)}):
                flipped = x.copy()
                flipped[[*chosen]] *= -1
                yield flipped
            for k in term:
                yield np.where(np.arange(len(x)) == k, 1 if self._start is None else self._start, x)

    def _turned_and_flipped(
        self, x: np.ndarray, turns: list[tuple[int, float, float, float]]
    ) -> Iterator[np.ndarray]:
        """With a negative value made positive, for which half a turn of a phase may make up."""
        for j in self._count + np.flatnonzero(x[self._count :] < 0)[:_MOST_PERMUTED]:
            for (k, value, _, _), sign in itertools.product(turns, (1, -1)):
                changed = x.copy()
                changed[[j, k]] = -x[j], sign * value
                yield changed

    def _turns(
        self, x: np.ndarray, lengths: np.ndarray, tolerance: float
    ) -> Iterator[tuple[int, float, float, float]]:
        """Moves of one parameter by half turns: which, to where, towards where, and the half turn.

        A turn is a usual one, or a wave's period along the input, as another parameter may give it.
        """
        low, high = self._parameters.low, self._parameters.high
        for term in self._terms:
            for k in term.tolist():
                others = abs(x[term[term != k]])[:_MOST_PERMUTED].tolist()
                periods = [each for v in others if v for each in (v, 2 * np.pi / v, 1 / v)]
                for j, half in enumerate(np.array([*_TURNS, *periods]) / 2):
                    centre = 0.0 if j < len(_TURNS) else self._outlines.start
                    centre = centre if self._start is None else self._start[k]
                    nearest = x[k] - half * np.rint((x[k] - centre) / half)
                    for value in nearest, nearest - np.copysign(half, nearest - centre):
                        if (
                            abs(value - x[k]) > half / 2 > 5 * tolerance / lengths[k]
                            and low[k] <= value <= high[k]
                        ):
                            yield k, value, centre, half

    def _swaps(self) -> Iterator[np.ndarray]:
        """Orders of the parameters that exchange those of two terms."""
        for one, other in itertools.combinations(self._terms, 2):
            many = itertools.permutations(other) if len(one) <= _MOST_PERMUTED else [other]
            for theirs in many if len(one) == len(other) else ():
                order = np.arange(self._parameters.dim)
                order[one], order[[*theirs]] = theirs, one
                yield order
