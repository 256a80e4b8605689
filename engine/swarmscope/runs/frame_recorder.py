"""The recorder of `run`, `stream` and `Race`: it keeps the history, and makes frames."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from swarmscope.analysis.grid import Histogram
from swarmscope.analysis.target import UNVERIFIED, BinnedTarget
from swarmscope.backends.backend import Backend
from swarmscope.backends.interrupts import uninterrupted
from swarmscope.runs.census import SwarmCensus
from swarmscope.runs.diagnostics.distances import (
    DISTANCES,
    DeferredDistances,
    can_wait,
    has_target,
    measured,
)
from swarmscope.runs.diagnostics.notes import diagnosis, nothing_finite, step_fault
from swarmscope.runs.diagnostics.report import Diagnostics, DiagnosticsReport
from swarmscope.runs.feasibility import shortfall
from swarmscope.runs.frame import Change, Frame, View
from swarmscope.runs.histograms import position_histogram, value_histogram
from swarmscope.runs.history import OPTIONAL, History, run_schedule
from swarmscope.runs.lazy import Lazy, LazyColumns, LazyStats
from swarmscope.runs.particles import make_room, particles_of
from swarmscope.runs.reducer import Reducer, SwarmStats
from swarmscope.runs.result import Result
from swarmscope.runs.runner import Recorder
from swarmscope.runs.stepper import Stepper
from swarmscope.runs.swarm_history import SwarmRecord, settled, swarm_records
from swarmscope.runs.verification import confirmed_best
from swarmscope.runs.views import fitted_view

_BANDS = {"best_q25": 0.25, "best_median": 0.5, "best_q75": 0.75}


class _QueuedRow(NamedTuple):
    """What the host knows of a row of the history, and the statistics that it has queued."""

    clocks: Lazy[dict[str, Any]]
    temperature: float
    stats: Lazy[SwarmStats]


@dataclass(frozen=True)
class _Measurement:
    """The swarm's statistics at one step, as a row of the history, with its distance to target."""

    stats: SwarmStats
    row: dict[str, Any]
    temperature: float
    target: BinnedTarget | str | None
    distance: dict[str, Any]

    @property
    def binned(self) -> BinnedTarget | None:
        return self.target if isinstance(self.target, BinnedTarget) else None

    def at_distance(
        self, target: BinnedTarget | str | None, found: dict[str, Any]
    ) -> "_Measurement":
        return replace(self, row=self.row | found, target=target, distance=found)


