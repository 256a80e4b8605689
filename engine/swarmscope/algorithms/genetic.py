"""A real-coded genetic algorithm."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmscope.algorithms.algorithm import Algorithm
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.settings import setting
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale, rounded

_MUTATION_DECADES = 4


@dataclass(frozen=True, kw_only=True)
class GeneticAlgorithm(Algorithm):
    """Tournaments of two, blend crossover (BLX-α) and Gaussian mutation.

    Each generation breeds one child for each place, which it takes unless it is worse.
    """

    title = "Genetic algorithm"
    independent = False
    greedy = True

    mutation_rate: Any = setting(
        at_least=0, at_most=1, span=(1e-3, 1), help="The chance that a coordinate mutates."
    )
    mutation_size: Any = setting(
        0.3, above=0, span=(1e-3, 1), help="The largest mutation, as a share of a variable's range."
    )
    blend: Any = setting(
        0.5,
        at_least=0,
        at_most=10,
        span=(0, 1),
        scale="linear",
        help="α: how far a child may lie beyond its parents, as a share of their distance.",
    )

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        return self._filled(mutation_rate=rounded(min(1 / scale.dim, 0.25)))

    def suited_particles(self, dim: int, evaluations: float) -> int:
        return int(min(1000, max(math.sqrt(evaluations) / 2, min(evaluations // 2, 4), 1)))

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        mother, father = _tournament(f, rng), _tournament(f, rng)
        # Half of the children lie on their parents' line, which lets them follow a slanted valley.
        share = np.where(rng.uniform() < 0.5, rng.uniform(), rng.uniform(f.dim))
        mix = (1 + 2 * self.blend) * share - self.blend
        child = mother.x + mix * (father.x - mother.x)

        size = self.mutation_size * np.exp(-_MUTATION_DECADES * math.log(10) * rng.uniform() ** 2)
        mutates = rng.uniform(f.dim) < self.mutation_rate
        mutation = np.where(mutates, size * f.ranges(child) * rng.normal(f.dim), 0.0)
        there = f.at(f.clip(child + mutation))
        return f.move(here, there, where=there.value <= here.value)


def _tournament(f: Objective, rng: Random) -> Particle:
    first, second = rng.integer(f.particles), rng.integer(f.particles)
    return f.peer(np.where(f.peer(first).value <= f.peer(second).value, first, second))
