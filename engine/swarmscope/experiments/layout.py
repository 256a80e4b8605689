"""Lines of readable width, for TOML and for Python."""

import math
from collections.abc import Sequence

WIDTH = 88
_INDENT = "    "


def bracketed(opening: str, items: Sequence[str], closing: str, *, fill: bool = False) -> str:
    """On one line if it fits. Otherwise each item has its own, or with `fill` they share lines."""
    flat = f"{opening}{', '.join(items)}{closing}"
    if not items or (len(flat) <= WIDTH - 16 and "\n" not in flat):
        return flat
    lines: list[str] = []
    for item in items:
        if fill and lines and "\n" not in item and len(lines[-1]) + len(item) < WIDTH - 10:
            lines[-1] += f" {item},"
        else:
            lines.append(_INDENT + item.replace("\n", f"\n{_INDENT}") + ",")
    return "\n".join([opening, *lines, closing])


def number_text(value: float) -> str:
    """TOML and Python spell a finite number alike. A count is grouped, and a drawn seed is not."""
    return f"{value:_}" if type(value) is int and 10**4 <= abs(value) < 10**8 else repr(value)


def pi_text(value: object) -> str | None:
    """For the bounds of an angle."""
    names = {math.pi: "pi", -math.pi: "-pi"}
    return names.get(value) if isinstance(value, float) else None
