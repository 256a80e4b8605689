"""Where the particles begin."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.spaces import Space

_REJECTION_ROUNDS, _MOST_REJECTION_ROUNDS = 12, 40


@dataclass(frozen=True)
class Normal:
    """A start with independent normal coordinates, truncated to the bounds.

    Parameters
    ----------
    mean : float or sequence of float, default 0
        One mean for all the variables, or one for each.
    std : float or sequence of float, default 1
        The standard deviations, likewise. 0 starts a variable at its mean.
    """

    mean: Any = 0.0
    std: Any = 1.0

    def __post_init__(self) -> None:
        for name in ("mean", "std"):
            values = finite_array(getattr(self, name), f"Normal's {name}")
            if values.ndim > 1 or (name == "std" and (values < 0).any()):
                raise SwarmscopeError(
                    f"Normal's {name} is {getattr(self, name)!r}. Give one number, or one for each "
                    "variable, and no std below 0."
                )
            object.__setattr__(self, name, tuple(values.tolist()) if values.ndim else float(values))


def frozen(start: Any) -> Any:
    """Copy a user's `start`, so that later changes to their array or list do not affect it."""
    if isinstance(start, np.ndarray) and start.flags.writeable:
        start = start.copy()
        start.flags.writeable = False
    return copy.deepcopy(start) if isinstance(start, list | dict) else start


def finite_array(value: Any, name: str) -> np.ndarray:
    """Return `value` as a float array, or raise an error about `name` unless it is all finite."""
    try:
        values = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise SwarmscopeError(f"{name} is {value!r:.80}. Give numbers.") from None
    if not values.size or not np.isfinite(values).all():
        raise SwarmscopeError(f"{name} is empty, NaN or infinite. Give finite numbers.")
    return values


