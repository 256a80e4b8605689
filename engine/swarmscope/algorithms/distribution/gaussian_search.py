"""What the searches that sample an axis-aligned Gaussian, and then move it, have in common."""

import math
from dataclasses import dataclass
from typing import Any

from swarmscope.algorithms.core import Census, Objective, Particle
from swarmscope.algorithms.core.refitting import RefittedAlgorithm
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale

LARGEST_STD = 1e150


@dataclass(frozen=True, kw_only=True)
class GaussianSearch(RefittedAlgorithm):
    """The base of searches that sample a diagonal Gaussian, and `refit` it after each step."""

    has_accept_test = False

    def default_particles(self, scale: Scale, evaluations: float) -> int:
        return int(min(1000, max(math.sqrt(evaluations), min(evaluations // 4, 10), 1)))

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        mean, std = (self.column(name, f, f.dim)[0] for name in ("mean", "std"))
        noise = std * rng.normal(f.dim)
        f.show.gaussian(mean, std)
        f.show.shift("noise", noise)
        return f.move(here, f.at(f.clip(mean + noise)))

    def published(self, shared: dict[str, Any], census: Census) -> dict[str, Any]:
        return {name: census.table(name)[0] for name in ("mean", "std") if census.elapsed}
