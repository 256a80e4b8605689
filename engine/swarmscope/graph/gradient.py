"""Reverse-mode differentiation. At a kink the gradient is a finite subgradient."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from swarmscope.graph import loops
from swarmscope.graph import node as nodes
from swarmscope.graph.node import INT, REAL, Node
from swarmscope.graph.special import digamma
from swarmscope.graph.tracer import Tracer, lift

_ERF_FACTOR = 2 / math.sqrt(math.pi)


def _unless_zero(x: Any, derivative: Any) -> Any:
    return np.where(x == 0, 0.0, derivative)


_DERIVATIVES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "add": lambda y, a, b: (1, 1),
    "sub": lambda y, a, b: (1, -1),
    "mul": lambda y, a, b: (b, a),
    "div": lambda y, a, b: (1 / b, -y / b if lift(a).node.op == "const" else -y * (1 / b)),
    "neg": lambda y, x: (-1,),
    "broadcast": lambda y, x: (1,),
    "abs": lambda y, x: (np.sign(x),),
    "sqrt": lambda y, x: (_unless_zero(y, 0.5 / y),),
    "cbrt": lambda y, x: (_unless_zero(y, 1 / (3 * y * y)),),
    "hypot": lambda y, a, b: (_unless_zero(y, a / y), _unless_zero(y, b / y)),
    "sin": lambda y, x: (np.cos(x),),
    "cos": lambda y, x: (-np.sin(x),),
    "tan": lambda y, x: (1 + y * y,),
    "asin": lambda y, x: (_unless_zero(1 - x * x, (1 - x * x) ** -0.5),),
    "acos": lambda y, x: (_unless_zero(1 - x * x, -((1 - x * x) ** -0.5)),),
    "atan": lambda y, x: (1 / (1 + x * x),),
    "atan2": lambda y, a, b: tuple(_unless_zero(c, c / (a * a + b * b)) for c in (b, -a)),
    "sinh": lambda y, x: (np.cosh(x),),
    "cosh": lambda y, x: (np.sinh(x),),
    "tanh": lambda y, x: (1 - y * y,),
    "asinh": lambda y, x: ((x * x + 1) ** -0.5,),
    "acosh": lambda y, x: (_unless_zero(y, (x * x - 1) ** -0.5),),
    "atanh": lambda y, x: (1 / (1 - x * x),),
    "exp": lambda y, x: (y,),
    "expm1": lambda y, x: (y + 1,),
    "log": lambda y, x: (1 / x,),
    "log1p": lambda y, x: (1 / (1 + x),),
    "pow": lambda y, a, b: (
        np.where(a == 0, b == 1, b * y / a),
        _unless_zero(y, y * np.log(a)),
    ),
    "fmod": lambda y, a, b: (1, -np.trunc(a / b)),
    "erf": lambda y, x: (_ERF_FACTOR * np.exp(-x * x),),
    "erfc": lambda y, x: (-_ERF_FACTOR * np.exp(-x * x),),
    "lgamma": lambda y, x: (digamma(x),),
}
"""The partial derivatives of y = op(arguments)."""

_FLAT = ("floor", "rint")
_STEEP = ("div", "exp", "expm1", "log", "log1p", "pow", "sinh", "cosh", "lgamma")
"""Operations whose derivative can be infinite while the function as a whole stays finite."""
_OVERFLOWING = ("exp", "expm1", "pow", "sinh", "cosh")


def gradient(value: Node, x: Node) -> Node:
    """The gradient of a scalar. Elements with no derivative are zero, never NaN."""
    return with_gradient(value, x)[1]


def with_gradient(value: Node, x: Node) -> list[Node]:
    """The value and its gradient. A loop that is taped for the gradient gives the value too."""
    taped: dict[Node, Node] = {}
    derivative: Any = Tracer(pull_back({value: nodes.const(1)}, [x], taped=taped)[0])
    both = [value, lift(np.where(derivative == derivative, derivative, 0.0)).node]
    return loops.substitute(both, taped) if taped else both


def pull_back(
    seeds: Mapping[Node, Node],
    inputs: Sequence[Node],
    masked: bool = False,
    taped: dict[Node, Node] | None = None,
) -> list[Node]:
    """The sum over outputs of seed · ∂output/∂input, for each input.

    `taped` gains each loop's results, with the same results of the loop that writes its tape.
    """
    order = nodes.toposort(seeds)
    active = set(inputs)
    huge: set[Node] = set()
    for node in order:
        if node.op in _OVERFLOWING or huge.intersection(node.args):
            huge.add(node)
        differentiable = node.op == "loop" or (node.dtype is REAL and node.op not in _FLAT)
        if differentiable and active.intersection(node.args):
            active.add(node)

    sums = _Adjoints()
    for output, seed in seeds.items():
        sums.add(output, seed)
    # In a branch that may be untaken, or past an overflow, a zero weight cancels any derivative.
    in_branch = set(seeds) if masked else set()
    for node in reversed(order):
        if node not in active or not node.args or node.op == "result":
            if node in active and node.op == "result":
                sums.mark(node.args[0])
            continue
        if node not in sums:
            continue
        choosing = node.op in ("where", "put", "take") or node.detail in ("min", "max")
        if choosing or node in in_branch:
            in_branch.update(node.args)
        if node.op == "loop" and node.detail.has_rule:
            shares = _through_rule(node, sums)
        elif node.op == "loop" and _is_plain_sum(node, active):
            shares = _through_sum(node, sums, active, node in in_branch or node in huge)
        elif node.op == "loop":
            shares = _through_loop(node, sums, active, {} if taped is None else taped)
        elif node.op in _DERIVATIVES:
            shares = _through_elementwise(node, sums.total(node), node in in_branch or node in huge)
        elif node.op == "take" and _is_sparse(node):
            sums.add_at(node.args[0], node.args[1], sums.total(node))
            continue
        else:
            shares = _through_structure(node, sums.total(node))
        for arg, share in shares:
            if arg in active:
                sums.add(arg, share)
    return [nodes.broadcast(sums.total(x), x.length) for x in inputs]


def _is_sparse(take: Node) -> bool:
    """Whether it reads one element, or a small part of a vector that a loop holds."""
    vector = take.args[0]
    return not take.length or (vector.op == "placeholder" and take.length < vector.length)


def _is_plain_sum(loop: Node, active: set[Node]) -> bool:
    """Whether a loop only adds up terms, and no term's gradient is far longer than its work."""
    if not (terms := loop.detail.terms):
        return False
    return max(arg.length for arg in loop.args if arg in active) <= 2 * loops.cost(terms)


