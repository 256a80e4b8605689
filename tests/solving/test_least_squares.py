"""`minimize` on fits, with no start and no bounds unless a test gives them."""

import itertools
import time

import numpy as np
import pytest
from scipy import optimize, special

import swarmscope as ss
from swarmscope.problems import fit
from swarmscope.solving.least_squares import linear

U = np.linspace(0, 1, 240)
NOISE = np.random.default_rng(0).normal(size=len(U))
PEAKS = "y ~ A*exp(-((x - m)/s)^2) + B*exp(-((x - n)/t)^2) + c"
TRUTH = np.array([2, 0.3, 0.04, 1, 0.42, 0.08, 0.5])


def peaks(x, A, m, s, B, n, t, c):
    return A * np.exp(-(((x - m) / s) ** 2)) + B * np.exp(-(((x - n) / t) ** 2)) + c


DATA = {"x": U, "y": peaks(U, *TRUTH) + 0.02 * NOISE}


def peer(residuals, start, **options):
    """Where SciPy ends from a good start, and the sum of squares there."""
    found = optimize.least_squares(residuals, start, ftol=1e-15, xtol=1e-15, gtol=1e-15, **options)
    return found.x, 2 * found.cost


BEST, LEAST = peer(lambda p: peaks(U, *p) - DATA["y"], TRUTH)


@pytest.mark.parametrize(
    ("unit", "origin", "height", "level"),
    [(1, 0, 1, 0), (1e-12, 1e5, 1e12, -1e6), (1e12, -1e6, 1e-12, 1e5)],
)
def test_overlapping_peaks_are_one_basin_in_any_units(unit, origin, height, level):
    data = {"x": (U + origin) * unit, "y": (DATA["y"] + level) * height}
    found = ss.minimize(fit(PEAKS, data), seed=0)
    assert found.success and not found.basins["tied"].any()
    assert found.fun == pytest.approx(LEAST * height**2, rel=1e-6)
    plain = found.x / [height, unit, unit, height, unit, unit, height]
    assert plain - [0, origin, 0, 0, origin, 0, level] == pytest.approx(BEST, rel=1e-4)


@pytest.mark.parametrize(
    ("model", "x", "truth"),
    [
        ("A*exp(-E/(1.38e-23*x))", 280 + 120 * U, {"A": 3e13, "E": 1.2e-19}),
        ("L/(1 + exp(a - b*x))", 1900 + 120 * U, {"L": 3e8, "a": 98, "b": 0.05}),
        ("a*(b + x)**(-1/c)", 7 + 5 * U, {"a": -2500, "b": 46, "c": 0.93}),
        ("(a + b*x)/(1 + c*x + d*x**2)", 1e6 * U, {"a": 1, "b": 4e-6, "c": -3e-6, "d": 5e-12}),
        ("a*exp(-x/s) + b*exp(-x/t)", 10 ** (5 * U - 9), {"a": 1, "s": 2e-8, "b": 2, "t": 1e-5}),
        ("A*exp(-k*x)*cos(w*x + p)", 2e-5 * U, {"A": 4, "k": 1e5, "w": 2e7, "p": -2}),
        ("a + b*abs(x - m)", 1950 + 70 * U, {"a": 1, "b": 0.01, "m": 1976.3}),
    ],
)
def test_it_reaches_what_scipy_does_from_the_truth(model, x, truth):
    values = np.array([*truth.values()])

    def curve(shares):
        return eval(model, vars(np) | dict(zip(truth, shares * values, strict=True), x=x))

    size = np.ptp(curve(1))
    y = curve(1) + 1e-4 * size * NOISE
    best, least = peer(lambda shares: (curve(shares) - y) / size, np.ones(len(values)))
    bounds = dict.fromkeys(truth, (None, None))
    found = ss.minimize(fit(f"y ~ {model}", {"x": x, "y": y}, bounds), seed=0)
    assert found.success and found.fun == pytest.approx(least * size**2, rel=1e-7)
    assert found.x / values == pytest.approx(best, rel=1e-3)


def test_a_wave_is_reported_below_nyquists_frequency_with_a_small_phase():
    x = 5000 + np.arange(60.0)
    problem = fit("y ~ A*sin(w*x + p)", {"x": x, "y": -np.sin(2.5 * x) + 0.01 * NOISE[:60]})
    for seed in range(3):
        found = ss.minimize(problem, seed=seed)
        assert found.x[:2] == pytest.approx([1, 2.5], abs=0.01) and abs(found.x[2]) <= np.pi
        assert "tie" not in found.message


