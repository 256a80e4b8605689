"""Model predictive path integral control (Williams and others, 2017), as an optimiser."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmscope.algorithms.core import Census, Rule, known, setting
from swarmscope.algorithms.core.refitting import Generation, Sample
from swarmscope.algorithms.core.settings import TEMPERATURES, share_setting
from swarmscope.algorithms.distribution.gaussian_search import LARGEST_STD, GaussianSearch
from swarmscope.problems.scale import Scale


@dataclass(frozen=True, kw_only=True)
class MPPI(GaussianSearch):
    """Model predictive path integral control (MPPI), used as an optimiser.

    It perturbs one point, and moves it to the samples' mean, weighted by exp(−f/T).

    Optional settings that are left out are chosen from the problem and the budget.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    temperature : float, optional
        T. If unset, it is how far the best twentieth of each step's samples spread.
    noise : float, default 0.3
        The first perturbations, as a share of each range.
    adaptation : float, default 0.2
        How fast they grow while the point keeps its direction, and shrink as it turns.
    cooling_steps : int, optional
        The steps in which the perturbations also shrink a thousandfold.
    """

    title = "MPPI"
    short_name = "mppi"

    temperature: float | None = setting(
        at_least=0,
        span=TEMPERATURES,
        help="T. If unset, it is how far the best twentieth of each step's samples spread.",
    )
    noise: float = setting(
        0.3, above=0, span=(1e-3, 1), help="The first perturbations, as a share of each range."
    )
    adaptation: float = share_setting(
        0.2, help="How fast they grow while the point keeps its direction, and shrink as it turns."
    )
    cooling_steps: int | None = setting(
        kind=int,
        at_least=1,
        span=(10, 1_000_000),
        help="The steps in which the perturbations also shrink a thousandfold.",
    )

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        return self.filled(cooling_steps=steps or 1000)

    def update_rule(self, family: str) -> Rule:
        return Rule(
            r"<<elite: w_i = e^{-f(x_i)/T}>>",
            r"<<mean: m \leftarrow \Sigma_i\,w_i x_i\,/\,\Sigma_i\,w_i>>",
            r"x = m <<noise: +\,\sigma\,\xi>>",
            legend="Every sample counts. Those within T of the best are ringed. σ shrinks with "
            "time, and faster as m turns.",
            T="temperature",
        )

    def ranked(self) -> int:
        return known(self.particles) // 20 + 1

    def refit(self, swarm: Generation) -> None:
        old = swarm.table(1, mean=swarm.widths, heading=swarm.widths, gain=1.0)
        begun, widths, ends = swarm.elapsed > 0, swarm.widths, np.stack([0, swarm.ranked - 1])
        least, twentieth = swarm.total(lambda each: np.where(each.rank == ends, each.value, 0.0))
        # A setting that is left out reaches a kernel as NaN.
        given = known(self.temperature)
        temperature = np.where(np.isnan(given), twentieth - least, given)
        centre = np.where(begun, old["mean"], swarm.any_point())

        def weighted(sample: Sample) -> Any:
            weight = np.where(
                sample.value < np.inf, np.exp((least - sample.value) / temperature), 0
            )
            weight = np.where(sample.value == least, 1.0, weight)
            offset = np.where(weight > 0, weight * ((sample.x - centre) / widths), 0.0)
            return np.concatenate([offset, [weight]])

        sums = swarm.total(weighted)
        shift = sums[:-1] / sums[-1]
        heading = shift / np.max(abs(shift))
        heading = np.where(begun, np.nan_to_num(heading / np.sqrt(np.sum(heading**2))), 0.0)
        gain = old["gain"] * np.exp(self.adaptation * np.sum(heading * old["heading"]))
        gain = np.where(begun, np.clip(gain, 1e-12, 1e12), 1.0)
        shrunk = 1e-3 ** np.minimum(swarm.elapsed / known(self.cooling_steps), 1)
        std = np.minimum(self.noise * shrunk * gain * widths, LARGEST_STD)
        old.update(mean=centre + widths * shift, std=std, gain=gain, heading=heading)

    def elite(self, census: Census) -> np.ndarray:
        values = census.read("value")
        least, twentieth = values[census.ranking(values, self.ranked())[[0, -1]]]
        limit = twentieth if self.temperature is None else least + self.temperature
        return census.points(np.flatnonzero(values <= limit))
