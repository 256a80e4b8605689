"""100 particles for 100 steps: on a new formula, warm, and with the history read."""

from collections.abc import Iterator

import numpy as np

import swarmscope as ss
from parts import inputs
from parts.rows import Row, Stopwatch

NEW_SECONDS, WARM_SECONDS = 0.6, 0.01
DIMS = 1, 2, 10


def rows(watch: Stopwatch, rng: np.random.Generator) -> Iterator[Row]:
    # What a process pays once belongs to the part "start".
    for first in ss.MALA, ss.SimulatedAnnealing:
        _ = _run(inputs.function(rng, 2), first).history
    for name in ss.ALGORITHMS:
        for dim in DIMS:
            yield from _job(watch, rng, name, dim)


def _job(watch: Stopwatch, rng: np.random.Generator, name: str, dim: int) -> Iterator[Row]:
    kind, began = ss.ALGORITHMS[name], watch.now()
    problem = inputs.suiting(kind, rng, dim)
    result = _run(problem, kind)
    new = watch.now() - began
    first_read = watch.once(lambda: result.history)
    case = f"{name}, d = {problem.dim}"
    yield Row(f"{case}, new formula", new, "the target", NEW_SECONDS)
    yield Row(f"{case}, new formula, with history", new + first_read, "the target", NEW_SECONDS)
    yield Row(f"{case}, warm", watch.least(lambda: _run(problem, kind)), "the target", WARM_SECONDS)
    read = watch.least(lambda: _run(problem, kind).history)
    yield Row(f"{case}, warm, with history", read, "the target", WARM_SECONDS)


def _run(problem: ss.Problem, kind: type[ss.Algorithm]) -> ss.Result:
    return ss.run(problem, kind(particles=100), steps=100, seed=0, progress=False)
