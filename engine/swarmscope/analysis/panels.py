"""Adaptive Simpson integration of exp(-energy/T) on intervals or rectangles.

Panels keep energies, not densities, so one set serves a range of temperatures.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from swarmscope.analysis.survey import Energy, Sightings, evaluate

SIMPSON = np.array([1, 4, 1]) / 6
MOST_ROUNDS = 60


def boltzmann(rise: np.ndarray, temperature: float) -> np.ndarray:
    """exp(-rise/T), held above 1e-280 because arithmetic that underflows is many times slower."""
    exponent = rise * (-1 / temperature)
    return np.exp(np.maximum(exponent, -640, out=exponent), out=exponent)


class Temperatures(NamedTuple):
    """Those from `warmest` down by so many octaves."""

    warmest: float
    octaves: int

    @property
    def coldest(self) -> float:
        return self.warmest / 2**self.octaves

    def chilled(self, heights: np.ndarray) -> np.ndarray:
        """What `boltzmann` gives at the coldest, from what it gives at the warmest."""
        for _ in range(self.octaves):
            heights = np.square(np.maximum(heights, 1e-140))
        return heights


@dataclass(frozen=True, eq=False)
class Panels:
    """Boxes from `low` to `high`, both (k, m), and `energies` at each one's 3^k nodes, (3^k, m)."""

    low: np.ndarray
    high: np.ndarray
    energies: np.ndarray

    @cached_property
    def area(self) -> np.ndarray:
        return (self.high - self.low).prod(axis=0)

    @cached_property
    def lowest(self) -> float:
        return float(self.energies.min())

    @cached_property
    def _weights(self) -> np.ndarray:
        return SIMPSON if len(self.low) == 1 else np.outer(SIMPSON, SIMPSON).ravel()

    def lowest_node(self) -> Sightings:
        node, panel = np.unravel_index(self.energies.argmin(), self.energies.shape)
        place = np.array(np.unravel_index(node, (3,) * len(self.low))) / 2
        point = self.low[:, panel] * (1 - place) + self.high[:, panel] * place
        return Sightings(point[:, None], np.array([self.lowest]))

    def masses(self, temperature: float) -> np.ndarray:
        """Each panel's integral of exp(-(energy - lowest)/T)."""
        return self.integrate(boltzmann(self.energies - self.lowest, temperature))

    def integrate(self, heights: np.ndarray) -> np.ndarray:
        # einsum, since a matrix product would wake BLAS's threads, which then spin.
        return np.einsum("i,ij->j", self._weights, heights) * self.area

    def profiles(self, axis: int, temperature: float) -> np.ndarray:
        """The mass per unit length along `axis`, times the panel's length, at its three nodes."""
        heights = boltzmann(self.energies - self.lowest, temperature)
        if len(self.low) == 2:
            heights = np.einsum("j,ijm->im", SIMPSON, heights.reshape(3, 3, -1).swapaxes(0, axis))
        return heights * self.area

    def mass_below(self, axis: int, temperature: float, cuts: np.ndarray) -> np.ndarray:
        """The share of the mass below each of the rising `cuts` on an axis."""
        profiles = self.profiles(axis, temperature)
        mass = np.einsum("i,ij->j", SIMPSON, profiles)
        kept = np.flatnonzero(mass > 1e-16 * mass.max())
        low, high = self.low[axis, kept], self.high[axis, kept]
        first, beyond = np.searchsorted(cuts, low, "right"), np.searchsorted(cuts, high)
        below = np.bincount(beyond, mass[kept], len(cuts) + 1).cumsum()[:-1]
        # Where a cut crosses a panel, integrate the parabola through the panel's profile.
        crossings = np.maximum(beyond - first, 0)
        panel = np.repeat(np.arange(len(kept)), crossings)
        cut = np.arange(len(panel)) + (first + crossings - crossings.cumsum())[panel]
        t = (cuts[cut] - low[panel]) / (high - low)[panel]
        a, b, c = profiles[:, kept[panel]]
        part = t * (a + t * ((4 * b - 3 * a - c) / 2 + t * (a - 2 * b + c) * 2 / 3))
        below += np.bincount(cut, np.clip(part, 0, mass[kept[panel]]), len(cuts))
        return np.maximum.accumulate(below) / mass.sum()


@dataclass(frozen=True, eq=False)
class Integral:
    """Refined panels. Shares are of the whole mass, at the worse end of the temperatures."""

    panels: Panels
    ceilings: np.ndarray
    """The share that each panel could hold."""
    error: float
    """A pessimistic estimate of the share that is misplaced."""


