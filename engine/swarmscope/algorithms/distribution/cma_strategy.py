"""CMA-ES's update, as traced kernels. Names and constants follow Hansen's tutorial (2016).

In place of σ and C it keeps a matrix A with AAᵀ = σ²C, and samples m + Az. In the coordinates of z,
the new covariance is B = c₀I + c₁vvᵀ + c_μ Σ wzzᵀ, where v is the path p_c. So A becomes A√B. As B
is near I, a few terms of a series give its root, whatever the condition number of C.

Each variable's range is 1.
"""

import math
from typing import Any

import numpy as np

from swarmscope.algorithms.core.arguments import argument
from swarmscope.algorithms.core.bounds import inverse_box_transform
from swarmscope.algorithms.core.refitting import Generation, ordered
from swarmscope.algorithms.core.tables import Column, Table
from swarmscope.algorithms.distribution import cma_restarts
from swarmscope.graph import node as nodes
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT, REAL
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.spaces.moves import divided

MOST_CORRELATED = 200
"""With more variables, only the variances are learned (Ros and Hansen, 2008)."""
_MOST_TERMS, _SMALLEST_TERM = 200, 1e-5
"""They end the series for a root."""


def times(axes: Column, z: Any) -> Any:
    """The product Az. If A is diagonal, the first row holds it."""
    return axes @ z if z.size <= MOST_CORRELATED else axes[0] * z


class Rates:
    """The learning rates in n variables, for weights whose effective number is `mu`."""

    def __init__(self, n: int, mu: Any) -> None:
        faster = 1 if n <= MOST_CORRELATED else (n + 2) / 3
        self.c_1 = np.minimum(faster * 2 / ((n + 1.3) ** 2 + mu), 0.5)
        self.c_mu = np.minimum(
            faster * 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 + mu), 1 - self.c_1
        )
        self.c_c = (4 + mu / n) / (n + 4 + 2 * mu / n)
        self.c_s = (mu + 2) / (n + mu + 3)
        self.d_s = 1 + 2 * np.maximum(np.sqrt((mu - 1) / (n + 1)) - 1, 0.0) + self.c_s


