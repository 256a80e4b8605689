"""A fit as the search sees it: over its free parameters, on some of its rows, within a budget."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from swarmscope.problems.problem import Problem
from swarmscope.solving.budget import Budget
from swarmscope.solving.least_squares import linear
from swarmscope.solving.least_squares.linear import dot, norm
from swarmscope.spaces import Box

_CHUNK = 2**15
"""Points times rows in one call of the model, so that its arrays stay in the cache."""


class Parameters:
    """The free parameters of a fit, with those in which the model is linear first."""

    def __init__(self, problem: Problem) -> None:
        model: Any = problem.model
        linear = model.linear_parameters([k for k in problem.free if k not in problem.periodic])
        self.indices = np.array([*linear, *(k for k in problem.free if k not in linear)], int)
        """Where each stands among the problem's variables."""
        self.linear, self.dim = len(linear), len(self.indices)
        self.bounds = problem.bounds[self.indices]
        periodic = np.isin(self.indices, problem.periodic)
        self.low, self.high = np.where(periodic, [[-np.inf], [np.inf]], self.bounds.T)
        """The bounds that stop a descent, which those of a periodic parameter do not."""
        self._box = Box(self.bounds.tobytes(), tuple(np.flatnonzero(periodic).tolist()))
        self._fixed = problem.bounds[:, 0]

    def inside(self, points: np.ndarray) -> np.ndarray:
        """The points, wrapped around or clipped to the bounds."""
        return self._box.wrap(points.clip(self.low, self.high))

    def embed(self, points: np.ndarray) -> np.ndarray:
        """The points as the problem takes them, with its fixed variables."""
        whole = self._fixed[None].repeat(len(points), axis=0)
        whole[:, self.indices] = points
        return whole

    def ordered(self, points: np.ndarray) -> np.ndarray:
        """Points of the problem's free variables, in the order of these parameters."""
        return points[..., self.indices.argsort().argsort()]

    def reduced(self, x: np.ndarray) -> np.ndarray:
        """A point with the free variables in the problem's order."""
        return x[self.indices.argsort()]


