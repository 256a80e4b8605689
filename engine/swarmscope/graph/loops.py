"""Loops with carried state, and rewriting graphs that may hold them."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from swarmscope.graph import node as nodes
from swarmscope.graph.node import BOOL, INT, REAL, Node
from swarmscope.graph.operations import COMPARISONS, ELEMENTWISE
from swarmscope.graph.tracer import Tracer, lift

_depth = contextvars.ContextVar("depth", default=0)
_CHEAP = {"add", "sub", "mul", "neg", "cast", "take", "where", "and", "or", "not", *COMPARISONS}
"""A vector made by these from its elements' numbers costs less to make again than to keep."""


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
    limit: Node | None = None
    """The one of `captured` that gives the number of passes, if that is not known in advance."""
    has_rule: bool = False
    derivative: Callable[[Any, Any], Any] | None = field(default=None, compare=False)
    """The loop's own rule for its gradient, from `with_derivative`."""

    @property
    def terms(self) -> list[Node] | None:
        """What each pass adds to the state, if that is all it does. Passes are then independent."""
        if self.limit or self.running.op != "const" or not self.running.detail:
            return None
        terms = []
        for old, new in zip(self.carried, self.results, strict=True):
            if new.op != "add" or new.args[0] is not old or old.dtype is not REAL:
                return None
            terms.append(new.args[1])
        return terms if set(self.carried).isdisjoint(nodes.toposort(terms)) else None


def loop(
    count: int | Node,
    state: Sequence[Node],
    advance: Callable[[Node, Sequence[Node]], Sequence[Node]],
    running: Callable[[Sequence[Node]], Node] | None = None,
) -> list[Node]:
    """Repeat `state = advance(counter, state)` at most `count` times, while `running(state)`.

    A `count` that is a node has no gradient. If it differs between particles, one that is done may
    be taken through the others' passes, to no effect, so its indices must stay in range there too.
    """
    depth = _depth.get() + 1
    if isinstance(count, Node) and count.op == "const":
        count = int(count.detail)

    def placeholder(role: str, k: int, like: Node) -> Node:
        return nodes.make("placeholder", (), like.dtype, like.length, (depth, role, k))

    counter = placeholder("counter", 0, nodes.const(0, INT))
    carried = tuple(placeholder("carried", k, first) for k, first in enumerate(state))
    token = _depth.set(depth)
    try:
        results = advance(counter, carried)
        go = running(carried) if running else nodes.const(True, BOOL)
    finally:
        _depth.reset(token)
    limits = [count] if isinstance(count, Node) else []
    if limits and any(map(_varies, nodes.toposort(limits))):
        go = nodes.apply("and", go, nodes.apply("lt", counter, limits[0]))
    roots = [_masked(go, new, old) for new, old in zip(results, carried, strict=True)]
    roots.append(go if running else nodes.const(True, BOOL))

    bound, inside = {counter, *carried}, {counter, *carried}
    needed = [*limits, *roots]
    for node in nodes.toposort(roots):
        if bound.intersection(node.args):
            bound.add(node)
        cheap = node.length and node.op in _CHEAP and inside.intersection(node.args)
        if node in bound or node.op == "iota" or cheap:
            inside.add(node)
            needed.extend(node.args)
    outer = [node for node in dict.fromkeys(needed) if node not in inside and node.op != "const"]
    captured = tuple(placeholder("captured", k, node) for k, node in enumerate(outer))
    *results, go = substitute(roots, dict(zip(outer, captured, strict=True)))
    most, limit = (count, None) if isinstance(count, int) else (2**31 - 1, captured[0])
    body = Body(most, counter, carried, captured, tuple(results), go, limit)
    whole = nodes.make("loop", (*state, *outer), INT, detail=body)
    return [result(whole, k) for k in range(len(state))]


def with_bodies(roots: Sequence[Node]) -> Iterator[Node]:
    """The nodes that the roots depend on, and those inside their loops."""
    for node in nodes.toposort(roots):
        yield node
        if node.op == "loop":
            yield from with_bodies([*node.detail.results, node.detail.running])


@contextlib.contextmanager
def within(body: Body) -> Iterator[None]:
    """A context for building loops inside this body, which gives them other placeholders."""
    token = _depth.set(max(_depth.get(), body.counter.detail[0]))
    try:
        yield
    finally:
        _depth.reset(token)


