"""Default samplers on targets that one step size cannot serve."""

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.algorithms.mcmc.metric_estimate import MetricEstimate

KINDS = [ss.MALA, ss.HMC, ss.NUTS, ss.Metropolis, ss.Gibbs, ss.ParallelTempering, ss.TemperedSMC]
RIDGE = "u = (x - m)/a\nv = y/b\n(u^2 + (v - 0.99u)^2/0.0199 + (z/c)^2)/2"


def assert_samples(result, m, scales):
    """With 2,000 particles, 0.1 is over four standard errors."""
    assert result.converged, result.message
    z = (result.positions - [m, 0, 0]) / scales
    assert z.mean(axis=0) == pytest.approx(0, abs=0.1)
    assert z.std(axis=0) == pytest.approx(1, abs=0.1)
    assert np.corrcoef(z.T)[0, 1] == pytest.approx(0.99, abs=0.003)


def ridge(m, scales):
    return ss.Problem(RIDGE, params=dict(zip("mabc", [m, *scales], strict=True)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("m", "scales"), [(0, [0.01, 1, 100]), (0.3, [1e-3, 1e3, 1])])
def test_scales_and_correlations_are_learned(kind, m, scales):
    sampler = kind(particles=2000)
    result = ss.run(ridge(m, scales), sampler, seed=0, precision="float64")
    assert_samples(result, m, scales)
    assert result.stop_reason == "converged" and 0 < result.frame.warm_up_end < result.steps


def test_opencl_learns_them_too(opencl):
    scales = [0.01, 1, 100]
    assert_samples(
        ss.run(ridge(0, scales), ss.MALA(particles=2000), seed=0, backend=opencl), 0, scales
    )


def test_a_given_step_size_learns_nothing():
    sampler = ss.MALA(particles=2000, step_size=1e-6)
    result = ss.run(ridge(0, [0.01, 1, 100]), sampler, start=[0, 0, 0], steps=200, seed=0)
    # z diffuses freely, with the variance 2η for each step that is accepted.
    accepted = 200 * result.history["acceptance"].mean()
    assert result.positions[:, 2].var() == pytest.approx(2e-6 * accepted, rel=0.15)
    assert result.frame.warm_up_end == 0 and not result.converged


def test_a_few_stranded_particles_of_a_large_swarm_are_rescued():
    start = np.random.default_rng(0).normal(size=(20_000, 2))
    start[[5000, 19_999]] = 60, 0
    problem = ss.Problem("min(x^2 + y^2, (x - 60)^2 + y^2 + 500)/2")
    result = ss.run(problem, ss.MALA(particles=20_000), start=start, seed=0)
    assert abs(result.positions).max() < 6


@pytest.mark.parametrize("count", [5, 60])
def test_the_estimate_is_exact_for_a_normal_and_waits_for_enough_moves(count):
    rng, dim = np.random.default_rng(0), 10
    root = rng.normal(size=(dim, dim))
    estimate = MetricEstimate(np.ones(dim), np.tile([-np.inf, np.inf], (dim, 1)), correlated=True)
    moves = 100 * rng.normal(size=(count, dim))
    estimate.learn_from_gradients(moves, moves @ np.linalg.inv(root @ root.T), moves)
    arrays = estimate.arrays(1.0)
    if count < dim:
        assert arrays["metric passes"] == 0
    else:
        np.testing.assert_allclose(arrays["metric scales"], np.linalg.norm(root, axis=1), 1e-3)


def weakly_tied(dim):
    """A Hessian whose couplings are all tiny, and that leaves the mean almost free."""
    return np.eye(dim) - 0.999 / dim


def one_pair(dim):
    hessian = np.eye(dim)
    hessian[0, 1] = hessian[1, 0] = 0.9
    return hessian


@pytest.mark.parametrize(
    ("hessian", "wells", "coupled"),
    [(np.eye, 0, False), (np.eye, 60, False), (weakly_tied, 0, True), (one_pair, 58, True)],
)
def test_the_estimate_is_diagonal_unless_variables_are_coupled(hessian, wells, coupled):
    rng, dim = np.random.default_rng(0), 60
    before, after = rng.normal(size=(2, 256, dim))
    changes = (after - before) @ hessian(dim)
    changes[:, dim - wells :] += (np.sin(4 * after) - np.sin(4 * before))[:, dim - wells :]
    estimate = MetricEstimate(np.ones(dim), np.tile([-np.inf, np.inf], (dim, 1)), correlated=True)
    estimate.learn_from_gradients(after - before, changes, 100 * np.vstack([before, after]))
    assert estimate.is_diagonal != coupled


def test_many_directions_are_applied_exactly_and_a_steady_metric_is_seldom_updated(monkeypatch):
    dim, updates, learn = 9, [], MetricEstimate.learn_from_gradients
    monkeypatch.setattr(
        MetricEstimate, "learn_from_gradients", lambda *given: updates.append(1) or learn(*given)
    )
    problem = ss.Problem(
        lambda x: (x[0] ** 2 + np.sum((x[1:] - 0.99 * x[:-1]) ** 2) / 0.0199) / 2, dim=dim
    )
    result = ss.run(problem, ss.MALA(particles=2000), steps=200, seed=0, precision="float64")
    root = np.linalg.cholesky(0.99 ** abs(np.arange(dim) - np.arange(dim)[:, None]))
    white = np.linalg.solve(root, result.positions.T)
    np.testing.assert_allclose(np.cov(white), np.eye(dim), atol=0.13)
    assert len(updates) <= 12


def test_a_swarm_that_falls_by_very_unequal_amounts_has_not_settled():
    rng = np.random.default_rng(0)
    inputs = 100 * rng.normal(size=(100, 5))
    observed = inputs.sum(axis=1) + rng.normal(size=100)
    problem = ss.Problem(
        lambda x: np.sum((inputs @ x[:5] - observed) ** 2) / np.exp(2 * x[5]) / 2 + 100 * x[5],
        dim=6,
    )
    for seed in range(12):
        result = ss.run(problem, ss.HMC(particles=64, leapfrog_steps=3), steps=200, seed=seed)
        assert np.ptp(result.values) < 20, seed


def test_a_swarm_that_grows_from_one_point_keeps_no_early_correlation():
    def curve(p):
        peaks = (p[k] / p[k + 2] * np.exp(-(((t - p[k + 1]) / p[k + 2]) ** 2) / 2) for k in (0, 3))
        return sum(peaks) + p[6] + p[7] * t

    t = np.linspace(2.8e9, 2.95e9, 60)
    best = np.array([26e3, 2.865e9, 6e6, 21e3, 2.882e9, 8e6, -0.01, 4e-12])
    observed = curve(best)
    problem = ss.Problem(lambda p: np.sum(((curve(p) - observed) / 3e-5) ** 2) / 2, dim=8)
    for seed in range(12):
        sampler = ss.HMC(particles=64, leapfrog_steps=3)
        result = ss.run(problem, sampler, start=best, steps=1000, seed=seed, precision="float64")
        # f is half a χ² with 8 degrees, so its mean has a standard error of 0.25.
        assert result.values.mean() == pytest.approx(4, abs=1), seed
