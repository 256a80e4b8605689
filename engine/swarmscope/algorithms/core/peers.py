"""A particle's place in its swarm, and how its step reads the other particles."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from swarmscope.algorithms.core.arguments import whole_argument
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Islands
from swarmscope.graph.node import INT, REAL, DType
from swarmscope.graph.random import Random
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.spaces.moves import divided

_SCATTERED = 2048
"""In a swarm of up to this size, each particle draws its peers from all of it."""
ISLANDS = Islands(size=256, period=8, above=_SCATTERED)


class BatchIndex:
    """A particle's index, random numbers and lookups, as if its repeat were alone in the launch."""

    def __init__(self, repeated: bool, count: str = "particles") -> None:
        """`count` names the kernel argument that holds the size of each repeat."""
        self.repeated = repeated
        self.repeat: Any = lift(0, INT)
        self.particle: Any = Tracer(nodes.PARTICLE)
        self.particles: Any = Tracer(nodes.PARTICLES)
        self.block: Any = Tracer(nodes.BLOCK)
        self.first: Any = lift(0, INT)
        """The number, in the whole launch, of this repeat's first particle."""
        if repeated:
            self.particles = whole_argument(count)
            blocks = (self.particles + 31) >> 5
            self.repeat, self.block = divided(self.block, blocks)
            self.first = self.repeat * blocks * 32
            self.particle = self.particle - self.first

    def random(self, across_steps: bool = False, stream: int | None = None) -> Random:
        """The particle's random numbers, keyed by its repeat's seed. `stream` replaces the era."""
        key = whole_argument("key", 2)
        words = [self.lookup("key", k, INT) if self.repeated else key[k] for k in (0, 1)]
        era = whole_argument("era") if stream is None else lift(stream, INT)
        particle, block = self.particle.node, self.block.node
        return Random(words, era, particle, block=block, across_steps=across_steps)

    def lookup(self, name: str, index: Any, dtype: DType = REAL) -> Any:
        """Elements of an array that the host has offered."""
        if self.repeated:
            index = index + self.repeat * whole_argument(f"size of {name}")
        return Tracer(nodes.lookup(name, dtype, lift(index, INT).node))


class Peers:
    """The part of `Objective` that reads the swarm as it was before the step."""

    def __init__(self, dim: int, dtype: DType, repeated: bool) -> None:
        self.dim, self.dtype = dim, dtype
        self.axes: Any = Tracer(nodes.iota(dim))
        self.batch = batch = BatchIndex(repeated)
        self.particle, self.particles, self.lookup = batch.particle, batch.particles, batch.lookup
        self.me: Any = np.minimum(self.particle, self.particles - 1)
        """This particle's index as a peer. It is valid in the lanes that pad a block too."""
        self._on_island: set[nodes.Node] = {self.me.node}
        self._read: set[nodes.Node] = set()

    @property
    def keeps_to_islands(self) -> bool:
        """Whether the step has read peers, and only those that `ISLANDS` allows."""
        return bool(self._read) and self._read <= self._on_island

    def _in_launch(self, who: Any) -> nodes.Node:
        """A peer's number in the whole launch. It is noted as read."""
        self._read.add(lift(who, INT).node)
        return (self.batch.first + who).node

    def peer(self, who: Any, name: str = "value") -> Any:
        """The "value" or the "best" of the particle with the index `who`."""
        peer = self._in_launch(who)
        return Tracer(nodes.peer(name, REAL, nodes.const(1, INT), peer, nodes.const(0, INT)))

    def anyone(self, rng: Random) -> Any:
        """Draw a particle of the swarm uniformly.

        In a large swarm, the 32 particles of a block all draw from one other block, which is
        faster.

        Parameters
        ----------
        rng : Random
            The step's random numbers.

        Returns
        -------
        int
            Its index, for `genes` or `best_of`. It may be this particle's own.
        """
        return self.several(rng, 1)[0]

    def several(self, rng: Random, count: int, islands: bool = False) -> list[Any]:
        """Draw some particles for a tournament, each as `anyone` does.

        In a large swarm they all come from one block, so the winner's memory is quicker to read.

        Parameters
        ----------
        rng : Random
            The step's random numbers.
        count : int
            How many to draw. One particle may be drawn twice.
        islands : bool, default False
            Whether, in a large swarm, they come from this particle's own island of 256 at seven
            steps in eight. A CPU is then much faster, if the step reads no other particles.

        Returns
        -------
        list of int
            Their indices.
        """
        large = self.particles > _SCATTERED
        anchor = rng.shared.integer(self.particles)
        if islands:
            start = self.batch.block * 32 & -ISLANDS.size
            near = start + rng.shared.integer(np.minimum(self.particles - start, ISLANDS.size))
            anchor = np.where(Tracer(nodes.STEP) & ISLANDS.period - 1 == 0, anchor, near)
        first = np.where(large, anchor & -32, 0)
        among = np.minimum(self.particles - first, np.where(large, 32, _SCATTERED))
        drawn = [first + rng.integer(among) for _ in range(count)]
        self._on_island.update(who.node for who in drawn if islands)
        return drawn

    def best_of(self, candidates: Iterable[Any], by: str = "value") -> Any:
        """Hold a tournament among some particles.

        Parameters
        ----------
        candidates : iterable of int
            Their indices.
        by : {"value", "best"}, default "value"
            Whether to compare their present values, or the best that each has found.

        Returns
        -------
        int
            The index of the lowest, or of the first among equals.
        """
        scored = [(who, self.peer(who, by)) for who in candidates]
        winner, least = scored[0]
        for who, score in scored[1:]:
            winner, least = np.where(score < least, who, winner), np.minimum(score, least)
        if all(lift(who, INT).node in self._on_island for who, _ in scored):
            self._on_island.add(winner.node)
        return winner

    def genes(self, who: Any, axes: Any = None, of: str = "x") -> Any:
        """Read another particle's point, as it was before this step.

        Parameters
        ----------
        who : int or vector of int
            The particle's index, or an index for each element.
        axes : vector of int, optional
            The elements to read. By default all of them, in order.
        of : {"x", "best x"}, default "x"
            Whether to read its present point or its best one.

        Returns
        -------
        vector
            Those elements.
        """
        index = self.axes if axes is None else axes
        peer = self._in_launch(who)
        return Tracer(nodes.peer(of, self.dtype, nodes.const(self.dim, INT), peer, index.node))
