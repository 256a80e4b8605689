"""An algorithm and an energy as two kernels, with the fields and arguments that they use."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms.algorithm import Algorithm
from swarmscope.algorithms.objective import Objective, Particle, argument
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import INT, Node
from swarmscope.graph.random import Random
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.problems.energy import Energy

VALUE = nodes.field("value")
EVENTS = {name: nodes.field(name, INT) for name in ("accepted", "not finite", "overshot")}
"""Each particle's running counts. They wrap, so only their differences have meaning."""


@dataclass(frozen=True)
class Kernels:
    begin: Kernel
    """Evaluates each particle where it is, and makes that its best."""
    step: Kernel
    x: Node
    best: Node
    best_x: Node
    memory: dict[Node, float]
    numbers: int
    """How many numbers each particle holds."""


def kernels(algorithm: Algorithm, energy: Energy) -> Kernels:
    closed = np.isfinite(energy.walls)
    walls = "all" if closed.all() else "some" if closed.any() else "none"
    return _kernels(type(algorithm), energy.graph, energy.dim, walls)


def setting_arguments(algorithm: Algorithm) -> dict[str, Any]:
    return {f"setting {name}": getattr(algorithm, name) for name in algorithm.settings()}


@functools.lru_cache(128)
def _kernels(kind: type[Algorithm], graph: Node | None, dim: int, walls: str) -> Kernels:
    x, best_x, slope = (nodes.field(name, length=dim) for name in ("x", "best x", "gradient"))
    best, best_x = (VALUE, x) if kind.greedy else (nodes.field("best"), best_x)
    memory = {name: nodes.field(f"memory {name}") for name in kind.memory}

    def kernel(particle: Particle, record: Particle, f: Objective) -> Kernel:
        new = {best: record.value, best_x: record.x} | {x: particle.x, VALUE: particle.value}
        new |= {slope: particle.gradient} if kind.needs_gradient else {}
        new |= {memory[name]: value for name, value in particle.memory.items()}
        for event, count in f.events.items():
            if event != "accepted" or kind.selective:
                new[EVENTS[event]] = Tracer(EVENTS[event]) + count
        return Kernel.of({field: lift(value).node for field, value in new.items()})

    f = Objective(graph, dim, kind.needs_gradient, walls)
    first = f.at(Tracer(x))
    value = np.where(first.inside, first.value, np.nan)
    begin = kernel(Particle(first.x, value, first.slope), first, f)

    f = Objective(graph, dim, kind.needs_gradient, walls)
    here = Particle(
        Tracer(x),
        Tracer(VALUE),
        Tracer(slope) if kind.needs_gradient else None,
        memory={name: Tracer(field) for name, field in memory.items()},
    )
    *key, era = (Tracer(nodes.argument(name, INT)) for name in ("key 0", "key 1", "era"))
    moved = _with_arguments(kind).step(here, f, Random(key, era))
    record = functools.reduce(_better, f.evaluated, Particle(Tracer(best_x), Tracer(best)))
    step = kernel(moved, record, f)

    numbers = sum(max(field.length, 1) for field in step.nodes("field"))
    numbers += (not kind.independent) * (dim + 1)
    first_values = {memory[name]: value for name, value in kind.memory.items()}
    return Kernels(begin, step, x, best, best_x, first_values, numbers)


def _with_arguments(kind: type[Algorithm]) -> Algorithm:
    """An algorithm whose settings are kernel arguments, so that changing one compiles nothing."""
    algorithm = object.__new__(kind)
    for name in kind.settings():
        object.__setattr__(algorithm, name, argument(f"setting {name}"))
    return algorithm


def _better(old: Particle, new: Particle) -> Particle:
    improves = new.value < old.value
    return Particle(np.where(improves, new.x, old.x), np.where(improves, new.value, old.value))
