"""Digests that tell one problem from another, alike in every process. No function is called."""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import json
from collections.abc import Iterator, Mapping
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from swarmscope.graph.node import Node, ordered
from swarmscope.problems.bytecode import changed, is_installed, uses, variables
from swarmscope.problems.fitting.networks import Network
from swarmscope.problems.problem import Problem
from swarmscope.studies.cases import calls_python

_DEEPEST = 40


def fingerprint(problem: Problem, start: Any) -> str:
    start = problem.start if start is None else start
    if dataclasses.is_dataclass(start):
        start = [*vars(start).values()]
    elif start is not None:
        start = np.asarray(start, dtype=object).tolist()
    return _Digests(problem).settled((problem, start))


def _definition(problem: Problem) -> tuple[Any, ...]:
    what: Any = problem.objective if calls_python(problem) else problem.graph
    if what is problem.model and problem.recipe:
        what = problem.recipe.arguments
    elif isinstance(problem.model, Network):
        # Its graph has only the training rows, and its scores are also of the others.
        what = what, problem.model.values, problem.model.wanted
    where = problem.bounds, problem.periodic, repr(problem.space)
    return what, where, problem.params, problem.maximize, problem.trace


class _Digests:
    """Follows the user's code to the data and the other code that it reads.

    What that code changes is left out, because it is most often a count or a log of its calls.
    """

    def __init__(self, problem: Problem) -> None:
        self._home = None if problem.model else getattr(problem.objective, "__module__", None)
        self._nodes: dict[Node, str] = {}
        self._seen: dict[int, tuple[Any, str]] = {}
        """Each is held, so that its identity is not used again."""
        self._read: set[str] = set()
        self._changed: set[str] = set()

    def settled(self, value: Any) -> str:
        """Code that is met late can read or change what was met early, so it takes a few passes."""
        while True:
            known, self._seen = (len(self._read), len(self._changed)), {}
            digest = self._of(value)
            if known == (len(self._read), len(self._changed)):
                return digest

    def _of(self, value: Any, depth: int = 0) -> str:
        return hashlib.sha256(repr(self._parts(value, depth)).encode()).hexdigest()[:32]

    def _parts(self, value: Any, depth: int) -> Any:
        if value is None or isinstance(value, str | Number):
            return value
        if isinstance(value, Node):
            for node in ordered([value], self._nodes.__contains__):
                args = [self._nodes[arg] for arg in node.args]
                self._nodes[node] = self._of(
                    (node.op, node.kind.value, node.length, node.detail, args)
                )
            return self._nodes[value]
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, set | frozenset):
            return sorted(self._of(each, depth + 1) for each in value)
        if isinstance(value, tuple):
            return [self._parts(each, depth + 1) for each in value]
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "a cycle, or too deep"
            if depth < _DEEPEST:
                self._seen[id(value)] = value, self._of(tuple(self._contents(value)), depth)
        return self._seen[id(value)][1]

    def _contents(self, value: Any) -> Any:
        if isinstance(value, list | dict):
            # Plain data goes much faster in one piece.
            with contextlib.suppress(TypeError, ValueError, RecursionError):
                return [json.dumps(value)]
        if isinstance(value, list):
            return value
        if isinstance(value, Mapping):
            return value.items()
        if isinstance(value, Problem):
            return _definition(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, functools.partial):
            return value.func, value.args, value.keywords
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, PurePath | range):
            return [str(value)]
        if hasattr(type(value), "__array__"):
            array = np.asarray(value)
            return array.shape, array.tolist() if array.dtype.hasobject else array.tobytes()
        return self._object(value)

    def _function(self, function: FunctionType) -> Iterator[Any]:
        yield function.__qualname__, function.__dict__.get("__wrapped__")
        if self._is_foreign(function.__globals__.get("__name__")):
            return
        self._read |= uses(function.__code__).attributes
        self._changed |= changed(function)
        yield function.__code__, function.__defaults__, function.__kwdefaults__
        read = variables(function)
        yield from (pair for pair in sorted(read.items()) if pair[0] not in self._changed)

    def _object(self, value: Any) -> Iterator[Any]:
        """A module, a class or an instance, by those of its attributes that the code names."""
        whole = isinstance(value, type | ModuleType)
        yield getattr(value if whole or inspect.isroutine(value) else type(value), "__name__", "")
        owner = value if whole else type(value)
        module = getattr(owner, "__module__", owner.__name__)
        if whole and self._is_foreign(module):
            return
        names = self._read | {"__call__", "__wrapped__"}
        if is_installed(module) and callable(value):
            # An interpolator has arrays. A benchmark that is written in C has only its repr.
            held = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
            names |= {name for name in held if isinstance(getattr(value, name, None), np.ndarray)}
            if not (held or " at 0x" in (text := repr(value))):
                yield text
        elif is_installed(module) and dataclasses.is_dataclass(value):
            names |= {each.name for each in dataclasses.fields(value)}
        for name in sorted(names - self._changed):
            with contextlib.suppress(AttributeError):
                found = inspect.getattr_static(value, name)
                if inspect.ismemberdescriptor(found) and not whole:
                    found = getattr(value, name)
                yield name, found.fget if isinstance(found, property) else found

    def _is_foreign(self, module: Any) -> bool:
        """The objective's own module is followed, even if it is installed."""
        return is_installed(module) and module != self._home
