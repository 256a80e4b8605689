"""The swarm as an algorithm's host code sees it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection

import numpy as np

_MOST_SORTED = 4096


class Census(ABC):
    """NumPy access to the whole swarm between two steps, as `Algorithm.regroup` receives it.

    Attributes
    ----------
    dim : int
        The number of free variables.
    family : str
        The problem's `Problem.family`.
    sign : float
        -1 if the problem is maximised, else 1. The user's f is `sign` times a particle's value.
    shown : int
        The number of particles in a frame's sample.
    rng : numpy.random.Generator
        Random numbers, for `regroup` alone: using them for a frame would change the run.
    step : int
        The number of steps taken.
    elapsed : int
        The steps since the start, or since f last changed.
    age : int
        The steps since the start, or since f or the settings last changed.
    names : collection of str
        The fields that `read` takes.
    finished : bool
        Whether the algorithm has used its `Algorithm.most_evaluations`.
    """

    dim: int
    family: str
    sign: float
    shown: int
    rng: np.random.Generator
    step: int
    elapsed: int
    age: int
    names: Collection[str]
    finished: bool

    @abstractmethod
    def read(self, name: str, count: int | None = None) -> np.ndarray:
        """Copy one field of the particles to the host.

        Parameters
        ----------
        name : str
            "x", "value", "best", "gradient" if it needs one, or a key of `Algorithm.memory`.
        count : int, optional
            Read only the first `count` particles.

        Returns
        -------
        numpy.ndarray
            A number or a row for each particle.
        """

    @abstractmethod
    def points(self, particles: np.ndarray) -> np.ndarray:
        """Return the `x` of the particles with these indices."""

    @abstractmethod
    def earlier(self, particles: np.ndarray) -> np.ndarray:
        """Return the `x` that the particles with these indices had before the last step."""

    @abstractmethod
    def table(self, name: str) -> np.ndarray:
        """Copy a column of the tables that a `RefittedAlgorithm` keeps on the device."""

    @abstractmethod
    def offer(self, **arrays: np.ndarray) -> None:
        """Copy arrays to the device, where the next steps read them with `f.lookup`.

        Parameters
        ----------
        **arrays : numpy.ndarray
            Each is flattened. `f.lookup(name, index)` gives its elements.
        """

    def show_elite(self, points: Callable[[], np.ndarray]) -> None:  # noqa: B027
        """Name the points that `regroup` learns from. `points` is called only to draw them."""

    def ranking(self, values: np.ndarray, count: int | None = None) -> np.ndarray:
        """Return the indices of all values or the `count` lowest, in order, with ties shuffled."""
        return ranking(values, count, self.rng)


def ranking(values: np.ndarray, count: int | None, rng: np.random.Generator) -> np.ndarray:
    """The indices of all the values or the `count` lowest, in order, with ties shuffled."""
    if count and len(values) > max(count, _MOST_SORTED):
        shuffled = np.flatnonzero(~(values > np.partition(values, count - 1)[count - 1]))
        rng.shuffle(shuffled)
    else:
        shuffled = rng.permutation(len(values))
    return shuffled[values[shuffled].argsort()[:count]]
