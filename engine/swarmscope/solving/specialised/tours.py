"""The search of `minimize` for a tour."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from swarmscope.problems.kinds.roads import NEAR, Roads
from swarmscope.problems.kinds.tsp import Tour
from swarmscope.problems.problem import Problem
from swarmscope.runs.options import RunOptions
from swarmscope.solving.specialised import lin_kernighan as lk
from swarmscope.solving.specialised.search import SpecialisedSearch

_CHAINS = 2
"""It is fixed, so that a seed gives one answer on any number of cores."""
_ROUND, _ROUND_FOR_A_CITY = 300_000, 100
"""The evaluations of each chain between two merges. They take 10 ms or so."""
_OVERRUN = 2 * (lk.DEPTH * NEAR * (3 * NEAR + 1) + 1)
"""The most evaluations that a chain makes after its limit, to finish with one city."""
_WALK = 15
"""The steps along short roads from one of a kick's cities to the next."""
_HEAT, _FULL_HEAT = 2.5, 6000
"""The highest temperature, in `Roads.spacing`s, and the evaluations for each city that a cycle must
have to cool from there."""
_USUAL_FOR_A_CITY, _MOST_USUAL = 100_000, 200_000_000
"""The evaluations of a search that has no limit."""
_STALE_KICKS = 5
"""A search ends early after so many kicks for each pair of cities have found nothing better."""


