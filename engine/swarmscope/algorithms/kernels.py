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

VALUE, ANCESTOR = nodes.field("value"), nodes.field("ancestor", INT)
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
    memory: dict[str, Node]
    numbers: int
    """How many numbers each particle holds."""


def kernels(algorithm: Algorithm, energy: Energy) -> Kernels:
    closed = np.isfinite(energy.walls)
    walls = "all" if closed.all() else "some" if closed.any() else "none"
    return _kernels(type(algorithm), algorithm.shape, energy.graph, energy.dim, walls)


def setting_arguments(algorithm: Algorithm) -> dict[str, Any]:
    arguments = {}
    for name, declared in algorithm.settings().items():
        value = getattr(algorithm, name)
        arguments[f"setting {name}"] = declared.choices.index(value) if declared.choices else value
    return arguments


@functools.cache
def resampling(dim: int) -> Kernel:
    """Each particle takes the place of its `ANCESTOR`."""
    ancestor = Objective(None, dim, False, "none", Particle(None, None)).peer(Tracer(ANCESTOR))
    return Kernel.of({nodes.field("x", length=dim): ancestor.x.node, VALUE: ancestor.value.node})


@functools.lru_cache(256)
def _kernels(
    kind: type[Algorithm], shape: Any, graph: Node | None, dim: int, walls: str
) -> Kernels:
    algorithm = _with_arguments(kind, shape)
    x, best_x, slope = (nodes.field(name, length=dim) for name in ("x", "best x", "gradient"))
    best, best_x = (VALUE, x) if kind.greedy else (nodes.field("best"), best_x)

    def kernel(particle: Particle, f: Objective) -> Kernel:
        new = {best: f.best.value, best_x: f.best.x} | {x: particle.x, VALUE: particle.value}
        new |= {slope: particle.gradient} if kind.needs_gradient else {}
        new |= {memory[name]: value for name, value in particle.memory.items()}
        new |= {EVENTS[event]: Tracer(EVENTS[event]) + count for event, count in f.events.items()}
        return Kernel.of({field: lift(value).node for field, value in new.items()})

    f = Objective(graph, dim, kind.needs_gradient, walls, Particle(Tracer(x), np.inf))
    first = f.at(Tracer(x))
    first = Particle(first.x, np.where(first.inside, first.value, np.nan), first.slope)
    first = first.remember(**algorithm.memory(first))
    lengths = {name: lift(value).node.length for name, value in first.memory.items()}
    memory = {name: nodes.field(f"memory {name}", length=n) for name, n in lengths.items()}
    begin = kernel(first, f)

    f = Objective(graph, dim, kind.needs_gradient, walls, Particle(Tracer(best_x), Tracer(best)))
    here = Particle(
        Tracer(x),
        Tracer(VALUE),
        Tracer(slope) if kind.needs_gradient else None,
        memory={name: Tracer(field) for name, field in memory.items()},
    )
    *key, era = (Tracer(nodes.argument(name, INT)) for name in ("key 0", "key 1", "era"))
    moved = algorithm.step(here, f, Random(key, era))
    if kind.selective:
        f.events["accepted"] = moved.accepted.to(INT)
    step = kernel(moved, f)

    numbers = sum(max(field.length, 1) for field in step.nodes("field"))
    numbers += (not kind.independent) * (dim + 1)
    return Kernels(begin, step, x, best, best_x, memory, numbers)


class _Choice:
    """A traced setting that is one of some names."""

    def __init__(self, index: Tracer, choices: tuple[str, ...]) -> None:
        self._index, self._choices = index, choices

    def __eq__(self, name: Any) -> Any:
        return self._index == self._choices.index(name)


def _with_arguments(kind: type[Algorithm], shape: Any) -> Algorithm:
    """An algorithm whose settings are kernel arguments, so that changing one compiles nothing."""
    traced: Any = type(kind.__name__, (kind,), {"shape": shape})
    algorithm = object.__new__(traced)
    for name, declared in kind.settings().items():
        value = argument(f"setting {name}")
        algorithm.__dict__[name] = _Choice(value, declared.choices) if declared.choices else value
    return algorithm
