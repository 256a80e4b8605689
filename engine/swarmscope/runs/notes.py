"""Plain sentences about what went wrong in a run, and what to change."""

from collections.abc import Iterator

import numpy as np

from swarmscope.runs.lane import Lane
from swarmscope.runs.survey import Tally


def diagnosis(
    lane: Lane, now: Tally, acceptance: float | None, best_x: np.ndarray | None
) -> Iterator[str]:
    particles, algorithm, scale = lane.job.particles, lane.algorithm, lane.scale
    temperature = float(algorithm.temperature_at(lane.step))
    if now.diverged:
        yield (
            f"{now.diverged:,} of {particles:,} particles diverged, and have no position. "
            "Lower the step size, or give bounds."
        )
    elif (overshot := now.events["overshot"]) > 0.05 * particles * lane.step:
        yield (
            f"{overshot / (particles * lane.step):.0%} of the moves overshot the whole box, "
            "because the dynamics diverge at this step size. Lower it."
        )
    elif algorithm.fixed_step and lane.step and _unstable(lane, now, algorithm.fixed_step):
        yield (
            "The dynamics diverge near a minimum at this step size. "
            f"Lower it below {2 / scale.stiffness:.2g}."
        )
    elif algorithm.samples and temperature and lane.step >= 20 and _stuck(acceptance, particles):
        yield "Almost no move is accepted. Lower the step size."
    if count := now.events["not finite"]:
        stranded = particles - now.finite - now.diverged
        there = f" {stranded:,} of {particles:,} particles are at such points." if stranded else ""
        yield f"f was NaN or infinite in {count:,} evaluations, which rank worst.{there}"
    if best_x is not None and scale.energy.graph:
        x = best_x[list(lane.problem.free)]
        with np.errstate(all="ignore"):
            if (abs(x) > 1e3 * scale.reach).any() and _falls_beyond(lane, x):
                yield "The best point is running off to infinity, as if f had none. Give bounds."
    if algorithm.samples and temperature != 1 and getattr(lane.asked, "temperature", 1) is None:
        yield f"f is very flat, so the temperature is {temperature:g}. Give one to choose another."


def _unstable(lane: Lane, now: Tally, step_size: float) -> bool:
    """Probing takes time, so only a swarm that lies well above its best is suspected."""
    algorithm = lane.algorithm
    heat = float(algorithm.temperature_at(lane.step)) * lane.scale.dim * algorithm.samples
    high = now.mean - now.best > 5 * heat or now.mean == now.best
    return high and step_size * lane.scale.stiffness >= 2


def _stuck(acceptance: float | None, particles: int) -> bool:
    return acceptance is not None and acceptance + 1 / particles < 0.02


def _falls_beyond(lane: Lane, x: np.ndarray) -> bool:
    here, beyond = lane.scale.energy(np.clip([x, 2 * x], *lane.scale.energy.walls.T))
    return not beyond >= here