class TourSearch(SpecialisedSearch):
    """Runs chains of Lin–Kernighan search, and merges what they find into the best tour."""

    method = "Lin–Kernighan search"

    def __init__(self, problem: Problem, limits: RunOptions) -> None:
        super().__init__(problem, limits)
        assert isinstance(problem.instance, Tour)
        self._tour = problem.instance
        self._chains: list[_Chain] = []
        self._is_local_minimum = False
        self._round = _ROUND + _ROUND_FOR_A_CITY * problem.dim
        if not self.budget.is_limited:
            usual = min(_USUAL_FOR_A_CITY * problem.dim, _MOST_USUAL)
            self.budget.evaluations = min(usual, self.budget.evaluations)

    def energy(self, x: np.ndarray) -> float:
        return float(self._tour.legs(x).sum())

    def search(self) -> None:
        budget, n = self.budget, self.problem.dim
        roads = self._tour.roads
        self._chains = chains = [_Chain(roads) for _ in range(_CHAINS)]
        self.offer(roads.greedy_tour)
        self._descend()
        budget.allow(1 - min(0.2, 1000 * n / budget.evaluations + 1e-5 * n / budget.seconds))
        improved_at = 0
        for begins, temperature in _cycles(self._round / n):
            budget.spend(0)
            each = int(min(self._round, budget.left // _CHAINS - _OVERRUN))
            if each <= 0 or self._is_proved() or self._kicks - improved_at > _STALE_KICKS * n * n:
                break
            if begins:
                for chain in chains:
                    chain.load(budget.best_x)
            seeds, best = budget.rng.integers(2**31, size=_CHAINS).tolist(), budget.best
            calls = [
                functools.partial(chain.run, each, _WALK, temperature * roads.spacing, seed)
                for chain, seed in zip(chains, seeds, strict=True)
            ]
            budget.used += sum(self.side_by_side(calls))
            for chain in chains:
                self._offer_better(merged(budget.best_x, chain.order, roads))
            improved_at = self._kicks if budget.best < best else improved_at

    def finish(self) -> None:
        if self._chains and not self._is_proved():
            self.budget.allow(1)
            # After kicks, that is little more than one pass, so the clock need not cut it short.
            self._descend(is_timed=not self._kicks)
            self._is_proved()

    def verdict(self) -> tuple[bool, list[str]]:
        sentences = [
            f"This is the shortest tour found in {self._kicks:,} kicks of Lin–Kernighan search, "
            "and it is not proved optimal."
        ]
        if self._is_local_minimum:
            sentences.append("That search cannot shorten it from any city.")
        else:
            sentences.append("The budget ended before it was verified as a local minimum.")
        if self._chains and (bound := self._tour.roads.bound) > -math.inf:
            sentences.append(f"No tour is shorter than {bound:.10g}.")
        if is_closed := bool(
            (self._tour.legs(self.budget.best_x) == self._tour.missing_road).any()
        ):
            sentences.append("It uses a missing road, and there may be no tour that does not.")
        return self._is_local_minimum and not is_closed, sentences

    @property
    def _kicks(self) -> int:
        return sum(int(chain.state[lk.KICKS]) for chain in self._chains)

    def _is_proved(self) -> bool:
        bound, legs = self._tour.roads.bound, self._tour.legs(self.budget.best_x)
        if legs.sum() - bound <= 1e-13 * abs(legs).sum() and self._tour.missing_road not in legs:
            self.proof = "no way of giving each city a different next city is shorter"
        return bool(self.proof)

    def _offer_better(self, x: np.ndarray) -> None:
        if self.energy(x) < self.budget.best - 1e-13 * abs(self.budget.best):
            self._is_local_minimum = False
            self.offer(x, 0)

    def _descend(self, is_timed: bool = True) -> None:
        """Search from every city of the best tour, until that no longer shortens it."""
        budget, chain = self.budget, self._chains[0]
        while not self._is_local_minimum:
            best = budget.best
            chain.load(budget.best_x, queued=True)
            while chain.state[lk.WAITING]:
                if is_timed:
                    budget.spend(0)
                if (evaluations := int(min(self._round, budget.left - _OVERRUN))) <= 0:
                    return
                budget.used += self.side_by_side([functools.partial(chain.run, evaluations)])[0]
                self._offer_better(chain.order)
            self._is_local_minimum = budget.best == best


def _cycles(round_for_a_city: float) -> Iterator[tuple[bool, float]]:
    """For each round, whether it begins a cycle, and its temperature.

    A cycle starts from the best tour and cools to 0. Each is longer than the last, and hotter.
    """
    rounds = 2
    while True:
        heat = _HEAT * min(rounds * round_for_a_city / _FULL_HEAT, 1)
        for k in range(rounds):
            yield not k, heat * (1 - (k + 1) / rounds)
        rounds += rounds // 2


class _Chain:
    """The arrays of one compiled search."""

    def __init__(self, roads: Roads) -> None:
        n, near, space = roads.n, roads.near, roads.embedding
        empty, everyone = np.zeros((0, 0)), np.arange(n)[:, None]
        if space and (roads.costs is None or not space.radius):
            self.measure = (empty, *space)
        else:
            self.measure = (np.ascontiguousarray(roads.costs), empty, 0.0, 0.0, 0.0)
        costs = np.stack([roads.cost(everyone, near[0]), roads.cost(near[1], everyone)])
        self._problem = *self.measure, near, costs, roads.symmetric
        self.tour, self.state = np.zeros((6, n), np.int32), np.zeros(lk.STATE_SIZE, np.int64)

    @property
    def order(self) -> np.ndarray:
        return self.tour[lk.ORDER, :: self.state[lk.WAY]].astype(np.int64)

    def load(self, order: np.ndarray, queued: bool = False) -> None:
        """Begin at this tour, with all of its cities in the queue or with none."""
        self.tour[[lk.ORDER, lk.KEPT_ORDER, lk.QUEUE]] = order
        self.tour[lk.PLACE, order] = self.tour[lk.KEPT_PLACE, order] = np.arange(len(order))
        self.tour[lk.IS_QUEUED] = queued
        self.state[[lk.WAY, lk.KEPT_WAY, lk.FRONT, lk.WAITING]] = 1, 1, 0, len(order) * queued

    def run(self, evaluations: int, walk: int = 0, temperature: float = 0.0, seed: int = 0) -> int:
        """Search for about that many evaluations, and return how many it made."""
        self.state[lk.EVALUATIONS] = 0
        lk.improve(*self._problem, self.tour, self.state, evaluations, walk, temperature, seed)
        return int(self.state[lk.EVALUATIONS])


def merged(one: np.ndarray, other: np.ndarray, roads: Roads) -> np.ndarray:
    """The shorter of two tours, with those parts of the other one that shorten it further.

    The roads that only one of them uses form connected parts, and each can be exchanged by itself
    if that leaves a single tour. This is partition crossover (Whitley, Hains and Howe, 2009).
    """
    n = roads.n
    links = np.empty((2, n, 2), np.int64)
    for own, order in zip(links, (one, other), strict=True):
        own[order, 0], own[order, 1] = np.roll(order, 1), np.roll(order, -1)
    differs = links != links[::-1]
    if roads.symmetric:
        differs &= links != links[::-1, :, ::-1]
    tours, cities, sides = np.nonzero(differs)
    ends = links[tours, cities, sides]
    lk.join(cities.copy(), ends, parts := np.empty(n, np.int64))
    costs = roads.cost(cities, ends) * sides * (1 - 2 * tours)
    gains = np.bincount(parts[cities], costs, n)
    if gains.sum() > 0:
        links, gains, one = links[::-1], -gains, other
    order, base, better = np.empty(n, np.int64), links[0], np.flatnonzero(gains > 0)
    for part in better[np.argsort(-gains[better], kind="stable")]:
        inside = np.flatnonzero(parts == part)
        before, base[inside] = base[inside], links[1, inside]
        if lk.follow(base, roads.symmetric, order):
            one = order.copy()
        else:
            base[inside] = before
    return one
