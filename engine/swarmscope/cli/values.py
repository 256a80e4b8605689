"""The values of single options, read from their text."""

import math
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any

import swarmscope as ss
from swarmscope.errors import SwarmscopeError

_LARGEST_WHOLE = 2**64
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def number(text: str) -> float:
    """A number such as -1e3 or inf, or a multiple of pi."""
    factor, pi, rest = text.strip().replace("−", "-").replace("π", "pi").partition("pi")
    if pi and factor in ("", "+", "-"):
        factor += "1"
    try:
        value = float(factor.removesuffix("*") if pi else factor) * (math.pi if pi else 1)
    except ValueError:
        value = math.nan
    if rest or math.isnan(value):
        raise SwarmscopeError(f"{text!r} is not a number. Write it as 0.5, -1e3 or 2pi.")
    return value


def whole(text: str) -> int:
    """A whole number such as 100000 or 1e5, read exactly, since a seed has 64 bits."""
    try:
        value = Decimal(text)
        if 0 <= value <= _LARGEST_WHOLE and value == value.to_integral_value():
            return int(value)
    except InvalidOperation:
        pass
    raise SwarmscopeError(
        f"{text!r} is not a whole number from 0 to 2^64. Write it as 100000 or 1e5."
    )


def truth(text: str) -> bool:
    word = text.strip().lower()
    if word not in _TRUE + _FALSE:
        raise SwarmscopeError(f"{text!r} is neither true nor false. Write one of those.")
    return word in _TRUE


def names(text: str) -> list[str]:
    listed = [name.strip() for name in text.split(",")]
    if not all(listed) or len(set(listed)) < len(listed):
        raise SwarmscopeError(f"{text!r} is not a list of different names. Write it as w,b.")
    return listed


def assignment(text: str) -> tuple[str, float]:
    name, value = _sides(text)
    return name, number(value)


def start(text: str) -> list[float] | ss.Normal:
    """A point's coordinates, or `normal:MEAN,STD`."""
    spec = text.strip().lower()
    if not spec.startswith("normal"):
        return [number(part) for part in spec.strip("()[]").split(",")]
    moments = (spec.removeprefix("normal").strip(":() ") or "0,1").split(",")
    if len(moments) != 2:
        raise SwarmscopeError(f"{text!r} needs a mean and a standard deviation, as in normal:0,1.")
    return ss.Normal(number(moments[0]), number(moments[1]))


def algorithm(text: str) -> ss.Algorithm:
    """`name` or `name:setting=value,...`, checked against the algorithm's declared settings."""
    name, _, listed = text.partition(":")
    known = {kind.__name__.lower(): kind for kind in ss.ALGORITHMS.values()} | ss.ALGORITHMS
    kind = known.get(name.strip().lower())
    if kind is None:
        raise SwarmscopeError(
            f"There is no algorithm {name!r}. Choose from {', '.join(ss.ALGORITHMS)}."
        )
    declared = kind.settings()
    readers: dict[type, Callable[[str], Any]] = {int: whole, float: number, bool: truth}
    given: dict[str, Any] = {}
    for key, value in map(_sides, listed.split(",") if listed else ()):
        key = key.replace("-", "_")
        if key not in declared:
            raise SwarmscopeError(f"{name} has no setting {key!r}. It has {', '.join(declared)}.")
        if key in given:
            raise SwarmscopeError(f"{key} is set twice. To compare values, repeat -a {name}.")
        given[key] = readers.get(declared[key].kind, str.strip)(value)
    return kind(**given)


def _sides(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise SwarmscopeError(f"{text!r} needs a name and a value. Write it as NAME=VALUE.")
    return name.strip(), value
