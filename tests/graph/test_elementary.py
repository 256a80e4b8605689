"""The CPU's polynomials against NumPy in a wider precision, over the whole range."""

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.graph import node as nodes
from swarmscope.graph.tracer import Tracer

ULPS = {
    np.sin: 2,
    np.cos: 2,
    np.tan: 5,
    np.exp: 2,
    np.expm1: 4,
    np.log: 2,
    np.log1p: 3,
    np.tanh: 4,
    np.sinh: 4,
    np.cosh: 3,
}


def arguments(real, seed):
    limits, rng = np.finfo(real), np.random.default_rng(seed)
    exponents = rng.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.01, 40_000)
    edges = [0, 1, 2, 0.5, np.inf, np.nan, limits.tiny, limits.max, limits.smallest_subnormal]
    sizes = [edges, 2**exponents, rng.uniform(0, 3, 40_000), rng.uniform(0, 800, 40_000)]
    sizes = np.concatenate([*sizes, np.arange(5000) * np.pi / 2]).astype(real)
    return np.concatenate([sizes, -sizes])


def check(found, function, inputs, ulps):
    with np.errstate(all="ignore"):
        exact = function(*(x.astype(np.longdouble) for x in inputs))
        rounded = exact.astype(found.dtype)
        finite = np.isfinite(rounded)
        errors = abs(found - exact) / np.spacing(abs(rounded))
    np.testing.assert_array_equal(found[~finite], rounded[~finite], function.__name__)
    worst = np.argmax(np.where(finite, errors - ulps, -np.inf))
    assert (errors <= ulps)[worst], (function, [x[worst] for x in inputs], errors[worst])


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_functions_are_within_a_few_units_in_the_last_place(launch, real):
    x, given = nodes.field("x"), arguments(real, 0)
    roots = [function(Tracer(x)).node for function in ULPS]
    found = launch(ss.devices()[0], roots, {x: given}, real)
    for values, (function, ulps) in zip(found, ULPS.items(), strict=True):
        check(values, function, [given], ulps)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_powers_are_too_and_keep_cs_special_cases(launch, real):
    x, y, bases = nodes.field("x"), nodes.field("y"), arguments(real, 1)
    rng = np.random.default_rng(2)
    special = rng.choice([0, 1, -1, 2, -3, 0.5, 40, np.inf, -np.inf, np.nan], bases.size)
    exponents = np.where(rng.random(bases.size) < 0.5, special, rng.normal(0, 5, bases.size))
    inputs = {x: bases, y: exponents.astype(real)}
    [found] = launch(ss.devices()[0], [(Tracer(x) ** Tracer(y)).node], inputs, real)
    check(found, np.power, list(inputs.values()), 3 + np.nan_to_num(abs(exponents)).clip(0, 16))


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_logarithms_whose_checks_are_left_out_need_none(launch, real):
    x, given = Tracer(nodes.field("x")), arguments(real, 3)
    square = x * x
    sure = [1 + square, 0.5 + abs(x) / 3, 2 + 3 * np.sqrt(x)]
    unsure = [1e-310 + square, 1 - square, 1 + -2 * square, 1 + 1 / np.sqrt(x), 1 + x * abs(x)]
    roots = [each.node for inner in sure + unsure for each in (inner, np.log(inner))]
    found = launch(ss.devices()[0], roots, {x.node: given}, real)
    for inner, values in zip(found[::2], found[1::2], strict=True):
        check(values, np.log, [inner], 2)
