"""Turn long sums and products of like terms back into vectors.

A Python loop, an object array or a typed series unrolls into a node for each term, and compile
time grows faster than their number.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable

import numpy as np

from swarmscope.graph import node as nodes
from swarmscope.graph.loops import substitute
from swarmscope.graph.node import INT, REAL, Node
from swarmscope.graph.operations import ELEMENTWISE

_FEWEST_TERMS = 12
_CHAINS = {"add": "add", "sub": "add", "mul": "mul"}


def rolled(root: Node) -> Node:
    order = nodes.ordered([root])
    uses = Counter(arg for node in order for arg in node.args)
    links = {
        arg for node in order for arg in node.args if _chain(arg) == _chain(node) and uses[arg] == 1
    }
    new: dict[Node, Node] = {}
    shapes = _Shapes()
    for node in order:
        if (how := _chain(node)) and node not in links:
            terms = _terms(node, links)
            if len(terms) >= _FEWEST_TERMS:
                new[node] = _combined(how, substitute(terms, new), shapes)
    return substitute([root], new)[0]


def _chain(node: Node) -> str | None:
    return _CHAINS.get(node.op) if node.kind is REAL and not node.length else None


def _terms(chain: Node, links: set[Node]) -> list[Node]:
    terms, stack = [], [(chain, False)]
    while stack:
        node, negated = stack.pop()
        if node is chain or (node in links and _chain(node)):
            stack += [(node.args[1], negated ^ (node.op == "sub")), (node.args[0], negated)]
        else:
            terms.append(nodes.apply("neg", node) if negated else node)
    return terms


class _Shapes:
    """Numbers scalar expressions, so that those that differ only in constants and indices match."""

    def __init__(self) -> None:
        self._of: dict[Node, int] = {}
        self._numbers: dict[Hashable, int] = {}

    def __call__(self, root: Node) -> int:
        for node in nodes.ordered([root], self._of.__contains__):
            key: Hashable = node
            if node.op == "const":
                key = node.kind
            elif _is_element(node):
                key = ("element", node.args[0])
            elif node.op in ELEMENTWISE and not node.length:
                key = (node.op, node.kind, *(self._of[arg] for arg in node.args))
            self._of[node] = self._numbers.setdefault(key, len(self._numbers))
        return self._of[root]


def _is_element(node: Node) -> bool:
    return node.op == "take" and node.args[1].op == "const"


def _combined(how: str, terms: list[Node], shapes: _Shapes) -> Node:
    alike = defaultdict(list)
    for term in terms:
        alike[shapes(term)].append(term)
    total = nodes.const(nodes.IDENTITIES[how])
    for group in alike.values():
        if len(group) >= _FEWEST_TERMS // 2:
            group = [nodes.reduce(how, nodes.broadcast(_stacked(tuple(group)), len(group)))]
        for term in group:
            total = nodes.apply(how, total, term)
    return total


def _stacked(terms: tuple[Node, ...]) -> Node:
    """The vector of some terms of one shape. It is a scalar if they are all the same."""
    done: dict[tuple[Node, ...], Node] = {}
    stack = [terms]
    while stack:
        row = stack.pop()
        first = row[0]
        if row.count(first) == len(row):
            done[row] = first
        elif first.op == "const":
            done[row] = nodes.table(np.array([node.detail for node in row]), first.kind)
        elif _is_element(first):
            places = nodes.table(np.array([node.args[1].detail for node in row]), INT)
            done[row] = nodes.take(first.args[0], places)
        else:
            columns = list(zip(*(node.args for node in row), strict=True))
            if missing := [column for column in columns if column not in done]:
                stack += [row, *missing]
            elif first.op == "cast":
                done[row] = nodes.cast(done[columns[0]], first.kind)
            else:
                done[row] = nodes.apply(first.op, *(done[column] for column in columns))
    return done[terms]
