"""When a run of CMA-ES ends, and how the next one begins (Hansen, 2009). Everything is traced."""

from typing import Any

import numpy as np

from swarmscope.algorithms.core.refitting import Generation
from swarmscope.algorithms.core.tables import BLOCK, Table
from swarmscope.graph.node import INT
from swarmscope.spaces.moves import divided

_SMALLEST_POPULATION, _LARGEST_POPULATION, _MOST_NUMBERS = 4, 2**14, 2**20
RESTART_STATE = {"steps": 0, "large steps": 0, "local": 0, "lead": 0, "restarts": 0, "spread": 0.0}
"""A generation takes `steps`. `lead` is the large runs' steps, less the local ones'."""
PROGRESS = dict.fromkeys(("best", "median", "level"), np.inf) | {"idle": 0.0, "level for": 0.0}
"""What the tests for stopping remember, as a run begins."""


def most_steps(particles: int, dim: int, grows: bool) -> int:
    """The most steps that a generation may take. It has few values, since each needs kernels."""
    padded = -(-particles // BLOCK) * BLOCK
    room = min(_LARGEST_POPULATION // particles, _MOST_NUMBERS // dim // padded) if grows else 0
    usual = -(-_SMALLEST_POPULATION // particles)
    return max(next((steps for steps in (512, 128, 32, 8, 2) if steps <= room), 1), usual)


def progress(run: Table, best: Any, median: Any) -> dict[str, Any]:
    """The `PROGRESS` after a generation with these values."""
    level = abs(best - run["level"]) < 1e-13 * abs(best)
    level |= (best == 0) & (run["level"] == 0)
    improved = (best < run["best"]) | (median < run["median"])
    return {
        "best": np.minimum(best, run["best"]),
        "median": np.minimum(median, run["median"]),
        "level": np.where(level, run["level"], best),
        "idle": np.where(improved, 0.0, run["idle"] + 1),
        "level for": np.where(level, run["level for"] + 1, 1.0),
    }


def has_ended(new: dict[str, Any], spread: Any, population: Any, longest: Any, ratio: Any) -> Any:
    """Whether a run has converged or stalled.

    `longest` is the length of its longest axis, and `ratio` compares that with the shortest.
    """
    n = new["mean"].size
    resolution = 1e-12 * np.minimum(5 * spread, 1.0) + 1e-15 * np.max(abs(new["mean"]))
    converged = (longest < resolution) | (new["level for"] >= 10 + 30 * n / population)
    degenerate = ~((ratio < 1e8) & (longest < 1e30))
    return converged | degenerate | (new["idle"] > 60 + 100 * n**1.5 / population)


def first_run(swarm: Generation, spread: Any) -> dict[str, Any]:
    """The `RESTART_STATE` at the start."""
    usual = _usual_steps(swarm)
    return RESTART_STATE | {"steps": usual, "large steps": usual, "spread": spread}


def next_run(run: Table, swarm: Generation, spread: Any, bipop: bool) -> dict[str, Any]:
    """The `RESTART_STATE` of the next run.

    Its population is twice the largest so far. With BIPOP it is a small, local run instead, for as
    long as those have had fewer steps.
    """
    usual, large, local = _usual_steps(swarm), run["large steps"], (run["lead"] > 0) & bipop
    large = np.where(~local & (2 * large <= swarm.depth), 2 * large, large)
    small = usual * np.maximum(large / usual / 2, 1.0) ** swarm.rng.uniform() ** 2
    return {
        "steps": np.where(local, small.to(INT), large),
        "large steps": large,
        "local": local.to(INT),
        "lead": run["lead"],
        "restarts": run["restarts"] + 1,
        "spread": np.where(local, spread * 0.01 ** swarm.rng.uniform(), spread),
    }


def _usual_steps(swarm: Generation) -> Any:
    return divided(swarm.particles + _SMALLEST_POPULATION - 1, swarm.particles)[0]
