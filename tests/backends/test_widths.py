"""A processor without AVX-512 may take a block in halves, with masks, and gets the same numbers."""

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.backends import numba_compiler


@pytest.fixture
def positions(monkeypatch):
    def positions(width, problem, algorithm):
        monkeypatch.setenv("SWARMSCOPE_CACHE", "0")
        monkeypatch.setattr(numba_compiler, "_width", lambda *_: width)
        monkeypatch.setattr(numba_compiler, "_has_avx512", lambda: width == 32)
        monkeypatch.setattr(numba_compiler, "in_use", {})
        monkeypatch.setattr(f"{BACKEND}.in_use", {})
        monkeypatch.setattr(f"{BACKEND}.compiled", numba_compiler.compiled.__wrapped__)
        options = {"backend": "numba", "precision": "float64", "progress": False}
        return ss.run(problem, algorithm, steps=7, seed=0, **options).positions

    return positions


BACKEND = "swarmscope.backends.numba_backend"
LONG = ss.Problem("sum(atan(x)^2) + sum((x[1:] - x[:-1])^2)", (-2, 2), dim=19)


@pytest.mark.parametrize(
    ("problem", "algorithm"),
    [
        (LONG, ss.MALA(particles=53, step_size=0.01, temperature=1)),
        (LONG, ss.DifferentialEvolution(particles=40)),
        (ss.problems.random_tsp(20), ss.SimulatedAnnealing(particles=53)),
    ],
)
def test_half_blocks_give_the_numbers_of_whole_ones(positions, problem, algorithm):
    half, whole = (positions(width, problem, algorithm) for width in (16, 32))
    np.testing.assert_array_equal(half, whole)


@pytest.mark.skipif(not numba_compiler._has_avx512(), reason="Only AVX-512 takes pairs.")
@pytest.mark.parametrize("kind", [ss.MALA, ss.HMC, ss.SimulatedAnnealing])
def test_pairs_of_blocks_give_the_numbers_of_single_ones(monkeypatch, kind):
    problem, answers = ss.Problem("sum(atan(x)^2) + x[0] * x[2]", (-2, 2), dim=3), []

    def run():
        # An odd number of blocks, of which the last is not full.
        algorithm = kind(particles=8192 + 7)
        return ss.run(problem, algorithm, steps=9, seed=0, backend="numba", precision="float32")

    def gains(*args):
        answers.append(numba_compiler.gains_by_pairs(*args))
        return answers[-1]

    monkeypatch.setattr(f"{BACKEND}.gains_by_pairs", gains)
    paired = run()
    assert answers[:2] == [True, True]
    monkeypatch.setattr(f"{BACKEND}.MANY_BLOCKS", 10**9)
    np.testing.assert_array_equal(paired.positions, run().positions)
