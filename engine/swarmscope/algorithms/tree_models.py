"""Laws in which each variable depends on one parent: fitted on the host, sampled in a kernel."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from swarmscope.algorithms.objective import Objective
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT, REAL
from swarmscope.graph.random import Random
from swarmscope.graph.tracer import lift
from swarmscope.problems.scale import Scale

Arrays = dict[str, np.ndarray]


class Tree(NamedTuple):
    """A row for each variable, after its parent's. The first, the root, is its own parent."""

    children: np.ndarray
    parents: np.ndarray
    information: np.ndarray
    """Between the two, in nats."""


class TreeModel(ABC):
    tree: Tree

    def __init__(self, scale: Scale) -> None:
        self._scale = scale

    def fit(
        self, points: np.ndarray, chain: bool, smoothing: float, rng: np.random.Generator
    ) -> Arrays:
        """The arrays that `sample` looks up."""
        from swarmscope.algorithms.trees import spanning_tree

        columns = self._columns(points)
        order = rng.permutation(len(columns))
        self.tree = Tree(*spanning_tree(columns, len(points), order, chain))
        return {"tree": np.concatenate(self.tree[:2]), **self._laws(points.T, smoothing)}

    @abstractmethod
    def _columns(self, points: np.ndarray) -> np.ndarray:
        """The variables, as `spanning_tree` takes them."""

    @abstractmethod
    def _laws(self, columns: np.ndarray, smoothing: float) -> Arrays:
        """Each child's law given its parent. A sample begins as zeros: the root's parent is 0."""

    @staticmethod
    @abstractmethod
    def sample(f: Objective, rng: Random) -> Any: ...

    def _pairs(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        children, parents = columns[self.tree.children], columns[self.tree.parents]
        parents[0] = 0
        return children, parents


def _down_the_tree(f: Objective, draw: Callable[..., Any], *state: Any) -> Any:
    """`draw(k, the parent's value, *state)` gives child k's value, and the next state."""

    def visit(k: Any, x: Any, *state: Any) -> list[Any]:
        value, *state = draw(k, x[f.lookup("tree", k + f.dim, INT)], *state)
        x[f.lookup("tree", k, INT)] = value
        return [x, *state]

    return repeat(f.dim, [lift(np.zeros(f.dim, int), INT if f.space else REAL), *state], visit)[0]


class BitTree(TreeModel):
    def _columns(self, points: np.ndarray) -> np.ndarray:
        bits = np.zeros((points.shape[1], -(-len(points) // 64) * 64), bool)
        bits[:, : len(points)] = points.T
        self._words = np.packbits(bits, axis=1).view(np.uint64)
        return self._words

    def _laws(self, columns: np.ndarray, smoothing: float) -> Arrays:
        child, parent = self._pairs(self._words)
        counts = np.bitwise_count(np.array([child & ~parent, child & parent, parent])).sum(axis=2)
        totals = np.array([columns.shape[1] - counts[2], counts[2]])
        return {"chances": (counts[:2] + smoothing / 2) / (totals + smoothing)}

    @staticmethod
    def sample(f: Objective, rng: Random) -> Any:
        coins = rng.uniform(f.dim)

        def draw(k: Any, parent: Any) -> list[Any]:
            chances = f.lookup("chances", k), f.lookup("chances", k + f.dim)
            return [(coins[k] < np.where(parent == 0, *chances)).to(INT)]

        return _down_the_tree(f, draw)


class IntegerTree(TreeModel):
    """A child copies one of the points that share its parent's value, so no k × k table is kept."""

    def _columns(self, points: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(points.T, np.int32)

    def _laws(self, columns: np.ndarray, smoothing: float) -> Arrays:
        child, parent = self._pairs(columns)
        pairs = np.sort(parent.astype(np.int64) << 32 | child, axis=1)
        sizes = np.array([count := columns.shape[1], count.bit_length()])
        laws = {"keys": pairs >> 32, "pool": pairs & 2**32 - 1, "sizes": sizes}
        return laws | {"smoothing": np.array([smoothing], float)}

    @staticmethod
    def sample(f: Objective, rng: Random) -> Any:
        assert f.space
        coins, anything = rng.uniform(f.dim), rng.integer(f.space.values, f.dim)
        return _down_the_tree(f, lambda k, parent: [_copied(k, parent, coins[k], anything[k], f)])


class PermutationTree(IntegerTree):
    """A value that is already taken gives way to a random one that is not."""

    @staticmethod
    def sample(f: Objective, rng: Random) -> Any:
        coins, offsets = rng.uniform(f.dim), rng.integer(np.arange(f.dim, 0, -1), f.dim)

        def draw(k: Any, parent: Any, free: Any, place: Any) -> list[Any]:
            """The values not yet taken are those of `free` from k on, and `place` finds each."""
            anywhere = k + offsets[k]
            at = place[_copied(k, parent, coins[k], free[anywhere], f)]
            at = np.where(at < k, anywhere, at)
            value, displaced = free[at], free[k]
            free[at], place[displaced], place[value] = displaced, at, k
            return [value, free, place]

        return _down_the_tree(f, draw, f.axes, f.axes)


def _copied(k: Any, parent: Any, coin: Any, otherwise: Any, f: Objective) -> Any:
    count, passes = f.lookup("sizes", 0, INT), f.lookup("sizes", 1, INT)

    def bisect(depth: Any, low: Any, high: Any) -> list[Any]:
        """Towards the number of keys below the parent's value, and the number not above it."""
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


class GaussianTree(TreeModel):
    """Spread is measured from the mean before, so that it grows while the points travel."""

    def __init__(self, scale: Scale) -> None:
        super().__init__(scale)
        self._mean: np.ndarray | None = None
        self._spread = scale.widths / 4

    def _columns(self, points: np.ndarray) -> np.ndarray:
        mean = points.mean(axis=0, dtype=float)
        offsets = (points - (mean if self._mean is None else self._mean)).T
        lengths = np.hypot.reduce(offsets, axis=1, initial=0)
        self._mean, self._units = mean, offsets / np.where(lengths > 0, lengths, 1)[:, None]
        # The old spread fades slowly when there are few points to measure the new one.
        weight = len(points) / (2 * len(points) + 8)
        new = lengths * (weight / len(points)) ** 0.5
        self._spread = np.minimum(np.hypot(self._spread * (1 - weight) ** 0.5, new), 1e150)
        return np.ascontiguousarray(self._units)

    def _laws(self, columns: np.ndarray, smoothing: float) -> Arrays:
        assert self._mean is not None
        child, parent = self._pairs(self._units)
        correlation = (child * parent).sum(axis=1) / (1 + smoothing / columns.shape[1] ** 2)
        rest = np.sqrt(np.maximum(1 - correlation**2, 1e-12))
        return {"laws": np.array([correlation, rest, self._mean, self._spread])}

    @staticmethod
    def sample(f: Objective, rng: Random) -> Any:
        noise = rng.normal(f.dim)

        def law(row: int, k: Any) -> Any:
            return f.lookup("laws", k + row * f.dim)

        z = _down_the_tree(f, lambda k, parent: [law(0, k) * parent + law(1, k) * noise[k]])
        return f.clip(law(2, f.axes) + law(3, f.axes) * z)


MODELS: dict[str, type[TreeModel]] = {
    "bits": BitTree,
    "integers": IntegerTree,
    "permutations": PermutationTree,
    "reals": GaussianTree,
}