@pytest.mark.parametrize("bounds", [(None, None), (0.1, 10)])
def test_an_alias_that_fits_the_noise_better_does_not_displace_the_slow_wave(bounds):
    def packet(A, w, m, s):
        return A * np.cos(w * (x - m)) * np.exp(-(((x - m) / s) ** 2))

    x, limits = np.linspace(0, 10, 50), dict.fromkeys("Awm", (None, None)) | {"s": bounds}
    for seed in 1, 2, 3:
        y = packet(2, 3, 5.03, 2) + np.random.default_rng(seed).normal(0, 0.1, 50)
        problem = fit("y ~ A*cos(w*(x - m))*exp(-((x - m)/s)^2)", {"x": x, "y": y}, limits)
        found = ss.minimize(problem, seed=seed)
        best, _ = peer(lambda p, y=y: packet(*p) - y, [2, 3, 5, 2])
        assert found.success and found.x == pytest.approx(best, rel=1e-5)


def test_the_slow_wave_is_found_after_an_alias():
    x, truth = np.linspace(3e-5, 6e-4, 1500), np.array([1e5, 6.4e-5, 0.37, 1.44e6, 2])
    y = 1e5 * np.exp(-x / 6.4e-5) * (1 + 0.37 * np.sin(1.44e6 * x + 2))
    y += 0.004 * np.ptp(y) * np.random.default_rng(3).normal(size=len(x))
    problem = fit("y ~ A*exp(-x/t)*(1 + m*sin(w*x + p))", {"x": x, "y": y})
    for seed in 1, 3:
        assert ss.minimize(problem, seed=seed).x == pytest.approx(truth, rel=0.02)


def test_uneven_times_show_a_period_far_shorter_than_their_gaps():
    x = 2455000 + np.random.default_rng(3).uniform(0, 900, 70)
    y = 55 * np.cos(2 * np.pi * (x - 1.3) / 1.2308) + 5 * NOISE[:70]
    found = ss.minimize(fit("y ~ K*cos(2*pi*(x - m)/P) + c", {"x": x, "y": y}), seed=0)
    assert found.success and found.x[2] == pytest.approx(1.2308, rel=1e-4)


def test_a_fast_wave_is_reported_if_the_start_or_the_data_call_for_it():
    fast = 4 * np.pi + 1
    for jitter, start in (0, [1, 13.5, 0]), (0.02, [1, 1, 0]):
        x = np.arange(60) + jitter * NOISE[100:160]
        y = np.sin(fast * x) + 0.01 * NOISE[:60]
        problem = fit("y ~ A*sin(w*x + p)", {"x": x, "y": y})
        found = ss.minimize(problem, seed=0, start=[start, [1, 13.5, 0]])
        assert found.x[1] == pytest.approx(fast, abs=0.01)


def test_other_values_with_the_same_curve_are_a_tie_which_a_start_orders():
    t = 24 * U**2
    data = {"t": t, "y": 1.5 / (1.5 - 0.1) * (np.exp(-0.1 * t) - np.exp(-1.5 * t)) / 30}
    data["y"] += 1e-5 * NOISE
    both = np.array([[1.5, 30, 0.1], [0.1, 2, 1.5]])
    for order in both, both[::-1]:
        problem = fit("y ~ a/(V*(a - k))*(exp(-k*t) - exp(-a*t))", data, start=1.2 * order[0])
        found = ss.minimize(problem, seed=0)
        tied = found.basins.loc[found.basins["tied"], ["a", "V", "k"]]
        assert tied.to_numpy() == pytest.approx(order, rel=0.01) and "tie" in found.message
        assert found.x == pytest.approx(order[0], rel=0.01)


def test_the_close_rivals_within_bounds_are_listed():
    problem = ss.problems.damped_sine()
    for seed in range(3):
        values = ss.minimize(problem, seed=seed).basins["value"][:4].tolist()
        assert values == pytest.approx([16.651012, 43.204420, 46.064231, 46.282734])


def test_a_start_chooses_the_labels_but_does_not_confine_the_search():
    swapped = BEST[[3, 4, 5, 0, 1, 2, 6]]
    for start in [1, 0.5, 0.1, 2, 0.25, 0.1, 0], [1, 5, 0.1, 2, -3, 0.1, 0]:
        found = ss.minimize(fit(PEAKS, DATA, start=start), seed=0)
        assert found.fun == pytest.approx(LEAST)
        assert start[1] > 1 or found.x == pytest.approx(swapped, rel=1e-5)


