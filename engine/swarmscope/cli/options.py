"""The command line's grammar."""

import argparse
import re
import shutil
import textwrap
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any, NoReturn

import swarmscope as ss
from swarmscope.cli import values
from swarmscope.errors import SwarmscopeError
from swarmscope.problems import CATALOGUE, GENERATORS, KINDS

_EXAMPLES = """\
examples:
  swarmscope
  swarmscope "x^2 + 5sin(3y)" --bounds -3 3 -a ula -a mala --particles 100000
  swarmscope run "x^2 + 5sin(3y)" --bounds -3 3 -a mala --steps 1000 --out results
  swarmscope run rastrigin --dim 10 -a sa -a ga --max-evaluations 1e6
  swarmscope run two_wells -a ula:step_size=0.05,temperature=0.5 --start 1
  swarmscope run berlin52.tsp -a sa --max-seconds 2
  swarmscope run queens --size 30 -a hc:steepest=true
  swarmscope run "sum(x) - 3x1*x2" --bits 20 --maximize
  swarmscope devices"""

_OPTION = re.compile(r"--[A-Za-z].*|--|-h|-a(=.*)?", re.DOTALL)
# No real argument can hold a NUL, so it safely hides a leading minus from argparse.
_SHIELD = "\0"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = message.replace(_SHIELD, "").replace(r"\x00", "").rstrip(".")
        raise SwarmscopeError(f"{message}. See `{self.prog} --help`.")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """The options, with `command` set to "window", "run" or "devices"."""
    command = argv[0] if argv and argv[0] in ("run", "devices") else "window"
    words = argv if command == "window" else argv[1:]
    # argparse would take -1e3 and -x^2 for options.
    shielded = [
        _SHIELD + word if word.startswith("-") and not _OPTION.fullmatch(word) else word
        for word in words
    ]
    parser = _parser(command)
    options, unknown = parser.parse_known_args(shielded, argparse.Namespace(command=command))
    if unknown:
        hint = "" if command == "devices" else _hint(unknown[0].removeprefix(_SHIELD), parser)
        parser.error(f"unrecognized arguments: {' '.join(unknown)}. {hint}".strip())
    return options


def _hint(word: str, parser: _Parser) -> str:
    """The likely remedy for a word that no option took."""
    if word.startswith("--"):
        known = re.findall(r"--[a-z-]+", parser.format_help())
        close = get_close_matches(word.partition("=")[0], known, 1, 0.7)
        return f"The nearest option is {close[0]}" if close else ""
    if word.removeprefix("-a").partition(":")[0] in ss.ALGORITHMS:
        return f"Each lane needs its own -a, as in -a {word.removeprefix('-a')}"
    return "A formula or a path with spaces needs quotes around it"


