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

VALUE, BEST = nodes.field("value"), nodes.field("best")
EVENTS = {name: nodes.field(name, INT) for name in ("accepted", "not finite", "overshot")}
"""Each particle's running counts. They wrap, so only their differences have meaning."""


@dataclass(frozen=True)
class Kernels:
    begin: Kernel
    """Evaluates each particle where it is, and makes that its best."""
    step: Kernel
    x: Node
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
    memory = {name: nodes.field(f"memory {name}") for name in kind.memory}
    objective = functools.partial(Objective, graph, dim, kind.needs_gradient, walls)

    def updates(particle: Particle, f: Objective) -> dict[Node, Any]:
        new = {x: particle.x, VALUE: particle.value}
        new |= {slope: particle.gradient} if kind.needs_gradient else {}
        new |= {memory[name]: value for name, value in particle.memory.items()}
        return new | {EVENTS[name]: Tracer(EVENTS[name]) + n for name, n in f.events.items()}

    f = objective()
    first = f.at(Tracer(x))
    begin = updates(first, f) | {BEST: first.value, best_x: first.x}
    begin[VALUE] = np.where(first.inside, first.value, np.nan)
    begin |= {slope: first.slope} if kind.needs_gradient else {}

    f, traced = objective(), object.__new__(kind)
    for name in kind.settings():
        object.__setattr__(traced, name, argument(f"setting {name}"))
    here = Particle(
        Tracer(x),
        Tracer(VALUE),
        Tracer(slope) if kind.needs_gradient else None,
        memory={name: Tracer(field) for name, field in memory.items()},
    )
    *key, era = (Tracer(nodes.argument(name, INT)) for name in ("key 0", "key 1", "era"))
    step = updates(traced.step(here, f, Random(key, era)), f)
    best: Any = Particle(Tracer(best_x), Tracer(BEST))
    for there in f.evaluated:
        better = there.value < best.value
        best = Particle(
            np.where(better, there.x, best.x), np.where(better, there.value, best.value)
        )
    step |= {BEST: best.value, best_x: best.x}

    both = [Kernel.of({old: lift(new).node for old, new in u.items()}) for u in (begin, step)]
    numbers = sum(max(field.length, 1) for field in both[1].nodes("field"))
    numbers += (not kind.independent) * (dim + 1)
    first_values = {memory[name]: value for name, value in kind.memory.items()}
    return Kernels(both[0], both[1], x, best_x, first_values, numbers)
