"""How many seeds each lane of the race runs with."""

from dataclasses import replace

from swarmscope_gui.controls.fields import NumberField, as_tip, column, label, row
from swarmscope_gui.controls.panel import Panel
from swarmscope_gui.model.numbers import read_whole
from swarmscope_gui.model.session import Session
from swarmscope_gui.model.setup import Setup

_TIP = (
    "Each lane runs with so many seeds at once. Best so far is then their median, in a band from "
    "the lower quartile to the upper. Everything else shows the first seed."
)


class RepeatsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.field = NumberField("Repeats", read_whole, optional=True)
        self.field.setPlaceholderText("1")
        self.field.setToolTip(as_tip(_TIP))
        line = row(label("repeats"), self.field, label("seeds a lane", "muted"))
        column(self, line, self.message, spacing=3)
        self.field.entered.connect(self._set)
        self.field.refused.connect(self.message.say)

    def show_setup(self, setup: Setup) -> None:
        self.field.show_value(setup.repeats)
        self.message.say(None)

    def _set(self, repeats: int | None) -> None:
        self.attempt(lambda setup: replace(setup, repeats=repeats or None))
