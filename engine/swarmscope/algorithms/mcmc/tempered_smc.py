"""Sequential Monte Carlo with adaptive tempering."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmscope.algorithms.core import Census, Objective, Particle, Rule, known, setting
from swarmscope.algorithms.core.metric import LearnedMetric
from swarmscope.algorithms.core.moves import WALK_ACCEPTANCE, metropolis_accept
from swarmscope.algorithms.core.refitting import Generation, HostStage, RefittedAlgorithm
from swarmscope.algorithms.core.resampling import ancestors_of, traced_ancestor
from swarmscope.algorithms.mcmc.metric_estimate import MetricEstimate
from swarmscope.algorithms.mcmc.sampler import temperature_setting
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale

_SAMPLE = 4096
"""The next temperature is chosen from so many particles. Kernels resample a larger swarm."""
_HEAVIEST = 60.0
"""The most by which a particle's log weight may exceed those of the sample."""
_LAST_STAGES = 3
"""Stages of moves that are kept for the target itself."""
_WIDENING = 0.6
"""The least factor on a and β in a stage that widens the swarm. Below ½, the weights of a normal
swarm would have no variance."""


@dataclass(frozen=True, kw_only=True)
class TemperedSMC(RefittedAlgorithm):
    """Sequential Monte Carlo with adaptive tempering, which samples exp(−f/T).

    It carries the swarm from the initial density exp(−R) to the target, through exp(−a·R − β·f).
    Each stage goes as far as the effective sample size allows, then reweights, resamples, and moves
    by a random walk. So it weighs modes correctly even if no particle crosses between them. On
    the way to a remote target, some stages lower both a and β, which widens the swarm.

    Optional settings that are left out are chosen from the problem and the budget.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm.
    temperature : float, optional
        T in the target exp(-f/T).
    effective_share : float, default 0.5
        The effective sample size that each stage keeps, as a share of the particles.
    moves : int, optional
        Steps in each stage.
    deadline : int, optional
        The step at which it goes the rest of the way at once, so as to end at the target.
    """

    title = "Tempered SMC"
    short_name = "smc"
    samples = resamples = begins_again = True
    large_above = _SAMPLE

    temperature: float | None = temperature_setting()
    effective_share: float = setting(
        0.5,
        at_least=0.01,
        at_most=0.99,
        span=(0.05, 0.95),
        scale="linear",
        help="The effective sample size that each stage keeps, as a share of the particles.",
    )
    moves: int | None = setting(kind=int, at_least=1, span=(1, 200), help="Steps in each stage.")
    deadline: int | None = setting(
        kind=int,
        at_least=0,
        span=(10, 1_000_000),
        help="The step at which it goes the rest of the way at once, so as to end at the target.",
    )

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        moves = 10 + 2 * scale.dim if steps is None else min(10 + 2 * scale.dim, steps // 25)
        staged = self.filled(temperature=lambda: scale.temperature, moves=max(moves, 1))
        return staged.filled(deadline=max((steps or 10**6) - _LAST_STAGES * known(staged.moves), 0))

    def temperature_at(self, step: Any) -> Any:
        return self.temperature

    def memory(self, first: Particle) -> dict[str, Any]:
        return {"accepted": 0.0, "reference": 0.0}

    def shared(self, scale: Scale, mean: np.ndarray, std: np.ndarray) -> dict[str, Any]:
        # A start at one point has no density. The first stage spreads it into a normal one.
        std = np.where(std > 0, std, scale.widths / 4)
        metric = MetricEstimate(np.minimum(std, scale.widths / 4), scale.energy.bounds, True)
        return {"a": 1.0, "β": 0.0, "mean": mean, "1/std": 1 / std, "metric": metric, "gain": 1.0}

    def warm_up_end(self, shared: dict[str, Any]) -> int | None:
        return shared.get("end") if self.stage_steps(shared) is None else None

    def step_cap(self, scale: Scale) -> int | None:
        return None if self.temperature == 0 else 1000 * max(scale.dim, 5)

    def update_rule(self, family: str) -> Rule:
        return Rule(
            r"\pi = e^{-aR - \beta f}, <<resample: \ w = \pi_\mathrm{new}/\pi_\mathrm{old}>>",
            r"y = x <<noise: +\,A\,\xi>>",
            r"\alpha = \min(1,\ \pi(y)/\pi(x))",
            legend="x goes to y with probability α. Each stage moves a towards 0 and β towards "
            "1/T, resamples by the weights w, and fits the metric A to the swarm's shape. exp(−R) "
            "is the initial density.",
            T="temperature",
        )

    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        def reference(x: Any) -> Any:
            return np.sum(((x - f.lookup("mean", f.axes)) * f.lookup("1/std", f.axes)) ** 2) / 2

        metric = LearnedMetric(f)
        shift = metric.shift(rng.normal(f.dim))
        f.show.shift("noise", shift)
        f.show.numbers(a=f.lookup("a", 0), β=f.lookup("β", 0))
        there = f.at(metric.reflect(here.x + shift))
        before, after = reference(here.x), reference(there.x)
        log_ratio = f.lookup("a", 0) * (before - after) + f.lookup("β", 0) * (
            here.value - there.value
        )
        moved = metropolis_accept(here, there, log_ratio, 1.0, f, rng)
        accepted = here.memory["accepted"] + (moved.accepted - here.memory["accepted"]) / 4
        return moved.remember(accepted=accepted, reference=np.where(moved.accepted, after, before))

    def stage_steps(self, shared: dict[str, Any]) -> int | None:
        settled = (
            shared["a"] == 0
            and shared["β"] == self._inverse_temperature()
            and shared.get("settled")
        )
        return None if settled else self.moves

    def regroup(self, shared: dict[str, Any], census: Census) -> np.ndarray | None:
        ancestors = self._next_stage(shared, census) if census.elapsed else None
        census.offer(
            **{name: np.array(shared[name], float) for name in ("a", "β", "mean", "1/std")},
            **shared["metric"].arrays(shared["gain"] * 2.4 / math.sqrt(census.dim)),
        )
        return ancestors

    def _next_stage(self, shared: dict[str, Any], census: Census) -> np.ndarray | None:
        """Tune the walk, advance the tempering, and return any ancestors from resampling."""
        excess = census.read("accepted", _SAMPLE).mean() - WALK_ACCEPTANCE
        shared["gain"] = min(max(shared["gain"] * math.exp(3 * excess), 1e-9), 1e3)
        a, beta, goal = shared["a"], shared["β"], min(self._inverse_temperature(), 1e30)
        arrived = a == 0 and beta == goal
        shared["settled"] = arrived and (excess > -0.08 or shared["gain"] == 1e-9)
        shared["end"] = census.step
        if arrived or not (finite := np.isfinite(values := _sampled_values(census))).any():
            return None
        least, reference = values[finite].min(), census.read("reference", len(values))
        # A swarm that began again after the deadline has as long as the first had.
        deadline = known(self.deadline)
        late = census.step - census.elapsed > deadline
        hurry = self.temperature and (census.elapsed if late else census.step) >= deadline
        # Far in the initial density's tail, a stage would move the swarm by only its own width.
        remote = a * np.median(reference[:_SAMPLE]) > census.dim + 4
        a_goal, goal = (_WIDENING * a, _WIDENING * beta) if remote and not hurry else (0.0, goal)
        with np.errstate(all="ignore"):
            rise = (goal - beta) * (values - least) + (a_goal - a) * reference
            rise = np.where(finite, np.minimum(rise, 1e300), np.inf)
        share = 1.0 if hurry else self._next_share(rise[finite][:_SAMPLE])
        shared["a"], shared["β"] = (
            a_goal + (a - a_goal) * (1 - share),
            goal if share == 1 else beta + share * (goal - beta),
        )

        ancestors = ancestors_of(_weights(rise, share), offset := census.rng.random())
        sample = census.read("x", 1024)
        spread = sample[ancestors[ancestors < len(sample)]]
        if len(spread) > 8 and (spread.std(axis=0) > 0).all():
            metric = shared["metric"]
            metric.note_bounds(spread)
            metric.learn_from_moves(offsets := spread - spread.mean(axis=0))
            metric.match_size(offsets)
        if len(values) == self.particles:
            return ancestors
        changes = share * (goal - beta), share * (a_goal - a)
        shared["request"] = np.array([[1, least, *changes, share * rise.min(), offset]])
        return None

    def refit(self, swarm: Generation) -> None:
        """Resample a swarm that is larger than the sample, as `_next_stage` has requested."""
        if not swarm.large:
            return
        table = swarm.table(1, request=np.zeros(6))
        swarm.stages.append(
            HostStage(table, lambda host: {"request": host.shared.pop("request", np.zeros((1, 6)))})
        )
        wanted, least, beta_change, a_change, lowest, offset = table["request"]

        def weight(particles: Any) -> Any:
            value, reference = (swarm.column(n)[particles] for n in ("value", "memory reference"))
            rise = beta_change * (value - least) + a_change * reference
            return np.where(np.isfinite(value), np.exp(np.minimum(lowest - rise, _HEAVIEST)), 0.0)

        ancestor = traced_ancestor(swarm, weight, offset)
        swarm.table().update(ancestor=np.where(wanted > 0, ancestor, swarm.worker))

    def _inverse_temperature(self) -> float:
        return 1 / self.temperature if self.temperature else math.inf

    def _next_share(self, rise: np.ndarray) -> float:
        """The share of the way to the target at which the effective sample size is as asked."""

        def keeps(share: float) -> bool:
            weights = _weights(rise, share)
            return weights.sum() ** 2 >= self.effective_share * len(rise) * (weights @ weights)

        if keeps(1.0):
            return 1.0
        low, high = -700.0, 0.0
        while high - low > 0.02:
            middle = (low + high) / 2
            low, high = (middle, high) if keeps(math.exp(middle)) else (low, middle)
        return math.exp(low)


def _sampled_values(census: Census) -> np.ndarray:
    """The values of the first particles; or of all, if few of those are finite."""
    values = census.read("value", _SAMPLE)
    return values if 4 * np.isfinite(values).sum() > len(values) else census.read("value")


def _weights(rise: np.ndarray, share: float) -> np.ndarray:
    """The importance weights exp(−share·rise), scaled so that the largest is 1."""
    return np.exp(share * (rise.min() - rise))
