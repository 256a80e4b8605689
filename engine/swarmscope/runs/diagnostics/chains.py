"""The paths of a sampler's first few particles, evenly thinned."""

import bisect
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swarmscope.algorithms.core.fields import VALUE
from swarmscope.analysis import mixing
from swarmscope.analysis.stationarity import checked_variables
from swarmscope.backends.backend import Later
from swarmscope.problems.problem import Problem
from swarmscope.runs.diagnostics.evidence import SwarmSnapshot
from swarmscope.runs.history import PARTS
from swarmscope.runs.stepper import Stepper

_MOST_CHAINS, _FEWEST_CHAINS, _NUMBERS_PER_DRAW = 16, 4, 4096
_ENDLESS_DRAWS = 100
_FEWEST_KEPT, _STOPPING_R_HAT = 20, 1.1
_SNAPSHOT_GROWTH = 1.4
"""The ratio of the steps of successive snapshots, so that three or four are held."""

Groups = dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Chains:
    """Evenly spaced draws of a sampler's first few particles."""

    steps: range
    positions: tuple[np.ndarray, ...]
    """For each draw, the chains' free variables."""
    energies: tuple[np.ndarray, ...]
    warm_up_end: int = 0
    """The step at which the sampler stopped adapting, if it has."""
    mixes: bool = True
    """False if the particles come to rest, so that R-hat has no meaning."""

    @property
    def warm_up(self) -> int:
        """The number of draws that are warm-up: half, or more if the sampler adapted for longer."""
        adapting = min(bisect.bisect(self.steps, self.warm_up_end), len(self.steps) - 1)
        return max(len(self.steps) // 2, adapting)

    def kept(self, most: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The positions and energies after the warm-up, thinned to under twice `most` draws."""
        draws = slice(self.warm_up, None, max(self.warm_up // most, 1) if most else 1)
        return np.array(self.positions[draws], float), np.array(self.energies[draws], float)

    @cached_property
    def convergence(self) -> dict[str, float]:
        """The largest R-hat and the smallest effective size, over the variables and f."""
        if not self.mixes or len(self.steps) - self.warm_up < mixing.FEWEST_DRAWS:
            return {}
        positions, energies = self.kept()
        draws = np.dstack([positions[..., checked_variables(positions.shape[2])], energies]).T
        if not np.isfinite(draws).all():
            return {"r_hat": math.inf, "ess": 0.0}
        r_hat, ess = mixing.r_hat(draws), mixing.effective_size(draws)
        if np.isnan(r_hat).all():
            return {"r_hat": math.inf, "ess": 1.0}
        return {"r_hat": float(np.nanmax(r_hat)), "ess": float(np.nanmin(ess))}

    def groups(self, problem: Problem) -> Groups:
        """The groups that ArviZ reads, of (chain, draw) arrays."""
        names = [problem.variables[index] for index in problem.free]
        paths, values = np.array(self.positions, float), self.kept()[1].T
        if problem.space.declared:
            points = problem.space.embed(paths.reshape(-1, len(names)))
            paths = points[:, problem.free].reshape(paths.shape)
        paths = paths.T
        steps = np.tile(self.steps[self.warm_up :], (len(values), 1))
        return {
            "posterior": dict(zip(names, paths[..., self.warm_up :], strict=True)),
            "warmup_posterior": dict(zip(names, paths[..., : self.warm_up], strict=True)),
            "sample_stats": {"value": problem.sign * values, "step": steps},
        }


class Tracker:
    """Collects a sampler's `Chains`, and snapshots of its swarm, on a schedule of steps."""

    def __init__(self, stepper: Stepper, draws: int | None, judged_once: bool) -> None:
        """Choose how many chains to track, and start them.

        A run to a known limit keeps about `draws` of each chain; no run keeps twice as many. One
        that is `judged_once`, at its end, skips the snapshots that would be too early by then.
        """
        self._earliest_used = (stepper.last_step or 0) / 3 if judged_once else 0
        self._stepper = stepper
        self._draws = draws or (PARTS if stepper.plan.fixed_steps else _ENDLESS_DRAWS)
        fitting = _NUMBERS_PER_DRAW // stepper.scale.dim
        self._count = min(max(fitting, _FEWEST_CHAINS), _MOST_CHAINS)
        self._chains: Chains | None = None
        self._snapshots: list[SwarmSnapshot] = []
        self._snapshot_step = -1
        self._positions: list[np.ndarray] = []
        self._energies: list[np.ndarray] = []
        self._queued: list[tuple[Later, Later]] = []
        self._restart()

    def moved(self) -> None:
        """Take a draw, if one is due at this step."""
        stepper = self._stepper
        if stepper.step != self.due:
            return
        read = stepper.swarm.read_later
        self._queued.append((read(stepper.kernels.x, 0, self._count), read(VALUE, 0, self._count)))
        if len(self._positions) + len(self._queued) == 2 * self._draws:
            self.settle()
            del self._positions[::2], self._energies[::2]
            self._stride *= 2
        self.due += self._stride
        self._take_snapshot()
        self._chains = None

    def settle(self) -> None:
        """Add the queued draws, which hold whole blocks of particles until then."""
        if self._queued:
            x, values = ([read() for read in each] for each in zip(*self._queued, strict=True))
            draws = self._positions + x, self._energies + values
            (self._positions, self._energies), self._queued = draws, []

    def changed(self) -> None:
        """Start new chains, if the function or the settings have changed."""
        if self._followed != (self._stepper.problem, self._stepper.algorithm):
            self._restart()

    def chains(self) -> Chains | None:
        """The draws so far, or None before the first."""
        self.settle()
        if self._chains is None and self._positions:
            steps = range(self._origin + self._stride, int(self.due), self._stride)
            draws, stepper = (tuple(self._positions), tuple(self._energies)), self._stepper
            self._chains = Chains(steps, *draws, stepper.warm_up_end or 0, stepper.asked.mixes)
        return self._chains

    def suffice(self) -> bool:
        """Whether the chains are long and well mixed enough for a run to stop on convergence."""
        stepper, chains = self._stepper, self.chains()
        if not chains or stepper.warm_up_end is None:
            return False
        wanted = max((stepper.plan.options.draws or 0) // 2, _FEWEST_KEPT)
        if len(chains.steps) - chains.warm_up < wanted:
            return False
        # In one or two dimensions, KL can show a swarm to be right that has not mixed.
        return stepper.scale.dim <= 2 or chains.convergence.get("r_hat", 1) <= _STOPPING_R_HAT

    def earlier(self) -> tuple[SwarmSnapshot, ...]:
        """The snapshots since both the warm-up and the first third of the run.

        Those from its last fifth are left out, unless there is no other.
        """
        step, first = self._stepper.step, self._first
        kept = [each for each in self._snapshots if first <= each.step < step]
        return (*kept[:1], *(s for s in kept[1:] if s.step <= step - (step - self._origin) / 5))

    @property
    def _first(self) -> float:
        end, third = self._stepper.warm_up_end, (self._stepper.step - self._origin) / 3
        return math.inf if end is None else max(end, self._origin + third)

    def _take_snapshot(self) -> None:
        first = self._first
        self._snapshots = [each for each in self._snapshots if each.step >= first]
        step, age = self._stepper.step, self._snapshot_step - self._origin
        spaced = self._snapshot_step < first or step - self._origin >= _SNAPSHOT_GROWTH * age
        if spaced and first < math.inf:
            self._snapshot_step = step
            if step >= self._earliest_used:
                self._snapshots.append(SwarmSnapshot.of(self._stepper))

    def _restart(self) -> None:
        stepper = self._stepper
        self._followed, self._origin = (stepper.problem, stepper.algorithm), stepper.step
        end = 0 if stepper.plan.until_converged else stepper.last_step or 0
        self._stride = max(-((stepper.step - end) // self._draws), 1)
        self._snapshots, self._positions, self._energies, self._queued = [], [], [], []
        self._chains, self._snapshot_step = None, -1
        samples = stepper.asked.samples_from is not None
        self.due: float = stepper.step + self._stride if samples else math.inf
        """The step of the next draw."""
