"""Plain sentences about what went wrong in a run, and what to change."""

from collections.abc import Iterator

import numpy as np

from swarmscope.problems.scale import Scale
from swarmscope.runs.survey import Tally


def diagnosis(
    now: Tally, first: Tally, particles: int, steps: int, best_x: np.ndarray | None, scale: Scale
) -> Iterator[str]:
    """`first` is the tally of the start, and `best_x` has the free variables only."""
    if now.diverged:
        yield (
            f"{now.diverged:,} of {particles:,} particles diverged, and have no position. "
            "Lower the step size, or give bounds."
        )
    elif now.mean - first.mean > 1e6 * max(abs(first.mean), 1.0):
        yield "The swarm is diverging: its mean value has grown a millionfold. Lower the step size."
    elif (overshot := now.events["overshot"]) > 0.01 * particles * steps:
        yield (
            f"{overshot / (particles * steps):.0%} of the moves overshot the box and were refused, "
            "because the dynamics diverge at this step size. Lower it."
        )
    if count := now.events["not finite"]:
        stranded = particles - now.finite - now.diverged
        there = f" {stranded:,} of {particles:,} particles are at such points." if stranded else ""
        yield f"f was NaN or infinite in {count:,} evaluations, which rank worst.{there}"
    if best_x is not None and (abs(best_x) > 1e6 * scale.reach).any():
        yield "The best point is running off to infinity, so f may have no optimum. Give bounds."
