"""SciPy's and pycma's global optimisers, each restarted until its function ends the run."""

import contextlib
import warnings
from collections.abc import Callable

import cma
import numpy as np
from scipy import optimize

Function = Callable[[np.ndarray], float]


class Over(BaseException):
    """The goal is reached, or the budget is spent."""


def _bipop(function: Function, bounds: np.ndarray, rng: np.random.Generator) -> None:
    """In coordinates from 0 to 1, with σ = 0.2 and starts in the middle four fifths."""
    low, width = bounds[:, 0], np.ptp(bounds, axis=1)
    options = {"bounds": [0, 1], "seed": int(rng.integers(1, 2**31)), "verbose": -9}
    cma.fmin2(
        lambda z: function(low + width * z),
        lambda: rng.uniform(0.1, 0.9, len(low)),
        0.2,
        options,
        restarts=9,
        bipop=True,
    )


PEERS: dict[str, Callable[[Function, np.ndarray, np.random.Generator], object]] = {
    "pycma BIPOP": _bipop,
    "dual_annealing": lambda f, bounds, rng: optimize.dual_annealing(f, bounds, rng=rng),
    "differential_evolution": lambda f, bounds, rng: optimize.differential_evolution(
        f, bounds, rng=rng
    ),
}


def run_peer(name: str, function: Function, bounds: np.ndarray, seed: int) -> None:
    rng = np.random.default_rng(seed)
    with contextlib.suppress(Over), warnings.catch_warnings(action="ignore"):
        while True:
            PEERS[name](function, bounds, rng)
