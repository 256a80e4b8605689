import time
import tomllib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.experiments import Experiment, experiment_file

BOWL = ss.Problem("(x-3)^2 + y^2", (-1, 1))
LANES = [ss.MALA(particles=20), ss.SimulatedAnnealing()]


def run_script(experiment):
    """What it prints, as objects."""
    printed = []
    exec(experiment.as_python(), {"print": printed.append})
    return printed


def assert_same(results, wanted):
    for result, other in zip(results, wanted, strict=True):
        assert (result.best_value, result.steps) == (other.best_value, other.steps)
        assert np.array_equal(result.positions, other.positions)


def reloaded(made, folder):
    name, text = experiment_file(made, folder)
    (folder / name).write_text(text, "utf-8")
    return Experiment.load(folder / name)


def paused(race):
    deadline = time.monotonic() + 120
    while race.snapshot().state != "paused":
        assert race.snapshot().error is None and time.monotonic() < deadline
        time.sleep(0.005)
    return race


def test_a_race_its_script_and_its_export_give_the_windows_numbers(tmp_path):
    given = {"max_evaluations": 900, "start": ss.Normal(0, 0.3), "seed": 5}
    with closing(ss.Race(BOWL, LANES, **given)) as race:
        wanted = paused(race).results().result()
    experiment = reloaded(wanted, tmp_path)
    assert (experiment.options, [*experiment.lanes]) == (given, LANES)
    assert_same(experiment.run(), wanted)
    assert_same(run_script(experiment), wanted)
    assert experiment.record["seeds"] == [5]
    assert experiment.record["devices"] == [wanted[0].device.name]
    assert experiment.record["versions"]["numpy"] == np.__version__


def test_an_endless_race_is_recorded_as_far_as_it_went(tmp_path):
    with closing(ss.Race(BOWL, LANES, paused=True)) as race:
        for _ in range(7):
            race.step()
        wanted = race.results().result()
    assert wanted[0].steps == 7
    assert_same(reloaded(wanted, tmp_path).run(), wanted)


def test_lanes_with_limits_of_their_own_are_recorded_by_their_steps(tmp_path):
    wanted = [ss.run(BOWL, lane, steps=9 + k, seed=1) for k, lane in enumerate(LANES)]
    experiment = reloaded(wanted, tmp_path)
    assert experiment.steps == [9, 10]
    assert_same(experiment.run(), wanted)
    assert_same(run_script(experiment), wanted)


def test_results_that_no_file_can_make_get_a_note_with_the_record():
    black_box = ss.Problem(lambda x: x[0] ** 2, (-1, 1), dim=1, trace=False)
    cases = {
        "Python function": [ss.run(black_box, LANES[1], max_evaluations=20, seed=4)],
        "differ": [ss.run(BOWL, LANES[0], steps=1, seed=seed) for seed in (4, 5)],
    }
    for reason, results in cases.items():
        name, text = experiment_file(results, ".")
        note, _, record = text.partition("\n")
        assert name == "experiment.txt" and reason in note
        assert tomllib.loads(record)["record"]["seeds"][0] == 4


def test_a_solve(tmp_path):
    wanted = ss.minimize(BOWL, max_evaluations=2000, start=[0, 0.5])
    experiment = reloaded(wanted, tmp_path)
    for solution in experiment.run(), *run_script(experiment):
        assert (solution.fun, solution.nfev) == (wanted.fun, wanted.nfev)
        assert solution.basins.equals(wanted.basins)


def test_a_study(tmp_path):
    sweep = ss.sweep(ss.SimulatedAnnealing(), particles=[2, 4])
    wanted = ss.study({"it's a bowl": BOWL}, sweep, repeats=3, max_evaluations=60)
    experiment = reloaded(wanted, tmp_path)
    assert experiment.record["seeds"] == [*wanted.runs.seed.unique()]
    columns = ["problem", "algorithm", "seed", "best", "evaluations"]
    for study in experiment.run(), *run_script(experiment):
        assert study.runs[columns].equals(wanted.runs[columns])


def test_the_lanes_of_a_race_with_no_seed_share_one():
    first, second = Experiment(problem=BOWL, algorithms=LANES, steps=1).run()
    assert first.seed == second.seed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "races"}, "Did you mean race"),
        ({"problem": "x^2"}, "Wrap it"),
        ({"algorithms": [ss.ULA]}, "Give a list such as"),
        ({"sizes": [1]}, "A race takes no sizes"),
        ({"kind": "solve", "steps": 0}, "A solve takes no steps"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ss.SwarmscopeError, match=message):
        replace(Experiment(problem=BOWL), **change)
