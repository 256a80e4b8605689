"""Many small linear least-squares problems at once, whatever the sizes of their columns.

An array of `columns` is (n, k, m): n problems, each with k columns of m rows.
"""

import numpy as np

_DEPENDENT = 1e-14
"""A column with no more than this share of its length outside the earlier ones is left out."""


def normalise(columns: np.ndarray) -> np.ndarray:
    """Scale each column to length 1, in place, and return the lengths that they had.

    A column that is not finite becomes 0.
    """
    lengths = norm(columns)
    if (extreme := ~((lengths > 1e-140) & (lengths < 1e140))).any():
        some = columns[extreme]
        largest = abs(some).max(axis=-1, keepdims=True)
        usable = (largest > 1e-300) & (largest < 1e300)
        lengths[extreme] = np.where(usable[:, 0], largest[:, 0] * norm(some / largest), 0)
        columns[extreme] = np.where(usable, some, 0)
    columns *= reciprocal(lengths)[..., None]
    return lengths


def triangulate(columns: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R and Qᵀb of unit columns A = QR and a `target` b, by modified Gram-Schmidt.

    It overwrites both, and leaves in `target` what the columns cannot fit. A dependent column has
    a row of zeros in R.
    """
    n, k, _ = columns.shape
    triangle, shares = np.zeros((n, k, k)), np.zeros((n, k))
    for j in range(k):
        length = norm(columns[:, j])
        triangle[:, j, j] = length = np.where(length > _DEPENDENT, length, 0)
        unit = columns[:, j] * reciprocal(length)[:, None]
        for i in range(j + 1, k):
            triangle[:, j, i] = along = dot(columns[:, i], unit)
            columns[:, i] -= along[:, None] * unit
        shares[:, j] = along = dot(target, unit)
        target -= along[:, None] * unit
    return triangle, shares


def back_substitute(triangle: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Solve Rc = z. The coefficient of a dependent column is 0."""
    found, pivots = np.zeros_like(shares), reciprocal(np.diagonal(triangle, axis1=1, axis2=2))
    for j in reversed(range(shares.shape[1])):
        found[:, j] = (shares[:, j] - dot(triangle[:, j], found)) * pivots[:, j]
    return found


def solve(
    columns: np.ndarray, target: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients between `low` and `high` that fit the target best, and the sums of squares.

    It overwrites the columns and the target.
    """
    lengths = normalise(columns)
    triangle, shares = triangulate(columns, target)
    found, squares = back_substitute(triangle, shares) * reciprocal(lengths), dot(target, target)
    if (outside := ((found < low) | (found > high)).any(axis=1)).any():
        found[outside], excess = _within_bounds(
            triangle[outside], shares[outside], lengths[outside], found[outside], low, high
        )
        squares[outside] += excess
    return found, squares


def _within_bounds(
    triangle: np.ndarray,
    shares: np.ndarray,
    lengths: np.ndarray,
    found: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Hold the coefficients that pass a bound, and free those that pull away from one, in turn."""

    def misses(coefficients: np.ndarray) -> np.ndarray:
        return dot(triangle, (coefficients * lengths)[:, None]) - shares

    columns, held = triangle.swapaxes(1, 2), np.zeros(found.shape, bool)
    for _ in range(2 * len(low)):
        slopes = dot(columns, misses(found)[:, None])
        stays = held & np.where(found <= low, slopes >= 0, slopes <= 0)
        held, before = stays | (found < low) | (found > high), held
        if (held == before).all():
            break
        ends = np.where(held, found.clip(low, high), 0)
        rest = back_substitute(*triangulate(columns * ~held[..., None], -misses(ends)))
        found = np.where(held, ends, rest * reciprocal(lengths))
    found = found.clip(low, high)
    return found, norm(misses(found)) ** 2


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def norm(a: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(a, a))


def reciprocal(a: np.ndarray) -> np.ndarray:
    """1/a, and 0 where a is 0."""
    return 1 / np.where(a == 0, np.inf, a)


def without_nan(a: np.ndarray) -> np.ndarray:
    """What `np.nan_to_num` gives, in a fifth of its time for a small array."""
    return a if np.isfinite(a).all() else np.nan_to_num(a)
