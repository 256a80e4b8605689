"""The principal axes of a vector that each particle has, followed from step to step in kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from swarmscope.algorithms.core.blas import one_blas_thread_for
from swarmscope.algorithms.core.metric import MOST_CORRELATED
from swarmscope.algorithms.core.peers import BatchIndex
from swarmscope.algorithms.core.refitting import Generation, HostStage, HostView
from swarmscope.algorithms.core.tables import Column, Table, product
from swarmscope.graph import node as nodes
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT, REAL
from swarmscope.graph.tracer import Tracer, lift

MOST_ROTATED = 16
"""One worker finds the axes of so many variables. For more, the host's LAPACK is quicker."""
_MOST_SWEEPS, _SMALL_CORRELATION = 12, 0.01
"""A sweep of rotations about squares the correlations that are left."""
_MOMENTS, _FOUND = ("sums", "squares", "count"), ("variances", "axes")


class PrincipalAxes:
    """The axes of a covariance matrix and the variances along them, as traced values.

    Each covariance is taken along the last step's axes. It is then nearly diagonal, so rounding
    does not hide a small variance beside a large one. With many variables, or fewer than two
    particles for each, the axes stay those of the variables.
    """

    def __init__(self, name: str, dim: int, batch: BatchIndex, particles: Any) -> None:
        self._name, self._dim, self._batch = name, dim, batch
        self._each: Any = Tracer(nodes.iota(dim))
        self._has_axes = 1 < dim <= MOST_CORRELATED
        self.turned = 2 * dim <= particles if self._has_axes else lift(False)
        """Whether the axes may differ from the variables'."""

    @property
    def variances(self) -> Any:
        if self._has_axes:
            return self._read("variances", self._dim, self._each)
        sums, squares, count = (self._column(part)[self._each] for part in _MOMENTS)
        return abs(_covariance(squares, sums, sums, count))

    def along(self, vector: Any, wanted: Any = True) -> Any:
        """A vector's coordinates along the axes. Unless they are `wanted`, it is left as it is."""
        return self._product(lambda r: self._axes(self._each, r), vector, wanted)

    def combined(self, coordinates: Any) -> Any:
        """The vector that has these coordinates."""
        return self._product(lambda k: self._axes(k, self._each), coordinates)

    def stretched(self, vector: Any, factors: Any) -> Any:
        """The vector, with its part along each axis multiplied by a factor."""
        return self.combined(factors * self.along(vector))

    def diagonal(self, variances: Any) -> Any:
        """The variables' own variances, given those along the axes."""
        return self._product(lambda k: self._axes(k, self._each) ** 2, variances)

    def fit(self, swarm: Generation, vectors: Column, weights: Column, origin: Any) -> None:
        """Add the stages that find the axes.

        The `vectors` are `along` the old axes, unless `swarm.elapsed` is 0. Their `weights` are 0
        or 1, and that of the particle `origin` is 1.
        """

        def terms(row: Any, particle: Any, _: Any) -> dict[str, Any]:
            own, weight = vectors[particle, row] - vectors[origin, row], weights[particle]
            other = vectors[particle] - vectors[origin] if self._has_axes else own
            moments = weight * own, weight * own * other, weight
            return {f"{self._name} {part}": m for part, m in zip(_MOMENTS, moments, strict=True)}

        moments = swarm.totals(n := self._dim, 1, terms)
        if n > MOST_ROTATED and self._has_axes:
            table = swarm.table(n * n, **{f"{self._name} {part}": 0.0 for part in _FOUND})
            swarm.stages.append(HostStage(table, self._found_on_host))
        elif self._has_axes:
            self._rotate(swarm, moments)

    def _rotate(self, swarm: Generation, moments: Table) -> None:
        n, (sums, squares, count) = self._dim, map(moments.column, moments.fields)
        i, j = divmod(np.arange(n * n), n)
        matrix = _covariance(squares[i, j], sums[i], sums[j], count[0])
        table = swarm.table(1, **{f"{self._name} axes": np.zeros(n * n)})
        old = np.where(swarm.elapsed > 0, table.own(f"{self._name} axes"), np.eye(n).ravel())
        matrix, axes = _jacobi(matrix, _orthonormal(old, n), n, self.turned)
        found = abs(matrix[self._each * (n + 1)]), axes
        table.update(**{f"{self._name} {p}": new for p, new in zip(_FOUND, found, strict=True)})

    def _found_on_host(self, host: HostView) -> dict[str, np.ndarray]:
        sums, squares, count = (
            host.read(f"{self._name} {part}").astype(float) for part in _MOMENTS
        )
        matrix = np.nan_to_num(_covariance(squares, sums[:, None], sums, count[0]))
        n, axes = self._dim, np.eye(self._dim)
        if 2 * n > host.particles:
            return {f"{self._name} variances": abs(matrix.diagonal())}
        with one_blas_thread_for(n**3):
            if host.elapsed:
                axes = host.read(f"{self._name} axes").reshape(n, n).astype(float)
                axes = 1.5 * axes - axes @ axes.T @ axes / 2
            variances, turn = np.linalg.eigh(matrix)
            found = abs(variances), (turn.T @ axes).ravel()
        return {f"{self._name} {part}": new for part, new in zip(_FOUND, found, strict=True)}

    def _product(self, column: Callable[[Any], Any], vector: Any, wanted: Any = True) -> Any:
        if not self._has_axes:
            return vector
        return np.where(wanted := self.turned & wanted, product(column, vector, wanted), vector)

    def _axes(self, axis: Any, variable: Any) -> Any:
        return self._read("axes", self._dim**2, axis * self._dim + variable)

    def _read(self, part: str, length: int, index: Any) -> Any:
        """Elements of an array, which one worker holds in its row, or the host writes in rows."""
        if self._dim > MOST_ROTATED:
            return self._column(part)[index]
        return self._column(part, length)[0, index]

    def _column(self, part: str, length: int = 0) -> Column:
        return Column(nodes.field(f"{self._name} {part}", REAL, length), self._batch)


