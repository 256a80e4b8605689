"""A plate is a few plots and the numbers that go with them. It says nothing of how to paint."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from swarmscope.figures.lanes import EXACT_COLOUR
from swarmscope.figures.table import number_text
from swarmscope.theory import Claim

INK, GREY, BROWN = "#1F2733", "#7A8494", "#9A6700"
# A line's standing shows in its dash as well as its label, so that it survives a grey print.
_LOOKS = {
    "exact": (EXACT_COLOUR, ()),
    "bound": (INK, (6.0, 3.0)),
    "estimate": (GREY, (2.0, 3.0)),
}
SECOND_BOUND: dict[str, Any] = {"colour": BROWN, "dash": (9.0, 3.0, 2.0, 3.0)}


@dataclass(frozen=True, eq=False)
class Series:
    """A line is broken at NaN. A band lies between `y` and `top`. For bars, `x` is the edges."""

    x: np.ndarray
    y: np.ndarray
    colour: str
    label: str = ""
    """For the key. One with no label is left out of it."""
    shape: Literal["line", "band", "bars", "dots"] = "line"
    dash: tuple[float, ...] = ()
    thin: bool = False
    top: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    across: str = ""
    series: tuple[Series, ...] = ()
    """From the back to the front."""
    limits: tuple[tuple[float, float], tuple[float, float]] = ((0, 1), (0, 1))
    log: tuple[bool, bool] = (False, False)
    absent: str = ""
    """Why there is nothing to draw."""

    def placed(self, axis: int, values: Sequence[float] | np.ndarray) -> np.ndarray:
        """Distances along an axis: logarithms if it is logarithmic, and never far off the plot."""
        places, (low, high) = np.asarray(values, float), self.limits[axis]
        if self.log[axis]:
            places = np.log10(np.clip(places, 1e-300, 1e300))
            low, high = math.log10(low), math.log10(high)
        return np.clip(places, low - 5 * (high - low), high + 5 * (high - low))


@dataclass(frozen=True)
class Fact:
    name: str
    value: str
    """Empty where there is no such number."""
    standing: str = ""
    """exact, bound, estimate or measured."""
    note: str = ""
    """What the value rests on, or why there is none."""


@dataclass(frozen=True, eq=False)
class Plate:
    plots: tuple[Plot, ...] = ()
    facts: tuple[Fact, ...] = ()
    remark: str = ""
    """What to look at, or why there are no plots."""
    chosen: Mapping[str, float] = field(default_factory=dict)
    """The values in use for those fields of the question that can be left out."""
    answers: bool = True
    """Whether it depends on the question at all."""

    @property
    def key(self) -> list[Series]:
        """One series for each label."""
        drawn = [each for plot in self.plots for each in plot.series if each.label]
        return list({each.label: each for each in drawn}.values())

    @property
    def reasons(self) -> list[str]:
        """Why some facts have no value, each said once."""
        firsts: dict[str, str] = {}
        for each in self.facts:
            if each.note and not each.value:
                firsts.setdefault(each.note, each.name.strip())
        return [f"{name}: {note}" for note, name in firsts.items()]


def claimed(name: str, standing: str, x: np.ndarray, y: np.ndarray, **look: Any) -> Series:
    """A line that is exact, a bound or an estimate, and is labelled and drawn as one."""
    colour, dash = _LOOKS[standing]
    label = name if name.endswith(standing) else f"{name} ({standing})"
    return replace(Series(x, y, colour, label, dash=dash), **look)


def rule(axis: int, at: float, label: str = "", colour: str = GREY) -> Series:
    """A thin line across the whole plot, at a value on one axis."""
    ends = np.full(2, at), np.array([-np.inf, np.inf])
    return Series(ends[axis], ends[1 - axis], colour, label, thin=True)


def facts(claims: Iterable[Claim]) -> tuple[Fact, ...]:
    return tuple(
        Fact(each.label, amount(each.value), "" if each.value is None else each.kind, each.note)
        for each in claims
    )


def amount(value: float | None) -> str:
    """A count in full, unless it is vast; any other number to three digits."""
    if value is not None and abs(value) < 1e10 and (abs(value) >= 1000 or isinstance(value, int)):
        return f"{value:,.0f}"
    return number_text(value, 3).replace("inf", "∞")


def point_text(x: np.ndarray) -> str:
    # Rounding error in a coordinate that is 0 would take most of the room.
    cells = [amount(round(float(each), 6)) for each in x[:3]] + ["…"] * (len(x) > 3)
    return cells[0] if len(x) == 1 else f"({', '.join(cells)})"


def decades(*arrays: np.ndarray | Sequence[float], most: int = 12) -> tuple[float, float]:
    """Whole decades that hold the positive values, or the highest `most` decades of them."""
    values = np.concatenate([np.empty(0), *arrays])
    logs = np.log10(values[(values > 1e-100) & (values < 1e100)])
    if logs.size == 0:
        return 0.1, 1.0
    high = math.ceil(logs.max())
    return 10.0 ** max(min(math.floor(logs.min()), high - 1), high - most), 10.0**high
