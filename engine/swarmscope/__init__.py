"""Optimisation by sampling: type a function, and race swarms of particles on it."""

from swarmscope import problems, theory
from swarmscope.algorithms import (
    ALGORITHMS,
    CMAES,
    HMC,
    MALA,
    MIMIC,
    MPPI,
    ULA,
    Adam,
    Algorithm,
    AnnealedLangevin,
    CrossEntropy,
    DifferentialEvolution,
    DoubleGreedy,
    ExhaustiveSearch,
    GeneticAlgorithm,
    Gibbs,
    GradientDescent,
    HillClimbing,
    Metropolis,
    ParallelTempering,
    ParticleSwarm,
    QuasiNewton,
    RandomSearch,
    Setting,
    SimulatedAnnealing,
    TemperedSMC,
    UnderdampedLangevin,
)
from swarmscope.backends.backend import Device
from swarmscope.backends.devices import devices
from swarmscope.errors import SwarmscopeError
from swarmscope.experiments import Experiment
from swarmscope.formula import Formula, FormulaError, parse
from swarmscope.problems import Bits, Integers, Normal, Permutations, Problem
from swarmscope.runs.frame import Frame, View
from swarmscope.runs.race import Race, Snapshot
from swarmscope.runs.result import Result
from swarmscope.runs.run import run, stream
from swarmscope.runs.views import default_view
from swarmscope.solving.minimize import minimize
from swarmscope.studies import Study, study, sweep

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
    "Bits",
    "CrossEntropy",
    "Device",
    "DifferentialEvolution",
    "DoubleGreedy",
    "ExhaustiveSearch",
    "Experiment",
    "Formula",
    "FormulaError",
    "Frame",
    "GeneticAlgorithm",
    "Gibbs",
    "GradientDescent",
    "HillClimbing",
    "Integers",
    "Metropolis",
    "Normal",
    "ParallelTempering",
    "ParticleSwarm",
    "Permutations",
    "Problem",
    "QuasiNewton",
    "Race",
    "RandomSearch",
    "Result",
    "Setting",
    "SimulatedAnnealing",
    "Snapshot",
    "Study",
    "SwarmscopeError",
    "TemperedSMC",
    "UnderdampedLangevin",
    "View",
    "default_view",
    "devices",
    "minimize",
    "parse",
    "problems",
    "run",
    "stream",
    "study",
    "sweep",
    "theory",
]
