"""The dependency tree of some points (Chow and Liu, 1968). Importing this compiles it.

Each pair of variables is weighed when the tree first needs it, so memory grows only with their
number.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

_BITS, _INTEGERS, _REALS = range(3)
_LABELS = 1024
"""Values that differ by a multiple of this count as one, in choosing the tree alone."""
_ALTERNATE, _PAIRS, _NIBBLES, _BYTES = (np.uint64(2**64 // k) for k in (3, 5, 17, 255))


def spanning_tree(
    columns: np.ndarray, count: int, order: np.ndarray, chain: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The children, their parents and their mutual information. `order` breaks ties.

    Each row of `columns` is a variable at `count` points: as bits packed in uint64, as int32, or
    as float64 offsets scaled to length 1.
    """
    kind = "uif".index(columns.dtype.kind)
    forms = [columns if k == kind else empty for k, empty in enumerate(_EMPTY)]
    children, parents, information = _grow(kind, *forms, count, order, chain)
    if kind == _REALS:
        information = -np.log1p(-np.minimum(information, 1 - 1e-12)) / 2
    return children, parents, information


def _compiled(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:
        # No folder for the cache can be written.
        return numba.njit(nogil=True)(function)


@numba.njit(inline="always")
def _ones(word: Any) -> Any:
    word = word - (word >> np.uint64(1) & _ALTERNATE)
    word = (word & _PAIRS) + (word >> np.uint64(2) & _PAIRS)
    return np.int64(((word + (word >> np.uint64(4))) & _NIBBLES) * _BYTES >> np.uint64(56))


@_compiled
def _grow(kind: int, bits: Any, integers: Any, reals: Any, m: int, order: Any, chain: bool) -> Any:
    """Prim's algorithm. A chain instead adds the variable that its last one predicts best."""
    n = len(order)
    n_log_n = np.zeros(m + 2)
    for count in range(2, m + 2):
        n_log_n[count] = count * math.log(count)
    labels = 0
    for i in range(len(integers)):
        for r in range(m):
            labels = max(labels, integers[i, r] % _LABELS + 1)
    cells, table = np.zeros(m, np.int64), np.zeros(labels * labels, np.int64)
    ones, entropy = np.zeros(n, np.int64), np.zeros(n)
    parents, information = np.zeros(n, np.int64), np.zeros(n)

    # The first round pairs each variable with itself, for its entropy.
    for k in range(n):
        best, most = k, -np.inf
        for place in range(k, n):
            j = order[place]
            i = order[k - 1] if k else j
            if kind == _BITS:
                both = 0
                for word in range(bits.shape[1]):
                    both += _ones(bits[i, word] & bits[j, word])
                if not k:
                    ones[j] = both
                spread = n_log_n[both] + n_log_n[ones[i] - both] + n_log_n[ones[j] - both]
                joint = (n_log_n[m] - spread - n_log_n[m - ones[i] - ones[j] + both]) / m
            elif kind == _INTEGERS:
                for r in range(m):
                    cells[r] = (integers[i, r] & _LABELS - 1) * labels + (
                        integers[j, r] & _LABELS - 1
                    )
                    table[cells[r]] += 1
                spread = 0.0
                for r in range(m):
                    spread += n_log_n[table[cells[r]]]
                    table[cells[r]] = 0
                joint = (n_log_n[m] - spread) / m
            else:
                correlation = 0.0
                for r in range(m if k else 0):
                    correlation += reals[i, r] * reals[j, r]
                # This ranks pairs as their information does, and needs no logarithm.
                joint = -correlation * correlation
            if not k:
                entropy[j], parents[place] = joint, j
            elif chain or k == 1 or entropy[i] + entropy[j] - joint > information[place] + 1e-12:
                parents[place], information[place] = i, entropy[i] + entropy[j] - joint
            merit = information[place] - entropy[j] * (chain or not k)
            if merit > most:
                best, most = place, merit
        order[k], order[best] = order[best], order[k]
        parents[k], parents[best] = parents[best], parents[k]
        information[k], information[best] = information[best], information[k]
    return order, parents, information


_EMPTY = [np.zeros((0, 0), dtype) for dtype in (np.uint64, np.int32, np.float64)]
spanning_tree(np.zeros((1, 1)), 1, np.zeros(1, np.int64), False)
