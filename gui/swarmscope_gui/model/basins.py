"""A solution's plots, with one more for points that no landscape or model can show."""

from typing import TYPE_CHECKING

import numpy as np

from swarmscope.figures import Plate, charts, lane_colour
from swarmscope.figures.plates import GREY, Series
from swarmscope.figures.solutions import solution_plate, solution_plots

if TYPE_CHECKING:
    from swarmscope.solving.solution import Solution

_PLACE = "place"
_MOST_NAMED, _MOST_OTHERS = 12, 20


def plots_of(solution: "Solution") -> dict[str, str]:
    plots = solution_plots(solution)
    return plots if solution.problem.model or "landscape" in plots else {_PLACE: "Place"} | plots


def plate_of(name: str, solution: "Solution", basin: int, moment: float | None) -> Plate:
    if name != _PLACE:
        return solution_plate(name, solution, basin, moment=moment)
    names, points = solution.problem.variables, places(solution)
    x, colour = np.arange(1.0, len(names) + 1), lane_colour(0)
    others = np.delete(points, basin, axis=0)[:_MOST_OTHERS]
    series = [Series(x, each, GREY, "other basins", thin=True) for each in others]
    label = f"basin {basin}" if len(solution.basins) else "best"
    series += Series(x, points[basin], colour), charts.points(x, points[basin], colour, label, 8)
    ticks = tuple(zip(x.tolist(), names, strict=True)) if len(names) <= _MOST_NAMED else ()
    plot = charts.chart("Place", "variable", "", series, ticks=(ticks, ()), whole=(True, False))
    return Plate((plot,))


def places(solution: "Solution") -> np.ndarray:
    """Each basin's point; or the best point, if no basin was verified."""
    points = solution.basins.iloc[:, 2 : 2 + solution.problem.dim].to_numpy(float)
    return points if len(points) else solution.x[None]