class _Adjoints:
    """The adjoint that each node has accumulated. A scalar adjoint stands for every element."""

    def __init__(self) -> None:
        self._whole: dict[Node, Node] = {}
        self._single: dict[Node, dict[Node, Node]] = defaultdict(dict)

    def __contains__(self, node: Node) -> bool:
        return node in self._whole or node in self._single

    def mark(self, node: Node) -> None:
        self._whole.setdefault(node, nodes.const(0))

    def add(self, node: Node, weight: Node) -> None:
        self._whole[node] = nodes.apply("add", self._whole.get(node, nodes.const(0)), weight)

    def add_at(self, node: Node, index: Node, weight: Node) -> None:
        single = self._single[node]
        single[index] = nodes.apply("add", single.get(index, nodes.const(0)), weight)

    def total(self, node: Node) -> Node:
        single = self._single.pop(node, {})
        if fixed := sorted((at for at in single if at.op == "const"), key=lambda at: at.detail):
            weights = nodes.concat([single.pop(at) for at in fixed])
            indices = nodes.table(np.array([at.detail for at in fixed]), INT)
            self.add(node, _scatter(weights, indices, node.length))
        # Writes cost a loop one element in each pass, where a scatter costs the whole vector.
        for at, weight in single.items():
            before = nodes.broadcast(self._whole.get(node, nodes.const(0)), node.length)
            self._whole[node] = nodes.put(before, at, weight, "add")
        return self._whole.get(node, nodes.const(0))


def _scatter(weights: Node, index: Node, length: int) -> Node:
    if index is nodes.iota(length) or length == index.length == 1:
        return weights
    return nodes.reduce("add", weights, index, length)


def _unbroadcast(weight: Node, node: Node, arg: Node) -> Node:
    """An argument's adjoint: `weight`, summed over the elements if it was a broadcast scalar."""
    if arg.length or not node.length:
        return weight
    if weight.length and weight.op != "broadcast":
        return nodes.reduce("add", weight)
    return nodes.apply("mul", nodes.take(weight, nodes.const(0, INT)), nodes.const(node.length))


