"""Numbers that say how far they can be trusted."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from swarmscope.algorithms import Setting
from swarmscope.errors import SwarmscopeError

Kind = Literal["exact", "bound", "estimate"]


@dataclass(frozen=True)
class Claim:
    """An exact value is the quantity itself, to the accuracy of a converged numerical method."""

    label: str
    kind: Kind
    value: float | None
    note: str
    """What the value rests on, or why there is none."""


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    kind: Kind
    quantity: Literal["kl", "tv"]
    values: np.ndarray
    """Infinite where the curve says nothing."""


def number(name: str, value: Any, **limits: Any) -> Any:
    """A required argument, within the limits that `Setting` knows."""
    if value is None:
        raise SwarmscopeError(f"{name} is None. Give a number.")
    return Setting(**limits).checked(name, value)


def chance(name: str, value: Any) -> float:
    if not 0 < number(name, value) < 1:
        raise SwarmscopeError(f"{name} is {value!r}. Give a number between 0 and 1, such as 0.99.")
    return float(value)


def frozen(values: np.ndarray) -> np.ndarray:
    """Results are shared between callers, so none may change them."""
    values.flags.writeable = False
    return values
