"""The `swarmscope` command."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

from swarmscope.cli import problem
from swarmscope.cli.parser import parse_arguments
from swarmscope.errors import SwarmscopeError
from swarmscope.graph.collector import collector_paused
from swarmscope.problems.python_files.faults import explained

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Carry out a `swarmscope` command line.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments, without the program's name. By default they are `sys.argv[1:]`.

    Returns
    -------
    int
        The exit status: 0 for success, 2 for an error, which is printed, 3 for a sample that has
        not converged, and 130 for Ctrl-C.
    """
    # A pipe or an old console may have no way to write β or ·.
    if sys.stdout is not None and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Collecting garbage as the process ends would take a tenth of a second.
    atexit.register(gc.freeze)
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        # Most of the engine is loaded only now, so that --help and a mistyped option are quick.
        with collector_paused():
            from swarmscope.cli import commands

        others = {"window": commands.open_window, "devices": commands.list_devices}
        others["shortcut"] = commands.make_shortcut
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where, **more: problem.warn(str(message))
            return others.get(arguments.command, commands.run)(arguments)
    except SwarmscopeError as error:
        print(f"swarmscope: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("swarmscope: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (Exception, SystemExit) as error:
        if not (reason := explained(error)):
            raise
        print(f"swarmscope: {reason}", file=sys.stderr)
        return 2
