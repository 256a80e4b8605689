"""Simulated annealing."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from swarmscope.algorithms.algorithm import Algorithm
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.settings import setting
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale, rounded

_BEST_ACCEPTANCE = 0.25


@dataclass(frozen=True, kw_only=True)
class SimulatedAnnealing(Algorithm):
    """A Metropolis random walk whose temperature falls geometrically.

    Half of the moves shift every coordinate, by a length that each particle tunes. The others
    shift one coordinate, by anything from that length to a jump between basins.
    """

    title = "Simulated annealing"
    memory: ClassVar = {"stride": 0.3}

    initial_temperature: Any = setting(at_least=0, span=(1e-3, 1e3), help="T at the first step.")
    final_temperature: Any = setting(at_least=0, span=(1e-12, 10), help="T once it has cooled.")
    cooling_steps: Any = setting(
        kind=int, at_least=1, span=(10, 1_000_000), help="Steps from the first T to the last."
    )
    jump: Any = setting(
        0.3, above=0, span=(1e-3, 1), help="The longest move, as a share of a variable's range."
    )

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        first = max(rounded(scale.spread / scale.dim), self.final_temperature or 0)
        hot = self._filled(initial_temperature=first, cooling_steps=steps or 1000)
        # A wide box makes f's range huge, and says nothing of the detail near a minimum.
        last = np.clip(1e-8, 1e-30 * hot.initial_temperature, 1e-8 * hot.initial_temperature)
        return hot._filled(final_temperature=float(f"{last:.2g}"))

    def temperature_at(self, step: Any) -> Any:
        cooled = np.minimum(step / self.cooling_steps, 1.0)
        # A geometric fall never reaches 0, so it aims this far down and then stops.
        aim = 1e-12 * self.initial_temperature
        last = np.where(self.final_temperature > 0, self.final_temperature, aim)
        falling = self.initial_temperature ** (1 - cooled) * last**cooled
        return np.where(cooled < 1, falling, self.final_temperature)

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        stride, single = here.memory["stride"], rng.uniform() < 0.5
        length = self.jump * np.where(single, stride ** rng.uniform() ** 2, stride)
        chosen = ~single | (rng.integer(f.dim) == np.arange(f.dim))
        shift = np.where(chosen, length * f.widths * rng.normal(f.dim), 0.0)
        there = f.at(f.reflect(here.x + shift))
        allowance = -self.temperature_at(f.step) * rng.log_uniform()
        moved = f.move(here, there, where=there.value - here.value <= allowance)

        tuned = stride * (1 + 0.4 * (moved.accepted - _BEST_ACCEPTANCE))
        return moved.remember(stride=np.where(single, stride, np.clip(tuned, 1e-20, 1e9)))
