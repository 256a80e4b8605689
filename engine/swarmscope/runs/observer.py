"""Steps a lane, keeps its history, and describes it in frames and results."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.algorithms.kernels import VALUE
from swarmscope.analysis.distance import distance
from swarmscope.analysis.grid import Grid, Histogram
from swarmscope.analysis.target import Gibbs, Target
from swarmscope.errors import SwarmscopeError
from swarmscope.problems.energy import embedded
from swarmscope.runs.frame import Frame, View
from swarmscope.runs.history import OPTIONAL, History
from swarmscope.runs.job import Job
from swarmscope.runs.lane import Lane
from swarmscope.runs.notes import diagnosis
from swarmscope.runs.result import Result
from swarmscope.runs.survey import Survey, Tally
from swarmscope.runs.views import fitted_view, free_axes, gibbs

_SAMPLE, _SAMPLE_NUMBERS = 2000, 200_000
_PILOT_SHARE, _PILOT_SECONDS = 0.03, 0.1
"""The share of `max_seconds` that measures how many steps the rest will hold."""


@dataclass(frozen=True)
class _Reading:
    tally: Tally
    row: dict[str, Any]
    temperature: float
    target: Target | str | None
    distance: dict[str, float | None]


class Observer:
    def __init__(self, job: Job) -> None:
        """Compile the kernels. Nothing is evaluated until `begin`."""
        self.job, self.lane = job, Lane(job)
        self._survey = Survey(self.lane.swarm, job.kernels.best)
        self._survey.compile()
        self._history = History(job.steps)
        self._reading: _Reading | None = None
        self._measured: _Reading | None = None
        """The latest reading that measured the distance to the target."""
        self._view: View | None = None
        self._values: Histogram | None = None
        self._accepted = (0, 0, math.nan)
        """The step of the latest row, the moves accepted by then, and its share accepted."""
        self._tallied = 0
        self.elapsed = 0.0
        """The time in the algorithm and in its analysis. `max_seconds` limits this."""

    def begin(self) -> None:
        began = time.perf_counter()
        self.lane.begin()
        self._record()
        self.elapsed = time.perf_counter() - began
        if self.job.conditions.max_seconds and self.job.steps != 0:
            self._estimate_horizon(self.job.conditions.max_seconds)

    @property
    def stop_reason(self) -> str | None:
        """The limit that has been reached, if any."""
        if self.job.steps is not None and self.lane.step >= self.job.steps:
            return self.job.stop_reason
        return (
            "max_seconds" if self.elapsed >= (self.job.conditions.max_seconds or math.inf) else None
        )

    @property
    def share_done(self) -> float:
        by_steps = self.lane.step / (self.job.steps or math.inf)
        return min(max(by_steps, self.elapsed / (self.job.conditions.max_seconds or math.inf)), 1.0)

    def steps_within(self, seconds: float) -> int:
        """How many steps to take next, to be back in about that time and within the limits."""
        lane = self.lane
        steps: float = 4 * lane.step
        if not self.stop_reason:
            seconds = min(seconds, (self.job.conditions.max_seconds or math.inf) - self.elapsed)
            steps = min(steps, (self.job.steps or math.inf) - lane.step)
        return max(int(min(steps, seconds * lane.step / max(lane.seconds, 1e-9))), 1)

    def advance(self, steps: int) -> bool:
        """Take that many steps, or stop early at a row of the history and say so."""
        lane, began = self.lane, time.perf_counter()
        self._reading = None
        tally_due = self._tallied + self._survey.longest_gap
        lane.advance(min(steps, self._history.due - lane.step, tally_due - lane.step))
        if recorded := lane.step == self._history.due:
            self._record()
        elif lane.step == tally_due:
            self._read()
        self.elapsed += time.perf_counter() - began
        return recorded

    def adjust(self, algorithm: Algorithm) -> None:
        self.lane.adjust(algorithm)
        self._reading = None

    def set_params(self, params: Mapping[str, float]) -> None:
        self.lane.set_params(params)
        self._history.function_changed()
        self._reading = None

    def frame(self, view: View | None = None, *, hurried: bool = False) -> Frame:
        """A `hurried` frame repeats the last KL and TV, and an unseen histogram of f."""
        lane, job, reading = self.lane, self.job, self._read(hurried)
        problem, tally, row = lane.problem, reading.tally, reading.row
        if view is None:
            view = self._view = self._view or fitted_view(problem, lane.scale, reading.temperature)
        bins = 256 if len(view.axes) == 1 or job.particles >= 200_000 else 128
        grid = Grid(view.low, view.high, (bins,) * len(view.axes))
        shown = max(min(_SAMPLE, _SAMPLE_NUMBERS // problem.dim), 1)
        best_value, best_x = self._best(tally)
        notes = [*diagnosis(lane, tally, row["acceptance"], best_x)]
        if isinstance(reading.target, str) and reading.temperature:
            notes.append(reading.target)
        if not (hurried and self._values and len(view.axes) == lane.scale.dim):
            self._values = self._value_histogram()
        return Frame(
            problem=problem,
            algorithm=lane.algorithm,
            **{name: value for name, value in row.items() if name != "best"},
            best_value=best_value,
            best_x=best_x,
            temperature=reading.temperature,
            diverged=tally.diverged,
            notes=(*notes, *job.notes),
            view=view,
            histogram=self._survey.histogram(lane.kernels.x, free_axes(problem, view.axes), grid),
            value_histogram=self._values,
            sample=embedded(problem, lane.swarm.read(lane.kernels.x, 0, shown)),
            target=reading.target if isinstance(reading.target, Target) else None,
            history=self._history.columns(row, best_value, problem.sign),
        )

    def result(self, stop_reason: str, view: View | None = None, *, last: bool = False) -> Result:
        """`last` ends the lane, so that its memory can make room for the result's."""
        lane, job, frame = self.lane, self.job, self.frame(view)
        best_value, best_x = self.require_best()
        if not (job.black_box or lane.problem.formula):
            frame, best_value = self._confirmed(frame, best_value, best_x)
        if last:
            lane.swarm.release(lane.kernels.x, VALUE)
        positions, values = np.empty((job.particles, lane.problem.dim)), np.empty(job.particles)
        for first, count in lane.chunks():
            rows = slice(first, first + count)
            positions[rows] = embedded(lane.problem, lane.swarm.read(lane.kernels.x, first, count))
            values[rows] = lane.problem.sign * lane.swarm.read(VALUE, first, count)
        return Result(
            frame=frame,
            algorithm=lane.asked,
            best_value=best_value,
            best_x=best_x,
            positions=positions,
            values=values,
            seed=job.conditions.seed,
            stop_reason=stop_reason,
            device=job.device,
            precision=job.precision,
        )

    def require_best(self) -> tuple[float, np.ndarray]:
        best_value, best_x = self._best(self._read().tally)
        if best_value is None or best_x is None:
            raise SwarmscopeError(
                f"f was NaN or infinite at all the {self.lane.evaluations:,} points tried. Check "
                "the function, and give bounds or a start where it is finite."
            )
        return best_value, best_x

    def _confirmed(self, frame: Frame, value: float, x: np.ndarray) -> tuple[Frame, float]:
        """Ask a traced function itself for its value at the best point."""
        with np.errstate(all="ignore"):
            real = float(self.lane.problem.function()(x[None])[0])
        if math.isclose(real, value, rel_tol=1e-6, abs_tol=1e-9 * self.lane.scale.spread):
            return frame, value
        note = (
            f"The function gives {real:.10g} at the best point, and its compiled form gave "
            f"{value:.10g}. Run it again with trace=False."
        )
        return replace(frame, best_value=real, notes=(note, *frame.notes)), real

    def _record(self) -> None:
        reading = self._read()
        self._history.add(reading.row)
        self._accepted = self.lane.step, reading.tally.events["accepted"], reading.row["acceptance"]

    def _read(self, hurried: bool = False) -> _Reading:
        if self._reading:
            return self._reading
        lane, tally = self.lane, self._survey.tally()
        self._tallied, sign = lane.step, lane.problem.sign
        best = min(tally.best, lane.function.best_energy) if self.job.black_box else tally.best
        row = dict.fromkeys(OPTIONAL) | {
            "step": lane.step,
            "evaluations": lane.evaluations,
            "seconds": lane.seconds,
            "best": sign * best if best < math.inf else math.nan,
            "mean": sign * tally.mean,
        }
        if lane.algorithm.selective and lane.step:
            step, accepted, share = self._accepted
            moves = (lane.step - step) * self.job.particles
            row["acceptance"] = (tally.events["accepted"] - accepted) / moves if moves else share
        temperature = float(lane.algorithm.temperature_at(lane.step))
        if hurried and (last := self._measured):
            return replace(last, tally=tally, row=row | last.distance, temperature=temperature)
        targets, far = gibbs(lane.scale), {}
        target = targets.at(temperature) if isinstance(targets, Gibbs) else targets
        if isinstance(target, Target):
            counted = self._survey.histogram(lane.kernels.x, range(lane.scale.dim), target.grid)
            independent = lane.algorithm.independent
            far = vars(distance(counted, target, diverged=tally.diverged, independent=independent))
        self._reading = self._measured = _Reading(tally, row | far, temperature, target, far)
        return self._reading

    def _best(self, tally: Tally) -> tuple[float | None, np.ndarray | None]:
        lane, sign = self.lane, self.lane.problem.sign
        if self.job.black_box:
            best_x = lane.function.best_x
            return None if best_x is None else sign * lane.function.best_energy, best_x
        if tally.best == math.inf:
            return None, None
        x = embedded(lane.problem, lane.swarm.read(lane.kernels.best_x, tally.leader, 1))
        value = float(lane.problem.value(x)[0])
        # At the very edge of f's domain, float64 can fail where float32 did not.
        return value if math.isfinite(value) else sign * tally.best, x[0]

    def _value_histogram(self) -> Histogram:
        """Over the range of a sample's values, less its far outliers."""
        sample = np.sort(self.lane.swarm.read(VALUE, 0, _SAMPLE).astype(float))
        values = np.clip(sample[np.isfinite(sample)], -1e300, 1e300).tolist() or [0.0]
        low, usual = values[0], values[int(0.98 * (len(values) - 1))]
        high = min(values[-1], 2 * usual - low)
        margin = max(0.05 * (high - low), 1e-5 * abs(high), 1e-30 if high else 1e-9)
        low, high = low - margin, high + margin
        counted = self._survey.histogram(VALUE, [0], Grid((low,), (high,), (128,)))
        if not self.lane.problem.maximize:
            return counted
        return Histogram(Grid((-high,), (-low,), (128,)), counted.counts[::-1], counted.outside)

    def _estimate_horizon(self, seconds: float) -> None:
        """Fit the settings to the steps that the time will hold, if any of them depends on that."""
        lane = self.lane
        if lane.asked.fitted(lane.scale, 10**4) == lane.asked.fitted(lane.scale, 10**5):
            return
        began, step_seconds = time.perf_counter(), lane.seconds
        if not self.job.black_box:
            while (
                time.perf_counter() - began < min(_PILOT_SHARE * seconds, _PILOT_SECONDS)
                or not lane.step
            ):
                before, steps = lane.seconds, max(lane.step // 2, 1)
                lane.advance(steps)
                step_seconds = (lane.seconds - before) / steps
            lane.begin()
            self._accepted = 0, self._survey.tally().events["accepted"], math.nan
        self.elapsed += time.perf_counter() - began
        affordable = max(int(0.7 * (seconds - self.elapsed) / step_seconds), 1)
        lane.horizon = min(affordable, self.job.steps or affordable)
        self.adjust(lane.asked)
