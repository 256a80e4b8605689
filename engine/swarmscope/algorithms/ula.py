"""The unadjusted Langevin algorithm."""

from dataclasses import dataclass

from swarmscope.algorithms.moves import langevin
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.sampler import LangevinSampler
from swarmscope.graph.random import Random


@dataclass(frozen=True, kw_only=True)
class ULA(LangevinSampler):
    """Gradient descent with noise. It samples exp(-f/T), with a bias that grows with the step."""

    title = "ULA"
    selective = False

    @property
    def fixed_step(self) -> float | None:
        return self.step_size

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        x = langevin(here.x, here.gradient, self.step_size, self.temperature, rng)
        return f.move(here, f.at(f.reflect(x)))
