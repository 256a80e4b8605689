"""Descents for where f has no gradient: a kink, a penalty's crease, a jump or the edge of NaN.

Each starts far above rounding, learns the shape of f there, and must shrink back onto the lowest
point, to within an `error` in value. It returns the directions that it has learned, or None if it
did not come to rest there.
"""

import numpy as np

from swarmscope.solving.host_cmaes import HostCMAES
from swarmscope.solving.probes import LocalProbe

_DILATION = 3.0


def r_algorithm(probe: LocalProbe, directions: np.ndarray, error: float) -> np.ndarray | None:
    """Shor's r-algorithm, which contracts the basis across each kink that a step crosses."""
    oracle, count = probe.oracle, len(directions)

    def at(point: np.ndarray) -> tuple[float, np.ndarray]:
        inside, signs = _reflected(probe, point)
        rises, gradients = probe.evaluate(inside[None])
        return float(rises[0]), gradients[0] * signs

    def derivatives(
        point: np.ndarray, rise: float, gradient: np.ndarray, share: float
    ) -> np.ndarray:
        if not oracle.black_box:
            return directions @ gradient
        return (probe.evaluate(_reflected(probe, point + share * directions)[0])[0] - rise) / share

    x = probe.x + oracle.budget.rng.normal(size=count) @ directions / np.sqrt(count)
    rise, gradient = at(x)
    along, lowest, calm = derivatives(x, rise, gradient, 1e-3), min(rise, 0.0), 0
    for _ in range(80 + 30 * count):
        if not np.isfinite(size := float(np.hypot.reduce(along, initial=0))):
            return None
        calm = calm + 1 if size <= error / 8 else 0
        if calm > 2 or size == 0:
            return directions if rise <= lowest + error else None
        move, growth = -(along / size) @ directions, 1.0
        for steps in range(60):
            before, x = rise, x + growth * move
            rise, gradient = at(x)
            lowest = min(lowest, rise)
            if not rise < before or gradient @ move > 0:
                break
            growth *= 1 if steps < 2 else 1.15 if steps < 5 else 2
        if rise == np.inf or probe.is_exhausted:
            return None
        share = float(np.clip(np.sqrt(probe.noise / size), 1e-4, 0.3))
        old, along = along, derivatives(x, rise, gradient, share)
        if length := np.hypot.reduce(along - old, initial=0):
            across = (along - old) / length
            directions = directions - (1 - 1 / _DILATION) * np.outer(across, across @ directions)
            along = along - (1 - 1 / _DILATION) * across * (across @ along)
        growth = growth if steps else 0.85
        directions, along = growth * directions, growth * along
    return None


def cmaes(probe: LocalProbe, directions: np.ndarray, error: float) -> np.ndarray | None:
    """Descend by CMA-ES, which needs only the order of the values, and so copes with jumps."""
    count, rng = len(directions), probe.oracle.budget.rng
    population = 6 + count if probe.oracle.black_box else 32
    strategy, lowest = HostCMAES(count, population, rng), 0.0
    while True:
        noise, axes = rng.standard_normal((population, count)), strategy.axes
        points = probe.x + (strategy.mean + noise @ axes) @ directions
        rises = probe.evaluate(_reflected(probe, points)[0])[0]
        lowest = min(lowest, rises.min())
        close = np.sort(rises)[population // 4] <= lowest + error / 4
        if close or (abs(axes @ directions) < probe.resolution).all():
            return axes @ directions if rises.min() <= lowest + error else None
        if strategy.stopped or probe.is_exhausted:
            return None
        strategy.update(noise, rises)


def compass_search(probe: LocalProbe, lengths: np.ndarray) -> None:
    """Move one variable at a time, by halved steps from `lengths` down to neighbouring floats."""
    for _ in range(200):
        steps = np.diag(np.maximum(lengths, probe.resolution))
        probe.rises(np.array([steps, -steps]))
        if not probe.advance():
            if (lengths <= probe.resolution).all():
                return
            lengths = lengths / 2


def _reflected(probe: LocalProbe, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points mirrored at the bounds, which makes a bound one more kink; and the mirror's signs."""
    inside = points.clip(probe.oracle.low, probe.oracle.high)
    return inside + (inside - points), np.where(inside == points, 1.0, -1.0)
