"""What a backend compiles: one step of one particle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from swarmscope.graph import node as nodes
from swarmscope.graph.loops import substitute
from swarmscope.graph.node import Node


@dataclass(frozen=True)
class Kernel:
    """All the new values are worked out from the old ones, and then written together."""

    updates: tuple[tuple[Node, Node], ...]
    """Each field that changes, with its new value."""
    counts: tuple[Node, ...] = ()
    """Cells of the swarm's counters that each go up by one. A negative cell is skipped."""

    @classmethod
    def of(cls, updates: Mapping[Node, Node], counts: tuple[Node, ...] = ()) -> "Kernel":
        changed = ((old, nodes.broadcast(new, old.length)) for old, new in updates.items())
        return cls(tuple((old, new) for old, new in changed if new is not old), counts)

    @property
    def roots(self) -> list[Node]:
        return [*(new for _, new in self.updates), *self.counts]

    def rewritten(self, rule: Callable[[Node], Node]) -> "Kernel":
        roots = substitute(self.roots, {}, rule)
        fields = [old for old, _ in self.updates]
        return Kernel(tuple(zip(fields, roots, strict=False)), tuple(roots[len(fields) :]))

    def nodes(self, op: str) -> list[Node]:
        everything = nodes.ordered([*(old for old, _ in self.updates), *self.roots])
        return [node for node in everything if node.op == op]
