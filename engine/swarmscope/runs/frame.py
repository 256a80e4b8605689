"""What a lane shows at one moment. Frames are never changed once made."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.analysis.grid import Histogram
from swarmscope.analysis.target import Target
from swarmscope.problems import Problem


@dataclass(frozen=True)
class View:
    """The one or two variables on show, by their index in `Problem.variables`, and their ranges."""

    axes: tuple[int, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """A summary of one lane. Values keep the user's sign; None means "does not apply"."""

    problem: Problem
    algorithm: Algorithm
    """The algorithm with the settings in use: those chosen from the problem are filled in."""
    step: int
    evaluations: int
    seconds: float
    best_value: float | None
    """None until some evaluation is finite."""
    best_x: np.ndarray | None
    mean: float
    """The mean of the particles' finite values; NaN if there is none."""
    acceptance: float | None
    temperature: float
    """The temperature of the target that KL and TV compare with."""
    kl: float | None
    kl_floor: float | None
    tv: float | None
    tv_floor: float | None
    diverged: int
    notes: tuple[str, ...]
    view: View
    histogram: Histogram
    """All the particles, over `view`."""
    value_histogram: Histogram
    sample: np.ndarray
    """The first particles, at most 2,000, as an (n, d) array."""
    target: Target | None
    """The Gibbs target, where the variables that are not fixed are one or two and it exists."""
    history: Mapping[str, np.ndarray]
    """The columns of `Result.history`, up to this step."""
