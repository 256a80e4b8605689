"""CMA-ES's refit for a caller that draws and evaluates the samples itself."""

import numpy as np

from swarmscope.algorithms import CMAES
from swarmscope.algorithms.core.kernels import setting_arguments, traced_refit
from swarmscope.backends.devices import cpu, open_backend
from swarmscope.backends.swarm import Swarm
from swarmscope.runs.refitter import Refitter


class HostCMAES:
    """One run from a standard normal distribution, in which a sample is `mean + noise @ axes`."""

    def __init__(self, dim: int, population: int, rng: np.random.Generator) -> None:
        algorithm = CMAES(particles=population, spread=1, restarts="none")
        refit = traced_refit(algorithm, dim, population)
        assert refit
        self._fields, self._rng, self._step = refit.fields, rng, 0
        self._swarm = swarm = Swarm(open_backend(cpu(), np.float64), population)
        swarm.set(setting_arguments(algorithm) | {"particles": population, "began": 0})
        swarm.set({"corner": 0.0, "widths": 1.0, "low": -1e300, "high": 1e300})
        self._refitter = Refitter(swarm, refit)
        self._refitter.adjust(algorithm)
        self.update(np.zeros((population, dim)), np.zeros(population))

    def update(self, noise: np.ndarray, values: np.ndarray) -> None:
        """Learn from a generation's normal `noise` and its `values`."""
        self._swarm.write(self._fields["memory noise"], noise)
        self._swarm.write(self._fields["memory tried"], values)
        self._refitter.refit(self._step, [self._rng], [{}])
        self._step += 1
        [self.mean], [self.stopped], rows = map(self._refitter.read, ("mean", "stopped", "axes"))
        self.axes = rows[:-2].T if len(rows) > 3 else np.diag(rows[0])
