"""A fit's predictions and their Jacobian, for many points and rows at once."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from swarmscope.formula import Formula
from swarmscope.graph import loops
from swarmscope.graph import node as nodes
from swarmscope.graph.evaluate import Evaluator
from swarmscope.graph.gradient import pull_back
from swarmscope.graph.linearity import linear_inputs
from swarmscope.graph.node import REAL, Node
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.problems.compiled import BlackBox, CompiledFunction


class Predictor(ABC):
    """Predicts from (n, d) `points` of parameters, and (m, k) `values` of the inputs.

    Where there are several responses, a last column of `values` has the number of each row's.
    """

    precision = float(np.finfo(float).eps)
    """The relative error of its predictions."""
    origin = 0.0
    """The least value of an input that it is sure to take."""

    @property
    def by_rows(self) -> bool:
        """Whether some of the rows can be predicted apart from the others, and at less cost."""
        return False

    @property
    def takes_any_rows(self) -> bool:
        """The same, but it may also be a black box that has only been seen to be so."""
        return self.by_rows

    @property
    def slope_precision(self) -> float:
        """A singular value of a Jacobian with unit columns may be this far from an exact 0."""
        return 1e-10 if self.by_rows else 1e-6

    @abstractmethod
    def linearised(
        self, points: np.ndarray, values: np.ndarray, wanted: Sequence[int] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (n, m) predictions, and their (n, m, k) derivatives by the k `wanted` parameters."""

    def between(
        self, points: np.ndarray, values: np.ndarray, wanted: Sequence[int] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same along the curve that passes through the predictions for the data."""
        return self.linearised(points, values, wanted)

    def linear(self, free: Sequence[int]) -> list[int]:
        """Those of the `free` parameters in which the prediction is jointly linear."""
        return []

    @abstractmethod
    def traced(self, x: Any, values: np.ndarray) -> Any:
        """The traced prediction in every row."""

    def total(self, x: Any, values: np.ndarray, term: Callable[..., Any], *columns: Any) -> Any:
        """The traced sum over the rows of `term(prediction, *that row's columns)`."""
        return np.sum(term(self.traced(x, values), *map(lift, columns)))


class RowPredictor(Predictor):
    """One that has a graph of one row's prediction."""

    @property
    @abstractmethod
    def compiled(self) -> CompiledFunction | BlackBox:
        """The graph, over a `leaf` for each parameter and then for each input."""

    @property
    def by_rows(self) -> bool:
        return isinstance(self.compiled, CompiledFunction)

    def linearised(
        self, points: np.ndarray, values: np.ndarray, wanted: Sequence[int] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        return evaluated(self._graph, points, values, wanted)

    def linear(self, free: Sequence[int]) -> list[int]:
        proved = linear_inputs(self._graph, [*map(leaf, free)])
        return [k for k in free if leaf(k) in proved]

    def traced(self, x: Any, values: np.ndarray) -> Any:
        inputs = [*map(lift, values.T)]
        if not self._has_vectors:
            # One sweep over the rows then gives the value and the gradient.
            return applied([self._graph], [*x, *inputs])[0]

        def write_row(k: Any, predicted: Any) -> list[Any]:
            [predicted[k]] = applied([self._graph], [*x, *(each[k] for each in inputs)])
            return [predicted]

        return loops.repeat(len(values), [np.zeros(len(values))], write_row)[0]

    def total(self, x: Any, values: np.ndarray, term: Callable[..., Any], *columns: Any) -> Any:
        if not self._has_vectors:
            return super().total(x, values, term, *columns)
        inputs, others = [*map(lift, values.T)], [*map(lift, columns)]

        def add_row(k: Any, total: Any) -> list[Any]:
            [predicted] = applied([self._graph], [*x, *(each[k] for each in inputs)])
            return [total + term(predicted, *(each[k] for each in others))]

        return loops.repeat(len(values), [0.0], add_row)[0]

    @property
    def _graph(self) -> Node:
        return cast(CompiledFunction, self.compiled).graph

    @property
    def _has_vectors(self) -> bool:
        """Whether the graph has vectors of its own, such as the terms of a series."""
        return any(node.length or node.op == "loop" for node in nodes.toposort([self._graph]))


class FormulaPredictor(RowPredictor):
    """A formula whose `names` are the parameters and then the inputs."""

    def __init__(self, formula: Formula, names: Sequence[str]) -> None:
        self._formula, self._names = formula, tuple(names)

    @property
    def compiled(self) -> CompiledFunction:
        return CompiledFunction(graph_of(self._formula, self._names))


@functools.cache
def leaf(k: int) -> Node:
    """What stands for the k-th name in one row's graph."""
    return nodes.argument(f"row {k}")


@functools.lru_cache(128)
def graph_of(formula: Formula, names: tuple[str, ...]) -> Node:
    """The formula's graph, over a `leaf` for each name."""
    leaves = {name: Tracer(leaf(k)) for k, name in enumerate(names)}
    return lift(formula.evaluate([0.0], leaves)).to(REAL).node


def applied(graphs: Sequence[Node], arguments: Sequence[Any]) -> list[Any]:
    """The graphs as tracers, with an argument in place of each `leaf`."""
    given = {leaf(k): lift(each).node for k, each in enumerate(arguments)}
    return [*map(Tracer, loops.substitute(graphs, given))]


def evaluated(
    graph: Node, points: np.ndarray, values: np.ndarray, wanted: Sequence[int] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """What `Predictor.linearised` gives, for one row's graph."""
    first = {leaf(k): column for k, column in enumerate(points.T)}
    second = {leaf(k): column for k, column in enumerate(values.T, len(first))}
    found = _evaluator(graph, tuple(wanted)).outer(first, second, (len(points), len(values)))
    found[1:][np.isnan(found[1:])] = 0
    return found[0], found[1:].transpose(1, 2, 0)


@functools.lru_cache(64)
def _evaluator(graph: Node, wanted: tuple[int, ...]) -> Evaluator:
    derivatives = pull_back({graph: nodes.const(1)}, [*map(leaf, wanted)]) if wanted else []
    return Evaluator([graph, *derivatives])
