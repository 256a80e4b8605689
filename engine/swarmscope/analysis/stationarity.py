"""Checks of a sample against exp(-f/T) that work in any dimension."""

import functools
import math
from collections import defaultdict

import numpy as np

from swarmscope.analysis.distance import excess_kl
from swarmscope.analysis.intervals import IntervalBounds
from swarmscope.analysis.separable import terms
from swarmscope.analysis.target import TargetCache
from swarmscope.problems.energy import Energy
from swarmscope.problems.scale import Scale

_MOST_VARIABLES = 32


def checked_variables(dim: int) -> list[int]:
    """The variables whose marginals are checked: all, or 32 that are evenly spread."""
    return np.linspace(0, dim - 1, min(dim, _MOST_VARIABLES)).round().astype(int).tolist()


@functools.lru_cache(8)
def marginals(scale: Scale) -> list[tuple[TargetCache, list[int]]]:
    """Each distinct marginal's targets, and the variables that have it. Empty unless separable."""
    if scale.energy.black_box:
        return []
    variables = checked_variables(scale.dim)
    sharing: dict[Energy, list[int]] = defaultdict(list)
    for term, variable in zip(terms(scale.energy, variables) or (), variables, strict=False):
        sharing[term].append(variable)
    return [
        (TargetCache(term, term.bounds, scale.box[own[:1]], IntervalBounds(term)), own)
        for term, own in sharing.items()
    ]


def marginal_kl(
    swarms: np.ndarray, scale: Scale, temperature: float
) -> tuple[np.ndarray, float] | None:
    """The mean KL of the marginals for each of some swarms, which are given as (swarms, n, d).

    With those comes three standard deviations of one, for exact samples.
    """
    excesses, variance = [], 0.0
    for targets, variables in marginals(scale):
        target = targets.at(temperature)
        if isinstance(target, str):
            return None
        columns = swarms[:, :, variables].swapaxes(0, 1).reshape(swarms.shape[1], -1)
        excess, deviation = excess_kl(columns, target)
        excesses.append(excess.reshape(len(swarms), -1))
        variance += len(variables) * deviation**2
    if not excesses:
        return None
    every = np.hstack(excesses)
    return np.maximum(every.mean(axis=1), 0.0), 3 * math.sqrt(variance) / every.shape[1]


def virial(swarms: np.ndarray, energy: Energy, temperature: float) -> tuple[np.ndarray, np.ndarray]:
    """The virial ratio E[(X - c)·∇f]/(dT) and its standard error, for swarms of two points or more.

    Integration by parts makes it 1 under the target for any c. With c the mean it is a
    covariance, whose estimate is unbiased and does not depend on where the origin is.
    """
    _, count, dim = swarms.shape
    with np.errstate(all="ignore"):
        gradients = energy.with_gradient(swarms.reshape(-1, dim))[1].reshape(swarms.shape)
        offsets, slopes = (each - each.mean(axis=1, keepdims=True) for each in (swarms, gradients))
        each = (offsets * slopes).sum(axis=2) * (count / (count - 1) / (dim * temperature))
        mean, error = each.mean(axis=1), each.std(axis=1, ddof=1) / math.sqrt(count)
    finite = np.isfinite(mean)
    return np.where(finite, mean, np.inf), np.where(finite, error, np.nan)
