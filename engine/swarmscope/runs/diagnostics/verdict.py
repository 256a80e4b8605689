"""Decides whether a sampler's swarm is a sample of its target, and says on what grounds."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from swarmscope.algorithms.core.blas import one_blas_thread_for
from swarmscope.analysis import convergence
from swarmscope.analysis.barriers import separated, trapped
from swarmscope.graph.node import Node, toposort
from swarmscope.graph.operations import COMPARISONS
from swarmscope.runs.diagnostics.chains import Chains
from swarmscope.runs.diagnostics.evidence import Evidence, SwarmSnapshot
from swarmscope.runs.lazy import LazyStats

_FEWEST_PARTICLES = 32
# The most that each statistic may be, beyond its sampling error.
_DRIFT, _CORRELATION, _STEIN, _KL = 0.08, 0.25, 0.1, 0.003
_MOMENT = 0.05
_R_HAT, _SHORT_R_HAT = 1.2, 2.0
"""The most that R-hat may be. That of the tracked chains also grows as they get shorter, so up to
the second figure the whole swarm's takes its place."""
_DIVERGENT = 0.03
"""The share of paths that may diverge."""
_PRECISE_KL = 0.02
"""The highest floor of a KL that is conclusive."""
_STRANDED = 30
"""A stranded particle is so many times T, and the values' interquartile range, above the rest."""
_GRADIENT_WORK, _GRADIENT_POINTS = 5_000_000, 2048
"""The most scalar operations and points of a gradient that the particles do not hold."""
_BARRIER_DRAWS, _BARRIER_WORK, _MOST_BASINS = 16, 20_000, 8
_LONGER, _UNMIXED = "Run for longer.", "the particles have not mixed between basins"


class Verdict(NamedTuple):
    """Whether a swarm has converged, and a message with the grounds. None for a search."""

    converged: bool | None
    message: str | None
    r_hat: float | None = None
    """The whole swarm's, where it has taken the place of the tracked chains'."""


NO_VERDICT = Verdict(None, None)


def judge(evidence: Evidence, chains: Chains | None, statistics: LazyStats) -> Verdict:
    """Put the evidence to each test in turn. The first that fails gives the message."""
    if evidence.fault:
        return Verdict(False, f"Not converged. {evidence.fault}")
    tests = _Tests(evidence, chains, statistics)
    with np.errstate(all="ignore"):
        failure = next(tests.failures(), None)
    if failure:
        cap = f" at its cap of {evidence.now.step:,} steps" if evidence.capped else ""
        return Verdict(False, f"Not converged{cap}: {failure}")
    *others, last = tests.passed
    short = " The tracked chains are too short to use by themselves." if tests.r_hat else ""
    return Verdict(True, f"Converged: {', '.join(others)} and {last}.{short}", tests.r_hat)


