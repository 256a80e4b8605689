"""Lin and Kernighan's search with 3-opt steps, repeated after kicks. Importing it compiles it.

A search from city t1 sees the tour as a path from the next city, at index 0, round to t1, at index
n − 1. A step joins the path's head to a near city and breaks another road, twice over. Steps are
only noted, as reversals of ranges of indices, and the tour is changed once they shorten it.
"""

import math
from typing import Any

import numpy as np

from swarmscope.backends.numba_functions import compiled, inlined, internal
from swarmscope.solving.specialised.splitmix import uniform

DEPTH = 10
"""The most steps in one search."""
_ROUNDING = 1e-13
"""A gain must exceed this share of the costs that it was worked out from."""
ORDER, PLACE, KEPT_ORDER, KEPT_PLACE, QUEUE, IS_QUEUED = range(6)
"""The rows of a search's `tour`. The queue holds the cities from which to search."""
WAY, KEPT_WAY, FRONT, WAITING, EVALUATIONS, KICKS, NOTED, ORIGIN, STRIDE = range(9)
"""Its `state`. The tour runs along ORDER if WAY is 1, and against it if WAY is -1. The path's index
i is at ORIGIN + STRIDE·i, before the NOTED reversals, whose ranges follow, and then the
random generator."""
RANGES = STRIDE + 1
STATE_SIZE = RANGES + 6 * DEPTH + 9


@inlined
def _cost(roads: Any, a: int, b: int) -> Any:
    table, points, norm, radius, shift = roads
    if table.size:
        return table[a, b]
    x, y = abs(points[a, 0] - points[b, 0]), abs(points[a, 1] - points[b, 1])
    z = abs(points[a, 2] - points[b, 2])
    if norm == 2:
        length = math.sqrt(x * x + y * y + z * z)
        if radius:
            length = 2 * radius * math.asin(min(length / 2, 1.0))
    else:
        length = x + y + z if norm == 1 else max(x, y, z)
    return np.floor(length + shift) if shift else length


@inlined
def _along(roads: Any, back: int, a: int, b: int) -> Any:
    """The cost of the road from a to b on a path, which may run `back` against the tour."""
    if back:
        a, b = b, a
    return _cost(roads, a, b)


@inlined
def _wrapped(index: int, n: int) -> int:
    """The index modulo n, if it is within n of that."""
    return index + n if index < 0 else index - n if index >= n else index


@inlined
def _city(tour: Any, state: Any, index: int) -> Any:
    for k in range(state[NOTED] - 1, -1, -1):
        low, high = state[RANGES + 2 * k], state[RANGES + 2 * k + 1]
        index = low + high - index if (low <= index) & (index <= high) else index
    return np.int64(tour[ORDER, _wrapped(state[ORIGIN] + state[STRIDE] * index, tour.shape[1])])


@inlined
def _index(tour: Any, state: Any, city: int) -> Any:
    index = _wrapped((tour[PLACE, city] - state[ORIGIN]) * state[STRIDE], tour.shape[1])
    for k in range(state[NOTED]):
        low, high = state[RANGES + 2 * k], state[RANGES + 2 * k + 1]
        index = low + high - index if (low <= index) & (index <= high) else index
    return index


@inlined
def _is_old(tour: Any, a: int, b: int) -> Any:
    """Whether the cities were next to each other when the search began."""
    apart = abs(tour[PLACE, a] - tour[PLACE, b])
    return (apart == 1) | (apart == tour.shape[1] - 1)


@inlined
def _note(state: Any, low: int, high: int) -> None:
    state[RANGES + 2 * state[NOTED]], state[RANGES + 2 * state[NOTED] + 1] = low, high
    state[NOTED] += 1


@internal()
def _note_step(state: Any, step: Any) -> None:
    """Note a step, from the indices of t3 and t5 and the sides on which their roads are broken."""
    i3, way4, i5, way6 = step
    head = np.int64(0)
    if way4 < 0:
        _note(state, head, i3 - 1)
        if way6:
            _note(state, head, i3 - 2 - i5 if i5 < i3 else i5 - 1)
    else:
        split = i5 + 1 if way6 > 0 else i5
        _note(state, head, split - 1)
        _note(state, split, i3)
        if way6 > 0:
            _note(state, head, i3)


