"""The linear map A with which a sampler preconditions its moves, as a kernel applies it.

A sampler moves in whitened coordinates z, where x = A·z. The map is A = D·(I + U·(Λ − I)·Uᵀ): a
scale for each variable in D, and a factor in Λ along each of a few orthonormal directions U. The
number of directions is known only at run time, so a target without correlations pays for none.
"""

from typing import Any

import numpy as np

from swarmscope.algorithms.core.objective import Objective
from swarmscope.graph.loops import repeat

MOST_CORRELATED = 300
"""Above so many variables, a metric has scales and no directions."""
METRIC_LEGEND = "A is the metric, which warm-up fits to the target's shape."
"""For the update rules."""


class Metric:
    """The identity map, which the textbook samplers use."""

    def __init__(self, f: Objective) -> None:
        self._f = f

    def shift(self, z: Any) -> Any:
        """A·z: the change in x that a whitened move makes."""
        return z

    def whitened(self, shift: Any) -> Any:
        """A⁻¹·shift: the whitened move that makes this change in x."""
        return shift

    def gradient(self, gradient: Any) -> Any:
        """Aᵀ·gradient: the gradient with respect to z."""
        return gradient

    def reflect(self, x: Any) -> Any:
        """Mirror a proposal at the bounds, in those variables for which that keeps it symmetric."""
        return self._f.reflect(x)

    def gradient_clip(self, step_size: Any) -> Any:
        """`TracedBounds.gradient_clip`, for a whitened gradient."""
        return self._f.bounds.gradient_clip(step_size)


class LearnedMetric(Metric):
    """The map whose arrays the host has offered, from `MetricEstimate.arrays`."""

    def __init__(self, f: Objective) -> None:
        super().__init__(f)
        self._scales = f.lookup("metric scales", f.axes)

    def shift(self, z: Any) -> Any:
        return self._scales * self._stretched(z)

    def whitened(self, shift: Any) -> Any:
        return self._stretched(shift / self._scales, inverse=True)

    def gradient(self, gradient: Any) -> Any:
        return self._stretched(self._scales * gradient)

    def reflect(self, x: Any) -> Any:
        # A variable that is correlated with others is left outside, and the move is rejected.
        f = self._f
        if (mirrored := f.reflect(x)) is x:
            return x
        return np.where(f.lookup("metric coupled", f.axes) > 0, x, mirrored)

    def gradient_clip(self, step_size: Any) -> Any:
        return super().gradient_clip(step_size) / self._scales

    def _stretched(self, vector: Any, inverse: bool = False) -> Any:
        f = self._f
        if not 1 < f.dim <= MOST_CORRELATED:
            return vector

        size = directions_per_pass(f.dim)

        def along(group: Any, vector: Any) -> list[Any]:
            stretched = vector
            for k in (group * size + offset for offset in range(size)):
                direction = f.lookup("metric directions", k * f.dim + f.axes)
                factor = f.lookup("metric factors", k)
                change = (1 / factor if inverse else factor) - 1
                stretched = stretched + change * np.sum(direction * vector) * direction
            return [stretched]

        return repeat(f.lookup("metric passes", 0), [vector], along)[0]


def directions_per_pass(dim: int) -> int:
    """How many directions a kernel applies at once. Their sums then do not wait for each other."""
    return 1 if dim < 8 else 4
