"""What is saved of a race, a solution, a posterior and a study, and how each is made again."""

from dataclasses import fields
from typing import Any

import numpy as np

from swarmscope.problems import Problem
from swarmscope.runs.diagnostics.chains import Chains
from swarmscope.runs.diagnostics.verdict import Verdict
from swarmscope.runs.frame import Frame
from swarmscope.runs.history import CLOCKS
from swarmscope.runs.lazy import Lazy, LazyStats
from swarmscope.runs.result import Result
from swarmscope.runs.targets import target_again
from swarmscope.sampling.posterior import Posterior
from swarmscope.solving.solution import Solution
from swarmscope.studies import Plan, Study
from swarmscope.studies.runner import StudyRunner

Parts = dict[str, Any]
RESOLVED = ("seed", "backend", "precision")
"""The options that a study chooses for itself if they are left open."""
CONFIRMING = ("only", "first", "repeats")
"""Those in which a study of the best settings differs from the study that found them."""
_NOT_OF_A_FRAME = ("problem", "moves")
_NOT_OF_A_RESULT = ("positions", "values")
_OF_A_SOLUTION = {"x", "fun", "maxcv", "success", "tolerance", "nfev", "seed", "seconds"}
_OF_A_SOLUTION |= {"evidence", "notes", "basins", "history"}


def lane_parts(result: Result) -> Parts:
    """A lane's curves and last frame. Of its particles, only the frame's sample is kept."""
    frame = result.frame
    return _fields(result, _NOT_OF_A_RESULT) | {
        "frame": _fields(frame, _NOT_OF_A_FRAME)
        | {
            "target": frame.target and (frame.target.temperature, frame.target.octaves),
            "history": dict(frame.history),
            "check": frame.check.value,
            "verdict": (*frame.verdict.value,),
            "mixing": frame.tracked and frame.tracked.convergence,
        }
    }


def lane_from(parts: Parts, problem: Problem) -> Result:
    """The result of `lane_parts`."""
    saved = parts["frame"]
    if isinstance(saved["tracked"], Chains):
        vars(saved["tracked"])["convergence"] = saved["mixing"]
    del saved["mixing"]
    # Integrating the target of a Python function would call it.
    asked = None if problem.calls_python else saved["target"]
    saved |= {
        "target": target_again(problem, parts["conditions"].start, asked),
        "check": LazyStats(saved["check"]),
        "verdict": Lazy(Verdict(*saved["verdict"])),
    }
    frame = Frame(problem=problem, **saved)
    lengths = {len(frame.history[name]) for name in (*CLOCKS, "best", *frame.history)}
    _check(frame.sample.shape == (len(frame.sample_values), problem.dim) and len(lengths) == 1)
    _check(frame.histogram.counts.shape == frame.histogram.grid.bins)
    parts |= {"frame": frame, "positions": frame.sample, "values": frame.sample_values}
    return Result(**parts)


def solution_parts(solution: Solution) -> Parts:
    """Everything in a solution but its problem."""
    return {name: value for name, value in solution.items() if name != "problem"}


def solution_from(parts: Parts, problem: Problem) -> Solution:
    """The solution of `solution_parts`."""
    _check(parts.keys() >= _OF_A_SOLUTION and len(parts["x"]) == problem.dim)
    _check(parts["basins"].shape[1] > problem.dim + 2 and "best" in parts["history"])
    return Solution(parts, problem=problem)


def posterior_from(parts: Parts, problem: Problem) -> Posterior:
    """The posterior of `Posterior.findings`."""
    _check(np.shape(parts["draws"])[1] == len(parts["summary"]) == problem.dim)
    return Posterior.restored(problem, parts)


def study_parts(study: Study) -> Parts:
    """A study's runs, and the options in which it may differ from its experiment."""
    options = {name: getattr(study.plan, name) for name in (*RESOLVED, *CONFIRMING)}
    return {"options": options, "outcomes": study.outcomes}


def study_from(parts: Parts, plan: Plan) -> Study:
    """The study of `study_parts`."""
    runner = StudyRunner(plan.replace(**parts["options"]))
    runner.add(parts["outcomes"])
    study = runner.snapshot()
    _check(len(study.runs) == sum(len(each.runs) for each in parts["outcomes"]))
    return study


def _fields(record: Any, left_out: tuple[str, ...]) -> Parts:
    names = (each.name for each in fields(record) if each.name not in left_out)
    return {name: getattr(record, name) for name in names}


def _check(holds: bool) -> None:
    if not holds:
        raise ValueError("The parts do not fit together.")