def test_bounds_hold_linear_and_nonlinear_parameters():
    low = np.array([0, 0.2, 0.045, 0, 0.4, 0, 0.5])
    high = np.array([1.5, 0.35, 1, np.inf, 1, 1, 0.5])
    found = ss.minimize(fit(PEAKS, DATA, np.transpose([low, high])), seed=0)
    start = np.clip(TRUTH, low, high)[:-1]
    best, least = peer(lambda p: peaks(U, *p, 0.5) - DATA["y"], start, bounds=(low[:-1], high[:-1]))
    assert found.success and found.fun == pytest.approx(least)
    assert found.x == pytest.approx([*best, 0.5], rel=1e-5)
    assert found.basins["at_bounds"][0] == "A high, s low"


def test_bounded_linear_least_squares_are_scipys():
    rng = np.random.default_rng(0)
    columns, targets = rng.normal(size=(50, 4, 12)) + 1, 3 * rng.normal(size=(50, 12))
    low, high = np.array([0, -0.3, -np.inf, 0.1]), np.array([np.inf, 0.3, np.inf, 0.2])
    found = linear.solve(columns.copy(), targets.copy(), low, high)
    for matrix, target, x, squares in zip(columns, targets, *found, strict=True):
        wanted = optimize.lsq_linear(matrix.T, target, (low, high), "bvls")
        assert x == pytest.approx(wanted.x) and squares == pytest.approx(2 * wanted.cost)


@pytest.mark.parametrize("loss", ["robust", "poisson"])
def test_other_losses_reach_the_minimum_beside_the_truth(loss):
    truth = TRUTH * [20, 1, 1, 20, 1, 1, 1]
    y = np.random.default_rng(0).poisson(peaks(U, *truth)).astype(float)
    y[NOISE > 1.6] += 300 * (loss == "robust")
    problem = fit(PEAKS, {"x": U, "y": y}, loss=loss)
    best, least = peer(lambda p: problem.model.weighted_residuals(p[None])[0], truth, method="lm")
    found = ss.minimize(problem, seed=0)
    assert found.success and found.fun == pytest.approx(least)
    assert found.x == pytest.approx(best, rel=1e-3)


def test_a_line_of_least_absolute_errors_passes_through_the_best_pair_of_rows():
    x, y = U[::8], 2 * U[::8] + NOISE[::8]
    lines = (np.polyfit(x[[*pair]], y[[*pair]], 1) for pair in itertools.combinations(range(30), 2))
    found = ss.minimize(fit("y ~ a*x + b", {"x": x, "y": y}, loss="absolute"), seed=0)
    assert found.fun == pytest.approx(min(abs(np.polyval(each, x) - y).sum() for each in lines))
    assert found.success and "global minimum" in found.message


def test_a_line_a_few_rows_wide_is_found_in_a_large_table():
    x = np.linspace(0, 1000, 30_000)
    noise = 0.1 * np.random.default_rng(0).normal(size=len(x))
    y = np.exp(-(((x - 613.2) / 0.1) ** 2)) + 0.01 * x + noise
    found = ss.minimize(fit("y ~ A*exp(-((x - m)/s)^2) + k*x", {"x": x, "y": y}), seed=0)
    assert found.fun <= noise @ noise and found.x[1] == pytest.approx(613.2, abs=0.03)


def test_a_black_box_that_saturates_is_not_taken_to_be_linear():
    def clipped(x, A, m, s):
        return np.minimum(A * special.wofz((x - m) / s + 0.2j).real, 4095)

    y = clipped(U, 9000, 0.6, 0.05) + 20 * NOISE
    problem = fit(clipped, {"x": U, "y": y})
    found = ss.minimize(problem, seed=0)
    assert problem.black_box and found.success
    assert found.x == pytest.approx(peer(lambda p: clipped(U, *p) - y, [9000, 0.6, 0.05])[0], 1e-5)


def test_a_black_box_gets_a_subset_of_rows_only_if_that_changes_nothing():
    def pointwise(x, a):
        return special.wofz(a * x).real

    def cumulative(x, a):
        return np.cumsum(pointwise(x, a))

    x, rows = np.linspace(0, 1, 2000), np.array([5, 700, 1500])
    for function in pointwise, cumulative:
        model = fit(function, {"x": x, "y": x}).model
        assert model.predictions(np.array([[2.0]]), rows)[0][0] == pytest.approx(
            function(x, 2)[rows]
        )


