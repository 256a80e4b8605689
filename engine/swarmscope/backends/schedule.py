"""Decide which loops over elements a graph needs, and which vectors must be kept in memory.

Each node has a level: the number of element loops that must end before it can be computed. All the
work of one level and one length shares a loop.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from swarmscope.graph import loops
from swarmscope.graph import node as nodes
from swarmscope.graph.node import Node
from swarmscope.graph.operations import ELEMENTWISE

_IN_MEMORY = {"field", "argument", "table", "placeholder", "result"}
_IN_MEMORY |= {"concat", "put", "reduce", "scan"}
_SAME_FOR_ALL = {"const", "iota", "table", "argument", "step", "block", "particles"}
_LONGEST_UNGUARDED = 8
"""Writing a vector this short costs less than a branch that the processor often mispredicts."""


class Sink(NamedTuple):
    """What an element loop does with each element of `inputs`, in the memory of `owner`."""

    how: str
    """keep, store, scatter, add (at an index), reduce, scan or count."""
    owner: Node
    inputs: tuple[Node, ...]
    offset: int = 0

    @property
    def apart(self) -> bool:
        """Whether elements can go in any order, with no two writing one element of a vector."""
        if self.how != "reduce" or not self.owner.length:
            return self.how in ("keep", "store", "reduce")
        group = self.inputs[1]
        shifted = group.op == "add" and group.args[1].op == "const"
        return (group.args[0] if shifted else group).op == "iota"


class ElementLoop(NamedTuple):
    """One loop over the elements of vectors of this `length`, which feeds several sinks."""

    length: int
    sinks: Sequence[Sink]
    guard: Node | None = None
    """The element loop changes nothing for a particle where this is false."""


@dataclass(frozen=True)
class LoopSchedule:
    """The order in which a kernel's step, or one pass of a loop, is computed."""

    stages: list[ElementLoop | Node]
    """Element loops, with the loops and calls that come between them."""
    commits: list[ElementLoop]
    """The element loops that overwrite the state."""


def schedule(
    updates: Sequence[tuple[Node, Node]], counts: Sequence[Node] = (), also: Sequence[Node] = ()
) -> LoopSchedule:
    """Plan the `updates` of the state, the `counts`, and whatever is `also` wanted."""
    return _Planner(updates, counts, also).schedule()


def periodic(roots: Sequence[Node]) -> dict[Node, list[Node]]:
    """For each `period` of the step, the scalars that change only with it, and that others need."""
    periods = {nodes.period(nodes.STEP, steps) for steps in (2, 4)}
    follows: dict[Node, set[Node]] = {}
    """The periods on which a node depends, if nothing else changes it within a launch."""
    varying: set[Node] = set()
    needed: dict[Node, dict[Node, None]] = defaultdict(dict)
    for node in nodes.toposort(roots):
        plain = node.op in ELEMENTWISE or node.op in ("take", "lookup")
        if node is nodes.PARTICLE or not varying.isdisjoint(node.args):
            varying.add(node)
        if node in periods:
            follows[node] = {node}
        elif node.op in ("const", "argument", "table", "block", "particle", "particles"):
            follows[node] = set()
        elif plain and not node.length and all(arg in follows for arg in node.args):
            follows[node] = set().union(*map(follows.__getitem__, node.args))
        if len(follows.get(node, periods)) > 1:
            for arg in node.args:
                if arg in varying and len(follows.get(arg, ())) == 1:
                    [period] = follows[arg]
                    needed[period][arg] = None
    return {period: [*scalars] for period, scalars in needed.items()}


def _operands(node: Node) -> list[Node]:
    """The vectors whose element i goes into element i of this one."""
    if node.op in _IN_MEMORY or not node.length:
        return []
    return [arg for arg in (node.args[1:] if node.op == "take" else node.args) if arg.length]


