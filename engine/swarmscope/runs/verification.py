"""Checks at the points that a run really visits, which probes before it cannot foresee.

A compiled Python function is compared with the original, and automatic float32 with float64.
"""

import math

import numpy as np

from swarmscope.algorithms.core.fields import VALUE
from swarmscope.backends.backend import Later
from swarmscope.graph import node as nodes
from swarmscope.graph.rounding import in_float32
from swarmscope.problems.function import PythonFunction
from swarmscope.problems.problem import Problem
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.stepper import Stepper

_POINTS, _LAST_POINTS = 6, 24
"""How many particles the original function is called at, during a run and at its end."""
_FLOAT32_POINTS, _CANDIDATES = 16, 1024
_FLOAT32_EVALUATIONS = 10**6
"""Fewer take less time than a check of float32 does, so they wait for the end."""
_PATIENT_WORK = 2e9
"""Operations in f that take a tenth of a second or so, and that a late check may waste."""
_NUDGES, _JUMP = 16, 1e-4


class Verifier:
    """Checks a compiled function and automatic float32 where a run's particles are.

    Particles are taken for it whenever the steps have doubled, so the clock decides nothing. A
    `patient` verifier lets them gather while the run is short, so that the device need not stop.
    """

    def __init__(self, stepper: Stepper, patient: bool = False) -> None:
        self._stepper, self._patience = stepper, _PATIENT_WORK if patient else 0
        self.restart()

    def restart(self) -> None:
        """Check often again, since the function or the settings have changed."""
        self._since, self._due = self._stepper.step, 0
        self._taken: list[tuple[Later, int]] = []
        """Particles that are still to be checked, and their number."""

    def is_due(self) -> bool:
        """Take any particles that are wanted of a history's row, and say whether to check now."""
        stepper = self._stepper
        if (steps := stepper.step - self._since) < self._due:
            return False
        self._due, made = 2 * steps + 1, self._evaluations
        if self._python:
            self._take(_POINTS)
            if made * stepper.scale.energy.cost >= self._patience:
                return True
        return self._tentative and made >= _FLOAT32_EVALUATIONS

    def correction(self, last: bool) -> RunPlan | None:
        """The plan to run instead, if a check fails. Call it when one `is_due`, and at the end."""
        stepper, plan = self._stepper, self._stepper.plan
        if self._python and (reason := self._disagreement(last)):
            return plan.redone(stepper.problem.as_black_box(reason), stepper.asked)
        worthwhile = last or self._evaluations >= _FLOAT32_EVALUATIONS
        if self._tentative and worthwhile and stepper.step and self._float32_fails():
            return plan.redone(stepper.problem, stepper.asked, float64=True)
        return None

    @property
    def _evaluations(self) -> float:
        """About how many have been made since the restart. An exact count may need the device."""
        plan = self._stepper.plan
        return (self._stepper.step - self._since) * plan.particles * plan.step_cost

    @property
    def _python(self) -> bool:
        problem, rows = self._stepper.problem, self._stepper.problem.constraint_rows()
        return (
            bool(problem.calls_python or (rows and rows.original))
            and not self._stepper.plan.black_box
        )

    @property
    def _tentative(self) -> bool:
        return (
            self._stepper.plan.tentative_float32 and self._stepper.swarm.backend.real == np.float32
        )

    def _take(self, count: int) -> None:
        stepper, swarm = self._stepper, self._stepper.swarm
        # A black box may have to take over, so most of the budget stays for that.
        spare = (stepper.plan.options.max_evaluations or math.inf) / 2 - stepper.function.calls
        spare -= sum(taken + 1 for _, taken in self._taken)
        if (count := int(min(count, spare))) > 0:
            # Each check takes other particles.
            first = stepper.step * count % max(swarm.particles - count, 1)
            self._taken.append((swarm.read_later(stepper.kernels.x, first, count), count))

    def _disagreement(self, last: bool) -> str | None:
        """How the original function differs from the compiled one at some particles, if at all."""
        stepper, points = self._stepper, []
        for repeat in range(stepper.swarm.repeats):
            leader, energy = stepper.leader(repeat)
            if energy < math.inf:
                points.append(stepper.best_point(leader, repeat))
        if last:
            self._take(_LAST_POINTS)
        taken, self._taken = self._taken, []
        for read, _ in taken:
            points.extend(stepper.problem.space.embed(read()))
        visited = np.reshape(points, (-1, stepper.problem.dim))
        visited = visited[np.isfinite(visited).all(axis=1)]
        if not len(visited):
            return None
        return disagreement(stepper.problem, stepper.function, visited)

    def _float32_fails(self) -> bool:
        """Whether float32 misjudges f at some particles, or at points that they might move to."""
        stepper, energy = self._stepper, self._stepper.scale.function
        values = stepper.swarm.read(VALUE, 0, _CANDIDATES)
        ranked = np.argsort(values)[: np.count_nonzero(values == values)]
        chosen = np.union1d(ranked[-_FLOAT32_POINTS:], ranked[:: _CANDIDATES // _FLOAT32_POINTS])
        x = stepper.swarm.read(stepper.kernels.x, 0, _CANDIDATES)[chosen].astype(np.float64)
        if not len(x):
            return False
        temperature, scale = stepper.temperature, stepper.scale
        length = stepper.algorithm.proposal_scale or scale.walk_step(temperature, energy.dim)
        noise = length * np.random.default_rng(0).normal(size=x.shape)
        with np.errstate(all="ignore"):
            points = energy.space.clip(np.concatenate([x, x + noise, x - 3 * noise]))
            points = points.astype(np.float32)
            inputs = {nodes.point(energy.dim): points, **dict(energy.arguments)}
            exact, [rough] = energy(points), in_float32(energy.graph)(inputs, len(points))
            too_high = exact > np.tile(exact[: len(x)], 3) + 10 * temperature
            reachable = np.isfinite(exact) & ~too_high
            tolerance = 1e-2 * temperature * math.sqrt(energy.dim) + 1e-5 * abs(exact)
            return bool((reachable & ~(abs(rough - exact) <= tolerance)).any())


def disagreement(problem: Problem, function: PythonFunction, points: np.ndarray) -> str | None:
    """How a problem's Python code differs from its compiled form at the points, if it does."""
    if (rows := problem.constraint_rows()) and (
        reason := rows.disagreement(points, problem.params)
    ):
        return reason
    return function.disagreement(problem.compile(), points) if problem.calls_python else None


def confirmed_best(
    problem: Problem, x: np.ndarray, value: float, function: PythonFunction | None = None
) -> tuple[float, np.ndarray]:
    """The best point and its value in float64, by the user's `function` if that is given.

    A search ends on the very edge of a jump or of f's domain, where other rounding than the
    kernel's can fall on the wrong side. A point that is a few roundings away is then taken.
    """

    def energy(point: np.ndarray) -> float:
        found = float(function.value_or_nan(point) if function else problem.value(point))
        strays = point is not x and problem.violation(point) > problem.violation(x)
        return problem.sign * found if math.isfinite(found) and not strays else math.inf

    least, expected = energy(x), problem.sign * value
    if not problem.space.discrete and least - expected > _JUMP * abs(expected):
        rng, centre, step = np.random.default_rng(0), x, 0 * x
        eps = np.finfo(float).eps
        for k in range(_NUDGES):
            if least - expected <= _JUMP * abs(expected):
                break
            step = -step if k % 2 else 2.0 ** (k // 2) * eps * centre * rng.normal(size=len(x))
            nudged = problem.space.clip(centre + step)
            if (found := energy(nudged)) < least:
                least, x = found, nudged
    return (problem.sign * least if least < math.inf else value), x
