"""The bar across the top: menus, run controls, speed, seed, device and export."""

import textwrap
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QFrame, QMenu, QMenuBar, QPushButton, QSizePolicy, QToolTip, QWidget

import swarmscope as ss
from swarmscope_gui import theme
from swarmscope_gui.controls.fields import NumberField, Slider, as_tip, ems, label, row
from swarmscope_gui.model.numbers import Scale, read_whole
from swarmscope_gui.model.session import Session
from swarmscope_gui.model.setup import Setup
from swarmscope_gui.model.solver import unsolvable

# Steps or rounds a second. The slider's last stretch, beyond `_FASTEST_PACE`, is flat out.
_PACES = Scale(1, 16_000, log=True)
_FASTEST_PACE = 10_000
_PRECISIONS = ("auto", "float32", "float64")
_BACKENDS = {"numba": "Numba", "opencl": "OpenCL"}
_LONGEST_REASON = 90
_SOLVE = "Find the best point and the other basins, with no tuning (F7)"
_STUDY = "Compare and tune algorithms over many seeds, and export a report (F8)"
_THEORY = "Set the theory beside the race (Ctrl+T)"
_NO_THEORY = "The theory is about functions of reals"
_ROUND = (
    "A round (F6) is one generation of a population, and many steps of a local search: "
    "annealing cools in about 600."
)


class DeviceButton(QPushButton):
    """A menu of devices and precisions. A device that cannot be used says why."""

    def __init__(self, session: Session) -> None:
        super().__init__(theme.icon("open"), "")
        self.setAccessibleName("Device")
        self.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self._session = session
        self._search: Future[list[ss.Device]] | None = None
        self._listed = False
        self.choices = QMenu(self)
        self.choices.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.choices.setToolTipsVisible(True)
        self.choices.aboutToShow.connect(self._open)
        self.choices.triggered.connect(self._choose)
        self.setMenu(self.choices)

    def show_setup(self, setup: Setup) -> None:
        backend = setup.backend if isinstance(setup.backend, str) else setup.backend.backend
        self.setText(_BACKENDS.get(backend, backend))

    def poll(self) -> None:
        if self._search is not None and self._search.done() and not self._listed:
            self._fill()
            if self.choices.isVisible():
                # The menu has grown, perhaps off the screen, and Qt places it only as it opens.
                self.choices.hide()
                self.choices.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _open(self) -> None:
        # The search starts a child process, so it waits until it is wanted.
        self._search = self._search or self._session.find_devices()
        self._fill()

    def _fill(self) -> None:
        self.choices.clear()
        backends, precisions = QActionGroup(self.choices), QActionGroup(self.choices)
        self._offer("Auto: a GPU if it helps, else Numba", backends, "backend", "auto")
        self._listed = self._search is not None and self._search.done()
        if self._search is not None and self._listed:
            for device in self._search.result():
                self._offer_device(device, backends)
        else:
            self.choices.addAction("Looking for devices…").setEnabled(False)
        self.choices.addSeparator()
        for precision in _PRECISIONS:
            self._offer(f"Precision: {precision}", precisions, "precision", precision)

    def _offer_device(self, device: ss.Device, group: QActionGroup) -> None:
        kind = _BACKENDS[device.backend]
        name = device.name if kind in device.name else f"{kind}: {device.name}"
        action = self._offer(name, group, "backend", device)
        if device.fault:
            action.setEnabled(False)
            for line in textwrap.wrap(device.fault, _LONGEST_REASON):
                self.choices.addAction(f"    {line}".replace("&", "&&")).setEnabled(False)
        elif group.checkedAction() is None and self._session.setup.backend == device.backend:
            action.setChecked(True)

    def _offer(self, text: str, group: QActionGroup, field: str, value: object) -> QAction:
        action = self.choices.addAction(text.replace("&", "&&"))
        action.setCheckable(True)
        action.setChecked(getattr(self._session.setup, field) == value)
        action.setData(partial(replace, **{field: value}))
        group.addAction(action)
        return action

    def _choose(self, action: QAction) -> None:
        self._session.change(action.data()(self._session.setup))


