"""A discrete problem whose data came from a file, or from Python."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import swarmscope as ss
from swarmscope_gui.model.drafts.draft import Draft


@dataclass(frozen=True, kw_only=True)
class DataDraft(Draft):
    title = "File or data"

    path: Path | None = None
    answers: Mapping[str, Any] = field(default_factory=dict)
    """What the file leaves open, as keywords of `problems.load`."""
    doubts: list[str] = field(default_factory=list, init=False, compare=False)
    """What the reader remarked on."""

    @classmethod
    def of(cls, problem: ss.Problem) -> Self | None:
        return cls(origin=problem) if problem.instance else None

    def answered(self, keyword: str, answer: Any) -> Self:
        return replace(self, answers={**self.answers, keyword: answer})

    def _build(self) -> ss.Problem:
        if self.path is None:
            raise ss.SwarmscopeError("No file is open. Choose File > Open.")
        return ss.problems.load(self.path, **self.answers, warn=self.doubts.append)