def integrate(
    energy: Energy,
    edges: Sequence[np.ndarray],
    minima: Sightings,
    served: Temperatures,
    *,
    tolerance: float,
    budget: int,
) -> Integral:
    """Split the lattice's panels, worst first, until `tolerance` is met or `budget` are added."""
    panels = _tile(energy, [line[:, None] for line in edges])
    marks, temperature = _assess(panels, minima, served), served.warmest
    for rounds_left in reversed(range(MOST_ROUNDS)):
        lowest, floor, roughness, area, *masses = marks
        base = min(lowest.min(), minima.energies.min())
        height = boltzmann(lowest - base, temperature)
        ceiling = boltzmann(np.maximum(floor - base, 0), temperature)
        warm, cold = (masses[0] * height).sum(), (masses[1] * served.chilled(height)).sum()
        ceilings = area * np.maximum(ceiling / warm, served.chilled(ceiling) / max(cold, 1e-300))
        errors = np.minimum(ceilings, 1e250) * roughness
        if errors.sum() <= tolerance or not rounds_left:
            break
        worst = _worst(panels, errors, tolerance, budget // 2 ** (len(edges) + 1))
        if not worst.size:
            break
        parts = _split(energy, panels, worst, temperature)
        budget -= len(parts.area)
        panels = Panels(
            _replace(panels.low, worst, parts.low),
            _replace(panels.high, worst, parts.high),
            _replace(panels.energies, worst, parts.energies),
        )
        marks = _replace(marks, worst, _assess(parts, minima, served))
    return Integral(panels, ceilings, float(errors.sum()))


def _split(energy: Energy, panels: Panels, chosen: np.ndarray, temperature: float) -> Panels:
    """Cut panels across the axes on which their energy varies most."""
    axes = len(panels.low)
    nodes = np.minimum(panels.energies[:, chosen], 1e300).reshape((3,) * axes + (-1,))
    change = np.array(
        [np.ptp(nodes, axis=axis).reshape(-1, len(chosen)).max(axis=0) for axis in range(axes)]
    )
    # Where the nodes show little change, the panel was chosen for a dip between them.
    across = (change >= change.max(axis=0) / 4) | (change.max(axis=0) < temperature)
    parts = []
    for pattern in itertools.product([False, True], repeat=axes):
        alike = chosen[(pattern == across.T).all(axis=1)]
        if alike.size:
            # A round has a fixed cost, so a few panels are cut finer than many.
            pieces = int(np.clip((512 / len(chosen)) ** (1 / sum(pattern)), 2, 16))
            ends = zip(panels.low[:, alike], panels.high[:, alike], pattern, strict=True)
            cuts = [np.linspace(low, high, pieces + 1 if cut else 2) for low, high, cut in ends]
            parts.append(_tile(energy, cuts))
    return Panels(
        np.hstack([part.low for part in parts]),
        np.hstack([part.high for part in parts]),
        np.hstack([part.energies for part in parts]),
    )


def _replace(old: np.ndarray, columns: np.ndarray, new: np.ndarray) -> np.ndarray:
    joined = np.hstack([old, new[:, len(columns) :]])
    joined[:, columns] = new[:, : len(columns)]
    return joined


def _worst(panels: Panels, errors: np.ndarray, tolerance: float, most: int) -> np.ndarray:
    """The panels that account for the error, leaving those that float64 cannot split."""
    index = np.flatnonzero(errors > tolerance / (4 * len(errors)))
    low, high = panels.low[:, index], panels.high[:, index]
    index = index[(high - low > 1e-14 * np.abs(high)).all(axis=0)]
    if not index.size or most < 16:
        return index[:0]
    index = index[np.argsort(errors[index])]
    rising = errors[index]
    return index[(rising.cumsum() > tolerance / 4) & (rising > 1e-4 * rising[-1])][-most:]


def _tile(energy: Energy, edges: Sequence[np.ndarray]) -> Panels:
    """The panels of b lattices, whose edges on each axis have the shape (n + 1, b)."""
    axes = len(edges)

    def spread(lines: Sequence[np.ndarray]) -> np.ndarray:
        if axes == 2:
            lines = np.broadcast_arrays(lines[0][:, None], lines[1][None])
        return np.array(lines)

    ticks = [np.repeat(line, 2, axis=0)[:-1] for line in edges]
    for tick, line in zip(ticks, edges, strict=True):
        tick[1::2] += np.diff(line, axis=0) / 2
    values = evaluate(energy, spread(ticks))
    nodes = itertools.product([slice(0, -1, 2), slice(1, None, 2), slice(2, None, 2)], repeat=axes)
    return Panels(
        spread([line[:-1] for line in edges]).reshape(axes, -1),
        spread([line[1:] for line in edges]).reshape(axes, -1),
        np.array([values[node] for node in nodes]).reshape(3**axes, -1),
    )


def _assess(panels: Panels, minima: Sightings, served: Temperatures) -> np.ndarray:
    """Rows: the lowest node, a floor under the energy, the relative error when coldest, the area,
    and the warmest and coldest masses in units of the lowest node's density.

    The test is made on the energy, which stays smooth where a cold density slips between nodes.
    """
    energies = panels.energies
    lowest, highest = energies.min(axis=0), energies.max(axis=0)
    nodes = energies.reshape((3,) * len(panels.low) + (-1,))
    bend = np.zeros_like(lowest)
    for axis in range(len(panels.low)):
        a, b, c = nodes.swapaxes(0, axis)
        bend += np.abs(a + c - b - b).reshape(-1, len(lowest)).max(axis=0)
    bend[~np.isfinite(bend)] = 0
    # A kink dips below the nodes by at most half the second difference, a parabola by an eighth.
    floor = lowest - bend / 2
    margin = (panels.high - panels.low) / 4
    low, high = panels.low - margin, panels.high + margin
    for point, value in zip(minima.points.T[:, :, None], minima.energies, strict=True):
        near = np.flatnonzero(((low <= point) & (point <= high)).all(axis=0))
        floor[near] = np.minimum(floor[near], value)
    # Simpson's relative error on exp(-s·t) over the unit interval is s⁴/2880.
    slope, bend = (highest - floor) * (1 / served.coldest), bend * (1 / served.coldest)
    roughness = np.fmin((slope * slope) ** 2 / 2880 + bend * bend / 60, 1)
    heights = boltzmann(energies - np.where(np.isfinite(lowest), lowest, 0), served.warmest)
    warm = panels.integrate(np.maximum(heights, 1e-100, out=heights))
    cold = panels.integrate(served.chilled(heights))
    return np.array([lowest, floor, roughness, panels.area, warm, cold])
