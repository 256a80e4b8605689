"""The verdict of `minimize` on known problems, in any units and with any bounds."""

import numpy as np
import pytest
from scipy.optimize import least_squares, linprog

import swarmscope as ss
from swarmscope.problems import fit

BOXES = {"near": (-4, 5), "wide": (-1e9, 3e9), "open": (-np.inf, np.inf)}
UNITS = {
    "plain": {},
    "large": {"sx": 1e12, "sy": 1e12, "k": 1e12},
    "small": {"sx": 1e-12, "sy": 1e-12, "k": 1e-12},
    "mixed": {"sx": 1e12, "sy": 1e-12},
    "shifted": {"cx": 1e12, "cy": -1e9},
    "raised": {"level": 1e12},
}
FAR = {"far": {"cx": 1e9, "cy": 1e9}}
U = np.arange(60) / 59
NOISE = np.random.default_rng(0).normal(size=60)


def solve(function, units="plain", box="near", trace=False, budget=None, seed=0):
    """The solution in those units, and its basins' values in the function's own."""
    params = {"sx": 1.0, "sy": 1.0, "cx": 0.0, "cy": 0.0, "k": 1.0, "level": 0.0} | (UNITS | FAR)[
        units
    ]

    def converted(p, sx, sy, cx, cy, k, level):
        with np.errstate(all="ignore"):
            return k * function((p[0] - cx) / sx, (p[1] - cy) / sy) + level

    bounds = [np.multiply(BOXES[box], params[f"s{v}"]) + params[f"c{v}"] for v in "xy"]
    problem = ss.Problem(converted, bounds, params=params, trace=trace)
    found = ss.minimize(problem, seed=seed, max_evaluations=budget or (8000 if trace else 2000))
    if found.success:
        assert (found.fun, *found.x) == (found.basins["value"][0], *found.point(0))
        assert ("flat floor" in found.message) == found.basins["flat"][0]
    return found, (found.basins["value"].to_numpy() - params["level"]) / params["k"]


def tilted_wells(x, y):
    return (x * x - 1) ** 2 + 0.3 * x + (y - x) ** 2


def penalised_disc(x, y):
    return x + y + 1e3 * np.maximum(x * x + y * y - 1, 0)


def levelling_valley(x, y):
    return (x * y - 1) ** 2 + x * x + 1


def diagonal_kink(x, y):
    return 100 * abs(x - 2 * y) + (x + y - 1) ** 2 + 1


@pytest.mark.parametrize("trace", [True, False])
@pytest.mark.parametrize("units", UNITS)
def test_two_wells_are_the_same_in_any_units(units, trace):
    roots = np.sort(np.roots([4, 0, -4, 0.3]))[[0, 2]]
    found, values = solve(tilted_wells, units, trace=trace)
    assert found.success
    assert values == pytest.approx(tilted_wells(roots, roots), abs=1e-3)
    assert not found.basins[["flat", "tied", "at_bounds"]].to_numpy().any()


@pytest.mark.parametrize("box", ["wide", "open"])
@pytest.mark.parametrize("units", UNITS)
def test_a_bowl_is_found_far_inside_wide_bounds_or_with_none(units, box):
    found, values = solve(lambda x, y: (x - 3) ** 2 + (x - y) ** 2 + 1, units, box, budget=1000)
    assert found.success
    assert values == pytest.approx([1], abs=1e-3)
    assert not found.basins[["flat", "at_bounds"]].to_numpy().any()


@pytest.mark.parametrize(
    ("function", "least", "units", "trace"),
    [
        (penalised_disc, -(2**0.5), "plain", True),
        (penalised_disc, -(2**0.5), "mixed", True),
        (penalised_disc, -(2**0.5), "small", False),
        (diagonal_kink, 1, "large", False),
        (lambda x, y: x * x + y * y if x + 2 * y > 1 else 1e6, 0.2, "plain", False),
    ],
)
def test_a_crease_or_an_edge_has_one_basin(function, least, units, trace):
    found, values = solve(function, units, trace=trace, budget=20_000 if trace else 6000)
    assert found.success
    assert values == pytest.approx([least], abs=1e-8)
    assert not found.basins["flat"][0]


def test_a_penalised_linear_program_has_its_vertex_as_the_only_basin():
    rng = np.random.default_rng(3)
    rows, costs = rng.normal(size=(9, 3)), rng.normal(size=3)
    problem = ss.Problem(
        lambda x: costs @ x + 1e3 * np.maximum(rows @ x - 1, 0).sum(), (-4, 5), dim=3, trace=False
    )
    least = linprog(costs, rows, np.ones(9), bounds=(-4, 5)).fun
    assert [*ss.minimize(problem, seed=0).basins["value"]] == pytest.approx([least], abs=1e-9)


