"""What the command does: open the window, carry out an experiment, or list the devices."""

import contextlib
import math
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

import swarmscope as ss
from swarmscope.cli import report
from swarmscope.cli.experiment import experiment_from, launch_arguments, saved
from swarmscope.cli.shortcut import add_shortcut
from swarmscope.errors import SwarmscopeError
from swarmscope.experiments.storage import ResultsNotSavedError
from swarmscope.figures import lane_labels
from swarmscope.studies import UnverifiedResumeError, saved_seed
from swarmscope.studies.executors import check_workers, cluster

_REPORTS: dict[str, Callable[[Any], str]] = {
    "race": report.results_report,
    "solve": report.solution_report,
    "sample": report.posterior_report,
    "study": report.study_report,
}
_NOT_CONVERGED = 3


def open_window(arguments: Namespace) -> int:
    """Show the window until it is closed, and return the exit status."""
    from swarmscope_gui.app import launch

    problem, algorithms, keywords = launch_arguments(arguments)
    out = None if arguments.out is None else _exporting().prepare_folder(arguments.out)
    return launch(problem, algorithms or (), **keywords, out=out)


def run(arguments: Namespace) -> int:
    """Carry out `run`, `solve`, `sample` or `study`, print the results and export them to --out.

    Whatever was done by the time of an error or Ctrl-C is still printed and exported.
    """
    experiment = experiment_from(arguments)
    if arguments.out is not None:
        _exporting().prepare_folder(arguments.out)
        if experiment.kind == "study" and experiment.seed is None:
            experiment = replace(experiment, seed=saved_seed(arguments.out))
    experiment = saved(experiment, arguments.save)
    keywords: dict[str, Any] = {}
    if experiment.kind == "study":
        keywords = {"out": arguments.out, "scheduler": arguments.scheduler}
    if arguments.resume:
        keywords["resume"] = True
    outcome = None
    try:
        with _costly_keywords(experiment, arguments) as more:
            outcome = experiment.run(**keywords, **more)
        if arguments.save is not None:
            experiment.save(arguments.save, outcome)
    except UnverifiedResumeError as error:
        remedy = "If it has not changed, use `swarmscope study` with --resume."
        raise SwarmscopeError(f"{error.reason} {remedy}") from error
    except ResultsNotSavedError:
        raise
    except (KeyboardInterrupt, SwarmscopeError) as error:
        outcome = getattr(error, "results" if experiment.kind == "race" else "result", None)
        if experiment.kind == "study" and outcome and outcome.runs.empty:
            outcome = None
        # What the first lane meets is most often wrong for them all, such as a bad start.
        if experiment.kind == "race" and outcome and isinstance(error, SwarmscopeError):
            failed = len(outcome) - (getattr(error, "result", None) is not None)
            raise SwarmscopeError(f"{lane_labels(experiment.lanes)[failed]}: {error}") from error
        raise
    finally:
        if outcome is not None and (experiment.kind != "race" or outcome):
            _print_and_export(experiment.kind, outcome, arguments.out)
    if experiment.kind == "solve" and math.isnan(outcome.fun):
        return _NOT_CONVERGED
    return _NOT_CONVERGED if experiment.kind == "sample" and not outcome.converged else 0


@contextlib.contextmanager
def _costly_keywords(experiment: ss.Experiment, arguments: Namespace) -> Iterator[dict[str, Any]]:
    """The `workers` and `out` of a solve. Only a Python function has calls to save."""
    if experiment.kind != "solve":
        yield {}
        return
    problem = experiment.problem
    out = arguments.out if problem.calls_python and not problem.model else None
    if arguments.scheduler is None:
        yield {"workers": arguments.workers, "out": out}
    elif arguments.workers is not None:
        raise SwarmscopeError("There is both --workers and --scheduler. Give one of them.")
    else:
        check_workers(None, arguments.scheduler)
        with cluster(arguments.scheduler) as (executor, warn_if_no_workers):
            warn_if_no_workers()
            yield {"workers": executor, "out": out}


def list_devices(arguments: Namespace) -> int:
    print(report.devices_report(ss.devices(unusable=True)), flush=True)
    return 0


def make_shortcut(arguments: Namespace) -> int:
    for path in add_shortcut():
        print(f"Added {path}")
    return 0


def _exporting() -> ModuleType:
    """`figures.export`, which is slow to import for a command that writes no folder."""
    return import_module("swarmscope.figures.export")


def _print_and_export(kind: str, outcome: Any, out: str | None) -> None:
    try:
        print(_REPORTS[kind](outcome), flush=True)
    finally:
        # The files are written even if nobody reads the table.
        if out is not None:
            if sys.stderr.isatty():
                print("Exporting...", end="\r", file=sys.stderr, flush=True)
            paths = _exporting().export(outcome, out) if kind == "race" else outcome.export(out)
            folder = min((path.parent for path in paths), key=lambda each: len(each.parts))
            print(f"Exported {len(paths)} files to {folder}", file=sys.stderr)
