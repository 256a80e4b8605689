"""The results table: one row of plain text for each lane."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarmscope.runs.frame import Frame

COLUMNS = {
    "algorithm": "The lane's algorithm and the settings that were given.",
    "best": "The best value of any point evaluated so far.",
    "where": "The point that has the best value.",
    "steps": "Steps that each particle has taken.",
    "evaluations": "Evaluations of the function, over all particles.",
    "KL": "Kullback-Leibler divergence from the particles to the Gibbs target.",
    "floor": "The KL that as many exact, independent samples would score.",
    "TV": "Total variation distance between the particles and the Gibbs target.",
    "accepted": "The share of proposed moves that were accepted.",
    "notes": "What the run has to report.",
}
"""Each column's heading and meaning, in the order of a row's cells."""

_COORDINATES_SHOWN = 4


def table_row(label: str, frame: Frame) -> tuple[str, ...]:
    """The lane's cells, one for each of `COLUMNS`. A cell that does not apply is empty."""
    return (
        label,
        number_text(frame.best_value, 8),
        _where(frame),
        f"{frame.step:,}",
        f"{frame.evaluations:,}",
        number_text(frame.kl, 3),
        number_text(frame.kl_floor, 2),
        number_text(frame.tv, 3),
        "" if number_text(frame.acceptance) == "" else f"{frame.acceptance:.0%}",
        " ".join(frame.notes),
    )


def number_text(value: float | None, digits: int = 6) -> str:
    """`value` to so many significant digits; empty for None and NaN."""
    if value is None or math.isnan(value):
        return ""
    # Adding zero turns -0 into 0.
    return f"{value + 0.0:.{digits}g}"


def _where(frame: Frame) -> str:
    if frame.best_x is None:
        return ""
    shown = slice(_COORDINATES_SHOWN)
    cells = []
    for x, (low, high) in zip(frame.best_x[shown], frame.problem.bounds[shown], strict=True):
        # A narrow box far from zero needs more digits to tell its points apart.
        narrow = 0 < high - low < abs(x)
        extra = math.ceil(math.log10(abs(x) / (high - low))) if narrow else 0
        cells.append(number_text(x, min(5 + extra, 17)))
    if frame.problem.dim > _COORDINATES_SHOWN:
        cells.append("…")
    return cells[0] if len(cells) == 1 else f"({', '.join(cells)})"