class FrameRecorder(Recorder):
    """Records a run's history and diagnostics, and describes it as a `Frame` or a `Result`."""

    def __init__(self, stepper: Stepper, watched: bool = True) -> None:
        """Set up the history and the diagnostics, and compile the reduction kernels.

        Unless it is `watched`, rows are queued with the steps, and their KL and TV are worked out
        when they are read.
        """
        super().__init__(stepper)
        make_room(stepper.plan.device)
        self._reducer = Reducer(stepper.swarm, stepper.kernels.best, stepper.ceiling)
        self._reducer.compile(stepper.problem.space.discrete)
        extras = [*getattr(stepper.problem.model, "scored", ()), *_BANDS]
        self.history = History(run_schedule(stepper.plan), extras)
        self._brief = not watched and stepper.plan.is_brief
        self._diagnostics = Diagnostics(stepper, self._brief)
        defers = not watched and can_wait(stepper)
        self._deferred = DeferredDistances(stepper, self._reducer) if defers else None
        self._watched = watched
        # These need the host at every row.
        on_host = stepper.plan.black_box or stepper.swarm.repeats > 1 or len(extras) > len(_BANDS)
        self.queues = not (watched or on_host) and (defers or not has_target(stepper))
        self._queued: list[_QueuedRow] = []
        self._row_now: _QueuedRow | None = None
        """The latest queued row, while the swarm is still as it was then."""
        self._swarms: tuple[SwarmRecord, ...] = ()
        self._queued_swarms: tuple[SwarmRecord, ...] = ()
        self._reduced_at = 0
        self._changes: tuple[Change, ...] = ()
        self._reading: _Measurement | None = None
        self._measured: _Measurement | None = None
        """The latest reading that measured the distance to the target."""
        self._view: View | None = None
        self._values: Histogram | None = None
        self._accepted = (0, 0, math.nan)
        """The step of the latest row, the moves accepted by then, and its share accepted."""
        self._checked: tuple[Any, Any] = None, None
        """The best's place in the swarm, with its value in float64 and its point."""
        self._scored: tuple[Any, dict[str, float]] = None, {}
        """The latest best point that the model scored, and its scores."""

    @property
    def due(self) -> int:
        reduce_due = self._reduced_at + self._reducer.longest_gap
        return int(min(self.history.due, reduce_due, self._diagnostics.tracker.due))

    def observe(self) -> bool:
        self._reading = self._row_now = None
        if recorded := self.stepper.step == self.history.due:
            self._record()
        elif self.stepper.step == self._reduced_at + self._reducer.longest_gap:
            self._read()
        self._diagnostics.tracker.moved()
        if self.stepper.plan.until_converged and (recorded or self.stepper.stop_reason):
            self.settle()
            self.stop_reason = "converged" if self._has_converged() else None
        return recorded

    def settle(self) -> None:
        super().settle()
        self._diagnostics.tracker.settle()
        for row in self._queued:
            _ = row.clocks.value
        # Rows are quicker to add up together, but each holds all that was fetched with it.
        if not self._brief:
            self._add_queued_rows()
        self._swarms += settled(self._queued_swarms, self.stepper.scale.dim)
        self._queued_swarms = ()

    def changed(self) -> None:
        self._reading = self._measured = self._row_now = None
        self._diagnostics.changed()
        if not self.stepper.step:
            # Moves that were accepted in a pilot run do not count.
            self._accepted = 0, self._reducer.stats().events["accepted"], math.nan

    def convert(self, backend: Backend) -> None:
        """Move the swarm to a backend of another precision, on the same device."""
        self._reducer.convert(backend)
        self.changed()

    def mark(self, kind: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
        """Add a `Change` for each value that differs. Those at one step are merged by name."""
        stepper = self.stepper
        here = partial(Change, **stepper.clocks)
        earlier = [change for change in self._changes if change.step < stepper.step]
        now = {(change.kind, change.name): change for change in self._changes[len(earlier) :]}
        for name, value in after.items():
            first = now.pop((kind, name), None)
            if (old := first.before if first else before[name]) != value and stepper.step:
                now[kind, name] = here(kind=kind, name=name, before=old, after=value)
        self._changes = (*earlier, *now.values())

    def frame(self, view: View | None = None, *, hurried: bool = False) -> Frame:
        """Summarise the run as it stands, with its histogram over `view`.

        A `hurried` frame reuses the last KL, TV and diagnostics. It also reuses the histogram of
        values, if the view shows every variable.
        """
        stepper, plan, reading = self.stepper, self.stepper.plan, self._read(hurried)
        problem, stats, row = stepper.problem, reading.stats, reading.row
        if view is None:
            view = self._view or fitted_view(problem, stepper.scale, reading.temperature)
            self._view = view
        census = SwarmCensus(stepper)
        best_value, best_x = self._best(stats)
        sample, target = census.read("x", census.shown), reading.binned
        fault, found = self._examine(reading, sample, hurried)
        notes = [fault] if fault else []
        if best_x is None and (nearest := shortfall(stepper)):
            notes.append(nearest.message)
        notes += [*diagnosis(stepper, stats, best_x), *stepper.algorithm.notes(census)]
        notes += found.notes
        is_fit = problem.model and problem.model.is_fit
        if isinstance(reading.target, str) and reading.temperature and not is_fit:
            notes.append(reading.target)
        if target and stepper.algorithm.samples and not target.verified:
            notes.append(f"KL and TV are estimates. {UNVERIFIED}")
        if not (hurried and self._values and len(view.axes) == stepper.scale.dim):
            self._values = value_histogram(stepper, self._reducer)
        history: Mapping[str, np.ndarray] = self.history.columns(
            row | self._scores(stats) | self._bands(), best_value, problem.sign
        )
        if self._deferred is not None:
            earlier = self._deferred.rows()[: len(history["step"]) - 1]
            history = LazyColumns(history, [*earlier, LazyStats(reading.distance.copy)], DISTANCES)
        return Frame(
            problem=problem,
            algorithm=stepper.algorithm,
            **{name: value for name, value in row.items() if name != "best"},
            best_value=best_value,
            best_x=best_x,
            temperature=reading.temperature,
            diverged=stats.diverged,
            remarks=(*notes, *stepper.notes),
            warm_up_end=stepper.warm_up_end,
            view=view,
            histogram=position_histogram(stepper, self._reducer, view),
            value_histogram=self._values,
            sample=problem.space.embed(sample),
            sample_values=problem.sign * stepper.reported(census.read("value", census.shown)),
            published=stepper.published(),
            steps_per_round=plan.steps_per_round,
            repeats=len(plan.seeds),
            finished=stepper.finished,
            target=target,
            history=self._diagnostics.extended(history),
            swarms=self._swarms,
            changes=self._changes,
            check=found.check,
            tracked=found.chains,
            verdict=found.verdict,
        )

    def result(self, stop_reason: str, view: View | None = None, *, last: bool = False) -> Result:
        """The `Result` so far, with every particle's position.

        If it is the `last`, the particles are fetched only when they are read, the swarm's other
        memory is freed, and the run cannot go on.
        """
        stepper, frame = self.stepper, self.frame(view)
        problem = stepper.problem
        nearest = shortfall(stepper)
        best_value, best_x = (math.nan, nearest.x) if nearest else self.require_best()
        if problem.calls_python and not (stepper.plan.black_box or nearest):
            best_value, best_x = confirmed_best(problem, best_x, best_value, stepper.function)
            frame = replace(frame, best_value=best_value, best_x=best_x)
        positions, values = particles_of(stepper, best_x.dtype)
        if not last:
            return Result.of(stepper, frame, positions.value, values.value, stop_reason, best_x)
        stepper.swarm.release()
        return Result.of(stepper, frame, positions, values, stop_reason, best_x)

    def require_best(self) -> tuple[float, np.ndarray]:
        """The best value and point so far. Raises if no evaluation has been finite."""
        best_value, best_x = self._best(self._read().stats)
        if best_value is None or best_x is None:
            raise nothing_finite(self.stepper.evaluations)
        return best_value, best_x

    def _has_converged(self) -> bool:
        stepper = self.stepper
        if not (stepper.stop_reason or self._diagnostics.tracker.suffice()):
            return False
        census = SwarmCensus(stepper)
        report = self._examine(self._read(), census.read("x", census.shown))[1]
        return bool(report.verdict.value.converged)

    def _examine(
        self, reading: _Measurement, sample: np.ndarray, hurried: bool = False
    ) -> tuple[str | None, DiagnosticsReport]:
        """Any sign that the step size is too large, and the diagnostics, from a reduced sample."""
        sample = sample.astype(self.stepper.problem.space.dtype, copy=False)
        stats, row = reading.stats, reading.row
        fault = step_fault(self.stepper, stats, row["acceptance"], reading.temperature)
        if hurried and self._diagnostics.latest:
            return fault, self._diagnostics.latest
        best_x = self._best(stats)[1]
        return fault, self._diagnostics.examine(stats, row, sample, reading.binned, best_x, fault)

    def _record(self) -> None:
        stepper, temperature = self.stepper, self.stepper.temperature
        if self.queues:
            queued = self._row_now = self._queue_row()
            stats = queued.stats
        else:
            reading = self._read() if self._deferred is None else self._reduce()
            stats = Lazy(reading.stats)
        if self._deferred is not None:
            self._deferred.add(temperature, stats)
        self._diagnostics.record(stats, temperature)
        self._queued_swarms += swarm_records(stepper, self._watched)
        self.history.move_on()
        if self.queues:
            self._queued.append(queued)
        else:
            self._add_row(reading)

    def _add_queued_rows(self) -> None:
        if self._queued:
            with uninterrupted():
                queued, self._queued = self._queued, []
                for row in queued:
                    self._add_row(self._measurement(row))

    def _add_row(self, reading: _Measurement) -> None:
        stats, row = reading.stats, reading.row
        self.history.add(row | self._scores(stats) | self._bands())
        self._accepted = row["step"], stats.events["accepted"], row["acceptance"]

    def _read(self, hurried: bool = False) -> _Measurement:
        if self._reading:
            return self._reading
        stepper, now = self.stepper, self._reduce()
        if hurried and (last := self._measured):
            return now.at_distance(last.target, last.distance)
        measure = measured(stepper, now.temperature, now.stats.diverged, self._reducer)
        self._reading = self._measured = now.at_distance(*measure)
        return self._reading

    def _reduce(self) -> _Measurement:
        """Measure the swarm's statistics now, without the distance to the target."""
        self.settle()
        self._add_queued_rows()
        return self._measurement(self._row_now or self._queue_row())

    def _queue_row(self) -> _QueuedRow:
        stepper, self._reduced_at = self.stepper, self.stepper.step
        clocks, stats = stepper.clocks_later(), self._reducer.stats_later()
        return _QueuedRow(Lazy(clocks), stepper.temperature, Lazy(stats))

    def _measurement(self, queued: _QueuedRow) -> _Measurement:
        stepper, stats, now = self.stepper, queued.stats.value, queued.clocks.value["step"]
        sign = stepper.problem.sign
        best = (
            min(stats.best, stepper.function.best_energy) if stepper.plan.black_box else stats.best
        )
        row = dict.fromkeys(OPTIONAL) | queued.clocks.value
        row |= {"best": sign * best if best < math.inf else math.nan, "mean": sign * stats.mean}
        if stepper.scale.region:
            row["feasible"] = stats.finite / stepper.plan.particles
        if stepper.algorithm.has_accept_test and now:
            step, accepted, share = self._accepted
            moves = (now - step) * stepper.plan.particles
            row["acceptance"] = (stats.events["accepted"] - accepted) / moves if moves else share
        return _Measurement(stats, row, queued.temperature, None, {})

    def _best(self, stats: SwarmStats) -> tuple[float | None, np.ndarray | None]:
        stepper, sign = self.stepper, self.stepper.problem.sign
        if stepper.plan.black_box:
            best_x = stepper.function.best_x
            return None if best_x is None else sign * stepper.function.best_energy, best_x
        if stats.best == math.inf:
            return None, None
        if (key := (stepper.problem, stats.best, stats.leader)) != self._checked[0]:
            x = stepper.best_point(stats.leader)
            self._checked = key, confirmed_best(stepper.problem, x, sign * stats.best)
        return self._checked[1]

    def _bands(self) -> dict[str, float]:
        """The quartiles of the repeats' best values, if there are several repeats."""
        if self.stepper.swarm.repeats == 1:
            return {}
        bests = self.stepper.problem.sign * self.stepper.bests().astype(float)
        found = np.quantile(np.clip(bests, -1e300, 1e300), [*_BANDS.values()])
        return dict(zip(_BANDS, np.where(abs(found) < 1e290, found, np.nan).tolist(), strict=True))

    def _scores(self, stats: SwarmStats) -> dict[str, float]:
        model = self.stepper.problem.model
        if not (model and model.scored) or (x := self._best(stats)[1]) is None:
            return {}
        if x is not self._scored[0]:
            self._scored = x, model.scores(x)
        return self._scored[1]
