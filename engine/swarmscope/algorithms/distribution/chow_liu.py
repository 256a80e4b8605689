"""The dependency tree of some discrete points (Chow and Liu, 1968). Importing this compiles it.

Each pair of variables is weighed when the tree first needs it, so memory grows only with their
number.
"""

import math
from typing import Any

import numba
import numpy as np

from swarmscope.algorithms.core.host_code import compiled

_LABELS = 1024
"""Values that differ by a multiple of this count as one, in choosing the tree alone."""
_LARGEST_COMPARED = 64
_SLICE, _FEWEST_ROUNDS = 100_000_000, 32
"""Rows of pairs weighed in one compiled call. Ctrl-C is heard between calls."""
_ALTERNATE, _PAIRS, _NIBBLES, _BYTES = (np.uint64(2**64 // k) for k in (3, 5, 17, 255))
_NO_PLANES, _NO_INTEGERS = np.zeros((0, 0, 0), np.uint64), np.zeros((0, 0), np.uint16)

Found = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The children, their parents and their mutual information."""


def of_few_values(
    points: np.ndarray, values: int, order: np.ndarray, chain: bool, smoothing: float
) -> tuple[Found, np.ndarray]:
    """The tree of points whose variables have few values, and its conditional distributions.

    Those are the cumulative probabilities of each child's values, for each value of its parent.
    """
    planes = _planes(points, values, order)
    found = _grow(planes, _NO_INTEGERS, len(points), order, chain)
    return found, _chances(planes, found[0], found[1], smoothing)


def of_integers(columns: np.ndarray, order: np.ndarray, chain: bool) -> Found:
    """The tree of integer variables, which are the rows of `columns`. `order` breaks ties."""
    # Rows of an odd number of cache lines keep a column's cells from evicting each other.
    labels = np.zeros((columns.shape[1], (len(order) + 31) & -32 | 32), np.uint16)
    labels[:, : len(order)] = columns[order].T & _LABELS - 1
    return _grow(_NO_PLANES, labels, columns.shape[1], order, chain)


def _grow(planes: Any, integers: Any, m: int, order: Any, chain: bool) -> Found:
    """Build the tree of `m` points, from whichever of the first two arrays is not empty."""
    n = len(order)
    parents, amounts = order.copy(), np.zeros((2, n))
    rounds = max(_SLICE // (n * m), _FEWEST_ROUNDS)
    for first in range(0, n, rounds):
        last = min(first + rounds, n)
        _rounds(planes, integers, m, order, parents, amounts, chain, first, last)
    return order, parents, amounts[0]


@numba.njit(inline="always")
def _ones(word: Any) -> Any:
    """The number of bits that are set in a 64-bit word."""
    word = word - (word >> np.uint64(1) & _ALTERNATE)
    word = (word & _PAIRS) + (word >> np.uint64(2) & _PAIRS)
    return ((word + (word >> np.uint64(4))) & _NIBBLES) * _BYTES >> np.uint64(56)


@compiled("(int32[:, ::1], int64, int64[::1])")
def _planes(points: Any, values: int, order: Any) -> Any:
    """Pack the points into bit masks, one for each variable and value.

    The array is indexed [value, word, place], and has a bit for each point where the variable at
    that place has the value.
    """
    planes = np.zeros((values, (len(points) + 63) // 64, len(order)), np.uint64)
    for r in range(len(points)):
        for place in range(len(order)):
            planes[points[r, order[place]], r // 64, place] |= np.uint64(1) << np.uint64(r % 64)
    return planes


@compiled("(uint64[:, :, ::1], int64[::1], int64[::1], float64)")
def _chances(planes: Any, children: Any, parents: Any, smoothing: float) -> Any:
    """The cumulative distribution of each child given its parent.

    The array is indexed by child, parent's value and child's value.
    """
    values, words, n = planes.shape
    chances, places = np.zeros((n, values, values)), np.zeros(n, np.int64)
    for k in range(n):
        places[children[k]] = k
        for a in range(values):
            total = 0.0
            for b in range(values):
                for word in range(words):
                    given = planes[a, word, places[parents[k]]] if k else planes[b, word, k]
                    total += _ones(given & planes[b, word, k])
                total += smoothing / values
                chances[k, a, b] = total
            for b in range(values):
                chances[k, a, b] /= total
    return chances


@numba.njit(inline="always")
def _add_planes(planes: Any, k: int, n_log_n: Any, counts: Any, spreads: Any) -> None:
    """Add Σ n·ln n/m over the joint counts of place k − 1 and each later place to `spreads`."""
    for a in range(len(planes) if k else 1):
        for b in range(len(planes)):
            for word in range(planes.shape[1]):
                mask, row = planes[a, word, k - 1] if k else ~np.uint64(0), planes[b, word, k:]
                for place in range(len(row)):
                    counts[place] += _ones(row[place] & mask)
            for place in range(len(spreads)):
                spreads[place] += n_log_n[counts[place]]
                counts[place] = 0


@numba.njit(inline="always")
def _add_integers(integers: Any, k: int, n_log_n: Any, table: Any, spreads: Any) -> None:
    """Add the joint counts' Σ n·ln n/m to `spreads` like `_add_planes`, for many-valued variables.

    Points are grouped by their value at place k − 1. A small group's points are compared with each
    other, at all places at once. The rest are counted in a table, place by place.
    """
    groups, places = integers[:, k - 1] * np.uint16(k > 0), len(spreads)
    sizes, latest = np.zeros(len(table), np.int32), np.full(len(table), -1, np.int32)
    for group in groups:
        sizes[group] += 1
    earlier, crowded = np.empty(len(groups), np.int32), np.empty(len(groups), np.uint32)
    twins, count = np.zeros(places, np.uint16), 0
    gains = n_log_n[1:] - n_log_n[:-1]
    for r, group in enumerate(groups):
        other = earlier[r] = latest[group]
        latest[group] = r
        if sizes[group] > min(2 + places // 16, _LARGEST_COMPARED):
            crowded[count], count = r, count + 1
        elif other >= 0:
            row = integers[r, k:]
            while other >= 0:
                others = integers[other, k:]
                for place in range(places):
                    twins[place] += row[place] == others[place]
                other = earlier[other]
            for place in range(places):
                spreads[place] += gains[twins[place]]
            twins[:] = 0
    for place in range(places if count else 0):
        j, spread = np.uint64(k + place), 0.0
        for c in range(count):
            table[groups[crowded[c]], integers[crowded[c], j]] += 1
        for c in range(count):
            cell = groups[crowded[c]], integers[crowded[c], j]
            spread += n_log_n[table[cell]]
            table[cell] = 0
        spreads[place] += spread


@compiled(
    "(uint64[:, :, ::1], uint16[:, ::1], int64, int64[::1], int64[::1], "
    "float64[:, ::1], boolean, int64, int64)"
)
def _rounds(
    planes: Any,
    integers: Any,
    m: int,
    order: Any,
    parents: Any,
    state: Any,
    chain: bool,
    first: int,
    last: int,
) -> None:
    """Run rounds `first` up to `last` of Prim's algorithm for the dependency tree.

    A chain instead adds the variable that its last one predicts best.

    Round k weighs the variable just added against those from place k on, and brings the best to
    place k. Round 0 weighs each against itself, for its entropy.
    """
    n, labels = len(order), integers.max() + 1 if len(integers) else 1
    n_log_n = np.zeros(m + 1)
    for count in range(2, m + 1):
        n_log_n[count] = count * math.log(count) / m
    table, counts = np.zeros((labels, labels), np.uint32), np.zeros(n, np.uint64)
    information, entropy, spreads = state[0], state[1], np.zeros(n)
    rows = planes.reshape(planes.size // n, n)

    for k in range(first, last):
        # The joint entropy of a pair is ln m less its spread.
        spread, i = spreads[k:], order[k - 1]
        spread[:] = 0
        if len(planes):
            _add_planes(planes, k, n_log_n, counts, spread)
        if len(integers):
            _add_integers(integers, k, n_log_n, table, spread)

        own, known, source = entropy[k:], information[k:], parents[k:]
        base, margin = entropy[k - 1] - n_log_n[m], -np.inf if chain or k == 1 else 1e-12
        for place in range(n - k if k else 0):
            shared = base + own[place] + spread[place]
            better = shared > known[place] + margin
            known[place] = shared if better else known[place]
            source[place] = i if better else source[place]
        for place in range(0 if k else n):
            own[place] = n_log_n[m] - spread[place]

        best, most, weight = k, -np.inf, 1.0 if chain or not k else 0.0
        for place in range(n - k):
            if known[place] - weight * own[place] > most:
                best, most = k + place, known[place] - weight * own[place]
        for numbers in (order, parents):
            numbers[k], numbers[best] = numbers[best], numbers[k]
        for amounts in (information, entropy):
            amounts[k], amounts[best] = amounts[best], amounts[k]
        for r in range(len(rows)):
            rows[r, k], rows[r, best] = rows[r, best], rows[r, k]
        for r in range(len(integers)):
            integers[r, k], integers[r, best] = integers[r, best], integers[r, k]
