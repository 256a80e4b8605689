"""Step by step: the race slows down, and each lane shows its rule at work on a few particles."""

import time
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction

from swarmscope_gui.feature import Feature

if TYPE_CHECKING:
    from swarmscope_gui.step_by_step.stage import Stage
    from swarmscope_gui.window import Window

SLOW_PACE, _FASTEST_FOLLOWED = 1.0, 4.0
_SECONDS_WHEN_PAUSED = 2.0
_MOVING_SHARE = 0.8
"""Of the time between steps. For the rest, the whole move stays on show."""
_TIP = "Slow down, and show what each algorithm does to a few particles (Ctrl+B)"


class StepByStep(Feature):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        transport = window.transport
        self.button = transport.button("step-by-step", "Step by step", _TIP, checkable=True)
        transport.end.addWidget(self.button)
        self.action = window.commands.add("run", "Step &by step", "Ctrl+B", checked=False)
        self.button.toggled.connect(self.action.setChecked)
        self.action.toggled.connect(self._toggle)
        self.stage: Stage | None = None
        """It is built when it is first wanted."""
        self._pace_before: float | None = None
        self._discrete = self._explaining = False
        self._put_away: list[QAction] = []

    @property
    def busy(self) -> bool:
        return self.stage is not None and self.stage.busy

    def poll(self) -> None:
        session = self.session
        if self.stage is None or not self.action.isChecked():
            return
        # The session chooses a new pace when rounds take the place of steps.
        if bool(session.setup.problem.space) != self._discrete:
            self._slow_down()
        seconds = None
        if session.paused:
            seconds = _SECONDS_WHEN_PAUSED
        elif session.pace is not None and session.pace <= _FASTEST_FOLLOWED:
            seconds = _MOVING_SHARE / session.pace
        self._explain(seconds is not None)
        self.stage.poll(time.monotonic(), seconds)

    def shut_down(self) -> None:
        if self.stage is not None:
            self.action.setChecked(False)
            self.stage.close()

    def _toggle(self, on: bool) -> None:
        self.button.setChecked(on)
        if self.stage is None:
            from swarmscope_gui.step_by_step.stage import Stage

            self.stage = Stage(self.session, self.window.arena)
            self.window.race.add_strip(self.stage.strip)
        self._make_room(on)
        if on:
            self._slow_down()
            if self.window.page not in ("race", "theory"):
                self.window.show_race()
            return
        self._explain(False)
        self.stage.clear()
        if self.session.pace == SLOW_PACE:
            self.session.set_pace(self._pace_before, lent=True)

    def _make_room(self, on: bool) -> None:
        """The lanes take the room of the curves and the table, whose ticks can bring them back."""
        race = self.window.race
        if on:
            ticks = race.parts[race.charts], race.parts[race.table]
            self._put_away = [tick for tick in ticks if tick.isChecked()]
        for tick in self._put_away:
            tick.setChecked(not on)

    def _slow_down(self) -> None:
        session = self.session
        self._pace_before, self._discrete = session.pace, bool(session.setup.problem.space)
        session.set_pace(SLOW_PACE)

    def _explain(self, wanted: bool) -> None:
        if wanted != self._explaining:
            self._explaining = wanted
            self.session.explain(wanted)