@dataclass(frozen=True, eq=False)
class Objective:
    """The sum of squared residuals over all the rows, or an estimate of it from some of them."""

    model: Any
    parameters: Parameters
    budget: Budget
    black_box: bool
    """Whether each derivative takes evaluations of its own."""
    rows: Any = field(default_factory=lambda: slice(None))
    factors: np.ndarray | None = None
    """What each of a subset's residuals is multiplied by, to stand for the rows left out."""

    @property
    def size(self) -> int:
        return self.model.rows if self.factors is None else len(self.factors)

    @property
    def eliminated(self) -> int:
        """How many of the parameters `projected` finds the very best values of."""
        return self.parameters.linear if self.model.loss == "squared" else 0

    @property
    def is_convex(self) -> bool:
        """Whether the model is linear, and the loss such that no minimum is lower than another."""
        return self.parameters.linear == self.parameters.dim and self.model.loss != "robust"

    @property
    def affordable(self) -> float:
        """How many more points the budget allows to be `projected`."""
        return self.budget.left // (1 + self.black_box * self.parameters.linear)

    def sampled(self, order: np.ndarray, firsts: np.ndarray, misses: np.ndarray | None) -> Self:
        """An estimate from one random row in each stratum: the stretches of `order` from `firsts`.

        Given a fit's `misses`, observed less predicted, each row takes its stratum's mean of them.
        That leaves little noise, and keeps what the fit has missed that is wider than a stratum.
        """
        sizes, model = np.diff(firsts, append=len(order)), self.model
        rows = order[firsts + self.budget.rng.integers(sizes)]
        # A model that is undefined somewhere is most often so at an end.
        rows[[0, -1]] = order[[0, -1]]
        if misses is None:
            return replace(self, rows=rows, factors=np.sqrt(sizes))
        squares = (model.weights[order] / model.weights.max()) ** 2
        total = np.add.reduceat(squares, firsts)
        shifts = np.add.reduceat(squares * misses[order], firsts) / total - misses[rows]
        model, least = copy.copy(model), 0 if model.loss == "poisson" else -np.inf
        model.observed = model.observed.copy()
        model.observed[rows] = np.maximum(model.observed[rows] + shifts, least)
        factors = np.sqrt(total) * model.weights.max() / model.weights[rows]
        return replace(self, model=model, rows=rows, factors=factors)

    def residuals(self, points: np.ndarray) -> np.ndarray:
        """The (n, m) residuals."""
        self.budget.spend(len(points))
        found = self.model.weighted_residuals(self.parameters.embed(points), self.rows)
        return self.weighted(found)

    def predictions(self, x: np.ndarray) -> np.ndarray:
        """Those of one point."""
        self.budget.spend(1)
        return self.model.predictions(self.parameters.embed(x[None]), self.rows)[0][0]

    def linearised(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The residuals, and the (n, d, m) columns of their Jacobian."""
        self.budget.spend(len(points) * (1 + 2 * self.black_box * self.parameters.dim))
        residuals, jacobian = self.model.linearised(self.parameters.embed(points), self.rows)
        columns = jacobian.transpose(2, 0, 1)[self.parameters.indices].swapaxes(0, 1)
        return self.weighted(residuals), self.weighted(columns)

    def basis(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (n, k, m) columns that the linear parameters multiply, and what they should fit."""
        self.budget.spend(len(points) * (1 + self.black_box * self.parameters.linear))
        chosen = self.parameters.indices[: self.parameters.linear].tolist()
        matrix, target = self.model.linear_system(self.parameters.embed(points), chosen, self.rows)
        return self.weighted(matrix.swapaxes(1, 2)), self.weighted(target)

    def values(self, points: np.ndarray) -> np.ndarray:
        """The value at each point; inf where it is not finite."""
        residuals = self.residuals(points)
        return finite(dot(residuals, residuals))

    def projected(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points with their linear parameters solved for, and their values."""
        points, values = points.copy(), np.empty(len(points))
        step = 16 if self.black_box else max(_CHUNK // self.size, 1)
        for first in range(0, len(points), step):
            values[first : first + step] = self._project(points[first : first + step])
        return points, values

    def solve(self, columns: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best values of the linear parameters within their bounds, and the sums of squares."""
        found, squares = linear.solve(
            columns, target, *self.parameters.bounds[: columns.shape[1]].T
        )
        return found, finite(squares + 0 * found.sum(axis=1))

    def rounding(self, points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The size of the residuals' rounding errors, from the Jacobian's columns' lengths."""
        observed = self.weighted(self.model.observed[self.rows] * self.model.weights[self.rows])
        of_model = self.model.precision * norm(observed) * self.model.least_squares
        return of_model + np.finfo(float).eps * dot(abs(points), lengths)

    def clipped(self, errors: np.ndarray) -> np.ndarray:
        """The errors, with outliers cut down if the loss allows for them."""
        if self.model.loss not in ("robust", "absolute"):
            return errors
        limit = 4 * np.median(abs(errors)) or np.inf
        return errors.clip(-limit, limit)

    def weighted(self, array: np.ndarray) -> np.ndarray:
        """Multiply an array's rows by a subset's factors, in place."""
        if self.factors is not None:
            array *= self.factors
        return array

    def _project(self, points: np.ndarray) -> np.ndarray:
        if not (count := self.parameters.linear):
            return self.values(points)
        columns, target = self.basis(points)
        if self.eliminated:
            points[:, :count], values = self.solve(columns, target)
            return values
        start = self._for_counts if self.model.loss == "poisson" else self._against_outliers
        points[:, :count] = np.nan_to_num(start(columns, target))
        points[:] = self.parameters.inside(points)
        return self.values(points)

    def _against_outliers(self, columns: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Linear parameters that reweighting has freed from the pull of outliers."""
        weights, parameters = np.ones_like(target), self.parameters
        if parameters.linear == parameters.dim:
            # With no other parameter to draw, starts differ by the few rows that they first fit.
            weights[1:] = self.budget.rng.random(weights[1:].shape) < 2 * parameters.dim / self.size
        for _ in range(3):
            found = self.solve(columns * weights[:, None], target * weights)[0]
            misses = abs(_combined(found, columns) - target)
            weights = 1 / np.hypot(1, misses / (2 * np.median(misses, axis=1)[:, None] + 1e-300))
        return found

    def _for_counts(self, columns: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Linear parameters by least squares, with the curve raised if it is anywhere negative."""
        weights = self.weighted(self.model.weights[self.rows].copy())
        found = self.solve(columns.copy(), target.copy())[0]
        curves = (_combined(found, columns) - target) / weights + self.model.observed[self.rows]
        if (low := curves.min(axis=1) < 0).any():
            raised = target[low] + weights * (0.1 - 2 * curves[low].min(axis=1, keepdims=True))
            found[low] = self.solve(columns[low], raised)[0]
        return found


def _combined(coefficients: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.einsum("nk,nkm->nm", coefficients, columns)


def finite(values: np.ndarray) -> np.ndarray:
    """The values, with inf for NaN."""
    return np.where(values < np.inf, values, np.inf)
