import pytest

import swarmscope as ss
from swarmscope import problems
from swarmscope.studies import Plan
from swarmscope.studies.labels import distinct

PEAKS, CLIMB = problems.four_peaks(12), ss.HillClimbing()


def labels(entries):
    return [each.label for each in entries]


def test_a_sweep_is_the_grid_of_its_settings():
    grid = ss.sweep(ss.MIMIC(structure="chain"), particles=range(10, 30, 10), keep=[0.1, 0.5])
    assert grid == [
        ss.MIMIC(structure="chain", particles=n, keep=keep) for n in (10, 20) for keep in (0.1, 0.5)
    ]
    plan = Plan(PEAKS, grid)
    assert plan.swept == {"MIMIC, structure chain": {"particles": [10, 20], "keep": [0.1, 0.5]}}
    assert plan.contenders[1].label == "MIMIC, structure chain, particles 10, keep 0.5"
    assert ss.sweep(ss.MIMIC(), structure="chain") == [ss.MIMIC(structure="chain")]


def test_labels_never_collide():
    plan = Plan(
        [PEAKS, problems.one_max(5), problems.four_peaks(20), problems.four_peaks(20, 3)],
        [CLIMB, CLIMB, ss.HillClimbing(particles=3)],
    )
    assert labels(plan.cases) == ["four_peaks 12", "four_peaks 20", "four_peaks 20 #2", "one_max"]
    assert labels(plan.contenders) == [CLIMB.title + end for end in ("", " #2", ", particles 3")]
    assert not plan.swept
    taken = Plan(PEAKS, {"a": [CLIMB, CLIMB], "a #2": CLIMB})
    assert labels(taken.contenders) == ["a", "a #3", "a #2"]
    assert distinct(["a"] * 50_000 + ["a #3"])[-2:] == ["a #50001", "a #3"]


def test_constructors_are_called_with_each_size():
    plan = Plan(
        {"peaks": problems.four_peaks, "tour": problems.random_tsp, "fixed": PEAKS},
        CLIMB,
        sizes={"peaks": [10, 20], "tour": [5]},
    )
    assert [(case.label, case.family, case.size) for case in plan.cases] == [
        ("peaks 10", "peaks", 10),
        ("peaks 20", "peaks", 20),
        ("tour", "tour", 5),
        ("fixed", "fixed", 12),
    ]


def test_a_plan_is_made_again_from_its_parts():
    grid = ss.sweep(ss.MIMIC(), keep=[None, 0.5])
    plan = Plan([problems.one_max, PEAKS, PEAKS], [grid, CLIMB, grid], sizes=[4, 6], seed=3)
    again = Plan(plan.problems, plan.algorithms, **plan.options)
    assert labels(again.cases) == labels(plan.cases)
    assert labels(again.contenders) == labels(plan.contenders)
    assert (again.swept, again.seeds, again.total) == (plan.swept, plan.seeds, 4 * 5 * 10)
    assert again.max_evaluations == 10_000


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"problems": []}, "problems is empty"),
        ({"problems": "x^2"}, "Wrap it"),
        ({"problems": {1: PEAKS}}, "label 1"),
        ({"problems": problems.four_peaks}, "has no sizes"),
        ({"problems": lambda x: x * x, "sizes": 3}, "not a Problem"),
        ({"problems": problems.tsp, "sizes": [3]}, "Cannot make tsp of size 3"),
        ({"problems": problems.four_peaks, "sizes": [2.5]}, "whole number"),
        ({"sizes": [3]}, "no constructor"),
        ({"algorithms": ss.MIMIC}, r"Write MIMIC\(\)"),
        ({"algorithms": "ga"}, "such as MALA"),
        ({"algorithms": {"both": [CLIMB, ss.MIMIC()]}}, "its own label"),
        ({"algorithms": ss.MALA()}, "No algorithm suits"),
        ({"repeats": 0}, "repeats is 0"),
        ({"target": float("nan")}, "finite number"),
        ({"target": {"peaks": 3}}, "labels among 'four_peaks'"),
        ({"only": {"four_peaks": ["ga"]}}, "only has 'ga'"),
        ({"backend": "cuda"}, "backend is 'cuda'"),
        ({"executor": 4}, "concurrent.futures.Executor"),
        ({"out": 3}, "name of a folder"),
    ],
)
def test_bad_input_is_refused(change, words):
    with pytest.raises(ss.SwarmscopeError, match=words):
        ss.study(**{"problems": PEAKS, "algorithms": CLIMB} | change)


@pytest.mark.parametrize(
    ("lists", "words"),
    [
        ({"kep": [0.1]}, "Did you mean keep"),
        ({"keep": []}, "keep is empty"),
        ({"keep": [0.1, 7]}, "keep is 7"),
        ({"particles": range(1, 20_000)}, "19,999 combinations"),
    ],
)
def test_a_bad_sweep_is_refused(lists, words):
    with pytest.raises(ss.SwarmscopeError, match=words):
        ss.sweep(ss.MIMIC(), **lists)
