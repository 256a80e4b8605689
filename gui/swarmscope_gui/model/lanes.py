"""Which algorithms suit a problem, and which of their settings count on it."""

from dataclasses import replace

import swarmscope as ss
from swarmscope.problems import MaxCut

# Few enough that each particle is a dot to follow.
_PARTICLES = 200
# MIMIC weighs every pair of variables, and beyond so many it holds up the other lanes.
_MOST_FOR_MIMIC = {"bits": 2000, "integers": 1000, "permutations": 500}
_SUBMODULAR = ("coverage", "facility_location")


def usual_lanes(problem: ss.Problem) -> tuple[ss.Algorithm, ...]:
    if problem.space:
        sets = isinstance(problem.instance, MaxCut) or problem.name in _SUBMODULAR
        first = (
            ss.DoubleGreedy()
            if sets and not ss.DoubleGreedy.refusal(problem)
            else ss.HillClimbing()
        )
        mimic = [ss.MIMIC()] * (problem.dim <= _MOST_FOR_MIMIC[problem.family])
        return first, ss.SimulatedAnnealing(), ss.GeneticAlgorithm(), *mimic
    if _lacks_gradient(problem):
        return ss.SimulatedAnnealing(), ss.GeneticAlgorithm()
    return ss.GradientDescent(particles=_PARTICLES), ss.ULA(particles=_PARTICLES)


def refusal(kind: type[ss.Algorithm], problem: ss.Problem) -> str | None:
    """Why the algorithm cannot race on the problem, if it cannot."""
    if reason := kind.refusal(problem):
        return reason
    if kind.needs_gradient and _lacks_gradient(problem):
        return f"{kind.title} needs a gradient, and this function runs as a black box."
    return None


def effective_settings(lane: ss.Algorithm, family: str) -> dict[str, ss.Setting]:
    return {
        name: setting
        for name, setting in lane.settings(family).items()
        if not setting.only_if or getattr(lane, setting.only_if[0]) == setting.only_if[1]
    }


def as_raced(lane: ss.Algorithm, family: str) -> ss.Algorithm:
    """With the default for any setting or choice that was made for another kind of problem."""
    effective = effective_settings(lane, family)

    def counts(name: str) -> bool:
        return name in effective and (
            not effective[name].choices or getattr(lane, name) in effective[name].choices
        )

    return replace(lane, **{n: s.default for n, s in lane.settings().items() if not counts(n)})


def _lacks_gradient(problem: ss.Problem) -> bool:
    # A formula always has one, and tracing it at each keystroke would be slow.
    return problem.formula is None and problem.black_box
