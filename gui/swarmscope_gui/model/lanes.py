"""Which algorithms suit a problem, and which of their settings count on it."""

from dataclasses import replace

import swarmscope as ss
from swarmscope.problems import Fit, MaxCut, Network, Shooting

# Few enough that each particle is a dot to follow.
_PARTICLES = 200
# MIMIC weighs every pair of variables, and beyond so many it holds up the other lanes.
_MOST_FOR_MIMIC = {"bits": 2000, "integers": 1000, "permutations": 500}
_SUBMODULAR = ("coverage", "facility_location")
# In rows times variables, over all of a lane's particles.
_WORK_OF_A_STEP = 5_000_000
_FAMILIES = {
    "Gradient methods": ("gd", "adam", "lbfgs"),
    "Annealing and local search": ("annealed", "sa", "hc"),
    "Evolution and swarms": ("ga", "de", "pso"),
    "Fitted distributions": ("cmaes", "ce", "mppi", "mimic"),
}


def families() -> dict[str, list[str]]:
    """The names of all the algorithms, under headings."""
    placed = {name: title for title, names in _FAMILIES.items() for name in names}
    grouped: dict[str, list[str]] = {}
    for name, kind in ss.ALGORITHMS.items():
        title = placed.get(name, "Samplers" if kind.samples else "Others")
        grouped.setdefault(title, []).append(name)
    return grouped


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
    if problem.model:
        return _model_lanes(problem)
    if _lacks_gradient(problem):
        return ss.SimulatedAnnealing(), ss.GeneticAlgorithm()
    return ss.GradientDescent(particles=_PARTICLES), ss.ULA(particles=_PARTICLES)


def _model_lanes(problem: ss.Problem) -> tuple[ss.Algorithm, ...]:
    """A method that uses gradients, beside those that the field uses without."""
    model = problem.model
    if isinstance(model, Network):
        few = _affordable(len(model.used) * problem.dim, 8)
        return ss.Adam(particles=few), ss.SimulatedAnnealing(particles=few), ss.GeneticAlgorithm()
    if isinstance(model, Fit):
        starts = _affordable(model.rows * problem.dim, 64)
        return ss.QuasiNewton(particles=starts), ss.DifferentialEvolution(particles=64)
    descent = [ss.QuasiNewton(particles=64)] * (not _lacks_gradient(problem))
    return *descent, ss.CMAES(), *[ss.MPPI()] * isinstance(model, Shooting)


def _affordable(work: int, particles: int) -> int:
    """So many particles, or fewer if an evaluation is much work."""
    return min(max(_WORK_OF_A_STEP // work, 1), particles)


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
