"""The Metropolis-adjusted Langevin algorithm."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from swarmscope.algorithms.langevin import Langevin
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.settings import setting
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale

_BEST_ACCEPTANCE = 0.574
"""Roberts and Rosenthal (1998)."""


@dataclass(frozen=True, kw_only=True)
class MALA(Langevin):
    """Langevin proposals with a Metropolis test, which removes ULA's step-size bias.

    Rejecting at walls would stop it in high dimensions. So it runs on the mirror image of f beyond
    each wall, and is folded back, which is exact too.
    """

    title = "MALA"
    memory: ClassVar = {"gain": 1.0}

    warm_up: Any = setting(
        kind=int,
        at_least=0,
        span=(0, 1000),
        scale="linear",
        help="Steps in which each particle tunes its own step size. None, if step_size is given.",
    )

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        tuning = 200 if steps is None else min(200, steps // 4)
        return super().fitted(scale, steps)._filled(warm_up=0 if self.step_size else tuning)

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        gain = np.where(self.warm_up > 0, here.memory["gain"], 1.0)
        step_size = self.step_size * gain
        # A tuned step limits its drift, which frees particles on cliffs. The test corrects for it.
        cap = f.steepest(np.where(self.warm_up > 0, step_size, 0.0))
        slope = np.clip(here.gradient, -cap, cap)
        proposal = self._langevin_move(here.x, slope, step_size, rng)
        there = f.at(f.reflect(proposal))
        back = np.clip(np.where(there.x == proposal, there.gradient, -there.gradient), -cap, cap)
        # T·log[q(here | there) / q(there | here)], with the squares expanded.
        shift = 2 * (proposal - here.x) + step_size * (slope - back)
        asymmetry = np.sum((slope + back) * shift) / 4
        merit = here.value - there.value + np.where(self.temperature > 0, asymmetry, 0.0)
        moved = f.move(here, there, where=self.temperature * rng.log_uniform() <= merit)

        pace = np.where(f.age < self.warm_up, 0.6 * (1 - f.age / self.warm_up) ** 2, 0.0)
        aim = np.where(self.temperature > 0, _BEST_ACCEPTANCE, 1.0)
        gain = gain * (1 + pace * (moved.accepted - aim))
        return moved.remember(gain=np.clip(gain, 1e-20, 1e20))
