"""The unadjusted Langevin algorithm."""

import math
from dataclasses import dataclass

from swarmscope.algorithms.moves import langevin
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.sampler import Sampler
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale


@dataclass(frozen=True, kw_only=True)
class ULA(Sampler):
    """Gradient descent with noise. It samples exp(-f/T), with a bias that grows with the step."""

    title = "ULA"
    needs_gradient = True
    selective = False

    @property
    def fixed_step(self) -> float | None:
        return self.step_size

    @property
    def stride(self) -> float:
        return math.sqrt(2 * self.step_size * self.temperature)

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        x = langevin(here.x, here.gradient, self.step_size, self.temperature, rng)
        return f.move(here, f.at(f.reflect(x)))

    def _suited_step(self, scale: Scale) -> float:
        return scale.langevin_step(self.temperature)