class Strategy:
    """Traces the refit of CMA-ES, with active (negative) weights for the worse half.

    The table `run` has one row. The column "axes" of `shape` has the rows of A, then v, and then
    A⁻¹ times a fixed vector, whose length is about that of A⁻¹.
    """

    def __init__(self, swarm: Generation, spread: Any, restarts: str) -> None:
        self._swarm, self._spread, self._restarts = swarm, spread, restarts
        n = self._n = swarm.dim
        self._full, self._axes = n <= MOST_CORRELATED, Tracer(nodes.iota(n))
        self._rows, zeros = n if self._full else 1, np.zeros(n)
        self._shape = swarm.table(self._rows + 2, axes=zeros, length=0.0)
        self._new_run = cma_restarts.PROGRESS | {"p_s": zeros, "fading": 1.0, "adapted": 0}
        self._new_run |= {"collected": 0, "stopped": 0}
        self._run = swarm.table(1, mean=zeros, **self._new_run, **cma_restarts.RESTART_STATE)
        self._run.declare(mu_eff=0.0, positive=0.0, negative=0.0, c_0=0.0)
        self._first = swarm.elapsed == 0

    def refit(self) -> None:
        samples = self._collect()
        ranks = self._swarm.ranks(samples.column("values"), samples.column("complete"))
        sums = self._weigh(samples, ranks.column("rank"))
        self._advance(sums, samples["complete"] > 0)
        self._reshape(sums, samples["complete"] > 0)

    def _collect(self) -> Table:
        """Add the step's samples to the generation's. "complete" is its steps, once it is."""
        swarm, run, n = self._swarm, self._run, self._n
        samples = swarm.table(noises=np.zeros(swarm.depth * n), values=np.zeros(swarm.depth))
        samples.declare(squares=np.zeros(swarm.depth))
        noises, values, squares = map(samples.own, ("noises", "values", "squares"))
        k, z = (
            np.where(self._first, 0, run["collected"]),
            swarm.read(swarm.column("memory noise", n)),
        )
        noises[k * n + self._axes], squares[k] = z, np.sum(z * z)
        values[k] = swarm.read(swarm.column("memory tried"))
        complete = self._first | ((k + 1 == run["steps"]) & (run["stopped"] == 0))
        return samples.update(
            noises=noises, values=values, squares=squares, complete=np.where(complete, k + 1, 0)
        )

    def _weigh(self, samples: Table, ranks: Column) -> Table:
        """Add up Σ wz over the better half and c_μ Σ wzzᵀ over all, and pick out some values."""
        run, n, noises = self._run, self._n, samples.column("noises")
        population, c_mu = self._population, Rates(n, run["mu_eff"]).c_mu
        middle, late = population >> 1, divided(7 * population, lift(10, INT))[0]

        def terms(row: Any, particle: Any, k: Any) -> dict[str, Any]:
            rank, value = ranks[particle, k], ordered(samples.column("values")[particle, k])
            z, own = noises[particle, k * n + self._axes], noises[particle, k * n + row]
            weight = _raw_weight(rank, population)
            good = np.maximum(weight, 0.0) * run["positive"]
            bad = np.minimum(weight, 0.0) * run["negative"] * n
            weight = c_mu * (good + bad / (samples.column("squares")[particle, k] + 1e-30))
            return {
                "heading": good * own,
                "scatter": weight * own * (z if self._full else own),
                "leader": np.where(rank == 0, particle, 0),
                "best value": np.where(rank == 0, value, 0.0),
                "median value": np.where(rank == middle, value, 0.0),
                "late value": np.where(rank == late, value, 0.0),
            }

        return self._swarm.totals(n, samples["complete"], terms)

    def _advance(self, sums: Table, complete: Any) -> None:
        """Move the mean, the paths and σ, and begin another run if this one has ended."""
        run, n, axes = self._run, self._n, self._shape.column("axes")
        mu, heading = run["mu_eff"], sums.column("heading")[self._axes]
        rates, chi = Rates(n, mu), math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        c_s, c_c = rates.c_s, rates.c_c

        p_s = (1 - c_s) * run["p_s"] + np.sqrt(c_s * (2 - c_s) * mu) * heading
        length, fading = np.sqrt(np.sum(p_s**2)), run["fading"] * (1 - c_s) ** 2
        steady = length < (1.4 + 2 / (n + 1)) * chi * np.sqrt(1 - fading)
        v = (1 - c_c) * axes[self._rows]
        v += np.where(steady, np.sqrt(c_c * (2 - c_c) * mu), 0.0) * heading
        c_0 = run["c_0"] + np.where(steady, 0.0, rates.c_1 * c_c * (2 - c_c))
        growth = np.exp(np.minimum(c_s / rates.d_s * (length / chi - 1), 1.0))
        # A plateau says nothing, so look further.
        growth *= np.where(sums["best value"] == sums["late value"], 1.5, 1.0)

        new = {"mean": run["mean"] + times(axes, heading), "p_s": p_s, "fading": fading}
        new |= cma_restarts.progress(run, sums["best value"], sums["median value"])
        lengths = self._shape.column("length")
        longest = np.max(lengths[np.arange(self._rows)])
        ratio = longest * lengths[self._rows + 1]
        ended = cma_restarts.has_ended(new, run["spread"], self._population, longest, ratio)
        new |= {"adapted": 1, "collected": 0, "stopped": ended.to(INT)}
        state = {name: run[name] for name in run.fields}
        state["collected"] += 1 - run["stopped"]
        state = _either(complete, state | new, state)
        state["lead"] += 1 - 2 * run["local"]

        bound = c_0 + rates.c_1 * np.sum(v**2) + self._norm(sums.column("scatter"), complete)
        run.update(**self._restarted(state, sums), v=v, decay=c_0, growth=growth, bound=bound)

    def _restarted(self, state: dict[str, Any], sums: Table) -> dict[str, Any]:
        """The state of a new run, if one is due. The first begins at the best particle."""
        swarm, n = self._swarm, self._n
        x = np.nan_to_num(swarm.column("x", n)[sums["leader"]])
        x = inverse_box_transform(x, argument("low", n), argument("high", n), swarm.widths)
        start = cma_restarts.first_run(swarm, self._spread)
        start["mean"], due = (x - argument("corner", n)) / swarm.widths, self._first
        if self._restarts != "none":
            again = cma_restarts.next_run(self._run, swarm, self._spread, self._restarts == "bipop")
            again["mean"] = 0.1 + 0.8 * swarm.rng.uniform(n)
            start, due = _either(due, start, again), due | (state["stopped"] > 0)
        weights = _weights(n, np.where(due, start["steps"] * swarm.particles, 0))
        return _either(due, start | self._new_run | weights, state)

    def _reshape(self, sums: Table, complete: Any) -> None:
        """Multiply A by √B and by σ's growth, and keep the other two rows in step with it."""
        run, row, own = self._run, self._swarm.worker, self._shape.own("axes")
        is_axis, is_path = row < self._rows, row == self._rows
        v, c_1, scatter = run["v"], Rates(self._n, run["mu_eff"]).c_1, sums.column("scatter")
        x, adapted = np.where(is_path, v, own), run["adapted"] > 0
        if self._full:

            def times_b(x: Any) -> Any:
                return run["decay"] * x + c_1 * np.sum(x * v) * v + scatter @ x

            x = _root_times(times_b, run["bound"], x, ~is_axis, complete & adapted)
        else:
            root = np.sqrt(np.maximum(run["decay"] + c_1 * v**2 + scatter[self._axes], 1e-6))
            x = np.where(is_axis, x * root, x / root)
        x *= np.where(is_axis, run["growth"], np.where(is_path, 1.0, 1 / run["growth"]))

        unit = np.where(self._axes == row, 1.0, 0.0) if self._full else 1.0
        probe = np.sin(np.arange(1.0, self._n + 1) ** 2) / run["spread"]
        start = np.where(is_axis, run["spread"] * unit, np.where(is_path, 0.0, probe))
        x = np.where(adapted, np.where(complete, x, own), start)
        length = np.sqrt(np.sum(x * x)) if self._full else np.max(abs(x))
        self._shape.update(axes=x, length=length)

    def _norm(self, matrix: Column, wanted: Any) -> Any:
        """The Frobenius norm, which no eigenvalue exceeds. A diagonal matrix needs none."""

        def add(k: Any, total: Any) -> list[Any]:
            return [total + np.sum(matrix[self._axes, k] ** 2)]

        return np.sqrt(repeat(np.where(wanted, self._n, 0), [0.0], add)[0]) if self._full else 0.0

    @property
    def _population(self) -> Any:
        return self._run["steps"] * self._swarm.particles


