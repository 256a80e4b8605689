"""`Result`: the last frame of a run, with all its particles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.backends.backend import Device
from swarmscope.problems.points import for_user, point_text
from swarmscope.problems.problem import Problem
from swarmscope.renderers import renderer
from swarmscope.runs.diagnostics.chains import Groups
from swarmscope.runs.diagnostics.notes import nothing_finite
from swarmscope.runs.frame import Frame
from swarmscope.runs.lazy import Lazy, LazyField
from swarmscope.runs.options import RunOptions
from swarmscope.runs.stepper import Stepper

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result:
    """What `run` returns: the best point, the last particles, the history and any notes.

    Values keep the user's sign.

    Attributes
    ----------
    best_value : float
    best_x : ndarray
        The best point that was evaluated. `best_value` is f there, in float64. If no point
        was feasible, it is the least infeasible one, and `best_value` is NaN.
    maxcv : float
        The largest violation of any constraint at `best_x`.
    positions, values : ndarray
        The particles after the last step, as a (particles, d) array, and f at each. They are
        fetched from the device when they are first read.
    history : pandas.DataFrame
        The step, evaluations, seconds, best and mean, and any diagnostics, at some of the steps.
    converged : bool or None
        Whether `positions` are a sample of the target. It is None for a search, and at T = 0.
    message : str or None
        That verdict in words, with its grounds.
    notes : list of str
        What went wrong, and what to change.
    steps, evaluations, gradient_evaluations, seconds
        What the run used.
    stop_reason : str
        "steps", "max_evaluations", "max_seconds", "finished", "interrupted" or "failed". A sampler
        that tunes itself and is given no limit ends with "converged" or "step_cap".
    seed, device, precision
        What fixed the numbers.
    problem, algorithm, conditions
        What was asked for. `conditions` has the limits, the start and the other options.
    chains : dict or None
        A sampler's tracked chains, for `arviz.from_dict`.
    frame : Frame
        The last frame, with its histograms, its distances and the settings that were used.
    """

    best_point: np.ndarray
    """`best_x` as numbers, in which a choice that is not a number is its index."""
    positions: LazyField[np.ndarray] = LazyField()
    """The particles after the last step, as a (particles, d) array. A diverged one is NaN."""
    values: LazyField[np.ndarray] = LazyField()
    """f at `positions`, in the working precision; the worst infinity where f is not finite."""
    seed: int
    stop_reason: str
    """The limit, converged, step_cap, finished, interrupted, or failed if the device did."""
    algorithm: Algorithm
    """As it was given. `frame.algorithm` has the settings that were used."""
    conditions: RunOptions
    """The limits, the start and the rest, as they were given."""
    device: Device
    precision: str
    frame: Frame
    """The last frame, with its histograms and distances."""

    @classmethod
    def of(
        cls,
        stepper: Stepper,
        frame: Frame,
        positions: Lazy[np.ndarray] | np.ndarray,
        values: Lazy[np.ndarray] | np.ndarray,
        reason: str,
        nearest: np.ndarray | None = None,
    ) -> Self:
        """The result of a run that stopped at `frame` for that reason, with those particles.

        `nearest` stands for the best point if none was feasible.
        """
        if (best_x := nearest if frame.best_x is None else frame.best_x) is None:
            raise nothing_finite(frame.evaluations)
        return cls(
            frame=frame,
            best_point=best_x,
            positions=positions,
            values=values,
            stop_reason=reason,
            algorithm=stepper.asked,
            conditions=stepper.plan.options,
            seed=stepper.plan.seeds[0],
            device=stepper.plan.device,
            precision=stepper.precision,
        )

    @property
    def best_value(self) -> float:
        return math.nan if self.frame.best_value is None else self.frame.best_value

    @property
    def best_x(self) -> Any:
        return for_user(self.problem, self.best_point)

    @cached_property
    def maxcv(self) -> float:
        return float(self.problem.violation(self.best_point))

    @property
    def problem(self) -> Problem:
        return self.frame.problem

    @property
    def particles(self) -> int:
        """The size of the swarm. After a device has failed, `positions` may hold fewer."""
        return self.frame.algorithm.particles or len(self.values)

    @property
    def steps(self) -> int:
        return self.frame.step

    @property
    def seconds(self) -> float:
        """The time in the algorithm itself, without compiling and analysis."""
        return self.frame.seconds

    @property
    def evaluations(self) -> int:
        return self.frame.evaluations

    @property
    def gradient_evaluations(self) -> int:
        """How many of the evaluations gave a gradient too."""
        return self.evaluations if self.algorithm.needs_gradient else 0

    @property
    def converged(self) -> bool | None:
        return self.frame.converged

    @property
    def message(self) -> str | None:
        return self.frame.message

    @property
    def notes(self) -> list[str]:
        return list(self.frame.notes)

    @cached_property
    def history(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(dict(self.frame.history))

    @cached_property
    def chains(self) -> Groups | None:
        """A sampler's tracked chains, for `arviz.from_dict`: groups of (chain, draw) arrays."""
        return self.frame.tracked.groups(self.problem) if self.frame.tracked else None

    def export(self, folder: str | PathLike[str], **options: Any) -> list[Path]:
        """Write plots and CSV files, never over existing ones.

        Parameters
        ----------
        folder : str or path-like
            It is created if need be.
        **options
            Those of `swarmscope.figures.export`, such as `formats`.

        Returns
        -------
        list of pathlib.Path
            The files that were written.
        """
        return renderer("result").export(self, folder, **options)

    def plot(self, name: str | None = None, variables: Sequence[str] | None = None) -> "Figure":
        """Draw one of the plots that `export` writes.

        Parameters
        ----------
        name : str, optional
            The plot's file name without its suffix, such as "swarms". By default, the best so far.
            Above two variables there are also "parallel", "corner", "principal", "spread" and
            "traces", and for a sampler "distance", which first draws a reference with `sample`.
        variables : sequence of str, optional
            The names of the variables for those five to draw. By default, as many as fit.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return renderer("result").plot(self, name, variables)

    def _repr_html_(self) -> str:
        return renderer("result").html(self)

    def __repr__(self) -> str:
        point = point_text(self.problem, self.best_x)
        lines = [
            f"{self.algorithm.label} on {self.problem.name}",
            f"best {self.best_value:.10g} at {point}",
            f"{self.particles:,} particles, {self.steps:,} steps, "
            f"{self.evaluations:,} evaluations, seed {self.seed}",
            f"{self.device}, {self.precision}, {self.seconds:.3g} s",
        ]
        return "\n  ".join([*lines, *self.frame.findings])
