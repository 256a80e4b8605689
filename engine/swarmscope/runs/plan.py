"""`RunPlan`: a checked request, with its particles, steps, device and precision decided."""

import bisect
import math
from dataclasses import FrozenInstanceError
from functools import partial

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.algorithms.core.kernels import Kernels, kernels
from swarmscope.errors import SwarmscopeError
from swarmscope.problems.energy import energy_of
from swarmscope.problems.function import PROBES, PythonFunction
from swarmscope.problems.guide import Guide
from swarmscope.problems.problem import Problem
from swarmscope.problems.scale import Scale
from swarmscope.runs import hardware
from swarmscope.runs.evaluate import scale_of
from swarmscope.runs.options import OPTIONS, RunOptions, repeat_seeds
from swarmscope.runs.suitability import variable_notes, why_unsuited

_TEMPERATURE_PROBES = 64
_DEFAULT_SECONDS, _OPERATIONS_A_SECOND = 1.0, 1e10
"""A discrete or costly run with no limit is sized for that time, by a count and not a clock."""
_BRIEF_SECONDS = 0.2
_COSTLY, _DIVERGENT_STEP = 20_000, 300
_ROUNDS = 600
"""A race spreads a discrete search over about so many rounds, so that it can be watched."""
_FULL_BLOCKS = 64
"""Fewer particles than this take as long on two cores."""
_BLACK_BOX_EVALUATIONS = 20_000
"""The budget that a black box's swarm is sized for, when none is given."""
_LIMITS = [name for name, option in OPTIONS.items() if option.is_limit]
_FEWEST_SAMPLED, _COSTLY_SAMPLE, _SAMPLE_WORK = 128, 1024, 1e9
"""A costly f is sampled by 1,024 particles, whose means are good to about 0.03 deviations. Fewer
are used if evaluating them all would take more than that many operations."""
_CAP_FACTOR, _LOWEST_CAP = 50, 1000
"""A run until convergence may do so many times the usual work, or else take so many steps."""
_MOST_NUMBERS = 2**25
"""A study's repeats that would hold more numbers than this together go in several launches."""


def _guide(problem: Problem, algorithm: Algorithm, options: RunOptions) -> Guide | None:
    """The guide that the algorithm wants, if the problem is still the one that it was made for."""
    instance = problem.instance
    if not (instance and instance.incremental) or problem.is_constrained or problem.black_box:
        return None
    if problem.maximize != instance.maximize:
        return None
    return algorithm.guide(instance, compared=bool(options.seeds))


