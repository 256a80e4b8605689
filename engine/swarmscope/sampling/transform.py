"""A smooth one-to-one map from all real vectors z onto the inside of a box."""

from typing import Any

import numpy as np


class BoundsTransform:
    """The logarithm for a variable with one bound, and the logit for one with two.

    Each is written as x = c ± (eᶻ − k)/(1/a + eᶻ/b). If the bounds enclose 0, then c = 0 and k = 1,
    so that remote bounds cost no digits. Otherwise c is the bound nearer to 0, and k = 0.
    """

    def __init__(self, bounds: np.ndarray) -> None:
        self._bounds = bounds
        self._bounded = np.flatnonzero(np.isfinite(bounds).any(axis=1))
        low, high = bounds[self._bounded].T
        self._enclosing = enclosing = (low < 0) & (high > 0)
        self._sign = np.where(high <= 0, -1.0, 1.0)
        self._anchor = np.clip(0.0, low, high)
        self._over_a = 1 / np.where(enclosing, -low, np.minimum(high - low, abs(self._anchor) + 1))
        self._over_b = 1 / np.where(enclosing, high, high - low)
        others = np.setdiff1d(np.arange(len(bounds)), self._bounded)
        self._order = np.argsort([*self._bounded, *others])
        self._others = others

    def constrained(self, z: Any) -> tuple[Any, Any]:
        """The point x and log |dx/dz|, for a traced vector or for NumPy rows."""
        if not len(self._bounded):
            return z, 0.0
        x, log_jacobian = self._of_bounded(z[..., self._bounded])
        if len(self._others):
            x = np.concatenate([x, z[..., self._others]], axis=-1)[..., self._order]
        return x, np.sum(log_jacobian, axis=-1)

    def _of_bounded(self, own: Any) -> tuple[Any, Any]:
        growth = np.exp(own)
        above = (
            np.where(self._enclosing, np.expm1(own), growth) if self._enclosing.any() else growth
        )
        log_jacobian = own + np.log(self._over_a + self._enclosing * self._over_b)
        if self._over_b.any():
            below = self._over_a + growth * self._over_b
            x, log_jacobian = above / below, log_jacobian - 2 * np.log(below)
        else:
            x, log_jacobian = above / self._over_a, log_jacobian - 2 * np.log(self._over_a)
        return np.clip(self._anchor + self._sign * x, *self._bounds[self._bounded].T), log_jacobian

    def points(self, z: np.ndarray) -> np.ndarray:
        """The x of `constrained` alone, which is quicker for many rows."""
        x = z.copy()
        x[..., self._bounded] = self._of_bounded(z[..., self._bounded])[0]
        return x

    def unconstrained(self, points: np.ndarray) -> np.ndarray:
        """The z of each row of `points`. One on a bound is moved a little way inside."""
        z = points.astype(float)
        offset = (z[:, self._bounded] - self._anchor) * self._sign
        with np.errstate(divide="ignore"):
            rising = np.where(
                self._enclosing,
                np.log1p(np.maximum(offset * self._over_a, -1)),
                np.log(abs(offset) * self._over_a),
            )
            own = rising - np.log1p(np.maximum(-offset * self._over_b, -1))
        z[:, self._bounded] = np.nan_to_num(own, posinf=7.0, neginf=-7.0)
        return z
