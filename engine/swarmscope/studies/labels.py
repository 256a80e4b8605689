"""Reading a user's one-or-many arguments, and keeping labels apart."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from swarmscope.errors import SwarmscopeError


def is_many(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def listed(given: Any, name: str) -> list[Any]:
    items = list(given) if is_many(given) else [given]
    if not items:
        raise SwarmscopeError(f"{name} is empty. Give at least one.")
    return items


def labelled(given: Any, name: str) -> list[tuple[str | None, Any]]:
    """The items with their labels, which only a mapping has."""
    if not isinstance(given, Mapping):
        return [(None, item) for item in listed(given, name)]
    for label in listed(given.keys(), name):
        if not isinstance(label, str) or not label.strip():
            raise SwarmscopeError(f"{name} has the label {label!r:.80}. Give some text.")
    return list(given.items())


def distinct(labels: Iterable[str]) -> list[str]:
    """The first of its name keeps it, and the others get a number."""
    labels = list(labels)
    taken, latest, found = set(labels), Counter[str](), []
    for label in labels:
        latest[label] += 1
        while latest[label] > 1 and f"{label} #{latest[label]}" in taken:
            latest[label] += 1
        found.append(f"{label} #{latest[label]}" if latest[label] > 1 else label)
    return found
