"""`minimize` on tours, knapsacks and colourings, which have searches of their own."""

import itertools

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import swarmscope as ss
from swarmscope import problems
from swarmscope.figures.plots.solutions import solution_figure, solution_plots
from swarmscope.problems.kinds.distances import METRICS
from swarmscope.solving.specialised import choice, lin_kernighan, tours


def grid(side, unit=1.0, origin=0.0):
    """With an even side, the shortest tour takes only steps of one unit."""
    points = np.indices((side, side)).reshape(2, -1).T
    return np.random.default_rng(0).permutation(points) * unit + origin


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-30, 0), (1e30, 1e36)])
def test_the_shortest_tour_of_a_grid_is_found_in_any_units(unit, origin):
    problem = problems.tsp(grid(34, unit, origin))
    found = ss.minimize(problem, seed=0, max_evaluations=2_000_000)
    assert found.fun / unit == pytest.approx(34**2, rel=1e-8)
    assert found.fun == pytest.approx(problem.value(found.x), rel=1e-12)
    assert found.success and "not proved" in found.message and found.nfev <= 2_000_000


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_search_agrees_with_dynamic_programming(symmetric, seed, monkeypatch):
    roads = np.random.default_rng(seed).normal(size=(13, 13))
    problem = problems.tsp(distances=roads + roads.T if symmetric else roads)
    assert "global minimum" in ss.minimize(problem).message
    monkeypatch.setattr(choice, "MOST_SOLVED", 0)
    assert ss.minimize(problem, seed=0).fun == pytest.approx(problem.optimum.value)


@pytest.mark.parametrize("metric", [*METRICS, "one-way"])
def test_a_chain_at_zero_temperature_never_lengthens_its_tour(metric):
    rng = np.random.default_rng(0)
    if metric == "one-way":
        tour = problems.tsp(distances=rng.random((300, 300))).instance
    else:
        tour = problems.tsp(rng.uniform(-80, 80, (1001, 2)), metric=metric).instance
    chain, lengths = tours._Chain(tour.roads), []
    a, b = rng.integers(tour.space.n, size=(2, 50))
    measured = [lin_kernighan._cost(chain.measure, *pair) for pair in zip(a, b, strict=True)]
    np.testing.assert_allclose(measured, tour.roads.cost(a, b))
    chain.load(tour.roads.greedy_tour)
    for seed in range(100):
        chain.run(3000, 5, 0.0, seed)
        lengths.append(tour.legs(chain.order).sum())
    tour.space.check(chain.order[None], "The tour")
    assert np.diff(lengths).max() < 1e-6 and lengths[-1] < lengths[0]


def test_merging_takes_the_better_part_of_each_tour():
    angles = np.arange(40) * np.pi / 20
    tour = problems.tsp(np.column_stack([np.cos(angles), np.sin(angles)])).instance
    one, other = np.arange(40), np.arange(40)
    one[5:9], other[20:30] = one[8:4:-1].copy(), other[29:19:-1].copy()
    merged = tours.merged(one, other[::-1], tour.roads)
    assert tour.legs(merged).sum() == pytest.approx(80 * np.sin(np.pi / 40))


def test_a_planted_one_way_tour_is_proved_and_a_forced_missing_road_is_no_success():
    rng = np.random.default_rng(0)
    roads, order = rng.integers(5, 100, (80, 80)).astype(float), rng.permutation(80)
    roads[order, np.roll(order, -1)] = 4
    found = ss.minimize(problems.tsp(distances=roads), seed=0)
    assert found.fun == 320 and "global minimum" in found.message
    # Roads join 9 cities only to 11 others, so no tour can alternate.
    side = np.arange(20) < 9
    found = ss.minimize(problems.tsp(distances=np.where(side == side[:, None], np.inf, 1)), seed=0)
    assert not found.success and "missing road" in found.message


def test_cities_may_coincide_or_lie_on_a_line():
    for cities, shortest in (np.zeros((50, 2)), 0), (np.arange(120)[:, None] // 3 * [3, 4], 390):
        assert ss.minimize(problems.tsp(cities), seed=0, max_evaluations=10**6).fun == shortest


def best_packing(values, weights, capacity):
    fits = LinearConstraint(weights, ub=capacity)
    return -milp(
        -values, constraints=fits, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}
    ).fun


