"""A user's Python function: compiled if it can be traced faithfully, else a black box."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.graph import node as nodes
from swarmscope.graph.evaluate import Evaluator
from swarmscope.graph.gradient import with_gradient
from swarmscope.graph.node import REAL, Node
from swarmscope.graph.operations import LIBRARY
from swarmscope.graph.rolling import rolled
from swarmscope.graph.tracer import ALLOWANCE, RAISED, TOO_LONG, TraceError, Tracer, lift
from swarmscope.problems.stand_ins import with_stand_ins

PROBES = 24
"""The points at which a traced function is compared with the original, if the budget allows."""
_MOST_OPERATIONS, _MOST_BULK = 10_000, 1200
"""Beyond these, a loop over `math` would take seconds to trace or to compile, so it is called."""


def arguments(params: Mapping[str, float]) -> dict[Node, float]:
    """Parameters go by position, so that a user's names never reach a kernel."""
    return {nodes.argument(f"parameter {k}"): value for k, value in enumerate(params.values())}


def trace(
    function: Callable[..., Any], dim: int, params: Mapping[str, float], size: int = 1
) -> Node:
    """The graph of `function(x, params)`, which gives `size` numbers, over `point(dim)`."""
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
    if value.size != size:
        raise TraceError(f"it returns {value.size} numbers")
    return rolled(value.to(REAL).reshape(() if size == 1 else size).node)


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
    return Evaluator(with_gradient(graph, point) if slope else [graph], real)


class Function:
    """Every call of a Python objective goes through here, to be counted and ranked."""

    size = 1
    """The numbers in each answer."""

    def __init__(self, objective: Callable[..., Any], params: Mapping[str, float], sign: float):
        self._objective, self._params, self._sign = objective, params, sign
        self._form = objective
        """What is traced: the function, or once that has failed, its copy with stand-ins."""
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
        graph = self._attempt(dim)
        if self._form is self._objective and isinstance(graph, Exception):
            self._form = with_stand_ins(self._objective)
            again = graph if self._form is self._objective else self._attempt(dim)
            graph = again if isinstance(again, Node | TraceError) else graph
        if isinstance(graph, Node):
            return graph
        if isinstance(graph, TraceError):
            return str(graph)
        return f"tracing it raised {_told(graph)}"

    def compiled(self, points: np.ndarray) -> Node | str:
        """Its graph, if that agrees with it at the points. It takes 2 or 3 more calls."""
        graph = self.traced(points.shape[1])
        if isinstance(graph, str):
            return graph
        if self.traced(points.shape[1]) is not graph:
            return "it changes from call to call"
        expected = evaluate(graph, arguments(self._params), points)[0]
        rounding = 1e-12 * np.min(abs(expected), initial=1e300, where=np.isfinite(expected))
        with np.errstate(all="ignore"):
            for point, value in zip(points, expected, strict=True):
                try:
                    found = self(point[None])[0]
                except (ArithmeticError, ValueError) as error:
                    if self._form is self._objective:
                        raise
                    # `math` raises where a graph gives NaN, and the run should meet that too.
                    return f"it raised {_told(error)} at a probe"
                if not np.allclose(found, value, 1e-9, rounding, equal_nan=True):
                    return "its traced form gives other values"
        return graph

    def _attempt(self, dim: int) -> Node | Exception:
        call = functools.partial(self._call, form=self._form)
        copied = self._form is not self._objective
        token = ALLOWANCE.set(iter(range(_MOST_OPERATIONS)) if copied else None)
        try:
            graph = trace(call, dim, self._params, self.size)
            return TraceError(TOO_LONG) if copied and _bulk(graph) > _MOST_BULK else graph
        except Exception as error:
            return error
        finally:
            ALLOWANCE.reset(token)

    def _call(self, point: Any, params: Mapping[str, Any], form: Any = None) -> Any:
        if self.halted:
            raise SwarmscopeError("The run was stopped.")
        self.calls += 1
        return (self._objective if form is None else form)(point, **params)


def _bulk(graph: Node) -> int:
    """A measure of compile time. An elementary function is written out as a polynomial."""
    return sum(30 if node.op in LIBRARY else 1 for node in nodes.ordered([graph]))


def _told(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).rstrip('.'):.200}"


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
