"""One quantity for all lanes, against steps, evaluations and seconds."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from swarmscope.figures.curves import AGAINST, QUANTITIES, Curve, curve, default_axis, spans_decades
from swarmscope.figures.drawing.style import FAINT, MUTED, add_legend, dress, key, new_figure
from swarmscope.figures.lanes import lane_colour, lane_dash
from swarmscope.runs.frame import Frame

_WIDTH = 9.0
_INFINITE_ROW = 0.035
"""The share of the height for each lane's marks of an infinite distance."""


def draw_progress(frames: Sequence[Frame], labels: Sequence[str], quantity: str) -> Figure | None:
    """The figure for one of `QUANTITIES`, or None if no lane has it."""
    problem = frames[0].problem
    panels = {
        against: {
            lane: found
            for lane, frame in enumerate(frames)
            if (found := curve(frame, quantity, against)) is not None
        }
        for against in sorted(AGAINST, key=lambda name: name != default_axis(problem))
    }
    by_step = panels["step"]
    if not by_step:
        return None
    log = QUANTITIES[quantity].log or spans_decades(by_step.values())
    optimum = problem.optimum if quantity == "best" else None
    if optimum is not None and log and optimum.value <= 0:
        optimum = None

    figure = new_figure(problem, _WIDTH, 3.2 + 0.1 * len(frames))
    row = figure.subplots(1, len(panels), sharey=True)
    infinite = [lane for lane, each in by_step.items() if each.infinite.size]
    for axes, (against, curves) in zip(row, panels.items(), strict=True):
        for lane, each in curves.items():
            _draw_curve(axes, each, lane, held=quantity in ("best", "gap"))
        for rank, lane in enumerate(infinite):
            _mark_infinite(axes, curves[lane], lane, 1 - _INFINITE_ROW * (rank + 0.5))
        if optimum is not None:
            axes.axhline(optimum.value, color=MUTED, linewidth=0.7, zorder=1)
        # Lanes can differ a thousandfold in cost, which only a log axis shows.
        if (against != "step" or problem.space) and _widen(
            axes, "x", [each.x for each in curves.values()]
        ):
            axes.set_xscale("log", nonpositive="mask")
        axes.grid(color=FAINT, linewidth=0.6)
        axes.set_axisbelow(True)
    drawn = [y for each in by_step.values() for y in (each.y, each.floor) if y is not None]
    # The marks go above every curve, so that none reads as a value.
    headroom = min(_INFINITE_ROW * (len(infinite) + 1), 0.5) if infinite else 0.0
    if log and _widen(row[0], "y", drawn, headroom):
        row[0].set_yscale("log", nonpositive="mask")
    for axes, against in zip(row, panels, strict=True):
        dress(axes, AGAINST[against], QUANTITIES[quantity].title if axes is row[0] else "")
    if (steps := row[list(panels).index("step")]).get_xscale() != "log":
        steps.locator_params("x", integer=True)
        if not any(frame.step for frame in frames):
            steps.set_xticks([0])
    add_legend(figure, _entries(by_step, labels, marked=optimum is not None), _WIDTH)
    return figure


def _widen(axes: Axes, name: str, arrays: Sequence[np.ndarray], headroom: float = 0.0) -> bool:
    """Set log limits that hold the positive values and two labelled decades, if there are any.

    `headroom` is the share of the axis to leave empty at its high end.
    """
    values = np.concatenate(arrays)
    values = values[values > 0]
    if values.size == 0:
        return False
    # Matplotlib's ticks overflow on a wider range.
    low, high = np.clip(np.log10([values.min(), values.max()]), -150, 150)
    margin = 0.04 * (high - low) + 0.02
    low, high = low - margin, high + margin
    if math.floor(high) <= math.ceil(low):
        low, high = math.floor(low), math.ceil(high)
    high = min(high + (high - low) * headroom / (1 - headroom), 250)
    axes.set(**{f"{name}lim": (10.0**low, 10.0**high)})
    return True


def _draw_curve(axes: Axes, curve: Curve, lane: int, *, held: bool) -> None:
    colour = lane_colour(lane)
    axes.plot(
        curve.x,
        np.clip(curve.y, -1e150, 1e150),
        color=colour,
        dashes=lane_dash(lane),
        linewidth=1.5,
        drawstyle="steps-post" if held else "default",
        # The last point is marked, so that a run of no steps shows too.
        marker="o",
        markersize=3,
        markevery=[-1],
    )
    if curve.floor is not None:
        # Opaque, because lanes of one size share a floor, and translucent bands add up to mud.
        pale = tuple(0.78 + 0.22 * part for part in to_rgb(colour))
        axes.plot(curve.x, curve.floor, color=pale, linewidth=4, zorder=1)


def _mark_infinite(axes: Axes, curve: Curve, lane: int, height: float) -> None:
    axes.plot(
        curve.infinite,
        np.full(curve.infinite.size, height),
        "^",
        color=lane_colour(lane),
        markersize=3,
        markevery=max(curve.infinite.size // 30, 1),
        transform=axes.get_xaxis_transform(),
    )


def _entries(curves: dict[int, Curve], labels: Sequence[str], *, marked: bool) -> list[Line2D]:
    entries = [
        key(labels[lane], color=lane_colour(lane), dashes=lane_dash(lane)) for lane in curves
    ]
    if any(each.floor is not None for each in curves.values()):
        entries.append(key("noise floor", color=MUTED, linewidth=4, alpha=0.3))
    if any(each.infinite.size for each in curves.values()):
        entries.append(key("infinite", color=MUTED, marker="^", markersize=4, linestyle=""))
    if marked:
        entries.append(key("optimum", color=MUTED, linewidth=0.7))
    return entries
