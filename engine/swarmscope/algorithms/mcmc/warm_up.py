"""A sampler's warm-up on the host: it learns the metric, rescues particles, and decides the end."""

import math
from typing import NamedTuple

import numpy as np

from swarmscope.algorithms.core import Census
from swarmscope.algorithms.mcmc.metric_estimate import MetricEstimate

_SAMPLE, _SAMPLE_NUMBERS = 1024, 200_000
"""The swarm is judged by at most so many particles, and so many coordinates."""
_ENOUGH_GRADIENTS = 256
"""So many give the scales to a few percent, and show whether there are correlations."""
_CALM_CHANGE, _CALM_GROWTH = 0.5, 0.43
"""After less change in the metric, the next stage lasts this share of the warm-up so far."""
_FEWEST_MOVES, _FEWEST_MOVING = 16, 0.5
_CATCH_UP = 5
"""A particle is not stranded if its descent would reach the others within so many stages."""


class WarmUpPlan(NamedTuple):
    """What a warm-up needs to know of its sampler."""

    most_steps: int
    temperature: float
    metric: str
    """"dense", "diagonal", or "none" to tune only the step size."""
    uses_gradient: bool
    stage: int
    """The steps between the first updates of the metric."""
    tuning: int
    """The fewest steps in which the step size is tuned for the final metric."""
    best_step: float
    """The best length of a move on a standard normal target."""
    given_step: float
    """The length of a move that the settings give, with no metric and a gain of 1."""
    gain_power: float
    """A move's length goes as the gain to this power."""


class _Snapshot(NamedTuple):
    x: np.ndarray
    gradient: np.ndarray | None
    """Of the first particles, or of all."""
    value: np.ndarray


