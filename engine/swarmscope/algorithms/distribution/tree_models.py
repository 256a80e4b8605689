"""MIMIC's discrete distributions, in which each variable depends on one parent variable."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from swarmscope.algorithms.core import Objective
from swarmscope.graph.collector import collector_paused
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT
from swarmscope.graph.random import Random
from swarmscope.graph.tracer import lift
from swarmscope.problems.scale import Scale
from swarmscope.spaces import Space
from swarmscope.spaces.discrete import Permutations

_FEW_VALUES = 8
Arrays = dict[str, np.ndarray]


class Tree(NamedTuple):
    """A row for each variable, after its parent's. The first, the root, is its own parent."""

    children: np.ndarray
    parents: np.ndarray
    information: np.ndarray
    """Between the two, in nats."""


class TreeModel(ABC):
    """A tree-structured distribution, which is fitted on the host and sampled in a kernel."""

    tree: Tree

    def __init__(self, scale: Scale) -> None:
        self._scale = scale
        self._trees = compiled_trees()

    def fit(
        self, points: np.ndarray, chain: bool, smoothing: float, rng: np.random.Generator
    ) -> Arrays:
        """Fit the distribution to the points, and return the arrays that `sample` looks up."""
        arrays = self._fit_conditionals(points, rng.permutation(points.shape[1]), chain, smoothing)
        return {"tree": np.concatenate(self.tree[:2]), **arrays}

    @abstractmethod
    def _fit_conditionals(
        self, points: np.ndarray, order: np.ndarray, chain: bool, smoothing: float
    ) -> Arrays:
        """Set `tree`, and return each child's distribution given its parent."""

    @staticmethod
    @abstractmethod
    def sample(f: Objective, rng: Random) -> Any:
        """Draw a traced point from the fitted distribution."""

    def _pairs(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the children and of their parents. The root's parent counts as 0."""
        children, parents = columns[self.tree.children], columns[self.tree.parents]
        parents[0] = 0
        return children, parents


def compiled_trees() -> Any:
    """Import `chow_liu` on first use, since it loads Numba."""
    with collector_paused():
        return importlib.import_module("swarmscope.algorithms.distribution.chow_liu")


def model_for(space: Space) -> type[TreeModel]:
    """The class of `TreeModel` that suits a discrete space."""
    assert space.discrete
    if isinstance(space, Permutations):
        return PermutationTree
    return TableTree if space.values <= _FEW_VALUES else IntegerTree


def down_the_tree(
    f: Objective, draw: Callable[..., Any], *state: Any, link: Callable[[Any], Any] | None = None
) -> Any:
    """Sample the variables from the root down.

    `draw(k, the parent's value, *state)` returns child k's value, and the next state. `link(k)`
    gives that child and its parent, if the host has not offered them.
    """

    def offered(k: Any) -> tuple[Any, Any]:
        return f.lookup("tree", k, INT), f.lookup("tree", k + f.dim, INT)

    def visit(k: Any, x: Any, *state: Any) -> list[Any]:
        child, parent = (link or offered)(k)
        x[child], *new = draw(k, x[parent], *state)
        return [x, *new]

    blank = lift(np.zeros(f.dim, int), f.dtype)
    return repeat(f.dim, [blank, *state], visit)[0]


class TableTree(TreeModel):
    """A `TreeModel` for variables with few values, with a table of probabilities for each."""

    def _fit_conditionals(
        self, points: np.ndarray, order: np.ndarray, chain: bool, smoothing: float
    ) -> Arrays:
        values = self._scale.energy.neighbourhood.space.values
        found, chances = self._trees.of_few_values(points, values, order, chain, smoothing)
        self.tree = Tree(*found)
        return {"chances": chances}

    @staticmethod
    def sample(f: Objective, rng: Random) -> Any:
        assert f.space.discrete
        coins, values = rng.uniform(f.dim), f.space.values

        def draw(k: Any, parent: Any) -> list[Any]:
            value = lift(0, INT)
            for b in range(values - 1):
                chance: Any = 0.0
                for a in range(values):
                    listed = f.lookup("chances", (k * values + a) * values + b)
                    chance = np.where(parent == a, listed, chance) if a else listed
                value += (coins[k] >= chance).to(INT)
            return [value]

        return down_the_tree(f, draw)


class IntegerTree(TreeModel):
    """A `TreeModel` for many values: a child copies a fitted point that has its parent's value."""

    def _fit_conditionals(
        self, points: np.ndarray, order: np.ndarray, chain: bool, smoothing: float
    ) -> Arrays:
        columns = np.ascontiguousarray(points.T)
        self.tree = Tree(*self._trees.of_integers(columns, order, chain))
        child, parent = self._pairs(columns)
        pairs = np.sort(parent.astype(np.int64) << 32 | child, axis=1)
        sizes = np.array([count := columns.shape[1], count.bit_length()])
        arrays = {"keys": pairs >> 32, "pool": pairs & 2**32 - 1, "sizes": sizes}
        return arrays | {"smoothing": np.array([smoothing], float)}

    @staticmethod
    def sample(f: Objective, rng: Random) -> Any:
        assert f.space.discrete
        coins, anything = rng.uniform(f.dim), rng.integer(f.space.values, f.dim)
        return down_the_tree(f, lambda k, parent: [_copied(k, parent, coins[k], anything[k], f)])


class PermutationTree(IntegerTree):
    """An `IntegerTree` that replaces a value that is already taken with a random free one."""

    @staticmethod
    def sample(f: Objective, rng: Random) -> Any:
        coins, offsets = rng.uniform(f.dim), rng.integer(np.arange(f.dim, 0, -1), f.dim)

        def draw(k: Any, parent: Any, free: Any, place: Any) -> list[Any]:
            """Draw the permutation's next value from those not yet taken.

            They are the entries of `free` from k on, and `place` holds each value's index in it.
            """
            anywhere = k + offsets[k]
            at = place[_copied(k, parent, coins[k], free[anywhere], f)]
            at = np.where(at < k, anywhere, at)
            value, displaced = free[at], free[k]
            free[at], place[displaced], place[value] = displaced, at, k
            return [value, free, place]

        return down_the_tree(f, draw, f.axes, f.axes)


def _copied(k: Any, parent: Any, coin: Any, otherwise: Any, f: Objective) -> Any:
    """Draw child k's value from a random fitted point that has this `parent` value.

    Smoothing sometimes gives `otherwise` instead.
    """
    count, passes = f.lookup("sizes", 0, INT), f.lookup("sizes", 1, INT)

    def bisect(depth: Any, low: Any, high: Any) -> list[Any]:
        """Take one step of two binary searches in the sorted keys.

        They count the keys below the parent's value, and those not above it.
        """
        stride, found = (lift(2**30, INT) >> 31 - passes + depth), []
        for place, key in ((low, parent), (high, parent + 1)):
            below = f.lookup("keys", k * count + np.minimum(place + stride, count) - 1, INT) < key
            found.append(np.where(below & (place + stride <= count), place + stride, place))
        return found

    low, high = repeat(passes, [lift(0, INT)] * 2, bisect)
    row = low + np.minimum(coin * (high - low + f.lookup("smoothing", 0)), count).to(INT)
    return np.where(
        row < high, f.lookup("pool", k * count + np.minimum(row, count - 1), INT), otherwise
    )
