"""Sums and histograms of a swarm, computed on its device by a small second swarm of workers."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms.core.arguments import argument, whole_argument
from swarmscope.algorithms.core.fields import EVENTS, VALUE
from swarmscope.analysis.grid import Grid, Histogram
from swarmscope.backends.backend import Backend, Later, Pieces
from swarmscope.backends.emitter import LANES
from swarmscope.backends.swarm import Swarm
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import INT, REAL, DType, Node
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.spaces.moves import divided

_BLOCKS = {"numba": 16, "opencl": 2048}
"""The most blocks of workers. They do not follow the number of threads, so that no sum does."""
_FEWEST_CPU_ROUNDS = 256
"""The host reads every worker's sums, which takes it as long as so many rounds take the worker."""
_COMBINING_BLOCKS = 32
"""More blocks of workers are themselves reduced, because their sums are slow to read."""
_SCATTER = 40503
"""Takes a cell to its counter. On a GPU, busy counters that are neighbours wait for each other."""
_TURN = Tracer(nodes.STEP)
_REALS = nodes.field("reals", REAL, 2)
_WHOLES = nodes.field("wholes", INT, 3 + len(EVENTS))
_SUMS = _REALS, _WHOLES


@dataclass(frozen=True)
class SwarmStats:
    """Totals over the first repeat's particles. `best` and `mean` are energies, to be minimised."""

    best: float
    leader: int
    """The first particle that has the best."""
    mean: float
    finite: int
    diverged: int
    events: dict[str, int]
    """Totals since the run began."""