class RunPlan:
    """A checked request for a run, with everything that was left open decided. It is immutable."""

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm,
        options: RunOptions,
        endless: bool = False,
        *,
        function: PythonFunction | None = None,
        float64: bool = False,
    ) -> None:
        """Check the request, and decide what it leaves open.

        A run with no limit gets a default number of steps, or a cap, unless it is `endless`.

        A plan that corrects another takes over its `function`, with the calls so far, and may have
        been found to need `float64`.
        """
        self.endless, self.needs_float64 = endless, float64
        if not isinstance(problem, Problem):
            raise SwarmscopeError(f"The problem is {problem!r:.80}. Wrap it: Problem('x^2').")
        if not isinstance(algorithm, Algorithm):
            raise SwarmscopeError(f"The algorithm is {algorithm!r:.80}. Give one, such as MALA().")
        algorithm.check(problem := problem.snapshot())
        self.algorithm, self.options = algorithm, options
        start = problem.start if options.start is None else options.start
        guide, begun = _guide(problem, algorithm, options), []
        if guide and start is None:
            start, begun = guide.start, [guide.note]
        self.start = problem.starting(start)
        self.function = function or problem.function()
        self.problem = problem.pinned(self.function, self._probes(), self.start)
        self.energy = energy_of(self.problem)
        if reason := why_unsuited(algorithm, self.problem):
            # If the function fails on plain numbers too, its own error says more.
            self._time_a_call()
            raise SwarmscopeError(reason)
        self.scale = self._scale().with_guide(guide)
        if problem.space.discrete:
            # Any probing is done now, before the rest of the budget is shared out.
            algorithm.fitted(self.scale, 1)
        repeats = options.repeats or 1
        if self.energy.black_box and repeats > 1:
            raise SwarmscopeError(
                f"The function is a black box, because {self.energy.reason}, so its repeats "
                "cannot run together. Use a study."
            )
        self.repeated = not self.black_box and (repeats > 1 or bool(options.seeds))
        self.kernels: Kernels = kernels(algorithm, self.energy, self.repeated, guide)
        self.step_cost = self._evaluations(64) / 64
        """A particle's mean evaluations in a step, over enough steps to cover any cycle."""

        limited = any(getattr(options, name) is not None for name in _LIMITS)
        self._cap = None if limited or endless or options.seeds else algorithm.step_cap(self.scale)
        self.particles = self._particles()
        self.seeds = options.seeds[: self._room()] or repeat_seeds(options.seed, repeats)
        """One for each repeat in the launch. Of `options.seeds`, it takes as many as fit."""
        self.most_evaluations = algorithm.most_evaluations(self.scale, self.particles)
        self.length = self._length()
        """The steps after which the algorithm has finished, if it ever does."""
        self.expected_steps, limit = self._steps(endless)
        """The steps that the limits will allow, going by the declared cost if it is counted."""
        counted_budget = self.kernels.counted and options.max_evaluations
        self.steps = options.steps if counted_budget else self.expected_steps
        self.limit = "steps" if counted_budget else limit
        """The option that set `steps`. A counted budget is kept as the run goes."""
        self.steps_per_round = self._steps_per_round(budgeted=limit == "max_evaluations")
        self.device = hardware.device_for(self)
        self.precision, notes = hardware.precision_for(self, self.device)
        self.notes = (*self.problem.notes, *variable_notes(algorithm, problem), *begun, *notes)
        hardware.check_size(self, self.device, self.precision)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise FrozenInstanceError(f"A plan's {name} cannot change. Make another plan.")
        super().__setattr__(name, value)

    @property
    def black_box(self) -> bool:
        return self.energy.black_box

    @property
    def until_converged(self) -> bool:
        """Whether the run ends once it has converged, so that `steps` is only a cap."""
        return self._cap is not None

    @property
    def fixed_steps(self) -> int | None:
        """The steps that the run will take, if they are known."""
        return None if self.until_converged else self.steps

    @property
    def is_brief(self) -> bool:
        """Whether the run will take all its steps, too soon for anyone to interrupt it."""
        if (
            self.black_box
            or self.options.max_seconds
            or self.kernels.counted
            or not self.fixed_steps
        ):
            return False
        work = self.particles * self.step_cost * (self.energy.cost + 10 * self.energy.dim + 10)
        return work * self.fixed_steps < _BRIEF_SECONDS * _OPERATIONS_A_SECOND

    @property
    def tentative_float32(self) -> bool:
        """Whether float32 was chosen from probes, which the run itself may prove wrong."""
        automatic = self.options.precision == "auto" and not self.energy.space.discrete
        return automatic and self.precision == "float32" and self.device.float64

    def redone(self, problem: Problem, algorithm: Algorithm, float64: bool = False) -> "RunPlan":
        """A plan with the same options, to restart the run after a failed check."""
        kept = self.function if problem.params == self.problem.params else None
        return RunPlan(
            problem, algorithm, self.options, self.endless, function=kept, float64=float64
        )

    @property
    def _budget(self) -> float:
        """The evaluations that are left for the run, after any probing of a black box."""
        budget = self.options.max_evaluations or math.inf
        return budget - self.function.calls if self.black_box else budget

    def _evaluations(self, steps: int) -> int:
        return self.kernels.evaluations(self.algorithm, steps)

    def _scale(self) -> Scale:
        scale = scale_of(self.energy, self.start)
        if not (self.black_box and self.problem.space.discrete):
            return scale
        calls = int(min(self._spare() // 10, _TEMPERATURE_PROBES))
        if self.options.max_seconds and calls:
            calls = int(min(calls, self.options.max_seconds / 10 / self._time_a_call()))
        return scale.with_probes(self.function.once, calls)

    def _room(self) -> int:
        """How many repeats fit in a launch. Those that count their own evaluations go singly.

        So do those whose particles are stepped one by one, since each repeat is padded to a block.
        """
        if self.black_box or self.kernels.counted or self.kernels.step.divergent:
            return 1
        return max(_MOST_NUMBERS // self.kernels.numbers // max(self.particles, 32), 1)

    def _steps_per_round(self, budgeted: bool) -> int:
        if not self.problem.space.discrete:
            return 1
        if budgeted and self.expected_steps:
            # Lanes with one budget then spend it at about one pace, even those with few steps.
            return max(4 * self.expected_steps // _ROUNDS, 1)
        return max((self.length or self.default_steps) // _ROUNDS, 1)

    def _probes(self) -> int:
        """The number of calls of the function that tracing may make.

        It can fail, so it gets a small part of the budget.
        """
        if self.algorithm.needs_gradient or not self.options.max_evaluations:
            return PROBES
        return int(min(self._spare() // 4 - 2, PROBES))

    def _spare(self) -> float:
        """The evaluations that are left once the start has had its own."""
        points = self.start.points
        starts = (self.algorithm.particles or 1) if points is None else len(points)
        budget = self.options.max_evaluations or 2**62
        return max(budget - self.function.calls - starts * self.algorithm.first_evaluations, 0)

    def _time_a_call(self) -> float:
        [point] = self.problem.space.embed(self.start.draw(np.random.default_rng(1), 0, 1))
        if point not in (self.function.cache or ()):
            self.function.trial(point)
        return max(self.function.seconds, 1e-5)

    def _particles(self) -> int:
        particles = self.algorithm.particles
        if self.start.points is not None:
            if particles not in (None, rows := len(self.start.points)):
                raise SwarmscopeError(
                    f"start has {rows:,} points, and particles is {particles:,}. Leave particles "
                    "out, or give one point for all."
                )
            particles = rows
        particles = particles or self._default_particles()
        particles = int(min(particles, self.algorithm.most_evaluations(self.scale, particles)))
        if particles * (first := self.algorithm.first_evaluations) > self._budget:
            fewer = f"Use at most {int(self._budget // first):,} particles, or raise"
            raise SwarmscopeError(
                f"Evaluating the start of {particles:,} particles would exceed max_evaluations. "
                f"{fewer if self._budget >= first else 'Raise'} the budget."
            )
        return particles

    def _default_particles(self) -> int:
        algorithm, steps = self.algorithm, self.options.steps
        budget, seconds = self._budget, self.options.max_seconds
        if self.until_converged:
            return self._sample_size()
        if self.black_box and seconds and budget > 2:
            budget = min(seconds / self._time_a_call(), self._budget)
        elif self.black_box and budget == math.inf:
            budget, steps = _BLACK_BOX_EVALUATIONS, None
        elif self._sized and (seconds or budget == math.inf):
            budget = min(budget, self._affordable())
        particles = algorithm.default_particles(self.scale, budget / self.step_cost)
        if steps is not None:
            each = self._evaluations(steps) + algorithm.first_evaluations
            most = algorithm.default_particles(self.scale, math.inf)
            particles = max(int(min(most, budget / each)), particles)
        if self._sized and self._budget == math.inf and not self.black_box:
            if self.kernels.step.divergent:
                return particles
            return max(particles // _FULL_BLOCKS, 1) * _FULL_BLOCKS
        return particles

    def _sample_size(self) -> int:
        """The default swarm of a run until convergence, whose accuracy it alone decides."""
        most = self.algorithm.default_particles(self.scale, math.inf)
        if self.black_box:
            return min(most, _FEWEST_SAMPLED)
        if not self._sized:
            return most
        fitting = int(_SAMPLE_WORK / self.energy.cost) // _FULL_BLOCKS * _FULL_BLOCKS
        return min(most, max(min(fitting, _COSTLY_SAMPLE), _FEWEST_SAMPLED))

    @property
    def _sized(self) -> bool:
        """Whether the default particles and steps depend on how long an evaluation takes."""
        return self.energy.space.discrete or self.energy.cost > _COSTLY

    def _affordable(self) -> float:
        """Roughly the evaluations that there is time for."""
        if self.black_box:
            return _BLACK_BOX_EVALUATIONS
        instance, work = self.energy.instance, self.energy.cost + 10 * self.energy.dim
        if self.kernels.step.divergent:
            work = _DIVERGENT_STEP
        elif self.algorithm.neighbours_only and instance and instance.incremental:
            # Reversing part of a tour, or moving a queen, takes longer in a larger problem.
            work = self.energy.dim // 4 if instance.space.values == self.energy.dim else 0
        return (self.options.max_seconds or _DEFAULT_SECONDS) * _OPERATIONS_A_SECOND / (work + 80)

    def _length(self) -> int | None:
        if self.most_evaluations == math.inf:
            return None
        each = math.ceil(self.most_evaluations / self.particles) - self.algorithm.first_evaluations
        return bisect.bisect_left(range(each), each, key=self._evaluations)

    def step_limit(self, algorithm: Algorithm, step: int, left: float) -> tuple[int, str]:
        """The last step and the option that sets it, with so many evaluations `left` at `step`."""
        cost, steps = partial(self.kernels.evaluations, algorithm), self.options.steps
        each = int(min(cost(step) + left // self.particles, 2**61))
        # An ensemble's particles are evaluated at every other step.
        affordable = bisect.bisect(range(2 * each + 1), each, key=cost) - 1
        if steps is None or affordable < steps:
            return affordable, "max_evaluations"
        return steps, "steps"

    def _steps(self, endless: bool) -> tuple[int | None, str]:
        if self._budget < self.most_evaluations:
            left = self._budget - self.particles * self.algorithm.first_evaluations
            return self.step_limit(self.algorithm, 0, left)
        if self._cap is not None:
            affordable = self._affordable() * _CAP_FACTOR / self.particles / self.step_cost
            return min(self._cap, max(int(float(f"{affordable:.1g}")), _LOWEST_CAP)), "step_cap"
        steps = self.options.steps
        if steps is None and self.length is None and not (endless or self.options.max_seconds):
            steps = self.default_steps
        return steps, "steps"

    @property
    def default_steps(self) -> int:
        """The steps of a run that is given no limit."""
        steps = self.algorithm.default_steps(self.scale)
        if not self._sized:
            return steps
        affordable = self._affordable() / self.particles / self.step_cost
        return min(steps, max(int(affordable), 100))