@pytest.mark.parametrize("units", ["plain", "mixed"])
@pytest.mark.parametrize(
    ("function", "flat"),
    [
        (lambda x, y: (x - y - 0.3) ** 2 + 1, True),
        (lambda x, y: max(abs(x) - 1, 0) + y * y, True),
        (lambda x, y: (x - 1) ** 4 + (x + y) ** 2, False),
    ],
)
def test_only_a_level_floor_is_flat(function, flat, units):
    assert [*solve(function, units)[0].basins["flat"]] == [flat]


@pytest.mark.parametrize(
    ("function", "units", "box", "reason"),
    [
        (lambda x, y: 1 / (x - 0.3) + y * y, "large", "near", "pole"),
        (lambda x, y: np.log((x - 0.3) ** 2 + (y - 1) ** 2), "plain", "near", "pole"),
        (lambda x, y: x * x - 1 / abs(x - y - 0.3), "small", "open", "pole"),
        (lambda x, y: x * x - y * y, "mixed", "open", "infinity"),
        (lambda x, y: np.exp(-x) + y * y + 1, "plain", "open", "infinity"),
        (lambda x, y: 1 / (1 + x * x) + y * y + 1, "plain", "open", "infinity"),
    ],
)
def test_what_has_no_minimum_is_no_success(function, units, box, reason):
    found, _ = solve(function, units, box, budget=4000)
    assert not found.success
    assert reason in found.message


def test_a_bound_is_reported_only_where_the_minimum_is_on_it():
    bounds = {"a": (0, 1e12), "b": (0, 1e12), "c": (0, 1e12)}
    problem = ss.Problem(
        lambda x: (x[0] - 1e-6) ** 2 + (x[1] + 1) ** 2 + (x[2] - 5) ** 2, bounds, trace=False
    )
    found = ss.minimize(problem, seed=0, max_evaluations=2000)
    assert [*found.basins["at_bounds"]] == ["b low"]
    assert found.x == pytest.approx([1e-6, 0, 5], abs=1e-7)


@pytest.mark.parametrize(("model", "span"), [("a + b*t", 59), ("a + b*t + c*t^2", 86_400)])
def test_a_polynomial_against_unix_time(model, span):
    t, y, degree = 1.7e9 + span * U, 3 + 2 * U + U * U + 0.05 * NOISE, model.count("+")
    near, covariance = np.polyfit(t - t[0], y, degree, cov=True)
    problem = fit(f"y ~ {model}", {"t": t, "y": y})
    found = ss.minimize(problem, seed=0, max_evaluations=8000)
    assert found.success
    assert found.fun == pytest.approx(np.sum((np.polyval(near, t - t[0]) - y) ** 2), rel=1e-5)
    assert [*found.basins["flat"]] == [False]
    table = problem.model.parameters(found.x)
    assert not any(table.note)
    assert table.standard_error.iloc[-1] == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-4)


def test_a_black_box_leaves_a_bound_along_a_narrow_valley():
    t, y = 1.7e9 + 59 * U, 3 + 2 * U + 0.05 * NOISE
    problem = ss.Problem(
        lambda p: np.sum((p[0] + p[1] * t - y) ** 2), [(-1e12, 1e12), (0, 1e6)], trace=False
    )
    found = ss.minimize(problem, seed=0, start=[y.mean(), 0], max_evaluations=2000)
    assert found.success
    assert found.x[1] == pytest.approx(np.polyfit(t - t[0], y, 1)[0], rel=1e-4)


def test_standard_errors_do_not_depend_on_how_wide_the_bounds_are():
    y = 2 * np.exp(-3.5 * U) + 0.02 * NOISE
    peer = least_squares(lambda p: p[0] * np.exp(-p[1] * U) - y, [1, 1], xtol=1e-14)
    errors = np.sqrt(np.diag(np.linalg.inv(peer.jac.T @ peer.jac)) * 2 * peer.cost / 58)
    model = fit("y ~ A*exp(-g*t)", {"t": U, "y": y}, (0, 1e12)).model
    assert model.uncertainty(peer.x).errors == pytest.approx(errors, rel=1e-4)


