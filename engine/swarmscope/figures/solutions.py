"""A solution as plates and table cells, and as files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.figures import charts
from swarmscope.figures.folders import FORMATS, Drawer, Folder, Writer, text_writer, write_folder
from swarmscope.figures.landscapes import Landscape, Profile, landscape
from swarmscope.figures.lanes import lane_colour
from swarmscope.figures.plates import GREY, INK, Plate, Plot, Series
from swarmscope.figures.records import experiment_writer
from swarmscope.figures.scenes import marks
from swarmscope.figures.scenes.points import POINT_SCENES, point_scene, point_scenes, point_tables
from swarmscope.figures.table import number_text, one_line
from swarmscope.problems import Problem
from swarmscope.runs.frame import View
from swarmscope.runs.views import default_view

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from swarmscope.solving.solution import Solution

_CHOSEN, _OTHERS = lane_colour(0), "#7FB8DC"
_VARIABLES_SHOWN, _MOST_NAMED, _BASINS_EXPORTED = 6, 12, 3


def solution_plots(solution: Solution) -> dict[str, str]:
    """The names and titles of the plots that suit a solution, the most telling first."""
    problem = solution.problem
    plots = {name: POINT_SCENES[name].title for name in point_scenes(problem)}
    if 1 <= len(problem.free) <= 2 and not problem.black_box:
        plots["landscape"] = "Landscape"
    elif not problem.model:
        plots["place"] = "Place"
    if len(solution.basins):
        plots["basins"] = "Basins"
    return plots | {"best": "Best so far"}


def solution_plate(
    name: str, solution: Solution, basin: int = 0, *, moment: float | None = None
) -> Plate:
    """One of `solution_plots`, showing or picking out that row of the basins."""
    if name not in (suited := list(solution_plots(solution))):
        raise SwarmscopeError(f"This solution has no plot {name!r:.80}. Use {', '.join(suited)}.")
    places = basin_points(solution)
    if not (isinstance(basin, Integral) and 0 <= basin < len(places)):
        raise SwarmscopeError(f"basin is {basin!r:.80}. Give a row from 0 to {len(places) - 1}.")
    if name in POINT_SCENES:
        others = np.delete(places, basin, axis=0)
        return point_scene(
            name, solution.problem, places[basin], _CHOSEN, others=others, moment=moment
        )
    if name == "best":
        return Plate((_best(solution),))
    make = {"basins": _basins, "landscape": _landscape, "place": _place}[name]
    return Plate((make(solution, basin),))


def basin_columns(solution: Solution) -> list[tuple[str, str]]:
    """The heading and the meaning of each cell of `basin_rows`."""
    names = solution.problem.variables
    shown = [(one_line(name), "Where the basin's best point lies.") for name in names]
    return [
        ("basin", "Its row in the table, from 0."),
        ("value", "The value at its best point."),
        ("hits", "The runs that are known to have ended there."),
        *shown[:_VARIABLES_SHOWN],
        *[("…", f"The export has all {len(names):,} variables.")] * (len(names) > _VARIABLES_SHOWN),
        ("notes", "Whether it ties with another basin, is flat, or lies on a bound."),
        ("methods", "The methods that reached it."),
    ]


def basin_rows(solution: Solution) -> list[tuple[str, ...]]:
    rows, table = [], solution.basins
    for k, x in enumerate(basin_points(solution)[: len(table)]):
        row = table.iloc[k]
        walls = row["at_bounds"].split(", ")
        bounds = f"at {len(walls):,} bounds" if len(walls) > 3 else f"at {row['at_bounds']}"
        notes = ["tie" * bool(row["tied"]), "flat" * bool(row["flat"]), bounds * bool(walls[0])]
        cells = [*map(number_text, x[:_VARIABLES_SHOWN]), *["…"] * (len(x) > _VARIABLES_SHOWN)]
        said = one_line("; ".join(filter(None, notes)))
        value, hits = number_text(row["value"], 12), f"{row['hits']:,}"
        rows.append((str(k), value, hits, *cells, said, row["methods"]))
    return rows


def draw_solution(solution: Solution, name: str | None = None, basin: int = 0) -> Figure:
    from swarmscope.figures.drawing.columns import draw_column

    name = next(iter(solution_plots(solution))) if name is None else name
    plate, heading = solution_plate(name, solution, basin), solution.problem.name
    if name in POINT_SCENES and len(solution.basins):
        heading += f": basin {basin}, value {number_text(solution.basins['value'].iloc[basin])}"
    return draw_column(plate, heading)


def export_solution(
    solution: Solution,
    folder: Folder,
    *,
    formats: Sequence[str] = FORMATS,
    basins: int = _BASINS_EXPORTED,
) -> list[Path]:
    """A model's scenes and tables are written for so many of the best `basins`."""
    import pandas as pd

    from swarmscope.figures.spreadsheets import write_point_table, write_table

    if not (isinstance(basins, Integral) and basins >= 1):
        raise SwarmscopeError(f"basins is {basins!r:.80}. Give a whole number, at least 1.")
    problem, places = solution.problem, basin_points(solution)[:basins]
    best = pd.DataFrame({"variable": problem.variables, "value": solution.x})
    files: dict[str, Writer] = {
        "basins.csv": partial(_write_basins, solution),
        "best_point.csv": partial(write_table, table=best),
        "history.csv": partial(write_table, table=solution.history),
        "evidence.txt": text_writer(_evidence(solution)),
        **experiment_writer(solution),
    }
    tables = [point_tables(problem, x) for x in places]
    for name in tables[0]:
        each = [table[name] for table in tables]
        files[f"{name}.csv"] = partial(write_point_table, tables=each, heading="basin", first=0)
    figures: dict[str, Drawer] = {}
    for name in solution_plots(solution):
        for basin in range(len(places) if name in POINT_SCENES else 1):
            stem = f"{name}_basin_{basin}" if basin else name
            figures[stem] = partial(draw_solution, solution, name, basin)
    return write_folder(folder, files, figures, formats)


