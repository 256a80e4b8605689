"""Loops with carried state, and rewriting graphs that may hold them."""

import contextvars
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from swarmscope.graph import node as nodes
from swarmscope.graph.node import BOOL, INT, Node
from swarmscope.graph.operations import ELEMENTWISE

_depth = contextvars.ContextVar("depth", default=0)


@dataclass(frozen=True)
class Body:
    """One pass of a loop, as a graph whose only leaves are constants and these placeholders.

    The loop node's arguments are the first values of `carried`, then the values of `captured`.
    """

    count: int
    counter: Node
    carried: tuple[Node, ...]
    captured: tuple[Node, ...]
    results: tuple[Node, ...]
    running: Node
    """False once a particle has left the loop. Its state then stays as it is."""


def loop(
    count: int | Node,
    state: Sequence[Node],
    advance: Callable[[Node, Sequence[Node]], Sequence[Node]],
    running: Callable[[Sequence[Node]], Node] | None = None,
) -> list[Node]:
    """Repeat `state = advance(counter, state)` at most `count` times, while `running(state)`.

    A `count` that is a node must be at least 1, and the same for all particles. It has no gradient.
    """
    depth = _depth.get() + 1

    def placeholder(role: str, k: int, like: Node) -> Node:
        return nodes.make("placeholder", (), like.kind, like.length, (depth, role, k))

    counter = placeholder("counter", 0, nodes.const(0, INT))
    carried = tuple(placeholder("carried", k, first) for k, first in enumerate(state))
    token = _depth.set(depth)
    try:
        results = advance(counter, carried)
        go = running(carried) if running else nodes.const(True, BOOL)
    finally:
        _depth.reset(token)
    roots = [nodes.apply("where", go, new, old) for new, old in zip(results, carried, strict=True)]
    roots = [nodes.broadcast(new, old.length) for new, old in zip(roots, carried, strict=True)]
    if isinstance(count, Node):
        more = nodes.apply("lt", nodes.apply("add", counter, nodes.const(1, INT)), count)
        go, count = nodes.apply("and", go, more), 2**31 - 1
    roots.append(go)

    inside = {counter, *carried}
    needed = list(roots)
    for node in nodes.ordered(roots):
        if node.op == "iota" or inside.intersection(node.args):
            inside.add(node)
            needed.extend(node.args)
    outer = [node for node in dict.fromkeys(needed) if node not in inside and node.op != "const"]
    captured = tuple(placeholder("captured", k, node) for k, node in enumerate(outer))
    *results, go = substitute(roots, dict(zip(outer, captured, strict=True)))
    body = Body(count, counter, carried, captured, tuple(results), go)
    whole = nodes.make("loop", (*state, *outer), INT, detail=body)
    return [result(whole, k) for k in range(len(state))]


def result(whole: Node, k: int) -> Node:
    """The last value of a loop's k-th piece of state."""
    return nodes.make("result", (whole,), whole.args[k].kind, whole.args[k].length, k)


def substitute(
    roots: Sequence[Node],
    replacements: Mapping[Node, Node],
    rule: Callable[[Node], Node] | None = None,
) -> list[Node]:
    """The graph with some nodes replaced, and `rule` applied to each of the others."""
    new = dict(replacements)
    for node in nodes.ordered(roots, new.__contains__):
        args = tuple(new[arg] for arg in node.args)
        detail = node.detail
        if node.op == "loop" and rule:
            *results, go = substitute([*detail.results, detail.running], {}, rule)
            detail = Body(
                detail.count, detail.counter, detail.carried, detail.captured, tuple(results), go
            )
        if args == node.args and detail is node.detail:
            rebuilt = node
        elif node.op == "take":
            rebuilt = nodes.take(*args)
        elif node.op in ELEMENTWISE and node.op not in ("cast", "broadcast") and detail is None:
            rebuilt = nodes.apply(node.op, *args)
        else:
            rebuilt = nodes.make(node.op, args, node.kind, node.length, detail)
        new[node] = rule(rebuilt) if rule else rebuilt
    return [new[root] for root in roots]


def cost(roots: Sequence[Node]) -> int:
    """The number of scalar operations in one evaluation."""
    return sum(
        node.detail.count * cost(node.detail.results) if node.op == "loop" else max(node.length, 1)
        for node in nodes.ordered(roots)
    )
