"""Tabu search for colourings (Hertz and de Werra, 1987). Importing it compiles it.

`clashes[v, c]` is the weight of the edges from v to vertices of colour c. Only vertices that clash
are recoloured, and a vertex may not take back a colour for a while.
"""

from typing import Any

from swarmscope.backends.numba_functions import compiled, inlined
from swarmscope.solving.specialised.splitmix import uniform

COLOR, BEST, CLASHING, PLACE, CHANGED = range(5)
"""The rows of `vertices`. CLASHING lists the vertices that clash, and PLACE is their places there,
or -1. CHANGED lists those that were recoloured since the best colouring."""
STEP, LISTED, COUNT, FEWEST, CHANGES, EVALUATIONS = range(6)
"""The entries of `state`. COUNT is the number of clashes, and FEWEST that of the best colouring.
The random generator follows."""
STATE_SIZE = EVALUATIONS + 2
MOST_TRIED = 100
"""A step looks at no more vertices than this."""


@inlined
def _relist(vertices: Any, state: Any, clashes: Any, v: int) -> None:
    """Put the vertex on the list of those that clash, or take it off."""
    place = vertices[PLACE, v]
    if clashes[v, vertices[COLOR, v]]:
        if place < 0:
            vertices[CLASHING, state[LISTED]], vertices[PLACE, v] = v, state[LISTED]
            state[LISTED] += 1
    elif place >= 0:
        state[LISTED] -= 1
        last = vertices[CLASHING, state[LISTED]]
        vertices[CLASHING, place], vertices[PLACE, last] = last, place
        vertices[PLACE, v] = -1


@compiled("int64[:], int32[:], int64[:], int32[:, :], int32[:]")
def color_greedily(starts: Any, others: Any, order: Any, clashes: Any, colors: Any) -> None:
    """Fill in `clashes`. A vertex whose colour is negative gets the first that clashes least."""
    for v in order:
        if colors[v] < 0:
            colors[v] = 0
            for color in range(clashes.shape[1]):
                if clashes[v, color] < clashes[v, colors[v]]:
                    colors[v] = color
        for edge in range(starts[v], starts[v + 1]):
            clashes[others[edge], colors[v]] += 1


@compiled(
    "int64[:], int32[:], int32[:], int32[:, :], int32[:, :], int32[:, :], int64[:], "
    "bool, int64, int64, int64"
)
def recolor(
    starts: Any,
    others: Any,
    weights: Any,
    clashes: Any,
    tabu: Any,
    vertices: Any,
    state: Any,
    weighted: bool,
    evaluations: int,
    work: int,
    seed: int,
) -> None:
    """Take steps until nothing clashes, or the `evaluations` or the `work` would run out.

    The neighbours of v are `others[starts[v]:starts[v + 1]]`. If it is `weighted`, a clashing edge
    gains weight whenever no move is an improvement, which drives the search out of deep minima.
    """
    state[-1] = seed
    n, k = clashes.shape
    colors = vertices[COLOR]
    while state[COUNT] and work > 0:
        listed = state[LISTED]
        tried = min(listed, MOST_TRIED)
        if state[EVALUATIONS] + tried * (k - 1) > evaluations:
            return
        state[EVALUATIONS] += tried * (k - 1)
        step = state[STEP] = state[STEP] + 1
        least, ties, vertex, new = 2**31, 0, -1, 0
        first = int(uniform(state) * (listed - tried + 1))
        record = -(2**31) if weighted else state[FEWEST] - state[COUNT]
        for v in vertices[CLASHING, first : first + tried]:
            for color in range(k):
                change = clashes[v, color] - clashes[v, colors[v]]
                if change > least or color == colors[v]:
                    continue
                if tabu[v, color] <= step or change < record:
                    least, ties = change, ties + 1 if change == least else 1
                    if ties == 1 or uniform(state) * ties < 1:
                        vertex, new = v, color
        work -= tried * k
        if weighted and least >= 0:
            v = vertices[CLASHING, int(uniform(state) * listed)]
            for edge in range(starts[v], starts[v + 1]):
                u = others[edge]
                if colors[u] == colors[v] and weights[edge] < 10_000:
                    weights[edge] += 1
                    clashes[u, colors[v]] += 1
                    clashes[v, colors[v]] += 1
                    for back in range(starts[u], starts[u + 1]):
                        weights[back] += others[back] == v
                    work -= starts[u + 1] - starts[u]
                    break
        if vertex < 0:
            continue
        old, colors[vertex] = colors[vertex], new
        tabu[vertex, old] = step + 1 + int(uniform(state) * 10 + 0.6 * tried)
        for edge in range(starts[vertex], starts[vertex + 1]):
            u = others[edge]
            clashes[u, old] -= weights[edge]
            clashes[u, new] += weights[edge]
            if colors[u] == old or colors[u] == new:
                state[COUNT] += 1 if colors[u] == new else -1
                _relist(vertices, state, clashes, u)
        _relist(vertices, state, clashes, vertex)
        work -= 3 * (starts[vertex + 1] - starts[vertex]) + 30
        vertices[CHANGED, min(state[CHANGES], n - 1)] = vertex
        state[CHANGES] += 1
        if state[COUNT] < state[FEWEST]:
            for place in range(min(state[CHANGES], n)):
                v = vertices[CHANGED, place] if state[CHANGES] < n else place
                vertices[BEST, v] = colors[v]
            state[FEWEST], state[CHANGES] = state[COUNT], 0
