"""One lane's place in the arena: its name, the list of its views, and the view on show."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

import swarmscope as ss
from swarmscope.figures import SCENES, Picture, Plate
from swarmscope_gui import theme
from swarmscope_gui.controls.fields import (
    Choice,
    ElidedLabel,
    Swatch,
    as_tip,
    column,
    discard,
    ems,
    label,
    row,
)
from swarmscope_gui.model.setup import SWARM
from swarmscope_gui.plots.canvas import Canvas
from swarmscope_gui.plots.plate import Key, PlotView

_MANY = 0.1


class PlateView(QWidget):
    """A plate's plots, one above another, over its key and its remark."""

    painted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.plots: list[PlotView] = []
        self._heights: list[float] = []
        self.key = Key()
        self.remark = ElidedLabel(role="muted")
        self.remark.setContentsMargins(ems(self, 1.2), 0, 4, 2)
        self._column = column(self, self.key, self.remark, spacing=4)

    def show_plate(self, plate: Plate | None) -> None:
        """None keeps the layout, so that nothing jumps while a race starts again."""
        self.remark.say(plate.remark if plate else "")
        if plate is None:
            for view in self.plots:
                view.clear()
            return
        while len(self.plots) > len(plate.plots):
            discard(self.plots.pop())
        while len(self.plots) < len(plate.plots):
            self.plots.append(view := PlotView("muted"))
            view.sheet.setMinimumHeight(ems(self, 1))
            view.sheet.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            view.pane.painted.connect(self.painted)
            self._column.insertWidget(len(self.plots) - 1, view)
        for view, plot in zip(self.plots, plate.plots, strict=True):
            view.show_plot(plot)
        self.key.show_entries(plate.key)
        self.remark.setVisible(bool(plate.remark))
        self._heights = [plot.height for plot in plate.plots]
        self._share_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()

    def _share_room(self) -> None:
        """The panes line up, and share the height that titles and axes leave."""
        chromes = [view.chrome for view in self.plots]
        indent = max([ems(self, 1.2), *(left for left, _ in chromes)])
        free = max(sum(view.height() for view in self.plots) - sum(c for _, c in chromes), 1)
        for k, (left, chrome) in enumerate(chromes):
            self.plots[k].sheet.indent(indent - left)
            stretch = chrome + round(free * self._heights[k] / sum(self._heights))
            if abs(stretch - self._column.stretch(k)) > 1:
                self._column.setStretch(k, stretch)


class LaneTile(QWidget):
    painted = Signal()
    view_chosen = Signal(int, str)

    def __init__(self, lane: int, canvas: Canvas | None) -> None:
        """A discrete problem has no landscape, and so no canvas."""
        super().__init__()
        self._lane, self._views = lane, [SWARM]
        self.view = SWARM
        self.canvas, self.plate = canvas, PlateView()
        self.title = ElidedLabel(role="title")
        self.settings = ElidedLabel(role="muted")
        self.warning = label(role="muted")
        self.chooser = Choice("View")
        self.chooser.setProperty("role", "quiet")
        swatch = Swatch()
        swatch.show_lane(lane)
        self.settings.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        header = row(swatch, self.title, spacing=4)
        header.addWidget(self.settings, 100)
        header.addStretch(1)
        header.addWidget(self.warning)
        header.addWidget(self.chooser)
        header.setContentsMargins(ems(self, 1.2), 0, 0, 0)
        layout = column(self, header, spacing=0)
        # Shown before it has a parent, it would be a window, and take the keyboard.
        self.warning.setVisible(canvas is not None)
        layout.addWidget(self.plate, 1)
        self.setMinimumWidth(ems(self, 10))
        self.chooser.activated.connect(self._choose)
        self.plate.painted.connect(self.painted)
        if canvas is not None:
            layout.addWidget(canvas, 1)
            canvas.setMinimumSize(ems(self, 10), ems(self, 8))
            canvas.main.painted.connect(self.painted)

    def show_label(self, text: str) -> None:
        title, _, settings = text.partition(", ")
        self.title.say(title)
        self.settings.say(settings)
        self._fit_header()

    def offer(self, views: Sequence[str], chosen: str) -> None:
        if list(views) != self._views:
            self._views = list(views)
            self.chooser.clear()
            for k, view in enumerate(views):
                self.chooser.addItem("Swarm" if view == SWARM else SCENES[view].title)
                tip = "" if view == SWARM else as_tip(SCENES[view].meaning)
                self.chooser.setItemData(k, tip, Qt.ItemDataRole.ToolTipRole)
        self.view = chosen
        self.chooser.setCurrentIndex(self._views.index(chosen))
        self.chooser.setToolTip(self.chooser.currentData(Qt.ItemDataRole.ToolTipRole) or "")
        # As narrow as its present text, since four lanes leave little room beside their names.
        text = self.chooser.fontMetrics().horizontalAdvance(self.chooser.currentText())
        self.chooser.setFixedWidth(text + ems(self, 1.75))
        self.chooser.view().setMinimumWidth(ems(self, 8))
        self.chooser.setVisible(len(views) > 1)
        self._fit_header()
        self.plate.setVisible(chosen != SWARM or self.canvas is None)
        if self.canvas is not None:
            self.canvas.setVisible(chosen == SWARM)

    def show_plate(self, plate: Plate | None) -> None:
        self.plate.show_plate(plate)

    def show_picture(self, picture: Picture, frame: ss.Frame, trails: np.ndarray | None) -> None:
        """Draw the swarm, and account for the particles that cannot be seen."""
        if self.canvas is not None:
            self.canvas.show_picture(picture, frame, trails)
        outside = frame.histogram.outside / frame.algorithm.particles
        if frame.diverged:
            self.warning.setText(f"{frame.diverged:,} diverged")
        else:
            unseen = outside >= _MANY and self.view == SWARM
            self.warning.setText(f"{outside:.0%} out of view" if unseen else "")
        theme.mark(self.warning, "grave", bool(frame.diverged))

    def clear_picture(self) -> None:
        if self.canvas is not None:
            self.canvas.clear_picture()
        self.warning.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_header()

    def _fit_header(self) -> None:
        """The settings give way to the name. The table has them in full."""
        room = self.width() - self.title.sizeHint().width() - ems(self, 6)
        room -= self.chooser.maximumWidth() if len(self._views) > 1 else 0
        self.settings.setVisible(bool(self.settings.text()) and room > 0)

    def _choose(self, index: int) -> None:
        self.view_chosen.emit(self._lane, self._views[index])