def _parser(command: str) -> _Parser:
    if command == "devices":
        return _Parser(
            prog="swarmscope devices",
            description="List the devices that can run a swarm, and say why the others cannot.",
        )
    headless = command == "run"
    parser = _Parser(
        prog="swarmscope run" if headless else "swarmscope",
        usage="swarmscope [PROBLEM] [options]       open the window\n"
        "       swarmscope run PROBLEM [options]     run with no window and print the results\n"
        "       swarmscope devices                   list the devices",
        description="Race swarms of particles to the minimum of a function.",
        epilog="\n\n".join([_algorithms_help(), _catalogue_help(), _EXAMPLES]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    _add_problem(parser.add_argument_group("problem").add_argument, required=headless)
    _add_discrete(parser.add_argument_group("discrete problems").add_argument)
    _add_lanes(parser.add_argument_group("lanes").add_argument)
    _add_run(parser.add_argument_group("run").add_argument)
    return parser


def _add_problem(add: Callable[..., Any], *, required: bool) -> None:
    add(
        "problem",
        nargs=None if required else "?",
        type=_read(str),
        metavar="PROBLEM",
        help="a formula in quotes, a name from the catalogue, or a file",
    )
    add(
        "--bounds",
        nargs=2,
        action="append",
        type=_read(values.number),
        metavar=("LOW", "HIGH"),
        help="walls for all the variables; or repeat it, once for each",
    )
    add("--dim", type=_read(values.whole), metavar="D", help="the length of x, as in sum(x^2)")
    add(
        "--variables",
        type=_read(values.names),
        metavar="NAME,...",
        help="the variables, if they are not x, y, z or x1, x2, ...",
    )
    add(
        "--param",
        action="append",
        default=[],
        type=_read(values.assignment),
        metavar="NAME=VALUE",
        help="a value for a name in the formula; may be repeated",
    )
    add(
        "--maximize", "--maximise", action="store_true", default=None, help="seek the largest value"
    )


def _add_discrete(add: Callable[..., Any]) -> None:
    whole = _read(values.whole)
    add("--bits", type=whole, metavar="N", help="the formula's x is N zeros and ones")
    add("--integers", nargs=2, type=whole, metavar=("N", "K"), help="x is N numbers from 0 to K-1")
    add("--permutations", type=whole, metavar="N", help="x is an order of 0 to N-1")
    add("--size", type=whole, metavar="N", help="of a discrete problem from the catalogue")
    add("--problem-seed", type=whole, metavar="N", help="draws that problem's data (default: 0)")
    add("--kind", choices=[*KINDS], help="what a file holds, if it does not show")
    add("--colors", "--colours", type=whole, metavar="K", help="for colouring a graph")
    add("--capacity", type=_read(values.number), metavar="C", help="for a file of items")
    add("--decimal", choices=[*".,"], metavar="MARK", help="a CSV file's decimal mark, . or ,")


def _add_lanes(add: Callable[..., Any]) -> None:
    add(
        "-a",
        "--algorithm",
        action="append",
        default=[],
        type=_read(values.algorithm),
        dest="algorithms",
        metavar="NAME[:SETTING=VALUE,...]",
        help="add a lane; may be repeated (default: gd and ula; if discrete, sa, hc, ga and mimic)",
    )
    add("--particles", type=_read(values.whole), metavar="N", help="particles in each lane")
    add(
        "--start",
        type=_read(values.start),
        metavar="START",
        help="a point, such as 1 or 1,-2; or normal:MEAN,STD",
    )


def _add_run(add: Callable[..., Any]) -> None:
    whole = _read(values.whole)
    add("--steps", type=whole, metavar="N", help="stop after so many steps")
    add("--max-evaluations", type=whole, metavar="N", help="evaluations that each lane may use")
    add("--max-seconds", type=_read(values.number), metavar="S", help="time that each lane may use")
    add("--seed", type=whole, metavar="N", help="drawn and reported if left out")
    add(
        "--backend",
        default="auto",
        type=_read(str),
        metavar="BACKEND",
        help="auto, numba, opencl, or a device's number in `swarmscope devices`",
    )
    add("--precision", default="auto", choices=("auto", "float32", "float64"))
    add("--out", type=_read(str), metavar="FOLDER", help="where to export plots and CSV files")


def _read(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    """`convert` as an argparse type, whose refusals then name the option."""

    def read(word: str) -> Any:
        try:
            return convert(word.removeprefix(_SHIELD))
        except SwarmscopeError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"swarmscope {version('swarmscope')}")
        parser.exit()


def _algorithms_help() -> str:
    lines = ["algorithms and their settings:"]
    for name, algorithm in ss.ALGORITHMS.items():
        lines.append(f"  {name}: {algorithm.title}")
        for key, setting in algorithm.settings().items():
            if key != "particles":
                choices = f" One of {', '.join(setting.choices)}." if setting.choices else ""
                choices += " True or false." * (setting.kind is bool)
                default = "" if setting.default is None else f" Default {setting.default}."
                lines.append(_wrapped(setting.help + choices + default, f"    {key:<19} "))
    return "\n".join(lines)


def _catalogue_help() -> str:
    lists = {"catalogue": [*CATALOGUE], "discrete catalogue": [*GENERATORS]}
    return "\n\n".join(
        f"{title}:\n{_wrapped(', '.join(each), '  ')}" for title, each in lists.items()
    )


def _wrapped(text: str, lead: str) -> str:
    width = max(shutil.get_terminal_size().columns - 2, 50)
    return textwrap.fill(text, width, initial_indent=lead, subsequent_indent=" " * len(lead))
