"""The window's colours, icons and style sheet. The theme is light, which suits a projector."""

from functools import cache
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from swarmscope_resources import FOLDER

PAPER = "#ffffff"
PANEL = "#f5f6f8"
LINE = "#e1e4e9"
EDGE = "#c2c8d1"
MUTED = "#616c7c"
INK = "#1f2733"
ACCENT = "#2f62b5"
GOLD = "#ffd23f"
ERROR = "#b3261e"
ERROR_WASH = "#fdeceb"


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(FOLDER / "icons" / f"{name}.svg"))


@cache
def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(4, 4, 40, 40)
    return QIcon(pixmap)


def dress(application: QApplication) -> None:
    """Give the application one look, whatever the desktop's own theme."""
    application.setStyle("Fusion")
    palette = QPalette(QColor(PANEL), QColor(PANEL))
    role = QPalette.ColorRole
    for colour, roles in {
        INK: (role.WindowText, role.Text, role.ButtonText),
        PAPER: (role.Base, role.HighlightedText),
        PANEL: (role.AlternateBase,),
        MUTED: (role.PlaceholderText,),
        ACCENT: (role.Highlight, role.Link),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(MUTED).lighter(130))
    application.setPalette(palette)
    sheet = Template((FOLDER / "window.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(
        sheet.substitute(
            paper=PAPER,
            panel=PANEL,
            line=LINE,
            edge=EDGE,
            muted=MUTED,
            ink=INK,
            accent=ACCENT,
            accent_dark=QColor(ACCENT).darker(120).name(),
            error=ERROR,
            error_wash=ERROR_WASH,
            icons=(FOLDER / "icons").as_posix(),
        )
    )
    application.setWindowIcon(icon("swarmscope"))


def mark(widget: QWidget, name: str, on: bool) -> None:
    """Set a property that the style sheet selects on. Qt restyles only when told to."""
    if bool(widget.property(name)) != on:
        widget.setProperty(name, on)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