class _Tests:
    """The tests of one verdict. Each yields a sentence if it fails, or may add to `passed`."""

    def __init__(self, evidence: Evidence, chains: Chains | None, statistics: LazyStats) -> None:
        self._evidence, self._chains, self._statistics = evidence, chains, statistics
        self._now, self._energy = evidence.now, evidence.scale.energy
        self._kl_floor = evidence.kl_floor or self._rough_floor(evidence.particles)
        self.passed: list[str] = []
        self.r_hat: float | None = None

    def failures(self) -> Iterator[str]:
        """Yield the first failure, if there is one. Later tests rely on the earlier ones."""
        evidence = self._evidence
        if evidence.warm_up_end is None:
            yield "it is still warming up."
        if (count := evidence.particles) < _FEWEST_PARTICLES:
            yield f"the swarm is too small to tell. Use at least {_FEWEST_PARTICLES} particles."
        if lost := count - evidence.totals.finite:
            what = "the density is 0" if self._energy.region else "f is not finite"
            advice = "in the feasible region" if self._energy.region else "where it is"
            yield f"{what} at {lost:,} of the {count:,} particles. Start them {advice}."
        if not (earlier := [each for each in evidence.earlier if np.isfinite(each.value).all()]):
            yield f"it has taken too few steps to tell. {_LONGER}"
        if (still := np.flatnonzero(np.ptp(self._now.x, axis=0) == 0)).size:
            yield f"every particle has the same {evidence.names[still[0]]}. Start them elsewhere."
        yield from self._stranded()
        # A precise KL shows a swarm to be right, even if no particle has mixed.
        if self._kl_is_conclusive():
            yield from self._drift(earlier[-1])
            yield from self._kl()
            yield from self._moments()
            return
        yield from self._unvisited_basin()
        if evidence.algorithm.mixes:
            yield from self._mixing(earlier[0])
        yield from self._drift(earlier[-1])
        yield from self._kl()
        yield from self._moments()
        yield from self._stein()
        yield from self._divergences(earlier[0])
        if len(self.passed) < 2:
            yield "nothing shows that the swarm has the target's spread."

    def _compared(self, before: SwarmSnapshot) -> tuple[np.ndarray, np.ndarray]:
        return convergence.standardised(*(np.vstack([s.x.T, s.value]) for s in (before, self._now)))

    def _drift(self, before: SwarmSnapshot) -> Iterator[str]:
        if (found := convergence.drift(*self._compared(before))).excess > _DRIFT:
            moment, name = self._quantity(found.column)
            yield (
                f"the {moment} of {name} has drifted by {found.size:.2g} deviations since step "
                f"{before.step:,}. {_LONGER}"
            )
        self.passed.append(f"no mean or spread has drifted since step {before.step:,}")

    def _stranded(self) -> Iterator[str]:
        evidence, values = self._evidence, self._now.value.astype(float)
        low, high = np.quantile(values, [0.25, 0.75])
        usual = evidence.temperature + high - low
        count = int((values > high + _STRANDED * usual).sum())
        # The mean is of the whole swarm, so it shows those that the snapshot leaves out.
        rounding = 1e-4 * abs(evidence.totals.mean)
        if count or evidence.totals.mean > values.mean() + usual + rounding:
            yield (
                f"{'one particle is' if count == 1 else 'some particles are'} stranded where f is "
                "far higher than at the rest. Start them nearer, or run for longer."
            )

    def _divergences(self, before: SwarmSnapshot) -> Iterator[str]:
        share = (self._now.divergences - before.divergences) / (self._now.step - before.step)
        diverged = f"{100 * share:.2g}% of the paths diverged"
        if share > _DIVERGENT:
            yield (
                f"{diverged}, so the particles may miss a narrow part of the target, such as a "
                "funnel's neck. Change the variables, or lower the step size."
            )
        if share > _DIVERGENT / 100:
            self.passed.append(f"no more than {diverged}")

    def _mixing(self, before: SwarmSnapshot) -> Iterator[str]:
        found = convergence.autocorrelation(*self._compared(before))
        r_hat = own = 1 / math.sqrt(max(1 - found.size, 1e-12))
        if found.excess > _CORRELATION:
            yield self._trapped() or (
                f"the particles have not mixed in {self._quantity(found.column)[1]}, with a "
                f"correlation of {found.size:.2f} since step {before.step:,}. {_LONGER}"
            )
        if tracked := self._chains and self._chains.convergence.get("r_hat"):
            r_hat = own if own <= _R_HAT < tracked <= _SHORT_R_HAT else tracked
            self.r_hat = None if r_hat == tracked else r_hat
        if r_hat > _R_HAT:
            yield (
                self._trapped() or f"the particles have not mixed: R-hat is {r_hat:.3g}. {_LONGER}"
            )
        self.passed.append(f"the particles have mixed (R-hat {r_hat:.2f})")

    def _trapped(self) -> str | None:
        """A sentence, if the tracked chains show that a barrier is why they have not mixed."""
        evidence, chains, energy = self._evidence, self._chains, self._energy
        if not chains or len(chains.steps) - chains.warm_up < _BARRIER_DRAWS:
            return None
        draws, energies = chains.kept(_BARRIER_DRAWS)
        if energy.black_box or energy.cost > _BARRIER_WORK or not np.isfinite(energies).all():
            return None
        homes = [draws[:, energies.mean(axis=0).argmin()]]
        homes += [evidence.target.peak[None]] if evidence.target else []
        if all(trapped(draws, h, energy, evidence.temperature) < draws.shape[1] / 8 for h in homes):
            return None
        return f"{_UNMIXED}, whose shares may be wrong. {self._hotter}"

    @property
    def _hotter(self) -> str:
        ladder = "hottest_temperature" in self._evidence.algorithm.settings()
        remedy = "use more and hotter rungs" if ladder else "use parallel tempering"
        return f"Raise the temperature, run for longer, or {remedy}."

    def _kl_is_conclusive(self) -> bool:
        kl, target = self._evidence.kl, self._evidence.target
        precise = target and target.verified and self._kl_floor < _PRECISE_KL
        return bool(precise and kl is not None and kl <= self._kl_floor + _KL)

    def _kl(self) -> Iterator[str]:
        name, kl, floor = "KL", self._evidence.kl, self._kl_floor
        if kl is None:
            name, kl = "marginal KL", self._statistics.get("marginal_kl")
            floor = self._statistics.get("marginal_kl_floor") or self._rough_floor(len(self._now.x))
        if kl is None:
            return
        if not kl <= floor + _KL:
            yield (
                f"its {name} from the target is {kl:.2g}, where an exact sample's would be under "
                f"{floor:.2g}. {self._remedy}"
            )
        self.passed.append(f"the {name} of {kl:.2g} is within sampling error")

    def _moments(self) -> Iterator[str]:
        """A tail that is too thin adds little to KL, and may hold much of the variance."""
        if not ((target := self._evidence.target) and target.verified):
            return
        found = convergence.moment_error(self._now.x.astype(float), *target.moments)
        if found.excess > _MOMENT:
            spread, variable = divmod(found.column, self._energy.dim)
            yield (
                f"the {'spread' if spread else 'mean'} of {self._evidence.names[variable]} is "
                f"{found.size:.2g} deviations from the target's. {self._remedy}"
            )

    @staticmethod
    def _rough_floor(particles: int) -> float:
        """The floor of a KL between histograms that have ten particles in each cell."""
        return 0.7 / math.sqrt(particles)

    @property
    def _remedy(self) -> str:
        if self._evidence.algorithm.has_accept_test:
            return _LONGER
        return "Lower the step size, or use a sampler that has no bias, such as MALA."

    def _stein(self) -> Iterator[str]:
        evidence, energy, x = self._evidence, self._energy, self._now.x
        if energy.black_box:
            return
        # The identities fail at a jump in f, or at the edge of its domain.
        broken = evidence.totals.events["not finite"] or _may_jump(energy.graph)
        if broken and evidence.algorithm.has_accept_test:
            return
        if (gradient := evidence.gradient) is None:
            x = x[: min(_GRADIENT_WORK // max(energy.cost, 1), _GRADIENT_POINTS)]
            if len(x) < _FEWEST_PARTICLES:
                return
            gradient = energy.with_gradient(x.astype(float))[1]
        slopes = gradient.astype(float) / evidence.temperature
        sound = np.isfinite(slopes).all(axis=1)
        x, slopes = x[sound].astype(float), slopes[sound]
        with one_blas_thread_for(x.size * energy.dim):
            found = convergence.stein_discrepancy(x, slopes, energy.bounds)
        if found.excess > _STEIN:
            spread, variable = divmod(found.column, energy.dim)
            yield (
                f"the {'spread' if spread else 'mean'} of {evidence.names[variable]} does not "
                f"agree with the gradient of f. {self._remedy}"
            )
        self.passed.append("the swarm agrees with the gradient of f")

    def _unvisited_basin(self) -> Iterator[str]:
        """Yield a sentence if a known point is lower than most particles, and shut off from all."""
        evidence, energy, now = self._evidence, self._energy, self._now
        if energy.black_box:
            return
        points, values = evidence.scale.descents
        low, high = now.x.min(axis=0), now.x.max(axis=0)
        points = points[np.argsort(values)[: np.count_nonzero(values < np.median(now.value))]]
        if evidence.target:
            points = np.vstack([evidence.target.peak, points])
        points = points[((points < low) | (points > high)).any(axis=1)][:_MOST_BASINS]
        if not len(points):
            return
        nearest = [(((now.x - point) / (high - low)) ** 2).sum(axis=1).argmin() for point in points]
        # A line from the best particle may cut a corner, and the nearest may be high on a slope.
        ends = now.x[nearest], now.x[now.value.argmin()]
        shut = np.all([separated(points, end, energy, evidence.temperature) for end in ends], 0)
        if shut.any():
            where = np.array2string(points[shut][0], precision=3, separator=", ", threshold=6)
            yield f"{_UNMIXED}, and none has found the one at {where}. {self._hotter}"

    def _quantity(self, column: int) -> tuple[str, str]:
        """The moment and the variable that a row of `convergence.standardised` tests."""
        names = *self._evidence.names, "f"
        folded, index = divmod(column, len(names))
        return "spread" if folded else "mean", names[index]


@lru_cache(8)
def _may_jump(graph: Node) -> bool:
    """Whether the graph has an operation that could make it discontinuous."""
    return any(
        any(map(_may_jump, node.detail.results))
        if node.op == "loop"
        else node.op in (*COMPARISONS, "floor", "rint")
        for node in toposort([graph])
    )