class Toolbar(QFrame):
    export_wanted = Signal()

    def __init__(self, session: Session, menus: QMenuBar) -> None:
        super().__init__()
        self.setObjectName("header")
        self._session, self._solving = session, False
        self.run = self._button("pause", "Pause", "Run or pause (F5)")
        self.run.setProperty("role", "primary")
        self.run.setFixedWidth(ems(self, 6.6))
        self.step = self._button("step", "Step", "Take one step (F6)")
        self.reset = self._button("reset", "Reset", "Start again (Ctrl+R)")
        self.solve = self._button("solve", "Solve", _SOLVE)
        self.theory = self._button("theory", "Theory", _THEORY)
        self.theory.setCheckable(True)
        self.study = self._button("study", "Study", _STUDY)
        self.study.setCheckable(True)
        self.export = self._button("export", "Export", "Save plots and data (Ctrl+E)")
        self.speed = Slider("Speed", _PACES)
        self.speed.setMaximumWidth(ems(self, 14))
        self.speed.setToolTip("Speed")
        self._pace = label()
        self._pace.setFixedWidth(ems(self, 8.8))
        self.seed = NumberField("Seed", read_whole, optional=True)
        self.seed.setMinimumWidth(ems(self, 5))
        self.seed.setMaximumWidth(ems(self, 10.6))
        self.seed.setToolTip(
            "The same seed gives the same race. Leave empty for a new one each time."
        )
        self.device = DeviceButton(session)
        menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

        self._for_race: list[QWidget] = [self.run, self.step, self.reset, self.speed, self._pace]
        layout = row(menus)
        layout.setContentsMargins(4, 5, 10, 5)
        for group in (
            self._for_race[:3],
            self._for_race[3:],
            (label("seed", "muted"), self.seed, label(" device", "muted"), self.device),
            (self.solve, self.theory, self.study, self.export),
        ):
            layout.addStretch(1)
            for widget in group:
                layout.addWidget(widget, 6 if widget is self.speed else 0)
        self.setLayout(layout)

        self.run.clicked.connect(self._toggle)
        self.step.clicked.connect(session.step)
        self.reset.clicked.connect(self._reset)
        self.export.clicked.connect(self.export_wanted)
        self.speed.moved.connect(self._set_pace)
        self.seed.entered.connect(self._set_seed)
        self.seed.refused.connect(self._refuse_seed)

    def show_setup(self, setup: Setup) -> None:
        self.seed.show_value(None if setup.seed is None else str(setup.seed))
        self.device.show_setup(setup)
        self.speed.show_value(self._session.pace or _PACES.high)
        self._show_pace()
        discrete = bool(setup.problem.space)
        self.solve.setEnabled(not (reason := unsolvable(setup.problem)))
        self.solve.setToolTip(as_tip(reason or _SOLVE))
        self.theory.setEnabled(setup.has_landscape)
        self.theory.setToolTip(_NO_THEORY if discrete else _THEORY)
        self.step.setToolTip(as_tip(_ROUND) if discrete else "Take one step (F6)")
        self._pace.setToolTip(as_tip(_ROUND) if discrete else "")

    def show_solve(self, shown: bool) -> None:
        self._solving = shown

    def show_study(self, shown: bool) -> None:
        self.study.setChecked(shown)
        for widget in self._for_race:
            widget.setHidden(shown)

    def poll(self) -> None:
        session = self._session
        text = "Run" if session.paused or session.error else "Pause"
        if text != self.run.text():
            self.run.setText(text)
            self.run.setIcon(theme.icon(text.lower()))
        racing = session.scene is not None and not session.error
        aside = self._solving or self.study.isChecked()
        self.export.setEnabled(racing or aside)
        for widget in self._for_race[1:]:
            widget.setEnabled(not aside)
        seed = f"auto {session.snapshot.seed}" if session.snapshot else "auto"
        self.seed.setPlaceholderText(seed)
        self.device.poll()

    def _button(self, icon: str, text: str, tip: str) -> QPushButton:
        button = QPushButton(theme.icon(icon), text)
        button.setToolTip(tip)
        return button

    def _toggle(self) -> None:
        if self._session.paused or self._session.error:
            self._session.resume()
        else:
            self._session.pause()

    def _reset(self) -> None:
        self._session.reset()

    def _set_pace(self, pace: float) -> None:
        self._session.set_pace(None if pace > _FASTEST_PACE else float(round(pace)))
        self._show_pace()

    def _show_pace(self) -> None:
        pace = self._session.pace
        unit = ("round" if self._session.setup.problem.space else "step") + "s" * (pace != 1)
        self._pace.setText("flat out" if pace is None else f"{pace:,g} {unit}/s")

    def _set_seed(self, seed: int | None) -> None:
        self._session.change(replace(self._session.setup, seed=seed))

    def _refuse_seed(self, reason: str) -> None:
        corner = self.seed.mapToGlobal(self.seed.rect().bottomLeft())
        QToolTip.showText(corner, as_tip(reason), self.seed)
