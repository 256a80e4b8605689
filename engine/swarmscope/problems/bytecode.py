"""The names that a function reads and changes, found without calling it."""

import contextlib
import dis
import functools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

_ADDING = ("append", "appendleft", "extend", "insert", "add", "update", "setdefault", "put")
_CHANGING_METHODS = (*_ADDING, "pop", "popleft", "remove", "clear")
_DOTTED = ("LOAD_METHOD", "LOAD_ATTR")


@dataclass(frozen=True)
class Uses:
    """Of a function's code, and of the functions that are written inside it."""

    operations: frozenset[str]
    globals: frozenset[str]
    attributes: frozenset[str]
    changed: frozenset[str]
    """Globals, attributes and names in its closure that it assigns to, or changes in place."""


@functools.lru_cache(1024)
def uses(code: CodeType) -> Uses:
    steps, changed = list(_instructions(code)), set()
    # Each part of `self.log[0].append` starts at the same place in the source.
    latest: dict[object, str] = {}
    for step in steps:
        place = step.positions and (step.positions.lineno, step.positions.col_offset)
        outer = step.opname.endswith(("_GLOBAL", "_ATTR")) or (
            step.opname.endswith("_DEREF") and step.argval in code.co_freevars
        )
        method = step.opname in _DOTTED and step.argval in _CHANGING_METHODS
        if method or step.opname in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR"):
            changed.add(latest.get(place, ""))
        elif outer and step.opname.startswith("LOAD"):
            latest[place] = step.argval
        elif outer:
            changed.add(step.argval)
    return Uses(
        frozenset(step.opname for step in steps),
        frozenset(step.argval for step in steps if step.opname == "LOAD_GLOBAL"),
        frozenset(step.argval for step in steps if step.opname in _DOTTED),
        frozenset(changed - {""}),
    )


def variables(function: FunctionType) -> dict[str, Any]:
    """The globals that it reads, and its closure."""
    code, known = function.__code__, function.__globals__
    found = {name: known[name] for name in uses(code).globals if name in known}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            found[name] = cell.cell_contents
    return found


def changed(function: FunctionType) -> set[str]:
    """What outlasts a call and is changed by it. `np.append` changes no module."""
    read = variables(function)
    return {n for n in uses(function.__code__).changed if not isinstance(read.get(n), ModuleType)}


def is_installed(module: object) -> bool:
    """Whether the module of that name is a library's, and not the user's own."""
    package = str(module).partition(".")[0]
    folders = PurePath(str(getattr(sys.modules.get(package), "__file__", ""))).parts
    standard = package in sys.stdlib_module_names or package == "swarmscope"
    return standard or "site-packages" in folders or "dist-packages" in folders


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
