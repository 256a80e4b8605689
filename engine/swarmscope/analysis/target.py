"""The Gibbs target exp(-energy/T)/Z in one or two dimensions."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from swarmscope.analysis.grid import Grid
from swarmscope.analysis.panels import Panels, Temperatures
from swarmscope.analysis.quadrature import (
    NOT_NORMALISABLE,
    UNRESOLVED,
    Quadrature,
    escapes,
    quadrature,
)
from swarmscope.analysis.survey import Energy, Survey, evaluate, lattice, survey

FROZEN = "At temperature 0 the target has no density. Raise the temperature."
NOWHERE_FINITE = "exp(-f/T) has no mass, because f was not finite anywhere. Check f and the bounds."
POLE = "exp(-f/T) cannot be normalised, because f is unbounded near a point. Exclude it by bounds."

REMEMBERED = 12
"""Targets and rules kept: one for each of a race's eight lanes, and a few to spare."""

Key = TypeVar("Key")
Kept = TypeVar("Kept")


@dataclass(frozen=True, eq=False)
class Target:
    """The target at one temperature. Its axes are the variables that are not fixed."""

    grid: Grid
    """Where particles are counted for KL and TV."""
    temperature: float
    log_z: float
    mass: np.ndarray = field(repr=False)
    """The probability of each cell of `grid`."""
    outside: float
    """The probability of all the space outside `grid`."""
    _energy: Energy = field(repr=False)
    _walls: np.ndarray = field(repr=False)
    panels: Panels = field(repr=False)
    octaves: int
    """The range of temperatures that share its grid and its panels."""

    def density(self, view_grid: Grid) -> np.ndarray:
        """The density at the centres of another grid on the same axes; 0 beyond the walls."""
        points = lattice([view_grid.centres(axis) for axis in range(len(view_grid.bins))])
        inside = np.clip(points.T, self._walls[:, 0], self._walls[:, 1]).T
        with np.errstate(all="ignore"):
            density = np.exp(-evaluate(self._energy, inside) / self.temperature - self.log_z)
        return np.where((inside == points).all(axis=0), density, 0.0)

    def marginal(self, axis: int, view_grid: Grid) -> np.ndarray:
        """The density of one axis, averaged over each of the view's cells, as a histogram's is.

        `view_grid` has the target's axes, or that one alone.
        """
        edges = view_grid.edges(axis if len(view_grid.bins) > 1 else 0)
        with np.errstate(all="ignore"):
            return np.diff(self.panels.mass_below(axis, self.temperature, edges)) / np.diff(edges)


class Gibbs:
    """The targets of one energy, at any temperature. Threads may share it.

    `energy` maps (n, k) points to (n,) values; a value that is not finite has no mass. `walls`
    is (k, 2), infinite where open. `hint` is a finite (k, 2) box that is searched most closely.
    A target depends on its own arguments alone, never on which others were asked for.
    """

    def __init__(self, energy: Energy, walls: np.ndarray, hint: np.ndarray) -> None:
        self._energy = energy
        self._walls = np.array(walls, dtype=np.float64)
        self._hint = np.array(hint, dtype=np.float64)
        self._lock = threading.Lock()
        self._targets: OrderedDict[tuple[float, int], Target | str] = OrderedDict()
        self._rules: OrderedDict[Temperatures, Quadrature | str] = OrderedDict()

    def at(self, temperature: float, octaves: int = 1) -> Target | str:
        """The target, or a sentence that says why there is none.

        With more `octaves`, more temperatures share one integration, and a grid may be coarser.
        """
        if not temperature > 0:
            return FROZEN
        with self._lock, np.errstate(all="ignore"):
            key = float(temperature), octaves
            target = _recall(self._targets, key, lambda _: self._target(*key))
        # What fails over a wide range may hold over a narrow one.
        return self.at(temperature) if isinstance(target, str) and octaves > 1 else target

    def extent(self, temperature: float) -> np.ndarray | None:
        """A (k, 2) box with all but a thousandth of the grid's mass on each side, or None."""
        target = self.at(temperature)
        if isinstance(target, str):
            return None
        box = np.empty_like(self._walls)
        for axis, bins in enumerate(target.grid.bins):
            below = target.mass.swapaxes(0, axis).reshape(bins, -1).sum(axis=1).cumsum()
            first, last = np.searchsorted(below, np.array([1e-3, 1 - 1e-3]) * below[-1])
            box[axis] = target.grid.edges(axis)[[first, last + 1]]
        return box

    @cached_property
    def survey(self) -> Survey | None:
        return survey(self._energy, self._walls, self._hint)

    def _target(self, temperature: float, octaves: int) -> Target | str:
        found = self.survey
        if found is None:
            return NOWHERE_FINITE
        if not 1e-300 < temperature < 1e300:
            return UNRESOLVED
        if found.has_pole(temperature):
            return POLE
        warmest = 2.0 ** (octaves * math.ceil(math.log2(temperature) / octaves))
        served = Temperatures(warmest, octaves)
        rule = _recall(self._rules, served, partial(quadrature, self._energy, found))
        if isinstance(rule, str):
            return rule
        masses = rule.panels.masses(temperature)
        total = masses.sum()
        if escapes(masses, rule.remote):
            return NOT_NORMALISABLE
        if not 0 < total < np.inf:
            return UNRESOLVED
        shares = np.bincount(rule.cells, masses, math.prod(rule.grid.bins) + 1) / total
        shares.flags.writeable = False
        return Target(
            rule.grid,
            temperature,
            math.log(total) - rule.panels.lowest / temperature,
            shares[:-1].reshape(rule.grid.bins),
            float(shares[-1]),
            self._energy,
            self._walls,
            rule.panels,
            octaves,
        )


def _recall(kept: OrderedDict[Key, Kept], key: Key, make: Callable[[Key], Kept]) -> Kept:
    # functools.lru_cache on a method would tie a Gibbs and its megabytes into a reference cycle.
    if key not in kept:
        kept[key] = make(key)
        if len(kept) > REMEMBERED:
            kept.popitem(last=False)
    kept.move_to_end(key)
    return kept[key]
