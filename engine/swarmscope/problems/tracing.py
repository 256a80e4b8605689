"""A user's Python function: compiled if it can be traced faithfully, else a black box."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.graph import node as nodes
from swarmscope.graph.evaluate import Evaluator
from swarmscope.graph.node import REAL, Node
from swarmscope.graph.tracer import TraceError, Tracer, lift

PROBES = 5
"""The most calls that tracing makes: two traces, and three points to compare at."""


def arguments(params: Mapping[str, float]) -> dict[Node, float]:
    """Parameters go by position, so that a user's names never reach a kernel."""
    return {nodes.argument(f"parameter {k}"): value for k, value in enumerate(params.values())}


def trace(function: Callable[..., Any], dim: int, params: Mapping[str, float]) -> Node:
    """The graph of `function(x, params)`, over `point(dim)`."""
    traced = dict(zip(params, map(Tracer, arguments(params)), strict=True))
    with np.errstate(all="ignore"):
        value = lift(function(Tracer(nodes.point(dim)), traced))
    if value.size != 1:
        raise TraceError(f"it returns {value.size} numbers")
    return value.to(REAL).reshape(()).node


class Function:
    """Every call of a Python objective goes through here, to be counted and ranked."""

    def __init__(self, objective: Callable[..., Any], params: Mapping[str, float], sign: float):
        self._objective, self._params, self._sign = objective, params, sign
        self.calls = 0
        self.best_energy = math.inf
        self.best_x: np.ndarray | None = None

    def __call__(self, points: np.ndarray) -> np.ndarray:
        values = np.empty(len(points))
        for row, point in enumerate(points):
            values[row] = value = _number(self._call(point.copy(), self._params))
            if math.isfinite(value) and self._sign * value < self.best_energy:
                self.best_energy, self.best_x = self._sign * value, point.copy()
        return values

    def compiled(self, points: np.ndarray) -> Node | str:
        """Its graph, if that agrees with it at the points; or why it has none."""
        traced = functools.partial(trace, self._call, points.shape[1], self._params)
        try:
            graph = traced()
            with np.errstate(all="ignore"):
                values = self(points)
            if traced() is not graph:
                return "it changes from call to call"
        except TraceError as error:
            return str(error)
        except SwarmscopeError:
            raise
        except Exception as error:
            return f"tracing it raised {type(error).__name__}: {str(error).rstrip('.'):.200}"
        inputs = {nodes.point(points.shape[1]): points, **arguments(self._params)}
        expected = Evaluator([graph])(inputs, len(points))[0]
        if np.allclose(values, expected, rtol=1e-9, atol=0, equal_nan=True):
            return graph
        return "its traced form gives other values"

    def _call(self, point: Any, params: Mapping[str, Any]) -> Any:
        self.calls += 1
        return self._objective(point, **params)


def _number(answer: Any) -> float:
    if isinstance(answer, float):
        return answer
    array = np.asarray(answer)
    if array.size == 1 and not isinstance(answer, str):
        if array.dtype.kind == "c":
            return math.nan if array.imag else float(array.real.item())
        if hasattr(number := array.item(), "__float__"):
            return float(number)
    raise SwarmscopeError(f"The function returned {answer!r:.80}. It must return one real number.")
