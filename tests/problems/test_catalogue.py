"""The catalogue against the textbook definitions, and against a search for anything lower."""

import numpy as np
import pytest
from numpy import cos, e, exp, pi, sin, sqrt
from scipy.optimize import differential_evolution, rosen
from scipy.stats import norm

from swarmscope import problems
from swarmscope.errors import SwarmscopeError
from swarmscope.problems import CATALOGUE


def two_wells(x, y):
    u, v = (x - 2) ** 2 + (y - 1) ** 2, (x - 3) ** 2 + (y - 4) ** 2
    return 10 * v * (u + 8) / (u + 20 * v)


def levy(x):
    w = 1 + (x - 1) / 4
    middle = sum((t - 1) ** 2 * (1 + 10 * sin(pi * t + 1) ** 2) for t in w[:-1])
    return sin(pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + sin(2 * pi * w[-1]) ** 2)


SCALABLE = {
    "sphere": lambda x: x @ x,
    "ellipsoid": lambda x: np.logspace(0, 6, len(x)) @ x**2,
    "rosenbrock": rosen,
    "rastrigin": lambda x: sum(x**2 - 10 * cos(2 * pi * x) + 10),
    "ackley": lambda x: (
        -20 * exp(-0.2 * sqrt(x @ x / len(x))) - exp(cos(2 * pi * x).mean()) + 20 + e
    ),
    "griewank": lambda x: 1 + x @ x / 4000 - cos(x / sqrt(np.arange(len(x)) + 1)).prod(),
    "levy": levy,
    "schwefel": lambda x: 418.9828872724338 * len(x) - x @ sin(sqrt(abs(x))),
    "styblinski_tang": lambda x: sum(x**4 - 16 * x**2 + 5 * x) / 2,
    "absolute_sum": lambda x: sum(abs(x)),
    "absolute_max": lambda x: max(abs(x)),
    "step": lambda x: sum(np.round(x) ** 2),
    "alpine": lambda x: sum(abs(x * sin(x) + 0.1 * x)),
}
FIXED = {
    "two_wells": two_wells,
    "mixture": lambda x: -np.log(0.3 * norm.pdf(x, -2, 1) + 0.7 * norm.pdf(x, 2, 0.5)),
    "double_well": lambda x: (x**2 - 1) ** 2 + (x - 1) ** 2 * (x + 2) / 4,
    "himmelblau": lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2,
    "beale": lambda x, y: sum((np.array([1.5, 2.25, 2.625]) - x + x * y ** np.arange(1, 4)) ** 2),
    "six_hump_camel": lambda x, y: 4 * x**2 - 2.1 * x**4 + x**6 / 3 + x * y - 4 * y**2 + 4 * y**4,
    "bukin": lambda x, y: 100 * sqrt(abs(y - 0.01 * x**2)) + 0.01 * abs(x + 10),
    "holder_table": lambda x, y: -abs(sin(x) * cos(y) * exp(abs(1 - np.hypot(x, y) / pi))),
    "eggholder": lambda x, y: (
        -(y + 47) * sin(sqrt(abs(y + x / 2 + 47))) - x * sin(sqrt(abs(x - (y + 47))))
    ),
}


def box(problem):
    return np.nan_to_num(problem.bounds, neginf=-10, posinf=10)


def check(problem, textbook):
    low, high = box(problem).T
    points = np.random.default_rng(0).uniform(low, high, (20, problem.dim))
    np.testing.assert_allclose(problem.value(points), list(map(textbook, points)), rtol=1e-10)
    best = np.asarray(problem.optimum.x)
    assert np.all((low <= best) & (best <= high))
    assert textbook(best) == pytest.approx(problem.optimum.value, rel=1e-13, abs=1e-11)
    assert np.isfinite(problem.gradient(best[None])).all()


def test_every_entry_is_named_exported_and_checked_here():
    assert CATALOGUE.keys() == SCALABLE.keys() | FIXED.keys()
    for name, make in CATALOGUE.items():
        assert make().name == name and getattr(problems, name) is make


@pytest.mark.parametrize("dim", [2, 7])
@pytest.mark.parametrize("name", SCALABLE)
def test_scalable_functions(name, dim):
    check(CATALOGUE[name](dim), SCALABLE[name])


@pytest.mark.parametrize("name", FIXED)
def test_fixed_functions(name):
    check(CATALOGUE[name](), lambda point: FIXED[name](*point))


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_search_reaches_the_optimum_and_nothing_lower(name):
    problem = CATALOGUE[name]()
    found = differential_evolution(
        lambda points: problem.value(points.T),
        box(problem),
        strategy="rand1bin",
        popsize=150,
        maxiter=250,
        tol=0,
        atol=1e-10,
        seed=0,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    # No search follows Bukin's crease to its end.
    shortfall = 0.1 if name == "bukin" else 1e-4
    assert -1e-10 < found.fun - problem.optimum.value < shortfall


def test_a_thousand_dimensions():
    problem = problems.styblinski_tang(1000)
    assert problem.value(problem.optimum.x[None]) == pytest.approx(problem.optimum.value)


def test_the_mixture_is_finite_where_its_density_underflows():
    expected = -np.log(0.3) - norm.logpdf(100, -2, 1)
    assert problems.mixture().value([[100.0]]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "dim", "words"),
    [("himmelblau", 3, "2-dimensional"), ("rosenbrock", 1, "from 2"), ("sphere", 2.5, "whole")],
)
def test_an_impossible_dimension_is_refused(name, dim, words):
    with pytest.raises(SwarmscopeError, match=words):
        CATALOGUE[name](dim)
