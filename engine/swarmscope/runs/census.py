"""Gives an algorithm's host code, such as `regroup`, access to a running swarm."""

from typing import Protocol

import numpy as np

from swarmscope.algorithms.core.census import Census
from swarmscope.algorithms.core.kernels import Kernels
from swarmscope.backends.swarm import Swarm
from swarmscope.problems.problem import Problem
from swarmscope.problems.scale import Scale
from swarmscope.runs.refitter import Refitter

SAMPLE, _SAMPLE_NUMBERS, _FEWEST_SHOWN = 2000, 200_000, 64


class SteppedSwarm(Protocol):
    """The parts of a `Stepper` that a census reads."""

    problem: Problem
    scale: Scale
    kernels: Kernels
    swarm: Swarm
    refitter: Refitter | None
    rngs: list[np.random.Generator]
    step: int
    changed_at: int

    @property
    def elapsed(self) -> int: ...

    @property
    def finished(self) -> bool: ...


class SwarmCensus(Census):
    """The `Census` of one repeat of a stepper's swarm. Real values are read as float64."""

    def __init__(self, stepper: SteppedSwarm, repeat: int = 0) -> None:
        self._swarm, self._x, self._repeat = stepper.swarm, stepper.kernels.x, repeat
        self._refitter = stepper.refitter
        self._fields = {"best": stepper.kernels.best, **stepper.kernels.state}
        self.names, self.age = self._fields.keys(), stepper.step - stepper.changed_at
        problem = stepper.problem
        self.dim, self.family, self.sign = stepper.scale.dim, problem.family, problem.sign
        fewest = _FEWEST_SHOWN if problem.space.discrete else 1
        self.shown = max(min(SAMPLE, _SAMPLE_NUMBERS // problem.dim), fewest)
        self.rng, self.step, self.elapsed = stepper.rngs[repeat], stepper.step, stepper.elapsed
        self.finished = stepper.finished

    def read(self, name: str, count: int | None = None) -> np.ndarray:
        return _widened(self._swarm.read(self._fields[name], 0, count, repeat=self._repeat))

    def points(self, particles: np.ndarray) -> np.ndarray:
        return _widened(self._swarm.take(self._x, particles, self._repeat))

    def earlier(self, particles: np.ndarray) -> np.ndarray:
        return np.concatenate([self._swarm.read(self._x, k, 1, before=True) for k in particles])

    def table(self, name: str) -> np.ndarray:
        assert self._refitter
        return _widened(self._refitter.read(name, self._repeat))

    def offer(self, **arrays: np.ndarray) -> None:
        for name, values in arrays.items():
            self._swarm.set_lookup(name, values, self._repeat)


def _widened(values: np.ndarray) -> np.ndarray:
    return values.astype(float, copy=False) if values.dtype.kind == "f" else values
