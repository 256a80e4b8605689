"""Tells a file's format from its contents."""

import itertools
import os
import re
import warnings
from collections.abc import Callable

import numpy as np

from swarmscope.problems.files import (
    cities,
    columns,
    dimacs,
    edges,
    gset,
    items,
    knapsack,
    matrix,
    tsplib,
)
from swarmscope.problems.files.numerals import Numerals, number
from swarmscope.problems.files.request import GRAPHS, KINDS, Request
from swarmscope.problems.files.table import Table
from swarmscope.problems.files.text import TextFile
from swarmscope.problems.problem import Problem
from swarmscope.problems.recipe import recorded

SUFFIXES = (".tsp", ".atsp", ".col", ".kp", ".txt", ".csv", ".tsv")
"""The usual ones. A file may have any, or none."""
_SIGN_WITHIN = 1000
_REMARK = re.compile(r"[#%].*")


@recorded
def load(
    path: str | os.PathLike[str],
    kind: str | None = None,
    colors: int | None = None,
    *,
    capacity: float | None = None,
    decimal: str | None = None,
    warn: Callable[[str], object] = warnings.warn,
) -> Problem:
    """The problem in a TSPLIB, DIMACS, Gset or knapsack file, or a CSV table.

    `kind` is "tsp", "coloring", "max_cut" or "knapsack". If the file leaves that open, or
    `colors`, `capacity` or the `decimal` mark, an `OpenQuestionError` says which to give.
    `warn` is told of doubts that do not stop the reading.
    """
    request = Request(TextFile(path, warn), kind, colors, capacity, decimal)
    top = [*itertools.islice(filter(str.strip, request.file.lines), _SIGN_WITHIN)]
    for layout in tsplib, dimacs:
        if any(map(layout.SIGN.match, top)):
            return layout.read(request)
    if request.file.path.suffix.lower() == ".col" and any(line[:2] == "e " for line in top):
        return dimacs.read(request)
    first = next(filter(None, (_REMARK.sub("", line).split() for line in top)), [])
    if 0 < len(first) < 3 and not np.isnan([*map(number, first)]).any():
        return _counted(request, top)
    return _tabled(request)


def _counted(request: Request, top: list[str]) -> Problem:
    """The first row may count the others, as in Gset and knapsack files."""
    file = request.file
    if request.kind == "tsp" or 2 * sum("," in line or ";" in line for line in top) > len(top):
        return _tabled(request)
    texts = [_REMARK.sub("", line) if "#" in line or "%" in line else line for line in file.lines]
    section = Numerals(file, texts)
    graph, packing = gset.fits(section), knapsack.fits(section)
    if graph and packing and section.widths[1] == 2:
        request.settle("pairs that could be edges or items", [*GRAPHS, "knapsack"])
    if graph and not (packing and request.kind == "knapsack"):
        return gset.read(request, section)
    if request.kind in GRAPHS or (request.capacity is not None and not packing):
        return _tabled(request)
    if not (packing or file.path.suffix.lower() == ".kp" or section.widths[-1] > 2):
        line, rows = section.line(0), len(section.lines) - 1
        contents = f"no header, and line {line} does not count the {rows:,} rows that follow"
        if request.settle(contents, [*KINDS]) != "knapsack":
            return _tabled(request)
    return knapsack.read(request, section)


def _tabled(request: Request) -> Problem:
    table = Table(
        request.file, {*cities.HEADINGS, *edges.HEADINGS, *items.HEADINGS}, request.decimal
    )
    columns.drop_summaries(table)
    if len(columns.in_use(table)) < 2:
        raise request.file.error(
            int(table.lines[0]),
            "This is no problem file. Give TSPLIB, DIMACS, Gset, a knapsack, or a table of "
            "cities, distances, edges or items.",
        )
    headed = {"tsp": cities.fits(table), "knapsack": items.fits(table)}
    headed |= dict.fromkeys(GRAPHS, bool(edges.ends(table)))
    kinds = [kind for kind in KINDS if headed[kind]]
    square = matrix.found(table, request.kind)
    if square and (square.named_twice or not kinds):
        return square.read(request)
    if kinds:
        weighted = kinds == [*GRAPHS] and edges.weights(table) is not None
        contents = f"the columns {', '.join(filter(None, table.header)):.80}"
        kind = request.settle(contents, kinds, "max_cut" if weighted else None)
    else:
        contents = "no header such as x,y or from,to or value,weight"
        kind = request.settle(contents, [*KINDS])
    return {"tsp": cities, "knapsack": items}.get(kind, edges).read(request, table)
