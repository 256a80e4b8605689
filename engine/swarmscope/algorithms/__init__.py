"""One file for each algorithm, written over traced arrays. Nothing here knows a backend."""

from swarmscope.algorithms.algorithm import Algorithm
from swarmscope.algorithms.annealing import SimulatedAnnealing
from swarmscope.algorithms.genetic import GeneticAlgorithm
from swarmscope.algorithms.gradient_descent import GradientDescent
from swarmscope.algorithms.mala import MALA
from swarmscope.algorithms.settings import Setting
from swarmscope.algorithms.ula import ULA

ALGORITHMS: dict[str, type[Algorithm]] = {
    "gd": GradientDescent,
    "ula": ULA,
    "mala": MALA,
    "sa": SimulatedAnnealing,
    "ga": GeneticAlgorithm,
}
"""By the names that the command line uses. The window and the contract's tests follow this list."""

__all__ = [
    "ALGORITHMS",
    "MALA",
    "ULA",
    "Algorithm",
    "GeneticAlgorithm",
    "GradientDescent",
    "Setting",
    "SimulatedAnnealing",
]
