import math

import pytest
from pytest import approx

import swarmscope as ss
from swarmscope import theory


def named(items, words):
    [found] = [item for item in items if item.label == words]
    return found


def test_a_shifted_gaussian_meets_its_envelope():
    found = theory.evolve(ss.Problem("x^2/2"), ss.Normal(2, 1))
    rates = theory.convergence(found, 0.01, step_size=0.01)
    time = math.log(2 / 0.01) / 2
    assert (rates.log_sobolev.value, rates.log_sobolev.kind) == (approx(1, rel=1e-4), "estimate")
    exact = named(rates.claims, "Time to KL ≤ 0.01")
    bound = named(rates.claims, "Time to KL ≤ 0.01, by the log-Sobolev envelope")
    assert (exact.value, bound.value) == approx((time, time), rel=1e-3)
    assert (exact.kind, bound.kind) == ("exact", "bound")
    steps = named(rates.claims, "Steps to KL ≤ 0.01")
    assert (steps.value, steps.kind) == (265, "estimate")
    by_chi = named(rates.claims, "Time to TV ≤ 0.01, by the χ² bound")
    assert by_chi.value == approx(math.log(math.sqrt(math.e**4 - 1) / 2 / 0.01), rel=1e-3)


def test_the_envelope_of_a_given_constant():
    found = theory.evolve(ss.Problem("x^2"), ss.Normal(3, 1), [0.1, 1, 4], 0.5)
    envelope = named(theory.convergence(found, log_sobolev=4).curves, "log-Sobolev envelope")
    assert envelope.values == approx([12.60661045, 0.34445952, 2.1164325e-6], rel=1e-4)
    with pytest.raises(ss.SwarmscopeError, match="at most 4"):
        theory.convergence(found, log_sobolev=5)


@pytest.mark.parametrize(
    "problem, start, bounds",
    [
        (ss.problems.double_well(), ss.Normal(-1, 0.2), 3),
        (ss.Problem("x^2 + |x|", (-1, 3)), None, 3),
        (ss.Problem("cos(3x)", (-2, 2)), [0.5], 3),
        (ss.Problem("x^2 + xy + y^2"), ss.Normal(1, 0.5), 3),
        (ss.problems.two_wells(), ss.Normal(0, 0.5), 2),
    ],
)
def test_every_bound_holds(problem, start, bounds):
    found = theory.evolve(problem, start)
    curves = [curve for curve in theory.convergence(found).curves if curve.kind == "bound"]
    assert len(curves) == bounds
    for curve in curves:
        assert (getattr(found, curve.quantity) <= 1.01 * curve.values + 1e-7).all(), curve.label


@pytest.mark.parametrize(
    "formula, constant", [("x^2 + xy + y^2", 2), ("x^2 + |x|", 4), ("|x|", None)]
)
def test_convexity_gives_the_constant(formula, constant):
    found = theory.convergence(theory.evolve(ss.Problem(formula), temperature=0.5)).log_sobolev
    assert found.value is None if constant is None else found.value == approx(constant, rel=0.01)


def test_a_start_with_wide_tails_has_no_chi_square_bound():
    rates = theory.convergence(theory.evolve(ss.Problem("x^2/2"), ss.Normal(0, 2)))
    claim = named(rates.claims, "Time to TV ≤ 0.01, by the χ² bound")
    assert claim.value is None
    assert "infinite" in claim.note


def test_the_late_rate_is_twice_the_gap_and_no_bound():
    found = theory.evolve(ss.problems.mixture(), times=[0, 80, 100])
    late = named(theory.convergence(found).curves, "late-time rate exp(−2λt)")
    assert late.kind == "estimate"
    assert late.values[1:] == approx(found.kl[1:], rel=0.02)
    assert late.values[0] < found.kl[0]
