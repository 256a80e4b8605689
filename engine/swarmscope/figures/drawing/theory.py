"""A topic of the theory: its plots, its numbers and its key."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from swarmscope.errors import SwarmscopeError
from swarmscope.figures.drawing.style import MUTED, TEXT, add_legend, dress, key, new_figure
from swarmscope.figures.theory import (
    Evidence,
    Plate,
    Plot,
    Question,
    Sample,
    Series,
    Study,
    followed_lane,
    plate,
    temperature_of,
)
from swarmscope.runs.frame import Frame

_WIDTH, _HEIGHT = 10.0, 3.8
_FACT_COLUMNS, _FACT_ROWS = 52, 15


def draw_theory(
    topic: str,
    lanes: Sequence[Sequence[Frame]],
    start: Any = None,
    lane: int | None = None,
    into: Figure | SubFigure | None = None,
    **question: Any,
) -> Any:
    """One of `TOPICS` for runs that began at `start`, given each one's frames in order.

    The theory takes the temperature of `lane`. `question` holds fields of `Question`. Returns
    `into`, or else a new figure.
    """
    if not (lanes and all(lanes)):
        raise SwarmscopeError("There are no frames to draw. Give [result.frame] for each run.")
    frames = [each[-1] for each in lanes]
    followed = followed_lane([frame.algorithm for frame in frames], lane)
    samples = [[Sample(frame.step, frame.sample) for frame in each] for each in lanes]
    study = Study(frames[followed].problem, start, temperature_of(frames[followed]))
    evolution = study.solved if topic == "target" else None
    evidence = Evidence(frames, followed, samples, evolution=evolution)
    return draw_plate(plate(topic, study, Question(**question), evidence), study, into)


def draw_plate(shown: Plate, study: Study, into: Figure | SubFigure | None = None) -> Any:
    figure = into or new_figure(study.problem, _WIDTH, _HEIGHT + 0.4)
    widths = [2 / len(shown.plots) for _ in shown.plots]
    *row, side = figure.subplots(1, len(widths) + 1, squeeze=False, width_ratios=[*widths, 1.2])[0]
    for axes, plot in zip(row, shown.plots, strict=True):
        _draw_plot(axes, plot)
    _write_facts(side, shown, study.temperature)
    if shown.key:
        add_legend(figure, [key(each.label, **_look(each)) for each in shown.key], _WIDTH)
    return figure


def _draw_plot(axes: Axes, plot: Plot) -> None:
    axes.set_title(plot.title, loc="left", **TEXT)
    if plot.absent:
        axes.set_axis_off()
        axes.text(0.5, 0.5, textwrap.fill(plot.absent, 36), ha="center", va="center", **TEXT)
        return
    scales = ["log" if log else "linear" for log in plot.log]
    axes.set(xscale=scales[0], yscale=scales[1], xlim=plot.limits[0], ylim=plot.limits[1])

    def near(axis: int, values: np.ndarray) -> np.ndarray:
        places = plot.placed(axis, values)
        return 10 ** places.clip(-300, 300) if plot.log[axis] else places

    for each in plot.series:
        x, y, look = near(0, each.x), near(1, each.y), _look(each)
        fill: dict[str, Any] = {"color": each.colour, "alpha": look.get("alpha"), "linewidth": 0}
        if each.top is not None:
            axes.fill_between(x, y, near(1, each.top), **fill)
        elif each.shape == "bars":
            axes.stairs(y, x, fill=True, **fill)
        else:
            axes.plot(x, y, **look)
    dress(axes, plot.across)


def _look(series: Series) -> dict[str, Any]:
    if series.shape == "line":
        width = 0.7 if series.thin else 1.5
        return {
            "color": series.colour,
            "linewidth": width,
            "dashes": [k / 1.5 for k in series.dash],
        }
    if series.shape == "dots":
        return {"color": series.colour, "marker": "o", "markersize": 5, "linestyle": ""}
    return {"color": series.colour, "linewidth": 7, "alpha": 0.6 if series.shape == "bars" else 0.3}


def _write_facts(axes: Axes, shown: Plate, temperature: float) -> None:
    axes.set_axis_off()
    rows = [("Temperature", f"{temperature:g}", "")]
    rows += [(each.name, each.value or "none", each.standing) for each in shown.facts]
    for text in (*shown.reasons, shown.remark):
        rows += [("", "", ""), *((line, "", "") for line in textwrap.wrap(text, _FACT_COLUMNS))]
    size = 8 * min(1, (_FACT_ROWS + 4) / len(rows))
    style: dict[str, Any] = TEXT | {"fontsize": size, "va": "top"}
    muted: dict[str, Any] = style | {"color": MUTED}
    for k, (name, value, standing) in enumerate(rows):
        y = 1 - k / max(len(rows), _FACT_ROWS)
        axes.text(0, y, name, in_layout=False, **(style if value else muted))
        axes.text(0.8, y, value, ha="right", in_layout=False, **style)
        axes.text(0.83, y, standing, in_layout=False, **muted)
