"""Traces an algorithm on a problem into kernels."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from swarmscope.algorithms.core.algorithm import Algorithm
from swarmscope.algorithms.core.annotations import Annotation
from swarmscope.algorithms.core.arguments import argument
from swarmscope.algorithms.core.constraints import KernelConstraints
from swarmscope.algorithms.core.counting import KernelCount, StaticCount
from swarmscope.algorithms.core.discrete import DiscreteObjective, InPlaceObjective, sums_field
from swarmscope.algorithms.core.fields import ANCESTOR, BEST, EVENTS, VALUE
from swarmscope.algorithms.core.objective import KernelSpec, Objective, Particle
from swarmscope.algorithms.core.peers import ISLANDS, BatchIndex
from swarmscope.algorithms.core.refitting import Generation, RefittedAlgorithm
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import INT, REAL, Node
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.problems.energy import AnyEnergy
from swarmscope.problems.guide import Guide


@dataclass(frozen=True)
class Kernels:
    """An algorithm's two kernels for one problem, and the particle fields that they use."""

    begin: Kernel
    """Evaluates each particle where it is, and makes that its best."""
    step: Kernel
    x: Node
    best: Node
    best_x: Node
    state: dict[str, Node]
    """What a copy of a particle takes over: "x", "value", any "gradient", and its memory."""
    numbers: int
    """How many numbers each particle holds."""
    in_place: bool
    """Whether the step changes its point in place, as `InPlaceObjective` does."""
    shown: tuple[Annotation, ...]
    """The values that the step has named through `f.show`."""
    step_cost: int | None
    """A particle's evaluations in each step, if tracing shows that the number is fixed."""
    counted: bool
    """Whether the kernel counts the evaluations, since their number is not known in advance."""

    def evaluations(self, algorithm: Algorithm, steps: int) -> int:
        """A particle's evaluations in its first steps. It is an estimate if they are `counted`."""
        return steps * self.step_cost if self.step_cost else algorithm.evaluations(steps)

    def best_point(self, read: Callable[[Node], np.ndarray]) -> np.ndarray:
        """A particle's best point, given a function that reads one of that particle's fields."""
        if not self.in_place:
            return read(self.best_x)
        x, saved, stamps = map(read, InPlaceObjective.fields(self.x.length))
        return np.where(stamps == read(InPlaceObjective.VERSION), saved, x)


def kernels(
    algorithm: Algorithm, energy: AnyEnergy, repeated: bool = False, guide: Guide | None = None
) -> Kernels:
    """Trace an algorithm's `begin` and `step`, or reuse the kernels of an earlier trace.

    With `repeated`, several repeats of a run can share a launch.
    """
    closed, instance = np.isfinite(energy.bounds), energy.instance
    constraints = None
    if (region := energy.region) and region.graph:
        searching = not algorithm.samples
        euclidean = searching and algorithm.needs_gradient and not algorithm.steps_in_widths
        constraints = KernelConstraints(
            region.graph, region.rows.equality, searching, searching, euclidean
        )
    spec = KernelSpec(
        None if energy.black_box else energy.unconstrained.graph,
        energy.dim,
        bounds="all" if closed.all() else "some" if closed.any() else "none",
        needs_gradient=algorithm.needs_gradient,
        moves=energy.neighbourhood if energy.space.discrete else None,
        incremental=instance if instance and instance.incremental and not region else None,
        repeated=repeated,
        constraints=constraints,
        guide=guide,
    )
    return _kernels(type(algorithm), algorithm.shape, spec)


def traced_refit(
    algorithm: Algorithm, dim: int, particles: int, repeated: bool = False, discrete: bool = False
) -> Generation | None:
    """Trace the stages that come before each of an algorithm's steps, if it has any."""
    if not isinstance(algorithm, RefittedAlgorithm):
        return None
    sizes = dim, algorithm.depth(particles, dim), particles > algorithm.large_above, repeated
    traced = _refit(type(algorithm), algorithm.shape, *sizes, discrete)
    return traced if traced.stages else None


def setting_arguments(algorithm: Algorithm) -> dict[str, Any]:
    """The values of the kernel arguments that stand for an algorithm's settings."""
    arguments = {}
    for name, declared in algorithm.settings().items():
        value = getattr(algorithm, name)
        arguments[f"setting {name}"] = declared.choices.index(value) if declared.choices else value
    return arguments


@functools.cache
def resampling(fields: tuple[Node, ...], repeated: bool) -> Kernel:
    """The kernel that copies these fields to each particle from its `ANCESTOR`."""
    who = (BatchIndex(repeated).first + Tracer(ANCESTOR)).node

    def copied(field: Node) -> Node:
        index = nodes.iota(field.length) if field.length else nodes.const(0, INT)
        return nodes.peer(
            field.detail, field.dtype, nodes.const(field.length or 1, INT), who, index
        )

    return Kernel.of({field: copied(field) for field in fields})


