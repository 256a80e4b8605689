"""The choice of device and precision."""

import textwrap
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QPushButton

import swarmscope as ss
from swarmscope_gui import theme
from swarmscope_gui.model.session import Session
from swarmscope_gui.model.setup import Setup

_PRECISIONS = ("auto", "float32", "float64")
_BACKENDS = {"numba": "Numba", "opencl": "OpenCL"}
_LONGEST_REASON = 90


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
