"""Write results to a folder, as plots and CSV files."""

from __future__ import annotations

import itertools
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.figures.lanes import lane_labels
from swarmscope.figures.scenes import SCENES
from swarmscope.figures.scenes.points import POINT_TABLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from swarmscope.runs.result import Result

# With no date in them, the same plot gives the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
FORMATS = tuple(_METADATA)

_TABLES = ("summary", "history", "histograms", "value_histograms", "particles")
_SOLUTION = "best_solution"
_CHAINS = "chains.npz"
_QUANTITIES = ("best", "gap", "kl", "tv")
_NAMES = (
    *(f"{table}.csv" for table in (*_TABLES, _SOLUTION, *POINT_TABLES)),
    _CHAINS,
    *(f"{plot}.{suffix}" for plot in ("swarms", *_QUANTITIES, *SCENES) for suffix in FORMATS),
)
_DOTS_PER_INCH = 200

# Matplotlib's caches are not safe for two threads at once.
_drawing = threading.Lock()


def export(
    results: Sequence[Result], folder: str | os.PathLike[str], *, formats: Sequence[str] = FORMATS
) -> list[Path]:
    """Write the lanes' CSV files, and their plots in each of `formats`. Returns the files.

    Nothing is overwritten: if `folder` has a file with one of an export's names, everything goes
    into a new folder inside it, `run-2`, `run-3` and so on.
    """
    formats = _checked_formats(formats)
    if not results:
        raise SwarmscopeError("There is nothing to export. Run an algorithm first.")
    if len({(result.problem.variables, result.problem.space) for result in results}) > 1:
        raise SwarmscopeError(
            "These results have different variables. Export each problem to its own folder."
        )
    labels = lane_labels([result.algorithm for result in results])
    place = prepare_folder(folder)
    with _refusing(place):
        place = _unused(place, _NAMES)
        return [
            *_write_tables(results, labels, place),
            *_write_chains(results, place),
            *_write_plots(results, labels, place, formats),
        ]


def export_figure(
    draw: Callable[[], Figure], name: str, folder: str | os.PathLike[str], formats: Sequence[str]
) -> list[Path]:
    """Draw one figure and write it in each of `formats`. Like `export`, it overwrites nothing."""
    if not (formats := _checked_formats(formats)):
        raise SwarmscopeError(f"There is no format to write. Choose from {', '.join(FORMATS)}.")
    place = prepare_folder(folder)
    with _drawing, _refusing(place):
        figure = draw()
        place = _unused(place, [f"{name}.{suffix}" for suffix in FORMATS])
        return _save({name: figure}, place, formats)


def prepare_folder(folder: str | os.PathLike[str]) -> Path:
    """Make the folder and check that it takes files, so that a long run need not end in vain."""
    if not os.fspath(folder):
        raise SwarmscopeError("The folder's name is empty. Name one, or use . for this folder.")
    with _refusing(folder):
        # Path.expanduser raises for an unknown ~name, which is a fair name for a folder.
        place = Path(os.path.expanduser(folder))  # noqa: PTH111
        if place.exists() and not place.is_dir():
            raise SwarmscopeError(f"Cannot export to {place}: it is a file. Choose a folder.")
        place.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=place).close()
    return place


def _checked_formats(formats: Sequence[str]) -> list[str]:
    asked = [formats] if isinstance(formats, str) else formats
    checked = list(dict.fromkeys(str(name).lower().removeprefix(".") for name in asked))
    for name in checked:
        if name not in FORMATS:
            raise SwarmscopeError(f"There is no plot format {name!r}. Use {', '.join(FORMATS)}.")
    return checked


@contextmanager
def _refusing(folder: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SwarmscopeError(
            f"Cannot export to {os.fspath(folder)}: {error.strerror or error}. "
            "Choose a folder that you can write to, on a disk with free space."
        ) from error


def _unused(folder: Path, names: Sequence[str]) -> Path:
    if not any(os.path.lexists(folder / name) for name in names):
        return folder
    numbered = (folder / f"run-{number}" for number in itertools.count(2))
    fresh = next(place for place in numbered if not os.path.lexists(place))
    fresh.mkdir()
    return fresh


@contextmanager
def _new_file(path: Path) -> Iterator[BinaryIO]:
    """A file that did not exist, removed again if it is not written to the end."""
    file = path.open("xb")
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise


def _write_tables(results: Sequence[Result], labels: Sequence[str], folder: Path) -> list[Path]:
    from swarmscope.figures.spreadsheets import WRITERS, write_point_table

    tables = (*_TABLES, _SOLUTION) if results[0].problem.space else _TABLES
    paths = [folder / f"{table}.csv" for table in tables]
    for path in paths:
        with _new_file(path) as file:
            WRITERS[path.stem](file, results, labels)
    for name, table in POINT_TABLES.items():
        if all(table.suits(result.problem.model) for result in results):
            made = [table.make(result.problem, result.best_x) for result in results]
            paths.append(folder / f"{name}.csv")
            with _new_file(paths[-1]) as file:
                write_point_table(file, made)
    return paths


def _write_chains(results: Sequence[Result], folder: Path) -> list[Path]:
    """Variables lie along a last axis, so that a user's names never become names of files."""
    arrays: dict[str, Any] = {}
    for lane, result in enumerate(results, 1):
        if chains := result.chains:
            arrays[f"variables_{lane}"] = np.array([*map(str, chains["posterior"])])
            for group in ("posterior", "warmup_posterior"):
                arrays[f"{group}_{lane}"] = np.stack([*chains[group].values()], axis=-1)
            arrays |= {f"{name}_{lane}": each for name, each in chains["sample_stats"].items()}
    if not arrays:
        return []
    with _new_file(folder / _CHAINS) as file:
        np.savez(file, **arrays)
    return [folder / _CHAINS]


def _write_plots(
    results: Sequence[Result], labels: Sequence[str], folder: Path, formats: Sequence[str]
) -> list[Path]:
    if not formats:
        return []
    from swarmscope.figures.drawing import draw_progress, draw_scene, draw_swarms

    frames = [result.frame for result in results]
    with _drawing:
        figures = {"swarms": None if frames[0].problem.space else draw_swarms(results, labels)}
        figures |= {name: draw_scene(name, frames, labels) for name in SCENES}
        figures |= {name: draw_progress(frames, labels, name) for name in _QUANTITIES}
        return _save({name: each for name, each in figures.items() if each}, folder, formats)


def _save(figures: dict[str, Figure], folder: Path, formats: Sequence[str]) -> list[Path]:
    paths = []
    for (name, figure), suffix in itertools.product(figures.items(), formats):
        paths.append(folder / f"{name}.{suffix}")
        with _new_file(paths[-1]) as file:
            figure.savefig(file, format=suffix, dpi=_DOTS_PER_INCH, metadata=_METADATA[suffix])
        # The layout found for the first format serves the others, at half the cost.
        figure.set_layout_engine("none")
    return paths
