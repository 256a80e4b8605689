"""A row of controls that makes do with the width that it is given."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from swarmscope_gui import theme


class Bar(QFrame):
    """Where the row is too narrow, its buttons show only their icons, and captions go."""

    def __init__(self) -> None:
        super().__init__()
        self._words: dict[QPushButton, str] = {}
        self._captions: list[QWidget] = []
        self._terse = False
        self._full_width = 0

    def button(self, icon: str, text: str, tip: str, *, checkable: bool = False) -> QPushButton:
        button = QPushButton(theme.icon(icon), text)
        button.setToolTip(tip)
        button.setAccessibleName(text)
        button.setCheckable(checkable)
        self._words[button] = text
        return button

    def caption(self, widget: QWidget) -> QWidget:
        self._captions.append(widget)
        return widget

    def minimumSizeHint(self) -> QSize:
        least = super().minimumSizeHint()
        return least if self._terse else QSize(least.width() // 2, least.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._terse:
            self._full_width = super().minimumSizeHint().width()
        if (terse := self.width() < self._full_width) != self._terse:
            self._terse = terse
            for button, text in self._words.items():
                button.setText("" if terse else text)
            for caption in self._captions:
                caption.setHidden(terse)
