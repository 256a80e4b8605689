"""A study's algorithms, alone or as sweeps over their settings."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from swarmscope.algorithms import Algorithm
from swarmscope.errors import SwarmscopeError
from swarmscope.studies.labels import distinct, is_many, labelled, listed

_MOST_SETTINGS = 10_000


class Sweep(list[Algorithm]):
    """One algorithm under several settings. A study compares them, and can pick the best."""


@dataclass(frozen=True, eq=False)
class Contender:
    label: str
    method: str
    """The label that the members of a sweep share."""
    algorithm: Algorithm
    swept: dict[str, Any]
    """The settings in which it differs from others of its sweep."""


def sweep(algorithm: Algorithm, /, **lists: Any) -> Sweep:
    """The algorithm with every combination of these settings. The last one varies fastest."""
    _check(algorithm)
    values = {name: listed(each, name) for name, each in lists.items()}
    if (count := math.prod(map(len, values.values()))) > _MOST_SETTINGS:
        raise SwarmscopeError(
            f"The sweep has {count:,} combinations. Shorten its lists to give {_MOST_SETTINGS:,}."
        )
    grid = itertools.product(*values.values())
    return Sweep(replace(algorithm, **dict(zip(values, row, strict=True))) for row in grid)


def contenders(algorithms: Any) -> tuple[Contender, ...]:
    entries = labelled([algorithms] if isinstance(algorithms, Sweep) else algorithms, "algorithms")
    groups = [group for label, entry in entries for group in _groups(label, entry)]
    methods = distinct(label or _shared_label(members) for label, members in groups)
    found = [
        Contender("", method, member, {name: getattr(member, name) for name in swept})
        for method, (_, members) in zip(methods, groups, strict=True)
        for swept in [_varying(members)]
        for member in members
    ]
    labels = distinct(
        ", ".join([each.method, *itertools.starmap(_described, each.swept.items())])
        for each in found
    )
    return tuple(replace(each, label=label) for each, label in zip(found, labels, strict=True))


def _groups(label: str | None, entry: Any) -> Iterator[tuple[str | None, list[Algorithm]]]:
    members = listed(entry, label or "A list in algorithms")
    if label is None and any(map(is_many, members)):
        for member in members:
            yield from _groups(None, member)
        return
    for member in members:
        _check(member)
    if len({type(member) for member in members}) == 1:
        yield label, members
    elif label is None:
        yield from ((None, [member]) for member in members)
    else:
        raise SwarmscopeError(f"{label} has different algorithms. Give each its own label.")


def _check(algorithm: Any) -> None:
    if isinstance(algorithm, type) and issubclass(algorithm, Algorithm):
        raise SwarmscopeError(f"{algorithm.__name__} is a class. Write {algorithm.__name__}().")
    if not isinstance(algorithm, Algorithm):
        raise SwarmscopeError(f"An algorithm is {algorithm!r:.80}. Give one, such as MALA().")


def _varying(members: list[Algorithm]) -> list[str]:
    return [name for name in members[0].settings() if len({getattr(m, name) for m in members}) > 1]


def _shared_label(members: list[Algorithm]) -> str:
    first, swept = members[0], _varying(members)
    given = [
        _described(name, getattr(first, name))
        for name, declared in first.settings().items()
        if name not in swept and getattr(first, name) != declared.default
    ]
    return ", ".join([first.title, *given])


def _described(name: str, value: Any) -> str:
    name = name.replace("_", " ")
    if isinstance(value, bool):
        return name if value else f"no {name}"
    if value is None:
        return f"default {name}"
    return f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
