"""What the command does: open the window, run without one, or list the devices."""

import sys
from argparse import Namespace
from collections.abc import Sequence

import swarmscope as ss
from swarmscope.cli import job
from swarmscope.cli.problem import chosen
from swarmscope.cli.report import devices_report, results_report
from swarmscope.errors import SwarmscopeError
from swarmscope.figures import lane_labels
from swarmscope.figures.export import export, prepare_folder


def open_window(options: Namespace) -> int:
    from swarmscope_gui.app import launch

    problem = chosen(options, unset_parameter=1.0)
    algorithms = job.algorithms(options, problem) if options.algorithms or options.particles else ()
    conditions = job.conditions(options, problem)
    out = None if options.out is None else prepare_folder(options.out)
    return launch(problem, algorithms, **conditions, out=out)


def run(options: Namespace) -> int:
    problem = chosen(options)
    assert problem is not None
    algorithms = job.algorithms(options, problem)
    conditions = job.conditions(options, problem)
    if options.out is not None:
        prepare_folder(options.out)
    results: list[ss.Result] = []
    try:
        for algorithm in algorithms:
            results.append(ss.run(problem, algorithm, **conditions))
            # A drawn seed serves every lane, so that one --seed repeats the whole run.
            conditions["seed"] = results[0].seed
    except KeyboardInterrupt as interrupt:
        if (unfinished := getattr(interrupt, "result", None)) is not None:
            results.append(unfinished)
        raise
    except SwarmscopeError as error:
        # What the first lane meets is most often wrong for them all, such as a bad start.
        if not results:
            raise
        raise SwarmscopeError(f"{lane_labels(algorithms)[len(results)]}: {error}") from error
    finally:
        if results:
            _hand_over(results, options.out)
    return 0


def list_devices(options: Namespace) -> int:
    print(devices_report(ss.devices(unusable=True)), flush=True)
    return 0


def _hand_over(results: Sequence[ss.Result], out: str | None) -> None:
    try:
        print(results_report(results), flush=True)
    finally:
        # The files are written even if nobody reads the table.
        if out is not None:
            if sys.stderr.isatty():
                print("Exporting...", end="\r", file=sys.stderr, flush=True)
            paths = export(results, out)
            print(f"Exported {len(paths)} files to {paths[0].parent}", file=sys.stderr)
