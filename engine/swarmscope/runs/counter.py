"""Keeps an algorithm whose steps vary in cost within its budget of evaluations."""

import math

import numpy as np

from swarmscope.algorithms.core.counting import ALLOWANCE, LARGEST_COST, SPENT
from swarmscope.backends.backend import Later
from swarmscope.backends.swarm import Swarm
from swarmscope.graph.node import Node

_LARGEST_ALLOWANCE = 2**30
"""The kernel counts in 32 bits."""
_IDLE_STEPS = 1024
"""A swarm that evaluates nothing in so many steps would never use up its budget."""


class EvaluationCounter:
    """Adds up the evaluations that a kernel counts, and shares out the rest of the budget.

    The run is divided into periods. In each, the kernel lets a particle make at most an equal share
    of the evaluations that are left. A period is short enough for that limit to be reached only
    after a sudden rise in cost. Its length depends on the counts alone, and never on the clock.
    """

    def __init__(self, swarm: Swarm) -> None:
        self._swarm, self._period = swarm, 0
        self._earlier = np.zeros(swarm.repeats, np.int64)
        self.idle = False
        """Whether the latest period was long and made no evaluation."""
        self._clear(SPENT)
        self._clear(LARGEST_COST)

    def totals(self) -> np.ndarray:
        """Each repeat's evaluations so far."""
        return self.totals_later()()

    def totals_later(self) -> Later:
        """Queue the copy from which the `totals` of this moment follow."""
        earlier, read = self._earlier, self._swarm.read_repeats_later(SPENT)
        return lambda: earlier + read().sum(axis=1, dtype=np.int64)

    def start_period(self, left: float) -> int:
        """Share out the evaluations that the first repeat has `left`, and return the steps to take.

        It returns 0 if not every particle could pay for the costliest step so far.
        """
        totals, swarm = self.totals(), self._swarm
        self.idle = self._period >= _IDLE_STEPS and bool((totals == self._earlier).all())
        self._earlier = totals
        self._clear(SPENT)
        share = (left - int(totals.max() - totals[0])) / swarm.particles
        allowance = int(min(share, _LARGEST_ALLOWANCE))
        cost = max(int(swarm.read_repeats(LARGEST_COST).max()), 1)
        if left < math.inf and (self.idle or allowance < cost):
            return 0
        swarm.set({ALLOWANCE: allowance})
        growth = 2 if left < math.inf else 32
        self._period = max(min(allowance // (2 * cost), growth * self._period), 1)
        return self._period

    def _clear(self, field: Node) -> None:
        for repeat in range(self._swarm.repeats):
            self._swarm.write(field, np.zeros(self._swarm.particles), 0, repeat)
