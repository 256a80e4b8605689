"""pyqtgraph's axes, panning and zooming, around a list of marks."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPixmap, QTransform

from swarmscope_gui import theme
from swarmscope_gui.controls.fields import ems
from swarmscope_gui.plots.axis import Axis
from swarmscope_gui.plots.marks import Mark


class Pane(pg.ViewBox):
    """Paints its marks itself: a graphics item for each would halve the frame rate.

    The `ground` marks are painted once for each size and range, and kept as a picture.
    """

    double_clicked = Signal()
    painted = Signal()

    def __init__(self, *, x: bool = False, y: bool = False) -> None:
        """`x` and `y` say which axes the mouse can move."""
        super().__init__(enableMenu=False, defaultPadding=0.0)
        self.setMouseEnabled(x, y)
        self.disableAutoRange()
        self.ground: Sequence[Mark] = ()
        self.marks: Sequence[Mark] = ()
        self.caption = ""
        self._kept: tuple[object, QPixmap] | None = None

    def show_ground(self, marks: Sequence[Mark]) -> None:
        self.ground, self._kept = marks, None
        self.update()

    def show_marks(self, marks: Sequence[Mark], caption: str = "") -> None:
        """The caption goes in the middle, to say why there is nothing to see."""
        if marks or self.marks or caption != self.caption:
            self.update()
        self.marks, self.caption = marks, caption

    def span(self, axis: int, low: float, high: float) -> None:
        if self.viewRange()[axis] != [low, high]:
            self.setRange(**{("xRange", "yRange")[axis]: (low, high)}, padding=0)

    def paint(self, painter: QPainter, *_: Any) -> None:
        area = self.rect()
        if area.isEmpty():
            return
        (left, right), (bottom, top) = self.viewRange()
        across, down = area.width() / (right - left), area.height() / (bottom - top)
        to_pixels = QTransform(across, 0, 0, down, -left * across, -top * down)
        painter.save()
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        if self.ground:
            ratio = painter.device().devicePixelRatioF()
            painter.drawPixmap(0, 0, self._ground_picture(area, to_pixels, ratio))
        for mark in self.marks:
            mark.paint(painter, to_pixels)
        if self.caption:
            painter.setPen(theme.MUTED)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(8, 0, -8, 0), flags, self.caption)
        painter.restore()
        self.painted.emit()

    def mouseClickEvent(self, event: Any) -> None:
        if event.double():
            event.accept()
            self.double_clicked.emit()

    def _ground_picture(self, area: QRectF, to_pixels: QTransform, ratio: float) -> QPixmap:
        key = (area, to_pixels, ratio)
        if self._kept is None or self._kept[0] != key:
            picture = QPixmap((area.size() * ratio).toSize())
            picture.setDevicePixelRatio(ratio)
            picture.fill(theme.PAPER)
            with QPainter(picture) as painter:
                for mark in self.ground:
                    mark.paint(painter, to_pixels)
            self._kept = key, picture
        return self._kept[1]


class Sheet(pg.GraphicsLayoutWidget):
    """A white sheet on which panes and their axes are laid out."""

    def __init__(self) -> None:
        super().__init__()
        self.setBackground(theme.PAPER)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(0, 6, 16, 0)
        self.ci.setSpacing(0)

    def add_axis(self, side: str, pane: Pane, row: int, column: int) -> Axis:
        font = self.font()
        font.setPixelSize(ems(self, 0.92))
        axis = Axis(side, font)
        axis.linkToView(pane)
        self.ci.addItem(axis, row, column)
        return axis
