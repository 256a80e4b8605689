"""SVGD's refit: the coordinates in which it measures distances and steps. Everything is traced."""

from typing import Any

import numpy as np

from swarmscope.algorithms.core.bounds import TracedBounds
from swarmscope.algorithms.core.peers import BatchIndex
from swarmscope.algorithms.core.principal_axes import PrincipalAxes
from swarmscope.algorithms.core.refitting import Generation
from swarmscope.algorithms.core.tables import Column, Table
from swarmscope.algorithms.mcmc.logit_transform import is_free, tilted, unbounded
from swarmscope.graph import node as nodes
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT, REAL
from swarmscope.graph.tracer import lift
from swarmscope.spaces.moves import divided

_PAIRS = 512
"""The median distance is that of all the pairs of particles, or of so many random ones."""
_NARROW = 0.05
"""A swarm is narrow if its variance is below this share of a normal target's in all directions."""
_LARGEST = 1e15
"""Squares of this add up in float32."""


class Whitening:
    """The linear map of the `unbounded` coordinates in which the swarm has unit covariance.

    It divides by each variable's scale, and then by the swarm's length along each principal axis.
    """

    def __init__(self, dim: int, batch: BatchIndex, particles: Any) -> None:
        self.scales = Column(nodes.field("scales", REAL, dim), batch)[0]
        self.axes = axes = PrincipalAxes("swarm", dim, batch, particles)
        lengths = np.where(axes.variances > 0, np.sqrt(axes.variances), 1.0)
        self.lengths = np.maximum(lengths, np.where(axes.turned, 1e-7 * np.max(lengths), 0.0))

    def shift(self, z: Any) -> Any:
        """The change that a whitened move makes."""
        return self.scales * self.axes.stretched(z, self.lengths)


def refit(swarm: Generation, temperature: Any) -> None:
    """Trace the columns that SVGD's step reads.

    Each particle has its "point", a whitened "position", and a "weight" that is 0 if it has no
    direction. Its "descent" and its "offset" are −∇f and T times the position, divided by f's
    curvature. The "median" is that of the distances between positions. "narrow" is 1 or 0.
    """
    n, begun, bounds = swarm.dim, swarm.elapsed > 0, TracedBounds(swarm.dim, "some")
    whitening = Whitening(n, swarm.batch, swarm.particles)
    curvature = PrincipalAxes("gradient", n, swarm.batch, swarm.particles)
    units = _units(swarm, whitening, temperature, bounds)

    x, gradient = (swarm.read(swarm.column(name, n)) for name in ("x", "gradient"))
    y = unbounded(x, swarm.column("x", n)[units["origin"]], bounds) / whitening.scales
    gradient = tilted(x, gradient, temperature, bounds)
    sound = np.isfinite(swarm.read(swarm.column("value")) + np.sum(y + 0 * gradient))
    # A finite gradient, as deep in a funnel's neck, may overflow once it is scaled.
    gradient = _limited(gradient / units["height"] * whitening.scales)
    y, gradient = (np.where(sound, each, 0.0) for each in (_limited(y), gradient))
    rows, turned = swarm.table(), whitening.axes.along(y, begun)
    rows.update(point=x, position=y, descent=gradient, offset=turned, weight=1.0 * sound)
    whitening.axes.fit(swarm, rows.column("offset"), rows.column("weight"), units["origin"])

    gradient = _limited(whitening.axes.stretched(rows.own("descent"), whitening.lengths))
    position = whitening.axes.stretched(rows.own("position"), 1 / whitening.lengths)
    rows.update(position=position, descent=gradient, offset=curvature.along(gradient, begun))
    curvature.fit(swarm, rows.column("offset"), rows.column("weight"), units["origin"])

    # Whitened, the gradients' spread is f's curvature. It is T once the target is reached.
    spreads, temperature = np.sqrt(curvature.variances), temperature / units["height"]
    least = np.maximum(temperature, np.maximum(1e-12 * np.max(spreads), 1 / _LARGEST))
    steps = 1 / np.maximum(spreads, least)
    rows.update(
        descent=_limited(curvature.stretched(-rows.own("descent"), steps)),
        offset=curvature.stretched(rows.own("position"), temperature * steps),
        narrow=1.0 * ((np.max(spreads) < _NARROW * temperature) & (swarm.particles > 10 * n)),
    )
    _median_distance(swarm, rows.column("position"), rows.column("weight"))


def _units(swarm: Generation, last: Whitening, temperature: Any, bounds: TracedBounds) -> Table:
    """Choose what keeps the sums within the range and the precision of float32.

    The "origin" is the first particle that has a direction. The "scales" are the variables'
    deviations at the last step, and the "height" is a size for f's changes over those.
    """
    n, values = swarm.dim, swarm.column("value")

    def slopes(particle: Any) -> Any:
        x, gradient = (swarm.column(name, n)[particle] for name in ("x", "gradient"))
        return tilted(x, gradient, temperature, bounds)

    def look(particle: Any, found: Any, lost: Any) -> list[Any]:
        return [particle, ~np.isfinite(values[particle] + np.sum(0 * slopes(particle)))]

    origin = repeat(swarm.particles, [lift(0, INT), True], look, lambda _, lost: lost)[0]
    scales = last.scales * np.sqrt(last.axes.diagonal(last.lengths**2))
    first = np.where(is_free(bounds), bounds.widths, 1.0) / 10
    scales = np.where((swarm.elapsed > 0) & (scales > 0) & (scales < np.inf), scales, first)
    height = np.maximum(np.max(abs(slopes(origin) * scales)), temperature)
    height = np.where((height > 0) & (height < np.inf), height, 1.0)
    return swarm.table(1).update(origin=origin, scales=scales, height=height)


def _median_distance(swarm: Generation, positions: Column, weights: Column) -> None:
    """Trace the "median" distance between distinct points, which is 1 if there are none."""
    count, pair = swarm.particles, swarm.worker
    few, rng = (count - 1.0) * count <= 2 * _PAIRS, swarm.batch.random().lasting
    gap, first = divided(pair, count)
    gap, first = (
        np.where(few, gap, rng.integer(count - 1)),
        np.where(few, first, rng.integer(count)),
    )
    second = divided(first + gap + 1, count)[1]
    squared = np.sum((positions[first] - positions[second]) ** 2)
    exists = (2.0 * pair < (count - 1.0) * count) & (weights[first] * weights[second] > 0)
    pairs = swarm.table(_PAIRS)
    pairs.update(squared=np.where(exists & (squared > 1e-12), squared, np.inf))
    squares = pairs.column("squared")

    def count_below(limit: Any) -> Any:
        def add(k: Any, total: Any) -> list[Any]:
            return [total + (squares[k] < limit).to(INT)]

        return repeat(_PAIRS, [lift(0, INT)], add)[0]

    below = swarm.table(_PAIRS).update(below=count_below(squares[pair])).column("below")
    middle, every = count_below(np.inf) >> 1, np.arange(_PAIRS)
    median = np.max(np.where(below[every] <= middle, squares[every], 0.0))
    swarm.table(1).update(median=np.where(median < np.inf, np.sqrt(median), 1.0))


def _limited(vector: Any) -> Any:
    return np.clip(vector, -_LARGEST, _LARGEST)
