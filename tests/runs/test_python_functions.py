"""Python objectives: compiled where that is faithful, and otherwise black boxes."""

import itertools
import math

import numpy as np
import pytest

import swarmscope as ss

GRADIENT_FREE = [kind for kind in ss.ALGORITHMS.values() if not kind.needs_gradient]


class Recorded:
    """`math.cos` needs a plain number, so this cannot be traced."""

    def __init__(self):
        self.calls, self.points, self.values = 0, [], []

    def __call__(self, x):
        self.calls += 1
        value = (x[0] - 0.3) ** 2 - math.cos(x[1])
        self.points.append(x)
        self.values.append(value)
        return value


def test_a_numpy_function_is_compiled_and_traced_again_for_each_run():
    centre = np.array([0.5, -0.25])
    problem = ss.Problem(lambda x: np.sum((x - centre) ** 2), [(-1, 1)] * 2)
    first = ss.run(problem, ss.GradientDescent(particles=3), seed=0)
    centre[0] = 0.125
    second = ss.run(problem, ss.GradientDescent(particles=3), seed=0)
    assert first.best_x == pytest.approx([0.5, -0.25])
    assert second.best_x == pytest.approx([0.125, -0.25])
    assert first.problem.value(first.best_x) == first.best_value


@pytest.mark.parametrize("kind", GRADIENT_FREE)
@pytest.mark.parametrize("budget", [1, 5, 12, 3000])
def test_every_call_of_a_black_box_counts_and_stays_inside(kind, budget):
    function = Recorded()
    result = ss.run(ss.Problem(function, [(-1, 1)] * 2), kind(), max_evaluations=budget, seed=0)
    assert result.evaluations == function.calls <= budget
    assert np.abs(function.points).max() <= 1
    assert result.best_value == min(function.values)
    assert budget < 3000 or result.best_value < -1 + 1e-5
    assert "black box" in result.notes[0]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng, count: lambda x: x[0] ** 2 + 1e-13 * rng.normal(),
        lambda rng, count: lambda x: x[0] ** 2 + next(count),
        lambda rng, count: lambda x: x[0] if x[0] > 0 else 0,
        lambda rng, count: lambda x: x[0] + isinstance(x, np.ndarray),
    ],
    ids=["noisy", "stateful", "branching", "disagreeing"],
)
def test_tracing_never_changes_a_function(make):
    problem = ss.Problem(make(np.random.default_rng(0), itertools.count()), dim=1)
    assert problem.black_box
    with pytest.raises(ss.SwarmscopeError, match="MALA needs a gradient"):
        ss.run(problem, ss.MALA())


def test_an_exception_reaches_the_caller_with_the_result_so_far():
    function = Recorded()

    def failing(x):
        if function.calls == 150:
            raise KeyError("mine")
        return function(x)

    problem = ss.Problem(failing, [(-1, 1)] * 2, trace=False)
    with pytest.raises(KeyError, match="mine") as caught:
        ss.run(problem, ss.GeneticAlgorithm(particles=40))
    assert caught.value.result.best_value == min(function.values)


def test_a_black_box_is_maximised_with_its_fixed_variables():
    problem = ss.Problem(Recorded(), [(-1, 1), (2, 2)], maximize=True)
    result = ss.run(problem, ss.GeneticAlgorithm(particles=20), steps=50, seed=0)
    assert result.best_x.tolist() == [-1, 2]
    assert result.best_value == 1.3**2 - math.cos(2)


def test_opencl_is_not_replaced_for_a_black_box(opencl):
    with pytest.raises(ss.SwarmscopeError, match="OpenCL cannot call Python"):
        ss.run(ss.Problem(Recorded(), dim=2), ss.GeneticAlgorithm(), backend=opencl)


@pytest.mark.parametrize("function", [lambda x: x, lambda x: None, lambda x: "1"])
def test_an_answer_that_is_not_one_number_is_refused(function):
    with pytest.raises(ss.SwarmscopeError, match="one real number"):
        ss.run(ss.Problem(function, dim=2), ss.GeneticAlgorithm())