class Start:
    """The initial distribution of the free variables, from a user's `start`, which it checks."""

    def __init__(self, start: Any, space: Space, variables: tuple[str, ...]) -> None:
        if space.discrete and isinstance(start, Normal):
            raise SwarmscopeError(f"A start in {space} cannot be Normal. Give a point, or none.")
        self._space, bounds = space.reduced, space.bounds
        low, high = bounds.T
        free = low < high
        self._bounds = self._space.bounds
        self._uniform = np.zeros(len(self._bounds), bool)
        self.points: np.ndarray | None = None
        """A row for each particle, if they were given one by one."""
        mean, std = np.clip(0.0, low, high), np.ones(len(bounds))
        start = as_numbers(start, space, variables)
        if start is None:
            mean = space.coordinates(mean)
            self._uniform = np.isfinite(self._bounds).all(axis=1)
        elif isinstance(start, Normal):
            mean, std = (_per_variable(part, len(bounds)) for part in (start.mean, start.std))
            _check_inside(np.where(free & (std == 0), mean, low)[None], bounds, variables)
            if space.declared:
                # A deviation keeps its size at the mean, or at the bound nearest to that.
                near = np.clip(mean, low, high)
                slopes = space.slopes(near)
                mean, std = space.coordinates(near) + (mean - near) * slopes, std * slopes
        else:
            points = np.atleast_2d(finite_array(start, "start"))
            if points.ndim > 2 or points.shape[1] != len(bounds):
                raise SwarmscopeError(
                    f"start has the shape {np.shape(start)}. Give one point, of shape "
                    f"({len(bounds)},), or one for each particle: (particles, {len(bounds)})."
                )
            space.check(points, "The start")
            _check_inside(points, bounds, variables)
            points = space.coordinates(points)
            mean, std = points.mean(axis=0), (points - points[0]).std(axis=0)
            if np.ndim(start) == 2:
                self.points = points if free.all() else points[:, free]
        self._mean, self._std = mean[free], std[free]

    @property
    def box(self) -> np.ndarray:
        """A (k, 2) box that holds nearly all the particles. It has no width around one point."""
        low, high = self._bounds.T
        middle = np.clip(self._mean, low, high)
        box = np.clip([middle - 3.5 * self._std, middle + 3.5 * self._std], low, high).T
        return np.where(self._uniform[:, None], self._bounds, box)

    @property
    def mean_std(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation before truncation. A uniform one has std = inf."""
        return self._mean, np.where(self._uniform, np.inf, self._std)

    def draw(self, rng: np.random.Generator, first: int, count: int) -> np.ndarray:
        """The starts of `count` particles, from particle number `first`."""
        if self.points is not None:
            return self.points[first : first + count]
        if self._uniform.all():
            return self._space.draw(rng, count)
        shape = (count, len(self._bounds))
        low, high = np.where(self._uniform, self._bounds.T, 0.0)
        points = self._restricted_normal(rng, shape)
        if self._uniform.any():
            points = np.where(self._uniform, rng.uniform(low, high, shape), points)
        return points

    def _restricted_normal(self, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        """Draw from the truncated normal: by rejection, or by inversion if that keeps failing."""
        low, high = self._bounds.T
        points = self._mean + self._std * rng.standard_normal(shape)
        rows, axes = np.nonzero(((points < low) | (points > high)) & ~self._uniform)
        for turn in range(_MOST_REJECTION_ROUNDS):
            # A few more rounds for the last few draws cost far less than importing SciPy.
            if not len(axes) or (turn >= _REJECTION_ROUNDS and len(axes) > points.size / 64):
                break
            drawn = self._mean[axes] + self._std[axes] * rng.standard_normal(len(axes))
            points[rows, axes] = drawn
            outside = (drawn < low[axes]) | (drawn > high[axes])
            rows, axes = rows[outside], axes[outside]
        if len(axes):
            from scipy.special import log_ndtr, ndtri_exp

            # The inverse distribution function, mirrored so that it works in the lower tail.
            side = np.where(low[axes] > self._mean[axes], -self._std[axes], self._std[axes])
            ends = log_ndtr((self._bounds[axes].T - self._mean[axes]) / side)
            share = rng.random(len(axes))
            level = np.logaddexp(ends[0] + np.log1p(-share), ends[1] + np.log(share))
            drawn = self._mean[axes] + side * ndtri_exp(level)
            points[rows, axes] = np.clip(drawn, low[axes], high[axes])
        return points


def as_numbers(points: Any, space: Space, variables: tuple[str, ...]) -> Any:
    """Convert points that are dicts by name, or hold the options of choices, to numbers."""
    if isinstance(points, Mapping):
        if {*points} != {*variables}:
            raise SwarmscopeError(f"A point must name {', '.join(variables):.200}, and no others.")
        points = [points[name] for name in variables]
    elif not (isinstance(points, list | tuple) and points):
        return points
    elif isinstance(points[0], Mapping):
        return [as_numbers(each, space, variables) for each in points]
    elif not (len(points) == len(variables) and any(isinstance(e, str) for e in points)):
        return points
    choices = {} if space.discrete else space.choices
    return [
        choices[k].number_of(entry, variables[k]) if k in choices else entry
        for k, entry in enumerate(points)
    ]


def _per_variable(values: Any, dim: int) -> np.ndarray:
    if np.size(values) not in (1, dim):
        raise SwarmscopeError(
            f"The start has {np.size(values)} coordinates and the function has {dim}. "
            "Give one number, or one for each variable."
        )
    return np.resize(values, dim)


def _check_inside(points: np.ndarray, bounds: np.ndarray, variables: tuple[str, ...]) -> None:
    outside = np.argwhere((points < bounds[:, 0]) | (points > bounds[:, 1]))
    if len(outside):
        row, axis = outside[0]
        low, high = bounds[axis]
        raise SwarmscopeError(
            f"The start has {variables[axis]} = {points[row, axis]:.10g}, outside the bounds "
            f"[{low:.10g}, {high:.10g}]. Move it inside, or widen the bounds."
        )
