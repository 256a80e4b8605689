import numpy as np
import pytest

import swarmscope as ss


def test_a_fixed_step_is_the_textbook_iteration(backend):
    descent = ss.GradientDescent(particles=1, step_size=0.1)
    result = ss.run(ss.Problem("x^2 + 3y^2"), descent, start=[1, 1], steps=7, backend=backend)
    assert result.positions[0] == pytest.approx([0.8**7, 0.4**7], rel=1e-13)


def test_descent_is_trapped_by_the_nearer_well():
    result = ss.run(ss.Problem("(x^2 - 1)^2 + 0.3x"), ss.GradientDescent(), start=[1])
    assert result.best_value == pytest.approx(0.294146, abs=1e-6)


@pytest.mark.parametrize("kind", [ss.GradientDescent, ss.SimulatedAnnealing, ss.GeneticAlgorithm])
def test_an_untuned_search_goes_far_from_its_start(kind):
    result = ss.run(ss.Problem("(x - 1e6)^2 + y^2"), kind(particles=300), seed=0)
    assert result.best_x == pytest.approx([1e6, 0], abs=1e-3)
    assert result.notes == []


@pytest.mark.parametrize("kind", [ss.SimulatedAnnealing, ss.GeneticAlgorithm])
@pytest.mark.parametrize(
    ("name", "dim"), [("rastrigin", 5), ("schwefel", 3), ("absolute_max", 4), ("two_wells", 2)]
)
def test_untuned_global_search_finds_the_optimum(kind, name, dim):
    problem = ss.problems.CATALOGUE[name](dim)
    result = ss.run(problem, kind(), max_evaluations=200_000, seed=0)
    assert result.best_value == pytest.approx(problem.optimum.value, abs=1e-3)


def test_annealing_at_one_temperature_samples_the_target(backend):
    steady = ss.SimulatedAnnealing(particles=4000, initial_temperature=2, final_temperature=2)
    result = ss.run(ss.Problem("x^2/2", (-12, 12)), steady, steps=300, seed=0, backend=backend)
    assert result.frame.temperature == 2
    assert result.positions.var() == pytest.approx(2, rel=0.12)


def test_annealing_cools_geometrically():
    cooling = ss.SimulatedAnnealing(particles=9, initial_temperature=10, final_temperature=0.1)
    frames = list(ss.stream(ss.Problem("x^2/2", (-12, 12)), cooling, steps=20))
    temperatures = [frame.temperature for frame in frames]
    np.testing.assert_allclose(temperatures, np.geomspace(10, 0.1, 21))


def test_dependent_particles_get_a_reference_temperature_and_no_floor():
    frame = ss.run(ss.problems.two_wells(), ss.GeneticAlgorithm(), steps=3, seed=0).frame
    assert (frame.temperature, frame.kl_floor, frame.tv_floor) == (1, None, None)
    assert frame.kl > 0


@pytest.mark.parametrize("kind", [ss.GradientDescent, ss.SimulatedAnnealing, ss.GeneticAlgorithm])
def test_a_cliff_in_the_box_does_not_spoil_a_fit(kind):
    t = np.linspace(0, 10, 40)
    y = 2 * np.exp(0.3 * t)
    problem = ss.Problem(lambda p: np.sum((p[0] * np.exp(p[1] * t) - y) ** 2), [(0, 10), (-5, 5)])
    assert ss.run(problem, kind(), seed=0).best_x == pytest.approx([2, 0.3], rel=1e-2)


@pytest.mark.parametrize("kind", [ss.GradientDescent, ss.SimulatedAnnealing, ss.GeneticAlgorithm])
def test_a_vast_box_does_not_cost_precision(kind):
    problem = ss.Problem("(x - 3)^2 + (y - 1)^2", (-1e9, 1e9))
    assert ss.run(problem, kind(particles=300), seed=0).best_value < 1e-6
