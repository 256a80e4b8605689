import math

import numpy as np
import pytest
from scipy import optimize

import swarmscope as ss

BOUNDS = [(-3, 3), (-3, 3)]


def bowl(x, centre, floor):
    return (x[0] - centre) ** 2 + (x[1] + centre) ** 2 + floor


def logged(calls):
    def function(x, centre=1.0, floor=2.0):
        calls.append(x.copy())
        return bowl(x, centre, floor)

    return function


@pytest.mark.parametrize(
    ("peer", "positional", "keywords"),
    [
        (optimize.differential_evolution, ("rand1bin", 20, 8, 1e-6), {"seed": 1, "polish": True}),
        (
            optimize.differential_evolution,
            (),
            {"maxiter": 10, "mutation": (0.5, 1), "init": "sobol", "x0": [0, 1], "disp": False},
        ),
        (optimize.dual_annealing, (50,), {"maxfun": 4e2, "rng": np.random.default_rng(0)}),
    ],
)
def test_a_script_needs_only_the_name_changed(peer, positional, keywords):
    ours, theirs = (
        solve(logged([]), BOUNDS, (0.5, 3.0), *positional, **keywords)
        for solve in (ss.minimize, peer)
    )
    assert ours.x == pytest.approx(theirs.x, abs=1e-4)
    assert ours.fun == pytest.approx(3, abs=1e-12)
    assert ours.success and ours.status == 0 and ours.nit >= 1
    assert theirs.keys() - ours.keys() <= {"jac"}
    assert (ours.population[0] == ours.x).all() and ours.population_energies[0] == ours.fun


def test_scipys_limits_are_kept_and_unused_settings_are_named():
    calls = []
    found = ss.minimize(func=logged(calls), bounds=BOUNDS, maxiter=4, popsize=5, tol=0.1, seed=0)
    assert len(calls) == found.nfev <= 5 * 5 * 2 and found.nit <= 4
    assert found.notes[-1].endswith("no effect: tol.")
    assert ss.minimize(logged([]), BOUNDS, maxfun=30, maxiter=1000).nfev <= 30


def test_a_function_with_args_or_of_columns_is_compiled():
    def columns(x, centre):
        assert x.ndim == 2
        return np.sum((x - centre) ** 2, axis=0)

    plain = ss.minimize(lambda x, c: math.cosh(x[0] - c) + x[1] ** 2, BOUNDS, 0.5, maxfun=20_000)
    vectorized = ss.minimize(columns, BOUNDS, args=(0.5,), vectorized=True, maxfun=2000)
    assert plain.x == pytest.approx([0.5, 0], abs=1e-6) and plain.nfev <= 20_000
    assert vectorized.x == pytest.approx([0.5, 0.5])
    assert plain.notes == vectorized.notes == []


def test_generators_seed_and_x0_and_init_come_first():
    first, second = [], []
    for calls in first, second:
        box = ss.Problem(logged(calls), BOUNDS, trace=False)
        ss.minimize(box, x0=[2, 1], maxfun=20, seed=np.random.RandomState(3))
    assert np.array_equal(first, second) and first[0].tolist() == [2, 1]
    ss.minimize(logged(calls := []), BOUNDS, init=[[9, 1], [0.25, 0.5]], maxfun=20)
    assert {(3, 1), (0.25, 0.5)} <= {tuple(x) for x in calls}


@pytest.mark.parametrize("raises", [False, True])
@pytest.mark.parametrize(
    "form",
    [
        lambda see: lambda intermediate_result: see(intermediate_result.x, intermediate_result.nit),
        lambda see: lambda xk, convergence=None: see(xk, convergence),
        lambda see: lambda xk, c: see(xk, c),
        lambda see: lambda x, f, context: see(x, f),
    ],
)
def test_scipys_callbacks_get_their_arguments_and_can_stop(form, raises):
    seen = []

    def see(x, number):
        seen.append((x.shape, number > 0))
        if len(seen) == 2 and raises:
            raise StopIteration
        return len(seen) == 2

    found = ss.minimize(logged([]), BOUNDS, x0=[-3, 3], callback=form(see), maxfun=5000, seed=0)
    assert seen == [((2,), True)] * 2 and found.nfev < 1000


def test_a_callback_with_a_default_still_gets_one_result():
    seen = []
    ss.minimize(logged([]), BOUNDS, maxfun=20, callback=lambda now, to=seen: to.append(now.share))
    assert seen and max(seen) <= 1


@pytest.mark.parametrize(
    ("positional", "keywords", "message"),
    [
        (([1.0, 2.0],), {}, "x0="),
        ((np.zeros(3),), {}, "x0="),
        ((0.5,), {}, "x0="),
        (([1, 2],), {"bounds": BOUNDS}, "x0="),
        (([1, 2],), {"method": "BFGS"}, "x0="),
        ((BOUNDS,), {"max_iter": 5}, "Did you mean maxiter"),
        ((BOUNDS,), {"maximize": True}, "Give it a Problem.*maximize="),
        ((BOUNDS,), {"maxiter": -1}, "maxiter is -1"),
        ((BOUNDS,), {"x0": [0, 0], "start": [0, 0]}, "one of them"),
        ((BOUNDS,), {"seed": 1, "rng": 1}, "one of them"),
        ((BOUNDS, (1, 2, 3)), {}, "3 args"),
    ],
)
def test_a_call_that_cannot_be_meant_is_explained(positional, keywords, message):
    with pytest.raises(ss.SwarmscopeError, match=message):
        ss.minimize(logged([]), *positional, **keywords)


def test_constr_has_the_violations_of_each_constraint():
    met = optimize.LinearConstraint([[1, 1], [1, -1]], -9, 9)
    unmet = optimize.NonlinearConstraint(lambda x: x[0], 5, 6)
    found = ss.minimize(bowl, BOUNDS, (1, 2), constraints=[met, unmet], maxiter=20, seed=0)
    assert [each.tolist() for each in found.constr] == [[0, 0], [pytest.approx(2)]]
