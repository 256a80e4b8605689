"""The unadjusted Langevin algorithm."""

from dataclasses import dataclass

from swarmscope.algorithms.langevin import Langevin
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.graph.random import Random


@dataclass(frozen=True, kw_only=True)
class ULA(Langevin):
    """Gradient descent with noise. It samples exp(-f/T), with a bias that grows with the step."""

    title = "ULA"
    selective = False

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        return f.move(here, f.at(f.reflect(self._langevin_move(here, self.step_size, rng))))
