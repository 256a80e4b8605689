"""Seeded random formulas: kernels against NumPy, and their gradients against finite differences."""

import random

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.graph import node as nodes
from swarmscope.graph.gradient import gradient
from swarmscope.graph.tracer import Tracer, lift

UNARY = ["sin({})", "cos({})", "tanh({})", "atan({})", "exp(-({})^2)", "ln(2 + ({})^2)", "abs({})"]
UNARY += ["sqrt(1 + ({})^2)", "(1.5 + cos({}))^1.3", "-({})", "({})^2/3"]
BINARY = ["({}) + ({})", "({}) - ({})", "({})*({})", "({})/(2 + sin({}))", "max({}, {})"]
BINARY += ["where(x[0] > 0.1, {}, {})"]


def formula(rng, depth, vector=False):
    if not depth:
        leaves = ["x[1:]", "x[:-1]"] if vector else ["x[0]", "x[1]", "x[-1]"]
        return rng.choice(leaves)
    form = rng.random()
    if form < 0.3:
        return rng.choice(UNARY).format(formula(rng, depth - 1, vector))
    if form < 0.55:
        whole = "cumsum({})/d" if vector else rng.choice(["mean({})", "max({})", "norm({})/d"])
        return whole.format(formula(rng, depth - 1, True))
    sides = [formula(rng, depth - 1, vector), formula(rng, depth - 1, vector and form < 0.8)]
    return rng.choice(BINARY).format(*sides)


@pytest.mark.parametrize(("dim", "real"), [(3, np.float64), (7, np.float32), (40, np.float64)])
def test_values_and_gradients(backend, launch, differences, dim, real):
    rng = random.Random(dim)
    problems = [ss.Problem(formula(rng, 4), dim=dim) for _ in range(12)]
    points = np.random.default_rng(dim).normal(size=(41, dim))
    x = nodes.field("x", length=dim)
    values = [lift(problem.formula.evaluate(Tracer(x))).node for problem in problems]
    found = launch(backend, values + [gradient(value, x) for value in values], {x: points}, real)

    tolerance = 1e-4 if real is np.float32 else 1e-6
    for k, problem in enumerate(problems):

        def plain(points, problem=problem):
            return np.array([problem.formula.evaluate(point) for point in points])

        close = {"rtol": tolerance, "atol": tolerance, "err_msg": problem.name}
        np.testing.assert_allclose(found[k], plain(points), **close)
        slopes = found[k + len(values)]
        np.testing.assert_allclose(slopes, problem.gradient(points), **close)
        np.testing.assert_allclose(slopes[:3], differences(plain, points[:3]), **close)
