"""MIMIC (De Bonet, Isbell and Viola, 1997)."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmscope.algorithms.core import Census, Objective, Particle, Rule, known, setting
from swarmscope.algorithms.core.algorithm import EVERY_FAMILY
from swarmscope.algorithms.core.refitting import MOST_RANKED, Generation, RefittedAlgorithm
from swarmscope.algorithms.core.settings import share_setting
from swarmscope.algorithms.distribution import gaussian_tree
from swarmscope.algorithms.distribution.tree_models import compiled_trees, model_for
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale, rounded


@dataclass(frozen=True, kw_only=True)
class MIMIC(RefittedAlgorithm):
    """MIMIC, an estimation-of-distribution algorithm, in any space.

    Each step keeps the best points so far, fits a tree of dependencies between the variables to
    them, and draws the swarm from it.

    Optional settings that are left out are chosen from the problem and the budget.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    keep : float, optional
        How many points are kept, as a share of the particles.
    structure : {"tree", "chain"}, default "tree"
        The tree with the most mutual information, or the greedy chain of the 1997 paper.
    smoothing : float, optional
        A pseudocount, spread over the values, so that none is ruled out.
    """

    title = "MIMIC"
    short_name = "mimic"
    families = EVERY_FAMILY
    has_accept_test = False
    # The kept points are ranked too.
    vectors, large_above = 3, MOST_RANKED // 2

    keep: float | None = share_setting(
        None, help="How many points are kept, as a share of the particles."
    )
    structure: str = setting(
        "tree",
        choices=("tree", "chain"),
        help="The tree with the most mutual information, or the greedy chain of the 1997 paper.",
    )
    smoothing: float | None = setting(
        above=0,
        span=(1e-3, 10),
        help="A pseudocount, spread over the values, so that none is ruled out.",
    )

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        sized = self.filled(keep=0.5 if scale.energy.family == "bits" else 0.2)
        # About one variable in each sample then departs from a pattern that all the points share.
        return sized.filled(smoothing=rounded(min(sized.ranked() / scale.dim, 2)))

    def default_particles(self, scale: Scale, evaluations: float) -> int:
        most = 2000 if scale.dim <= 200 else 500
        return int(min(most, max(2 * math.sqrt(evaluations), 200), max(evaluations // 10, 1)))

    def default_steps(self, scale: Scale) -> int:
        """The default number of steps, which falls with the dimension.

        A fit weighs every pair of variables.
        """
        pairs = scale.dim**2 * (1 if scale.energy.family == "bits" else 20)
        return int(np.clip(10**9 // pairs, 5, 300))

    def prepare(self, scale: Scale) -> None:
        if scale.energy.space.discrete:
            compiled_trees()

    def shared(self, scale: Scale, mean: np.ndarray, std: np.ndarray) -> dict[str, Any]:
        space = scale.energy.space
        return {"model": model_for(space)(scale)} if space.discrete else {}

    def update_rule(self, family: str) -> Rule:
        return Rule(
            r"<<elite: E = \text{the best points so far}>>",
            r"p(x) = \Pi_i\ p(x_i\,|\,x_{\pi(i)}),\text{ fitted to }E",
            r"<<draw: x \sim p>>",
            legend=f"π(i) is variable i's parent in a {self.structure}, chosen for its mutual "
            "information. E holds ρ times as many points as the swarm.",
            ρ="keep",
        )

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        x = (model_for(f.space) if f.space.discrete else gaussian_tree).sample(f, rng)
        f.show.to("draw", x)
        return f.move(here, f.at(x))

    def refit(self, swarm: Generation) -> None:
        if not swarm.discrete:
            gaussian_tree.refit(swarm, self.structure == "chain", self.smoothing)

    def elite(self, census: Census) -> np.ndarray:
        return census.table("elite")[: self.ranked()]

    def stage_steps(self, shared: dict[str, Any]) -> int | None:
        """A discrete space's tree is fitted on the host, whose counting is the quicker."""
        return 1 if shared else None

    def regroup(self, shared: dict[str, Any], census: Census) -> None:
        self._select(shared, census)
        census.show_elite(lambda: shared["elite"])
        chain = self.structure == "chain"
        census.offer(**shared["model"].fit(shared["elite"], chain, self.smoothing, census.rng))

    def published(self, shared: dict[str, Any], census: Census) -> dict[str, Any]:
        if not census.elapsed:
            return {}
        if shared:
            values, tree = shared["values"], shared["model"].tree
        else:
            values, tree = census.table("threshold"), gaussian_tree.published(census)
        return {"threshold": census.sign * float(values[-1]), **tree._asdict()}

    def _select(self, shared: dict[str, Any], census: Census) -> None:
        """Keep the best of the particles, and of the points that were kept before."""
        values = np.append(census.read("value"), shared["values"] if census.elapsed else [])
        kept = census.ranking(values, self.ranked())
        shared["values"] = values = values[kept]
        elite = census.points(np.minimum(kept, known(self.particles) - 1))
        if (old := kept >= self.particles).any():
            elite[old] = shared["elite"][kept[old] - self.particles]
        shared["elite"] = elite

    def ranked(self) -> int:
        return max(math.ceil(round(known(self.keep) * (self.particles or 200), 6)), 1)
