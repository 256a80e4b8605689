"""The density that `sample` draws from: without bounds, at temperature 1, and within a budget."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from swarmscope.algorithms import HMC, Algorithm, Metropolis
from swarmscope.algorithms.core.algorithm import NO_VOLUME
from swarmscope.algorithms.core.fields import VALUE
from swarmscope.algorithms.core.kernels import kernels
from swarmscope.backends.batches import BatchEvaluator
from swarmscope.errors import SwarmscopeError
from swarmscope.graph import node as nodes
from swarmscope.graph.loops import substitute
from swarmscope.graph.tracer import Tracer
from swarmscope.problems.energy import Energy, energy_of
from swarmscope.problems.function import PROBES, PythonFunction
from swarmscope.problems.model import Model
from swarmscope.problems.problem import Problem
from swarmscope.runs.options import RunOptions
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.runner import Runner
from swarmscope.sampling.transform import BoundsTransform
from swarmscope.solving.budget import Budget
from swarmscope.spaces import Box


class _Unconstrained(Model):
    """A compiled energy in the coordinates z. The temperature is the last parameter."""

    def __init__(self, energy: Energy, likelihood: Callable[[Any], Any], window: Box) -> None:
        self.variables = tuple(f"z{k}" for k in range(energy.dim))
        self._energy, self._likelihood, self._window = energy, likelihood, window

    def traced(self, z: Any) -> Any:
        x, log_jacobian = BoundsTransform(self._window.bounds).constrained(z)
        assert not self._energy.space.discrete
        x = self._energy.space.wrap(x)
        value = Tracer(substitute([self._energy.graph], {nodes.point(z.size): x.node})[0])
        temperature = Tracer(nodes.argument(f"parameter {len(self._energy.arguments)}"))
        return self._likelihood(value) / temperature - log_jacobian


_unconstrained = functools.lru_cache(16)(_Unconstrained)


class _RowFunction(PythonFunction):
    """A black box that takes all the rows at once."""

    def __call__(self, points: np.ndarray) -> np.ndarray:
        self.calls += len(points)
        return self._objective(points)


def _unchanged(value: Any) -> Any:
    return value


class Density:
    """The target as a function of unconstrained coordinates z, which includes the Jacobian.

    An energy is minus the logarithm of this density. Every evaluation is charged to the `budget`.
    """

    def __init__(
        self,
        problem: Problem,
        function: PythonFunction,
        temperature: float,
        start: Any,
        budget: Budget,
        gibbs: bool = False,
    ) -> None:
        self.function, self.temperature, self.budget = function, temperature, budget
        self.gibbs = gibbs
        """Whether it is a race's target, exp(−f/T) over the coordinates that algorithms search."""
        self.given_start = problem.start if start is None else start
        self.start = problem.starting(self.given_start)
        probes = int(min(budget.evaluations // 4 - 2, PROBES))
        self.problem = problem.pinned(function, probes, self.start)
        self.energy = energy = energy_of(self.problem)
        self.black_box, self.dim = energy.black_box, energy.dim
        self.gradient_free = energy.black_box or bool(energy.space.rounded)
        if problem.has_equality:
            raise SwarmscopeError(NO_VOLUME)
        for k in () if gibbs else energy.space.rounded:
            raise SwarmscopeError(
                f"sample draws reals, and {problem.variables[problem.free[k]]} is a whole number "
                "or a choice. Fix it at one value, or use run(problem, Metropolis())."
            )
        assert not energy.space.discrete
        self._box: Box = energy.space
        self._window = self._box
        """The box that z covers. Along a periodic variable it may be any one period."""
        self._transform = BoundsTransform(energy.bounds)
        model = problem.model
        self._likelihood: Callable[[Any], Any] = (
            model.negative_log_likelihood if model and not gibbs else _unchanged
        )
        self.failures = self.skipped = 0
        """The calls in which a black box raised an arithmetic or domain error, and those that were
        charged but not made, since the point was on a bound or infeasible."""
        if energy.black_box:
            budget.used = function.calls

    def centre_on(self, x: np.ndarray) -> None:
        """Move each periodic variable's ends by half a period, if that takes them further from x.

        A mode there is then in one piece. This changes z, so it must precede any other use.
        """
        bounds = self.energy.bounds.copy()
        for k in self._window.periodic:
            low, high = bounds[k]
            bounds[k] += (high - low) / 2 * np.rint((2 * x[k] - low - high) / (high - low))
        self._window = replace(self._window, packed_bounds=bounds.tobytes())
        self._transform = BoundsTransform(bounds)

    def unconstrained(self, x: np.ndarray) -> np.ndarray:
        """The z of each row of the free variables' coordinates."""
        return self._transform.unconstrained(self._window.wrap(x))

    def sampler(self) -> Algorithm:
        """The algorithm that suits it. A step size is given so that no probes are needed."""
        if self.gradient_free:
            return Metropolis(step_size=1, temperature=1, metric="dense")
        return HMC(step_size=1, temperature=1, metric="dense", leapfrog_steps=3)

    def runner(self, algorithm: Algorithm, starts: np.ndarray, recorder: type[Any]) -> Runner[Any]:
        """A compiled run from these rows of z, for which `recorder` is a kind of `Spending`."""
        seed = int(self.budget.rng.integers(2**31))
        options = RunOptions(start=starts, seed=seed, backend="numba", precision="float64")
        with self.budget.paused():
            rows = _RowFunction(self._called, {}, 1.0) if self.black_box else None
            plan = RunPlan(self._inner, algorithm, options, endless=True, function=rows)
            runner = Runner(plan, lambda stepper: recorder(stepper, self.budget), verified=False)
        if not self.black_box:
            self.budget.spend(len(starts))
        return runner

    def energies(self, z: np.ndarray) -> np.ndarray:
        """The energy at each row of z; inf where the density is 0 or undefined."""
        return self.with_gradients(z)[0]

    def with_gradients(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `energies`, and their gradients. Where it is `gradient_free`, those are NaN."""
        if self.gradient_free or not len(z):
            return self._called(z), np.full(z.shape, np.nan)
        self.budget.spend(len(z))
        evaluator, arguments = self._evaluator
        values, gradients = evaluator(z, arguments)
        return np.where(np.isfinite(values), values, np.inf), gradients

    def points(self, z: np.ndarray) -> np.ndarray:
        """The free variables of any array of z: the user's values, or `gibbs` coordinates."""
        with np.errstate(all="ignore"):
            x = self._transform.points(z)
        if self.gibbs or not self.problem.space.declared:
            return x
        whole = self.problem.space.embed(x.reshape(-1, self.dim))
        return whole[:, list(self.problem.free)].reshape(x.shape)

    def is_infinite(self, z: np.ndarray) -> bool:
        """Whether the density is infinite at some row of z, which the chains take for 0."""
        if self.energy.black_box:
            return -np.inf in self._returned(z)
        self.budget.spend(len(z))
        return -np.inf in self.energy(self._box.wrap(self._transform.constrained(z)[0]))

    def _called(self, z: np.ndarray) -> np.ndarray:
        """The `_returned` energies, with inf for any that is not finite."""
        found = self._returned(z)
        return np.where(np.isfinite(found), found, np.inf)

    def _returned(self, z: np.ndarray) -> np.ndarray:
        """The energies, with no kernel. A black box is never called on a bound."""
        with np.errstate(all="ignore"):
            x, log_jacobian = self._transform.constrained(z)
            low, high = self._window.bounds.T
            inside, x = ((low < x) & (x < high)).all(axis=1), self._box.wrap(x)
            if not self.energy.black_box:
                self.budget.spend(len(z))
                return self._likelihood(self.energy(x)) / self.temperature - log_jacobian
            points = self.problem.space.embed(x)
            if (region := self.energy.region) and inside.any():
                inside[inside] = (region.excesses(x[inside]) <= 0).all(axis=1)
            values = np.full(len(z), np.nan)
            for row in range(len(z)):
                self.budget.spend(1)
                if inside[row]:
                    values[row] = value = self.function.value_or_nan(points[row])
                    self.failures += self.function.has_raised(value)
            self.skipped += int((~inside).sum())
            return self._likelihood(self.problem.sign * values) / self.temperature - log_jacobian

    @functools.cached_property
    def _inner(self) -> Problem:
        """The problem in z that the samplers run on."""
        if (energy := self.energy).black_box:
            return Problem(self._called, dim=self.dim, trace=False)
        values = [*(value for _, value in energy.arguments), self.temperature]
        params = {f"p{k}": value for k, value in enumerate(values)}
        with self.budget.paused():
            return Problem(_unconstrained(energy, self._likelihood, self._window), params=params)

    @functools.cached_property
    def _evaluator(self) -> tuple[BatchEvaluator, dict[str, Any]]:
        """The kernel with which the sampler begins, to save compiling one, and its arguments."""
        energy, largest = energy_of(self._inner), np.finfo(float).max
        arguments: dict[str, Any] = {node.detail: value for node, value in energy.arguments}
        with self.budget.paused():
            made = kernels(self.sampler(), energy)
            evaluator = _begin_evaluator(made.begin, made.state["gradient"])
        return evaluator, arguments | {"low": -largest, "high": largest}


@functools.lru_cache(4)
def _begin_evaluator(kernel: Any, gradient: nodes.Node) -> BatchEvaluator:
    return BatchEvaluator(kernel, [VALUE, gradient])
