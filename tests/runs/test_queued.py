"""Runs whose steps and history are queued on the device, and waited for seldom."""

import gc
import pickle
import signal
import sys
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmscope as ss
from swarmscope.backends import backend as queues
from swarmscope.backends import swarm as swarms
from swarmscope.backends.numba_sharing import SharingTrial
from swarmscope.runs.repeats import run_repeats

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from traffic import counted, without_clock

PLANE, SPACE = (ss.problems.styblinski_tang(dim) for dim in (2, 5))


def numbers(history):
    return pd.DataFrame(dict(history)).drop(columns="seconds")


@pytest.fixture
def fast_device():
    with without_clock():
        yield


@pytest.mark.parametrize(("problem", "particles"), [(PLANE, 77), (PLANE, 40_001), (SPACE, 77)])
def test_queued_rows_are_those_of_a_run_that_stops_at_each(backend, problem, particles):
    algorithm = ss.MALA(particles=particles, step_size=0.01)
    options = {"steps": 24, "seed": 3, "backend": backend, "precision": "float32"}
    *_, watched = ss.stream(problem, algorithm, **options)
    queued = ss.run(problem, algorithm, **options)
    assert {"kl", "marginal_kl"} & {*queued.history}
    pd.testing.assert_frame_equal(numbers(queued.frame.history), numbers(watched.history))
    np.testing.assert_array_equal(queued.frame.tracked.positions, watched.tracked.positions)
    assert queued.message == watched.message
    assert (np.diff(queued.history.seconds) > 0).all()


@pytest.mark.parametrize("kind", [ss.ParticleSwarm, ss.GeneticAlgorithm])
@pytest.mark.parametrize("particles", [70, 2500])
def test_generations_do_not_depend_on_the_launches(backend, monkeypatch, kind, particles):
    def run():
        return ss.run(SPACE, kind(particles=particles), steps=21, seed=1, backend=backend)

    together = run()
    # Each step is then a copy and a launch for every few blocks.
    monkeypatch.setattr(swarms, "LAUNCH_SECONDS", 1e-12)
    apart = run()
    np.testing.assert_array_equal(together.positions, apart.positions)
    assert numbers(together.frame.history).equals(numbers(apart.frame.history))


REFITTED = [ss.CMAES(), ss.MIMIC(), ss.SVGD(), ss.GeneticAlgorithm(selection="truncation")]


@pytest.mark.parametrize("algorithm", REFITTED, ids=lambda each: each.short_name)
def test_refits_do_not_depend_on_the_launches(monkeypatch, algorithm):
    def run():
        return ss.run(PLANE, replace(algorithm, particles=37), steps=150, seed=1).positions

    with without_clock():
        run()
        together = run()
    monkeypatch.setattr(queues, "LAUNCH_SECONDS", 1e-12)
    np.testing.assert_array_equal(together, run())


@pytest.mark.parametrize("algorithm", REFITTED, ids=lambda each: each.short_name)
def test_refitted_generations_add_launches_and_no_waits(opencl, fast_device, algorithm):
    def traffic(steps):
        with counted() as counts:
            ss.run(PLANE, replace(algorithm, particles=37), steps=steps, seed=1, backend=opencl)
        return counts

    _, short, long = map(traffic, (30, 30, 130))
    assert long.waits <= short.waits + 1
    assert 200 < long.launches - short.launches < 1400


def test_a_repeat_has_the_start_that_the_device_draws_for_its_seed_alone():
    algorithm = ss.ULA(particles=14_000, step_size=0.01)
    alone, first = (ss.run(SPACE, algorithm, steps=0, seed=5, repeats=n) for n in (None, 2))
    np.testing.assert_array_equal(alone.positions, first.positions)
    assert first.history.best_q25[0] < first.history.best_q75[0]


def test_ctrl_c_among_generations_leaves_each_value_with_its_point(backend, monkeypatch):
    launch = queues.Backend.launch

    def interrupted(self, each, black_box):
        if each.odd_arrays and each.step > 5:
            signal.raise_signal(signal.SIGINT)
        launch(self, each, black_box)

    monkeypatch.setattr(queues.Backend, "launch", interrupted)
    monkeypatch.setattr(swarms, "LAUNCH_SECONDS", 1e3)
    with pytest.raises(KeyboardInterrupt) as caught:
        ss.run(PLANE, ss.EnsembleSampler(particles=64), steps=100, seed=0, backend=backend)
    kept = caught.value.result
    np.testing.assert_allclose(kept.values, [*map(PLANE.value, kept.positions)], 1e-4, 1e-4)


