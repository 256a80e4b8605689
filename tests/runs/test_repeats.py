"""Repeats in one launch give the numbers of runs by themselves."""

import math
from dataclasses import replace

import numpy as np
import pytest

import swarmscope as ss
from swarmscope import problems
from swarmscope.runs import plan
from swarmscope.runs.options import repeat_seeds
from swarmscope.runs.repeats import run_repeats

WELLS, CUT = ss.Problem("(x^2 - 1)^2 + 0.3x + y^2", (-2, 2)), problems.random_max_cut(40)
SEEDS = repeat_seeds(0, 3)
CASES = [
    *((WELLS, kind()) for kind in (ss.MALA, ss.TemperedSMC, ss.CMAES, ss.ParticleSwarm, ss.MPPI)),
    *(
        (CUT, kind())
        for kind in (ss.SimulatedAnnealing, ss.HillClimbing, ss.MIMIC, ss.DoubleGreedy)
    ),
    (problems.random_tsp(9), ss.GeneticAlgorithm(selection="truncation", elitism=0.2)),
]


@pytest.mark.parametrize(("problem", "algorithm"), CASES, ids=[a.title for _, a in CASES])
def test_a_repeat_is_the_run_with_its_seed(problem, algorithm, backend):
    swarm, limits = replace(algorithm, particles=37), {"steps": 60, "backend": backend}
    for seed, repeat in zip(SEEDS, run_repeats(problem, swarm, SEEDS, **limits), strict=True):
        alone = ss.run(problem, swarm, seed=seed, **limits)
        assert (repeat.seed, repeat.together, repeat.error) == (seed, 3, None)
        assert (repeat.best, repeat.stop_reason) == (alone.best_value, alone.stop_reason)
        assert repeat.history["evaluations"][-1] == alone.evaluations
        assert repeat.history["mean"][-1] == pytest.approx(alone.values.mean(), rel=1e-12)


@pytest.mark.parametrize("kind", [ss.TemperedSMC, ss.CMAES, ss.SVGD, ss.MIMIC])
def test_a_large_repeat_is_the_run_with_its_seed(kind):
    swarm = kind(particles=4500)
    for seed, repeat in zip(SEEDS, run_repeats(WELLS, swarm, SEEDS, steps=12), strict=True):
        alone = ss.run(WELLS, swarm, seed=seed, steps=12)
        assert (repeat.together, repeat.best) == (3, alone.best_value)
        assert repeat.history["mean"][-1] == pytest.approx(alone.values.mean(), rel=1e-6)


def test_launches_that_would_not_fit_are_split(monkeypatch):
    whole = [*run_repeats(CUT, ss.SimulatedAnnealing(), SEEDS, max_evaluations=2000)]
    monkeypatch.setattr(plan, "_MOST_NUMBERS", 9000)
    parts = [*run_repeats(CUT, ss.SimulatedAnnealing(), SEEDS, max_evaluations=2000)]
    assert [repeat.together for repeat in parts] == [2, 2, 1]
    for a, b in zip(whole, parts, strict=True):
        assert (a.history["mean"] == b.history["mean"]).all()
    steps = whole[0].history["step"]
    assert (np.diff(steps) <= np.maximum(0.05 * steps[:-1], 1)).all()


def test_a_black_box_that_fails_keeps_its_best_and_spares_the_rest():
    calls = []

    def fragile(x):
        calls.append(math.hypot(*x))
        return 1 / (len(calls) != 150) * calls[-1]

    problem = ss.Problem(fragile, [(-1, 1)] * 2, trace=False)
    found = [*run_repeats(problem, ss.RandomSearch(particles=10), SEEDS, max_evaluations=100)]
    assert [repeat.stop_reason for repeat in found] == [
        "max_evaluations",
        "failed",
        "max_evaluations",
    ]
    assert "ZeroDivisionError" in found[1].error
    assert found[1].best == min(calls[100:149])


def test_a_race_with_repeats_has_their_quartiles():
    algorithm = ss.MIMIC(particles=37)
    with ss.Race(CUT, [algorithm], steps=5, seed=0, repeats=5) as race:
        while race.snapshot().state not in ("paused", "failed"):
            race.results().result()
        [result] = race.results().result()
    bests = [ss.run(CUT, algorithm, steps=5, seed=seed).best_value for seed in repeat_seeds(0, 5)]
    assert (
        result.history.iloc[-1][["best_q25", "best_median", "best_q75"]].tolist()
        == sorted(bests)[1:4]
    )
    assert (result.best_value, result.frame.histogram.counts.sum()) == (bests[0], 37 * 40)
