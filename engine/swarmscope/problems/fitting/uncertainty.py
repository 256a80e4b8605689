"""Standard errors of a least-squares fit: the roots of the diagonal of s² (JᵀJ)⁻¹."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_ON_THE_BOUND = 1e-8
"""As a share of the distance between the bounds."""
_FLAT, _INVOLVED = 1e-8, 1e-5
"""A smaller singular value counts as 0. A parameter that moves more along its vector is lost."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    errors: np.ndarray
    reasons: tuple[str, ...]
    """Why each parameter has no standard error; empty for one that has."""
    unsettled: bool = False
    """Whether the minimum is over a standard error away, so that the errors mean little."""

    @property
    def notes(self) -> list[str]:
        caveat = "this point is not a minimum" * self.unsettled
        return [f"no standard error: {each}" if each else caveat for each in self.reasons]


def at_bounds(x: np.ndarray, bounds: np.ndarray, periodic: np.ndarray) -> list[str]:
    """For each parameter, why it cannot move both ways, if it cannot."""
    low, high = bounds.T
    near = _ON_THE_BOUND * np.where(np.isfinite(high - low), high - low, abs(x) + _ON_THE_BOUND)
    held = ~periodic & (np.minimum(x - low, high - x) <= near)
    return np.select([low == high, held], ["it is fixed", "it is at a bound"], "").tolist()


def uncertainty(
    jacobian: np.ndarray, residuals: np.ndarray, held: list[str], rows: int
) -> Uncertainty:
    """Parameters with a reason in `held` count as constants. The arrays may sample the `rows`."""
    errors, reasons = np.full(len(held), np.nan), np.array(held, object)
    free = np.flatnonzero(reasons == "")
    with np.errstate(over="ignore"):
        lengths, squares = np.linalg.norm(jacobian[:, free], axis=0), residuals @ residuals
    if not (np.isfinite(lengths).all() and np.isfinite(squares)):
        reasons[free] = "the model is not finite here"
        return Uncertainty(errors, tuple(reasons))
    # With columns of length 1, the rank does not depend on the parameters' units.
    lengths[lengths == 0] = 1.0
    triangle: Any = np.linalg.qr(np.column_stack([jacobian[:, free] / lengths, residuals]), "r")
    left, singular, right = np.linalg.svd(triangle[:, :-1])
    rank = int(np.sum(singular > _FLAT))
    if rows <= rank:
        reasons[free] = "there are no more rows than parameters"
        return Uncertainty(errors, tuple(reasons))
    lost = np.linalg.norm(right[rank:], axis=0) > _INVOLVED
    reasons[free[lost]] = "the data do not determine it"
    # In a sample, JᵀJ and the sum of squares shrink by the same factor.
    variance = squares / (rows - rank)
    spreads = np.linalg.norm(right[:rank] / singular[:rank, None], axis=0) / lengths
    errors[free[~lost]] = np.sqrt(variance) * spreads[~lost]
    removable = np.sum((triangle[:, -1] @ left[:, :rank]) ** 2)
    unsettled = len(residuals) == rows and removable > variance
    return Uncertainty(errors, tuple(reasons), bool(unsettled))
