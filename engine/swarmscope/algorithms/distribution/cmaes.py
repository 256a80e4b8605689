"""CMA-ES with restarts (Hansen, 2009 and 2016)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms.core import Census, Objective, Particle, Rule, known, setting
from swarmscope.algorithms.core.arguments import argument
from swarmscope.algorithms.core.refitting import Generation, RefittedAlgorithm
from swarmscope.algorithms.core.tables import Column
from swarmscope.algorithms.distribution.cma_restarts import most_steps
from swarmscope.algorithms.distribution.cma_strategy import MOST_CORRELATED, Strategy, times
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale


@dataclass(frozen=True, kw_only=True)
class CMAES(RefittedAlgorithm):
    """The covariance matrix adaptation evolution strategy (CMA-ES), with restarts.

    It samples a Gaussian, and learns its mean, scale and covariance from the samples' ranks.
    Samples are mapped smoothly into the bounds. A population that is larger than the swarm takes
    several steps for each generation.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    spread : float, default 0.2
        σ at the start, as a share of each variable's range.
    restarts : {"bipop", "ipop", "none"}, default "bipop"
        Once it has converged, IPOP starts again with twice the population. BIPOP spends as much
        again on small, local runs.
    """

    title = "CMA-ES"
    short_name = "cmaes"
    has_accept_test = False
    vectors = 1

    spread: float = setting(
        0.2,
        above=0,
        at_most=1e3,
        span=(1e-3, 1),
        live=False,
        help="σ at the start, as a share of each variable's range.",
    )
    restarts: str = setting(
        "bipop",
        choices=("bipop", "ipop", "none"),
        live=False,
        help="Once it has converged, IPOP starts again with twice the population. BIPOP spends as "
        "much again on small, local runs.",
    )

    @property
    def shape(self) -> str:
        return self.restarts

    def default_particles(self, scale: Scale, evaluations: float) -> int:
        usual = 4 + int(3 * math.log(scale.dim))
        # With evaluations to spare, a whole block of particles costs as little as a few.
        return max(int(min(usual, evaluations // 4)), 1) if evaluations < 1e4 * scale.dim else 64

    def shared(self, scale: Scale, mean: np.ndarray, std: np.ndarray) -> dict[str, Any]:
        return {"corner": scale.box[:, 0], "widths": scale.widths}

    def memory(self, first: Particle) -> dict[str, Any]:
        return {"noise": np.zeros(first.x.size), "tried": first.value}

    def update_rule(self, family: str) -> Rule:
        return Rule(
            r"<<mean: m \leftarrow m + \sigma>> <<elite: \Sigma_{i \leq \mu}\,w_i z_i>>",
            r"<<gaussian: C \leftarrow c_0 C + c_1 pp^T + c_\mu \Sigma_i\,w_i z_i z_i^T>>",
            r"x = m <<noise: +\,\sigma z,\ \ z \sim N(0, C)>>",
            legend="The samples z are ranked: the best μ have positive weights w, and the rest "
            "negative. p is the mean's recent path. σ grows while the mean keeps its direction.",
        )

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        noise, axes, widths = rng.normal(f.dim), self.column("axes", f, f.dim), f.bounds.widths
        mean = argument("corner", f.dim) + widths * self.column("mean", f, f.dim)[0]
        x = mean + widths * times(axes, noise)
        f.show.gaussian(mean, _drawn(axes, widths))
        f.show.to("noise", x)
        there = f.at(f.bounds.transform(x))
        return f.move(here, there).remember(noise=noise, tried=there.value)

    def depth(self, particles: int, dim: int) -> int:
        return most_steps(particles, dim, grows=self.restarts != "none")

    def refit(self, swarm: Generation) -> None:
        Strategy(swarm, self.spread, self.shape).refit()

    def elite(self, census: Census) -> np.ndarray | None:
        if not census.elapsed or not census.table("complete")[0]:
            return None
        values = census.read("tried")
        return census.points(census.ranking(values, max(len(values) // 2, 1)))

    def published(self, shared: dict[str, Any], census: Census) -> dict[str, Any]:
        if not census.elapsed:
            return {}
        corner, widths = shared["corner"], shared["widths"]
        axes = census.table("axes")[:-2]
        return {
            "mean": corner + widths * census.table("mean")[0],
            "axes": widths * (axes.T if len(axes) > 1 else axes),
            "population": int(census.table("steps")[0]) * known(self.particles),
            "restarts": int(census.table("restarts")[0]),
        }


def _drawn(axes: Column, widths: Any) -> Any:
    """The Gaussian's axes as `StepAnnotations.gaussian` takes them."""
    if (dim := widths.size) > MOST_CORRELATED:
        return widths * axes[0]
    axis, variable = np.indices((dim, dim)).reshape(2, -1)
    return widths[variable] * axes[variable, axis]