def repeat(
    times: Any,
    state: Sequence[Any],
    advance: Callable[..., Sequence[Any]],
    running: Callable[..., Any] | None = None,
) -> list[Any]:
    """Trace a loop that sets `state = advance(k, *state)` so many times, and return the state.

    A particle leaves it early once `running(*state)` is false.
    """

    def one_pass(k: Node, parts: Sequence[Node]) -> list[Node]:
        changed = advance(Tracer(k), *map(Tracer, parts))
        return [lift(new).to(old.dtype).node for new, old in zip(changed, parts, strict=True)]

    first = [lift(part).node for part in state]
    go = (lambda parts: lift(running(*map(Tracer, parts))).node) if running else None
    return [*map(Tracer, loop(lift(times, INT).to(INT).node, first, one_pass, go))]


def with_derivative(first: Any, rule: Callable[[Any, Any], Any]) -> Any:
    """A loop's `first` state, as a function of the start of its second alone.

    `rule(that start, weights)` is the gradient of the weighted sum of its elements. So a loop
    that may stop long before its last pass needs no tape.
    """
    [whole] = first.node.args
    body = replace(whole.detail, derivative=rule, has_rule=True)
    return Tracer(result(nodes.make("loop", whole.args, INT, detail=body), 0))


def stored(array: Any) -> Any:
    """Copy a tracer into memory of its own, so that a loop does not recompute its elements."""
    node = array.node
    return Tracer(nodes.make("concat", (node,), node.dtype, max(node.length, 1)), array.shape)


def _varies(node: Node) -> bool:
    """Whether the node is a leaf whose value may differ between particles."""
    if node.op == "placeholder":
        return "counter" not in node.detail
    return node.op in ("field", "particle", "peer", "point", "call")


def _masked(go: Node, new: Node, old: Node) -> Node:
    """A node for `where(go, new, old)`.

    If `new` is a chain of `put`s on `old`, each `put` is masked instead of the whole vector, so
    that the update can still be made in place.
    """
    if go.op == "const" and go.detail:
        return nodes.broadcast(new, old.length)
    puts, base = [], new
    while base.op == "put" and not base.detail:
        base, index, values = base.args
        puts.append((index, nodes.apply("where", go, values, nodes.take(old, index))))
    if base is not old:
        return nodes.broadcast(nodes.apply("where", go, new, old), old.length)
    for index, values in reversed(puts):
        base = nodes.put(base, index, values)
    return base


def result(whole: Node, k: int) -> Node:
    """The last value of a loop's k-th piece of state."""
    return nodes.make("result", (whole,), whole.args[k].dtype, whole.args[k].length, k)


def substitute(
    roots: Sequence[Node],
    replacements: Mapping[Node, Node],
    rule: Callable[[Node], Node] | None = None,
) -> list[Node]:
    """The graph with some nodes replaced, and `rule` applied to each of the others."""
    new = dict(replacements)
    for node in nodes.toposort(roots, new.__contains__):
        args = tuple(new[arg] for arg in node.args)
        detail = node.detail
        if node.op == "loop" and rule:
            *results, go = substitute([*detail.results, detail.running], {}, rule)
            detail = replace(detail, results=tuple(results), running=go)
        if args == node.args and detail is node.detail:
            rebuilt = node
        elif node.op == "take":
            rebuilt = nodes.take(*args)
        elif node.op == "cast":
            rebuilt = nodes.cast(args[0], node.dtype)
        elif node.op in ELEMENTWISE and node.op != "broadcast" and detail is None:
            rebuilt = nodes.apply(node.op, *args)
        else:
            rebuilt = nodes.make(node.op, args, node.dtype, node.length, detail)
        new[node] = rule(rebuilt) if rule else rebuilt
    return [new[root] for root in roots]


def cost(roots: Sequence[Node]) -> int:
    """The number of scalar operations in one evaluation."""
    return sum(
        node.detail.count * _pass_cost(node) if node.op == "loop" else max(node.length, 1)
        for node in nodes.toposort(roots)
        if node.op != "table"
    )


def _pass_cost(whole: Node) -> int:
    """The cost of a loop's pass, without the tables from which it reads only single elements."""
    body: Body = whole.detail
    pairs = zip(body.captured, whole.args[len(body.carried) :], strict=True)
    inner = nodes.toposort(body.results)
    tables = {name for name, arg in pairs if arg.op == "table"}.intersection(inner)
    tables -= {arg for node in inner if node.length or node.op != "take" for arg in node.args}
    return cost(body.results) - sum(table.length for table in tables)