def _through_elementwise(node: Node, weight: Node, masked: bool) -> Iterator[tuple[Node, Node]]:
    g: Any = Tracer(weight)
    derivatives = _DERIVATIVES[node.op](Tracer(node), *map(Tracer, node.args))
    for arg, derivative in zip(node.args, derivatives, strict=True):
        share = g * derivative
        if (masked or node.op in _STEEP) and not _is_finite(lift(derivative).node):
            share = _unless_zero(g, share)
        yield arg, _unbroadcast(share.node, node, arg)


def _is_finite(node: Node) -> bool:
    """Whether it is made of finite numbers that are known now."""
    if node.op == "table":
        return bool(np.isfinite(nodes.table_values(node)).all())
    return node.op == "const" and math.isfinite(node.detail)


def _through_structure(node: Node, weight: Node) -> Iterator[tuple[Node, Node]]:
    first, zero = node.args[0], nodes.const(0)
    match node.op:
        case "where":
            for arg, pair in zip(node.args[1:], ((weight, zero), (zero, weight)), strict=True):
                yield arg, _unbroadcast(nodes.apply("where", first, *pair), node, arg)
        case "take":
            yield first, _scatter(weight, node.args[1], first.length)
        case "put":
            cleared = nodes.put(nodes.broadcast(weight, node.length), node.args[1], zero)
            yield first, weight if node.detail else cleared
            yield node.args[2], nodes.take(weight, node.args[1])
        case "concat":
            for start, part in nodes.parts(node):
                index = np.arange(start, start + part.length) if part.length else start
                yield part, nodes.take(weight, lift(index, INT).node)
        case "reduce":
            yield first, _through_reduction(node, weight)
        case "scan":
            g: Any = Tracer(weight, (node.length,))
            if node.detail == "add":
                yield first, lift(np.cumsum(g[::-1])[::-1]).node
            else:
                yield first, _through_running_product(Tracer(first), g).node
        case _:
            raise ValueError(f"{node!r} has no gradient")


def _through_reduction(node: Node, weight: Node) -> Node:
    def spread(reduced: Node) -> Any:
        return Tracer(nodes.take(reduced, node.args[1]) if node.length else reduced)

    def over_group(how: str, elements: Any) -> Any:
        groups = node.args[1] if node.length else None
        return spread(nodes.reduce(how, elements.to(REAL).node, groups, node.length))

    x: Any = Tracer(node.args[0])
    g, y = spread(weight), spread(node)
    if node.detail == "mul":
        zeros, rest = over_group("add", x == 0), over_group("mul", np.where(x == 0, 1.0, x))
        g = _unless_zero(g, g * np.where(x == 0, np.where(zeros == 1, rest, 0.0), y / x))
    elif node.detail != "add":
        g = np.where(x == y, g / over_group("add", x == y), 0.0)
    return g.node


def _through_running_product(x: Any, g: Any) -> Any:
    """The adjoint of the factors `x` of a cumulative product, whose own adjoint is `g`.

    Dividing by x fails only at its first zero, which is set to one. Later derivatives are zero.
    """
    first_zero = (x == 0) & (np.cumsum(x == 0) == 1)

    def tail_sums(factors: Any) -> Any:
        return np.cumsum(_unless_zero(g, g * np.cumprod(factors))[::-1])[::-1]

    at_zero = np.where(first_zero, tail_sums(np.where(first_zero, 1.0, x)), 0.0)
    return np.where(x == 0, at_zero, _unless_zero(tail_sums(x), tail_sums(x) / x))


def _through_rule(node: Node, sums: _Adjoints) -> Iterator[tuple[Node, Node]]:
    first, x = loops.result(node, 0), node.args[1]
    weights = Tracer(sums.total(first), (first.length,))
    yield x, node.detail.derivative(Tracer(x), weights).node


