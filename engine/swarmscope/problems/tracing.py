"""A user's Python function: compiled if it can be traced faithfully, else a black box."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.graph import node as nodes
from swarmscope.graph.evaluate import Evaluator
from swarmscope.graph.gradient import gradient
from swarmscope.graph.node import REAL, Node
from swarmscope.graph.rolling import rolled
from swarmscope.graph.tracer import RAISED, TraceError, Tracer, lift

PROBES = 24
"""The points at which a traced function is compared with the original, if the budget allows."""


def arguments(params: Mapping[str, float]) -> dict[Node, float]:
    """Parameters go by position, so that a user's names never reach a kernel."""
    return {nodes.argument(f"parameter {k}"): value for k, value in enumerate(params.values())}


def trace(function: Callable[..., Any], dim: int, params: Mapping[str, float]) -> Node:
    """The graph of `function(x, params)`, over `point(dim)`."""
    traced = dict(zip(params, map(Tracer, arguments(params)), strict=True))
    raised: list[TraceError] = []
    token = RAISED.set(raised)
    try:
        with np.errstate(all="ignore"):
            value = lift(function(Tracer(nodes.point(dim)), traced))
    finally:
        RAISED.reset(token)
    if raised:
        raise raised[0]
    if value.size != 1:
        raise TraceError(f"it returns {value.size} numbers")
    return rolled(value.to(REAL).reshape(()).node)


def evaluate(
    graph: Node,
    arguments: Mapping[Node, float],
    points: np.ndarray,
    slope: bool = False,
    real: type = np.float64,
) -> list[np.ndarray]:
    """The values at (n, d) points, and with `slope` the gradients too."""
    point = nodes.point(points.shape[1])
    return _evaluator(graph, point, slope, real)({point: points, **arguments}, len(points))


@functools.lru_cache(64)
def _evaluator(graph: Node, point: Node, slope: bool, real: type) -> Evaluator:
    return Evaluator([graph, gradient(graph, point)] if slope else [graph], real)


class Function:
    """Every call of a Python objective goes through here, to be counted and ranked."""

    def __init__(self, objective: Callable[..., Any], params: Mapping[str, float], sign: float):
        self._objective, self._params, self._sign = objective, params, sign
        self.calls = 0
        self.halted = False
        """Another thread may set this, to end a run between two slow calls."""
        self.best_energy = math.inf
        self.best_x: np.ndarray | None = None

    def __call__(self, points: np.ndarray) -> np.ndarray:
        values = np.empty(len(points))
        for row, point in enumerate(points):
            values[row] = value = _number(self._call(point.copy(), self._params))
            if math.isfinite(value) and self._sign * value < self.best_energy:
                self.best_energy, self.best_x = self._sign * value, point.copy()
        return values

    def traced(self, dim: int) -> Node | str:
        """Its graph, unchecked; or why it has none."""
        try:
            return trace(self._call, dim, self._params)
        except TraceError as error:
            return str(error)
        except Exception as error:
            return f"tracing it raised {type(error).__name__}: {str(error).rstrip('.'):.200}"

    def compiled(self, points: np.ndarray) -> Node | str:
        """Its graph, if that agrees with it at the points. It takes two calls besides theirs."""
        graph = self.traced(points.shape[1])
        if isinstance(graph, str):
            return graph
        if self.traced(points.shape[1]) is not graph:
            return "it changes from call to call"
        expected = evaluate(graph, arguments(self._params), points)[0]
        rounding = 1e-12 * np.min(abs(expected), initial=1e300, where=np.isfinite(expected))
        with np.errstate(all="ignore"):
            for point, value in zip(points, expected, strict=True):
                if not np.isclose(self(point[None])[0], value, 1e-9, rounding, equal_nan=True):
                    return "its traced form gives other values"
        return graph

    def _call(self, point: Any, params: Mapping[str, Any]) -> Any:
        if self.halted:
            raise SwarmscopeError("The run was stopped.")
        self.calls += 1
        return self._objective(point, **params)


def _number(answer: Any) -> float:
    if isinstance(answer, float):
        return float(answer)
    array = np.asarray(answer)
    if array.size == 1 and not isinstance(answer, str):
        if array.dtype.kind == "c":
            return math.nan if array.imag else float(array.real.item())
        if hasattr(number := array.item(), "__float__"):
            return float(number)
    raise SwarmscopeError(f"The function returned {answer!r:.80}. It must return one real number.")
