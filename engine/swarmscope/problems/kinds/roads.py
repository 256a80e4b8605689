"""The short roads of a tour problem, among which searches look, and a greedy tour along them."""

import functools
from typing import Any

import numpy as np

from swarmscope.problems.kinds.distances import METRICS, in_space

NEAR = 8
"""How many near cities each city has."""
_OUTLYING, _POOL, _THINNING = 5, 10, 6
_MOST_ASSIGNED = 1200
"""Beyond so many cities, the assignment problem may take more than a moment."""
_GREEDY_ROUNDS = 12
_CELLS = 2**21
_FEW_PAIRS = 250_000
"""So many pairs of cities are compared in far less time than it takes to import a k-d tree."""


class Roads:
    """The costs between cities, from a table of `distances`, or from `cities` and a `metric`.

    One-way distances are reduced, by a number for each row and each column. That takes the same
    amount from every tour, and makes the roads that good tours use the cheapest.
    """

    def __init__(self, distances: Any, cities: Any, metric: str, symmetric: bool) -> None:
        self.n = len(cities if distances is None else distances)
        self.symmetric, self._cities, self._metric = symmetric, cities, metric
        self.costs: np.ndarray | None = distances
        self.embedding = None if cities is None else in_space(cities, metric)
        self.bound = -np.inf
        """No tour is shorter than this."""
        self._assigned: np.ndarray | None = None
        if not symmetric:
            self._reduce(distances)

    def cost(self, a: Any, b: Any) -> np.ndarray:
        """The costs from the cities `a` to the cities `b`, which are broadcast together."""
        if self.costs is not None:
            return self.costs[a, b]
        return METRICS[self._metric](*([axis[k] for axis in self._cities.T] for k in (a, b)))

    @functools.cached_property
    def near(self) -> np.ndarray:
        """`near[0, a]` lists the cities to go to from a, and `near[1, a]` those to come from.

        The cheapest is first.
        """
        everyone = np.arange(self.n)
        if self.symmetric:
            return np.stack([self._spread_out()] * 2).astype(np.int32)
        sides = [self._nearest(everyone, everyone, NEAR + 1, back) for back in (False, True)]
        return np.stack([_without_self(side)[:, :NEAR] for side in sides]).astype(np.int32)

    @functools.cached_property
    def spacing(self) -> float:
        """A typical difference between the costs of a city's short roads. It is never 0."""
        costs = self.cost(np.arange(self.n)[:, None], self.near[0])
        gaps = costs[:, 1:4] - costs[:, :1]
        for sizes in gaps, np.diff(costs), abs(self.cost(0, np.arange(1, self.n))):
            if (sizes > 0).any():
                return float(np.median(sizes[sizes > 0]))
        return 1.0

    @functools.cached_property
    def greedy_tour(self) -> np.ndarray:
        """The tour that takes the cheapest roads first, unless they fork or close a short loop.

        If the assignment problem has been solved, its loops are joined greedily instead.
        """
        if self._assigned is not None:
            return self._patched(self._assigned.copy())
        paths, sources, targets = _Paths(self.n, self.symmetric), np.arange(self.n), self.near[0]
        for _ in range(_GREEDY_ROUNDS):
            order = self.cost(sources[:, None], targets).argsort(axis=None, kind="stable")
            paths.add(sources[order // targets.shape[1]], targets.ravel()[order])
            if paths.count == 1:
                break
            sources, starts = paths.open_ends()
            targets = self._nearest(sources, starts, NEAR)
        return paths.joined()

    def _patched(self, after: np.ndarray) -> np.ndarray:
        """Join loops, largest first, each by its cheapest exchange of two roads (Karp, 1979)."""
        loops, seen = [], set()
        for city in range(self.n):
            if city not in seen:
                loops.append(_loop(after, city))
                seen.update(loops[-1].tolist())
        a, *others = sorted(loops, key=len, reverse=True)
        for b in others:
            added = self.cost(a[:, None], after[b]) + self.cost(b, after[a, None])
            added -= self.cost(a, after[a])[:, None] + self.cost(b, after[b])
            i, j = divmod(int(added.argmin()), len(b))
            after[a[i]], after[b[j]] = after[b[j]], after[a[i]]
            a = np.append(a, b)
        return _loop(after, 0)

    def _spread_out(self) -> np.ndarray:
        """Near cities, of which some lie in different directions, so that clusters are linked.

        The pool has the nearest of all cities, and of ever smaller samples. Its nearest city is
        picked, those that are closer to that one than to home are dropped, and so on.
        """
        everyone = np.arange(self.n)
        sample = np.random.default_rng(0).permutation(self.n)
        parts: list[np.ndarray] = []
        while not parts or len(sample) > 2:
            parts.append(self._nearest(everyone, sample, _POOL))
            sample = sample[: len(sample) // _THINNING]
        pool = np.sort(np.hstack(parts), axis=1)
        costs = self.cost(everyone[:, None], pool).astype(float)
        costs[(pool == everyone[:, None]) | (np.diff(pool, prepend=-1) == 0)] = np.inf
        # Ties go to the next cities in number, so that twins do not all name the same few.
        order = np.lexsort(((pool - everyone[:, None]) % self.n, costs))
        pool, costs = (np.take_along_axis(each, order, 1) for each in (pool, costs))
        left, picked = costs < np.inf, np.zeros(pool.shape, bool)
        for _ in range(_OUTLYING):
            first = left.argmax(axis=1)
            picked[everyone, first], left[everyone, first] = True, False
            rows, columns = np.nonzero(left)
            between = self.cost(pool[rows, first[rows]], pool[rows, columns])
            left[rows, columns] = between >= costs[rows, columns]
        chosen = np.argsort(~picked, axis=1, kind="stable")[:, : min(NEAR, self.n - 1)]
        return np.take_along_axis(pool, np.sort(chosen, axis=1), 1)

    def _nearest(
        self, sources: np.ndarray, targets: np.ndarray, count: int, back: bool = False
    ) -> np.ndarray:
        """For each source, the `count` nearest targets in order. They may include itself."""
        count, rng = min(count, len(targets)), np.random.default_rng(0)
        if self.embedding:
            points = self.embedding.points - self.embedding.points[0]
            # The jitter parts cities that coincide.
            points = points / (abs(points).max() or 1) + 1e-12 * rng.random(points.shape)
            norm = self.embedding.norm
            if len(sources) * len(targets) <= _FEW_PAIRS:
                offsets = points.T[:, sources, None] - points.T[:, None, targets]
                return targets[_lowest(np.linalg.norm(offsets, norm, axis=0), count)]
            from scipy.spatial import KDTree

            tree = KDTree(points[targets])
            return targets[tree.query(points[sources], range(1, count + 1), p=norm)[1]]
        assert self.costs is not None
        table, found = self.costs.T if back else self.costs, []
        for rows in np.array_split(sources, max(len(sources) * len(targets) // _CELLS, 8)):
            # Each batch has its own order, which decides ties.
            shuffled = rng.permutation(targets)
            found.append(shuffled[_lowest(table[rows].take(shuffled, axis=1), count)])
        return np.vstack(found)

    def _reduce(self, distances: np.ndarray) -> None:
        """Subtract the dual solution of the assignment problem, or else each line's minimum."""
        costs = distances.copy()
        np.fill_diagonal(costs, np.inf)
        everyone, columns = np.arange(self.n), np.zeros(self.n)
        if self.n <= _MOST_ASSIGNED:
            from scipy.optimize import linear_sum_assignment

            self._assigned = assigned = linear_sum_assignment(costs)[1]
            self.bound = float(costs[everyone, assigned].sum())
            # These are Bellman and Ford's passes. Any numbers are valid, so it may stop early.
            changed = everyone
            for _ in range(200):
                rows = costs[changed, assigned[changed]] - columns[assigned[changed]]
                lower = np.minimum((costs[changed] - rows[:, None]).min(axis=0), columns)
                changed, columns = np.flatnonzero((lower < columns)[assigned]), lower
                if not changed.size:
                    break
        costs -= columns
        costs -= costs.min(axis=1, keepdims=True)
        costs -= costs.min(axis=0)
        self.costs = costs


def _lowest(costs: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` lowest costs, in order."""
    best = costs.argpartition(count - 1, axis=1)[:, :count]
    order = np.take_along_axis(costs, best, 1).argsort(axis=1, kind="stable")
    return np.take_along_axis(best, order, 1)


def _loop(after: np.ndarray, first: int) -> np.ndarray:
    """The cities on the way round from the first, given the city `after` each."""
    cities = [first]
    while (city := after[cities[-1]]) != first:
        cities.append(city)
    return np.array(cities)


def _without_self(near: np.ndarray) -> np.ndarray:
    """The rows without their own number, or else without their last entry."""
    own = near == np.arange(len(near))[:, None]
    return np.take_along_axis(near, own.argsort(axis=1, kind="stable")[:, :-1], 1)


class _Paths:
    """Separate paths that cover the cities, and grow into one as roads are added."""

    def __init__(self, n: int, symmetric: bool) -> None:
        self.count, self._symmetric = n, symmetric
        self._links: list[list[int]] = [[] for _ in range(n)]
        self._other_end = [*range(n)]
        self._can_leave = [1 + symmetric] * n
        self._can_enter = self._can_leave if symmetric else [1] * n

    def add(self, sources: np.ndarray, targets: np.ndarray) -> None:
        """Take each road in turn, if it joins the end of one path to the start of another."""
        other, leave, enter = self._other_end, self._can_leave, self._can_enter
        for a, b in zip(sources.tolist(), targets.tolist(), strict=True):
            if leave[a] and enter[b] and a != b and other[a] != b:
                first, last = other[a], other[b]
                other[first], other[last] = last, first
                leave[a] -= 1
                enter[b] -= 1
                self._links[a].append(b)
                self._links[b].append(a)
                self.count -= 1

    def open_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The cities that a road may still leave, and those that one may still enter."""
        return np.flatnonzero(self._can_leave), np.flatnonzero(self._can_enter)

    def joined(self) -> np.ndarray:
        """The paths, one after another."""
        order: dict[int, None] = {}
        for start in self.open_ends()[1].tolist():
            ahead = [start]
            while ahead := [city for city in ahead if city not in order]:
                order[ahead[0]], ahead = None, self._links[ahead[0]]
        return np.array([*order])
