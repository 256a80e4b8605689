"""The subproblems of SQP, as projections onto polyhedra. Importing this compiles it."""

from typing import Any

import numpy as np

from swarmscope.backends.numba_functions import compiled, internal


@internal(fastmath={"reassoc", "contract"})
def _dot(one: Any, other: Any, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += one[i] * other[i]
    return total


@internal()
def _append(basis: Any, upper: Any, k: int, row: Any, give: float) -> None:
    """Make a row, with its own further coordinate, column k of a QR factorisation."""
    new, length = basis[k], len(row) + k + 1
    for i in range(len(new)):
        new[i] = row[i] if i < len(row) else give * (i == length - 1)
    # Gram-Schmidt is accurate if it is done twice.
    for turn in range(2):
        for j in range(k):
            overlap = _dot(basis[j], new, length)
            upper[j, k] = turn * upper[j, k] + overlap
            for i in range(length):
                new[i] -= overlap * basis[j, i]
    upper[k, k] = _dot(new, new, length) ** 0.5
    for i in range(length):
        new[i] /= upper[k, k]


def find_duals(
    rows: np.ndarray, offsets: np.ndarray, gradients: np.ndarray, give: np.ndarray
) -> np.ndarray:
    """For each problem, the multipliers of the least ½|w|² + g·w.

    Its constraints are rows·w + offsets ≤ give²·duals, so they can always be met. The dual is a
    non-negative least-squares problem, solved by Lawson and Hanson's method. A call of SciPy's
    `nnls` for each would take most of the time of a solve.
    """
    _, size, dim = rows.shape
    duals, work = np.zeros(offsets.shape), np.zeros((2 * size + 3, dim + size))
    _solve(rows, offsets, gradients, give, duals, work, np.zeros(size, np.int64))
    return duals


@compiled(
    "float64[:, :, :], float64[:, :], float64[:, :], float64[:], float64[:, :], float64[:, :], "
    "int64[:]"
)
def _solve(
    rows: Any, offsets: Any, gradients: Any, give: Any, duals: Any, work: Any, active: Any
) -> None:
    count, size, dim = rows.shape
    basis, upper, target, w, solved = work[:size], work[size:-3], work[-3], work[-2], work[-1]
    for p in range(count):
        own, n = duals[p], 0
        for _ in range(10 * size):
            for i in range(dim):
                target[i] = w[i] = -gradients[p, i]
            for k in range(n):
                for i in range(dim):
                    w[i] -= own[active[k]] * rows[p, active[k], i]
            worst, most = -1, 1e-15
            for j in range(size):
                excess = offsets[p, j] + _dot(rows[p, j], w, dim)
                if own[j] == 0 and excess > most:
                    worst, most = j, excess
            if worst < 0 or n == size:
                break
            active[n], factored, n = worst, n, n + 1
            while True:
                for k in range(factored, n):
                    _append(basis, upper, k, rows[p, active[k]], give[active[k]])
                    target[dim + k] = offsets[p, active[k]] / give[active[k]]
                share, blocking = 1.0, -1
                for k in range(n - 1, -1, -1):
                    known = _dot(upper[k, k + 1 :], solved[k + 1 :], n - k - 1)
                    solved[k] = (_dot(basis[k], target, dim + n) - known) / upper[k, k]
                    room = own[active[k]] / (abs(own[active[k]] - solved[k]) + 1e-300)
                    if solved[k] <= 0 and room <= share:
                        share, blocking = room, k
                for k in range(n):
                    own[active[k]] += share * (solved[k] - own[active[k]])
                if blocking < 0:
                    break
                own[active[blocking]], factored, n = 0, blocking, n - 1
                for k in range(blocking, n):
                    active[k] = active[k + 1]
            if own[worst] == 0:
                # Its violation was no more than rounding.
                break
