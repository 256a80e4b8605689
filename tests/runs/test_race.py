import threading
import time

import pytest

import swarmscope as ss

BOWL = ss.Problem("(x - a)^2 + y^2", (-9, 9), params={"a": 0})


def wait(race, condition):
    deadline = time.monotonic() + 120
    while not ((snapshot := race.snapshot()).state != "compiling" and condition(snapshot)):
        assert snapshot.error is None
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return snapshot


def at_step(race, step):
    return wait(race, lambda snapshot: snapshot.frames[0].step >= step).frames


def test_pauses_views_and_rivals_leave_each_lanes_numbers_alone():
    lanes = [ss.MALA(particles=300), ss.GeneticAlgorithm(particles=50)]
    with ss.Race(BOWL, lanes, seed=4, steps=90, paused=True, pace=300) as race:
        race.step()
        race.look(ss.View((1,), (0.0,), (1.0,)))
        frames = wait(race, lambda snapshot: snapshot.frames[0].view.axes == (1,)).frames
        assert [frame.step for frame in frames] == [1, 1]
        race.resume()
        at_step(race, 20)
        race.pause()
        race.set_pace(None)
        race.resume()
        at_step(race, 90)
        assert race.snapshot().state == "paused"
        results = race.results().result()
    for lane, result in zip(lanes, results, strict=True):
        alone = ss.run(BOWL, lane, seed=4, steps=90)
        assert (result.positions == alone.positions).all()
        assert result.history.drop(columns="seconds").equals(alone.history.drop(columns="seconds"))


def test_settings_and_parameters_act_mid_run():
    with ss.Race(BOWL, [ss.MALA(particles=4000, temperature=1)], seed=0) as race:
        at_step(race, 300)
        race.adjust(0, ss.MALA(particles=4000, temperature=4))
        race.set_params({"a": 2})
        changed = wait(
            race, lambda s: s.frames[0].problem.params["a"] * s.frames[0].temperature == 8
        )
        at_step(race, changed.frames[0].step + 500)
        [result] = race.results().result()
    assert result.positions.mean(axis=0) == pytest.approx([2, 0], abs=0.12)
    assert result.positions.var(axis=0) == pytest.approx([2, 2], rel=0.12)
    assert result.best_x == pytest.approx([2, 0], abs=0.05)


def test_a_lane_keeps_its_size():
    with ss.Race(BOWL, [ss.ULA(particles=5)]) as race, pytest.raises(ss.SwarmscopeError):
        race.adjust(0, ss.ULA(particles=6))


def test_a_refusal_becomes_the_snapshots_error_and_closing_ends_the_thread():
    with ss.Race(BOWL, [ss.ULA()], start=[99, 0]) as race:
        with pytest.raises(ss.SwarmscopeError, match="outside the bounds"):
            race.results().result()
        assert race.snapshot().state == "failed"
    assert "race" not in [thread.name for thread in threading.enumerate()]


def test_the_history_stays_bounded_past_a_limit():
    with ss.Race(BOWL, [ss.ULA(particles=5)], steps=10) as race:
        wait(race, lambda snapshot: snapshot.state == "paused")
        race.results().cancel()
        race.resume()
        [frame] = at_step(race, 20_000)
    assert len(frame.history["step"]) < 150