def test_a_call_that_would_never_end_is_abandoned():
    def shrunk(value, share):
        return value * (1 - share)

    def stepped(x, k):
        value, steps = 1.0, int(50 + abs(k))
        for _ in range(steps):
            value = shrunk(value, 1 / steps)
        return special.wofz(k * x).real + 0 * value

    found = ss.minimize(fit(stepped, {"x": U, "y": np.exp(-9 * U**2)}), seed=0, max_evaluations=800)
    assert found.x == pytest.approx([3])


def test_the_errors_of_a_solver_that_is_endless_at_negative_rates_are_found():
    def work():
        pass

    def decay(x, k):
        while k < 0:
            work()
        return special.wofz(0 * x).real * np.exp(-k * x)

    y = np.exp(-3 * U) + 0.01 * NOISE
    best, covariance = optimize.curve_fit(decay, U, y, [3])
    table = fit(decay, {"x": U, "y": y}).model.parameters(best)
    assert table["standard_error"].item() == pytest.approx(np.sqrt(covariance.item()), rel=1e-5)


def test_a_slow_black_box_can_be_stopped_between_the_calls_of_a_batch():
    calls = []

    def counted(x, a, b):
        calls.append(time.sleep(0.01))
        return special.wofz(a * x + b).real

    before = []
    limits = {"max_seconds": 0.6, "callback": lambda _: before.append(len(calls))}
    ss.minimize(fit(counted, DATA), seed=0, start=[1, 1], **limits)
    assert np.diff([*before, len(calls)]).max() <= 7


@pytest.mark.parametrize("loss", ["robust", "absolute"])
def test_gross_outliers_do_not_hide_that_a_wave_is_an_alias(loss):
    x = np.linspace(1e3, 2e3, 120)
    y = np.where(NOISE[120:] > 1.2, 2000, np.sin(0.07 * x + 1) + 0.06 * NOISE[:120])
    found = ss.minimize(fit("y ~ A*sin(w*x + p)", {"x": x, "y": y}, loss=loss), seed=0)
    assert found.x[1] == pytest.approx(0.07, rel=0.01) and "tie" not in found.message


def test_a_note_names_what_has_stopped_a_search():
    years = 1970 + 50 * U
    found = ss.minimize(fit("y ~ A*exp(k*x)", {"x": years, "y": np.exp(25 * U)}), seed=0)
    assert not found.success and "A is near the end of the range" in found.notes[0]
    stiff = fit("dy/dx = k*(1 - y)", {"x": U, "y": U}).model
    assert "stiff" in stiff.obstacles(np.array([1e4, 0]))[0] and not stiff.obstacles(np.ones(2))


@pytest.mark.parametrize("most", [1, 30, 3000])
def test_any_budget_is_kept_and_gives_a_point_with_its_value(most):
    problem = fit(PEAKS, DATA)
    found = ss.minimize(problem, seed=0, max_evaluations=most)
    assert found.nfev <= most and found.fun == pytest.approx(problem.value(found.x))
    assert found.history["best"].is_monotonic_decreasing
    assert (found.x == ss.minimize(problem, seed=0, max_evaluations=most).x).all()


def test_it_goes_on_longer_while_the_residuals_show_a_pattern():
    right, wrong = (
        ss.minimize(fit("y ~ A*exp(-k*x)", {"x": U, "y": y + 0.01 * NOISE}), seed=0)
        for y in (np.exp(-3 * U), np.exp(-9 * U**2))
    )
    assert right.success and wrong.success and 1.5 * right.nfev < wrong.nfev
    assert not right.notes and "may lack a term" in wrong.notes[0]


def test_a_stopped_search_polishes_what_it_has():
    found = ss.minimize(fit("y ~ A*exp(-k*x)", {"x": U, "y": np.exp(-U)}), callback=lambda _: True)
    assert found.success and found.x == pytest.approx([1, 1]) and found.nfev < 1000


def test_a_second_wave_is_read_off_the_residuals_within_the_first_round():
    t = np.linspace(0, 10, 300)
    y = 2 * np.sin(1.7 * t + 1) + np.sin(23 * t - 2)
    problem = ss.problems.fit("y ~ a*sin(u*t + p) + b*sin(v*t + q)", {"t": t, "y": y})
    for seed in range(3):
        history = ss.minimize(problem, seed=seed).history
        assert history["evaluations"][history["best"] < 1e-6].min() < 2000
