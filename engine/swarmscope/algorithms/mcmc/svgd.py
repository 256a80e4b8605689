"""Stein variational gradient descent (Liu and Wang, 2016)."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmscope.algorithms.core import Objective, Particle, Rule, known, setting
from swarmscope.algorithms.core.refitting import Generation, RefittedAlgorithm
from swarmscope.algorithms.core.settings import STEP_SIZES
from swarmscope.algorithms.mcmc import svgd_whitening
from swarmscope.algorithms.mcmc.logit_transform import shifted
from swarmscope.algorithms.mcmc.sampler import temperature_setting
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale, rounded
from swarmscope.spaces.moves import wrapped

_LONGEST = 2.0
"""The longest direction, in the swarm's standard deviations."""
_NUDGE = 1e-3
"""The share of the way to a random point by which a particle leaves a bound."""


@dataclass(frozen=True, kw_only=True)
class SVGD(RefittedAlgorithm):
    """Stein variational gradient descent, which arranges the particles to stand for exp(−f/T).

    Each particle follows a kernel-weighted mean of the others' gradients, and is repelled by them.
    The kernel and the steps are measured by the swarm's own spread, so units do not matter. A
    variable with bounds moves as its logarithm or its logit. Noise helps to widen a swarm that
    begins far too narrow.

    The result is an approximation, and no Markov chain. It is too narrow unless there are many
    more particles than variables, it does not weigh separate modes, and in a funnel it can leave a
    few particles far out.

    Optional settings that are left out are chosen from the problem and the budget.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    step_size : float, default 0.5
        The first step size η. A particle's grows while its direction holds, and halves if it turns.
    temperature : float, optional
        T in the target exp(-f/T).
    bandwidth : float, optional
        The kernel's width, as a multiple of the median distance between particles.
    batch_size : int, default 256
        The most particles that each one interacts with in a step. They are drawn at random.
    """

    title = "SVGD"
    short_name = "svgd"
    samples = needs_gradient = True
    has_accept_test = mixes = False
    vectors = 4

    step_size: float = setting(
        0.5,
        above=0,
        span=STEP_SIZES,
        help="The first step size η. A particle's grows while its direction holds, and halves if "
        "it turns.",
    )
    temperature: float | None = temperature_setting()
    bandwidth: float | None = setting(
        above=0,
        span=(0.03, 10),
        help="The kernel's width, as a multiple of the median distance between particles.",
    )
    batch_size: int = setting(
        256,
        kind=int,
        at_least=2,
        span=(8, 4096),
        help="The most particles that each one interacts with in a step. They are drawn at random.",
    )

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        # A narrow kernel resolves the target's shape, but in many variables it shrinks the swarm.
        bandwidth = rounded(min(0.35 * math.sqrt(scale.dim), 1.0))
        return self.filled(temperature=lambda: scale.temperature, bandwidth=bandwidth)

    def temperature_at(self, step: Any) -> Any:
        return self.temperature

    def default_particles(self, scale: Scale, evaluations: float) -> int:
        return max(int(min(self.batch_size, evaluations / 200)), 1)

    def memory(self, first: Particle) -> dict[str, Any]:
        return {"gain": 1.0, "direction": np.zeros_like(first.x)}

    def update_rule(self, family: str) -> Rule:
        return Rule(
            r"x \leftarrow x <<drift: -\,\eta\,P\,\Sigma_j\,k_j\nabla f(x_j)>>"
            r"<<repulsion: +\,\eta\,T P\,\Sigma_j\nabla_j k_j>>",
            r"k_j = e^{-|x - x_j|^2/h^2}",
            legend="The sums are over the particles. Distances are in the swarm's deviations, and "
            "h is their median. P divides by the sum of k and by f's curvature across the swarm.",
            T="temperature",
        )

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        drift, repulsion, has_copy = self._forces(f, rng)
        direction = drift + repulsion
        gain = self._adapted(here.memory["gain"], np.sum(direction * here.memory["direction"]), f)
        step_size = self.step_size * gain
        f.show.numbers(η=step_size, h=f.lookup("median", 0) * self.bandwidth)
        share = step_size / np.maximum(np.max(abs(direction)) / _LONGEST, 1.0)
        whitening = svgd_whitening.Whitening(f.dim, f.batch, f.particles)

        def moved_by(whitened: Any) -> Any:
            return shifted(here.x, whitening.shift(whitened), f.bounds)

        # Copies would move alike for ever, and repulsion alone would widen a swarm into clumps.
        jitter = np.where(has_copy, 0.01, 0.5 * f.lookup("narrow", f.particle))
        parts = (jitter > 0) & (known(self.temperature) > 0)
        noise = np.where(parts, jitter * f.lookup("median", 0) * rng.normal(f.dim), 0.0)
        x = moved_by(share * direction + noise)
        # On a bound, or where f is not finite, a particle has no direction.
        guided, lost = f.lookup("weight", f.particle) > 0, here.value == np.inf
        origin = np.where(lost, self.column("point", f, f.dim)[f.anyone(rng)], here.x)
        scattered = origin + np.where(lost, rng.uniform() ** 4, _NUDGE) * (f.random(rng) - origin)
        x = np.where(guided, x, scattered)
        for name, force in ("drift", drift), ("repulsion", direction):
            f.show.to(name, np.where(guided, moved_by(share * force), here.x))
        f.show.to("noise", np.where(parts | ~guided, x, moved_by(share * direction)))

        there = f.at(x)
        within = np.all((f.bounds.low < x) & (x < f.bounds.high))
        moved = f.move(here, there, where=within & (there.value < np.inf))
        return moved.remember(gain=np.where(moved.accepted, gain, gain / 4), direction=direction)

    def _forces(self, f: Objective, rng: Random) -> tuple[Any, Any, Any]:
        """The whitened drift and repulsion, and whether another particle is at the same point."""

        def row(name: str, who: Any) -> Any:
            return self.column(name, f, f.dim)[who]

        own, offset = row("position", f.particle), row("offset", f.particle)
        count = np.minimum(self.batch_size, f.particles)
        first = np.where(count < f.particles, rng.shared.integer(f.particles), 0)
        sharpness = (f.lookup("median", 0) * self.bandwidth) ** -2

        def add(k: Any, drift: Any, attraction: Any, total: Any, has_copy: Any) -> list[Any]:
            other = wrapped(first + k, f.particles)
            squared = np.sum((own - row("position", other)) ** 2)
            weight = np.where(other == f.particle, 0.0, f.lookup("weight", other))
            kernel = weight * np.exp(-sharpness * squared)
            return [
                drift + kernel * row("descent", other),
                attraction + kernel * row("offset", other),
                total + kernel,
                has_copy | ((squared == 0) & (weight > 0)),
            ]

        # A batch stands for the whole swarm, in which the particle itself is only one.
        itself = count / f.particles
        start = itself * row("descent", f.particle), itself * offset, itself, False
        drift, attraction, total, has_copy = f.repeat(count, start, add)
        return drift / total, 2 * sharpness * (offset - attraction / total), has_copy

    def _adapted(self, gain: Any, agreement: Any, f: Objective) -> Any:
        """The factor on the step size, given the product of the last two directions."""
        # Random batches turn a particle all the time, which must not bring it to a halt.
        least = np.where(self.batch_size < f.particles, 0.05, 1e-6)
        return np.clip(gain * np.where(agreement < 0, 0.5, 1.15), least, 1e6)

    def refit(self, swarm: Generation) -> None:
        svgd_whitening.refit(swarm, self.temperature)