@functools.lru_cache(256)
def _kernels(cls: type[Algorithm], shape: Any, spec: KernelSpec) -> Kernels:
    algorithm, dim, discrete = _with_arguments(cls, shape), spec.dim, bool(spec.moves)
    objective = (
        (InPlaceObjective if cls.neighbours_only else DiscreteObjective) if discrete else Objective
    )
    x, best_x = (nodes.field(name, INT if discrete else REAL, dim) for name in ("x", "best x"))
    best, best_x = (VALUE, x) if algorithm.greedy else (BEST, best_x)

    def kernel(particle: Particle, f: Objective) -> Kernel:
        new = {best: f.best.value, best_x: f.best.x} | {x: particle.x, VALUE: particle.value}
        new |= {field: getattr(particle, name) for name, field in extras.items()}
        new |= {memory[name]: value for name, value in particle.memory.items()}
        new |= {EVENTS[event]: Tracer(EVENTS[event]) + count for event, count in f.events.items()}
        new |= f.updates | f.count.updates()
        return Kernel.of({old: lift(v).to(old.dtype).node for old, v in new.items()}, f.then)

    opening = spec
    if spec.constraints and not cls.resamples:
        # A chain may start anywhere, so it starts in the region. Weighted particles may not.
        opening = replace(spec, constraints=replace(spec.constraints, repairs=True))
    f = objective(opening, Particle(Tracer(x), np.inf))
    first = algorithm.begin(Tracer(x), f)
    first = replace(
        first, value=np.where(first.inside, first.value, np.nan), gradient=first.finite_gradient
    )
    parts = {name: lift(value).node for name, value in first.memory.items()}
    memory = {name: nodes.field(f"memory {name}", p.dtype, p.length) for name, p in parts.items()}
    extras = {"gradient": nodes.field("gradient", length=dim)} if cls.needs_gradient else {}
    if first.sums is not None and cls.uses_neighbours:
        extras["sums"] = sums_field(first.sums)
    begin = kernel(first, f)

    def traced_step(count: StaticCount) -> tuple[Kernel, Objective]:
        f = objective(spec, Particle(Tracer(best_x), Tracer(best)))
        f.count = count
        here = Particle(
            Tracer(x),
            Tracer(VALUE),
            memory={name: Tracer(field) for name, field in memory.items()},
            **{name: Tracer(field) for name, field in extras.items()},
        )
        moved = algorithm.step(here, f, f.batch.random(across_steps=cls.independent))
        if cls.has_accept_test:
            f.events["accepted"] = lift(moved.accepted).to(INT)
        return kernel(moved, f), f

    step, f = traced_step(StaticCount())
    cost = None if math.isnan(f.count.total) else f.count.total
    if counted := not (cost or hasattr(cls.step, "has_declared_cost")):
        step, f = traced_step(KernelCount())

    if spec.guide and spec.guide.uses_places:
        step = replace(step, divergent=True)
    if f.keeps_to_islands and not spec.repeated:
        step = replace(step, islands=ISLANDS)
    numbers = sum(max(field.length, 1) for field in step.nodes("field"))
    if not cls.independent:
        numbers += dim + 1
    if issubclass(cls, RefittedAlgorithm) and not discrete:
        numbers += cls.vectors * dim
    shown, in_place = tuple(f.show.shown), objective is InPlaceObjective
    state = {"x": x, "value": VALUE, **extras, **memory}
    return Kernels(begin, step, x, best, best_x, state, numbers, in_place, shown, cost, counted)


@functools.lru_cache(256)
def _refit(cls: type[Algorithm], shape: Any, *sizes: Any) -> Generation:
    algorithm = _with_arguments(cls, shape)
    assert isinstance(algorithm, RefittedAlgorithm)
    algorithm.refit(swarm := Generation(*sizes))
    return swarm


class _Choice:
    """A traced setting that is one of some names."""

    def __init__(self, index: Tracer, choices: tuple[str, ...]) -> None:
        self._index, self._choices = index, choices

    def __eq__(self, name: Any) -> Any:
        return self._index == self._choices.index(name)


def _with_arguments(cls: type[Algorithm], shape: Any) -> Algorithm:
    """An algorithm whose settings are kernel arguments, so that changing one compiles nothing."""
    traced: Any = type(cls.__name__, (cls,), {"shape": shape})
    algorithm = object.__new__(traced)
    for name, declared in cls.settings().items():
        value = argument(f"setting {name}")
        algorithm.__dict__[name] = _Choice(value, declared.choices) if declared.choices else value
    return algorithm
