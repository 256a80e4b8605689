"""From options to the lanes and the conditions of a run."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

import swarmscope as ss
from swarmscope.errors import SwarmscopeError

_MOST_FOR_MIMIC = {"bits": 2000, "integers": 1000, "permutations": 500}
"""Its tree takes time as the square of the variables, and beyond these would hold up the rest."""


def algorithms(options: Namespace, problem: ss.Problem | None) -> list[ss.Algorithm]:
    """One for each lane. A lane's own `particles` setting comes before --particles."""
    lanes = options.algorithms or [ss.ALGORITHMS[name]() for name in _default_lanes(problem)]
    if problem:
        for lane in lanes:
            lane.check(problem)
    return [
        replace(lane, particles=options.particles) if lane.particles is None else lane
        for lane in lanes
    ]


def conditions(options: Namespace, problem: ss.Problem | None) -> dict[str, Any]:
    """The keywords that `run` and the window share."""
    start = options.start
    if isinstance(start, list) and len(start) == 1 and problem is not None:
        start = np.full(problem.dim, start[0])
    passed = ("steps", "max_evaluations", "max_seconds", "seed", "precision")
    return {name: getattr(options, name) for name in passed} | {
        "start": start,
        "backend": _backend(options.backend),
    }


def _default_lanes(problem: ss.Problem | None) -> list[str]:
    if problem is None or problem.space is None:
        return ["gd", "ula"]
    return ["sa", "hc", "ga"] + ["mimic"] * (problem.dim <= _MOST_FOR_MIMIC[problem.family])


def _backend(text: str) -> str | ss.Device:
    if text.lower() in ("auto", "numba", "opencl"):
        return text.lower()
    numbered = {str(number): device for number, device in enumerate(ss.devices())}
    if text not in numbered:
        raise SwarmscopeError(
            f"There is no backend {text!r}. Use auto, numba, opencl, or a device's number in "
            f"`swarmscope devices`: {', '.join(numbered)}."
        )
    return numbered[text]
