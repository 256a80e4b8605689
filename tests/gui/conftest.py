import gc
import threading
import warnings

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from swarmscope_gui import theme
from swarmscope_gui.model.session import Session
from swarmscope_gui.model.setup import Setup
from swarmscope_gui.window import Window

PATIENCE = 60_000
OUR_THREADS = ("landscape", "pictures", "errand", "race", "theory", "study")


class User:
    """Drives a real window with the keyboard and the mouse."""

    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window
        self.session = window.session
        self.sidebar = window.sidebar

    @property
    def frames(self):
        return self.session.scene.frames

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)
        # Lets the window draw what the session has just learned.
        self.qtbot.wait(30)

    def sees(self, condition=lambda frames: True):
        def shown():
            assert self.session.error is None, self.session.error
            session = self.session
            framed = session.camera.view or session.setup.problem.space
            return (
                session.scene and framed and not session.loader.pending and condition(self.frames)
            )

        self.until(shown)

    def click(self, widget):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)
        self.qtbot.wait(30)

    def enter(self, field, text):
        field.setFocus()
        field.selectAll()
        self.qtbot.keyClick(field, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)
        self.qtbot.wait(30)

    def drag(self, slider, travel):
        """Take hold of a slider anywhere, and let go at a share of its length."""
        left, y = Qt.MouseButton.LeftButton, slider.height() // 2
        end = QPoint(round(7 + travel * (slider.width() - 14)), y)
        self.qtbot.mousePress(slider, left, pos=QPoint(slider.width() // 2, y))
        self.qtbot.mouseMove(slider, end)
        self.qtbot.mouseRelease(slider, left, pos=end)

    def write(self, formula):
        self.enter(self.sidebar.function.editor, formula)

    def drop(self, path, onto):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier(0)
        place = onto.mapTo(self.window, onto.rect().center())
        # Newer versions of Qt want a QPointF for entering too, and older ones refuse it.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            events = QDragEnterEvent(place, *how), QDropEvent(place, *how)
        for event in events:
            QApplication.sendEvent(self.window.windowHandle(), event)
            assert event.isAccepted()
        self.until(lambda: not self.session.loader.pending)

    def choose(self, choice, text):
        choice.setCurrentText(text)
        assert choice.currentText() == text
        choice.activated.emit(choice.currentIndex())
        self.qtbot.wait(30)

    def switch(self, kind):
        self.choose(self.sidebar.problem.kind, kind)
        self.until(lambda: self.session.setup.draft.title == kind)

    def pick(self, menu, text):
        next(action for action in menu.actions() if action.text() == text).trigger()
        self.qtbot.wait(30)


@pytest.fixture
def open_window(qtbot, qapp):
    """Opens windows at 1366x768, and checks that closing them leaves no thread behind."""
    theme.dress(qapp)
    before = set(threading.enumerate())
    windows = []

    def open_window(*arguments, limits=None, out=None, **options):
        windows.append(Window(Session(Setup.opening(*arguments, **options), limits), out))
        windows[-1].resize(1366, 768)
        windows[-1].show()
        qtbot.waitExposed(windows[-1])
        return User(qtbot, windows[-1])

    # As in the application, only this thread may collect Qt objects.
    gc.disable()
    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()
    qtbot.wait(1)
    gc.enable()
    gc.collect()
    left = [thread.name for thread in set(threading.enumerate()) - before]
    assert not [name for name in left if any(ours in name for ours in OUR_THREADS)]