def _through_sum(
    node: Node, sums: _Adjoints, active: set[Node], masked: bool
) -> Iterator[tuple[Node, Node]]:
    """The adjoints for a loop that only adds up terms: a second loop adds up their gradients."""
    body: loops.Body = node.detail
    n = len(body.carried)
    outer = dict(zip(body.captured, node.args[n:], strict=True))
    seeds, terms = _Adjoints(), body.terms or []
    for k, (first, term) in enumerate(zip(node.args[:n], terms, strict=True)):
        weight = sums.total(loops.result(node, k))
        yield first, weight
        seed = nodes.make("placeholder", (), REAL, weight.length, (body.counter, "weight", k))
        outer[seed] = weight
        seeds.add(term, _unbroadcast(seed, first, term))
    used = set(nodes.toposort(terms))
    wanted = [leaf for leaf in body.captured if leaf in used and outer[leaf] in active]
    with loops.within(body):
        derivatives = pull_back({term: seeds.total(term) for term in terms}, wanted, masked)

    def gather(count: Node, totals: Sequence[Node]) -> list[Node]:
        shares = loops.substitute(derivatives, {**outer, body.counter: count})
        return [nodes.apply("add", *pair) for pair in zip(totals, shares, strict=True)]

    zeros = [nodes.broadcast(nodes.const(0), leaf.length) for leaf in wanted]
    yield from zip((outer[x] for x in wanted), loops.loop(body.count, zeros, gather), strict=True)


def _taped(body: loops.Body, derivatives: Sequence[Node]) -> list[Node]:
    """What to keep from each pass: the state that the derivatives use, or the parts they take."""
    order, kept = nodes.toposort(derivatives), []
    for state in body.carried:
        users = [node for node in order if state in node.args]
        parts = all(node.op == "take" and node.args[1] is not state for node in users)
        if (
            state in derivatives
            or not parts
            or sum(max(n.length, 1) for n in users) >= state.length
        ):
            users = [state] if state in order else []
        kept += users
    return kept


def _through_loop(
    node: Node, sums: _Adjoints, active: set[Node], taped: dict[Node, Node]
) -> Iterator[tuple[Node, Node]]:
    """The adjoints for any loop: run it while taping its states, then walk the tape backwards."""
    body: loops.Body = node.detail
    n = len(body.carried)
    outer = dict(zip(body.captured, node.args[n:], strict=True))

    leaves = body.carried + body.captured
    real = [k for k, x in enumerate(leaves) if x.dtype is REAL and (k < n or outer[x] in active)]
    weights = [nodes.make("placeholder", (), REAL, leaves[k].length, ("weight", k)) for k in real]
    seeds = _Adjoints()
    for k, weight in zip(real, weights, strict=True):
        seeds.add(body.results[k] if k < n else leaves[k], weight)
    outputs = [body.results[k] if k < n else leaves[k] for k in real]
    with loops.within(body):
        earlier = pull_back({y: seeds.total(y) for y in outputs}, [leaves[k] for k in real], True)
    kept = _taped(body, earlier)

    def slot(count: Node, like: Node) -> Node:
        start = nodes.apply("mul", count, nodes.const(max(like.length, 1), INT))
        return nodes.apply("add", start, nodes.iota(like.length)) if like.length else start

    def record(count: Node, state: Sequence[Node]) -> list[Node]:
        now = dict(zip(body.carried, state[:n], strict=True))
        new = loops.substitute([*body.results, *kept], {**outer, **now, body.counter: count})
        tapes = zip(state[n:], kept, new[n:], strict=True)
        return new[:n] + [nodes.put(tape, slot(count, s), value) for tape, s, value in tapes]

    blank = [nodes.broadcast(nodes.const(0, s.dtype), body.count * max(s.length, 1)) for s in kept]
    recorded = loops.loop(body.count, [*node.args[:n], *blank], record)
    taped.update((loops.result(node, k), recorded[k]) for k in range(n))

    def unwind(count: Node, state: Sequence[Node]) -> list[Node]:
        count = nodes.apply("sub", nodes.const(body.count - 1, INT), count)
        then = [nodes.take(t, slot(count, s)) for t, s in zip(recorded[n:], kept, strict=True)]
        given = dict(zip([*weights, *kept], [*state, *then], strict=True))
        return loops.substitute(earlier, {**outer, **given, body.counter: count})

    last = [sums.total(loops.result(node, k)) if k < n else nodes.const(0) for k in real]
    last = [nodes.broadcast(weight, leaves[k].length) for weight, k in zip(last, real, strict=True)]
    yield from zip((node.args[k] for k in real), loops.loop(body.count, last, unwind), strict=True)
