"""One file for each algorithm, written over traced arrays. Nothing here knows a backend."""

from swarmscope.algorithms.adam import Adam
from swarmscope.algorithms.algorithm import Algorithm, Census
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
from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.parallel_tempering import ParallelTempering
from swarmscope.algorithms.particle_swarm import ParticleSwarm
from swarmscope.algorithms.quasi_newton import QuasiNewton
from swarmscope.algorithms.random_search import RandomSearch
from swarmscope.algorithms.registry import ALGORITHMS
from swarmscope.algorithms.rule import Rule
from swarmscope.algorithms.settings import Setting, setting
from swarmscope.algorithms.tempered_smc import TemperedSMC
from swarmscope.algorithms.ula import ULA
from swarmscope.algorithms.underdamped import UnderdampedLangevin
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale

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
    "Census",
    "CrossEntropy",
    "DifferentialEvolution",
    "DoubleGreedy",
    "ExhaustiveSearch",
    "GeneticAlgorithm",
    "Gibbs",
    "GradientDescent",
    "HillClimbing",
    "Metropolis",
    "Objective",
    "ParallelTempering",
    "Particle",
    "ParticleSwarm",
    "QuasiNewton",
    "Random",
    "RandomSearch",
    "Rule",
    "Scale",
    "Setting",
    "SimulatedAnnealing",
    "TemperedSMC",
    "UnderdampedLangevin",
    "setting",
]
