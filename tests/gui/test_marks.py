import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QImage, QPainter, QTransform

from swarmscope_gui.plots.marks import Dots


def test_dots_are_painted_though_their_address_is_taken_for_another_object(qapp, monkeypatch):
    arrays, mistaken = pg.Qt.internals.PrimitiveArray, []
    drawargs = arrays.drawargs

    def mistaking(array):
        mistaken[:] = mistaken or [array]
        return (object(), 1) if array is mistaken[0] else drawargs(array)

    monkeypatch.setattr(arrays, "drawargs", mistaking)
    image = QImage(20, 20, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        Dots(np.array([[10.0, 10.0]]), "#0072b2", 8).paint(painter, QTransform())
    assert image.pixelColor(10, 10).alpha() > 0
