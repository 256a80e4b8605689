import threading

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.studies import Background, Plan

SEARCH = ss.RandomSearch(particles=2)
BOX = {"algorithms": SEARCH, "repeats": 4, "max_evaluations": 10, "seed": 0}


def black_box(at_call):
    """A problem that calls `at_call` with the number of each evaluation."""
    calls = []

    def objective(x):
        calls.append(x)
        at_call(len(calls))
        return x[0] ** 2

    return ss.Problem(objective, (-1, 1), dim=1, trace=False), calls


def test_each_run_is_that_of_its_seed_within_the_budget(small, local):
    assert local.complete and len(local.runs) == 18
    assert local.runs.evaluations.between(199, 203).all()
    row = local.runs.iloc[4]
    alone = ss.run(small["problems"], ss.HillClimbing(), max_evaluations=203, seed=int(row.seed))
    assert (row.best, row.evaluations) == (alone.best_value, alone.evaluations)
    assert np.array_equal(local.best_x(row.problem, row.algorithm, 4), alone.best_x)
    ends = local.curves.groupby(["algorithm", "repeat"], sort=False).best.last()
    assert ends.tolist() == local.runs.best.tolist()


def test_tables_carry_the_facts(local):
    row = local.summary.iloc[2]
    assert (row.family, row["size"], row.optimum, row.direction) == (
        "four_peaks",
        12,
        22,
        "maximize",
    )
    assert (row.title, row.particles, row.target_kind) == (SEARCH.title, 5, "optimum")
    assert local.runs.particles.notna().all()
    assert local.runs.success.tolist() == (local.runs.best == 22).tolist()
    assert (local.plan.backend, local.plan.precision) == ("numba", "float32")
    assert "equal share" in repr(local) and "<table" in local._repr_html_()


def test_use_best_confirms_on_fresh_seeds(local):
    confirmed = local.use_best(repeats=3)
    best = local.summary[local.summary.chosen]
    assert confirmed.summary.algorithm.tolist() == best.algorithm.tolist()
    assert len(confirmed.runs) == 6 and set(confirmed.runs.seed).isdisjoint(local.runs.seed)
    assert not confirmed.plan.swept


def test_an_unsuited_pair_is_recorded_and_the_rest_go_on(small):
    algorithms = [ss.MALA(), ss.HillClimbing(particles=500), ss.HillClimbing()]
    study = ss.study(**small | {"algorithms": algorithms})
    assert study.summary.status.tolist() == ["unsuited", "unsuited", "ok"]
    assert "works on reals" in study.summary.error[0] and "exceed" in study.summary.error[1]
    assert study.complete and len(study.runs) == 6 and study.notes[0].startswith("Not run: MALA")
    assert set(study.bands().algorithm) == set(study.ecdf().algorithm) == {algorithms[2].title}


def test_a_failing_run_is_recorded_and_no_call_is_spent_outside_the_budget():
    problem, calls = black_box(lambda call: 1 / (call - 15))
    study = ss.study([problem, ss.problems.four_peaks(12)], **BOX | {"algorithms": SEARCH})
    runs = study.runs[study.runs.problem == "objective"]
    assert runs.status.tolist() == ["ok", "failed", "ok", "ok"]
    assert runs.error[1].startswith("ZeroDivisionError")
    assert runs.evaluations.sum() == len(calls) == 35
    assert study.plan.precision == "float64"


def test_an_error_while_probing_fails_only_that_run():
    errors = [OSError("busy")]

    def objective(x):
        if isinstance(x, np.ndarray) and errors:
            raise errors.pop()
        return x[0] ** 2

    study = ss.study(ss.Problem(objective, (-1, 1), dim=1), **BOX | {"max_evaluations": 40})
    assert study.runs.error.tolist() == ["OSError: busy", "", "", ""]


def test_ctrl_c_keeps_what_is_done():
    def interrupt(call):
        if call == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        ss.study(black_box(interrupt)[0], **BOX)
    kept = caught.value.result
    assert kept.runs.repeat.tolist() == [0, 1] and not kept.complete
    assert kept.notes[0] == "Only 2 of 4 runs have ended."


def test_the_background_fills_in_and_cancel_keeps_what_is_done():
    reached, released = threading.Event(), threading.Event()

    def hold(call):
        if call == 21:
            reached.set()
            released.wait(60)

    job = Background(Plan(black_box(hold)[0], **BOX))
    empty = job.snapshot()
    assert empty.summary.status.tolist() == ["pending"] and "0 of 4" in repr(empty)
    tables = empty.runs, empty.curves, empty.finals, empty.bands(), empty.ecdf(), empty.rank_tests()
    assert all(table.empty and "problem" in table for table in tables)
    job.start()
    assert reached.wait(60)
    now = job.progress
    assert (now.done, now.total, now.share) == (2, 4, 0.5) and now.seconds_left > 0
    assert len(job.snapshot().runs) == 2 and job.snapshot() is job.snapshot()
    job.cancel()
    released.set()
    assert job.wait(60) and job.error is None
    assert len(job.snapshot().runs) == 2


def test_the_bar_shows_the_time_left(small, capsys):
    ss.study(**small, progress=True)
    assert "left" in capsys.readouterr().err


def test_a_study_in_which_nothing_can_start_is_refused():
    with pytest.raises(ss.SwarmscopeError, match=r"No algorithm can start.*outside the bounds"):
        ss.study(ss.Problem("x^2", (0, 1)), **BOX, start=[2])


def test_a_black_box_is_not_called_to_find_that_it_has_no_gradient():
    problem, calls = black_box(lambda call: 1 / 0)
    study = ss.study(problem, **BOX | {"algorithms": [ss.ULA(), SEARCH]})
    assert study.summary.status.tolist() == ["unsuited", "failed"] and len(calls) == 4
