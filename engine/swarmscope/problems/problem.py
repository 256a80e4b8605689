"""A function to minimise or maximise, with its variables, walls and parameters."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.formula import Formula, parse
from swarmscope.formula.scope import MAX_DIM
from swarmscope.graph import node as nodes
from swarmscope.graph.evaluate import Evaluator
from swarmscope.graph.gradient import gradient
from swarmscope.graph.node import Node
from swarmscope.problems import tracing
from swarmscope.problems.bounds import for_variables, read_pairs
from swarmscope.problems.start import Start

_DERIVED = ("_traced", "_value", "_gradient")


@dataclass(frozen=True, eq=False)
class Optimum:
    """A problem's known best value, and one point that has it."""

    value: float
    x: Any


class Problem:
    """A function of one point, and where to search.

    `objective` is a formula, or a Python function of a 1-D array that takes `params` as keywords.
    `bounds` is one (low, high) pair, a list of pairs, or a mapping from variable name to pair.
    `trace=False` keeps a function a black box. `start` is the default start of its runs.
    """

    def __init__(
        self,
        objective: str | Formula | Callable[..., Any],
        bounds: Any = None,
        *,
        dim: int | None = None,
        params: Mapping[str, float] | None = None,
        maximize: bool = False,
        trace: bool = True,
        name: str | None = None,
        start: Any = None,
        optimum: Optimum | None = None,
    ) -> None:
        self.params = _checked(params or {})
        pairs = read_pairs(bounds)
        names = tuple(bounds) if isinstance(bounds, Mapping) else None
        if dim is None and pairs.ndim == 2 and not names:
            dim = len(pairs)
        self.formula: Formula | None = None
        if callable(objective):
            self.variables = names or _numbered(dim)
        else:
            if not isinstance(objective, Formula):
                objective = parse(objective, variables=names, params=self.params, dim=dim)
            objective.require(self.params)
            self.formula, self.variables = objective, objective.variables
            objective = objective.text
        self.objective: Any = objective
        self.dim = len(self.variables)
        if dim not in (None, self.dim):
            raise SwarmscopeError(
                f"The function has {self.dim} variables, not {dim}. Check dim and bounds."
            )
        if both := self.params.keys() & set(self.variables):
            raise SwarmscopeError(f"{min(both)} is a variable. Take it out of params.")
        self.bounds = for_variables(pairs, self.variables)
        self.free = tuple(np.flatnonzero(self.bounds[:, 0] < self.bounds[:, 1]).tolist())
        """The indices of the variables that are not fixed."""
        self.maximize, self.trace = bool(maximize), trace
        self.name = name or getattr(objective, "__name__", str(objective))
        self.start, self.optimum = start, optimum

    @property
    def sign(self) -> float:
        """Algorithms minimise `sign` times the function."""
        return -1.0 if self.maximize else 1.0

    @property
    def black_box(self) -> bool:
        """Whether the function has to be called from Python, one point at a time."""
        return isinstance(self._traced, str)

    def value(self, points: Any) -> np.ndarray:
        """The function at each row of an (n, d) array, in float64."""
        if self.black_box:
            values = self.function()(self._rows(points))
            return values if np.ndim(points) == 2 else values[0]
        return self._evaluated(self._value, points)

    def gradient(self, points: Any) -> np.ndarray:
        """The exact gradient at each row of an (n, d) array, in float64."""
        if self.black_box:
            raise SwarmscopeError(f"The function has no gradient, because {self._traced}.")
        return self._evaluated(self._gradient, points)

    def with_params(self, /, **params: float) -> "Problem":
        """The same problem with other values of some parameters. Nothing is compiled again."""
        if unknown := params.keys() - self.params.keys():
            known = ", ".join(self.params) or "none"
            raise SwarmscopeError(f"{min(unknown)} is not a parameter. The problem has {known}.")
        changed = copy.copy(self)
        changed.__dict__.update(self.__dict__, params=self.params | _checked(params))
        if changed.params != self.params:
            changed.optimum = None
        return changed

    def function(self) -> tracing.Function:
        return tracing.Function(self.objective, self.params, self.sign)

    def graph(self, function: tracing.Function) -> Node | str:
        """The function's graph, or why it has none.

        A Python function is traced afresh, since the globals that it reads may have changed.
        """
        if self.formula:
            return self._traced
        traced: Node | str = "trace=False"
        if self.trace:
            points = np.tile(self.bounds[:, 0], (tracing.PROBES - 2, 1))
            start = Start(None, self.bounds, self.variables)
            points[:, self.free] = start.draw(np.random.default_rng(0), 0, len(points))
            traced = function.compiled(points)
        self.settle(traced)
        return traced

    def settle(self, traced: Node | str) -> None:
        """Make `value` and `gradient` answer from this graph, or call the function."""
        if self.__dict__.get("_traced") is not traced:
            for name in _DERIVED:
                self.__dict__.pop(name, None)
            self.__dict__["_traced"] = traced

    def __repr__(self) -> str:
        return f"Problem({self.name!r}, dim={self.dim})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in _DERIVED}

    @cached_property
    def _traced(self) -> Node | str:
        if self.formula:
            return tracing.trace(self.formula.evaluate, self.dim, self.params)
        return self.graph(self.function())

    @cached_property
    def _value(self) -> Evaluator:
        assert isinstance(self._traced, Node)
        return Evaluator([self._traced])

    @cached_property
    def _gradient(self) -> Evaluator:
        assert isinstance(self._traced, Node)
        return Evaluator([gradient(self._traced, nodes.point(self.dim))])

    def _evaluated(self, evaluator: Evaluator, points: Any) -> np.ndarray:
        rows = self._rows(points)
        inputs = {nodes.point(self.dim): rows, **tracing.arguments(self.params)}
        answers = evaluator(inputs, len(rows))[0]
        return answers if np.ndim(points) == 2 else answers[0]

    def _rows(self, points: Any) -> np.ndarray:
        try:
            rows = np.atleast_2d(np.asarray(points, dtype=np.float64))
        except (TypeError, ValueError):
            raise SwarmscopeError(f"The points are {points!r:.80}. Give numbers.") from None
        if rows.shape[1:] != (self.dim,):
            raise SwarmscopeError(
                f"The points have the shape {np.shape(points)}. Give an (n, {self.dim}) array."
            )
        return rows


def _numbered(dim: int | None) -> tuple[str, ...]:
    if not (isinstance(dim, Integral) and 1 <= dim <= MAX_DIM):
        raise SwarmscopeError(
            f"A Python function needs its dimension, from 1 to {MAX_DIM:,}, and dim is {dim!r}. "
            "Give dim, or a pair of bounds for each variable."
        )
    return tuple(f"x{k + 1}" for k in range(dim))


def _checked(params: Mapping[str, float]) -> dict[str, float]:
    if not isinstance(params, Mapping):
        raise SwarmscopeError(f"params is {params!r:.80}. Give a mapping from name to number.")
    for name, value in params.items():
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise SwarmscopeError(f"The parameter {name} is {value!r:.80}. Give a finite number.")
    return {name: float(value) for name, value in params.items()}
