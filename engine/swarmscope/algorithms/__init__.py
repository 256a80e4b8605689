"""One file for each algorithm, written over traced arrays. Nothing here knows a backend."""

from swarmscope.algorithms.adam import Adam
from swarmscope.algorithms.algorithm import Algorithm
from swarmscope.algorithms.annealed_langevin import AnnealedLangevin
from swarmscope.algorithms.annealing import SimulatedAnnealing
from swarmscope.algorithms.cmaes import CMAES
from swarmscope.algorithms.cross_entropy import CrossEntropy
from swarmscope.algorithms.differential_evolution import DifferentialEvolution
from swarmscope.algorithms.double_greedy import DoubleGreedy
from swarmscope.algorithms.exhaustive import ExhaustiveSearch
from swarmscope.algorithms.genetic import GeneticAlgorithm
from swarmscope.algorithms.gibbs import Gibbs
from swarmscope.algorithms.gradient_descent import GradientDescent
from swarmscope.algorithms.hill_climbing import HillClimbing
from swarmscope.algorithms.hmc import HMC
from swarmscope.algorithms.mala import MALA
from swarmscope.algorithms.metropolis import Metropolis
from swarmscope.algorithms.mimic import MIMIC
from swarmscope.algorithms.mppi import MPPI
from swarmscope.algorithms.parallel_tempering import ParallelTempering
from swarmscope.algorithms.particle_swarm import ParticleSwarm
from swarmscope.algorithms.quasi_newton import QuasiNewton
from swarmscope.algorithms.random_search import RandomSearch
from swarmscope.algorithms.settings import Setting
from swarmscope.algorithms.tempered_smc import TemperedSMC
from swarmscope.algorithms.ula import ULA
from swarmscope.algorithms.underdamped import UnderdampedLangevin

ALGORITHMS: dict[str, type[Algorithm]] = {
    "gd": GradientDescent,
    "adam": Adam,
    "lbfgs": QuasiNewton,
    "ula": ULA,
    "mala": MALA,
    "underdamped": UnderdampedLangevin,
    "hmc": HMC,
    "metropolis": Metropolis,
    "gibbs": Gibbs,
    "pt": ParallelTempering,
    "smc": TemperedSMC,
    "annealed": AnnealedLangevin,
    "sa": SimulatedAnnealing,
    "hc": HillClimbing,
    "ga": GeneticAlgorithm,
    "mimic": MIMIC,
    "cmaes": CMAES,
    "de": DifferentialEvolution,
    "pso": ParticleSwarm,
    "ce": CrossEntropy,
    "mppi": MPPI,
    "greedy": DoubleGreedy,
    "random": RandomSearch,
    "exhaustive": ExhaustiveSearch,
}
"""By the names that the command line uses. The window and the contract's tests follow this list."""

__all__ = [
    "ALGORITHMS",
    "CMAES",
    "HMC",
    "MALA",
    "MIMIC",
    "MPPI",
    "ULA",
    "Adam",
    "Algorithm",
    "AnnealedLangevin",
    "CrossEntropy",
    "DifferentialEvolution",
    "DoubleGreedy",
    "ExhaustiveSearch",
    "GeneticAlgorithm",
    "Gibbs",
    "GradientDescent",
    "HillClimbing",
    "Metropolis",
    "ParallelTempering",
    "ParticleSwarm",
    "QuasiNewton",
    "RandomSearch",
    "Setting",
    "SimulatedAnnealing",
    "TemperedSMC",
    "UnderdampedLangevin",
]
