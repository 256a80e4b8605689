"""Things to paint in a pane. Each holds data coordinates, and is painted through a transform."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
    QTransform,
)

from swarmscope_gui import theme

# Qt strokes a wide, smooth line about ten times more slowly than a hairline, so a bold line is a
# hairline painted at each of these offsets.
_BOLD = ((0.0, 0.0), (-0.45, -0.45), (0.45, -0.45), (-0.45, 0.45), (0.45, 0.45))
# In pixels. Qt rounds coordinates to integers, which a diverging particle would overflow.
_FAR = 1e5


class Mark(Protocol):
    def paint(self, painter: QPainter, to_pixels: QTransform) -> None: ...


def tint(colour: str, opacity: float = 1.0) -> QColor:
    tinted = QColor(colour)
    tinted.setAlphaF(opacity)
    return tinted


def _path(x: np.ndarray, y: np.ndarray) -> QPainterPath:
    return pg.arrayToQPath(x, y, connect="finite")


class Line:
    """A curve, broken wherever a coordinate is NaN."""

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        colour: QColor,
        *,
        bold: bool = False,
        dashed: bool = False,
    ) -> None:
        self._path = _path(x, y)
        self._pen = QPen(colour, 0)
        if dashed:
            self._pen.setDashPattern([5, 4])
        self._offsets = _BOLD if bold else _BOLD[:1]

    def paint(self, painter: QPainter, to_pixels: QTransform) -> None:
        path = to_pixels.map(self._path)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(self._pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for offset in self._offsets:
            painter.drawPath(path.translated(*offset))


class Bars:
    """A filled histogram. `sideways` puts its edges on the vertical axis."""

    def __init__(
        self, edges: np.ndarray, heights: np.ndarray, colour: QColor, *, sideways: bool = False
    ) -> None:
        along, up = np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])
        self._path = _path(up, along) if sideways else _path(along, up)
        self._colour = colour

    def paint(self, painter: QPainter, to_pixels: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillPath(to_pixels.map(self._path), self._colour)


class Image:
    """Row-major indices into a (256, 4) RGBA table, over a rectangle. The first row is lowest."""

    def __init__(
        self, indices: np.ndarray, table: np.ndarray, low: Sequence[float], high: Sequence[float]
    ) -> None:
        rows, columns = indices.shape
        pixels = table.view(np.uint32).ravel()[indices[::-1]]
        image = QImage(pixels.data, columns, rows, 4 * columns, QImage.Format.Format_RGBA8888)
        self._image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        self._area = QRectF(QPointF(*low), QPointF(*high))

    def paint(self, painter: QPainter, to_pixels: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(to_pixels.mapRect(self._area), self._image)


class Star:
    """The mark of the best point."""

    _OUTLINE = QPolygonF(
        [
            QPointF(radius * np.sin(k * np.pi / 5), -radius * np.cos(k * np.pi / 5))
            for k, radius in enumerate((9.0, 4.0) * 5)
        ]
    )

    def __init__(self, x: float, y: float) -> None:
        self._place = QPointF(x, y)

    def paint(self, painter: QPainter, to_pixels: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(theme.INK), 0))
        painter.setBrush(QColor(theme.GOLD))
        painter.drawPolygon(self._OUTLINE.translated(to_pixels.map(self._place)))


class Tag:
    """An axis's name, inside the pane's top left or low right corner, where it costs no room."""

    def __init__(self, text: str, *, low_right: bool = False) -> None:
        self._text = text
        side = Qt.AlignmentFlag
        self._corner = side.AlignBottom | side.AlignRight if low_right else side.AlignTop

    def paint(self, painter: QPainter, to_pixels: QTransform) -> None:
        painter.setPen(theme.MUTED)
        painter.drawText(
            painter.clipBoundingRect().adjusted(5, 1, -4, -2), self._corner, self._text
        )


class Dots:
    """Discs at an (n, 2) array of points, stamped from one small picture in a single call."""

    def __init__(self, points: np.ndarray, colour: str, diameter: int) -> None:
        self._points = points
        self._colour = colour
        self._diameter = diameter

    def paint(self, painter: QPainter, to_pixels: QTransform) -> None:
        ratio = painter.device().devicePixelRatioF()
        stamp = _disc(self._colour, round(self._diameter * ratio))
        scale = (to_pixels.m11(), to_pixels.m22())
        with np.errstate(over="ignore"):
            pixels = self._points * scale + (to_pixels.dx(), to_pixels.dy())
        pixels = pixels[(np.abs(pixels) < _FAR).all(axis=1)]
        if len(pixels) == 0:
            return
        fragments = pg.Qt.internals.PrimitiveArray(QPainter.PixmapFragment, 10)
        fragments.resize(len(pixels))
        # A fragment is its centre, the source rectangle, two scales, a rotation and an opacity.
        fragments.ndarray()[:, :2] = pixels
        fragments.ndarray()[:, 2:] = 0, 0, stamp.width(), stamp.height(), 1 / ratio, 1 / ratio, 0, 1
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.drawPixmapFragments(*fragments.drawargs(), stamp)


@cache
def _disc(colour: str, diameter: int) -> QPixmap:
    stamp = QPixmap(diameter + 2, diameter + 2)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(tint(theme.PAPER, 0.75), diameter / 8))
        painter.setBrush(tint(colour, 0.9))
        painter.drawEllipse(1, 1, diameter, diameter)
    return stamp