class Reducer:
    """Reduces a swarm to `SwarmStats` and histograms, without copying it from its device.

    Each worker visits a share of the particles, one in each round. If there are many workers, a few
    combiners add up their sums in the same way.
    """

    def __init__(self, swarm: Swarm, best: Node, ceiling: float = math.inf) -> None:
        """Energies from the `ceiling` up count as infinite."""
        self._swarm = swarm
        self._sources = {"value": VALUE, "best": best, **EVENTS}
        blocks = _BLOCKS[swarm.backend.device.backend]
        if swarm.backend.device.backend == "numba":
            blocks = min(blocks, -(-swarm.particles // (LANES * _FEWEST_CPU_ROUNDS)))
        self._workers, self._rounds = _workers_for(swarm, blocks)
        self._workers.set({"ceiling": ceiling})
        self._combiners, self._combining_rounds = self._workers, 1
        if self._workers.blocks > _COMBINING_BLOCKS:
            self._combiners, self._combining_rounds = _workers_for(self._workers, _COMBINING_BLOCKS)
        crowded = swarm.backend.device.backend == "opencl" and self._rounds > 1
        self._stride = _SCATTER if crowded else 1
        self._asked: object = None
        self._wrapped = np.zeros((1, len(EVENTS), self._combiners.particles), np.int32)
        self._queued: list[tuple[Later, Later, list[SwarmStats]]] = []
        """Sums that are still to be added up, each with the place for its result."""
        self._events = np.zeros(len(EVENTS), np.int64)
        self.longest_gap = 2**30 // self._rounds // self._combining_rounds
        """The most steps between calls of `stats`, so that no worker's counts wrap twice."""

    def compile(self, discrete: bool) -> None:
        """Compile the kernels now, so that the first frame does not wait for them."""
        if discrete:
            self._workers.compile(_marginals_kernel())
        if self._combining_rounds > 1:
            self._combiners.compile(_combining_kernel())
        self._workers.compile(_stats_kernel())
        self._workers.compile(_histogram_kernel())

    def convert(self, backend: Backend) -> None:
        """Take the swarm, and the swarms that reduce it, to another precision."""
        for swarm in {self._swarm, self._workers, self._combiners}:
            swarm.convert(backend)

    def stats(self) -> SwarmStats:
        """The statistics now."""
        return self.stats_later()()

    def stats_later(self) -> Callable[[], SwarmStats]:
        """Queue the reduction of the swarm as it is now. Do so at least every `longest_gap`."""
        peers = {name: self._swarm.array(field) for name, field in self._sources.items()}
        self._workers.run(_stats_kernel(), steps=self._rounds, peers=peers)
        if self._combining_rounds > 1:
            peers = {f"partial {sums.detail}": self._workers.array(sums) for sums in _SUMS}
            self._combiners.run(_combining_kernel(), steps=self._combining_rounds, peers=peers)
        read, found = self._swarm.backend.read_later, list[SwarmStats]()
        reals, wholes = (read(a, Pieces(0, a.size)) for a in map(self._combiners.array, _SUMS))
        self._queued.append((reals, wholes, found))

        def stats() -> SwarmStats:
            if not found:
                self._add_up()
            return found[0]

        return stats

    def _add_up(self) -> None:
        """Make statistics of all the queued sums together."""
        *reads, places = zip(*self._queued, strict=True)
        rows = len(places)
        reals, wholes = (
            np.array([read() for read in each])
            .reshape(rows, -1, sums.length, LANES)
            .swapaxes(1, 2)
            .reshape(rows, sums.length, -1)
            for each, sums in zip(reads, _SUMS, strict=True)
        )
        wrapped = np.concatenate([self._wrapped, wholes[:, 3:]])
        events = self._events + (wrapped[1:] - wrapped[:-1]).sum(axis=2).cumsum(axis=0)
        self._queued, self._wrapped, self._events = [], wrapped[-1:], events[-1]
        finite, diverged = wholes[:, 1:3].sum(axis=2).T
        bests = reals[:, 0].min(axis=1)
        leaders = np.where(reals[:, 0] == bests[:, None], wholes[:, 0], 2**31 - 1).min(axis=1)
        means = (reals[:, 1].astype(float) / np.maximum(finite, 1)[:, None]).sum(axis=1)
        means = np.where(finite, means * (self._rounds * self._combining_rounds), np.nan)
        columns = bests, leaders, means, finite, diverged, events
        for place, *totals, counts in zip(places, *(c.tolist() for c in columns), strict=True):
            place.append(SwarmStats(*totals, dict(zip(EVENTS, counts, strict=True))))  # type: ignore[call-arg]

    def histogram(self, field: Node, axes: Sequence[int], grid: Grid) -> Histogram:
        """Count the particles by one or two elements of a field."""
        return self.histogram_later(field, axes, grid)()

    def histogram_later(
        self, field: Node, axes: Sequence[int], grid: Grid
    ) -> Callable[[], Histogram]:
        """Queue the counting of a `histogram`."""
        cells = math.prod(grid.bins)
        counters = 1 << (cells - 1).bit_length()
        # Setting any argument has every kernel here pack and send all of its own again.
        if (asked := (field, tuple(axes), grid)) != self._asked:
            self._asked, low, high = asked, np.array(grid.low), np.array(grid.high)
            arguments: dict[str, Any] = {"axis": axes, "low": low, "high": high, "bins": grid.bins}
            arguments["cells per unit"] = np.array(grid.bins) / (high - low)
            # One axis is counted as two, of which the second has a single cell.
            arguments |= {"length": max(field.length, 1), "second": len(axes) - 1}
            self._workers.set(arguments | {"stride": self._stride, "last counter": counters - 1})
        found = self._counted(_histogram_kernel(), field, self._rounds, counters)
        return functools.partial(_histogram, found, grid, self._stride > 1, self._swarm.particles)

    def marginals(self, field: Node, grid: Grid) -> Histogram:
        """Count each element of each particle's whole numbers, by its place and its value."""
        self._asked, per_unit = None, np.array(grid.bins) / (np.array(grid.high) - grid.low)
        self._workers.set({"length": field.length, "bins": grid.bins, "cells per unit": per_unit})
        steps, cells = self._rounds * field.length, math.prod(grid.bins)
        counts = self._counted(_marginals_kernel(), field, steps, cells)()
        return Histogram(grid, counts.reshape(grid.bins).copy(), 0)

    def _counted(self, kernel: Kernel, field: Node, steps: int, cells: int) -> Later:
        backend, peers = self._swarm.backend, {"source": self._swarm.array(field)}
        counts = backend.zeros(cells, INT.numpy())
        self._workers.run(kernel, steps=steps, peers=peers, counts=counts)
        return backend.read_later(counts, Pieces(0, cells))


def _histogram(found: Later, grid: Grid, scattered: bool, particles: int) -> Histogram:
    cells, counters = math.prod(grid.bins), found()
    places = _scattered(cells, len(counters)) if scattered else slice(cells)
    counts = counters[places].reshape(grid.bins).copy()
    return Histogram(grid, counts, particles - int(counts.sum()))


def _workers_for(swarm: Swarm, blocks: int) -> tuple[Swarm, int]:
    """At most so many blocks of workers, and the rounds in which they visit the first repeat."""
    seen = swarm.blocks // swarm.repeats
    rounds = -(-seen // blocks)
    workers = Swarm(swarm.backend, -(-seen // rounds) * LANES)
    workers.set({"rounds": rounds, "reduced": swarm.particles})
    return workers, rounds


@functools.lru_cache(8)
def _scattered(cells: int, counters: int) -> np.ndarray:
    return np.arange(cells) * _SCATTER % counters


def _visit(turn: Any = _TURN) -> tuple[Any, Any]:
    """The particle that a worker visits in this round, and whether there is such a particle."""
    me, reduced = Tracer(nodes.PARTICLE), whole_argument("reduced")
    block = (me >> 5) * whole_argument("rounds") + turn
    particle = block * LANES + (me & (LANES - 1))
    exists = particle < reduced
    return np.where(exists, particle, 0), exists


def _seen(name: str, kind: DType = REAL, length: Any = 1, index: Any = 0, turn: Any = _TURN) -> Any:
    """An element of a field of the particle that a worker visits."""
    length, index = lift(length, INT).node, lift(index, INT).node
    return Tracer(nodes.peer(name, kind, length, _visit(turn)[0].node, index, aligned=True))


@functools.cache
def _stats_kernel() -> Kernel:
    value, best, ceiling = _seen("value"), _seen("best"), argument("ceiling")
    best = np.where(best < ceiling, best, np.inf)
    counted = [(value < ceiling).to(INT), (value != value).to(INT)]
    counted += [_seen(event, INT) for event in EVENTS]
    return _summing(best, _visit()[0], np.where(value < ceiling, value, 0.0), counted)


@functools.cache
def _combining_kernel() -> Kernel:
    best, share = (_seen("partial reals", REAL, 2, k) for k in range(2))
    size = _WHOLES.length
    leader, *counted = (_seen("partial wholes", INT, size, k) for k in range(size))
    return _summing(best, leader, share, counted)


def _summing(best: Any, leader: Any, value: Any, counted: Sequence[Any]) -> Kernel:
    """Keep the least `best` with its `leader`, the mean of `value` and the sums of `counted`."""
    exists, begun = _visit()[1], Tracer(nodes.STEP) > 0
    reals, wholes = Tracer(_REALS), Tracer(_WHOLES)
    best = np.where(exists & (best < np.inf), best, np.inf)
    keep = begun & ((reals[0] < best) | ((reals[0] == best) & (wholes[0] <= leader)))
    # Dividing first keeps a sum of huge values from overflowing.
    share = np.where(exists, value / whole_argument("rounds"), 0.0)
    counted = [np.where(exists, count, 0) for count in counted]
    sums = [np.where(begun, wholes[k + 1], 0) + count for k, count in enumerate(counted)]
    new_reals = [np.where(keep, reals[0], best), np.where(begun, reals[1], 0.0) + share]
    new_wholes = [np.where(keep, wholes[0], leader), *sums]
    return Kernel.of({_REALS: lift(new_reals).node, _WHOLES: lift(new_wholes).node})


@functools.cache
def _histogram_kernel() -> Kernel:
    inside, bins, cells = _visit()[1], whole_argument("bins", 2), []
    for k in range(2):
        x = _seen("source", REAL, whole_argument("length"), whole_argument("axis", 2)[k])
        low = argument("low", 2)[k]
        inside = inside & (x >= low) & (x <= argument("high", 2)[k])
        cell = np.where(inside, (x - low) * argument("cells per unit", 2)[k], 0.0)
        cells.append(lift(np.where(cell < bins[k], cell, bins[k] - 1)).to(INT))
    cell = np.where(whole_argument("second") > 0, cells[0] * bins[1] + cells[1], cells[0])
    counter = (cell * whole_argument("stride")) & whole_argument("last counter")
    return Kernel((), (lift(np.where(inside, counter, -1)).node,))


@functools.cache
def _marginals_kernel() -> Kernel:
    turn, place = divided(_TURN, whole_argument("length"))
    both = place, _seen("source", INT, whole_argument("length"), place, turn)
    bins, per_unit = whole_argument("bins", 2), argument("cells per unit", 2)
    row, column = (
        np.minimum(((v + 0.5) * per_unit[k]).to(INT), bins[k] - 1) for k, v in enumerate(both)
    )
    return Kernel((), (lift(np.where(_visit(turn)[1], row * bins[1] + column, -1)).node,))
