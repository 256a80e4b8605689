"""What the editors of the kinds of problem have in common."""

from typing import Any, Generic, TypeVar, cast

from PySide6.QtWidgets import QWidget

import swarmscope as ss
from swarmscope_gui.controls.panel import Panel
from swarmscope_gui.model.drafts import Draft
from swarmscope_gui.model.session import Session
from swarmscope_gui.model.setup import Setup

D = TypeVar("D", bound=Draft)


class Editor(Panel, Generic[D]):
    """It is on show only while the set-up's draft is of its `kind`. Hidden, it keeps its text."""

    kind: type[D]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.corner = QWidget()
        """It goes beside the list of kinds."""

    @property
    def draft(self) -> D:
        return cast(D, self.session.setup.draft)

    def begin(self) -> None:
        """The user has chosen this kind for the first time."""
        self.session.loader.ask(self.kind())

    def show_setup(self, setup: Setup) -> None:
        raise NotImplementedError

    def edit(self, **changes: Any) -> bool:
        return self.attempt(lambda setup: setup.with_function(**changes))

    def refuse_draft(self, draft: D, error: ss.SwarmscopeError) -> None:
        """The session's loader could make no problem of `draft`."""
        self.refuse(error)
