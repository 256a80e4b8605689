"""Runs many seeds of one algorithm in one launch, and keeps a `RunRecord` of each."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.algorithms.core.fields import VALUE
from swarmscope.backends.backend import Later
from swarmscope.errors import DeviceError
from swarmscope.problems.problem import Problem
from swarmscope.problems.python_files.faults import described
from swarmscope.runs.diagnostics.notes import nothing_finite
from swarmscope.runs.feasibility import shortfall
from swarmscope.runs.history import CLOCKS, Schedule, refine_best, study_schedule
from swarmscope.runs.options import RunOptions
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.record import RunRecord
from swarmscope.runs.runner import Recorder, Runner
from swarmscope.runs.stepper import Stepper
from swarmscope.runs.verification import confirmed_best

_MOST_QUEUED_BLOCKS = 2**15
"""Of particles, in all the rows that wait to be added up together."""


def run_repeats(
    problem: Problem,
    algorithm: Algorithm,
    seeds: Sequence[int],
    watch: Callable[[float], object] = lambda share: None,
    schedule: Callable[[RunPlan], Schedule] = study_schedule,
    **options: Any,
) -> Iterator[RunRecord]:
    """Yield each seed's run, in order. The keywords are those of `run`, less `max_seconds`.

    A run that cannot start raises. One that fails later has its `error`, and the rest go on.
    `watch` is told the share done many times a second, and may raise to end it all.
    """
    done = 0
    while done < len(seeds):
        plan = RunPlan(problem, algorithm, RunOptions(seeds=tuple(seeds[done:]), **options))
        runner = Runner(plan, partial(RepeatsRecorder, schedule=schedule))
        for share in _shares_done(runner):
            watch((done + share * len(runner.plan.seeds)) / len(seeds))
        for record in runner.recorder.records():
            yield replace(record, repeat=done)
            done += 1


def _shares_done(runner: "Runner[RepeatsRecorder]") -> Iterator[float]:
    """Run to the end, and yield the share done after each batch of steps.

    An error goes to the recorder, unless it is the device's.
    """
    try:
        runner.begin()
        for _ in runner.run():
            yield runner.share_done
    except DeviceError:
        raise
    except Exception as error:
        runner.recorder.fail(error)


class RepeatsRecorder(Recorder):
    """Records the best value, the mean and a model's scores for each repeat in a launch."""

    def __init__(self, stepper: Stepper, schedule: Callable[[RunPlan], Schedule]) -> None:
        super().__init__(stepper)
        self._schedule, self._due = schedule(stepper.plan), 0
        self._scored = getattr(stepper.problem.model, "scored", ())
        self._scores: dict[int, tuple[float, dict[str, float]]] = {}
        """By repeat, the latest best energy that was scored, and its scores."""
        names = *CLOCKS, "best", "mean", *self._scored
        self._columns: dict[str, list[np.ndarray]] = {name: [] for name in names}
        """Each part has some rows, with an entry for each repeat."""
        self._error: str | None = None
        self.queues = not (stepper.plan.black_box or self._scored)
        self._queued: list[tuple[Callable[[], dict[str, Any]], Later, Later]] = []
        """For each row that is still to be added, its clocks, and the copies of the particles' best
        energies and present ones."""

    @property
    def due(self) -> int:
        return self._due

    def observe(self) -> bool:
        if recorded := self.stepper.step == self._due or bool(self.stepper.stop_reason):
            self._record()
        return recorded

    def settle(self) -> None:
        super().settle()
        if self._queued:
            self._add_rows()

    def fail(self, error: Exception) -> None:
        """End every repeat with this error. A black box keeps the best of its calls so far."""
        self._error = described(error)
        if self.stepper.plan.black_box:
            self._record()
        self.settle()

    def records(self) -> Iterator[RunRecord]:
        """Yield a `RunRecord` for each repeat in the launch, numbered from 0."""
        stepper, plan, problem = self.stepper, self.stepper.plan, self.stepper.problem
        none = np.empty((0, len(plan.seeds)))
        tables = {name: np.concatenate(parts or [none]) for name, parts in self._columns.items()}
        used = stepper.algorithm
        for k, seed in enumerate(plan.seeds):
            history = {name: table[:, k].copy() for name, table in tables.items()}
            bests, value, x, error = history["best"], math.nan, None, self._error
            if len(bests) and np.isfinite(bests[-1]):
                value, x = float(bests[-1]), self._best_point(k)
                if not plan.black_box:
                    original = stepper.function if problem.calls_python else None
                    value, x = confirmed_best(problem, x, value, original)
                refine_best(bests, value, problem.sign)
            elif not error:
                nearest = shortfall(stepper, k)
                error = nearest.message if nearest else str(nothing_finite(stepper.evaluations))
            yield RunRecord(
                repeat=k,
                seed=seed,
                best=value,
                best_x=x,
                history=history,
                settings={name: getattr(used, name) for name in used.settings(problem.family)},
                stop_reason="failed" if error else str(stepper.stop_reason),
                error=error,
                together=len(plan.seeds),
                device=plan.device.name,
            )

    def _record(self) -> None:
        stepper, read = self.stepper, self.stepper.swarm.read_repeats_later
        self._queued.append((stepper.clocks_later(), read(stepper.kernels.best), read(VALUE)))
        self._due = self._schedule.after(stepper.step)
        if not self.queues or len(self._queued) * stepper.swarm.blocks > _MOST_QUEUED_BLOCKS:
            self.settle()

    def _add_rows(self) -> None:
        stepper, sign = self.stepper, self.stepper.problem.sign
        (timers, *reads), self._queued = zip(*self._queued, strict=True), []
        clocks = [timer() for timer in timers]
        each_best, values = (np.array([read() for read in each]) for each in reads)
        bests, values = stepper.bests(each_best).astype(float), values.astype(float)
        finite = np.isfinite(stepper.reported(values))
        with np.errstate(all="ignore"):
            means = (values / finite.sum(axis=2, keepdims=True)).sum(axis=2, where=finite)
        repeats = values.shape[1]
        rows = {name: np.tile([[now[name]] for now in clocks], repeats) for name in CLOCKS}
        rows["seconds"] = rows["seconds"] / repeats
        rows["best"] = np.where(bests < math.inf, sign * bests, math.nan)
        rows["mean"] = np.where(finite.any(axis=2), sign * means, math.nan)
        for name in self._scored:
            rows[name] = np.array([[self._score(name, *each) for each in enumerate(bests[0])]])
        for name, parts in self._columns.items():
            parts.append(rows[name])

    def _score(self, name: str, repeat: int, best: float) -> float:
        model, (scored, scores) = self.stepper.problem.model, self._scores.get(repeat, (None, {}))
        if model and best < math.inf and best != scored:
            scores = model.scores(self._best_point(repeat))
            self._scores[repeat] = best, scores
        return scores.get(name, math.nan)

    def _best_point(self, repeat: int) -> Any:
        if self.stepper.plan.black_box:
            return self.stepper.function.best_x
        return self.stepper.best_point(self.stepper.leader(repeat)[0], repeat)
