"""Optimisation by sampling: type a function, and race swarms of particles on it."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from swarmscope.graph.collector import collector_paused

with collector_paused():
    from swarmscope import problems, renderers
    from swarmscope.algorithms import ALGORITHMS, Algorithm, Setting, built_in
    from swarmscope.algorithms.built_in import *  # noqa: F403
    from swarmscope.errors import DeviceError, SwarmscopeError
    from swarmscope.formula import Formula, FormulaError, parse
    from swarmscope.problems import Bits, Choice, Int, Integers, Normal, Permutations, Problem, Real

if TYPE_CHECKING:
    from swarmscope import theory
    from swarmscope.backends.backend import Device
    from swarmscope.backends.devices import devices
    from swarmscope.experiments import Experiment
    from swarmscope.runs.frame import Frame, View
    from swarmscope.runs.race import Race, Snapshot
    from swarmscope.runs.result import Result
    from swarmscope.runs.run import run, stream
    from swarmscope.runs.views import default_view
    from swarmscope.sampling.posterior import Posterior
    from swarmscope.sampling.sample import sample
    from swarmscope.solving.ask_tell import Search
    from swarmscope.solving.minimize import minimize
    from swarmscope.solving.solution import Solution
    from swarmscope.studies import Study, study, sweep
else:

    def __getattr__(name: str) -> Any:
        """Import a public name's module on first use, so that `import swarmscope` is quick."""
        if name not in _HOMES:
            raise AttributeError(f"module 'swarmscope' has no attribute {name!r}")
        with collector_paused():
            module = import_module(f"swarmscope.{_HOMES[name]}")
        found = globals()[name] = module if name == _HOMES[name] else getattr(module, name)
        return found

    def __dir__() -> list[str]:
        return __all__


def _load_renderers() -> Mapping[str, renderers.Renderer]:
    from swarmscope.figures.export import RENDERERS

    return RENDERERS


renderers.provide(_load_renderers)

_HOMES = {
    name: module
    for module, names in {
        "backends.backend": "Device",
        "backends.devices": "devices",
        "experiments": "Experiment experiments",
        "figures": "figures",
        "runs.frame": "Frame View",
        "runs.race": "Race Snapshot",
        "runs.result": "Result",
        "runs.run": "run stream",
        "runs.views": "default_view",
        "sampling.posterior": "Posterior",
        "sampling.sample": "sample",
        "solving.ask_tell": "Search",
        "solving.minimize": "minimize",
        "solving.solution": "Solution",
        "studies": "Study study sweep studies",
        "theory": "theory",
    }.items()
    for name in names.split()
}

__all__ = [
    "ALGORITHMS",
    "Algorithm",
    "Bits",
    "Choice",
    "Device",
    "DeviceError",
    "Experiment",
    "Formula",
    "FormulaError",
    "Frame",
    "Int",
    "Integers",
    "Normal",
    "Permutations",
    "Posterior",
    "Problem",
    "Race",
    "Real",
    "Result",
    "Search",
    "Setting",
    "Snapshot",
    "Solution",
    "Study",
    "SwarmscopeError",
    "View",
    "default_view",
    "devices",
    "minimize",
    "parse",
    "problems",
    "run",
    "sample",
    "stream",
    "study",
    "sweep",
    "theory",
]
__all__ += built_in.__all__
