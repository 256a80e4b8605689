"""Optimisation by sampling: type a function, and race swarms of particles on it."""

from swarmscope import problems, theory
from swarmscope.algorithms import (
    ALGORITHMS,
    MALA,
    ULA,
    Algorithm,
    GeneticAlgorithm,
    GradientDescent,
    Setting,
    SimulatedAnnealing,
)
from swarmscope.backends.backend import Device
from swarmscope.backends.devices import devices
from swarmscope.errors import SwarmscopeError
from swarmscope.formula import Formula, FormulaError, parse
from swarmscope.problems import Normal, Problem
from swarmscope.runs.frame import Frame, View
from swarmscope.runs.race import Race, Snapshot
from swarmscope.runs.result import Result
from swarmscope.runs.run import run, stream
from swarmscope.runs.views import default_view

__all__ = [
    "ALGORITHMS",
    "MALA",
    "ULA",
    "Algorithm",
    "Device",
    "Formula",
    "FormulaError",
    "Frame",
    "GeneticAlgorithm",
    "GradientDescent",
    "Normal",
    "Problem",
    "Race",
    "Result",
    "Setting",
    "SimulatedAnnealing",
    "Snapshot",
    "SwarmscopeError",
    "View",
    "default_view",
    "devices",
    "parse",
    "problems",
    "run",
    "stream",
    "theory",
]
