"""Coordinates y in which a box has no bounds: a logit between two, and a logarithm beside one.

Everything is traced.
"""

from typing import Any

import numpy as np

from swarmscope.algorithms.core.bounds import TracedBounds

_LONGEST_CHANGE = 8.0


def unbounded(x: Any, origin: Any, bounds: TracedBounds) -> Any:
    """The point as y = ln(x − low) − ln(high − x), less the y of the point `origin`.

    An open side's term is left out, and y = x if both are.
    """
    below, above = _nearness(origin, bounds)
    y = np.log1p((x - origin) * below) - np.log1p((origin - x) * above)
    return np.where(is_free(bounds), x - origin, y)


def tilted(x: Any, gradient: Any, temperature: Any, bounds: TracedBounds) -> Any:
    """The gradient in y of f − T·ln(dx/dy), from f's in x."""
    below, above = _nearness(x, bounds)
    bent = (gradient - temperature * (below - above)) / (below + above)
    return np.where(is_free(bounds), gradient, bent)


def shifted(x: Any, change: Any, bounds: TracedBounds) -> Any:
    """The point after a `change` in y."""
    if bounds.finite == "none":
        return x + change
    below, above = _nearness(x, bounds)
    limited = np.clip(change, -_LONGEST_CHANGE, _LONGEST_CHANGE)
    bent = np.expm1(limited) / (below + above * np.exp(limited))
    return x + np.where(is_free(bounds), change, bent)


def is_free(bounds: TracedBounds) -> Any:
    """Which variables have no bound."""
    return _is_open(bounds.low) & _is_open(bounds.high)


def _nearness(x: Any, bounds: TracedBounds) -> tuple[Any, Any]:
    """The reciprocals of the distances to the two bounds."""
    below = np.where(_is_open(bounds.low), 0.0, 1 / (x - bounds.low))
    return below, np.where(_is_open(bounds.high), 0.0, 1 / (bounds.high - x))


def _is_open(bound: Any) -> Any:
    """A kernel has the largest float in place of an infinite bound."""
    return np.isinf(2 * bound)
