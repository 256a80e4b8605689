"""Optimisation by sampling: type a function, and race swarms of particles on it."""

from swarmscope import problems, theory
from swarmscope.algorithms import (
    ALGORITHMS,
    HMC,
    MALA,
    MIMIC,
    ULA,
    Adam,
    Algorithm,
    AnnealedLangevin,
    DoubleGreedy,
    ExhaustiveSearch,
    GeneticAlgorithm,
    Gibbs,
    GradientDescent,
    HillClimbing,
    Metropolis,
    ParallelTempering,
    RandomSearch,
    Setting,
    SimulatedAnnealing,
    TemperedSMC,
    UnderdampedLangevin,
)
from swarmscope.backends.backend import Device
from swarmscope.backends.devices import devices
from swarmscope.errors import SwarmscopeError
from swarmscope.formula import Formula, FormulaError, parse
from swarmscope.problems import Bits, Integers, Normal, Permutations, Problem
from swarmscope.runs.frame import Frame, View
from swarmscope.runs.race import Race, Snapshot
from swarmscope.runs.result import Result
from swarmscope.runs.run import run, stream
from swarmscope.runs.views import default_view

__all__ = [
    "ALGORITHMS",
    "HMC",
    "MALA",
    "MIMIC",
    "ULA",
    "Adam",
    "Algorithm",
    "AnnealedLangevin",
    "Bits",
    "Device",
    "DoubleGreedy",
    "ExhaustiveSearch",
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
    "Permutations",
    "Problem",
    "Race",
    "RandomSearch",
    "Result",
    "Setting",
    "SimulatedAnnealing",
    "Snapshot",
    "SwarmscopeError",
    "TemperedSMC",
    "UnderdampedLangevin",
    "View",
    "default_view",
    "devices",
    "parse",
    "problems",
    "run",
    "stream",
    "theory",
]