@pytest.mark.parametrize("kind", [ss.ParticleSwarm, ss.GeneticAlgorithm])
def test_a_generation_is_one_launch_and_neither_it_nor_a_row_waits(opencl, fast_device, kind):
    found = {}
    ss.run(SPACE, kind(particles=70), steps=3, seed=0, backend=opencl)
    for steps in 40, 440:
        with counted() as found[steps]:
            result = ss.run(SPACE, kind(particles=70), steps=steps, seed=0, backend=opencl)
        rows = len(result.history)
        assert steps + rows < found[steps].launches < steps + rows + 8
        assert found[steps].copies < 5 * rows
    assert found[40].waits == found[440].waits < rows / 3


def test_particles_are_fetched_when_they_are_read(opencl, fast_device):
    algorithm = ss.ULA(particles=400_000, step_size=0.001)
    with counted() as call:
        result = ss.run(SPACE, algorithm, steps=1, seed=0, backend=opencl, precision="float32")
    with counted() as reading:
        assert len(result.history) == 2
        assert not reading.fetched
        assert result.positions is result.positions
    assert call.fetched < 400_000 * 5 * 4 / 4
    assert reading.fetched == 400_000 * 5 * 4
    copy = pickle.loads(pickle.dumps(replace(result, frame=None)))
    assert copy.values[-1] == pytest.approx(SPACE.value(result.positions[-1]), rel=1e-4)


def test_earlier_results_make_room_on_a_small_device(opencl):
    small, algorithm = replace(opencl, memory=2**20), ss.ULA(particles=4000, step_size=0.01)
    first, second = (ss.run(SPACE, algorithm, steps=1, seed=0, backend=small) for _ in range(2))
    with counted() as traffic:
        positions = first.positions
        assert not traffic.fetched
        np.testing.assert_array_equal(second.positions, positions)
        assert traffic.fetched


def test_a_result_that_has_been_read_holds_nothing_of_its_device(monkeypatch):
    made, begin = [], queues.Backend.__init__
    monkeypatch.setattr(
        queues.Backend, "__init__", lambda b, *a: made.append(weakref.ref(b)) or begin(b, *a)
    )
    result = ss.run(SPACE, ss.MALA(particles=77, step_size=0.01), steps=24, seed=0)
    assert len(result.positions) == len(result.values)
    gc.collect()
    assert made[-1]() is None


@pytest.mark.parametrize("gain", [0.5, 4])
def test_threads_share_generations_only_while_that_is_faster(gain):
    trial, seconds = SharingTrial(), {False: 0.0, True: 0.0}
    # A first batch that was held up must not decide for long.
    trial.record(False, 1000, 100.0)
    for speedup in 1 / gain, gain:
        seconds = dict.fromkeys(seconds, 0.0)
        for _ in range(2000):
            shared = trial.shares(4)
            trial.record(shared, 1000, spent := 0.025 / (speedup if shared else 1))
            seconds[shared] += spent
    assert seconds[gain > 1] > 0.8 * sum(seconds.values())


@pytest.mark.parametrize("particles", [2049, 2500])
def test_islands_that_take_several_steps_each_give_the_same_swarm(monkeypatch, particles):
    islands, launch = [], queues.Backend.launch
    monkeypatch.setattr(
        queues.Backend, "launch", lambda *args: islands.append(args[1].island) or launch(*args)
    )

    def run(quick, **settings):
        monkeypatch.setattr(swarms, "_QUICK_STEP_SECONDS", quick)
        islands.clear()
        algorithm = ss.ParticleSwarm(particles=particles, **settings)
        return ss.run(SPACE, algorithm, steps=400, seed=1, backend="numba").positions, any(islands)

    (together, used), (apart, unused) = run(0), run(np.inf)
    assert used
    assert not unused
    np.testing.assert_array_equal(together, apart)
    assert not run(0, topology="ring")[1]


@pytest.mark.parametrize("algorithm", [ss.ULA(particles=70), ss.ParticleSwarm(topology="global")])
def test_a_study_does_not_wait_for_its_rows(opencl, fast_device, algorithm):
    def records(steps):
        return [*run_repeats(SPACE, algorithm, [1, 2, 3], steps=steps, backend=opencl)]

    records(3)
    with counted() as traffic:
        history = records(400)[0].history
    assert traffic.waits < len(history["step"]) / 3
    assert (np.diff(history["seconds"]) > 0).all()


def test_evaluations_that_a_kernel_counts_are_queued_with_their_rows(opencl, fast_device):
    options = {"steps": 400, "seed": 0, "backend": opencl}
    algorithm = ss.NUTS(particles=40, step_size=0.3)
    *_, watched = ss.stream(SPACE, algorithm, **options)
    with counted() as traffic:
        queued = ss.run(SPACE, algorithm, **options)
    np.testing.assert_array_equal(queued.history.evaluations, watched.history["evaluations"])
    assert traffic.waits < 0.6 * len(queued.history)
