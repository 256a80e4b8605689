"""Estimates a target's scales and correlations from the moves of a swarm."""

import math

import numpy as np

from swarmscope.algorithms.core.blas import one_blas_thread_for
from swarmscope.algorithms.core.metric import MOST_CORRELATED, directions_per_pass

_RIDGE = 1e-10
"""Added to second moments, so that a direction which no move explored keeps its length."""
_OUTLIER = 3.0
"""A move counts as if it were at most so many times the median length."""
_WIDEST = 2.0
"""The most that a length may be, in standard deviations of the swarm along it."""
_NEAR_BOUND, _MOST_PRESSED, _WEAKEST_COUPLING = 2.5, 3, 0.003
_SIGNIFICANT, _NEGLIGIBLE = 6.0, 0.02
"""The standard errors at which a variable is coupled, and the least sum of squared couplings."""


class MetricEstimate:
    """A square root of the target's covariance, which is refined from batches of moves.

    Each update is made in the whitened coordinates of the last, so rounding does not limit the
    ratio of the longest length to the shortest. It stays diagonal, which costs far less, until the
    moves show correlations.
    """

    def __init__(self, scales: np.ndarray, bounds: np.ndarray, correlated: bool) -> None:
        dim = len(scales)
        self._bounds, self._bounded = bounds, bool(np.isfinite(bounds).any())
        self._at_bound = np.zeros(dim, bool)
        self.scales = scales.astype(float)
        self.may_correlate = correlated and 1 < dim <= MOST_CORRELATED
        self._mixing: np.ndarray | None = None
        """The root is `scales` times this matrix, whose rows have length 1. None is diagonal."""
        self._unmixing = np.empty((0, 0))
        self._directions = np.empty((dim, 0)), np.empty(0)
        """The inverse of its transpose, and its `_principal` axes and lengths."""
        self._noise = 0.0
        """How far sampling error moves the logarithm of an eigenvalue of the correlations."""

    @classmethod
    def of_root(cls, root: np.ndarray, bounds: np.ndarray) -> "MetricEstimate":
        """The estimate whose covariance is root·rootᵀ."""
        made = cls(np.ones(len(root)), bounds, correlated=True)
        if made.may_correlate:
            made._stretch(root, noise=1e-3)
        else:
            made.scales = np.linalg.norm(root, axis=1)
        return made

    @property
    def is_diagonal(self) -> bool:
        return self._mixing is None

    def learn_from_gradients(
        self, moves: np.ndarray, changes: np.ndarray, points: np.ndarray
    ) -> float:
        """Solve Σ·G·Σ = C, where C and G are the second moments of moves and gradients' changes.

        That is exact for a normal target, wherever the particles are. Where f has no curvature, the
        spread of the swarm's `points` limits the length. Returns the largest change in the
        logarithm of a length.
        """
        with one_blas_thread_for(moves.size * moves.shape[1]):
            s, z = self._whitened(moves), self._whitened(points - points.mean(axis=0))
            y = changes * self.scales
            y = y if self._mixing is None else y @ self._mixing
            weights = np.minimum(_weights(s), _weights(y))
            s *= weights
            y *= weights
            moved, changed, widest = _rms(s), _rms(y), _WIDEST * _rms(z)
            curved, units = np.sqrt(moved / changed), (s / moved, y / changed)
            factors = _finite(np.minimum(curved, widest))
            change = float(abs(np.log(factors)).max())
            # Fewer moves leave some directions unexplored, which would seem to have no width.
            too_few = self.may_correlate and len(s) < 2 * s.shape[1]
            # The test needs scales that are about right, and cannot undo a wrong correlation.
            testable = self._mixing is None and (curved <= widest).all()
            if self.may_correlate and not (too_few or (testable and not _are_coupled(*units))):
                return change + self._correlate(s / factors, y * factors, z / factors, factors)
            if self._mixing is None:
                self.scales *= factors
            else:
                self._stretch(np.diag(factors), self._noise)
                self._drop_weak_correlations()
            return math.inf if too_few else change

    def _correlate(self, s: np.ndarray, y: np.ndarray, z: np.ndarray, factors: np.ndarray) -> float:
        """Solve for the whole matrix, from rows that are whitened and then scaled by `factors`."""
        moved, changed = s.T @ s, y.T @ y
        ridge = _RIDGE * np.eye(len(moved)) * max(moved.trace(), changed.trace()) / len(moved)
        if not 0 < ridge[0, 0] < math.inf:
            return math.inf
        root, inverse = _roots(changed + ridge)
        root /= (largest := root.max())
        middle = _roots(root @ (moved + ridge) @ root)[0]
        variances, axes = np.linalg.eigh(inverse @ middle @ inverse * largest)
        lengths = _finite(np.minimum(np.sqrt(abs(variances)), _WIDEST * _rms(z @ axes)))
        self._stretch(factors[:, None] * (axes * lengths) @ axes.T, math.sqrt(len(root) / len(s)))
        self._drop_weak_correlations()
        return float(abs(np.log(lengths)).max())

    def _drop_weak_correlations(self) -> None:
        """Become diagonal if no correlation stands out above the sampling error."""
        if not len(self._directions[1]):
            self._mixing = None

    def learn_from_moves(self, moves: np.ndarray) -> float:
        """Take on the shape of the moves' second moments, and keep the volume.

        A random walk's moves over many steps are short where the target is narrow. Returns the
        largest change in the logarithm of a length.
        """
        count, dim = moves.shape
        with one_blas_thread_for(moves.size * dim), np.errstate(all="ignore"):
            s = self._whitened(moves)
            s *= _weights(s)
            # Few moves change the estimate only by a little.
            factors = _finite(_rms(s)) ** (count / (count + 8))
            factors = _hastened(factors, math.sqrt(1 / count))
            if not self.may_correlate:
                self.scales *= factors
                return float(abs(np.log(factors)).max())
            trust = count / (count + 4 * dim)
            moments = (s / factors).T @ (s / factors)
            if not 0 < moments.trace() < math.inf:
                return math.inf
            moments = trust * dim / moments.trace() * moments + (1 - trust) * np.eye(dim)
            variances, axes = np.linalg.eigh(moments)
            lengths = _hastened(np.sqrt(variances), noise := trust * math.sqrt(dim / count))
            self._stretch(factors[:, None] * (axes * lengths) @ axes.T, noise)
            return float(abs(np.log(factors)).max() + abs(np.log(lengths)).max())

    def unexplained(self, moves: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """The moves, less the part that is a linear function of where they began.

        That part is descent. It is longest where the target is narrowest, and so would mislead.
        """
        count, dim = moves.shape
        if not self.may_correlate or count < 2 * dim + 8:
            return moves - moves.mean(axis=0)
        with one_blas_thread_for(moves.size * dim):
            weights = _weights(self._whitened(moves))
            design = np.column_stack([np.ones(count), origins - origins.mean(axis=0)]) * weights
            basis, moves = np.linalg.qr(design)[0], moves * weights
            return moves - basis @ (basis.T @ moves)

    def match_size(self, moves: np.ndarray) -> None:
        """Scale the root, so that the moves' typical whitened length is 1."""
        self.scales = self.scales * _geometric_mean(_finite(_rms(self._whitened(moves))))

    def arrays(self, length: float) -> dict[str, np.ndarray]:
        """The arrays that a `LearnedMetric` reads, for `length` times this root."""
        dim = len(self.scales)
        arrays = {"scales": self.scales * length, "coupled": np.zeros(dim)}
        if 1 < dim <= MOST_CORRELATED:
            room = dim + -dim % directions_per_pass(dim)
            arrays |= {"directions": np.zeros((room, dim)), "factors": np.ones(room)}
            arrays["passes"] = np.zeros(1)
            if self._mixing is not None:
                self._add_correlations(self._mixing, arrays)
        return {f"metric {name}": array for name, array in arrays.items()}

    def note_bounds(self, points: np.ndarray) -> None:
        """Note in which variables the swarm's `points` lie against a bound."""
        if self._bounded and self.may_correlate:
            middle = points.mean(axis=0)
            room = abs(self._bounds.T - middle).min(axis=0)
            self._at_bound = room <= _NEAR_BOUND * _rms(points - middle)

    def _add_correlations(self, mixing: np.ndarray, arrays: dict[str, np.ndarray]) -> None:
        """Fill in the directions, without correlations that are within the sampling error.

        A move is reflected at a bound only in a variable that is not coupled to others, and is
        otherwise rejected. So at a bound only a few variables, which need it most, stay coupled.
        """
        axes, lengths = self._directions
        coupled = (axes**2 @ np.log(lengths) ** 2) > _WEAKEST_COUPLING
        if (pressed := np.flatnonzero(coupled & self._at_bound)).size:
            given_others = (1 + axes[pressed] ** 2 @ (lengths**-2 - 1)) ** -0.5
            freed = (given_others > 0.3) | (given_others.argsort().argsort() >= _MOST_PRESSED)
            coupled[pressed[freed]] = False
            arrays["scales"][pressed[freed]] *= given_others[freed]
        if not coupled.any():
            return
        if not coupled.all():
            with one_blas_thread_for(len(mixing) ** 3):
                axes, lengths, _ = np.linalg.svd(mixing[coupled], full_matrices=False)
            axes, lengths = self._principal(axes, lengths)
        rank = len(lengths)
        arrays["passes"][0] = math.ceil(rank / directions_per_pass(len(mixing)))
        arrays["directions"][:rank, coupled], arrays["factors"][:rank] = axes.T, lengths
        arrays["coupled"][coupled] = 1.0

    def _principal(self, axes: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those principal axes of the correlations whose lengths are not near 1."""
        lengths = np.maximum(lengths, 1e-14)
        kept = abs(np.log(lengths)) > 0.05 + min(self._noise, 0.3)
        return axes[:, kept], lengths[kept]

    def _whitened(self, moves: np.ndarray) -> np.ndarray:
        moves = moves / self.scales
        return moves if self._mixing is None else moves @ self._unmixing

    def _stretch(self, change: np.ndarray, noise: float) -> None:
        """Multiply the root by `change`, unless the product is singular."""
        mixing = change if self._mixing is None else self._mixing @ change
        norms = np.sqrt(np.einsum("ij,ij->i", mixing, mixing))
        mixing = mixing / norms[:, None]
        if not np.isfinite(mixing).all():
            return
        axes, lengths, turn = np.linalg.svd(mixing)
        if lengths[-1] > 0:
            self.scales, self._mixing, self._noise = self.scales * norms, mixing, noise
            self._unmixing = (axes / lengths) @ turn
            self._directions = self._principal(axes, lengths)


def _are_coupled(moves: np.ndarray, changes: np.ndarray) -> bool:
    """Whether the gradient in one variable changes with the moves in others, beyond chance.

    Every column has a mean square of 1. Each change is regressed on its own variable's move, and
    the rest on the other moves. A Hessian is symmetric, so the products of opposite coefficients
    add up to the squares of the true ones, and their errors cancel.
    """
    count, dim = moves.shape
    own = np.einsum("ij,ij->j", moves, changes) / count
    others, rest = moves.T @ (changes - own * moves) / count, np.maximum(1 - own**2, 0)
    squares = abs(np.einsum("ij,ji->j", others, others))
    share = min(_SIGNIFICANT * math.sqrt(dim) / count, 0.25)
    return not squares[~(squares < share * np.sqrt(rest * rest.mean()))].sum() < _NEGLIGIBLE


def _rms(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))


def _geometric_mean(values: np.ndarray) -> float:
    return math.exp(np.log(values).sum() / len(values))


def _hastened(factors: np.ndarray, noise: float) -> np.ndarray:
    """The factors with a product of 1, and with those that stand out above the `noise` squared.

    Where a walk has gone much further than elsewhere, it has not yet felt the target's width.
    """
    factors = factors / _geometric_mean(factors)
    factors = np.where(
        np.log(factors) > 0.15 + 1.5 * noise, factors * np.minimum(factors, 2), factors
    )
    return factors / _geometric_mean(factors)


def _finite(factors: np.ndarray) -> np.ndarray:
    """The factors, with 1 in place of any that is 0, infinite or NaN."""
    return np.where((factors > 1e-150) & (factors < 1e150), factors, 1.0)


def _weights(rows: np.ndarray) -> np.ndarray:
    """A column of factors, at most 1, which shorten the rows that are far longer than most."""
    lengths = abs(rows).max(axis=1)
    middle = np.partition(lengths, len(rows) // 2)[len(rows) // 2]
    return np.fmin(_OUTLIER * (middle or math.inf) / lengths, 1.0)[:, None]


def _roots(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The square root of a symmetric positive definite matrix, and its inverse."""
    values, axes = np.linalg.eigh(matrix)
    roots = np.sqrt(np.maximum(values, 1e-15 * values[-1]))
    return (axes * roots) @ axes.T, (axes / roots) @ axes.T