def _covariance(products: Any, first: Any, second: Any, count: Any) -> Any:
    count = np.maximum(count, 1.0)
    return products / count - (first / count) * (second / count)


def _orthonormal(axes: Any, n: int) -> Any:
    """The flat matrix after Gram–Schmidt on its rows, so that rounding does not add up."""
    each: Any = Tracer(nodes.iota(n))

    def correct(k: Any, axes: Any) -> list[Any]:
        def subtract(j: Any, row: Any) -> list[Any]:
            return [row - np.sum(row * axes[j * n + each]) * axes[j * n + each]]

        [row] = repeat(k, [axes[k * n + each]], subtract)
        axes[k * n + each] = row / np.sqrt(np.sum(row**2))
        return [axes]

    return repeat(n, [axes], correct)[0]


def _jacobi(matrix: Any, axes: Any, n: int, wanted: Any) -> list[Any]:
    """Diagonalise a flat symmetric matrix by Jacobi's rotations, which turn `axes` too."""
    each: Any = Tracer(nodes.iota(n))
    firsts, seconds = (lift(places, INT) for places in np.triu_indices(n, 1))

    def rotate(pair: Any, a: Any, axes: Any, again: Any) -> list[Any]:
        p, q = firsts[pair], seconds[pair]
        pp, qq, pq = a[p * n + p], a[q * n + q], a[p * n + q]
        angle = (qq - pp) / (2 * pq)
        tangent = np.where(angle < 0, -1.0, 1.0) / (abs(angle) + np.sqrt(1 + angle**2))
        tangent = np.where(tangent == tangent, tangent, 0.0)
        cosine = 1 / np.sqrt(1 + tangent**2)

        def turned(rows: Any) -> tuple[Any, Any]:
            first, second = rows[p * n + each], rows[q * n + each]
            return cosine * (first - tangent * second), cosine * (second + tangent * first)

        first, second = turned(a)
        first = np.select([each == p, each == q], [pp - tangent * pq, 0.0], first)
        second = np.select([each == q, each == p], [qq + tangent * pq, 0.0], second)
        a[p * n + each], a[q * n + each] = first, second
        a[each * n + p], a[each * n + q] = first, second
        axes[p * n + each], axes[q * n + each] = turned(axes)
        large = abs(pq) > _SMALL_CORRELATION * np.sqrt(abs(pp)) * np.sqrt(abs(qq))
        return [a, axes, again | large]

    def sweep(_: Any, a: Any, axes: Any, again: Any) -> list[Any]:
        return repeat(n * (n - 1) // 2, [a, axes, False], rotate)

    return repeat(_MOST_SWEEPS, [matrix, axes, wanted], sweep, lambda *state: state[2])[:2]
