"""The cross-entropy method (Rubinstein, 1999)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms.core import Census, Rule, known
from swarmscope.algorithms.core.refitting import Generation, Sample
from swarmscope.algorithms.core.settings import share_setting
from swarmscope.algorithms.distribution.gaussian_search import LARGEST_STD, GaussianSearch


@dataclass(frozen=True, kw_only=True)
class CrossEntropy(GaussianSearch):
    """The cross-entropy method: it samples a diagonal Gaussian, and refits it to the best samples.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    keep : float, default 0.15
        The share of the samples that the Gaussian is fitted to.
    smoothing : float, default 0.6
        The share of the old variance that is kept.
    """

    title = "Cross-entropy"
    short_name = "ce"

    keep: float = share_setting(
        0.15, help="The share of the samples that the Gaussian is fitted to."
    )
    smoothing: float = share_setting(0.6, help="The share of the old variance that is kept.")

    def update_rule(self, family: str) -> Rule:
        return Rule(
            r"<<gaussian: \sigma^2 \leftarrow s\,\sigma^2 + (1 - s)\,\langle (x - m)^2 \rangle>>",
            r"<<mean: m \leftarrow>> <<elite: \langle x \rangle>>",
            r"x = m <<noise: +\,\sigma\,\xi>>",
            legend="⟨ ⟩ is the mean over the elite, the best share ρ. Each variable has its own σ.",
            ρ="keep",
            s="smoothing",
        )

    def ranked(self) -> int:
        return max(math.ceil(self.keep * known(self.particles)), 1)

    def refit(self, swarm: Generation) -> None:
        old = swarm.table(1, mean=swarm.widths, std=swarm.widths)
        begun, widths = swarm.elapsed > 0, swarm.widths
        centre = np.where(begun, old["mean"], swarm.any_point())

        def moments(sample: Sample) -> Any:
            offset = np.where(sample.rank < swarm.ranked, (sample.x - centre) / widths, 0.0)
            return np.concatenate([offset, offset**2])

        shift, squares = (swarm.total(moments) / swarm.ranked).reshape(2, -1)
        # Measured from the old mean, the spread does not collapse while the mean descends.
        variance = np.where(begun, squares, np.maximum(squares - shift**2, 0.0))
        before = np.where(begun, old["std"] / widths, 1 / 3)
        std = widths * np.sqrt(self.smoothing * before**2 + (1 - self.smoothing) * variance)
        old.update(mean=centre + widths * shift, std=np.minimum(std, LARGEST_STD))

    def elite(self, census: Census) -> np.ndarray:
        return np.nan_to_num(census.points(census.ranking(census.read("value"), self.ranked())))
