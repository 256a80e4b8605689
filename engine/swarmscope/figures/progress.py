"""One quantity for all the lanes of a race, as a plate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from swarmscope.figures import charts
from swarmscope.figures.curves import AGAINST, QUANTITIES, Curve, band_label, curve, spans_decades
from swarmscope.figures.plates import GREY, Plate, Plot, Series
from swarmscope.figures.scenes.marks import PALE, WHITE, mixed

if TYPE_CHECKING:
    from swarmscope.runs.frame import Frame

_INFINITE_ROW = 0.04
"""The share of the height for each lane's marks of an infinite distance."""
_MOST_MARKS = 30


def progress_plate(
    frames: Sequence[Frame], labels: Sequence[str], quantity: str, against: str
) -> Plate | None:
    """One of `QUANTITIES` against one of `AGAINST`, or None if no lane has it."""
    found = {lane: curve(frame, quantity, against) for lane, frame in enumerate(frames)}
    if not (curves := {lane: each for lane, each in found.items() if each}):
        return None
    problem, held = frames[0].problem, quantity in ("best", "gap")
    log = QUANTITIES[quantity].log or spans_decades(curves.values())
    behind, lines = list[Series](), list[Series]()
    for lane, each in curves.items():
        look = charts.Look.of(lane)
        x, y, *band = (charts.stairs if held else _arrays)(each.x, each.y, *(each.band or ()))
        behind += [look.band(x, *band)] if band else []
        if each.floor is not None:
            behind.append(Series(each.x, each.floor, mixed(WHITE, look.colour, 0.5), thin=True))
        # The last point is marked, so that a run of no steps shows too.
        lines += [look.line(x, y, labels[lane]), look.dots(x[-1], y[-1])]
    if repeats := [frames[lane].repeats for lane, each in curves.items() if each.band]:
        lines.append(charts.band_key(band_label(min(repeats))))
    if any(each.floor is not None for each in curves.values()):
        lines.append(Series(charts.NOTHING, charts.NOTHING, PALE, "noise floor", thin=True))
    if quantity == "best" and problem.optimum and not (log and problem.optimum.value <= 0):
        lines.append(charts.level(1, problem.optimum.value, "optimum"))
    # Lanes can differ a thousandfold in cost, which only a log axis shows.
    logs = against != "step" or bool(problem.space), log
    up = QUANTITIES[quantity].title
    plot = charts.chart("", AGAINST[against], up, [*behind, *lines], logs)
    plot = replace(plot, whole=(against == "step" and not plot.log[0], False))
    return Plate((_with_infinities(plot, curves),))


def _arrays(*arrays: np.ndarray) -> list[np.ndarray]:
    return list(arrays)


def _with_infinities(plot: Plot, curves: dict[int, Curve]) -> Plot:
    """The marks go above every curve, so that none reads as a value."""
    infinite = {lane: each.infinite for lane, each in curves.items() if each.infinite.size}
    if not infinite:
        return plot
    low, high = plot.placed(1, plot.limits[1])
    rows = high + _INFINITE_ROW * (high - low) * np.arange(1, len(infinite) + 2)
    *heights, top = (10 ** rows.clip(max=300) if plot.log[1] else rows).tolist()
    marks = [
        charts.Look.of(lane).dots(x[:: max(x.size // _MOST_MARKS, 1)], height)
        for (lane, x), height in zip(infinite.items(), heights, strict=True)
    ]
    key = charts.points(charts.NOTHING, charts.NOTHING, GREY, "infinite (top)")
    limits = plot.limits[0], (plot.limits[1][0], top)
    return replace(plot, series=(*plot.series, *marks, key), limits=limits)