def _write_basins(solution: Solution, file: BinaryIO) -> None:
    from swarmscope.figures.spreadsheets import write_point_table

    table = solution.basins
    write_point_table(file, [table[k : k + 1] for k in range(len(table))] or [table], "basin", 0)


def _evidence(solution: Solution) -> str:
    problem = solution.problem
    lines = [
        f"{'Maximise' if problem.maximize else 'Minimise'} {problem.name}",
        f"Best value: {float(solution.fun)!r}",
        f"{solution.nfev:,} evaluations, {solution.seconds:.3g} s, seed {solution.seed}",
        "",
        *solution.evidence,
        *solution.notes,
    ]
    return "".join(f"{one_line(line)}\n" for line in lines)


def basin_points(solution: Solution) -> np.ndarray:
    """Each basin's point; or the best point, if no basin was verified."""
    places = solution.basins.iloc[:, 2 : 2 + solution.problem.dim].to_numpy(float)
    return places if len(places) else solution.x[None]


def _marked(plot: Plot, x: np.ndarray, y: np.ndarray, basin: int, verified: bool) -> Plot:
    rest = np.arange(len(x)) != basin
    series = [
        charts.points(x[rest], y[rest], INK, size=8),
        charts.points(x[rest], y[rest], _OTHERS, "other basins" * bool(rest.any()), size=6.5),
        charts.points(x[basin], y[basin], INK, size=11),
        charts.points(x[basin], y[basin], _CHOSEN, f"basin {basin}" if verified else "best", 9.5),
    ]
    if len(x) > 1:
        series.append(charts.numbered(plot, x, y, [basin, *np.flatnonzero(rest).tolist()]))
    return replace(plot, series=(*plot.series, *series))


def _basins(solution: Solution, basin: int) -> Plot:
    hits, values = (solution.basins[name].to_numpy(float) for name in ("hits", "value"))
    log = charts.wide(hits, 20), charts.wide(values)
    across = (0.8, 1.8 * hits.max()) if log[0] else (0, 1.12 * hits.max() + 0.3)
    limits = across, charts.extent(values, log[1], 0.07)
    plot = Plot("Basins", "hits", limits=limits, log=log, up="value", whole=(not log[0], False))
    return _marked(plot, hits, values, basin, True)


def _best(solution: Solution) -> Plot:
    x, best = charts.stairs(*solution.history[["evaluations", "best"]].to_numpy(float).T)
    series = [Series(x, best, _CHOSEN), charts.points(x[-1], best[-1], _CHOSEN)]
    return charts.chart("Best so far", "evaluations", "value", series, (True, charts.wide(best)))


def _landscape(solution: Solution, basin: int) -> Plot:
    problem, places = solution.problem, basin_points(solution)
    shown = places[:, problem.free]
    land = _land(problem, tuple(shown.min(axis=0)), tuple(shown.max(axis=0)))
    names, verified = [one_line(problem.variables[k]) for k in problem.free], len(solution.basins)
    sides = list(zip(land.view.low, land.view.high, strict=True))
    if isinstance(land, Profile):
        values = solution.basins["value"].to_numpy(float) if verified else np.array([solution.fun])
        limits = sides[0], charts.extent(np.append(values, land.limits), margin=0.02)
        plot = Plot("Landscape", names[0], (Series(land.x, land.values, GREY),), limits, up="value")
        return _marked(plot, shown[:, 0], values, basin, bool(verified))
    shades = np.nan_to_num(110 * land.shade, nan=255).astype(int)
    relief = marks.image(shades, marks.ramp(marks.WHITE, marks.PALE), *sides)
    contours = Series(land.lines[:, 0], land.lines[:, 1], "#9AA3B5", thin=True)
    limits = charts.extent(np.array(sides[0]), margin=0.025), marks.span(sides[1], 0.035)
    plot = Plot("Landscape", names[0], (relief, contours), limits, up=names[1], height=1.5)
    return _marked(plot, shown[:, 0], shown[:, 1], basin, bool(verified))


@lru_cache(4)
def _land(problem: Problem, least: tuple[float, ...], most: tuple[float, ...]) -> Landscape:
    """Over the usual view, widened to hold the basins."""
    view, walls = default_view(problem), problem.bounds[list(problem.free)].T
    low, high = np.minimum(view.low, least), np.maximum(view.high, most)
    margin = 0.06 * (high - low)
    low = np.maximum(np.minimum(low, least - margin), walls[0])
    high = np.minimum(np.maximum(high, most + margin), walls[1])
    land = landscape(problem, View(view.axes, (*low.tolist(),), (*high.tolist(),)), seconds=0.1)
    assert land is not None
    return land


def _place(solution: Solution, basin: int) -> Plot:
    """For points that no landscape or model can show."""
    names, points = solution.problem.variables, basin_points(solution)
    x, others = np.arange(1.0, len(names) + 1), np.delete(points, basin, axis=0)
    series = [Series(x, each, GREY, "other basins", thin=True) for each in others]
    label = f"basin {basin}" if len(solution.basins) else "best"
    series += Series(x, points[basin], _CHOSEN), charts.points(x, points[basin], _CHOSEN, label, 8)
    ticks = tuple(zip(x.tolist(), names, strict=True)) if len(names) <= _MOST_NAMED else ()
    return charts.chart("Place", "variable", "", series, ticks=(ticks, ()), whole=(True, False))
