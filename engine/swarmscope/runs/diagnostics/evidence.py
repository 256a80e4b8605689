"""What is copied from a running sampler, so that its verdict can be worked out later."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from swarmscope.algorithms import Algorithm
from swarmscope.analysis.target import BinnedTarget
from swarmscope.backends.backend import Later
from swarmscope.problems.scale import Scale
from swarmscope.runs.lazy import LazyField
from swarmscope.runs.reducer import SwarmStats
from swarmscope.runs.stepper import Stepper

_MOST_NUMBERS, _MOST_PARTICLES, _FEWEST_PARTICLES = 2**17, 2**14, 128


def _read(stepper: Stepper, name: str) -> Later:
    """A field of every particle, or of as many of a large swarm as the tests need."""
    count = min(max(_MOST_NUMBERS // stepper.scale.dim, _FEWEST_PARTICLES), _MOST_PARTICLES)
    return stepper.swarm.read_later(stepper.kernels.state[name], 0, count)


@dataclass(frozen=True, eq=False)
class SwarmSnapshot:
    """A swarm's positions and energies at one step."""

    step: int
    x: LazyField[np.ndarray] = LazyField()
    value: LazyField[np.ndarray] = LazyField()
    divergences: LazyField[float] = LazyField()
    """A particle's mean count of paths whose integration failed, if the sampler keeps one."""

    @classmethod
    def of(cls, stepper: Stepper) -> Self:
        """Queue the copies. They may be read once the device has been waited for."""
        counts = _read(stepper, "divergences") if "divergences" in stepper.kernels.state else None
        divergences = (lambda: float(counts().mean())) if counts else 0.0
        return cls(stepper.step, _read(stepper, "x"), _read(stepper, "value"), divergences)


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence:
    """A sampler's state at one step, and at a few earlier ones."""

    scale: Scale
    names: tuple[str, ...]
    """Those of the free variables."""
    algorithm: Algorithm
    temperature: float
    particles: int
    warm_up_end: int | None
    capped: bool
    """Whether the run has reached its cap on steps."""
    earlier: tuple[SwarmSnapshot, ...]
    now: SwarmSnapshot
    gradient: LazyField[np.ndarray | None] = LazyField()
    """At `now.x`, if the particles hold it."""
    totals: SwarmStats
    kl: float | None
    kl_floor: float | None
    target: BinnedTarget | None
    fault: str | None
    """A note that rules out convergence by itself."""

    @classmethod
    def of(
        cls,
        stepper: Stepper,
        earlier: tuple[SwarmSnapshot, ...],
        totals: SwarmStats,
        row: Mapping[str, Any],
        target: BinnedTarget | None,
        fault: str | None,
    ) -> Self:
        """Copy the state of a run, whose row of the history is `row`."""
        problem = stepper.problem
        return cls(
            scale=stepper.scale,
            names=tuple(problem.variables[k] for k in problem.free),
            algorithm=stepper.algorithm,
            temperature=stepper.temperature,
            particles=stepper.plan.particles,
            warm_up_end=stepper.warm_up_end,
            capped=stepper.stop_reason == "step_cap",
            earlier=earlier,
            now=SwarmSnapshot.of(stepper),
            gradient=_read(stepper, "gradient") if "gradient" in stepper.kernels.state else None,
            totals=totals,
            kl=row["kl"],
            kl_floor=row["kl_floor"],
            target=target,
            fault=fault,
        )
