"""`Frame`, an immutable summary of a run at one step, and the values that it holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.analysis.grid import Histogram
from swarmscope.analysis.target import BinnedTarget
from swarmscope.problems import Problem
from swarmscope.runs.diagnostics.chains import Chains
from swarmscope.runs.diagnostics.verdict import Verdict
from swarmscope.runs.lazy import Lazy, LazyStats
from swarmscope.runs.step_trace import StepTrace
from swarmscope.runs.swarm_history import SwarmRecord


@dataclass(frozen=True)
class View:
    """The one or two variables that a frame's histogram covers, and their ranges.

    Parameters
    ----------
    axes : tuple of int
        The variables' indices in `Problem.variables`. A discrete problem's view has none: it spans
        the variables' numbers, and their values.
    low, high : tuple of float
        The ends of each range. Along a log scale they are decimal logarithms, and along a choice
        positions among the options, from 0.
    """

    axes: tuple[int, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Change:
    """A setting, or a parameter of the function, that took a new value in mid-run."""

    step: int
    evaluations: int
    seconds: float
    kind: str
    """setting or parameter."""
    name: str
    before: Any
    after: Any
    """The values in use, whether they were given or chosen from the problem."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """An immutable summary of a run at one step. `stream` and `Race` make them.

    Values keep the user's sign, and None means that something does not apply.

    Attributes
    ----------
    problem, algorithm
        The problem, and the algorithm with all its settings filled in.
    step, evaluations, seconds
        What the run has used so far. `seconds` leaves out compiling and analysis.
    best_value, best_x
        The best point so far. They are None until some evaluation is feasible and finite.
    mean : float
        The mean of the particles' finite values.
    acceptance : float or None
        The share of moves that were accepted since the history's last row.
    feasible : float or None
        The share of the particles that meet the constraints, with a finite value.
    kl, tv, kl_floor, tv_floor : float or None
        The swarm's KL divergence and total variation distance from `target`, the Gibbs
        distribution at `temperature`. A floor is what an exact sample of that size would score.
    diverged : int
        How many particles have diverged.
    converged : bool or None
        Whether the swarm is a sample of the target. It is None for a search, and at T = 0.
    message : str or None
        That verdict in words, with its grounds.
    warm_up_end : int or None
        The step at which the algorithm stopped adapting: 0 if it never adapts, and None until then.
    notes : tuple of str
        What went wrong, and what to change. There is always one if `converged` is False.
    histogram, value_histogram : Histogram
        All the particles' positions over `view`, and their values.
    sample, sample_values : ndarray
        The positions and values of the first particles, at most 2,000.
    published : mapping
        The state that the algorithm shows, such as MIMIC's tree.
    history : mapping of str to ndarray
        The columns of `Result.history`, up to this step.
    swarms : tuple of SwarmRecord
        Above two variables, the first particles at each of the history's recorded steps.
    changes : tuple of Change
        The settings and parameters that were changed in mid-run.
    moves : StepTrace or None
        What the next step will do to a few particles, after `Race.explain`.
    """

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
    feasible: float | None = None
    temperature: float
    """The temperature of the target that KL and TV compare with."""
    kl: float | None
    kl_floor: float | None
    tv: float | None
    tv_floor: float | None
    diverged: int
    remarks: tuple[str, ...]
    """The `notes`, without the verdict."""
    warm_up_end: int | None
    view: View
    histogram: Histogram
    """All the particles, over `view`. In a discrete space, by variable and by value."""
    value_histogram: Histogram
    sample: np.ndarray
    """The first particles, at most 2,000, as an (n, d) array."""
    sample_values: np.ndarray
    published: Mapping[str, Any]
    """What the algorithm shows of its workings, such as MIMIC's tree."""
    steps_per_round: int
    """The steps in one unit of a race's pace. It is 1 among reals."""
    repeats: int
    """With several, the frame shows the first, and `history` has the quartiles of all their bests:
    `best_q25`, `best_median` and `best_q75`."""
    finished: bool
    """Whether the algorithm has come to its own end, as double greedy does."""
    target: BinnedTarget | None
    """The Gibbs target, where the variables that are not fixed are one or two and it exists."""
    history: Mapping[str, np.ndarray]
    """The columns of `Result.history`, up to this step."""
    swarms: tuple[SwarmRecord, ...] = ()
    changes: tuple[Change, ...]
    """Those up to this step, in order."""
    moves: StepTrace | None = None
    """What the next step will do to a few particles, where a race was asked to `explain`."""
    check: LazyStats
    tracked: Chains | None
    verdict: Lazy[Verdict]
    """The properties below are worked out from `check`, `tracked` and this, when first read."""

    @property
    def converged(self) -> bool | None:
        return self.verdict.value.converged

    @property
    def message(self) -> str | None:
        return self.verdict.value.message

    @property
    def notes(self) -> tuple[str, ...]:
        if self.converged is False and len(self.findings) > len(self.remarks):
            return *self.remarks, str(self.message)
        return self.remarks

    @property
    def findings(self) -> tuple[str, ...]:
        """The `message`, if there is one, and then the notes that it does not already give."""
        if not (message := self.message):
            return self.remarks
        return message, *(note for note in self.remarks if note not in message)

    @property
    def marginal_kl(self) -> float | None:
        """The mean KL of the variables' marginals, for a sampler on a separable f above 2-D."""
        return self.check.get("marginal_kl")

    @property
    def marginal_kl_floor(self) -> float | None:
        return self.check.get("marginal_kl_floor")

    @property
    def virial(self) -> float | None:
        """E[(X - c)·∇f]/(dT), for a sampler without bounds above 2-D. The target's is 1."""
        return self.check.get("virial")

    @property
    def virial_error(self) -> float | None:
        return self.check.get("virial_error")

    @property
    def r_hat(self) -> float | None:
        """The largest R-hat, for a sampler above 2-D.

        It is the tracked chains', or the whole swarm's if that has converged while they are short.
        """
        tracked = self._convergence.get("r_hat")
        return tracked and (self.verdict.value.r_hat or tracked)

    @property
    def ess(self) -> float | None:
        """The tracked chains' smallest effective sample size, for a sampler above 2-D."""
        return self._convergence.get("ess")

    @property
    def _convergence(self) -> dict[str, float]:
        return self.tracked.convergence if self.tracked and len(self.problem.free) > 2 else {}
