"""The genetic algorithm."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from swarmscope.algorithms.core import Census, Objective, Particle, Rule, setting
from swarmscope.algorithms.core.algorithm import EVERY_FAMILY
from swarmscope.algorithms.core.refitting import Generation, RefittedAlgorithm
from swarmscope.algorithms.core.settings import Setting, share_setting
from swarmscope.algorithms.evolution import genetic_operators
from swarmscope.graph.node import INT
from swarmscope.graph.random import Random
from swarmscope.graph.tracer import lift
from swarmscope.problems.scale import Scale, rounded

_FAMILIES_SHOWN = 8
_CHILDREN = {
    "blend": r"a + u\,(b - a),\ \ u \in [-\alpha, 1 + \alpha]",
    "one-point": r"(a_1, \ldots, a_k, b_{k+1}, \ldots, b_n)",
    "uniform": r"a_i\text{ or }b_i\text{, for each }i",
    "order": r"\text{part of }a\text{, the rest in }b\text{'s order}",
}
_LINEAGE = ("mother", "father", "cut", "survived")


class _KernelShape(NamedTuple):
    selection: str
    tournament_size: int
    crossover: str | None
    all_elite: bool
    some_elite: bool


@dataclass(frozen=True, kw_only=True)
class GeneticAlgorithm(RefittedAlgorithm):
    """A genetic algorithm, with selection, crossover and mutation, in any space.

    Each step is a generation, and breeds one child for each particle. The child replaces the
    particle, unless that is in the elite and is better.

    Optional settings that are left out are chosen from the problem and the budget.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    selection : {"tournament", "truncation", "rank"}, default "tournament"
        A parent is the best of a few, is any of the best share, or is drawn with a chance that
        falls evenly with its rank.
    tournament_size : int, default 2
        How many compete to be a parent.
    truncation : float, default 0.3
        The share that may be parents.
    pressure : float, default 1.8
        How many times the mean chance the best has.
    crossover : {"blend", "one-point", "uniform", "order"}, optional
        How two parents make a child. Blend is for reals, and order for permutations.
    mutation_rate : float, optional
        The chance that a variable mutates, or that a permutation makes a move.
    mutation_size : float, default 0.3
        The largest mutation, as a share of a variable's range.
    blend : float, default 0.5
        α: how far a child may lie beyond its parents, as a share of their distance.
    elitism : float, default 1.0
        The best share, which only a child that is no worse can replace.
    """

    title = "Genetic algorithm"
    short_name = "ga"
    families = EVERY_FAMILY
    # Its refit is only a ranking, which a sort does sooner above this size.
    large_above = 768

    selection: str = setting(
        "tournament",
        choices=("tournament", "truncation", "rank"),
        live=False,
        help="A parent is the best of a few, is any of the best share, or is drawn with a chance "
        "that falls evenly with its rank.",
    )
    tournament_size: int = genetic_operators.tournament_setting(
        only_if=("selection", "tournament"), help="How many compete to be a parent."
    )
    truncation: float = share_setting(
        0.3, only_if=("selection", "truncation"), help="The share that may be parents."
    )
    pressure: float = setting(
        1.8,
        at_least=1,
        at_most=2,
        span=(1, 2),
        scale="linear",
        only_if=("selection", "rank"),
        help="How many times the mean chance the best has.",
    )
    crossover: str | None = setting(
        choices=("blend", "one-point", "uniform", "order"),
        live=False,
        help="How two parents make a child. Blend is for reals, and order for permutations.",
    )
    mutation_rate: float | None = setting(
        at_least=0,
        at_most=1,
        span=(1e-3, 1),
        help="The chance that a variable mutates, or that a permutation makes a move.",
    )
    mutation_size: float = setting(
        0.3,
        above=0,
        span=(1e-3, 1),
        families=("reals",),
        help="The largest mutation, as a share of a variable's range.",
    )
    blend: float = setting(
        0.5,
        at_least=0,
        at_most=10,
        span=(0, 1),
        scale="linear",
        families=("reals",),
        help="α: how far a child may lie beyond its parents, as a share of their distance.",
    )
    elitism: float = share_setting(
        1.0,
        live=False,
        help="The share of the population, from the best down, that survives unless a child is "
        "at least as good. At 0, children replace everyone.",
    )

    @classmethod
    def settings(cls, family: str | None = None) -> dict[str, Setting]:
        declared = super().settings(family)
        if family:
            choices = genetic_operators.CROSSOVERS[family]
            declared["crossover"] = replace(declared["crossover"], choices=choices)
        return declared

    @property
    def shape(self) -> _KernelShape:
        elite = self.elitism == 1, 0 < self.elitism < 1
        return _KernelShape(self.selection, self.tournament_size, self.crossover, *elite)

    @property
    def greedy(self) -> bool:  # type: ignore[override]
        return self.shape.all_elite

    @property
    def can_escape(self) -> bool:
        return self.mutation_rate != 0

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        family = scale.energy.family
        rate = 0.5 if family == "permutations" else rounded(min(1 / scale.dim, 0.25))
        return self.filled(mutation_rate=rate, crossover=genetic_operators.CROSSOVERS[family][0])

    def default_particles(self, scale: Scale, evaluations: float) -> int:
        # Strings of bits lose their variety fast.
        suited = math.sqrt(evaluations) * (1.2 if scale.energy.family == "bits" else 0.5)
        return int(min(1000, max(min(suited, evaluations // 2), min(evaluations // 2, 4), 1)))

    def begin(self, x: Any, f: Objective) -> Particle:
        lineage = dict.fromkeys(_LINEAGE if f.space.discrete else (), lift(0, INT))
        return f.at(x).remember(**lineage)

    def update_rule(self, family: str) -> Rule:
        crossover = self.crossover or genetic_operators.CROSSOVERS[family][0]
        mutation = r"+\,\text{noise}" if family == "reals" else r"\text{mutated}"
        test = r"\ \text{ if }\ f(y) \leq f(x)" if self.elitism else ""
        words = f"The parents a and b are chosen by {self.selection}. "
        words += "y makes a move" if family == "permutations" else "Each variable mutates"
        words += " with probability p."
        if self.shape.some_elite:
            words += " Outside the elite, y always replaces x."
        settings: Any = {"p": "mutation_rate"} | ({"α": "blend"} if crossover == "blend" else {})
        return Rule(
            f"c = <<crossover: {_CHILDREN[crossover]}>>",
            rf"y = c <<mutation: {mutation}>>",
            rf"x \leftarrow y{test}",
            legend=words,
            **settings,
        )

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        mother, father = self._parent(f, rng), self._parent(f, rng)
        cut = lift(0, INT)
        match self.shape.crossover or genetic_operators.CROSSOVERS[f.space.family][0]:
            case "one-point":
                cut = rng.integer(f.dim - 1) + 1
                child = genetic_operators.one_point(mother, father, cut, f)
            case "uniform":
                child = genetic_operators.uniform(mother, father, f, rng)
            case "order":
                child = genetic_operators.order(mother, father, f, rng)
            case _:
                child = genetic_operators.blend(mother, father, self.blend, f, rng)
        there = f.at(
            genetic_operators.mutated(child, self.mutation_rate, self.mutation_size, f, rng)
        )
        f.show.point("parents", f.genes(father))
        f.show.origin("parents", f.genes(mother))
        f.show.to("crossover", child)
        f.show.to("mutation", there.x)

        elite = lift(self.shape.all_elite)
        if self.shape.some_elite:
            rank = f.lookup("rank", np.minimum(f.particle, f.particles - 1), INT)
            elite = rank < self.elitism * f.particles
        moved = f.move(here, there, where=(there.value <= here.value) | ~elite)
        lineage = dict(zip(_LINEAGE, (mother, father, cut, moved.accepted), strict=True))
        return moved.remember(**lineage) if f.space.discrete else moved

    def _parent(self, f: Objective, rng: Random) -> Any:
        if self.shape.selection == "truncation":
            count = np.clip(np.ceil(self.truncation * f.particles), 1, f.particles)
            return f.lookup("order", rng.integer(count), INT)
        if self.shape.selection == "tournament":
            return f.best_of(f.several(rng, self.shape.tournament_size))
        # Linear ranking is a tournament of two that the better wins with probability pressure/2.
        first, second = f.several(rng, 2)
        winner = f.best_of([first, second])
        return np.where(2 * rng.uniform() < self.pressure, winner, first + second - winner)

    def refit(self, swarm: Generation) -> None:
        truncates = self.shape.selection == "truncation"
        if truncates or self.shape.some_elite:
            swarm.ranks(swarm.column("value"), order=truncates)

    def published(self, shared: dict[str, Any], census: Census) -> dict[str, Any]:
        if census.family == "reals" or not census.elapsed:
            return {}
        mothers, fathers, cuts, survived = (census.read(n, _FAMILIES_SHOWN) for n in _LINEAGE)
        parents = {"mothers": census.earlier(mothers), "fathers": census.earlier(fathers)}
        return parents | {"cuts": cuts, "survived": survived > 0}
