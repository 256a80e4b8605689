"""The search of `minimize` for a colouring."""

import functools

import numpy as np

from swarmscope.problems.kinds.graphs import Coloring
from swarmscope.problems.problem import Problem
from swarmscope.runs.options import RunOptions
from swarmscope.solving.specialised import tabu
from swarmscope.solving.specialised.search import SpecialisedSearch

_ROUND = 5_000_000
"""The entries of its tables that a chain reads or writes in a round, which takes about 10 ms."""
_USUAL_ROUNDS = 300
"""The most rounds of a search that has no limit."""
_FIRST_RESTART = 16
"""A chain begins again after so many rounds with no new best, and half as many again each time."""


class ColoringSearch(SpecialisedSearch):
    """Runs two tabu searches side by side: a plain one, and one that weights stubborn edges."""

    method = "tabu search"

    def __init__(self, problem: Problem, limits: RunOptions) -> None:
        super().__init__(problem, limits)
        assert isinstance(problem.instance, Coloring)
        self._edges, n = problem.instance.edges, problem.dim
        pairs = np.sort(self._edges.astype(np.int64) @ [[n, 1], [1, n]], axis=None)
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        self._graph = np.searchsorted(pairs, np.arange(n + 1) * n), (pairs % n).astype(np.int32)
        self._colors = problem.instance.useful_colors

    def energy(self, x: np.ndarray) -> float:
        return float(np.count_nonzero(x[self._edges[:, 0]] == x[self._edges[:, 1]]))

    def search(self) -> None:
        budget, rng = self.budget, self.budget.rng
        busiest_first = np.argsort(-np.diff(self._graph[0]), kind="stable")
        chains = [_Chain(self._graph, self._colors, weighted) for weighted in (False, True)]
        chains[0].begin(busiest_first)
        self.offer(chains[0].best)
        chains[1].begin(busiest_first, budget.best_x)
        if not budget.is_limited:
            budget.usual = 1
        rounds = 0
        while budget.best and (budget.is_limited or rounds < _USUAL_ROUNDS):
            budget.spend(0)
            each, seeds = int(budget.left // 2), rng.integers(2**31, size=2).tolist()
            calls = [functools.partial(c.run, each, s) for c, s in zip(chains, seeds, strict=True)]
            if not (made := sum(self.side_by_side(calls))):
                break
            budget.used, rounds = budget.used + made, rounds + 1
            if not budget.is_limited:
                budget.usual = budget.used * _USUAL_ROUNDS // rounds
            for chain in chains:
                if chain.state[tabu.FEWEST] < budget.best:
                    self.offer(chain.best, 0)
                if chain.idle > chain.patience:
                    chain.patience *= 1.5
                    chain.begin(rng.permutation(self.problem.dim))

    def finish(self) -> None:
        if not self.budget.best:
            self.proof = "no edge clashes"

    def verdict(self) -> tuple[bool, list[str]]:
        x = self.budget.best_x
        chain = _Chain(self._graph, self._colors, False)
        chain.begin(np.arange(len(x)), x)
        own = chain.clashes[np.arange(len(x)), chain.best]
        is_minimum = (chain.best == x).all() and (own == chain.clashes.min(axis=1)).all()
        return bool(is_minimum), [
            "This is the best colouring that tabu search found, and it is not proved optimal.",
            "Recolouring one vertex cannot improve it."
            if is_minimum
            else "The budget ended before it reached a local minimum.",
            "A larger budget may remove the clashes, or the graph may need more colours.",
        ]


class _Chain:
    """The arrays of one compiled search."""

    def __init__(self, graph: tuple[np.ndarray, np.ndarray], colors: int, weighted: bool) -> None:
        self._graph, self._shape, self._weighted = graph, (len(graph[0]) - 1, colors), weighted
        self.idle, self.patience = 0, float(_FIRST_RESTART)

    @property
    def best(self) -> np.ndarray:
        return self._vertices[tabu.BEST]

    def begin(self, order: np.ndarray, x: np.ndarray | None = None) -> None:
        """Begin at the colouring `x`, or else colour the vertices greedily in that order."""
        n, k = self._shape
        self.clashes, self._tabu = np.zeros((2, n, k), np.int32)
        self._weights = np.ones(len(self._graph[1]), np.int32)
        self._vertices = vertices = np.full((5, n), -1, np.int32)
        if x is not None:
            vertices[tabu.COLOR] = np.where(x < k, x, -1)
        tabu.color_greedily(*self._graph, order, self.clashes, vertices[tabu.COLOR])
        vertices[tabu.BEST] = vertices[tabu.COLOR]
        own = self.clashes[np.arange(n), self.best]
        clashing = np.flatnonzero(own)
        vertices[tabu.CLASHING, : len(clashing)] = clashing
        vertices[tabu.PLACE, clashing] = np.arange(len(clashing))
        self.state, self.idle = np.zeros(tabu.STATE_SIZE, np.int64), 0
        self.state[tabu.LISTED] = len(clashing)
        self.state[[tabu.COUNT, tabu.FEWEST]] = own.sum() // 2

    def run(self, evaluations: int, seed: int) -> int:
        """Search for a round, within that many evaluations. Returns how many it made."""
        state, fewest = self.state, self.state[tabu.FEWEST]
        state[tabu.EVALUATIONS] = 0
        arrays = self._weights, self.clashes, self._tabu, self._vertices, state
        tabu.recolor(*self._graph, *arrays, self._weighted, evaluations, _ROUND, seed)
        self.idle = 0 if state[tabu.FEWEST] < fewest else self.idle + 1
        return int(state[tabu.EVALUATIONS])
