"""Works on the whole swarm in kernels, so that a step need not wait for the host.

A refit is a few kernels, each of which updates a `Table` from the swarm and from the other tables.
The step looks its distribution up in them.
"""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from swarmscope.algorithms.core.algorithm import Algorithm
from swarmscope.algorithms.core.arguments import argument, whole_argument
from swarmscope.algorithms.core.census import Census, ranking
from swarmscope.algorithms.core.objective import Objective
from swarmscope.algorithms.core.peers import BatchIndex
from swarmscope.algorithms.core.settings import known
from swarmscope.algorithms.core.tables import BLOCK, Column, Rows, Stage, Table
from swarmscope.graph import node as nodes
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT, REAL, DType, Node
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.spaces.moves import divided

MOST_RANKED = 1024
"""A kernel ranks a particle by comparing it with every other. The host ranks a larger swarm."""
_SHUFFLE = 0x9E3779B9
"""Ties go by an index times this, so that they favour no part of a given start."""
_STREAM = -2
"""Of the random numbers. No step draws from it."""


class HostView(NamedTuple):
    """What a `HostStage` knows of one repeat."""

    read: Callable[[str], np.ndarray]
    """Copies a column of a table or of the particles."""
    particles: int
    ranked: int
    elapsed: int
    rng: np.random.Generator
    shared: dict[str, Any]


class HostStage(NamedTuple):
    """A stage in which the host fills in a table, since a kernel would be slower at that size."""

    table: Table
    columns: Callable[[HostView], dict[str, np.ndarray]]
    """Gives the first rows of some columns."""


class Sample(NamedTuple):
    """A particle as `Generation.total` sees it. Every attribute is traced."""

    x: Any
    value: Any
    """It is inf in place of NaN."""
    rank: Any