def test_a_peak_that_has_missed_the_data_is_no_success():
    f = 2.8e9 + 1.5e8 * U
    y = 4e-3 * np.exp(-(((f - 2.865e9) / 6e6) ** 2)) + 0.01 + 2e-4 * NOISE
    bounds = {"A": (0, 1), "m": (1e9, 2e9), "s": (1e6, 2e7), "c": (-1, 1)}
    problem = fit("y ~ A*exp(-((f - m)/s)^2) + c", {"f": f, "y": y}, bounds)
    found = ss.minimize(problem, seed=0, max_evaluations=8000)
    assert (found.success, len(found.basins)) == (False, 0)
    assert "vanished" in found.message
    assert "do not determine" in problem.model.parameters(found.x).note["m"]

    @np.errstate(all="ignore")
    def squares(p):
        return np.sum((p[0] * np.exp(-(((f - p[1]) / p[2]) ** 2)) + p[3] - y) ** 2)

    found = ss.minimize(ss.Problem(squares, dim=4, trace=False), seed=0, max_evaluations=3000)
    assert not found.success
    assert "plateau" in found.message


def test_a_redundant_parameter_is_flat_in_the_message_the_table_and_the_notes():
    y = 3 + 2 * U + 0.05 * NOISE
    problem = fit("y ~ a*b*t + c", {"t": U, "y": y}, (0, 10))
    found = ss.minimize(problem, seed=0, max_evaluations=8000)
    assert found.success and "flat floor" in found.message
    assert found.x[0] * found.x[1] == pytest.approx(np.polyfit(U, y, 1)[0])
    assert found.basins["flat"][0]
    notes = problem.model.parameters(found.x).note
    assert ["do not determine" in note for note in notes] == [True, True, False]


def test_an_exact_fit_is_a_minimum_though_its_residuals_are_rounding():
    model = fit("y ~ a + b*t", {"t": U, "y": 0.1 + 0.7 * U}).model
    assert not model.uncertainty(np.nextafter([0.1, 0.7], 1)).unsettled


@pytest.mark.parametrize(
    ("function", "units", "box", "trace"),
    [
        (levelling_valley, "shifted", "open", False),
        (levelling_valley, "shifted", "open", True),
        (levelling_valley, "far", "open", True),
        (lambda x, y: abs(x * y - 1) + x * x + 1, "far", "open", False),
        (lambda x, y: 1 / (1 + x * x) + y * y + 1, "far", "open", True),
        (lambda x, y: np.log(abs(x - y - 0.3)) + x * x, "shifted", "near", False),
        (lambda x, y: 100 * (y - x * x) ** 2 + (1 - x) ** 2, "shifted", "wide", False),
        (lambda x, y: 1e4 * abs(x - y * y) + (1 - y) ** 2, "shifted", "near", False),
        (lambda x, y: 1e4 * abs(x - y * y) + (1 - y) ** 2, "shifted", "near", True),
    ],
)
def test_coarse_floats_do_not_make_a_slope_a_minimum(function, units, box, trace):
    found, _ = solve(function, units, box, trace, budget=20_000 if trace else 6000)
    assert not found.success


def test_coarse_floats_still_show_a_kink_whose_floor_rises():
    found, values = solve(diagonal_kink, "shifted", budget=6000)
    assert found.success
    assert values == pytest.approx([1], abs=1e-2)


@pytest.mark.parametrize("seed", [0, 3, 8])
def test_a_curved_valley_is_no_minimum_in_a_function_with_few_digits(seed):
    found, _ = solve(lambda x, y: levelling_valley(x, y) + 1e9, box="open", budget=6000, seed=seed)
    assert not found.success
    assert "narrow valley" in found.message


def test_cusps_far_from_the_origin_are_told_apart_and_placed_to_the_last_float():
    def cusps(x, y):
        return min(abs(x - 0.25) ** 0.5 + 0.3, 2 * abs(x - 3) ** 0.5) + abs(y - 1) ** 0.5

    found, values = solve(cusps, "far", budget=6000)
    assert found.success
    assert [*values] == [0, 0.3]
    assert not found.basins["tied"].any()


@pytest.mark.parametrize("units", ["plain", "far"])
def test_a_ring_of_minima_is_one_flat_basin(units):
    found, _ = solve(lambda x, y: (x * x + y * y - 1) ** 2 + 1, units, budget=12_000)
    assert [*found.basins["flat"]] == [True]


def test_a_minimum_on_the_edge_of_a_restriction_is_neither_flat_nor_tied():
    formula = r"\sum_{i=1}^{4}(x_i-\frac12)^2\{x_1>1\}"
    found = ss.minimize(formula, (-3, 3), seed=0, max_evaluations=100_000)
    assert [*found.basins["value"]] == pytest.approx([0.25])
    assert not found.basins["flat"][0]
