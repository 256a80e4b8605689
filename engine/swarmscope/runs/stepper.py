"""`Stepper`: one algorithm's swarm on a device, with its kernels and their arguments."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.algorithms.core.constraints import constraint_arguments
from swarmscope.algorithms.core.fields import ANCESTOR, VALUE
from swarmscope.algorithms.core.kernels import kernels, resampling, setting_arguments, traced_refit
from swarmscope.algorithms.core.objective import ERA
from swarmscope.backends.devices import open_backend
from swarmscope.backends.emitter import LANES
from swarmscope.backends.swarm import Swarm
from swarmscope.errors import SwarmscopeError
from swarmscope.graph.kernel import Kernel
from swarmscope.problems.energy import energy_of
from swarmscope.problems.region import infeasible_level
from swarmscope.runs.census import SwarmCensus
from swarmscope.runs.counter import EvaluationCounter
from swarmscope.runs.device_init import placed_on_device
from swarmscope.runs.evaluate import scale_of
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.refitter import Refitter

_SAMPLE = 1024
_IDLE_REPEATS = 2000
_CHUNK = 2**20
"""Numbers moved to or from the device at a time."""


class Stepper:
    """Holds a run's swarm, launches its kernels, and counts its steps and evaluations.

    `asked` is the algorithm as it was given, and `algorithm` has every setting filled in. An energy
    is a value of f with the sign that makes lower better. A `Runner` decides when to step.
    """

    def __init__(self, plan: RunPlan) -> None:
        """Compile the kernels. Nothing is evaluated until `begin`."""
        self.plan = plan
        self.problem, self.scale = plan.problem, plan.scale
        self.asked = self.algorithm = plan.algorithm
        self.horizon = plan.expected_steps
        """The length of run that settings such as a cooling rate are fitted to, if it has one."""
        if self.horizon is None and plan.energy.space.discrete:
            self.horizon = plan.default_steps
        self.last_step, self._limit = plan.steps, plan.limit
        """The step at which the run reaches its limit, if that is known yet."""
        self.notes = plan.notes
        self.function = plan.function
        self.kernels = plan.kernels
        self.step = 0
        self.seconds = 0.0
        """The time in the algorithm's own kernels, up to the latest `wait`."""
        self._queued_since: float | None = None
        self._waits = (0, 0.0), (0, 0.0)
        """The step and the seconds at each of the last two waits."""
        self._evaluations_before = self.changed_at = 0
        self._began_at: int | None = None
        self._counter: EvaluationCounter | None = None
        self._period_end = 2**62
        self.rngs: list[np.random.Generator] = []
        self.shared: list[dict[str, Any]] = []
        """For each repeat, the generator of its host code, and its algorithm's shared state."""
        backend = open_backend(plan.device, plan.precision)
        black_box = self._call if plan.black_box else None
        self.swarm = Swarm(backend, plan.particles, black_box, len(plan.seeds))
        self.swarm.compile(self.kernels.begin)
        dim, discrete = plan.energy.dim, plan.energy.space.discrete
        refit = traced_refit(plan.algorithm, dim, plan.particles, plan.repeated, discrete)
        self.refitter = Refitter(self.swarm, refit) if refit else None
        if plan.steps != 0:
            self.swarm.compile(self.kernels.step)
            if not refit:
                plan.algorithm.prepare(plan.scale)
            if plan.algorithm.resamples:
                self.swarm.compile(self._resampling)

    @property
    def evaluations(self) -> int:
        """The first repeat's evaluations of f so far."""
        return self._evaluations_later()()

    def _evaluations_later(self) -> Callable[[], int]:
        before = self._evaluations_before
        if self.plan.black_box:
            return partial(int, before + self.function.calls)
        if self._began_at is None:
            return int
        made = self.algorithm.first_evaluations * self.plan.particles
        if self._counter:
            totals = self._counter.totals_later()
            return lambda: before + made + int(totals()[0])
        cost = partial(self.kernels.evaluations, self.algorithm)
        made += (cost(self.step) - cost(self._began_at)) * self.plan.particles
        return partial(int, before + min(made, self.plan.most_evaluations))

    @property
    def clocks(self) -> dict[str, Any]:
        """The `step`, the `evaluations` and the `seconds` so far, by name."""
        return {"step": self.step, "evaluations": self.evaluations, "seconds": self.seconds}

    def clocks_later(self) -> Callable[[], dict[str, Any]]:
        """The `clocks` once the queued steps are done. Call the result after the next `wait`."""
        step, evaluations = self.step, self._evaluations_later()

        def clocks() -> dict[str, Any]:
            # The steps that were waited for together count as equally long.
            (first, before), (last, after) = self._waits
            seconds = after - (after - before) * (last - step) / max(last - first, 1)
            return {"step": step, "evaluations": evaluations(), "seconds": seconds}

        return clocks

    @property
    def elapsed(self) -> int:
        """Steps since the start, or since the function last changed."""
        return self.step - (self._began_at or 0)

    @property
    def finished(self) -> bool:
        """Whether the algorithm has come to its own end, as an exhaustive search does."""
        return self.elapsed == self.plan.length

    @property
    def stop_reason(self) -> str | None:
        """The limit on steps or evaluations that has been reached, or "finished", or None."""
        if self.finished:
            return "finished"
        return self._limit if self.last_step is not None and self.step >= self.last_step else None

    @property
    def share_done(self) -> float:
        """The progress towards the limit on steps or evaluations. It can pass 1."""
        share = self.step / min(self.last_step or math.inf, self.plan.length or math.inf)
        if self._counter and (budget := self.plan.options.max_evaluations):
            return max(share, self.evaluations / budget)
        return share

    @property
    def precision(self) -> str:
        """The precision in use. A race may have changed the plan's to float64."""
        return self.swarm.backend.real.name

    @property
    def ceiling(self) -> float:
        """Energies from this up are not f's: they rank a search's infeasible points."""
        ranks = self.scale.region and not self.algorithm.samples
        return 0.9 * infeasible_level(self.swarm.backend.real) if ranks else math.inf

    def reported(self, energies: np.ndarray) -> np.ndarray:
        """The energies, with inf for any from the `ceiling` up."""
        return reported(energies, self.ceiling)

    @property
    def temperature(self) -> float:
        return float(self.algorithm.temperature_at(self.step))

    @property
    def warm_up_end(self) -> int | None:
        """The step at which the first repeat stopped adapting, or None if it has not yet."""
        return self.algorithm.warm_up_end(self.shared[0]) if self.shared else None

    def begin(self) -> None:
        """Place the particles, evaluate them, and choose the settings that were left out."""
        plan, swarm = self.plan, self.swarm
        self.step, self.seconds = 0, 0.0
        self.last_step, self._limit = plan.steps, plan.limit
        swarm.set({"widths": self.scale.widths})
        swarm.set({"corner": self.scale.box[:, 0], "particles": plan.particles})
        self._scatter()
        closed = np.isfinite(plan.energy.bounds).all(axis=1)
        swarm.set({"reach": np.where(closed, np.inf, self.scale.divergence_limit)})
        try:
            self._evaluate()
        finally:
            if plan.black_box:
                self.scale = self.scale.with_values(self.reported(swarm.read(VALUE, 0, _SAMPLE)))
            self.adjust(self.asked)
        self._start_period()

    def advance(self, steps: int) -> None:
        """Take that many steps, or fewer if the algorithm finishes or its evaluations run out.

        Only a budget whose evaluations are counted during the run is enforced here.
        """
        self.queue(steps)
        self.wait()

    def wait(self) -> None:
        """Wait for the queued steps, and add their time to `seconds`."""
        self.swarm.backend.wait()
        if self._queued_since is not None:
            self.seconds += time.perf_counter() - self._queued_since
            self._queued_since, self._waits = None, (self._waits[1], (self.step, self.seconds))

    def queue(self, steps: int) -> None:
        """Like `advance`, but the device may not have taken the steps until it is next read."""
        self._queued_since = self._queued_since or time.perf_counter()
        if self.plan.length is not None:
            steps = min(steps, self.plan.length - self.elapsed)
        end = self.step + steps
        while self.step < end:
            step = self.step % ERA
            steps = min(end - self.step, self._period_end - self.step, ERA - step)
            if not step:
                self._set_clock()
            if (stage := self._stage_steps()) and not self.elapsed % stage:
                self._regroup()
                stage = self._stage_steps()
            if stage:
                steps = min(steps, stage - self.elapsed % stage)
            if self.refitter and not self.algorithm.resamples:
                steps = self.refitter.run(self.kernels.step, step, steps, self.rngs, self.shared)
            else:
                self.swarm.run(self.kernels.step, step, steps)
            self.step += steps
            if self.step == self._period_end:
                self._start_period()
                if self.step == self.last_step:
                    break
        self._use_saved_calls()

    def adjust(self, algorithm: Algorithm, retune: bool = True) -> None:
        """Change the settings from the next step on. With `retune`, any warm-up begins again."""
        if algorithm is not self.asked:
            old, new = (self.kernels.evaluations(each, 64) for each in (self.asked, algorithm))
            if new != old:
                self._move_limit(algorithm)
        self.asked, spent = algorithm, self.evaluations
        self.kernels = kernels(algorithm, self.plan.energy, self.plan.repeated, self.scale.guide)
        self.algorithm = self.fitted(self.horizon)
        # The steps so far cost what they did, even if the next ones cost more.
        self._evaluations_before += spent - self.evaluations
        self.swarm.set(setting_arguments(self.algorithm))
        if retune:
            self.changed_at = self.step
        self._set_clock()

    def fitted(self, steps: int | None) -> Algorithm:
        """The algorithm with its unset settings chosen for a run of that many steps."""
        return replace(self.asked, particles=self.plan.particles).fitted(self.scale, steps)

    def bests(self, each: np.ndarray | None = None) -> np.ndarray:
        """Each repeat's lowest energy so far, or from copies of `each` particle's."""
        each = self.swarm.read_repeats(self.kernels.best) if each is None else each
        if self.plan.black_box:
            return np.full(each.shape[:-1], self.function.best_energy)
        return self.reported(np.fmin.reduce(each, axis=-1, initial=np.inf))

    def leader(self, repeat: int = 0) -> tuple[int, float]:
        """The particle that has a repeat's lowest energy so far, and that energy."""
        bests = self.swarm.read(self.kernels.best, repeat=repeat)
        leader = int(np.fmin(bests, np.inf).argmin())
        return leader, float(bests[leader])

    def best_point(self, particle: int, repeat: int = 0) -> np.ndarray:
        """The best point that one particle has evaluated."""
        x = self.kernels.best_point(lambda part: self.swarm.read(part, particle, 1, repeat=repeat))
        return self.problem.space.embed(x)[0]

    def steps_within(self, seconds: float) -> int:
        """How many steps take about that long, at the pace so far; at least one."""
        return max(int(min(seconds * self.step / max(self.seconds, 1e-9), 2**62)), 1)

    def published(self) -> dict[str, Any]:
        """The state that the algorithm shows in a frame."""
        return self.algorithm.published(self.shared[0], SwarmCensus(self))

    def set_params(self, params: Mapping[str, float]) -> None:
        """Change the function. Every particle is evaluated again, and the best is forgotten."""
        plan = self.plan
        self.problem = self.problem.with_params(**params)
        self._evaluations_before, self.function = self.evaluations, self.problem.function()
        if not plan.black_box or self.scale.region:
            self.scale = scale_of(energy_of(self.problem), plan.start).with_guide(self.scale.guide)
        if self.asked.begins_again:
            self._scatter()
        self._evaluate()
        self.adjust(self.asked)
        self._move_limit(self.asked)

    def chunks(self) -> list[tuple[int, int]]:
        """Divide the swarm into pieces that are small enough to copy: (first particle, count)."""
        particles = self.plan.particles
        size = max(_CHUNK // self.problem.dim // LANES, 1) * LANES
        return [(first, min(size, particles - first)) for first in range(0, particles, size)]

    def _move_limit(self, algorithm: Algorithm) -> None:
        """Work out the last step again, for the rest of the budget at that algorithm's cost."""
        if self._counter:
            self._start_period()
        elif budget := self.plan.options.max_evaluations:
            left = max(budget - self.evaluations, 0)
            self.last_step, self._limit = self.plan.step_limit(algorithm, self.step, left)

    def _use_saved_calls(self) -> None:
        """Go on past the budget's last step with the calls that known values have saved.

        A swarm that has long wanted no other values has finished.
        """
        cache = self.function.cache
        if not (cache and self.step == self.last_step and self._limit == "max_evaluations"):
            return
        if self._is_idle():
            self._limit = "finished"
        elif cache.repeats and not self._counter:
            self._move_limit(self.asked)

    def _is_idle(self) -> bool:
        """Whether a black box has long been asked only for values that are known."""
        cache = self.function.cache
        return bool(cache and cache.repeats_in_a_row > _IDLE_REPEATS + 20 * self.plan.particles)

    def _start_period(self) -> None:
        """Share out the evaluations left in the budget. A race resumed past its limit has none."""
        if not self._counter:
            return
        budget = None if self.stop_reason else self.plan.options.max_evaluations
        left = 0 if budget and self._is_idle() else (budget or math.inf) - self.evaluations
        if not (steps := self._counter.start_period(left)):
            self.last_step = self.step
            self._limit = "finished" if self._counter.idle else "max_evaluations"
            steps = self._counter.start_period(math.inf)
        self._period_end = self.step + steps

    def _evaluate(self) -> None:
        if self.kernels.counted:
            self._counter = EvaluationCounter(self.swarm)
        self.swarm.set({node.detail: value for node, value in self.scale.energy.arguments})
        if region := self.scale.region:
            self.swarm.set(constraint_arguments(region, self.swarm.backend.real))
            # The points that were tried before the run need not be feasible.
            self.function.best_energy, self.function.best_x = math.inf, None
        self._queued_since, self._began_at = time.perf_counter(), self.step
        self.swarm.run(self.kernels.begin)
        self.wait()

    def _scatter(self) -> None:
        """Put the particles at the start, with nothing remembered on the host."""
        plan = self.plan
        low, high = _inside(plan.energy.bounds, self.swarm.backend.real)
        self.swarm.set({"low": low, "high": high})
        starts, self.rngs = map(list, zip(*map(self._seed, range(len(plan.seeds))), strict=True))
        x = self.kernels.x
        if not placed_on_device(self.swarm, x, plan):
            for repeat, rng in enumerate(starts):
                for first, count in self.chunks():
                    points = plan.start.draw(rng, first, count)
                    self.swarm.write(x, np.minimum(np.maximum(points, low), high), first, repeat)
        self.shared = [self.asked.shared(self.scale, *plan.start.mean_std) for _ in plan.seeds]

    def _seed(self, repeat: int) -> list[np.random.Generator]:
        """Give a repeat its key. Returns the generators for its start and for its host code."""
        seeds = np.random.SeedSequence(self.plan.seeds[repeat])
        if self.plan.repeated:
            self.swarm.set_lookup("key", seeds.generate_state(2).view(np.int32), repeat)
        else:
            self.swarm.set({"key": seeds.generate_state(2)})
        return [*map(np.random.default_rng, seeds.spawn(2))]

    def _regroup(self) -> None:
        algorithm, plan = self.algorithm, self.plan
        found = [
            algorithm.regroup(shared, SwarmCensus(self, k))
            if (stage := algorithm.stage_steps(shared)) and not self.elapsed % stage
            else None
            for k, shared in enumerate(self.shared)
        ]
        refitter = self.refitter if any("request" in each for each in self.shared) else None
        if refitter:
            refitter.refit(self.step % ERA, self.rngs, self.shared)
            self.swarm.backend.copy(refitter.array("ancestor"), self.swarm.array(ANCESTOR))
        if refitter or any(ancestors is not None for ancestors in found):
            for k, ancestors in enumerate(found):
                if ancestors is not None or not refitter:
                    chosen = np.arange(plan.particles) if ancestors is None else ancestors
                    self.swarm.write(ANCESTOR, chosen, 0, k)
            self.swarm.run(self._resampling)
            if algorithm.independent:
                self.swarm.release_peers()

    @property
    def _resampling(self) -> Kernel:
        return resampling(tuple(self.kernels.state.values()), self.plan.repeated)

    def _stage_steps(self) -> int:
        """The steps from the start of one stage to the next, or 0 if there are no more stages."""
        return min(filter(None, map(self.algorithm.stage_steps, self.shared)), default=0)

    def _set_clock(self) -> None:
        """Tell the kernels the step, which they count from the start of the current `ERA`."""
        era, before = self.step // ERA, self.step // ERA * ERA
        since = {"last change": self.changed_at, "began": self._began_at or 0}
        self.swarm.set({name: step - before for name, step in since.items()})
        self.swarm.set({"era": era, "steps before": before})
        if self.refitter:
            self.refitter.adjust(self.algorithm)

    def _call(self, points: np.ndarray) -> np.ndarray:
        if (region := self.scale.region) and region.region.graph is None:
            return region.energies(self._energies, points, not self.asked.samples)
        return self._energies(points)

    def _energies(self, points: np.ndarray) -> np.ndarray:
        return self.problem.sign * self.function.once(self.problem.space.embed(points))


def reported(energies: np.ndarray, ceiling: float) -> np.ndarray:
    """The energies, with inf for any from a stepper's `ceiling` up."""
    return energies if ceiling == math.inf else np.where(energies >= ceiling, np.inf, energies)


def _inside(bounds: np.ndarray, real: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The bounds in the working precision, rounded inwards. Open ones are the largest float."""
    largest = float(np.finfo(real).max)
    low, high = np.clip(bounds, -largest, largest).astype(real).T
    with np.errstate(over="ignore"):
        low = np.where(low < bounds[:, 0], np.nextafter(low, real.type(math.inf)), low)
        high = np.where(high > bounds[:, 1], np.nextafter(high, real.type(-math.inf)), high)
    if (low >= high).any():
        raise SwarmscopeError(f"The bounds are too close together for {real}. Use float64.")
    return low, high
