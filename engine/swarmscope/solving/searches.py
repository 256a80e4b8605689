"""The global searches of `minimize`. Each is an endless generator that yields after a few steps."""

import itertools
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from swarmscope.algorithms import CMAES, AnnealedLangevin, DifferentialEvolution, QuasiNewton
from swarmscope.algorithms.core.fields import VALUE
from swarmscope.runs.census import SwarmCensus
from swarmscope.runs.stepper import Stepper
from swarmscope.solving.oracle import Oracle

SearchCoroutine = Generator[None, None, None]
_IDLE_STEPS, _MOST_CANDIDATES = 12, 20_000
SWARM = 64


@dataclass(frozen=True, eq=False)
class Candidate:
    """The point at which one run of a search stopped, to be polished later."""

    x: np.ndarray
    value: float
    method: str
    cut_short: bool = False
    """Whether the run was a descent that had not yet converged."""


@dataclass(frozen=True, eq=False)
class StartBox:
    """A finite box from which searches start."""

    bounds: np.ndarray
    spread: float = 1.0
    """The scale of f's values in it: the range of the lowest quarter of those at random points."""


class Searches:
    """The searches of one solve, with the candidates and the scales that they have found."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle, self.budget, self.rng = oracle, oracle.budget, oracle.budget.rng
        self.candidates: list[Candidate] = []
        self.boxes = [StartBox(oracle.box)]
        """Open variables may be given several. The latest suits the best point."""
        self.level = False
        """Whether f had the same value at all the starting points."""
        self.given_start: Candidate | None = None
        """The point that the user gave as the start, or the best of several."""
        self.axes: np.ndarray | None = None
        """The lengths that suited the last minimum, as a first guess for the next polish."""
        self.rounding = 0.0
        """The error in the values at which runs end, where it is known."""
        self.batches = 0
        """The batches of evaluations that polishing has made, as a measure of its time."""

    @property
    def spread(self) -> float:
        """That of the box in use."""
        return self.oracle.spread

    @spread.setter
    def spread(self, spread: float) -> None:
        self.oracle.spread = spread

    def evaluate_start(self, count: int | None = None) -> np.ndarray:
        """Evaluate the starting points. Returns the given or middle one, then the rest by value."""
        oracle = self.oracle
        count, usual, (mean, std) = count or self.sample_size(), oracle.box, oracle.start.mean_std
        # A given point's magnitudes set the scale of the open variables.
        sizes = np.where(oracle.open & (std == 0), abs(mean - oracle.origin), 0)
        if (scaled := (sizes > 0) & (sizes < oracle.widths / 4)).any():
            around = np.clip(mean + np.outer([-2, 2], sizes), oracle.low, oracle.high).T
            oracle.box = np.where(scaled[:, None], around, usual)
        if (listed := oracle.start.points) is not None:
            count = int(min(len(listed), self.budget.left))
        points = oracle.start.draw(self.rng, 0, count)
        if listed is None and np.ptp(oracle.start.box, axis=1).any():
            points[0] = oracle.start.box.mean(axis=1)
        elif listed is None:
            points[1:] = self.draw(len(points) - 1)
        values = oracle.values(points)
        self.level = len(np.unique(values[np.isfinite(values)])) == 1
        self.spread = spread_of(values)
        self.boxes = [StartBox(box, self.spread) for box in [usual, oracle.box][: 1 + scaled.any()]]
        given = int(not std.any()) if listed is None else len(points)
        if given and values[k := int(values[:given].argmin())] < np.inf:
            self.given_start = Candidate(points[k], float(values[k]), "start")
        # The start that was asked for, or else the middle, leads.
        return points[[0, *values[1:].argsort() + 1] if values[0] < np.inf else values.argsort()]

    def measure_history(self) -> None:
        """Take f's spread from a black box's first calls, in place of a sample of its own."""
        values = np.array([value for _, value in self.oracle.history[: 2 * self.oracle.dim + 5]])
        self.level = len(np.unique(values[np.isfinite(values)])) == 1
        self.spread = spread_of(values)
        self.boxes = [StartBox(box.bounds, self.spread) for box in self.boxes]

    def is_noisy(self) -> bool:
        """Whether a black box gives another value at the best point."""
        cache = self.oracle.function.cache
        while cache is not None and cache.noisy is None and self.budget.rows:
            self.oracle.one(self.budget.best_x)
        return cache is not None and bool(cache.noisy)

    def add_box(self, bounds: np.ndarray) -> None:
        """Measure f's spread in a new box, and use it. It replaces any third box."""
        self.oracle.box = bounds
        self.spread = spread_of(self.oracle.values(self.draw(self.sample_size())))
        self.boxes[2:] = [StartBox(bounds, self.spread)]

    def use_box(self, index: int = -1) -> None:
        """Start searches from one of the `boxes`, and take their lengths and heights from it."""
        self.oracle.box, self.spread = self.boxes[index].bounds, self.boxes[index].spread

    def restarts(self) -> Iterator[int]:
        """Endless restart numbers, capped so as to be safe as an exponent. Each picks a box."""
        for restart in itertools.chain(range(20), itertools.repeat(20)):
            earlier = len(self.boxes) - 1
            self.use_box(int(self.rng.integers(earlier)) if earlier and restart % 3 == 1 else -1)
            yield restart

    def reference_points(self) -> np.ndarray:
        """Points at which to test a variable's effect: the best, the middle and random ones."""
        best = self.budget.best_x
        return np.vstack([best, self.oracle.box.mean(axis=1), self.draw(6)])

    def draw(self, count: int) -> np.ndarray:
        """Random starting points, from the start's distribution and from the box.

        Along an unbounded variable, half of them lie up to 100 times as far out.
        """
        oracle = self.oracle
        points = self.rng.uniform(oracle.box[:, 0], oracle.box[:, 1], (count, oracle.dim))
        is_first = oracle.box is self.boxes[0].bounds
        if is_first and oracle.start.points is None and oracle.start.mean_std[1].all():
            points[::2] = oracle.start.draw(self.rng, 0, len(points[::2]))
        middle = oracle.box.mean(axis=1)
        reach = 100 ** np.maximum(self.rng.uniform(-1, 1, (count, 1)), 0)
        points = np.where(oracle.open, middle + (points - middle) * reach, points)
        return np.clip(points, oracle.low, oracle.high)

    def add(self, x: np.ndarray, value: float, method: str, cut_short: bool = False) -> None:
        """Keep the final point of a run as a candidate, if its value is finite."""
        wanted = len(self.candidates) < _MOST_CANDIDATES or value <= self.budget.best
        if wanted and value < self.oracle.ceiling:
            candidate = Candidate(self.oracle.wrapped(x), float(value), method, cut_short)
            self.candidates.append(candidate)

    def random_points(self) -> SearchCoroutine:
        """Evaluate random points, as many at a time as the workers have room for."""
        while True:
            self.oracle.values(self.draw(self.oracle.calls.room))
            yield

    def multistart_lbfgs(self) -> SearchCoroutine:
        """Batches of L-BFGS descents from random points."""
        for restart in self.restarts():
            yield from self.descend(self.draw(self._swarm_size(restart, 300)))

    def relaxed_descents(self) -> SearchCoroutine:
        """Descents in which the whole numbers move as reals. Their ends are rounded, and go on."""
        for restart in self.restarts():
            points = self.draw(self._swarm_size(restart, 1000))
            rivals, accuracy = np.full(len(points), np.inf), 1e-12 * self.spread
            ends, _ = yield from self.descend_roughly(points, rivals, accuracy, relaxed=True)
            yield from self.descend(self.oracle.wrapped(ends), "relaxation")

    def annealed_langevin(self) -> SearchCoroutine:
        """Batches of ever longer annealed Langevin chains, each followed by a descent."""
        oracle = self.oracle
        for restart in self.restarts():
            steps = int(min(100 * 2**restart, 20_000, max(self.budget.left // (8 * SWARM), 20)))
            hot = self.spread / math.sqrt(oracle.dim)
            step_size = float(np.clip((oracle.widths.min() / 50) ** 2 / hot, 1e-290, 1e290))
            annealer = AnnealedLangevin(
                step_size=step_size,
                tuning=0.4,
                initial_temperature=hot,
                final_temperature=hot / 300,
            )
            runner = oracle.begin(annealer, self.draw(self._swarm_size(0, 4 * steps)), steps)
            stepper = runner.stepper
            while stepper.step < steps:
                oracle.advance(runner, min(steps - stepper.step, 200))
                yield
            ends = stepper.swarm.read(stepper.kernels.best_x)
            yield from self.descend(ends, "annealed Langevin")

    def cmaes_restarts(self) -> SearchCoroutine:
        """CMA-ES, restarted with twice the population each time (IPOP-CMA-ES)."""
        oracle = self.oracle
        population = SWARM
        if oracle.black_box:
            population = max(int(6 + 4.5 * math.log(oracle.dim)), oracle.calls.rounds.width)
        for restart in self.restarts():
            x = self.draw(1)[0] / 2 + oracle.box.mean(axis=1) / 2
            yield from self._evolve(x, 0.2 + (0.1 if restart else 0), population)
            yield
            # A run takes some hundreds of generations, and the next must fit in what is left.
            affordable = min(self.budget.left / (60 + 30 * oracle.dim), 2**18 / oracle.dim)
            population = max(int(min(2 * population, max(affordable, population))), 4)

    def _evolve(self, x: np.ndarray, spread: float, population: int) -> SearchCoroutine:
        """One run of CMA-ES, which quits once it is clearly in a worse basin."""
        oracle = self.oracle
        runner = oracle.begin(CMAES(spread=spread, restarts="none", particles=population), x)
        stepper = runner.stepper
        while True:
            oracle.advance(runner, 4)
            if SwarmCensus(stepper).table("stopped")[0]:
                leader, value = stepper.leader()
                self.add(stepper.swarm.read(stepper.kernels.best_x, leader, 1)[0], value, "CMA-ES")
                return
            if self._is_outdone(stepper):
                self.add(*self._leader(stepper), "CMA-ES")
                return
            yield

    def differential_evolution(self) -> SearchCoroutine:
        """Differential evolution, restarted with a larger population whenever it stagnates."""
        oracle = self.oracle
        for restart in self.restarts():
            size = min(4 * oracle.dim + 8, 60) if oracle.black_box else SWARM
            size = int(max(min(size * 2**restart, 4096, self.budget.left // 100), 4))
            runner = oracle.begin(DifferentialEvolution(), self.draw(size))
            stepper = runner.stepper
            mean, stuck = math.inf, 0
            while stuck < 8 and not self._is_outdone(stepper):
                oracle.advance(runner, 5)
                values = stepper.swarm.read(VALUE)
                mean, before = float(np.minimum(values, 1e300).mean()), mean
                stuck = 0 if mean < before - 1e-11 * abs(mean) - 1e-15 * self.spread else stuck + 1
                yield
            self.add(*self._leader(stepper), "differential evolution")

    def descend(self, points: np.ndarray, method: str = "quasi-Newton") -> SearchCoroutine:
        """An L-BFGS descent from each point. Their final points become candidates."""
        oracle = self.oracle
        runner = oracle.begin(QuasiNewton(), points)
        stepper = runner.stepper
        try:
            while stepper.step < 200 + 20 * oracle.dim:
                oracle.advance(runner, 10 + stepper.step // 4)
                values, idle = map(stepper.swarm.read, (VALUE, stepper.kernels.state["idle"]))
                busy = idle < _IDLE_STEPS
                if busy.mean() < 0.1 and not busy[values.argmin()]:
                    break
                yield
        finally:
            fields = stepper.kernels.x, VALUE, stepper.kernels.state["idle"]
            for x, value, idle in zip(*map(stepper.swarm.read, fields), strict=True):
                self.add(x, value, method, cut_short=idle < _IDLE_STEPS / 2)
        yield

    def descend_roughly(
        self, points: np.ndarray, rivals: np.ndarray, accuracy: float, relaxed: bool = False
    ) -> Generator[None, None, tuple[np.ndarray, np.ndarray]]:
        """L-BFGS descents that stop once most are within `accuracy`, or far above their rivals."""
        runner = self.oracle.begin(QuasiNewton(), points, relaxed=relaxed)
        stepper, values = runner.stepper, np.full(len(points), np.inf)
        while stepper.step < 200 + 20 * self.oracle.dim:
            self.oracle.advance(runner, 10 + stepper.step // 8)
            before, values = (
                values,
                np.nan_to_num(stepper.swarm.read(VALUE), nan=np.inf, posinf=np.inf),
            )
            with np.errstate(all="ignore"):
                busy = before - values > np.fmax(accuracy, 0.02 * (values - rivals))
            yield
            if busy.mean() < 0.2 and not busy[values.argmin()]:
                break
        return np.nan_to_num(stepper.swarm.read(stepper.kernels.x)), values

    def sample_size(self) -> int:
        """How many random points are evaluated in a box, to find f's spread."""
        count = min(2 * self.oracle.dim + 4, 40) if self.oracle.black_box else SWARM
        return max(int(min(count, self.budget.left // 16)), 1)

    def _swarm_size(self, restart: int, steps: int) -> int:
        """How many particles a batch gets, so that `steps` steps of each fit in the budget."""
        most = max(2**18 // self.oracle.dim, SWARM)
        return max(int(min(SWARM * 2 ** min(restart, 4), most, self.budget.left // steps)), 1)

    def _is_outdone(self, stepper: Stepper) -> bool:
        """Whether a population has converged to values well above the best so far."""
        values = np.sort(np.minimum(stepper.swarm.read(VALUE), 1e300))
        spread = values[len(values) * 3 // 4] - values[0]
        return bool(stepper.step > 10 and 0 < 1000 * spread < values[0] - self.budget.best)

    def _leader(self, stepper: Stepper) -> tuple[np.ndarray, float]:
        """The position and the value of a population's best particle."""
        values = np.nan_to_num(stepper.swarm.read(VALUE), nan=np.inf, posinf=np.inf)
        best = int(values.argmin())
        return stepper.swarm.read(stepper.kernels.x, best, 1)[0], float(values[best])


def spread_of(values: np.ndarray) -> float:
    """The range of the lowest quarter of the finite values, or failing that any positive scale."""
    if not (finite := np.sort(values[np.isfinite(values)])).size:
        return 1.0
    gaps = finite[[len(finite) // 4, -1]] - finite[0]
    return float(min(gaps[0] or gaps[1] or abs(finite[0]) or 1.0, 1e300))
