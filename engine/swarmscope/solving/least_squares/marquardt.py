"""Levenberg-Marquardt descents from many points at once, with variable projection.

Only the nonlinear parameters are damped, and the linear ones are solved for after each step
(Golub and Pereyra, with Kaufman's Jacobian). No step depends on the units of the parameters.
"""

import numpy as np

from swarmscope.solving.least_squares import linear
from swarmscope.solving.least_squares.linear import dot, norm, reciprocal, without_nan
from swarmscope.solving.least_squares.objective import Objective, finite

_FIRST_DAMPING, _MOST_DAMPING = 1e-2, 1e8


class Descents:
    """Points that go downhill together. Each has a row in every attribute."""

    def __init__(self, objective: Objective, starts: np.ndarray, near: bool = False) -> None:
        """Begin at the `starts`, with hardly any damping if they are `near` their minima."""
        self.objective, self.x = objective, starts.copy()
        n, d = starts.shape
        p = d - objective.eliminated
        self.value = np.full(n, np.inf)
        self.promise = np.full(n, np.inf)
        """How much lower an undamped step would lead, if the model were linear."""
        self.error = np.zeros(n)
        """The rounding error of the value."""
        self.lengths = np.zeros((n, d))
        """Of the Jacobian's columns."""
        self._damping = np.full(n, _FIRST_DAMPING ** (4 if near else 1))
        self._growth, self._pace = np.full(n, 4.0), np.full(n, np.inf)
        self._triangle, self._shares = np.zeros((n, d, d)), np.zeros((n, d))
        self._scales, self._singular, self._along = np.zeros((3, n, p))
        self._right = np.zeros((n, p, p))

    @property
    def rank(self) -> int:
        """The most columns of the Jacobian that are clearly independent at one of the points."""
        pivots = np.diagonal(self._triangle, axis1=1, axis2=2)[self.value < np.inf]
        return int((pivots > 1e-4).sum(axis=1).max(initial=0))

    def run(self, steps: int, tolerance: float = 1e-14, rival: float | None = None) -> "Descents":
        """Step until no point promises to fall by more than that share of its value.

        With a `rival` value, a point also stops if it is too slow to catch up with the lowest.
        """
        self._linearise(np.arange(len(self.x)))
        for step in range(steps):
            # The error is a generous bound, and steps often still gain well within it.
            going = self.promise > tolerance * self.value + self.error / 1000
            going &= (self._damping < _MOST_DAMPING) & (self.value < np.inf)
            # Towards infinity, a step goes on promising much and gaining little.
            going &= self._pace > tolerance * self.value / 100
            if rival is not None:
                going &= self.value - min(rival, self.value.min()) < self._pace * (steps - step)
            if not going.any():
                break
            self._step(np.flatnonzero(going))
        return self

    def _linearise(self, k: np.ndarray) -> None:
        """Factor the Jacobian at those points, without the parameters that a bound holds."""
        objective, x, count = self.objective, self.x[k], self.objective.eliminated
        residuals, columns = objective.linearised(x)
        self.value[k] = value = finite(dot(residuals, residuals))
        residuals[value == np.inf] = 0
        self.lengths[k] = lengths = linear.normalise(columns)
        rounding = objective.rounding(x, lengths)
        self.error[k] = 4 * rounding * (rounding + np.sqrt(value / objective.size)) + 4e-15 * value
        best = k[finite(value + self.error[k]).argmin()]
        if (
            objective.factors is None
            and self.value[best] + self.error[best] < objective.budget.best
        ):
            objective.budget.record(
                objective.parameters.reduced(self.x[best]), float(self.value[best])
            )
        low, high = x <= objective.parameters.low, x >= objective.parameters.high
        if (low | high).any():
            slopes = dot(columns, residuals[:, None])
            columns[(low & (slopes > 0)) | (high & (slopes < 0))] = 0
        triangle, shares = linear.triangulate(columns, -residuals)
        self._triangle[k], self._shares[k], self.promise[k] = triangle, shares, dot(shares, shares)
        block, lengths = triangle[:, count:, count:], lengths[:, count:]
        # A parameter whose effect is fading keeps some of its damping, or it would run away.
        scales = np.maximum(norm(block.swapaxes(1, 2)) * lengths, self._scales[k] / 2)
        left, singular, right = np.linalg.svd(block * without_nan(lengths / scales)[:, None])
        self._scales[k], self._singular[k], self._right[k] = scales, singular, right
        self._along[k] = np.einsum("nij,ni->nj", left, shares[:, count:])

    def _step(self, k: np.ndarray) -> None:
        count, x, before = self.objective.eliminated, self.x[k], self.value[k]
        singular, along, damping = self._singular[k], self._along[k], self._damping[k]
        taken = singular**2 / (singular**2 + damping[:, None])
        moves = np.zeros_like(x)
        moves[:, count:] = np.einsum(
            "nij,ni->nj", self._right[k], along * taken * reciprocal(singular)
        ) * reciprocal(self._scales[k])
        shares = self._shares[k, :count]
        expected = dot(shares, shares) + dot(along**2, taken * (2 - taken))
        tried, value = self._tried(x + moves)

        def prefer(some: np.ndarray, others: np.ndarray, values: np.ndarray) -> None:
            lower = values < value[some]
            tried[some[lower]], value[some[lower]] = others[lower], values[lower]

        if (poor := np.flatnonzero(before - value < expected / 2)).size:
            # Many a curved valley is straight in the parameters' logarithms.
            ratios = without_nan(moves[poor] / x[poor]).clip(-8, 8)
            prefer(poor, *self._tried(x[poor] * np.exp(ratios)))
        if count and (poor := poor[expected[poor] < self.error[k[poor]]]).size:
            # Within rounding, correcting the linear parameters beats solving for them afresh.
            rows, lengths = self._triangle[k[poor], :count], self.lengths[k[poor]]
            rest = shares[poor] - dot(rows, (moves[poor] * lengths)[:, None])
            corrections = linear.back_substitute(rows[:, :, :count], rest)
            moves[poor, :count] = corrections * reciprocal(lengths[:, :count])
            others = self.objective.parameters.inside(without_nan(x[poor] + moves[poor]))
            prefer(poor, others, self.objective.values(others))
        gain = before - value
        better, ratio = gain > 0, gain / expected
        # A step that is too short to show above rounding says nothing against longer ones.
        timid = (expected < self.error[k]) & (self._growth[k] == 4) & (damping > 1e-30)
        eased = np.where(ratio > 0.7, 0.2, np.where(ratio > 0.25, 0.7, 2))
        eased[abs(ratio - 1) < 0.02] = 0.02
        factor = np.where(timid, 1e-4, np.where(better, eased, self._growth[k]))
        # Damping that is far below every singular value has no effect.
        least = np.min(singular, axis=1, initial=1, where=singular > 0) ** 2 * ~(better | timid) / 8
        self._damping[k] = np.maximum(np.maximum(damping, least) * factor, 1e-32)
        self._growth[k] = np.where(better | timid, 4, 3 * self._growth[k])
        if (moved := k[better]).size:
            pace = np.minimum(self._pace[moved] / 3, 1e3 * before[better])
            self._pace[moved], self.x[moved] = np.maximum(pace, gain[better]), tried[better]
            self._linearise(moved)

    def _tried(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = self.objective.parameters.inside(without_nan(points))
        if self.objective.eliminated:
            return self.objective.projected(points)
        return points, self.objective.values(points)
