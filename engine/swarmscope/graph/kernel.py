"""What a backend compiles: one step of one particle."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from swarmscope.graph import node as nodes
from swarmscope.graph.loops import substitute
from swarmscope.graph.node import Node


class Islands(NamedTuple):
    """Runs of neighbouring particles that read only each other, but for one step in each period.

    A CPU can then take one island through several steps while it is in the cache.
    """

    size: int
    """Particles in each: a whole number of blocks."""
    period: int
    """At steps that are multiples of this, a particle may read any other."""
    above: int
    """A swarm of up to so many particles is not divided."""


@dataclass(frozen=True)
class Kernel:
    """One step of one particle: the new values of its fields, as graphs.

    All the new values are computed from the old ones, and then written together.
    """

    updates: tuple[tuple[Node, Node], ...]
    """Each field that changes, with its new value."""
    counts: tuple[Node, ...] = ()
    """Cells of the swarm's counters that each go up by one. A negative cell is skipped."""
    then: tuple[Node, ...] = ()
    """Loops over fields, which change them in place once the updates are written, one by one.

    The scalars that they capture are worked out beforehand, from the old values.
    """
    divergent: bool = False
    """Whether particles read at places of their own and loop for very unequal times, so that a CPU
    does better to step them one by one. It changes no result."""
    islands: Islands | None = None
    """What the kernel promises about the peers that it reads."""
    sparse: bool = False
    """Whether only the first particle of each block counts, so that the others may be skipped."""

    @classmethod
    def of(cls, updates: Mapping[Node, Node], then: Sequence[Node] = ()) -> "Kernel":
        """The kernel that sets each field to its new value. Unchanged fields are left out."""
        changed = ((old, nodes.broadcast(new, old.length)) for old, new in updates.items())
        return cls(tuple((old, new) for old, new in changed if new is not old), then=tuple(then))

    @property
    def roots(self) -> list[Node]:
        return [*(new for _, new in self.updates), *self.counts, *self.then]

    @property
    def written(self) -> list[Node]:
        """The fields that the kernel changes."""
        carried = (field for loop in self.then for field in loop.args[: len(loop.detail.carried)])
        return list(dict.fromkeys([*(old for old, _ in self.updates), *carried]))

    def rewritten(self, rule: Callable[[Node], Node]) -> "Kernel":
        """The kernel with `rule` applied to each of its nodes."""
        roots = iter(substitute(self.roots, {}, rule))
        updates = tuple((old, next(roots)) for old, _ in self.updates)
        counts = tuple(next(roots) for _ in self.counts)
        return replace(self, updates=updates, counts=counts, then=tuple(roots))

    def nodes(self, op: str) -> list[Node]:
        """The kernel's nodes that have this operation."""
        return [node for node in nodes.toposort([*self.written, *self.roots]) if node.op == op]
