"""How precisely a set of chains has measured each variable, and whether that is enough."""

import math
from dataclasses import dataclass

import numpy as np

from swarmscope.algorithms.core.blas import one_blas_thread_for
from swarmscope.analysis import mixing

FEWEST_EFFECTIVE = 1000
"""The effective draws at which a mean's error is under a tenth of a deviation, at 3 sigma."""
_AIMED_R_HAT, _LARGEST_R_HAT, _MIXED_R_HAT = 1.04, 1.1, 1.15
_TOLERANCE, _MOST_RISK = 0.1, 0.15
"""The error allowed in a mean or a deviation, in deviations, and the chance that any has more."""
_MOST_DIVERGENT = 1e-3


@dataclass(frozen=True, eq=False)
class Precision:
    """Statistics of chains, with an element for each variable."""

    r_hat: np.ndarray
    effective: np.ndarray
    """The effective number of draws, for the centre of the distribution."""
    effective_spread: np.ndarray
    """The same for its width."""
    kurtosis: np.ndarray
    """That of the draws, or more if their squares mix more slowly than their sizes."""
    drifting: bool
    """Whether the chains' first and second halves differ by more than chance allows."""
    trapped: bool
    """Whether the chains disagree although most of them have settled, as in separate modes."""
    divergent: float
    """The share of Hamiltonian paths that diverged."""

    @classmethod
    def of(cls, x: np.ndarray, kept: np.ndarray | None, divergent: float) -> "Precision":
        """Measure draws of the shape (draw, chain, variable), or those of them that are `kept`."""
        length, chains, dim = x.shape
        share = 1.0 if kept is None else float(kept.mean())
        if length < mixing.FEWEST_DRAWS or share * length * chains < 16:
            unknown, none = np.full(dim, np.inf), np.zeros(dim)
            return cls(unknown, none, none, unknown, True, False, 0.0)
        with np.errstate(all="ignore"):
            series, kurtosis, scatter = _series(x, kept)
            with one_blas_thread_for(series.size):
                r_hat, effective = mixing.split_statistics(series)
            changes = series[..., length // 2 :].mean(axis=2) - series[..., : length // 2].mean(2)
            noise = changes.std(axis=1) / math.sqrt(chains)
            chance = (1.5 + math.sqrt(2 * math.log(2 * dim))) * noise
            chance += 0.03 * np.sqrt(np.einsum("ijk,ijk->i", series, series) / length / chains)
            effective = np.nan_to_num(effective) * share
            # Long stays in a tail show in the chains' totals, and hardly in the series.
            kurtosis = np.maximum(kurtosis, 1 + scatter * effective[dim:])
            # Von Neumann's ratio is 2 for independent draws, and about 6/n for n of a random walk.
            worst = series[np.nan_to_num(r_hat, nan=np.inf).argmax()]
            restless = np.nan_to_num(
                (np.diff(worst := worst - worst[:, :1]) ** 2).mean(axis=1) / worst.var(axis=1),
                nan=2,
            )
            return cls(
                np.nan_to_num(r_hat, nan=np.inf).reshape(2, dim).max(axis=0),
                effective[:dim],
                effective[dim:],
                np.nan_to_num(kurtosis, nan=np.inf),
                bool((abs(changes.mean(axis=1)) > chance).any()),
                bool(np.median(restless) > 0.5 and not r_hat.max() < _MIXED_R_HAT + 3 / length),
                divergent,
            )

    def share_done(self, wanted: float, cheap: float, most: float) -> float:
        """The share of the draws that it takes to have `wanted` effective ones of every variable.

        Heavy tails need more for their deviation, which may not exist. They get up to `cheap` to
        make it as precise as a mean, and up to `most` to bring it within the tolerance.
        """
        enough = 2 * math.log(40 * len(self.r_hat)) / _TOLERANCE**2
        wanted = max(wanted, enough)
        with np.errstate(all="ignore"):
            precise = np.minimum(wanted * (self.kurtosis - 1) / 8, max(cheap, wanted))
            sound = np.minimum(enough * self._spread_variance, max(most, wanted))
            spread = self.effective_spread / np.maximum(precise, sound)
            r_hat = (_AIMED_R_HAT - 1) / max(self.r_hat.max() - 1, 1e-9)
        return float(min(self.effective.min() / wanted, spread.min(), r_hat))

    @property
    def _spread_variance(self) -> np.ndarray:
        """The variance of a deviation's relative error, times the draws.

        Draws that have missed the far tails understate the kurtosis, so a high one counts for more.
        """
        return (self.kurtosis - 1) * (1 + self.kurtosis / 20) / 4

    @property
    def is_mixed(self) -> bool:
        """Whether each chain has been to most places that the others have."""
        return bool(self.r_hat.max() < _MIXED_R_HAT)

    def doubt(self, names: list[str], weight: float = 1.0) -> str | None:
        """Why the draws cannot be trusted, if they make up `weight` of the posterior."""
        worst = self.r_hat.argmax()
        if not self.effective.any():
            return "there are too few draws to judge, or the chains do not move."
        if self.r_hat[worst] > _LARGEST_R_HAT:
            return f"the chains disagree about {names[worst]} (R-hat {self.r_hat[worst]:.3g})."
        if self.divergent > _MOST_DIVERGENT:
            return (
                f"{self.divergent:.1%} of the paths diverged, so a narrow region, such as a "
                "funnel's neck, may be missed. Write a hierarchical model in non-centred form."
            )
        if self.drifting:
            return "the chains are still drifting, as they do if the density cannot be normalised."
        sizes = np.array([self.effective, self.effective_spread / self._spread_variance]) / weight
        risk = sum(math.erfc(_TOLERANCE * math.sqrt(size / 2)) for size in sizes.ravel())
        if risk <= _MOST_RISK:
            return None
        of_spread, worst = divmod(np.nan_to_num(sizes).argmin(), len(names))
        if of_spread and self.kurtosis[worst] > 10:
            return (
                f"{names[worst]} has such heavy tails that its mean and deviation are not pinned "
                "down, if they exist. The quantiles are sound."
            )
        fewest = (self.effective_spread if of_spread else self.effective)[worst]
        return f"{names[worst]} has only {fewest:,.0f} effective draws."


def _series(x: np.ndarray, kept: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """Series of the shape (2·variable, chain, draw) with mean 0, and two figures of the tails.

    The series are the variables and their squares, with the tails drawn in so that the moments
    exist. They are 0 at draws that are not kept. The figures are each variable's kurtosis, and the
    squared relative error of its variance, going by the differences between chains.
    """
    # With the chains last in memory, sums over the draws are quick.
    values = x.transpose(2, 0, 1).copy()
    some = values.reshape(len(values), -1) if kept is None else values[:, kept]
    some = np.sort(some[:, :: some.shape[1] // 1000 * 2 + 1], axis=1)
    low, middle, high = (some[:, some.shape[1] * k // 6, None, None] for k in (1, 3, 5))
    # The work is done in place, since fresh memory of this size costs more than the arithmetic.
    values -= middle
    values /= high - low
    series = np.empty((2 * len(values), *values.shape[1:]), np.float32)
    tamed, spare = np.split(series, 2)
    tamed[:] = values
    np.add(np.abs(tamed, out=spare), 1, out=spare)
    tamed /= np.sqrt(spare, out=spare)
    np.square(tamed, out=spare)
    for rows in values, series:
        rows -= rows.mean(axis=(1, 2), keepdims=True, where=True if kept is None else kept)
        if kept is not None:
            rows[:, ~kept] = 0
    squares = np.square(values, out=values)
    counts = np.full(x.shape[1], len(x)) if kept is None else kept.sum(axis=0)
    shares = (totals := squares.sum(axis=1)) / (total := totals.sum(axis=1))[:, None]
    kurtosis = counts.sum() * np.einsum("ijk,ijk->i", squares, squares) / total**2
    scatter = ((shares - counts / counts.sum()) ** 2).sum(axis=1)
    return series.swapaxes(1, 2), kurtosis, scatter
