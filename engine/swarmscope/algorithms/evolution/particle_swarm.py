"""Particle swarm optimisation (Kennedy and Eberhart, 1995), with Clerc's constants."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms.core import Objective, Particle, Rule, setting
from swarmscope.algorithms.core.refitting import Generation, RefittedAlgorithm
from swarmscope.algorithms.core.settings import share_setting
from swarmscope.graph.node import INT
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale
from swarmscope.spaces.moves import wrapped

_INFORMANTS = 3
_FASTEST = 0.2
"""The longest move, as a share of a variable's range."""


def _pull(towards: str) -> Any:
    return setting(
        1.49618, at_least=0, at_most=10, span=(0, 3), scale="linear", help=f"The pull {towards}."
    )


@dataclass(frozen=True, kw_only=True)
class ParticleSwarm(RefittedAlgorithm):
    """Particle swarm optimisation: each particle is pulled to its own and its leader's best point.

    Its velocity follows v ← w·v + c₁·r₁·(own best − x) + c₂·r₂·(leader's best − x).

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    inertia : float, default 0.7298
        w: the share of its velocity that a particle keeps.
    cognitive : float, default 1.49618
        The pull to a particle's own best point, c₁.
    social : float, default 1.49618
        The pull to its leader's best point, c₂.
    topology : {"random", "ring", "global"}, default "random"
        The leader is the best of itself and three others drawn at each step, of itself and its two
        neighbours, or of the whole swarm.
    """

    title = "Particle swarm"
    short_name = "pso"
    has_accept_test = False

    inertia: float = share_setting(
        0.7298, help="w: the share of its velocity that a particle keeps."
    )
    cognitive: float = _pull("to a particle's own best point, c₁")
    social: float = _pull("to its leader's best point, c₂")
    topology: str = setting(
        "random",
        choices=("random", "ring", "global"),
        live=False,
        help="The leader is the best of itself and three others drawn at each step, of itself and "
        "its two neighbours, or of the whole swarm.",
    )

    @property
    def shape(self) -> str:
        return self.topology

    def default_particles(self, scale: Scale, evaluations: float) -> int:
        return int(min(1000, max(math.sqrt(evaluations) / 3, min(evaluations // 4, 8), 1)))

    def memory(self, first: Particle) -> dict[str, Any]:
        return {"velocity": np.zeros(first.x.size)}

    def update_rule(self, family: str) -> Rule:
        return Rule(
            r"v \leftarrow <<momentum: w\,v>> <<own best: +\,c_1 r_1 (p - x)>> "
            r"<<leader: +\,c_2 r_2 (g - x)>>",
            r"x \leftarrow x + v",
            legend="p is its own best point, and g its leader's. r₁ and r₂ are uniform in [0, 1). "
            f"v is limited to {_FASTEST:.0%} of each range.",
            w="inertia",
            c1="cognitive",
            c2="social",
        )

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        own, lead = f.best.x, f.genes(self._leader(f, rng), of="best x")
        # Random words cost more than all the rest, and 16 bits are plenty for a pull.
        words = rng.draws(f.dim)
        pulls = (words >> 16) * 2.0**-16, (words & 0xFFFF) * 2.0**-16
        # A swarm that starts at one point needs a push.
        push = f.widths * (pulls[0] - pulls[1]) / 2
        kept = self.inertia * np.where(f.elapsed > 0, here.memory["velocity"], push)
        cognitive = self.cognitive * pulls[0] * (own - here.x)
        social = self.social * pulls[1] * (lead - here.x)
        velocity = kept + cognitive + social
        fastest = _FASTEST * f.ranges(here.x)
        aim = here.x + np.clip(velocity, -fastest, fastest)
        f.show.point("own best", own)
        f.show.point("leader", lead)
        f.show.shift("momentum", kept)
        f.show.shift("own best", cognitive)
        f.show.shift("leader", social)
        f.show.to("limit", aim)
        there = f.at(f.clip(aim))
        moved = f.move(here, there)
        # A bound, or a place where f is not finite, sends it back at half speed.
        velocity = (aim - here.x) * np.where(there.x == aim, 1.0, -0.5)
        return moved.remember(velocity=np.where(moved.accepted, velocity, (here.x - there.x) / 2))

    def _leader(self, f: Objective, rng: Random) -> Any:
        if self.shape == "global":
            return f.lookup("leader", 0, INT)
        if self.shape == "ring":
            others = [wrapped(f.me + k, f.particles) for k in (1, f.particles - 1)]
        else:
            others = f.several(rng, _INFORMANTS, islands=True)
        return f.best_of([f.me, *others], by="best")

    def refit(self, swarm: Generation) -> None:
        if self.shape == "global":
            leader = swarm.lowest(swarm.column("best"))
            swarm.table(1).update(leader=leader)
