"""SVGD against known moments and quantiles, and the bias that its docs admit."""

import numpy as np
import pytest
from scipy import stats

import swarmscope as ss


def positions(problem, steps=200, start=None, backend="numba", **settings):
    sampler = ss.SVGD(**settings)
    return ss.run(problem, sampler, steps=steps, start=start, seed=0, backend=backend).positions


@pytest.mark.parametrize("particles", [256, 1000])
def test_it_finds_a_far_correlated_normal_in_any_units(particles, backend):
    mean, scales = np.array([0.05, -30, 1e5]), np.array([1e-4, 1, 1e4])
    inverse = np.linalg.inv(np.linalg.cholesky(0.01 * np.eye(3) + 0.99)) / scales
    problem = ss.Problem(lambda x: np.sum((inverse @ (x - mean)) ** 2) / 2, dim=3)
    white = (positions(problem, particles=particles, backend=backend) - mean) @ inverse.T
    assert white.mean(axis=0) == pytest.approx(0, abs=0.05)
    assert np.linalg.eigvalsh(np.cov(white.T)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("formula", "bounds", "law"),
    [
        ("x/1000", (0, None), stats.expon(scale=1000)),
        ("x^2/2", (None, -1), stats.truncnorm(-np.inf, -1)),
        ("x^2/2", (-0.5, 1), stats.truncnorm(-0.5, 1)),
        ("x^2/2", (-1e9, 1e9), stats.norm()),
    ],
)
def test_bounds_are_no_bias(formula, bounds, law):
    x = positions(ss.Problem(formula, [bounds]), temperature=1)[:, 0]
    assert stats.kstest(x, law.cdf).statistic < 0.04
    assert x.std() == pytest.approx(law.std(), rel=0.04)


@pytest.mark.parametrize("start", [0, 2])
def test_a_start_at_one_point_is_spread_out_even_from_a_bound(start):
    x = positions(ss.Problem("x/1000", [(0, None)]), start=[start], temperature=0.002)[:, 0]
    assert stats.kstest(x, stats.expon(scale=2).cdf).statistic < 0.04


def test_a_narrow_start_leaves_no_clumps():
    """Independent draws would be about 0.054 from the target."""
    problem = ss.Problem("x/1000", [(0, None)])
    runs = (
        ss.run(problem, ss.SVGD(temperature=0.002), steps=200, start=[2], seed=s) for s in range(8)
    )
    law = stats.expon(scale=2)
    assert np.mean([stats.kstest(r.positions[:, 0], law.cdf).statistic for r in runs]) < 0.03


def test_it_is_too_narrow_once_the_variables_outnumber_the_particles():
    ball = ss.Problem("sum(x^2)/2", dim=100)
    assert positions(ball, steps=100, particles=30).std() < 0.6


def test_a_gradient_that_nearly_overflows_is_no_fault():
    start = [[1, -705], [1, -704], [1.1, -703], [0, 1e9], [3, 0], [2, 1]]
    funnel = ss.Problem("x^2*exp(-y)/2 + y/2 + y^2/18")
    result = ss.run(funnel, ss.SVGD(particles=6), start=start, steps=2, seed=0)
    assert result.steps == 2 and not result.converged