def _raw_weight(rank: Any, population: Any) -> Any:
    return np.log((population + 1) / (2 * rank + 2))


def _weights(n: int, population: Any) -> dict[str, Any]:
    """The factors on the raw weights of the two halves, and what follows from them."""

    def add(rank: Any, *sums: Any) -> list[Any]:
        weight = _raw_weight(rank, population)
        good, bad = np.maximum(weight, 0.0), np.maximum(-weight, 0.0)
        return [a + b for a, b in zip(sums, (good, good**2, bad, bad**2), strict=True)]

    good, good_squares, bad, bad_squares = repeat(population, [0.0] * 4, add)
    rates = Rates(n, mu := good**2 / good_squares)
    c_1, c_mu = rates.c_1, rates.c_mu
    negative = np.minimum(1 + c_1 / c_mu, 1 + 2 * bad**2 / bad_squares / (mu + 2))
    negative = np.minimum(negative, (1 - c_1 - c_mu) / (n * c_mu))
    c_0 = 1 - c_1 - c_mu * (1 - negative)
    return {"mu_eff": mu, "positive": 1 / good, "negative": negative / bad, "c_0": c_0}


def _root_times(times_b: Any, bound: Any, x: Any, inverse: Any, wanted: Any) -> Any:
    """√B·x or its `inverse`, by the binomial series. B's eigenvalues lie from 0 to `bound`."""
    scale, power = np.maximum(np.minimum(bound, 1.0), bound / 1.5), np.where(inverse, -0.5, 0.5)
    least = _SMALLEST_TERM * np.max(abs(x))

    def add(k: Any, total: Any, term: Any, matters: Any) -> list[Any]:
        term = (times_b(term) / scale - term) * ((power - k.to(REAL)) / (k + 1))
        return [total + term, term, np.max(abs(term)) > least]

    total = repeat(np.where(wanted, _MOST_TERMS, 0), [x, x, True], add, lambda *state: state[2])[0]
    return total * np.where(inverse, 1 / np.sqrt(scale), np.sqrt(scale))


def _either(condition: Any, this: dict[str, Any], that: dict[str, Any]) -> dict[str, Any]:
    return {name: np.where(condition, this[name], that[name]) for name in that}
