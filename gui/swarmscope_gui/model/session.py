"""Keeps a race in step with the set-up. No method but `close` waits for anything."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import swarmscope as ss
from swarmscope.figures.theory import Plate, Study
from swarmscope_gui.model.camera import Camera
from swarmscope_gui.model.latest import Latest
from swarmscope_gui.model.loader import Loader
from swarmscope_gui.model.scenes import PLAYBACK_FRAME_SECONDS, Scene, Sketcher, crowded, plays
from swarmscope_gui.model.setup import Setup
from swarmscope_gui.model.theory import Desk

# Steps a second. Single dots can be followed only at the slower pace.
_PACE_FOR_DOTS, _PACE_FOR_CLOUDS = 20.0, 60.0
# Rounds a second. A population is followed for some 100, and an anneal takes shape in as many.
_DISCRETE_PACE = 30.0
# Longer than the gap between keystrokes, since compiled code is never freed.
SETTLING_SECONDS = 0.3


class Session:
    """The window calls `poll` on a timer and draws whichever attributes have become new objects.

    `scene` and `snapshot` always belong to `setup.racing`, or are None.
    """

    def __init__(self, setup: Setup, limits: Mapping[str, Any] | None = None) -> None:
        """`limits` are `Race`'s steps, max_evaluations and max_seconds, at which a race pauses."""
        self._limits = dict(limits or {})
        self.setup = replace(setup, budget=self._limits.pop("max_evaluations", setup.budget))
        self.loader = Loader()
        self.camera = Camera(setup)
        self.theory = Desk()
        self.disturbed = False
        """Whether a setting or a parameter has changed since the race's first step."""
        self.snapshot: ss.Snapshot | None = None
        self.scene: Scene | None = None
        self.error: str | None = None
        self.pace: float | None = _followable_pace(setup)
        """It suits the size of the swarms until the user sets it."""
        self._pace_is_chosen = self._pace_is_lent = False
        self._held = self._explaining = False
        self._race: ss.Race | None = None
        self._view: ss.View | None = None
        self._evolution: ss.theory.Evolution | None = None
        self._views: tuple[str, ...] = ()
        self._start_at = self._replay_at = 0.0
        self._painter: Latest[Scene] = Latest("pictures")
        self._sketcher = Sketcher(0)
        self._errands = ThreadPoolExecutor(4, thread_name_prefix="errand")

    @property
    def paused(self) -> bool:
        """Whether the user has paused, or the race has stopped at a limit."""
        return self._held or (self.snapshot is not None and self.snapshot.state == "paused")

    @property
    def finished(self) -> bool:
        """Whether every lane has come to its own end."""
        return self.scene is not None and all(frame.finished for frame in self.scene.frames)

    @property
    def limits(self) -> dict[str, Any]:
        """The steps and the seconds at which the race pauses."""
        return {**self._limits, **self.setup.racing_limits}

    @property
    def conditions(self) -> dict[str, Any]:
        """The backend, the precision and the seed, which may be one that the race drew."""
        setup = self.setup
        seed = self.snapshot.seed if self.snapshot else setup.seed
        return {"seed": seed, "backend": setup.backend, "precision": setup.precision}

    def change(self, setup: Setup, *, settle: bool = False) -> None:
        """Adjust the race, or start another. `settle` first waits for typing or dragging to end."""
        old, self.setup = self.setup, setup
        self.camera.follow(setup)
        if setup.problem is not old.problem:
            self.loader.forget()
        if not setup.has_landscape:
            self.theory.show(None)
        # A step among reals and a round in a discrete space are different units.
        crossed = bool(setup.problem.space) != bool(old.problem.space)
        if crossed or (self._pace_is_lent and setup.draft.origin is not old.draft.origin):
            self._pace_is_chosen = False
        if not self._pace_is_chosen:
            self.pace = _followable_pace(setup)
        if self._race is None or self.error or not setup.continues(old):
            self.reset(SETTLING_SECONDS if settle else 0.0)
            return
        edited = (setup.problem.params, setup.racing) != (old.problem.params, old.racing)
        self.disturbed |= edited and any(frame.step for frame in self._race.snapshot().frames)
        if setup.problem.params != old.problem.params:
            self._race.set_params(setup.problem.params)
        for index, (lane, before) in enumerate(zip(setup.racing, old.racing, strict=True)):
            if lane != before:
                self._race.adjust(index, lane)

    def reset(self, delay: float = 0.0) -> None:
        self._retire()
        self._painter.forget()
        self.snapshot = self.scene = self.error = None
        self.disturbed = False
        self.theory.begin_race()
        self._start_at = time.monotonic() + delay

    def drop_limits(self) -> None:
        """Later races go without the limits that were given at launch."""
        self._limits = {}

    def hurry(self) -> None:
        """Start a race that is waiting for the typing to end."""
        self.postpone(0.0)

    def postpone(self, delay: float = SETTLING_SECONDS) -> None:
        """Make such a race wait afresh, because the typing goes on."""
        if self._start_at < math.inf:
            self._start_at = time.monotonic() + delay

    def pause(self) -> None:
        self._held = True
        if self._race:
            self._race.pause()

    def resume(self) -> None:
        self._held = False
        if self.error or self.finished:
            self.reset()
        elif self._race:
            self._race.resume()

    def step(self) -> None:
        self._held = True
        if self._race:
            self._race.step()

    def set_pace(self, pace: float | None, *, lent: bool = False) -> None:
        """A pace that is `lent`, as a lesson's is, ends with the problem."""
        self.pace, self._pace_is_chosen, self._pace_is_lent = pace, True, lent
        if self._race:
            self._race.set_pace(pace)

    def explain(self, wanted: bool) -> None:
        """Have the frames say what the next step will do to a few particles."""
        self._explaining = wanted
        if self._race:
            self._race.explain(wanted)

    def find_devices(self) -> Future[list[ss.Device]]:
        return self._errands.submit(ss.devices, unusable=True)

    def export(self, folder: Path, formats: Sequence[str]) -> Future[list[Path]]:
        """Write the race as it is now; later edits do not affect the files."""
        if self._race is None or self.scene is None:
            raise ss.SwarmscopeError("There is nothing to export. Wait for the race to start.")
        return self._errands.submit(
            _export, self._race.results(), self.theory.figure, folder, formats
        )

    def poll(self) -> None:
        if loaded := self.loader.take():
            self.change(self.setup.with_loaded(*loaded))
        self._guard(self.camera.poll)
        # Before the race, so that no scene is drawn with the last function's density.
        self._guard(self._poll_theory)
        self._guard(self._poll_race)

    def close(self) -> None:
        """Stop everything, and wait for the threads. An export in progress is finished."""
        self._retire()
        self._start_at = math.inf
        self.loader.close()
        self.camera.close()
        self.theory.close()
        self._painter.close()
        self._errands.shutdown()

    def _guard(self, poll: Callable[[], None]) -> None:
        try:
            poll()
        except ss.SwarmscopeError as error:
            self.error = str(error)

    def _poll_race(self) -> None:
        if time.monotonic() >= self._start_at:
            self._start()
        if self._race is None:
            return
        if self.camera.view not in (None, self._view):
            self._view = self.camera.view
            self._race.look(self._view)
        if (scene := self._painter.take()) is not None:
            self.scene = scene
            self._follow_best(scene.frames)
        snapshot, evolution = self._race.snapshot(), self.theory.evolution
        views = self.setup.views
        news = snapshot is not self.snapshot or evolution is not self._evolution
        news |= any(map(plays, views)) and time.monotonic() > self._replay_at
        if (news or views != self._views) and not self._painter.busy:
            self._replay_at = time.monotonic() + PLAYBACK_FRAME_SECONDS
            self.snapshot, self._evolution, self._views = snapshot, evolution, views
            self.error = snapshot.error or self.error
            if snapshot.frames:
                self._painter.ask(partial(self._sketcher.scene, snapshot, views, evolution))

    def _poll_theory(self) -> None:
        self.camera.show_gradient("gradient" in self.theory.overlays)
        frames = self.scene.frames if self.scene else ()
        self.theory.poll(self.setup, frames, self.snapshot.seed if self.snapshot else None)

    def _start(self) -> None:
        self._start_at = math.inf
        self._view = None
        setup = self.setup
        if not setup.racing:
            raise ss.SwarmscopeError(f"No lane suits this problem. {setup.refusals[0]}")
        self._sketcher = Sketcher(len(setup.racing))
        self._race = ss.Race(
            setup.problem,
            setup.racing,
            start=setup.start,
            seed=setup.seed,
            backend=setup.backend,
            precision=setup.precision,
            pace=self.pace,
            paused=self._held,
            max_evaluations=setup.budget,
            repeats=setup.repeats,
            **self.limits,
        )
        self._race.explain(self._explaining)

    def _retire(self) -> None:
        if self._race is not None:
            # A compile cannot be interrupted, so another thread does the waiting.
            self._race.close(wait=False)
            self._errands.submit(self._race.close)
            self._race = None

    def _follow_best(self, frames: Sequence[ss.Frame]) -> None:
        found = [(f.best_value, f.best_x) for f in frames if f.best_value is not None]
        if found:
            choose = max if self.setup.problem.maximize else min
            _, point = choose(found, key=lambda best: best[0])
            if point is not None:
                self.camera.slice_through(point)


def _followable_pace(setup: Setup) -> float:
    if setup.problem.space:
        return _DISCRETE_PACE
    dots = all(lane.particles and not crowded(lane) for lane in setup.racing)
    return _PACE_FOR_DOTS if dots else _PACE_FOR_CLOUDS


def _export(
    results: Future[list[ss.Result]],
    theory: tuple[str, Plate, Study] | None,
    folder: Path,
    formats: Sequence[str],
) -> list[Path]:
    from swarmscope.figures.export import export, export_figure

    paths = export(results.result(), folder, formats=formats)
    if theory and formats:
        from swarmscope.figures.drawing.theory import draw_plate

        topic, plate, study = theory
        draw = partial(draw_plate, plate, study)
        paths += export_figure(draw, f"theory-{topic}", paths[0].parent, formats)
    return paths
