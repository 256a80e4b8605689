"""DIMACS graphs: `c` comments, `p edge vertices edges`, and `e u v` counting from 1."""

import re

import numpy as np

from swarmscope.formula.scope import MAX_DIM
from swarmscope.problems.files.numerals import Numerals, count, number, numbered
from swarmscope.problems.files.request import GRAPHS, Request
from swarmscope.problems.problem import Problem

SIGN = re.compile(r"\s*p\s+[a-z]+\s+\d+\s+\d+\s*$", re.IGNORECASE)


def read(request: Request) -> Problem:
    file, header = request.file, None
    request.settle("a DIMACS graph", GRAPHS, "coloring")
    texts = [""] * len(file.lines)
    for index, text in enumerate(map(str.lstrip, file.lines)):
        tag = text[:1].lower()
        if tag == "e" and header:
            texts[index] = text[1:] or "e"
        elif tag == "p" and not header:
            header = index + 1, text.lower().split()
        # An `n` line gives a vertex a weight, which neither problem uses.
        elif tag not in "cn#%":
            wanted = "e u v" if header else "p edge vertices edges"
            raise file.error(index + 1, f'Expected "{wanted}" or a comment, not {text!r:.40}.')
    line, words = header or (len(texts), [])
    if len(words) != 4 or words[1] not in ("edge", "edges", "col"):
        raise file.error(line, 'Expected the header of a graph, "p edge vertices edges".')
    n, section = count(file, line, words[2], "vertices", MAX_DIM), Numerals(file, texts)
    edges = section.rows("u v weight" if 3 in section.widths[:1] else "u v")
    if not len(edges):
        raise file.error(len(texts), 'It ends with no edge. List each as "e u v".')
    ends = section.whole(edges[:, :2], 0, "vertex", 1, n) - 1
    problem = request.graph(np.column_stack([ends, edges[:, 2:]]), numbered(n))
    # Published files list an edge in one direction or both, and count it once or twice.
    distinct = len(getattr(problem.instance, "edges", ()))
    if number(words[3]) not in (len(edges), distinct, 2 * distinct):
        file.warn(line, f"The header counts {words[3]:.20} edges, but {len(edges):,} follow.")
    return problem
