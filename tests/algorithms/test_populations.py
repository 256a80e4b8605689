"""CMA-ES, differential evolution, PSO, cross-entropy, MPPI and L-BFGS against their definitions."""

import functools
import itertools

import numpy as np
import pytest

import swarmscope as ss
from swarmscope import problems
from swarmscope.algorithms.core.bounds import box_transform, inverse_box_transform
from swarmscope.runs.options import RunOptions
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.stepper import Stepper

run = functools.partial(ss.run, seed=0)
LINE = ss.Problem("a*x + 0y", params={"a": 1})


def evaluations_to(level, result):
    return result.history["evaluations"][result.history["best"] < level].min()


@pytest.mark.parametrize(
    ("problem", "pycma"), [(problems.sphere(10), 1481), (problems.ellipsoid(10), 4001)]
)
def test_cmaes_keeps_pace_with_pycma(problem, pycma):
    """Medians over 21 seeds of pycma 4.6's evaluations to 1e-8, from the same start and σ."""
    strategy = ss.CMAES(particles=10, restarts="none")
    runs = (
        run(problem, strategy, max_evaluations=3 * pycma // 2, start=[3] * 10, seed=s)
        for s in range(7)
    )
    assert np.median([evaluations_to(1e-8, result) for result in runs]) == pytest.approx(
        pycma, rel=0.15
    )


def test_restarts_get_cmaes_out_of_ripples():
    results = {
        how: run(problems.rastrigin(3), ss.CMAES(particles=7, restarts=how), max_evaluations=40_000)
        for how in ("none", "ipop", "bipop")
    }
    assert results["none"].best_value > 0.9
    assert max(results["ipop"].best_value, results["bipop"].best_value) < 1e-10
    shown = results["ipop"].frame.published
    assert shown["population"] == 7 * 2 ** shown["restarts"] > 7


def test_folding_is_smooth_and_covers_the_box():
    for low, high in (0, 1), (0, np.inf), (-np.inf, 1):
        x = box_transform(np.linspace(-5, 5, 100_001), low, high, 1.0)
        assert low <= x.min() < 1e-6 or low < 0
        assert 1 - 1e-6 < x.max() <= high
        assert abs(np.diff(x, 2)).max() < 2e-7
        inside = np.linspace(0, 1, 101)
        np.testing.assert_allclose(
            box_transform(inverse_box_transform(inside, low, high, 1.0), low, high, 1.0),
            inside,
            atol=1e-12,
        )


def test_classic_differential_evolution_adds_a_difference():
    classic = ss.DifferentialEvolution(
        weight=0.25, crossover_rate=1, adaptation=0, tournament_size=1
    )
    points = np.array([[0, 0], [8, 4], [-4, 16]])
    result = run(LINE.with_params(a=0), classic, steps=1, start=np.tile(points, (200, 1)))
    expected = {tuple(a + (b - c) / 4) for a, b, c in itertools.product(points, repeat=3)}
    assert {*map(tuple, result.positions)} == expected


@pytest.mark.parametrize("topology", ["global", "ring", "random"])
def test_a_particle_is_pulled_to_its_leader(topology):
    start = np.column_stack([np.random.default_rng(0).permutation(5000), np.zeros(5000)])
    swarm = ss.ParticleSwarm(inertia=0, social=0.1, topology=topology)
    x, moved = start[:, 0], run(LINE, swarm, steps=1, start=start).positions[:, 0]
    others = {
        "global": [0 * x],
        "ring": [np.roll(x, 1), np.roll(x, -1)],
        "random": np.random.default_rng(1).choice(x, (3, 5000)),
    }[topology]
    assert (x - moved).mean() == pytest.approx(
        0.05 * (x - np.min([x, *others], axis=0)).mean(), rel=0.06
    )
    assert (moved <= x).all()


def test_cross_entropy_refits_the_best_share():
    start = np.random.default_rng(0).normal(size=(20_000, 2))
    elite = start[start[:, 0].argsort()[:2000]]
    points = run(LINE, ss.CrossEntropy(keep=0.1, smoothing=0), steps=1, start=start).positions
    np.testing.assert_allclose(points.mean(axis=0), elite.mean(axis=0), atol=0.03)
    np.testing.assert_allclose(points.std(axis=0), elite.std(axis=0), rtol=0.03)


def test_mppi_moves_to_the_weighted_mean():
    """Tilting a standard normal by exp(−x/T) moves its mean to −1/T."""
    start = np.random.default_rng(0).normal(size=(50_000, 2))
    points = run(LINE, ss.MPPI(temperature=2, noise=0.01), steps=1, start=start).positions
    np.testing.assert_allclose(points.mean(axis=0), [-0.5, 0], atol=0.02)


def test_quasi_newton_follows_a_valley_and_a_wall(backend):
    walled = ss.Problem(problems.rosenbrock().objective, [(-2, 0.5), (-2, 2)])
    for problem, best in (problems.rosenbrock(), [1, 1]), (walled, [0.5, 0.25]):
        result = run(problem, ss.QuasiNewton(particles=50), steps=120, backend=backend)
        np.testing.assert_allclose(result.positions, np.tile(best, (50, 1)), atol=1e-6)


def test_mppi_travels_far_from_its_start():
    assert run(ss.Problem("(x - 300)^2 + (y + 50)^2"), ss.MPPI(particles=100)).best_value < 1e-6


@pytest.mark.parametrize("algorithm", [ss.MPPI(temperature=2), ss.CrossEntropy()], ids=type)
def test_every_part_of_a_large_swarm_counts(algorithm):
    """The best points come last, beyond the first piece that the host reads."""
    start = np.column_stack([np.linspace(3, -3, 600_001), np.linspace(0, 1, 600_001)])
    weights = np.exp(-start[:, 0] / 2)
    if isinstance(algorithm, ss.CrossEntropy):
        weights = np.arange(len(start)) >= 510_000
    mean = run(LINE, algorithm, steps=1, start=start).frame.published["mean"]
    np.testing.assert_allclose(mean, np.average(start, 0, weights), rtol=1e-9)


def test_a_large_swarms_ties_are_broken_at_random():
    start = np.column_stack([np.zeros(20_000), np.linspace(0, 1, 20_000)])
    mean = run(LINE, ss.CrossEntropy(), steps=1, start=start).frame.published["mean"]
    assert mean[1] == pytest.approx(0.5, abs=4 / np.sqrt(12 * 3000))


@pytest.mark.parametrize("particles", [1, 45, 9001])
@pytest.mark.parametrize("formula", ["x^2 + y^2", "floor(x) + 0*y", "sqrt(x - 0.99) + y"])
def test_the_global_leader_has_the_lowest_best(backend, particles, formula):
    options = RunOptions(steps=3, seed=0, backend=backend)
    swarm = ss.ParticleSwarm(particles=particles, topology="global")
    stepper = Stepper(RunPlan(ss.Problem(formula, (-1, 1)), swarm, options))
    stepper.begin()
    for _ in range(3):
        leader = stepper.swarm.read(stepper.kernels.best).argmin()
        stepper.advance(1)
        assert stepper.refitter.read("leader")[0] == leader
