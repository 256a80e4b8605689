"""Simulated annealing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms.cooling import Annealer
from swarmscope.algorithms.moves import WALK_ACCEPTANCE, walk
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.sampler import tuned
from swarmscope.algorithms.settings import setting
from swarmscope.graph.random import Random


@dataclass(frozen=True, kw_only=True)
class SimulatedAnnealing(Annealer):
    """A Metropolis random walk whose temperature falls.

    Half of the moves shift every coordinate, by a length that each particle tunes. The others
    shift one coordinate, by anything from that length to a jump between basins.
    """

    title = "Simulated annealing"

    jump: Any = setting(
        0.3, above=0, span=(1e-3, 1), help="The longest move, as a share of a variable's range."
    )

    def memory(self, first: Particle) -> dict[str, Any]:
        return {"gain": 0.3}

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        gain, single = here.memory["gain"], rng.uniform() < 0.5
        length = self.jump * np.where(single, gain ** rng.uniform() ** 2, gain)
        chosen = ~single | (rng.integer(f.dim) == np.arange(f.dim))
        shift = np.where(chosen, length * f.widths * rng.normal(f.dim), 0.0)
        moved = walk(here, shift, self.temperature_at(f.step), f, rng)
        pace = np.where(single, 0.0, 0.4)
        return moved.remember(gain=tuned(gain, moved.accepted, WALK_ACCEPTANCE, pace))
