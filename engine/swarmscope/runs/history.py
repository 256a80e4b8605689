"""A lane's record. Rows fall on a schedule of steps, so they never depend on who is watching."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

_ALWAYS = ("step", "evaluations", "seconds", "best", "mean")
OPTIONAL = ("kl", "kl_floor", "tv", "tv_floor", "acceptance")
_COLUMNS = _ALWAYS + OPTIONAL


class History:
    """The gaps grow geometrically, so that a billion steps make a few hundred rows."""

    def __init__(self, steps: int | None) -> None:
        self._growth = 0.2 if steps else 0.05
        self._steps = steps or 0
        self._columns: dict[str, list[Any]] = defaultdict(list)
        self._function_since = 0
        self.due = 0
        """The step of the next row."""

    def add(self, row: Mapping[str, float | None]) -> None:
        for name in _COLUMNS:
            self._columns[name].append(row[name])
        step = self._columns["step"][-1]
        widest = math.ceil(self._steps / 40) if step < self._steps else math.inf
        self.due = int(step + min(max(step * self._growth, 1), widest))

    def function_changed(self) -> None:
        self._function_since = len(self._columns["step"])

    def columns(
        self, now: Mapping[str, float | None], best_value: float | None, sign: float
    ) -> dict[str, np.ndarray]:
        """The rows so far, ending with `now`, without the columns that never applied."""
        earlier = len(self._columns["step"]) - (self._columns["step"][-1:] == [now["step"]])
        columns = {}
        for name in _COLUMNS:
            values = [*self._columns[name][:earlier], now[name]]
            column = np.array(values, np.int64 if name in ("step", "evaluations") else float)
            if name in _ALWAYS or not np.isnan(column).all():
                columns[name] = column
        if best_value is not None:
            # Rows hold the working precision's values; the best point's is known in float64.
            best = columns["best"][min(self._function_since, earlier) :]
            best[(best == best[-1]) | (sign * best < sign * best_value)] = best_value
        return columns
