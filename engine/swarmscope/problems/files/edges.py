"""A table of edges: two ends, as names or as numbers from 0 or 1, and perhaps a weight."""

import functools
import itertools

import numpy as np

from swarmscope.formula.scope import MAX_DIM
from swarmscope.problems.files import cells, columns
from swarmscope.problems.files.numerals import numbered
from swarmscope.problems.files.request import Request
from swarmscope.problems.files.table import Table
from swarmscope.problems.problem import Problem

_ENDS = [
    ("from", "to"),
    ("source", "target"),
    ("source", "destination"),
    ("origin", "destination"),
    ("src", "dst"),
    ("start", "end"),
    ("tail", "head"),
    ("u", "v"),
    ("i", "j"),
    *(
        (a.format(word), b.format(word))
        for word in ("node", "vertex", "v")
        for a, b in [("{}1", "{}2"), ("{}a", "{}b"), ("from{}", "to{}")]
    ),
]
_WEIGHT = (*columns.WEIGHT, "value", "distance", "length", "capacity")
HEADINGS = tuple(itertools.chain(*_ENDS))


def ends(table: Table) -> list[int] | None:
    """The columns that the header names as ends."""
    return next(filter(None, (columns.named(table, [a], [b]) for a, b in _ENDS)), None)


def weights(table: Table) -> int | None:
    """The column of weights: by name, or the third of three."""
    used, named = columns.in_use(table), ends(table)
    if (k := table.find(_WEIGHT)) is not None:
        return k
    return used[2] if len(used) == 3 and not named and table.is_numeric(used[2]) else None


def read(request: Request, table: Table) -> Problem:
    weight = weights(table)
    pair = ends(table) or [k for k in columns.in_use(table) if k != weight]
    # Among names alone, only a known header can be told from an edge.
    unsure = table.header_line and not (
        ends(table) or any(map(table.is_numeric, columns.in_use(table)))
    )
    if len(pair) != 2 or unsure:
        raise table.file.error(
            table.header_line or int(table.lines[0]),
            "It is unclear where the edges are. Head their ends' columns from and to.",
        )
    for k in pair:
        if "" in table.columns[k]:
            raise table.cell_error(k, table.columns[k].index(""), "Give both ends of each edge.")
    # A rare word among numbers is a slip, not a name.
    numeric = all(table.is_numeric(k, 0.9) for k in pair)
    edges, names = (_numbered if numeric else _named)(table, pair)
    if len(names) > MAX_DIM:
        line = int(table.lines[(edges >= MAX_DIM).any(axis=1).argmax()])
        raise table.file.error(line, f"Give at most {MAX_DIM:,} vertices.")
    if request.kind == "max_cut" and weight is not None:
        edges = np.column_stack([edges, table.numbers(weight)])
    elif request.kind == "max_cut":
        for k in columns.in_use(table):
            if k > max(pair) and table.is_numeric(k):
                note = f"Column {k + 1} is left out. To use it, head it weight."
                table.file.warn(table.header_line, note)
    return request.graph(edges, names)


def _named(table: Table, pair: list[int]) -> tuple[np.ndarray, list[str]]:
    """Vertices are numbered as they first appear."""
    index: dict[str, int] = {}
    rows = zip(*(table.columns[k] for k in pair), strict=True)
    listed = map(functools.cache(cells.label), itertools.chain.from_iterable(rows))
    return np.reshape([index.setdefault(name, len(index)) for name in listed], (-1, 2)), [*index]


def _numbered(table: Table, pair: list[int]) -> tuple[np.ndarray, list[str]]:
    """A number that is skipped is a vertex with no edge, unless most are, as among postcodes."""
    given = np.column_stack([*map(table.numbers, pair)])
    if (wrong := np.argwhere((given < 0) | (given % 1 != 0) | (given > 2**53))).size:
        row, side = wrong[0]
        raise table.cell_error(pair[side], row, "Give a vertex a name, or a whole number from 0.")
    used, ranks = np.unique(given.astype(np.int64), return_inverse=True)
    first = min(int(used[0]), 1)
    if (size := int(used[-1]) - first + 1) <= min(2 * len(used), MAX_DIM):
        return given - first, numbered(size, first)
    return ranks.reshape(-1, 2), [*map(str, used)]
