"""Sums and histograms of a swarm, reduced on its device by a small swarm of surveyors."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms.kernels import EVENTS, VALUE
from swarmscope.algorithms.objective import argument
from swarmscope.analysis.grid import Grid, Histogram
from swarmscope.backends.emitter import LANES
from swarmscope.backends.swarm import Swarm
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import INT, REAL, Kind, Node
from swarmscope.graph.tracer import Tracer, lift

_BLOCKS = {"numba": 16, "opencl": 512}
"""Blocks of surveyors. They are fixed, so that sums do not depend on the number of threads."""
_REALS = nodes.field("reals", REAL, 2)
_WHOLES = nodes.field("wholes", INT, 3 + len(EVENTS))


@dataclass(frozen=True)
class Tally:
    best: float
    leader: int
    """The particle that has the best."""
    mean: float
    finite: int
    diverged: int
    events: dict[str, int]
    """Totals since the run began."""


class Survey:
    def __init__(self, swarm: Swarm, best: Node) -> None:
        self._swarm = swarm
        self._sources = {"value": VALUE, "best": best, **EVENTS}
        self._rounds = -(-swarm.blocks // _BLOCKS[swarm.backend.device.backend])
        self._surveyors = Swarm(swarm.backend, -(-swarm.blocks // self._rounds) * LANES)
        self._surveyors.set({"rounds": self._rounds, "surveyed": swarm.particles})
        self._wrapped = np.zeros((self._surveyors.particles, len(EVENTS)), np.int32)
        self._events = np.zeros(len(EVENTS), np.int64)
        self.longest_gap = 2**30 // self._rounds
        """The most steps between tallies, so that no surveyor's counts wrap twice."""

    def compile(self) -> None:
        self._surveyors.compile(_tally_kernel())
        self._surveyors.compile(_histogram_kernel())

    def tally(self) -> Tally:
        peers = {name: self._swarm.array(field) for name, field in self._sources.items()}
        self._surveyors.run(_tally_kernel(), steps=self._rounds, peers=peers)
        best, shares = self._surveyors.read(_REALS).T
        wholes = self._surveyors.read(_WHOLES)
        self._events += (wholes[:, 3:] - self._wrapped).sum(axis=0)
        self._wrapped = wholes[:, 3:]
        finite, diverged = wholes[:, 1:3].sum(axis=0).tolist()
        winner = best.argmin()
        mean = float((shares.astype(float) / finite).sum()) * self._rounds if finite else math.nan
        events = dict(zip(EVENTS, self._events.tolist(), strict=True))
        return Tally(float(best[winner]), int(wholes[winner, 0]), mean, finite, diverged, events)

    def histogram(self, field: Node, axes: Sequence[int], grid: Grid) -> Histogram:
        """Count the particles by one or two elements of a field."""
        low, high = np.array(grid.low), np.array(grid.high)
        arguments = {"axis": axes, "low": low, "high": high, "bins": grid.bins}
        arguments["cells per unit"] = np.array(grid.bins) / (high - low)
        # One axis is counted as two, of which the second has a single cell.
        self._surveyors.set({**arguments, "length": max(field.length, 1), "second": len(axes) - 1})
        counts = self._surveyors.run(
            _histogram_kernel(),
            steps=self._rounds,
            peers={"source": self._swarm.array(field)},
            cells=math.prod(grid.bins),
        ).reshape(grid.bins)
        return Histogram(grid, counts, self._swarm.particles - int(counts.sum()))


def _whole(name: str, length: int = 0) -> Any:
    return Tracer(nodes.argument(name, INT, length))


def _visit() -> tuple[Any, Any]:
    """The particle that a surveyor sees in this round, and whether there is such a particle."""
    me, surveyed = Tracer(nodes.PARTICLE), _whole("surveyed")
    block = (me >> 5) * _whole("rounds") + Tracer(nodes.STEP)
    particle = block * LANES + (me & (LANES - 1))
    exists = particle < surveyed
    return np.where(exists, particle, 0), exists


def _seen(name: str, kind: Kind = REAL, length: Any = 1, index: Any = 0) -> Any:
    length, index = lift(length, INT).node, lift(index, INT).node
    return Tracer(nodes.peer(name, kind, length, _visit()[0].node, index, aligned=True))


@functools.cache
def _tally_kernel() -> Kernel:
    particle, exists = _visit()
    begun = Tracer(nodes.STEP) > 0
    reals, wholes = Tracer(_REALS), Tracer(_WHOLES)
    value, best = _seen("value"), np.where(exists & (_seen("best") < np.inf), _seen("best"), np.inf)
    keep = begun & (reals[0] <= best)
    finite = exists & (value < np.inf)
    # Dividing first keeps a sum of huge values from overflowing.
    share = np.where(finite, value / _whole("rounds"), 0.0)
    counted = [finite.to(INT), (exists & (value != value)).to(INT)]
    counted += [np.where(exists, _seen(event, INT), 0) for event in EVENTS]
    sums = [np.where(begun, wholes[k + 1], 0) + count for k, count in enumerate(counted)]
    new_reals = [np.where(keep, reals[0], best), np.where(begun, reals[1], 0.0) + share]
    new_wholes = [np.where(keep, wholes[0], particle), *sums]
    return Kernel.of({_REALS: lift(new_reals).node, _WHOLES: lift(new_wholes).node})


@functools.cache
def _histogram_kernel() -> Kernel:
    inside, bins, cells = _visit()[1], _whole("bins", 2), []
    for k in range(2):
        x = _seen("source", REAL, _whole("length"), _whole("axis", 2)[k])
        low = argument("low", 2)[k]
        inside = inside & (x >= low) & (x <= argument("high", 2)[k])
        cell = np.where(inside, (x - low) * argument("cells per unit", 2)[k], 0.0)
        cells.append(lift(np.where(cell < bins[k], cell, bins[k] - 1)).to(INT))
    cell = np.where(_whole("second") > 0, cells[0] * bins[1] + cells[1], cells[0])
    return Kernel((), (lift(np.where(inside, cell, -1)).node,))
