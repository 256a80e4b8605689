"""Knapsack files: `items capacity` on one line or two, `value weight` rows, and maybe a packing."""

import numpy as np

from swarmscope.formula.scope import MAX_DIM
from swarmscope.problems.files.numerals import Numerals, count, numbered
from swarmscope.problems.files.request import Request
from swarmscope.problems.instance import Optimum
from swarmscope.problems.problem import Problem


def fits(section: Numerals) -> bool:
    """Whether the first number counts the items."""
    widths, values = section.widths, section.values
    if len(widths) < 2 or widths[0] > 2 or (widths[0] == 1 and widths[1] != 1):
        return False
    return len(values) - 2 == 2 * values[0] or (
        len(values) - 2 == 3 * values[0] and set(values[-int(values[0]) :]) <= {0, 1}
    )


def read(request: Request, section: Numerals) -> Problem:
    request.settle("a knapsack's items", ["knapsack"])
    start = 2 if section.widths[:2].tolist() == [1, 1] else 1
    if start == 1:
        section.rows("items capacity", 0, 1)
    file, line, values = request.file, section.line(0), section.values
    n = count(file, line, f"{values[0]:.15g}", "items", MAX_DIM)
    if values[1] < 0:
        raise file.error(section.line(1), "The capacity is negative. Give 0 or more.")
    items, packing = section.rows("value weight", start, start + n), values[2 + 2 * n :]
    if len(items) < n or len(packing) not in (0, n) or not np.isin(packing, (0, 1)).all():
        raise section.error(
            start + n,
            f"Line {line} counts {n:,} items, but {len(section.lines) - start:,} rows follow. "
            "After the items, there may only be a 0 or a 1 for each.",
        )
    problem = request.items(items, section.lines[start:], values[1], numbered(n))
    if len(packing) and request.capacity in (None, values[1]):
        if (value := float(problem.value(packing))) >= 0:
            problem.optimum = Optimum(value, packing.astype(np.int64))
        else:
            file.warn(section.last, "This packing is over the capacity, so it is no optimum.")
    return problem