@internal()
def _commit(tour: Any, state: Any) -> None:
    """Make the noted reversals, and queue the cities at their ends."""
    n, origin, stride = tour.shape[1], state[ORIGIN], state[STRIDE]
    for k in range(state[NOTED]):
        low, high = state[RANGES + 2 * k], state[RANGES + 2 * k + 1]
        for index in (low - 1, low, high, high + 1):
            city = tour[ORDER, (origin + stride * index) % n]
            if not tour[IS_QUEUED, city]:
                tour[IS_QUEUED, city] = 1
                tour[QUEUE, (state[FRONT] + state[WAITING]) % n] = city
                state[WAITING] += 1
        count = high - low + 1
        first = origin + stride * (low if stride > 0 else high)
        if 2 * count > n:
            # Reversing the rest of the tour is quicker, and gives the same one backwards.
            first, count = first + count, n - count
            origin, stride = (origin + stride * (low + high)) % n, -stride
            state[WAY] = -state[WAY]
        i, j, swaps = first % n, (first + count - 1) % n, count // 2
        while swaps:
            stretch = min(swaps, n - i, j + 1)
            for step in range(stretch):
                left, right = np.uint32(i + step), np.uint32(j - step)
                a, b = np.uint32(tour[ORDER, left]), np.uint32(tour[ORDER, right])
                tour[ORDER, left], tour[ORDER, right] = b, a
                tour[PLACE, b], tour[PLACE, a] = left, right
            i, j, swaps = _wrapped(i + stretch, n), _wrapped(j - stretch, n), swaps - stretch
    state[NOTED] = 0


@internal()
def _search(
    roads: Any, near: Any, costs: Any, symmetric: bool, tour: Any, state: Any, t1: int, back: int
) -> Any:
    """Search along the tour from t1, or `back` against it. Returns the gain of the noted steps.

    It takes the first step that shortens the tour, and otherwise goes on from the most promising.
    It does not undo its own work: it breaks only old roads, and adds only new ones.
    """
    n, side = tour.shape[1], 1 - back
    state[STRIDE] = state[WAY] * (1 - 2 * back)
    state[ORIGIN], state[NOTED] = _wrapped(tour[PLACE, t1] + state[STRIDE], n), 0
    state[EVALUATIONS] += 1
    head = np.int64(tour[ORDER, state[ORIGIN]])
    gain = _along(roads, back, t1, head)
    error = _ROUNDING * abs(gain)
    for _ in range(DEPTH):
        best, step, added_error = -np.inf, (0, 0, 0, 0), 0.0
        for k3 in range(near.shape[2]):
            g1, t3 = gain - costs[side, head, k3], np.int64(near[side, head, k3])
            if g1 <= 0:
                break
            if symmetric and _is_old(tour, head, t3):
                continue
            i3 = _index(tour, state, t3)
            if i3 == n - 1 or (symmetric and i3 == 1):
                continue
            for way4 in range(-1 if symmetric else 1, 2, 2):
                t4 = _city(tour, state, i3 + way4)
                if not _is_old(tour, t3, t4):
                    continue
                first = _along(roads, back, t3, t4)
                if way4 < 0:
                    state[EVALUATIONS] += 1
                    closed = g1 + first - _cost(roads, t4, t1)
                    if closed > error + _ROUNDING * abs(first):
                        _note_step(state, (i3, way4, 0, 0))
                        return closed
                for k5 in range(near.shape[2]):
                    g3, t5 = g1 + first - costs[side, t4, k5], np.int64(near[side, t4, k5])
                    if g3 <= 0:
                        break
                    if symmetric and _is_old(tour, t4, t5):
                        continue
                    i5 = _index(tour, state, t5)
                    if way4 > 0:
                        # The cities up to t3 form a loop, which either road at t5 opens.
                        if i5 >= i3:
                            continue
                        lowest, highest = -1 if symmetric and i5 > 0 else 1, 1
                    elif i5 == n - 1 or i5 == i3 or i5 == i3 - 2:
                        continue
                    else:
                        lowest = highest = 1 if i5 < i3 else -1
                    for way6 in range(lowest, highest + 1, 2):
                        state[EVALUATIONS] += 1
                        t6 = _city(tour, state, i5 + way6)
                        second = _along(roads, back, t5, t6)
                        closed = g3 + second - _along(roads, back, t1, t6)
                        rounding = _ROUNDING * (abs(first) + abs(second))
                        if closed > error + rounding:
                            _note_step(state, (i3, way4, i5, way6))
                            return closed
                        if g3 + second > best and _is_old(tour, t5, t6):
                            best, step, added_error = g3 + second, (i3, way4, i5, way6), rounding
        if best == -np.inf:
            break
        _note_step(state, step)
        gain, head, error = best, _city(tour, state, np.int64(0)), error + added_error
    state[NOTED] = 0
    return 0.0


