"""The algorithms that race when none is named."""

import swarmscope.algorithms as kinds
from swarmscope.problems import MaxCut, Problem

_MOST_FOR_MIMIC = {"bits": 2000, "integers": 1000, "permutations": 500}
"""Its tree takes time as the square of the variables, and beyond these would hold up the rest."""
_SUBMODULAR = ("coverage", "facility_location")


def default_lanes(problem: Problem | None, dots: int | None = None) -> tuple[kinds.Algorithm, ...]:
    """`dots` is the particles of gradient descent and ULA. No problem stands for one of reals."""
    if problem and problem.space:
        sets = isinstance(problem.instance, MaxCut) or problem.name in _SUBMODULAR
        greedy = sets and not kinds.DoubleGreedy.refusal(problem)
        first = kinds.DoubleGreedy() if greedy else kinds.HillClimbing()
        mimic = [kinds.MIMIC()] * (problem.dim <= _MOST_FOR_MIMIC[problem.family])
        return first, kinds.SimulatedAnnealing(), kinds.GeneticAlgorithm(), *mimic
    # A formula always has a gradient, and tracing it at each keystroke would be slow.
    if problem and problem.formula is None and problem.black_box:
        return kinds.SimulatedAnnealing(), kinds.GeneticAlgorithm()
    return kinds.GradientDescent(particles=dots), kinds.ULA(particles=dots)