class Generation:
    """The swarm between two steps, as `RefittedAlgorithm.refit` receives it.

    Attributes
    ----------
    worker : traced int
        The number of the row that an update calculates.
    elapsed : traced number
        The steps since the start, or since f last changed.
    depth : int
        The algorithm's `depth`.
    large : bool
        Whether the swarm has more particles than the algorithm's `large_above`.
    discrete : bool
        Whether the points are.
    """

    def __init__(self, dim: int, depth: int, large: bool, repeated: bool, discrete: bool) -> None:
        self.dim, self.depth, self.large, self.discrete = dim, depth, large, discrete
        self.widths = argument("widths", dim)
        self.particles, self.ranked = whole_argument("particles"), whole_argument("ranked")
        self.elapsed = Tracer(nodes.STEP) - argument("began")
        self.batch = BatchIndex(repeated, "workers")
        self.worker, self.rng = self.batch.particle, self.batch.random(stream=_STREAM).shared
        self.stages: list[Stage | HostStage] = []
        self.fields: dict[str, Node] = {}
        """The particles' fields that the stages read."""

    def table(self, rows: Rows = int, /, **examples: Any) -> Table:
        """A new table, by default with a row for each particle. `examples` declare its columns."""
        return Table(rows, self.batch, self.stages).declare(**examples)

    def column(self, name: str, length: int = 0) -> Column:
        """A real field of the particles, such as "x", "value" or "memory noise"."""
        return Column(self.fields.setdefault(name, nodes.field(name, REAL, length)), self.batch)

    def read(self, column: Column, particle: Any = None, element: Any = None) -> Any:
        """Read a column that has a row for each particle, quicker than by indexing it.

        The workers of a block must read one whole block, in order. By default, each reads the row
        with its own number.
        """
        field, number = column.field, self.worker if particle is None else particle
        who = self.batch.repeat * ((self.particles + BLOCK - 1) & -BLOCK) + number
        whole = Tracer(nodes.iota(field.length)) if field.length else 0
        index = lift(whole if element is None else element, INT).node
        length = nodes.const(field.length or 1, INT)
        return Tracer(nodes.peer(field.detail, field.dtype, length, who.node, index, aligned=True))

    def ranks(self, values: Column, depth: Column | None = None, order: bool = False) -> Table:
        """Rank a column that has a row for each particle, from 0 for the lowest. NaN counts as inf.

        Parameters
        ----------
        values : Column
            Of numbers, or of vectors.
        depth : Column, optional
            Its first row says how many elements of each vector count.
        order : bool, default False
            Whether to list the particles too.

        Returns
        -------
        Table
            Its column "rank" is like `values`, and "order" has the particle of each rank, plus
            `particles` times the element. Only the ranks below `ranked` times the depth are sure
            to be exact.
        """
        table = self.table(rank=np.zeros(values.field.length or (), int))
        used = depth[0] if depth else 1
        if self.large:
            self.stages.append(HostStage(table, functools.partial(_ranks, values, depth, order)))
            return table.declare(order=0) if order else table

        def turn(particle: Any, k: Any) -> Any:
            return (k * self.particles + particle + Tracer(nodes.STEP)) * _SHUFFLE

        def rank(k: Any) -> Any:
            own = ordered(self.read(values, element=k))

            def add(particle: Any, j: Any, count: Any) -> list[Any]:
                other = ordered(values[particle, j])
                wins_tie = (other == own) & (turn(particle, j) < turn(self.worker, k))
                return [count + ((other < own) | wins_tie).to(INT)]

            return _nested(self.particles, used, [lift(0, INT)], add)[0]

        def find(particle: Any, k: Any, found: Any) -> list[Any]:
            own = table.column("rank")[particle, k] == self.worker
            return [np.where(own, k * self.particles + particle, found)]

        if depth:
            table.update_elements("rank", used, rank)
        else:
            table.update(rank=rank(0))
        if order:
            table.update(order=_nested(self.particles, used, [lift(0, INT)], find)[0])
        return table

    def total(self, terms: Callable[[Sample], Any]) -> Any:
        """The sum over the particles of a traced vector.

        Each worker adds up its share of them, and the kernel that uses the sum adds up the shares.
        """
        x, value, rank = self.column("x", self.dim), self.column("value"), self._rank
        lane, blocks = self.worker & BLOCK - 1, whole_argument("summing blocks")
        rounds = divided(self.particles + blocks * BLOCK - 1, blocks * BLOCK)[0]

        def sample(particle: Any) -> Sample:
            point, height, place = (self.read(each, particle) for each in (x, value, rank))
            return Sample(np.nan_to_num(point), ordered(height), place)

        def add_particle(turn: Any, total: Any) -> list[Any]:
            particle = (self.batch.block * rounds + turn) * BLOCK + lane
            each = sample(np.where(particle - lane < self.particles, particle, lane))
            return [total + np.where(particle < self.particles, terms(each), 0.0)]

        zeros, name = np.zeros(lift(terms(sample(lane))).size), f"shares {len(self.stages)}"
        table = self.table(lambda particles: counts(particles)["summing blocks"] * BLOCK)
        shares = table.update(**{name: repeat(rounds, [zeros], add_particle)[0]}).column(name)

        def add_worker(worker: Any, total: Any) -> list[Any]:
            return [total + shares[worker]]

        return repeat(blocks * BLOCK, [zeros], add_worker)[0]

    def totals(
        self, rows: int, depth: Any, terms: Callable[..., dict[str, Any]], among: Any = None
    ) -> Table:
        """A table of sums over the particles, such as a covariance matrix.

        `terms(row, particle, k)` gives each column's term, for each k below `depth`. `among`
        limits the sums to so many of the first particles.
        """
        among = self.particles if among is None else among
        zero, padded = lift(0, INT), -(-rows // BLOCK) * BLOCK
        like = {name: lift(term) for name, term in terms(zero, zero, zero).items()}
        zeros = [lift(np.zeros(each.shape)).to(each.element_type) for each in like.values()]

        def summed(row: Any, first: Any, count: Any) -> list[Any]:
            def add(particle: Any, k: Any, *totals: Any) -> list[Any]:
                new = terms(np.minimum(row, rows - 1), first + particle, k).values()
                return [total + term for total, term in zip(totals, new, strict=True)]

            return _nested(count, depth, zeros, add)

        if not self.large:
            sums = summed(self.worker, 0, among)
            return self.table(rows).update(**dict(zip(like, sums, strict=True)))
        count = whole_argument("shares")
        size = divided(among + count - 1, count)[0]
        share = divided(self.batch.block, lift(padded // BLOCK, INT))[0]
        first, names = share * size, [f"shares of {name}" for name in like]
        parts = summed(self.worker - share * padded, first, np.minimum(among - first, size))
        shares = self.table(lambda particles: counts(particles)["shares"] * padded)
        shares.update(**dict(zip(names, parts, strict=True)))

        def add_share(k: Any, *totals: Any) -> list[Any]:
            new = (shares.column(name)[k * padded + self.worker] for name in names)
            return [total + part for total, part in zip(totals, new, strict=True)]

        return self.table(rows).update(
            **dict(zip(like, repeat(count, zeros, add_share), strict=True))
        )

    def lowest(self, values: Column) -> Any:
        """The particle whose number in a column is lowest, or the first among equals.

        Each worker finds it among its share, and the kernel that uses it compares the workers'.
        """
        workers = whole_argument("summing blocks") * BLOCK

        def lower(who: Any, value: Any, leader: Any, least: Any) -> list[Any]:
            wins = (value < least) | ((value == least) & (who < leader))
            return [np.where(wins, who, leader), np.where(wins, value, least)]

        def visit(turn: Any, *best: Any) -> list[Any]:
            who = turn * workers + self.worker
            exists = who < self.particles
            read = np.where(who - (who & BLOCK - 1) < self.particles, who, who & BLOCK - 1)
            return lower(who, np.where(exists, self.read(values, read), np.nan), *best)

        none, rounds = (
            [lift(0, INT), lift(np.inf)],
            divided(self.particles + workers - 1, workers)[0],
        )
        names = [f"{name} {len(self.stages)}" for name in ("leaders", "lowest")]
        table = self.table(lambda particles: counts(particles)["summing blocks"] * BLOCK)
        table.update(**dict(zip(names, repeat(rounds, none, visit), strict=True)))
        leaders, lowest = map(table.column, names)
        return repeat(workers, none, lambda k, *best: lower(leaders[k], lowest[k], *best))[0]

    def any_point(self) -> Any:
        """The position of one of the particles, with 0 for NaN."""
        return np.nan_to_num(self.column("x", self.dim)[0])

    @functools.cached_property
    def _rank(self) -> Column:
        return self.ranks(self.column("value")).column("rank")


def counts(particles: int) -> dict[str, int]:
    """The kernel arguments that say among how many workers a sum over the swarm is divided.

    They grow as a root, since one worker then adds up the shares.
    """
    root = math.sqrt(particles)
    return {"summing blocks": math.ceil(root / (2 * BLOCK)), "shares": math.ceil(root / 8)}


def ordered(value: Any) -> Any:
    """A traced value with inf in place of NaN."""
    return np.where(value == value, value, np.inf)


def _ranks(column: Column, depth: Column | None, order: bool, host: HostView) -> dict[str, Any]:
    """The columns of `Generation.ranks`, by sorting."""
    values = host.read(column.field.detail).reshape(host.particles, -1)
    used = host.read(depth.field.detail)[0] if depth else 1
    best = ranking(values[:, :used].T.ravel(), used * host.ranked, host.rng)
    ranks = np.full(values.size, len(best), np.int32)
    ranks[best] = np.arange(len(best))
    found = {"rank": ranks.reshape(-1, host.particles).T}
    return found | ({"order": best[: host.particles]} if order else {})


def _nested(inner: Any, outer: Any, state: list[Any], advance: Callable[..., Any]) -> list[Any]:
    """Two loops, in which `advance` gets the inner counter, the outer one and the state."""
    return repeat(
        outer, state, lambda k, *state: repeat(inner, state, lambda j, *now: advance(j, k, *now))
    )


@dataclass(frozen=True, kw_only=True)
class RefittedAlgorithm(Algorithm):
    """The base of algorithms that `refit` some tables to the swarm before each step.

    One that `resamples` refits only once its `regroup` has left a "request" in the shared state.
    The column "ancestor" then says which particle each one copies.
    """

    independent = False
    large_above: ClassVar[int] = MOST_RANKED
    """The refit of a swarm of more particles is traced as `large`."""
    vectors: ClassVar[int] = 0
    """How many vectors of reals its tables hold for each particle, which must fit in memory too."""

    @abstractmethod
    def refit(self, swarm: Generation) -> None:
        """Trace the tables' updates. What they hold means nothing while `swarm.elapsed` is 0."""

    def ranked(self) -> int:
        """How many of the best particles `refit` needs the ranks of."""
        return known(self.particles)

    def depth(self, particles: int, dim: int) -> int:
        """The most steps whose samples one generation holds."""
        return 1

    def elite(self, census: Census) -> np.ndarray | None:
        """The points that counted most in a refit, for the window to draw before the step."""
        return None

    @staticmethod
    def column(name: str, f: Objective, length: int = 0, dtype: DType = REAL) -> Column:
        """A column of one of the tables, as `step` reads it."""
        return Column(nodes.field(name, dtype, length), f.batch)