@internal()
def _kick(roads: Any, near: Any, tour: Any, state: Any, walk: int) -> Any:
    """Note a double bridge at four stops of a random walk. Returns what it adds to the length."""
    n = tour.shape[1]
    city = int(uniform(state) * n)
    state[ORIGIN], state[STRIDE], state[NOTED] = tour[PLACE, city], state[WAY], 0
    a = b = c = 0
    while not a:
        for _ in range(walk):
            city = near[0, city, int(uniform(state) * near.shape[2])]
        new = _index(tour, state, city)
        if not new * (new - b) * (new - c):
            # The walk has come back to one of its stops.
            city = _city(tour, state, int(uniform(state) * min(n, 50)))
        else:
            # The three largest indices so far, in order.
            a, b, c = min(new, b), max(b, min(new, c)), max(new, c)
    growth = 0.0
    for old, new in ((0, b), (a, c), (b, 0), (c, a)):
        before = _city(tour, state, old - 1)
        growth += _cost(roads, before, _city(tour, state, new))
        growth -= _cost(roads, before, _city(tour, state, old))
    for low, high in ((0, a), (a, b), (b, c), (0, c)):
        _note(state, low, high - 1)
    state[KICKS] += 1
    return growth


@compiled(
    "float64[:, :], float64[:, :], float64, float64, float64, int32[:, :, :], float64[:, :, :], "
    "bool, int32[:, :], int64[:], int64, int64, float64, int64"
)
def improve(
    table: Any,
    points: Any,
    norm: float,
    radius: float,
    shift: float,
    near: Any,
    costs: Any,
    symmetric: bool,
    tour: Any,
    state: Any,
    evaluations: int,
    walk: int,
    temperature: float,
    seed: int,
) -> None:
    """Search from the queued cities, and then kick and search, until `evaluations` are counted.

    The end of each kick's searches is kept or undone by a Metropolis test. If `walk`, the steps
    between a kick's cities, is 0, there are no kicks.
    """
    roads, state[-1] = (table, points, norm, radius, shift), seed
    n, growth = tour.shape[1], 0.0
    while True:
        while state[WAITING] and state[EVALUATIONS] < evaluations:
            city = np.int64(tour[QUEUE, state[FRONT]])
            tour[IS_QUEUED, city], state[FRONT] = 0, _wrapped(state[FRONT] + 1, n)
            state[WAITING] -= 1
            for back in range(2):
                growth -= _search(roads, near, costs, symmetric, tour, state, city, back)
                _commit(tour, state)
        if growth <= -temperature * math.log(1 - uniform(state)):
            source, target, state[KEPT_WAY] = ORDER, KEPT_ORDER, state[WAY]
        else:
            source, target, state[WAY] = KEPT_ORDER, ORDER, state[KEPT_WAY]
        for row in range(2):
            old, new = tour[source + row], tour[target + row]
            for k in range(n):
                new[k] = old[k]
        if not walk or state[EVALUATIONS] >= evaluations:
            return
        growth = _kick(roads, near, tour, state, walk)
        _commit(tour, state)


@inlined
def _root(parts: Any, city: int) -> Any:
    while parts[city] != city:
        parts[city] = parts[parts[city]]
        city = parts[city]
    return city


@compiled("int64[:, :], bool, int64[:]")
def follow(links: Any, symmetric: bool, order: Any) -> bool:
    """Write the cities in the order that their two links give. Returns whether that is one tour.

    A city's second link is the next city, unless that is where a `symmetric` tour came from.
    """
    before, city = -1, 0
    for k in range(len(order)):
        if k and not city:
            return False
        order[k] = city
        before, city = city, links[city, 0 if symmetric and links[city, 1] == before else 1]
    return True


@compiled("int64[:], int64[:], int64[:]")
def join(ones: Any, others: Any, parts: Any) -> None:
    """Label each city with the lowest of those that the roads from `ones` to `others` lead to."""
    for city in range(len(parts)):
        parts[city] = city
    for k in range(len(ones)):
        a, b = _root(parts, ones[k]), _root(parts, others[k])
        parts[max(a, b)] = min(a, b)
    for city in range(len(parts)):
        parts[city] = parts[parts[city]]
