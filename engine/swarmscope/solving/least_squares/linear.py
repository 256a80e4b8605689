"""Many small linear least-squares problems at once, whatever the sizes of their columns.

An array of `columns` is (n, k, m): n problems, each with k columns of m rows. In NumPy these loops
would take a third of a fit's time, so importing this compiles them, or loads them.
"""

import math
from typing import Any

import numpy as np

from swarmscope.backends.numba_functions import compiled, dot_product, internal

_DEPENDENT = 1e-14
"""A column with no more than this share of its length outside the earlier ones is left out."""


def factor(
    columns: np.ndarray, target: np.ndarray, signs: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns' lengths, and R and Qᵀb of the unit columns A = QR and a `target` b.

    It may overwrite both. A column that is dependent or not finite has a row of zeros in R. So has
    one whose product with the target has the opposite of its sign in `signs`.
    """
    n, k, _ = columns.shape
    triangle, numbers = np.zeros((n, k, k)), np.zeros((3, n, k))
    if signs is not None:
        numbers[2] = signs
    _each(*_laid_out(columns, target), triangle, numbers, np.empty((0, k)), *_NO_WORK)
    return numbers[0], triangle, numbers[1]


def solve(
    columns: np.ndarray, target: np.ndarray, low: Any = -np.inf, high: Any = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients between `low` and `high` that fit the target best, and the sums of squares.

    It may overwrite the columns and the target.
    """
    n, k, _ = columns.shape
    numbers, limits, squares = np.zeros((3, n, k)), np.empty((2, k)), np.empty(n)
    limits[0], limits[1] = low, high
    work = np.empty((k, 1, k)), np.empty((k + 3, k))
    _each(*_laid_out(columns, target), np.zeros((n, k, k)), numbers, limits, squares, *work)
    return numbers[2], squares


def _laid_out(columns: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A model gives each column for all the problems together, so this seldom copies."""
    return np.ascontiguousarray(columns.swapaxes(0, 1), float), np.ascontiguousarray(target, float)


_NO_WORK = np.empty(0), np.empty((0, 0, 0)), np.empty((0, 0))


@internal()
def _scale(vector: Any, factor: float) -> None:
    for i in range(len(vector)):
        vector[i] = vector[i] * factor if factor else 0.0


@internal()
def _normalise(column: Any) -> float:
    """Scale a column to length 1, or to 0 if it is not finite. Returns the length that it had."""
    largest, length = 1.0, math.sqrt(dot_product(column, column, len(column)))
    if not 1e-140 < length < 1e140:
        largest = 0.0
        for each in column:
            largest = max(largest, abs(each))
        if length != length or not 1e-300 < largest < 1e300:
            _scale(column, 0.0)
            return 0.0
        _scale(column, 1 / largest)
        length = math.sqrt(dot_product(column, column, len(column)))
    _scale(column, 1 / length)
    return largest * length


@internal()
def _remove(unit: Any, vector: Any) -> float:
    """Take from the vector its part along a unit vector, and return that part's length."""
    along = dot_product(unit, vector, len(unit))
    for i in range(len(unit)):
        vector[i] -= along * unit[i]
    return along


@internal()
def _triangulate(columns: Any, p: int, target: Any, triangle: Any, shares: Any) -> None:
    """Modified Gram-Schmidt for problem p. It leaves in `target` what the columns cannot fit."""
    for j in range(len(shares)):
        unit = columns[j, p]
        length = math.sqrt(dot_product(unit, unit, len(unit)))
        triangle[j, j] = length if length > _DEPENDENT else 0.0
        _scale(unit, 1 / length if length > _DEPENDENT else 0.0)
        for i in range(j + 1, len(shares)):
            triangle[j, i] = _remove(unit, columns[i, p])
        shares[j] = _remove(unit, target)


@internal()
def _back_substitute(triangle: Any, shares: Any) -> None:
    """Replace z in `shares` by the c for which Rc = z. That of a dependent column is 0."""
    for j in range(len(shares) - 1, -1, -1):
        for i in range(j + 1, len(shares)):
            shares[j] -= triangle[j, i] * shares[i]
        shares[j] *= 1 / triangle[j, j] if triangle[j, j] else 0.0


@internal()
def _misses(triangle: Any, shares: Any, lengths: Any, found: Any, misses: Any) -> None:
    """Set the `misses` to z − Rc, for the coefficients `found` of columns with those `lengths`."""
    for j in range(len(shares)):
        misses[j] = shares[j]
        for i in range(j, len(shares)):
            misses[j] -= triangle[j, i] * (found[i] * lengths[i])


@internal()
def _within_bounds(
    triangle: Any, shares: Any, lengths: Any, found: Any, limits: Any, work: Any, smaller: Any
) -> float:
    """Hold the coefficients that pass a bound, and free those that pull away from one, in turn.

    Returns what that adds to the sum of squares. `work` and `smaller` are room for the problem in
    the coefficients that are free.
    """
    k = len(found)
    held, misses, rest = smaller[k], smaller[k + 1], smaller[k + 2]
    _scale(held, 0.0)
    for turn in range(2 * k):
        _misses(triangle, shares, lengths, found, misses)
        changed = False
        for j in range(k):
            pull = 0.0
            for i in range(j + 1):
                pull += triangle[i, j] * misses[i]
            stays = held[j] != 0 and (pull <= 0 if found[j] <= limits[0, j] else pull >= 0)
            holds = stays or found[j] < limits[0, j] or found[j] > limits[1, j]
            changed, held[j] = changed or holds != (held[j] != 0), holds
        if not changed:
            if not turn:
                return 0.0
            break
        for j in range(k):
            found[j] = min(max(found[j], limits[0, j]), limits[1, j]) if held[j] else 0.0
            for i in range(k):
                work[j, 0, i] = 0.0 if held[j] else triangle[i, j]
        _misses(triangle, shares, lengths, found, misses)
        _triangulate(work, np.int64(0), misses, smaller, rest)
        _back_substitute(smaller, rest)
        for j in range(k):
            if lengths[j] and not held[j]:
                found[j] = rest[j] / lengths[j]
    for j in range(k):
        found[j] = min(max(found[j], limits[0, j]), limits[1, j])
    _misses(triangle, shares, lengths, found, misses)
    return dot_product(misses, misses, k)


@compiled(
    "float64[:, :, :], float64[:, :], float64[:, :, :], float64[:, :, :], float64[:, :], "
    "float64[:], float64[:, :, :], float64[:, :]"
)
def _each(
    columns: Any,
    targets: Any,
    triangles: Any,
    numbers: Any,
    limits: Any,
    squares: Any,
    work: Any,
    smaller: Any,
) -> None:
    """Factor each problem, and solve it too if there are `limits`.

    The `numbers` are the lengths, Qᵀb, and the signs, which a solution then replaces.
    """
    for p in range(len(targets)):
        target, lengths, shares, found = targets[p], numbers[0, p], numbers[1, p], numbers[2, p]
        for j in range(len(lengths)):
            lengths[j] = _normalise(columns[j, p])
            if found[j] and found[j] * dot_product(columns[j, p], target, len(target)) < 0:
                _scale(columns[j, p], 0.0)
        _triangulate(columns, p, target, triangles[p], shares)
        if len(limits):
            for j in range(len(lengths)):
                found[j] = shares[j]
            _back_substitute(triangles[p], found)
            for j in range(len(lengths)):
                found[j] *= 1 / lengths[j] if lengths[j] else 0.0
            squares[p] = dot_product(target, target, len(target))
            squares[p] += _within_bounds(
                triangles[p], shares, lengths, found, limits, work, smaller
            )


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
