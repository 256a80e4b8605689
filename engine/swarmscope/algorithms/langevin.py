"""What the Langevin samplers share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmscope.algorithms.algorithm import Algorithm
from swarmscope.algorithms.settings import setting
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale


@dataclass(frozen=True, kw_only=True)
class Langevin(Algorithm):
    needs_gradient = True
    samples = True

    step_size: Any = setting(above=0, span=(1e-5, 10), help="The time step η.")
    temperature: Any = setting(at_least=0, span=(1e-3, 100), help="T in the target exp(-f/T).")

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        warm = self._filled(temperature=lambda: scale.temperature)
        return warm._filled(step_size=lambda: scale.langevin_step(warm.temperature))

    def temperature_at(self, step: Any) -> Any:
        return self.temperature

    def _langevin_move(self, x: Any, gradient: Any, step_size: Any, rng: Random) -> Any:
        """x − η∇f(x) + √(2ηT)·ξ"""
        noise = np.sqrt(2 * step_size * self.temperature) * rng.normal(x.size)
        return x + (noise - step_size * gradient)
