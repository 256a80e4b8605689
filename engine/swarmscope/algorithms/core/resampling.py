"""Systematic resampling: of some weights on the host, and of a large swarm in kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from swarmscope.algorithms.core.refitting import Generation
from swarmscope.algorithms.core.tables import BLOCK, Column
from swarmscope.graph import node as nodes
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.spaces.moves import divided

_NEARLY = 1 - 2e-7
"""A float32 times this is below itself."""


def ancestors_of(weights: np.ndarray, offset: float) -> np.ndarray:
    """For each i, the particle at the share (i + offset)/n of the n weights' running sum."""
    ends = np.cumsum(weights)
    return ends.searchsorted(
        (np.arange(len(ends)) + offset) * (_NEARLY * ends[-1] / len(ends)), "right"
    )


def traced_ancestor(swarm: Generation, weight: Callable[[Any], Any], offset: Any) -> Any:
    """The worker's element of `ancestors_of`, where `weight(particles)` gives the weights.

    The running sum is kept in three levels: within groups of 32 particles, within 32 groups, and
    before each of those.
    """
    fine, count = _running_sums(swarm, 1, weight, swarm.particles)
    coarse, count = _running_sums(swarm, 2, lambda groups: fine[groups, BLOCK - 1], count)

    def add(k: Any, before: Any, total: Any) -> list[Any]:
        return [np.where(k == swarm.worker, total, before), total + coarse[k, BLOCK - 1]]

    before, total = repeat(count, [0.0, 0.0], add)
    top = swarm.table(lambda n: -(-n // BLOCK**2)).update(before=before, total=total)
    starts = top.column("before")
    rest = np.minimum((swarm.worker + offset) / swarm.particles, _NEARLY) * top["total"]

    def halve(_: Any, low: Any, size: Any) -> list[Any]:
        middle = low + (size >> 1)
        return [np.where(starts[middle] <= rest, middle, low), size - (size >> 1)]

    place = repeat(32, [lift(0, INT), count], halve, lambda _, size: size > 1)[0]
    rest -= starts[place]
    for ends in coarse, fine:
        place, rest = _within(ends, place, rest)
    return np.minimum(place, swarm.particles - 1)


def _running_sums(
    swarm: Generation, level: int, term: Callable[[Any], Any], count: Any
) -> tuple[Column, Any]:
    """The running sums within each group of 32 of so many terms, and the number of groups."""
    places, name = swarm.worker * BLOCK + Tracer(nodes.iota(BLOCK)), f"running sums {level}"
    sums = np.cumsum(np.where(places < count, term(np.minimum(places, count - 1)), 0.0))
    table = swarm.table(lambda n: -(-n // BLOCK**level)).update(**{name: sums})
    return table.column(name), divided(count + BLOCK - 1, lift(BLOCK, INT))[0]


def _within(ends: Column, group: Any, rest: Any) -> tuple[Any, Any]:
    """The term of a group at which its running sum passes `rest`, and what is left there."""
    rest = np.minimum(rest, _NEARLY * ends[group, BLOCK - 1])

    def halve(k: Any, passed: Any, before: Any) -> list[Any]:
        more = passed + (lift(BLOCK // 2, INT) >> k)
        end = ends[group, more - 1]
        return [np.where(end <= rest, more, passed), np.where(end <= rest, end, before)]

    passed, before = repeat(BLOCK.bit_length() - 1, [lift(0, INT), 0.0], halve)
    return group * BLOCK + passed, rest - before