@pytest.mark.parametrize("kind", ["whole", "cents", "real", "correlated"])
def test_a_knapsack_is_solved_exactly_in_any_units(kind):
    for seed in range(3):
        values, weights = np.random.default_rng(seed).uniform(0, 100, (2, 40))
        values = weights + 10 if kind == "correlated" else values
        if kind != "real":
            values, weights = (each.round(2 * (kind == "cents")) for each in (values, weights))
        capacity = weights.sum() / 3 + 0.001
        best = best_packing(values, weights, capacity)
        for a, b in (1, 1), (np.pi * 1e-40, 1e20 / 7):
            found = ss.minimize(problems.knapsack(a * values, b * weights, b * capacity))
            assert found.fun / a == pytest.approx(best, rel=1e-9)
            assert found.success and "global maximum" in found.message


def test_small_knapsacks_agree_with_enumeration():
    rng, points = np.random.default_rng(0), np.array([*itertools.product((0, 1), repeat=7)])
    for _ in range(200):
        (values, weights), capacity = rng.integers(0, 8, (2, 7)), rng.integers(0, 30)
        x = problems.Knapsack(values / 10, weights / 10, capacity / 10).solution()
        assert x @ weights <= capacity
        assert x @ values == (points @ values)[points @ weights <= capacity].max()


def test_a_knapsack_that_is_cut_short_claims_only_a_true_bound():
    weights = np.random.default_rng(0).uniform(1, 100, 22)
    problem = problems.knapsack(weights, weights, 500)
    found = ss.minimize(problem, max_evaluations=50)
    assert "not proved" in found.message and found.nfev <= 50
    sums = np.zeros(1)
    for weight in weights:
        sums = np.append(sums, sums[sums + weight <= 500] + weight)
    assert found.fun < sums.max() < found.fun + 1.01 * float(found.message.split()[-1][:-1])
    assert ss.minimize(problem).fun == pytest.approx(sums.max(), rel=1e-11)


def test_a_hard_planted_colouring_has_no_clash_and_an_impossible_one_claims_nothing():
    problem = problems.random_coloring(300, degree=5)
    found = ss.minimize(problem, seed=0)
    assert found.fun == problem.value(found.x) == 0 and "global minimum" in found.message
    # Five groups of four vertices, all joined, have 5·6 clashes.
    clique = problems.coloring([*itertools.combinations(range(20), 2)], 5)
    found = ss.minimize(clique, seed=0, max_evaluations=100_000)
    assert found.fun == 30 and found.success and "not proved" in found.message


HARD = [
    problems.random_tsp(400),
    problems.random_coloring(400, degree=5),
    problems.knapsack(*[np.random.default_rng(0).random(60)] * 2, 10),
]


@pytest.mark.parametrize("problem", HARD, ids=repr)
def test_budgets_seeds_starts_and_interruptions(problem, monkeypatch):
    for budget in 1, 2, 500, 1_000_000:
        found = ss.minimize(problem, seed=1, max_evaluations=budget)
        assert found.nfev <= budget and found.fun == pytest.approx(problem.value(found.x))
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert (ss.minimize(problem, seed=1, max_evaluations=budget).x == found.x).all()
    assert ss.minimize(problem, start=found.x, max_evaluations=2).fun == found.fun
    assert ss.minimize(problem, seed=1, callback=lambda now: True).nfev < 200_000

    def interrupt(now):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        ss.minimize(problem, callback=interrupt)
    assert caught.value.result.fun == pytest.approx(problem.value(caught.value.result.x))
    assert "global" not in caught.value.result.message


@pytest.mark.parametrize(
    ("problem", "title"),
    [
        (problems.random_tsp(9), "Best tour"),
        (problems.random_coloring(40), "Fewest clashes"),
        (problems.random_knapsack(9), "Best load"),
    ],
)
def test_the_first_plot_is_the_solution_itself(problem, title):
    found = ss.minimize(problem, seed=0)
    plot = solution_figure(next(iter(solution_plots(found))), found).plots[0]
    assert plot.title == f"{title}: {found.fun:g}, the optimum"


def test_a_constraint_is_not_lost_on_the_specialised_search():
    problem = problems.knapsack([5, 4, 3, 2], [1, 1, 1, 1], 3)
    assert ss.minimize(problem, constraints="x1 + x2 <= 1", seed=0).fun == 10