class WarmUp:
    """The state of a warm-up, which begins again whenever the settings or the function change.

    It has two phases. In the first, each stage updates the metric and replaces stranded particles,
    until the swarm's moments have stopped changing. In the second, the metric is fixed, and each
    particle's step size is tuned ever more gently. Afterwards nothing changes, so every particle is
    an exact Markov chain.
    """

    def __init__(self, widths: np.ndarray, bounds: np.ndarray) -> None:
        self._widths, self._bounds = widths, bounds
        self._estimate: MetricEstimate | None = None
        self._learned, self._boost = "none", 1.0
        self.plan: WarmUpPlan | None = None
        self.pooling = 3.0
        """After warm-up, the gains within this factor of their median are replaced by it."""
        self.stranded_above = 2.0 * len(widths) + 15
        """How far above the swarm's lower quartile a stranded particle's f/T is."""
        self.due: int | None = 1
        """The value of `Census.elapsed` at which `advance` is next needed, or None for never."""
        self.end: int | None = None
        """The step at which the warm-up ended."""

    def begin(self, plan: WarmUpPlan, census: Census) -> np.ndarray | None:
        """Start again from the swarm as it is, and return any ancestors, as `advance` does."""
        self.plan, self.end, self._start = plan, None, census.step
        self._last: _Snapshot | None = None
        self._moves: list[np.ndarray] = []
        """The ends of the latest moves, the moves, and any changes in the gradient over them."""
        self._earlier: list[tuple[int, np.ndarray, np.ndarray, np.ndarray]] = []
        """The age, x, f and the metric's scales at some stages."""
        self._gain = 1.0
        self._learning = plan.metric != "none" and plan.most_steps > 0
        self._end, self._tuning = plan.most_steps, plan.most_steps
        fresh = self._estimate is None or plan.metric != self._learned
        if fresh:
            scales = self._widths / self._widths.min() if self._learning else np.ones(census.dim)
            self._estimate = MetricEstimate(
                scales * plan.given_step / plan.best_step, self._bounds, plan.metric == "dense"
            )
            self._learned, self._boost = plan.metric, 1.0
        self._offer(census, pooled=None)
        if self._learning:
            self._tuning = min(plan.tuning, plan.most_steps // 3)
        return self.advance(census, fresh)

    def advance(self, census: Census, first: bool = False) -> np.ndarray | None:
        """Do what is due. Returns the particle that each one is to copy, if any is stranded."""
        assert self.plan
        plan, age, ancestors = self.plan, census.step - self._start, None
        if age >= self._end:
            self.end, self.due = census.step, None
            pools = plan.metric != "none" and age and "gain" in census.names
            self._offer(census, _median(census.read("gain", _SAMPLE)) if pools else None)
            return None
        steps = self._end - age
        if self._learning:
            with np.errstate(all="ignore"):
                stranded, change, settled = self._learn(census, age, first)
                steps = min(self._stage(age, change), steps - self._tuning)
                ancestors = self._rescue(census, stranded, settled or steps <= 0)
            if settled or steps <= 0:
                self._learning = False
                steps = self._tuning = min(max(plan.tuning, age // 4), self._end - age)
                self._end = age + steps
        self.due = census.elapsed + steps
        self._offer(census, pooled=None)
        return ancestors

    def start_from(self, root: np.ndarray) -> None:
        """Begin with this square root of the target's covariance as the dense metric."""
        self._estimate, self._learned = MetricEstimate.of_root(root, self._bounds), "dense"

    def step_length(self, gain: float) -> float:
        """The length of a move at that gain, in the learned standard deviations."""
        assert self.plan
        return self._boost * self.plan.best_step * gain**self.plan.gain_power

    def _stage(self, age: int, change: float) -> int:
        """The steps until the next update.

        Gradients give the whole metric at once, so while it holds, updates grow ever rarer.
        """
        assert self.plan
        steps = self.plan.stage * (1 + age // (12 * self.plan.stage))
        is_calm = self.plan.uses_gradient and change < _CALM_CHANGE
        return max(steps, math.ceil(_CALM_GROWTH * age)) if is_calm else steps

    def _learn(self, census: Census, age: int, first: bool) -> tuple[np.ndarray, float, bool]:
        """Update the metric from a sample of the swarm.

        Returns which of the sample are stranded, how much the metric changed, and whether the swarm
        has settled.
        """
        assert self.plan and self._estimate
        count = min(_SAMPLE, max(_SAMPLE_NUMBERS // census.dim, 64))
        learners = min(count, self._fewest_kept) if self._estimate.is_diagonal else count
        learners = min(count, max(learners, _ENOUGH_GRADIENTS))
        gradient = census.read("gradient", learners) if self.plan.uses_gradient else None
        now = _Snapshot(census.read("x", count), gradient, census.read("value", count))
        stranded = self._stranded(now.value)
        sound = ~stranded & np.isfinite(now.value)
        change = math.inf
        if self._last:
            before = self._estimate.scales.copy()
            change = self._update(self._last, now, sound)
            if "gain" in census.names:
                stuck = change == math.inf and bool((now.x == self._last.x).all())
                shrunk = (before / self._estimate.scales).max() if gradient is not None else 1.0
                self._assist(_median(census.read("gain", count)), stuck, shrunk)
        elif first and gradient is not None:
            # Before any move, pairs of particles serve.
            order = np.arange(len(gradient)) - 1
            order[0] += len(gradient)
            others = _Snapshot(now.x[order], gradient[order], now.value[order])
            self._update(others, now, sound)
            self._moves = []
        self._last = now
        self._earlier.append((age, now.x, now.value, self._estimate.scales.copy()))
        share = 0.7 if self.plan.uses_gradient else 0.5
        while len(self._earlier) > 1 and self._earlier[1][0] <= share * age:
            del self._earlier[0]
        if np.count_nonzero(stranded) >= 0.01 * len(stranded):
            change = math.inf
        return stranded, change, change < 1.0 and self._has_settled(age, now, sound)

    @property
    def _fewest_kept(self) -> int:
        """How many changes in the gradient serve at once, if the swarm has fewer at each stage."""
        assert self._estimate
        most = _SAMPLE if self._estimate.may_correlate else _ENOUGH_GRADIENTS
        return max(min(3 * len(self._widths), most), _FEWEST_MOVES)

    def _rescue(self, census: Census, stranded: np.ndarray, last_chance: bool) -> np.ndarray | None:
        """The particle that each is to copy, given which of the sample are `stranded`.

        The rest of the swarm is read only if some are, if none is finite, or at the last chance.
        """
        assert self._last
        sample, count = self._last, len(stranded)
        if not (last_chance or stranded.any()) and np.isfinite(sample.value).any():
            return None
        values = census.read("value")
        highest = self._highest(sample.value) if last_chance else np.inf
        rest = ~(values[count:] < np.fmin.reduce(sample.value[stranded], initial=highest))
        stranded = np.concatenate([stranded, rest])
        donors = np.flatnonzero(~stranded & np.isfinite(values))
        stranded |= ~np.isfinite(values)
        if not (stranded.any() and len(donors)):
            return None
        ancestors = np.arange(len(values))
        ancestors[stranded] = census.rng.choice(donors, stranded.sum())
        # The sample's earlier states go with the copies, so those are made within the sample.
        if len(own := donors[donors < count]):
            ancestors[:count][stranded[:count]] = census.rng.choice(own, stranded[:count].sum())
            rows = ancestors[:count]
            self._earlier = [(t, x[rows], f[rows], scales) for t, x, f, scales in self._earlier]
            if (slopes := sample.gradient) is not None:
                # A copy of a particle whose gradient was not read has none to learn from.
                slopes = np.vstack([slopes, np.full(census.dim, np.nan)])
                slopes = slopes[np.minimum(rows[: len(slopes) - 1], len(slopes) - 1)]
            self._last = _Snapshot(sample.x[rows], slopes, sample.value[rows])
        return ancestors

    def _assist(self, gain: float, stuck: bool, shrunk: float) -> None:
        """Change the length of all moves where the gains, which adapt gradually, would lag."""
        assert self.plan
        if stuck and gain < self._gain:
            self._boost /= 10
        elif shrunk > 2:
            # The gains had fallen to make up for too long a metric.
            self._boost *= min(max(0.5 * self.plan.best_step / self.step_length(gain), 1), shrunk)
        self._gain = gain

    def _stranded(self, values: np.ndarray) -> np.ndarray:
        """Which particles are far above the swarm's lower quartile, and are not catching up."""
        finite = np.isfinite(values)
        if not finite.any() or not self._last:
            return ~finite & finite.any()
        assert self.plan
        excess = values - _lower_quartile(values)
        high = excess > self.stranded_above * self.plan.temperature
        return ~finite | (high & (excess > _CATCH_UP * (self._last.value - values)))

    def _highest(self, values: np.ndarray) -> float:
        """The highest value that a draw from the target would have, if most of these are draws."""
        assert self.plan
        return _lower_quartile(values) + self.stranded_above * self.plan.temperature

    def _update(self, last: _Snapshot, now: _Snapshot, sound: np.ndarray) -> float:
        """Learn from the sound particles' moves. Returns how much the metric changed.

        Under 1 is little. It is infinite if most particles did not move.
        """
        assert self.plan and self._estimate
        count = min(len(each.x if each.gradient is None else each.gradient) for each in (last, now))
        x = now.x[:count]
        parts = [x, moves := x - last.x[:count]]
        if now.gradient is not None and last.gradient is not None:
            parts.append((now.gradient[:count] - last.gradient[:count]) / self.plan.temperature)
        sound = sound[:count] & moves.any(axis=1) & np.isfinite(last.value[:count])
        for each in parts[1:]:
            sound &= np.isfinite(each).all(axis=1)
        fresh = np.count_nonzero(sound)
        parts = parts if fresh == count else [each[sound] for each in parts]
        # Changes in the gradient are exact, so older ones serve until they span every direction.
        older = self._fewest_kept - fresh if now.gradient is not None else _FEWEST_MOVES
        if self._moves and older > 0:
            parts = [np.vstack([a[-older:], b]) for a, b in zip(self._moves, parts, strict=True)]
        self._moves, moving = parts, fresh > _FEWEST_MOVING * count
        x, moves, *changes = parts
        if len(x) < _FEWEST_MOVES or not fresh:
            return 0.0 if moving else math.inf
        noise = math.sqrt(x.shape[1] / len(x))
        if changes:
            points = np.vstack([x, x - moves])
            change = self._estimate.learn_from_gradients(moves, changes[0], points)
            change /= 1 + 3 * noise
        else:
            change = self._estimate.learn_from_moves(self._estimate.unexplained(moves, x - moves))
            change, self._moves = 5 * change / (1 + 6 * noise), []
        self._estimate.note_bounds(x)
        return change if moving else math.inf

    def _has_settled(self, age: int, now: _Snapshot, sound: np.ndarray) -> bool:
        """Whether the metric, x, f and their distances from the mean have stopped drifting.

        Each particle is compared with itself, so a slow drift shows however wide the swarm is.
        """
        assert self.plan and self._estimate
        _, x, value, scales = self._earlier[0]
        if age < 4 * self.plan.stage or np.ptp(np.log(self._estimate.scales / scales)) > 1:
            return False
        sound = sound & np.isfinite(value)
        if (count := np.count_nonzero(sound)) < _FEWEST_MOVES:
            return False
        tolerance = 0.05 + (1.5 + math.sqrt(2 * math.log(2 * len(scales) + 2))) / math.sqrt(count)
        rows = slice(None) if count == len(sound) else sound
        value, latest = value[rows, None], now.value[rows, None]
        # One huge fall would hide the others' in a mean square, so f's signs are tested too.
        return (
            _is_steady(np.sign(latest - value), tolerance)
            and not _drifts(value, latest, tolerance)
            and not _drifts(x[rows], now.x[rows], tolerance)
        )

    def _offer(self, census: Census, pooled: float | None) -> None:
        assert self.plan and self._estimate
        band = [pooled / self.pooling, pooled, pooled * self.pooling] if pooled else [0.0, 0.0, 0.0]
        census.offer(
            **self._estimate.arrays(self._boost * self.plan.best_step / self.plan.given_step),
            **{"warm-up": np.array([self._end, self._tuning, *band, self._learning], float)},
        )


def _lower_quartile(values: np.ndarray) -> float:
    """That of the finite values, or infinity."""
    finite = values[np.isfinite(values)]
    return np.partition(finite, len(finite) // 4)[len(finite) // 4] if len(finite) else math.inf


def _median(values: np.ndarray) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _drifts(before: np.ndarray, after: np.ndarray, tolerance: float) -> bool:
    """Whether a column, or its distance from the mean, has changed more one way than the other."""
    if not _is_steady(after - before, tolerance):
        return True
    middle = np.einsum("ij->j", after) / len(after)
    return not _is_steady(abs(after - middle) - abs(before - middle), tolerance)


def _is_steady(changes: np.ndarray, tolerance: float) -> bool:
    """Whether each column's mean is within that share of its root mean square."""
    squares = np.einsum("ij,ij->j", changes, changes)
    return bool((np.einsum("ij->j", changes) ** 2 <= tolerance**2 * len(changes) * squares).all())
