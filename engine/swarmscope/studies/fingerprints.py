"""Digests that tell one problem from another, alike in every process. No function is called."""

import dataclasses
import dis
import functools
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from numbers import Number
from types import CodeType
from typing import Any

import numpy as np

from swarmscope.graph.node import Node, ordered
from swarmscope.problems.problem import Problem
from swarmscope.studies.cases import calls_python

_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


def fingerprint(problem: Problem, start: Any) -> str:
    what: Any = problem.objective if calls_python(problem) else problem.graph
    if what is problem.model and problem.recipe:
        what = problem.recipe.arguments
    start = problem.start if start is None else start
    if start is not None and not dataclasses.is_dataclass(start):
        start = np.asarray(start, dtype=object).tolist()
    where = problem.bounds, problem.periodic, repr(problem.space), start
    return _Digests().of((what, where, problem.params, problem.maximize, problem.trace))


class _Digests:
    def __init__(self) -> None:
        self._nodes: dict[Node, str] = {}
        self._functions: set[int] = set()

    def of(self, value: Any) -> str:
        return hashlib.sha256(repr(self._parts(value)).encode()).hexdigest()[:32]

    def _parts(self, value: Any) -> Any:
        if isinstance(value, Node):
            for node in ordered([value], self._nodes.__contains__):
                args = [self._nodes[arg] for arg in node.args]
                self._nodes[node] = self.of(
                    (node.op, node.kind.value, node.length, node.detail, args)
                )
            return self._nodes[value]
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if value is None or isinstance(value, str | Number):
            return value
        if isinstance(value, tuple | list):
            return [self._parts(each) for each in value]
        if isinstance(value, frozenset):
            return sorted(map(self.of, value))
        if isinstance(value, Mapping):
            return self._parts(list(value.items()))
        if isinstance(value, CodeType):
            return self._parts((value.co_code, value.co_consts, value.co_names))
        if isinstance(value, type):
            return value.__qualname__
        if callable(value):
            return self._parts(list(self._callable(value)))
        if dataclasses.is_dataclass(value):
            return self._parts([getattr(value, each.name) for each in dataclasses.fields(value)])
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            content = array.tolist() if array.dtype.hasobject else array.tobytes()
            return array.shape, self._parts(content)
        return type(value).__qualname__

    def _callable(self, function: Any) -> Iterator[Any]:
        """Its code, and the data and the functions of its own module that it reads."""
        yield getattr(function, "__qualname__", type(function).__qualname__)
        if id(function) in self._functions:
            return
        self._functions.add(id(function))
        if isinstance(function, functools.partial):
            yield function.func, function.args, function.keywords
            return
        owner = getattr(function, "__self__", function)
        if not inspect.isroutine(function):
            function = type(function).__call__
        function = getattr(function, "__func__", function)
        if not inspect.isfunction(function):
            return
        code = function.__code__
        yield code, function.__defaults__, function.__kwdefaults__
        steps = list(_instructions(code))
        read = {s.argval: function.__globals__.get(s.argval) for s in steps if "GLOBAL" in s.opname}
        read |= {**inspect.getclosurevars(function).nonlocals, **getattr(owner, "__dict__", {})}
        # What it assigns to, and lists and dicts, are often counters or logs of its calls.
        written = {step.argval for step in steps if step.opname in _STORES}
        for name, value in read.items():
            foreign = callable(value) and getattr(value, "__module__", "") != function.__module__
            if not (name in written or foreign or isinstance(value, list | Mapping)):
                yield name, value


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
