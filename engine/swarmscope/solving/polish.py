"""Takes a point to the foot of its basin, and checks that it is one."""

import math
from dataclasses import dataclass

import numpy as np

from swarmscope.algorithms.blas import one_blas_thread
from swarmscope.solving.searches import End, Searches

MOST_VERIFIED = 1000
"""The check takes a Hessian, so it is made for at most so many variables."""
_LENGTHS, _DAMPINGS = (1, 0.5, 2, 0.1), (1e-9, 1e-6, 1e-3, 0.1, 10)
_PROMISED = 10, 1000
"""How much more than it gains a last step may promise: with exact slopes, and with differences."""
_FLAT = 1e-5
"""A curvature below this share of the greatest is none, once each variable's own is scaled to 1."""


@dataclass(frozen=True, eq=False)
class Minimum:
    x: np.ndarray
    value: float
    flat: bool = False
    """Whether some direction has no curvature."""
    plateau: bool = False
    """Whether f is level in every direction."""
    bowl: tuple[np.ndarray, np.ndarray] | None = None
    """The slope and the curvature, where f is smooth."""

    def explains(self, offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Which points, at these offsets from it, have the values that its bowl predicts."""
        if self.bowl is None or self.flat:
            return np.zeros(len(values), bool)
        rises = offsets @ self.bowl[0] + ((offsets @ self.bowl[1]) * offsets).sum(axis=1) / 2
        return abs(values - self.value - rises) <= 0.05 * rises


def tolerance(value: float, spread: float) -> float:
    """Values that differ by less are a tie."""
    return 1e-9 * min(max(abs(value), 1e-4 * spread), spread) + 1e-13 * abs(value)


def settled(searches: Searches, end: End) -> Minimum | None:
    """The local minimum that a run's end leads to, or None if none can be verified.

    A smooth one needs a Newton step to promise nothing, and no probe to find anything lower. At a
    kink, a small CMA-ES must shrink onto the point without finding anything lower.
    """
    oracle = searches.oracle
    x, value, converged = end.x, end.value, end.converged
    for _ in range(4 * (oracle.dim <= MOST_VERIFIED)):
        if (abs(x) > 1e14 * oracle.widths).any():
            # So far out, rounding hides any slope.
            return None
        minimum, smooth = _newton(searches, x, value)
        x, lower = minimum.x, minimum.value
        converged &= value - lower <= tolerance(value, searches.spread)
        if smooth or converged:
            return minimum
        spread = 1e-4 * float((oracle.lengths(x) / oracle.widths).min())
        run = searches.evolve(x, spread, 6 + oracle.dim if oracle.black_box else 32)
        try:
            while True:
                next(run)
        except StopIteration as stop:
            y, value, shrank = stop.value.x, stop.value.value, stop.value.converged
        slack = tolerance(lower, searches.spread)
        converged = shrank and abs(value - lower) <= slack
        if value >= lower - slack and not converged:
            return None
        x, value = (oracle.wrapped(y), value) if value < lower else (x, lower)
    return None


def lowered(searches: Searches, x: np.ndarray, value: float, level: float) -> Minimum | None:
    """A point at most that high, straight downhill. Undamped steps would drift along a floor."""
    oracle, widths = searches.oracle, searches.oracle.lengths(x)
    for _ in range(30):
        with np.errstate(all="ignore"):
            slope, curvature = _derivatives(searches, x, value)
            slope, curvature = slope * widths, curvature * widths * widths[:, None]
        if not (np.isfinite(curvature).all() and slope.any()):
            return None
        with one_blas_thread():
            bends, turned = np.linalg.eigh(curvature)
        move = -widths * (turned @ (slope @ turned / (abs(bends) + 10 * np.linalg.norm(slope))))
        points = np.clip(x + np.outer(_LENGTHS, move), oracle.low, oracle.high)
        values = oracle.values(points)
        if values.min() >= value:
            return None
        x, value = oracle.wrapped(points[values.argmin()]), values.min()
        if value <= level:
            return Minimum(x, value)
    return None


def _newton(searches: Searches, x: np.ndarray, value: float) -> tuple[Minimum, bool]:
    """Where the steps end, and whether that is a smooth minimum."""
    oracle, flat = searches.oracle, False
    for _ in range(15 if oracle.black_box else 60):
        enough = tolerance(value, searches.spread) / 10
        with np.errstate(all="ignore"):
            slope, curvature = _derivatives(searches, x, value)
            moves, promise, flat = _moves(searches, x, slope, curvature)
        points = np.clip(x + moves[np.isfinite(moves).all(axis=1)], oracle.low, oracle.high)
        values = oracle.values(points)
        gain, plateau = value - values.min(), bool(values.max() <= value + enough / 100)
        if gain > 0:
            x, value = oracle.wrapped(points[values.argmin()]), float(values.min())
        if gain <= enough:
            smooth = promise <= _PROMISED[oracle.black_box] * enough
            return Minimum(x, value, flat, plateau, (slope, curvature) if smooth else None), smooth
    return Minimum(x, value, flat), False


def _derivatives(searches: Searches, x: np.ndarray, value: float) -> tuple[np.ndarray, np.ndarray]:
    """Each variable is moved twice: both ways or, beside a wall, twice inwards."""
    oracle = searches.oracle
    size = np.clip(abs(x), oracle.lengths(x) / 1000, oracle.widths) + 1e-6 * abs(x)
    step = size * (1e-5 if oracle.black_box else 1e-6)
    first = np.where(x + step > oracle.high, -step, step)
    second = np.where((x - first < oracle.low) | (x - first > oracle.high), 2 * first, -first)
    first, second = (x + first) - x, (x + second) - x
    points = x + np.concatenate([np.diag(first), np.diag(second)])
    if not oracle.black_box:
        slopes = oracle.with_gradients(np.vstack([points, x]))[1]
        curvature = (slopes[: len(x)] - slopes[len(x) : -1]) / (first - second)[:, None]
        return slopes[-1], (curvature + curvature.T) / 2

    rises = oracle.values(points).reshape(2, -1) - value
    own = 2 * (rises[0] / first - rises[1] / second) / (first - second)
    curvature, (i, j) = np.diag(own), np.triu_indices(len(x), 1)
    both = oracle.values(points[i] + np.diag(first)[j]) - value
    curvature[i, j] = curvature[j, i] = (both - rises[0][i] - rises[0][j]) / (first[i] * first[j])
    return rises[0] / first - own * first / 2, curvature


def _moves(
    searches: Searches, x: np.ndarray, slope: np.ndarray, curvature: np.ndarray
) -> tuple[np.ndarray, float, bool]:
    """Moves worth trying, the fall that a Newton step promises, and whether the bowl is flat."""
    oracle, lengths = searches.oracle, searches.oracle.lengths(x)
    radii = np.array([1e-3, -1e-3] if oracle.black_box else [1e-3, -1e-3, 1e-6, -1e-6])
    probes = [radius * np.diag(lengths)[:64] for radius in radii]
    gaps = np.where(slope > 0, x - oracle.low, oracle.high - x)
    free = (gaps > 1e-9 * lengths) | (slope == 0)
    curvature = curvature[np.ix_(free, free)]
    if not (np.isfinite(curvature).all() and np.isfinite(slope).all()):
        return np.concatenate(probes), math.inf, False
    if not free.any():
        return np.concatenate(probes), 0.0, False

    # A variable with no curvature of its own is measured against the function's spread.
    least = 1e-4 * searches.spread / lengths[free] ** 2
    units = np.maximum(abs(curvature.diagonal()), least) ** -0.5
    with one_blas_thread():
        bends, turned = np.linalg.eigh(curvature * units * units[:, None])
    directions = np.zeros((len(bends), len(x)))
    directions[:, free] = turned.T * units
    along = directions @ slope
    newton = -(along / (abs(bends) + 1e-12)) @ directions
    damped = [-(along / (abs(bends) + damping)) @ directions for damping in _DAMPINGS]
    level = bends < _FLAT * (10 if oracle.black_box else 1)
    for direction in directions[level][:8]:
        unit = direction / abs(direction / lengths).max()
        probes.append(np.outer([*radii, 0.02, -0.02], unit))
    moves = np.concatenate([np.outer(_LENGTHS, newton), damped, *probes])
    # Along a level direction, the error in a difference would promise a fall that is not there.
    promise = along**2 / (abs(bends) + (1e-6 if oracle.black_box else 1e-12))
    return moves, float(promise.sum() / 2), bool(level.any())