class _Planner:
    """Builds a `LoopSchedule`, by giving each node a level and grouping the sinks by level."""

    def __init__(
        self, updates: Sequence[tuple[Node, Node]], counts: Sequence[Node], also: Sequence[Node]
    ) -> None:
        self._updates, self._counts, self._also = updates, counts, also
        roots = [*(new for _, new in updates), *counts, *also]
        self._order = nodes.toposort(roots)
        self._users = Counter([*roots, *(arg for node in self._order for arg in node.args)])
        self._level: dict[Node, int] = {}
        self._sinks: dict[tuple[int, int], list[Sink]] = defaultdict(list)
        self._tasks: dict[int, list[Node]] = defaultdict(list)
        self._kept: dict[Node, int] = {}
        self._uniform: set[Node] = set()

    def schedule(self) -> LoopSchedule:
        in_place = {new for old, new in self._updates if self._in_place(old, new)}
        inner = {put for node in self._order for put in self._chain(node)[1][:-1]}
        for node in self._order:
            if node not in in_place and node not in inner:
                self._level[node] = self._place(node)
            if self._is_uniform(node):
                self._uniform.add(node)
        for cells in self._counts:
            self._add(self._level[cells], Sink("count", cells, (cells,)))
        for node in self._also:
            self._stored(node)
        commits = self._commits(in_place)
        last = max([*self._level.values(), *(level + 1 for level, _ in self._sinks)], default=0)
        self._keep_shared_work(commits, last)
        by_level: dict[int, list[ElementLoop]] = defaultdict(list)
        for (level, length), sinks in self._sinks.items():
            by_level[level].append(ElementLoop(length, sinks))
        stages: list[ElementLoop | Node] = []
        for level in range(last + 1):
            stages += [*self._tasks[level], *by_level[level]]
        return LoopSchedule(stages, commits)

    def _is_uniform(self, node: Node) -> bool:
        if node.op == "placeholder":
            return "counter" in node.detail
        derived = node.op in ELEMENTWISE or node.op in ("take", "patch", "lookup")
        return node.op in _SAME_FOR_ALL or (derived and self._uniform.issuperset(node.args))

    def _chain(self, node: Node) -> tuple[Node, list[Node]]:
        """A vector, and the puts into it that can all share one piece of memory."""
        puts: list[Node] = []
        while node.op == "put" and (not puts or self._users[node] == 1):
            puts.append(node)
            node = node.args[0]
        return node, puts[::-1]

    def _in_place(self, old: Node, new: Node) -> bool:
        return new.op == "put" and self._users[new] == 1 and self._chain(new)[0] is old

    def _add(self, level: int, sink: Sink) -> int:
        self._sinks[level, sink.inputs[0].length].append(sink)
        return level + 1

    def _stored(self, node: Node, level: int | None = None) -> int:
        """Schedule a vector to be stored in memory, and return the level from which it is there."""
        if node.op in _IN_MEMORY or not node.length:
            return self._level[node]
        if node not in self._kept:
            level = self._level[node] if level is None else level
            self._kept[node] = self._add(level, Sink("keep", node, (node,)))
        return self._kept[node]

    def _place(self, node: Node) -> int:
        """Add the sinks that the node needs, and give its level."""
        level = self._level
        if node.op == "put":
            base, puts = self._chain(node)
            ready = self._add(level[base], Sink("store", node, (base,)))
            for put in puts:
                _, index, values = put.args
                ready = max(ready, level[index], level[values])
                ready = self._add(ready, Sink(put.detail or "scatter", node, (values, index)))
            return ready
        ready = max((level[arg] for arg in node.args), default=0)
        match node.op:
            case "take":
                return max(ready, self._stored(node.args[0]))
            case "reduce" | "scan":
                return self._add(ready, Sink(node.op, node, node.args))
            case "concat":
                for offset, part in nodes.parts(node):
                    self._add(level[part], Sink("store", node, (part,), offset))
                return ready + 1
            case "call" | "loop":
                carried = len(node.detail.carried) if node.detail else 0
                for k, first in enumerate(node.args[:carried]):
                    sink = Sink("store", loops.result(node, k), (first,))
                    ready = max(ready, self._add(level[first], sink))
                ready = max([ready, *map(self._stored, node.args[carried:])])
                self._tasks[ready].append(node)
        return ready

    def _commits(self, in_place: set[Node]) -> list[ElementLoop]:
        """The loops that overwrite the state, ordered so that none reads an overwritten value."""
        state = {old for old, _ in self._updates}
        shuffled: set[Node] = set()
        for node in self._order:
            if (node.op == "take" and node.args[0] in state) or shuffled & {*_operands(node)}:
                shuffled.add(node)
        guarded, scatters = [], []
        plain: dict[int, list[Sink]] = defaultdict(list)
        for old, new in self._updates:
            if new in in_place:
                for put in self._chain(new)[1]:
                    how, (_, index, values) = put.detail or "scatter", put.args
                    inputs = (self._set_aside(values, state), self._set_aside(index, state))
                    scatters.append(ElementLoop(index.length, [Sink(how, old, inputs)]))
                continue
            sink = Sink("store", old, (new,))
            if new in shuffled:
                self._stored(new)
            if (
                old.length > _LONGEST_UNGUARDED
                and self._users[old] == 1
                and _seldom_changes(old, new)
            ):
                guarded.append(ElementLoop(old.length, [sink], new.args[0]))
            else:
                plain[old.length].append(sink)
        return [*guarded, *(ElementLoop(*each) for each in plain.items()), *scatters]

    def _set_aside(self, node: Node, state: set[Node]) -> Node:
        if node.length and node in state:
            copy = nodes.make("concat", (node,), node.dtype, node.length)
            self._level[copy] = self._place(copy)
            return copy
        if node not in self._uniform:
            self._stored(node)
        return node

    def _keep_shared_work(self, commits: list[ElementLoop], last: int) -> None:
        """Compute each costly vector in one loop, and store those that a later loop needs."""
        costly: dict[Node, list[Node]] = {}
        for node in self._order:
            operands = [operand for operand in _operands(node) if operand in costly]
            free = node.op in _IN_MEMORY or node.op == "broadcast" or node in self._uniform
            if node.length and not free and (operands or node.op != "take"):
                costly[node] = operands
        demands = [(level, sink) for (level, _), sinks in self._sinks.items() for sink in sinks]
        demands += [(last, sink) for element_loop in commits for sink in element_loop.sinks]
        wanted = [(node, level) for level, sink in demands for node in sink.inputs]
        home = dict.fromkeys(costly, last)
        for node, level in wanted:
            home[node] = min(home.get(node, last), level)

        def bring_operands_along() -> None:
            for node in reversed(costly):
                for operand in costly[node]:
                    home[operand] = min(home[operand], home[node])

        bring_operands_along()
        # Finishing a chain of work where it began keeps one vector instead of all its parts.
        for node, operands in costly.items():
            earlier = [home[operand] for operand in operands if home[operand] < home[node]]
            if earlier and self._level[node] <= max(earlier):
                home[node] = max(earlier)
        bring_operands_along()
        wanted += [(operand, home[node]) for node in costly for operand in costly[node]]
        for node, level in wanted:
            if node in costly and home[node] < level:
                self._stored(node, home[node])


def _seldom_changes(old: Node, new: Node) -> bool:
    return new.op == "where" and not new.args[0].length and new.args[2] is old
