"""Several algorithms in step with each other, on a thread of their own."""

import contextlib
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from swarmscope.algorithms import Algorithm, Setting
from swarmscope.backends.devices import open_backend
from swarmscope.errors import DeviceError, SwarmscopeError
from swarmscope.problems.params import changed_array
from swarmscope.problems.problem import Problem
from swarmscope.problems.python_files.faults import explained
from swarmscope.runs.checkpoints import salvaged
from swarmscope.runs.frame import Frame, View
from swarmscope.runs.frame_recorder import FrameRecorder
from swarmscope.runs.options import RunOptions
from swarmscope.runs.pacing import Pacer
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.result import Result
from swarmscope.runs.runner import Runner
from swarmscope.runs.step_trace import next_moves
from swarmscope.runs.views import free_axes

_SECONDS_BETWEEN_DISTANCES = 0.2
"""Numbers cannot be read faster, and measuring KL takes as long as the rest of a frame."""
_SHARE_FOR_DISTANCES = 0.1
"""A large swarm's are measured less often, so that those frames take this share of the time."""
_PACE = Setting(above=0)


class LiveRunner(Runner[FrameRecorder]):
    """Runs one lane of a race. Its settings and the problem's parameters can change in mid-run."""

    def __init__(self, plan: RunPlan) -> None:
        super().__init__(plan, FrameRecorder)

    def adjust(self, algorithm: Algorithm) -> None:
        """Use these settings from the next step on."""
        stepper = self.stepper
        asked, before = stepper.asked, stepper.algorithm
        names = [n for n in algorithm.settings() if getattr(algorithm, n) != getattr(asked, n)]
        stepper.adjust(algorithm)
        old, new = ({n: getattr(each, n) for n in names} for each in (before, stepper.algorithm))
        self.recorder.mark("setting", old, new)
        self._changed()

    def set_params(self, params: Mapping[str, float]) -> None:
        """Change the problem's parameters, and evaluate every particle again."""
        self.recorder.mark("parameter", self.stepper.problem.params, params)
        self.stepper.set_params(params)
        self.recorder.history.function_changed()
        self._changed()

    def _correct(self, plan: RunPlan) -> None:
        """Switch to a corrected plan. Float64 on the same device resumes from the present step."""
        if plan.needs_float64 and plan.device == self.plan.device:
            self.stepper.notes = plan.notes
            self.recorder.convert(open_backend(plan.device, plan.precision))
        else:
            super()._correct(plan)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The state of a `Race` at one moment.

    Attributes
    ----------
    state : {"compiling", "running", "paused", "failed"}
    seed : int
    frames : tuple of Frame
        One for each lane, or none while the race compiles. While it runs, their KL and TV may be a
        fifth of a second old.
    device : str
        The devices in use.
    rate : float
        Particle-steps a second, over about the last second.
    error : str or None
        Why the race failed.
    cause : BaseException or None
        The exception behind `error`.
    """

    state: str
    """compiling, running, paused or failed."""
    seed: int
    frames: tuple[Frame, ...] = ()
    """One for each lane. While the race runs, their KL and TV may be a fifth of a second old."""
    error: str | None = None
    device: str = ""
    rate: float = 0.0
    """Particle-steps a second, over about the last second."""
    cause: BaseException | None = None
    """The exception behind `error`."""


class Race:
    """Runs several algorithms on one problem, in step with each other, on a background thread.

    Each algorithm is a lane, whose numbers are those of `run`. No method waits for the race, except
    `close`. At a limit the race pauses; once resumed, it goes on without one. It is a context
    manager, which closes it.

    Parameters
    ----------
    problem : Problem
    algorithms : sequence of Algorithm
    pace : float, optional
        Rounds a second; by default, as many as possible. A round is one step, or
        `Frame.steps_per_round` where a discrete search needs very many.
    paused : bool
        Whether to wait at step 0.
    steps : int or sequence of int, optional
        The limit on steps, for all the lanes or for each.
    **conditions
        The other options of `run`. `repeats` runs each lane with so many seeds, in one launch.

    Attributes
    ----------
    first : Snapshot or None
        The snapshot of step 0, once there is one.
    """

    def __init__(
        self,
        problem: Problem,
        algorithms: Sequence[Algorithm],
        *,
        pace: float | None = None,
        paused: bool = False,
        steps: int | Sequence[int] | None = None,
        **conditions: Any,
    ) -> None:
        if not (isinstance(algorithms, Sequence) and algorithms):
            raise SwarmscopeError("A race needs a list of algorithms, such as [ULA(), MALA()].")
        self._problem, self._algorithms = problem, list(algorithms)
        self._options = RunOptions(**conditions)
        limits: Any = steps if isinstance(steps, list | tuple) else [steps] * len(algorithms)
        if len(limits) != len(algorithms):
            raise SwarmscopeError("Give one number of steps for all the lanes, or one for each.")
        self._lane_options = [replace(self._options, steps=each) for each in limits]
        self._snapshot = Snapshot("compiling", self._options.seed)
        self.first: Snapshot | None = None
        """The snapshot of step 0, with any changes made before step 1."""
        self._commands: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._closed = False
        self._closing = threading.Lock()
        self._compiled: list[LiveRunner] = []
        # Only the race's thread touches these.
        self._runners: list[LiveRunner] = []
        self._pacer, self._paused, self._limited = Pacer(_PACE.checked("pace", pace)), paused, True
        self._view: View | None = None
        self._explaining = False
        self._wanted: dict[int | None, Any] = {}
        self._distances_due = 0.0
        self._recent: deque[tuple[float, int]] = deque()
        self._thread = threading.Thread(target=self._serve, name="race", daemon=True)
        self._thread.start()

    @property
    def thread(self) -> threading.Thread:
        """The thread on which it runs, and calls any Python function."""
        return self._thread

    def snapshot(self) -> Snapshot:
        """Return the latest `Snapshot`. It is the same object until something has changed."""
        return self._snapshot

    def pause(self) -> None:
        """Stop stepping, until `resume` or `step`."""
        self._commands.put(lambda: self._set_paused(True))

    def resume(self) -> None:
        """Go on stepping, even past a limit that has been reached."""
        self._commands.put(lambda: self._set_paused(False))

    def step(self) -> None:
        """Pause, and take one round of steps."""
        self.pause()
        self._commands.put(lambda: self._round(1))

    def set_pace(self, pace: float | None) -> None:
        """Change the speed.

        Parameters
        ----------
        pace : float or None
            Rounds a second, or None for as many as possible.
        """
        pace = _PACE.checked("pace", pace)
        self._commands.put(lambda: setattr(self._pacer, "pace", pace))

    def look(self, view: View) -> None:
        """Choose the variables and ranges of the frames' histograms.

        Parameters
        ----------
        view : View
            It is ignored on a discrete problem, which has only one view.
        """
        if not self._problem.space.discrete:
            free_axes(self._problem, view.axes)
            self._commands.put(lambda: setattr(self, "_view", view))

    def explain(self, wanted: bool = True) -> None:
        """Have each frame show, as its `moves`, what the next step will do to a few particles.

        Parameters
        ----------
        wanted : bool
            False turns this off again.
        """
        self._commands.put(lambda: setattr(self, "_explaining", wanted))

    def adjust(self, lane: int, algorithm: Algorithm) -> None:
        """Change a lane's settings from its next step on.

        Parameters
        ----------
        lane : int
            Its index, from 0.
        algorithm : Algorithm
            The lane's algorithm, with the new settings.

        Raises
        ------
        SwarmscopeError
            If it is another algorithm, or differs in a setting that is not `live`.
        """
        if lane not in range(len(self._algorithms)):
            raise SwarmscopeError(f"There is no lane {lane}. Lanes count from 0.")
        forms = [self._algorithms[lane], *(f.algorithm for f in self._snapshot.frames[lane:][:1])]
        fixed = [name for name, declared in forms[0].settings().items() if not declared.live]
        if type(algorithm) is not type(forms[0]) or not any(
            all(getattr(algorithm, name) == getattr(form, name) for name in fixed) for form in forms
        ):
            raise SwarmscopeError(
                f"A lane keeps its algorithm and its {', '.join(fixed)}. Start another race."
            )
        self._commands.put(lambda: self._wanted.update({lane: algorithm}))

    def set_params(self, params: Mapping[str, float]) -> None:
        """Change the problem's parameters. Each lane evaluates its particles again.

        Parameters
        ----------
        params : mapping of str to float
            The new values, by name. The other parameters keep theirs.
        """
        changed = self._problem.with_params(**params)
        if name := changed_array(self._problem.params, changed.params):
            raise SwarmscopeError(f"{name} is an array, which a race keeps. Start another race.")
        self._problem = changed
        self._commands.put(lambda: self._wanted.update({None: changed.params}))

    def results(self) -> Future[list[Result]]:
        """Ask for each lane's result so far.

        Returns
        -------
        concurrent.futures.Future of list of Result
            The lanes as they stand when the race gets to this request, or before a device failed.

        Raises
        ------
        SwarmscopeError
            If the race is closed.
        """
        future: Future[list[Result]] = Future()

        def gather() -> None:
            if not future.set_running_or_notify_cancel():
                return
            try:
                future.set_result(self._results())
            except Exception as error:
                future.set_exception(error)

        with self._closing:
            if self._closed:
                raise SwarmscopeError("The race is closed. Ask for its results before closing.")
            self._commands.put(gather)
        return future

    def latest_results(self) -> list[Result]:
        """Return each lane's result at the latest snapshot, without waiting for the race.

        Returns
        -------
        list of Result
            They have the positions of only a frame's sample. It is empty until there are frames.
        """
        return [
            Result.of(lane.stepper, f, f.sample, f.sample_values, lane.stop_reason or "interrupted")
            for lane, f in zip(self._runners, self._snapshot.frames, strict=False)
        ]

    def close(self, wait: bool = True) -> None:
        """End the race.

        Parameters
        ----------
        wait : bool
            Whether to wait for its thread to end.
        """
        with self._closing:
            self._closed = True
            self._commands.put(lambda: None)
        for runner in self._compiled:
            runner.stepper.function.halted = True
        if wait:
            self._thread.join()

    def __enter__(self) -> "Race":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _serve(self) -> None:
        with self._reporting():
            self._start()
        # Requests for results that came before `close` are still served.
        while not (self._closed and self._commands.empty()):
            with self._reporting():
                self._run_commands(self._idle_seconds())
                if self._runners and not (self._closed or self._snapshot.error):
                    self._apply_changes()
                    self._run_a_while()
                    self._publish()
        self._runners = self._compiled = []

    def _results(self) -> list[Result]:
        if self._runners and not isinstance(self._snapshot.cause, DeviceError):
            try:
                self._apply_changes()
                return [
                    runner.recorder.result(runner.stop_reason or "interrupted", self._view)
                    for runner in self._runners
                ]
            except DeviceError as error:
                self._fail(error)
        if not (frames := self._snapshot.frames):
            lost = isinstance(self._snapshot.cause, DeviceError)
            error_type = DeviceError if lost else SwarmscopeError
            raise error_type(self._snapshot.error or "The race did not start.")
        pairs = zip(self._runners, frames, strict=True)
        return [salvaged(runner.stepper, frame) for runner, frame in pairs]

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        known = isinstance(error, SwarmscopeError)
        text = str(error) if known else f"The run stopped on {type(error).__name__}: {error}"
        text = explained(error) or text
        if not self._closed:
            self._snapshot = replace(self._snapshot, state="failed", error=text, cause=error)
        self._paused = True

    def _start(self) -> None:
        if self._begin(self._problem, self._algorithms):
            self._run_commands(0)
            self._set_paused(self._paused)
            self._apply_changes()
            if self.first is None:
                self._publish_start()

    def _begin(self, problem: Problem, algorithms: Sequence[Algorithm]) -> bool:
        """Make the lanes, unless the race is closed first."""
        lanes, self._compiled = zip(algorithms, self._lane_options, strict=True), []
        for plan in [RunPlan(problem, *lane, endless=True) for lane in lanes]:
            if not self._closed:
                self._compiled.append(LiveRunner(plan))
            if self._closed:
                return False
            self._compiled[-1].begin()
        self._runners = self._compiled
        return True

    def _publish_start(self) -> None:
        self._publish()
        self.first = self._snapshot

    def _idle_seconds(self) -> float | None:
        still = self._paused or self._snapshot.error or not self._runners
        return None if still else self._pacer.patience()

    def _run_commands(self, patience: float | None) -> None:
        with contextlib.suppress(queue.Empty):
            self._commands.get(timeout=patience)()
            while True:
                self._commands.get_nowait()()

    def _apply_changes(self) -> None:
        """Apply the latest new settings and parameters. A dragged slider sends many.

        Before the first step the lanes begin again, so that their numbers are still those of `run`.
        A black box is spared the calls that this takes.
        """
        wanted, self._wanted = self._wanted, {}
        if not (wanted and self._runners):
            return
        steppers = [runner.stepper for runner in self._runners]
        stepped = any(each.step for each in steppers)
        if stepped or self._closed or steppers[0].plan.black_box:
            self._adjust_lanes(wanted)
        else:
            problem = self._problem.with_params(**wanted.get(None, steppers[0].problem.params))
            self._begin(problem, [wanted.get(k, each.asked) for k, each in enumerate(steppers)])
        if not stepped:
            self._publish_start()

    def _adjust_lanes(self, wanted: Mapping[int | None, Any]) -> None:
        for index, change in wanted.items():
            if index is None:
                for runner in self._runners:
                    runner.set_params(change)
            else:
                self._runners[index].adjust(change)

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        self._pacer.restart()
        self._recent.clear()

    def _run_a_while(self) -> None:
        def most(seconds: float) -> int:
            return min(r.steps_within(seconds) // r.plan.steps_per_round for r in self._going())

        for rounds in self._pacer.batches(most):
            if self._paused:
                return
            self._round(rounds)

    def _going(self) -> list[LiveRunner]:
        unfinished = [runner for runner in self._runners if not runner.stepper.finished]
        going = [runner for runner in unfinished if not (self._limited and runner.stop_reason)]
        return going or self._runners

    def _round(self, rounds: int) -> None:
        if self._snapshot.error:
            return
        self._apply_changes()
        for runner in self._going():
            end = runner.stepper.step + rounds * runner.plan.steps_per_round
            if self._limited and runner.stepper.step < (runner.stepper.last_step or 0) < end:
                end = runner.stepper.last_step or end
            while runner.stepper.step < end and not runner.stepper.finished:
                runner.advance(end - runner.stepper.step)
                if self._limited and runner.stepper.stop_reason:
                    break
        self._stop_at_limits()

    def _stop_at_limits(self) -> None:
        if all(runner.stepper.finished for runner in self._runners):
            self._paused = True
        elif self._limited and all(runner.stop_reason for runner in self._runners):
            self._limited, self._paused = False, True

    def _publish(self) -> None:
        self._stop_at_limits()
        began = time.perf_counter()
        hurried = not self._paused and began < self._distances_due
        frames = tuple(each.recorder.frame(self._view, hurried=hurried) for each in self._runners)
        if self._explaining:
            pairs = zip(frames, self._runners, strict=True)
            frames = tuple(replace(frame, moves=next_moves(each.stepper)) for frame, each in pairs)
        now = time.perf_counter()
        work = sum(f.step * (f.algorithm.particles or 0) * f.repeats for f in frames)
        self._pacer.published(now - began)
        if not hurried:
            gap = max(_SECONDS_BETWEEN_DISTANCES, (now - began) / _SHARE_FOR_DISTANCES)
            self._distances_due = began + min(gap, 5 * _SECONDS_BETWEEN_DISTANCES)
        self._recent.append((now, work))
        while len(self._recent) > 2 and self._recent[1][0] < now - 1:
            self._recent.popleft()
        then, before = self._recent[0]
        used = (f"{runner.plan.device}" for runner in self._runners)
        self._snapshot = Snapshot(
            state="paused" if self._paused else "running",
            seed=self._options.seed,
            frames=frames,
            device=" and ".join(dict.fromkeys(used)),
            rate=(work - before) / (now - then) if now > then else 0.0,
        )
