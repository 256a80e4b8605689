"""Gset graphs: `vertices edges`, and then `u v weight` counting from 1."""

import numpy as np

from swarmscope.formula.scope import MAX_DIM
from swarmscope.problems.files.numerals import Numerals, count, numbered
from swarmscope.problems.files.request import GRAPHS, Request
from swarmscope.problems.files.text import MOST_LINES
from swarmscope.problems.problem import Problem


def fits(section: Numerals) -> bool:
    """Edges with weights show by their shape. Those without must agree with the first row."""
    widths, values = section.widths, section.values
    if len(widths) < 2 or widths[0] != 2:
        return False
    if np.median(widths[1:]) == 3:
        return True
    ends = values[2:]
    return bool(
        values[1] == len(widths) - 1 and ((ends >= 1) & (ends <= values[0]) & (ends % 1 == 0)).all()
    )


def read(request: Request, section: Numerals) -> Problem:
    request.settle("a Gset graph", GRAPHS, "max_cut")
    file, line = request.file, section.line(0)
    n = count(file, line, f"{section.values[0]:.15g}", "vertices", MAX_DIM)
    m = count(file, line, f"{section.values[1]:.15g}", "edges", MOST_LINES)
    edges = section.rows("u v weight" if np.median(section.widths[1:]) == 3 else "u v", 1)
    if len(edges) != m:
        raise section.error(
            m + 1, f"Line {line} counts {m:,} edges, but {len(edges):,} follow. Make them agree."
        )
    first = 0 if edges[:, :2].min() == 0 and edges[:, :2].max() < n else 1
    ends = section.whole(edges[:, :2], 1, "vertex", first, first + n - 1) - first
    return request.graph(np.column_stack([ends, edges[:, 2:]]), numbered(n, first))
