"""Values, fields and columns of a history that are computed when they are first read."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from swarmscope.backends.backend import Later
from swarmscope.runs.reducer import SwarmStats

_BATCH_NUMBERS = 2**16
_T = TypeVar("_T")


class Lazy(Generic[_T]):
    """A value that is computed when it is first read, or pickled. Its inputs are then freed."""

    def __init__(self, work: Callable[[], _T] | _T) -> None:
        self._state = work
        self._working = threading.Lock()

    @property
    def value(self) -> _T:
        if not callable(state := self._state):
            return state
        # A second thread waits for the first one's answer.
        with self._working:
            if callable(state := self._state):
                state = self._state = state()
            return state

    @property
    def computed(self) -> bool:
        return not callable(self._state)

    def __getstate__(self) -> dict[str, Any]:
        return {"_state": self.value}


class LazyField(Generic[_T]):
    """A dataclass's field that may be given a `Lazy`, or a function, in place of its value."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, record: Any, value: Lazy[_T] | Callable[[], _T] | _T) -> None:
        vars(record)[self._name] = value if isinstance(value, Lazy) else Lazy(value)

    def __get__(self, record: Any, owner: Any = None) -> _T:
        if record is None:
            # A dataclass then takes the field to have no default.
            raise AttributeError(self._name)
        return vars(record)[self._name].value


class LazyStats(Lazy[dict[str, float]]):
    """Named statistics that are computed when one is first read."""

    def __init__(self, work: Callable[[], dict[str, float]] | None = None) -> None:
        super().__init__(work or {})

    def get(self, name: str) -> float | None:
        return self.value.get(name)


UNCHECKED = LazyStats()


class RowBatches:
    """Gathers the copies of a swarm at a history's rows, which are quicker to measure together.

    `measure(swarms, totals, *conditions)` takes them as a (rows, particles, variables) array,
    with the `SwarmStats` of each, and gives each row's statistics.
    """

    def __init__(self, measure: Callable[..., list[dict[str, Any]]]) -> None:
        self._measure = measure
        self._conditions: tuple[Any, ...] | None = None
        self._copies: list[tuple[Later, Lazy[SwarmStats]]] = []
        self._found: Lazy[list[dict[str, Any]]] = Lazy([])

    def add(self, read: Later, size: int, now: Lazy[SwarmStats], *conditions: Any) -> LazyStats:
        """The statistics of a copy of `size` numbers. Reading them measures its whole batch."""
        if conditions != self._conditions or len(self._copies) * size >= _BATCH_NUMBERS:
            self._copies, self._conditions = [], conditions
            self._found = Lazy(partial(_measured, self._measure, self._copies, conditions))
        found, row = self._found, len(self._copies)
        self._copies.append((read, now))
        return LazyStats(lambda: found.value[row])

    def close(self) -> None:
        """End the batch, before its rows may be read."""
        self._conditions, self._copies, self._found = None, [], Lazy([])


def _measured(
    measure: Callable[..., _T], copies: list[tuple[Later, Lazy[SwarmStats]]], conditions: Any
) -> _T:
    swarms, totals = np.array([read() for read, _ in copies]), [now.value for _, now in copies]
    return measure(swarms, totals, *conditions)


class LazyColumns(Mapping[str, np.ndarray]):
    """A history's columns, with those of a `LazyStats` for each row. Empty ones are left out."""

    def __init__(
        self, plain: Mapping[str, np.ndarray], checks: Sequence[LazyStats], names: Sequence[str]
    ) -> None:
        self._plain, self._checks, self._names = plain, checks, names

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._names:
            return self._plain[name]
        column = np.array([each.get(name) for each in self._checks], float)
        if np.isnan(column).all():
            raise KeyError(name)
        return column

    def __iter__(self) -> Iterator[str]:
        names = dict.fromkeys([*self._plain, *self._names])
        return (name for name in names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
