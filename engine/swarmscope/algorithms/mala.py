"""The Metropolis-adjusted Langevin algorithm."""

import math
from dataclasses import dataclass

from swarmscope.algorithms.moves import LANGEVIN_ACCEPTANCE, adjusted_langevin
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.sampler import TunedSampler
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale


@dataclass(frozen=True, kw_only=True)
class MALA(TunedSampler):
    """Langevin proposals with a Metropolis test, which removes ULA's step-size bias."""

    title = "MALA"
    needs_gradient = True

    @property
    def stride(self) -> float:
        return math.sqrt(2 * self.step_size * self.temperature)

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        gain, tuning = self._in_use(here.memory["gain"]), self.warm_up > 0
        moved = adjusted_langevin(here, self.step_size * gain, self.temperature, tuning, f, rng)
        return moved.remember(gain=self._tuned(gain, moved.accepted, LANGEVIN_ACCEPTANCE, f))

    def _suited_step(self, scale: Scale) -> float:
        return scale.langevin_step(self.temperature)
