"""A request, checked and made definite: the particles, the steps, the device and the precision."""

import bisect
import math
import secrets
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

from swarmscope.algorithms import Algorithm, Setting
from swarmscope.algorithms.kernels import Kernels, kernels
from swarmscope.backends import devices
from swarmscope.backends.backend import Device
from swarmscope.backends.swarm import MOST_PARTICLES
from swarmscope.errors import SwarmscopeError
from swarmscope.problems import tracing
from swarmscope.problems.energy import Energy, embedded
from swarmscope.problems.problem import Problem
from swarmscope.problems.scale import Scale
from swarmscope.problems.start import Start

_DEFAULT_STEPS = 1000
_BLACK_BOX_EVALUATIONS = 20_000
"""The budget that a black box's swarm is sized for, when none is given."""
_GPU_COORDINATES, _GPU_WORK = 100_000, 2e9
"""A GPU repays finding it and building for it from this many coordinates, and coordinate-steps."""

_CHECKS = {
    "steps": Setting(kind=int, at_least=0, at_most=1e18),
    "max_evaluations": Setting(kind=int, at_least=1),
    "max_seconds": Setting(above=0),
    "seed": Setting(kind=int, at_least=0),
    "draws": Setting(kind=int, at_least=2, at_most=100_000),
}


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What the lanes of a race share."""

    steps: int | None = None
    max_evaluations: int | None = None
    max_seconds: float | None = None
    start: Any = None
    seed: Any = None
    backend: str | Device = "auto"
    precision: str = "auto"
    draws: int | None = None

    def __post_init__(self) -> None:
        for name, declared in _CHECKS.items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))
        if self.seed is None:
            object.__setattr__(self, "seed", secrets.randbelow(2**31))
        if self.precision not in ("auto", "float32", "float64"):
            raise SwarmscopeError(
                f"precision is {self.precision!r}. Use 'auto', 'float32' or 'float64'."
            )


class Job:
    def __init__(
        self, problem: Problem, algorithm: Algorithm, conditions: Conditions, endless: bool = False
    ) -> None:
        """With no limit, a job is given one, unless it is `endless`."""
        if not isinstance(problem, Problem):
            raise SwarmscopeError(f"The problem is {problem!r:.80}. Wrap it: Problem('x^2').")
        if not isinstance(algorithm, Algorithm):
            raise SwarmscopeError(f"The algorithm is {algorithm!r:.80}. Give one, such as MALA().")
        self.algorithm, self.conditions = algorithm, conditions
        start = problem.start if conditions.start is None else conditions.start
        self.start = Start(start, problem.bounds, problem.variables)
        self.function = problem.function()
        self.problem = problem.pinned(self.function, self._probes())
        self.graph = self.problem.graph
        self.energy = Energy.of(self.problem)
        if self.black_box and algorithm.needs_gradient:
            # If the function fails on plain numbers too, its own error says more.
            self._time_a_call()
            raise SwarmscopeError(
                f"{algorithm.title} needs a gradient, and the function has none, because "
                f"{self.graph}. Write it with NumPy, or use one such as SimulatedAnnealing."
            )
        self.scale = Scale.of(self.energy, self.start)
        self.kernels: Kernels = kernels(algorithm, self.energy)
        self.notes: list[str] = []
        if self.black_box and problem.trace:
            self.notes.append(f"The function ran as a black box, because {self.graph}.")

        self.particles = self._particles()
        self.steps, self.stop_reason = self._steps(endless)
        self.device = self._device()
        self.precision = self._precision()
        self._check_size()

    @property
    def black_box(self) -> bool:
        return isinstance(self.graph, str)

    @property
    def _budget(self) -> float:
        return (self.conditions.max_evaluations or math.inf) - self.function.calls * self.black_box

    def _probes(self) -> int:
        """Tracing can fail, so it may spend only a small part of a black box's budget."""
        if self.algorithm.needs_gradient or not self.conditions.max_evaluations:
            return tracing.PROBES
        points = self.start.points
        starts = (self.algorithm.particles or 1) if points is None else len(points)
        return min((self.conditions.max_evaluations - starts) // 4 - 2, tracing.PROBES)

    def _time_a_call(self) -> float:
        point = embedded(self.problem, self.start.draw(np.random.default_rng(0), 0, 1))
        began = time.perf_counter()
        self.function(point)
        return max(time.perf_counter() - began, 1e-5)

    def _particles(self) -> int:
        particles, steps = self.algorithm.particles, self.conditions.steps
        if self.start.points is not None:
            if particles not in (None, rows := len(self.start.points)):
                raise SwarmscopeError(
                    f"start has {rows:,} points, and particles is {particles:,}. Leave particles "
                    "out, or give one point for all."
                )
            particles = rows
        if particles is None:
            budget, seconds = self._budget, self.conditions.max_seconds
            if self.black_box and seconds and budget > 2:
                budget = min(seconds / self._time_a_call(), self._budget)
            elif self.black_box and budget == math.inf:
                budget, steps = _BLACK_BOX_EVALUATIONS, None
            each_step = self.algorithm.evaluations_per_step
            suited = self.algorithm.suited_particles(self.energy.dim, budget / each_step)
            most = self.algorithm.suited_particles(self.energy.dim, math.inf)
            if steps is None:
                return suited
            return max(int(min(most, budget / (self.algorithm.evaluations(steps) + 1))), suited)
        if particles > self._budget:
            raise SwarmscopeError(
                f"Evaluating the start of {particles:,} particles would exceed max_evaluations. "
                f"Use at most {int(self._budget):,} particles, or raise the budget."
            )
        return particles

    def _steps(self, endless: bool) -> tuple[int | None, str]:
        steps = self.conditions.steps
        if self._budget < math.inf:
            each = int(min(self._budget // self.particles, 2**62))
            affordable = bisect.bisect_left(range(each), each, key=self.algorithm.evaluations) - 1
            if steps is None or affordable < steps:
                return affordable, "max_evaluations"
        if steps is None and not (endless or self.conditions.max_seconds):
            steps = _DEFAULT_STEPS
        return steps, "steps"

    def _device(self) -> Device:
        if self.conditions.backend != "auto":
            device = devices.named(self.conditions.backend)
            if self.black_box and device.backend != "numba":
                raise SwarmscopeError(
                    f"The function is a black box, because {self.graph}, and OpenCL cannot call "
                    "Python. Use backend='numba'."
                )
            return device
        size = self.particles * self.energy.dim
        large = size >= _GPU_COORDINATES and size * (self.steps or math.inf) >= _GPU_WORK
        if large and self.steps != 0 and not self.black_box:
            double = self._wants_float64()
            for device in devices.devices():
                trusted = device.kind == "gpu" and "Clover" not in device.name
                fits = self._most_particles(device, 4 + 4 * double) >= self.particles
                if trusted and fits and device.float64 >= double:
                    return device
        return devices.cpu()

    def _wants_float64(self) -> bool:
        if self.conditions.precision != "auto":
            return self.conditions.precision == "float64"
        return self.black_box or not self.algorithm.samples or not self._fits_float32()

    def _fits_float32(self) -> bool:
        fitted = self.algorithm.fitted(self.scale, self.steps)
        return self.scale.fits_float32(float(fitted.temperature_at(0)), fitted.stride)

    def _precision(self) -> str:
        if not self._wants_float64():
            return "float32"
        if self.device.float64:
            return "float64"
        if self.conditions.precision == "auto" and self._fits_float32():
            self.notes.append(f"{self.device} has no float64, so the answer has about 7 digits.")
            return "float32"
        raise SwarmscopeError(
            f"This run needs float64, which {self.device} lacks. Use backend='numba', or accept "
            "the loss with precision='float32'."
        )

    def _most_particles(self, device: Device, size: int) -> int:
        dim = self.energy.dim
        held, result = self.kernels.numbers * size, (self.problem.dim + 1) * (8 + size)
        on_host = result if device.kind == "gpu" else max(held, result + dim * size)
        fits = [
            psutil.virtual_memory().available // on_host,
            device.memory // held,
            device.largest_buffer // dim // size,
        ]
        return min(int(0.9 * min(fits)), MOST_PARTICLES)

    def _check_size(self) -> None:
        most = self._most_particles(self.device, np.dtype(self.precision).itemsize)
        if self.particles > most:
            raise SwarmscopeError(
                f"{self.particles:,} particles do not fit in the memory of {self.device}. "
                f"About {int(float(f'{most * 0.95:.2g}')):,} would."
            )
