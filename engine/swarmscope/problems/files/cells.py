"""Cells as spreadsheets write them: names, and numbers such as 1,234.5, 1 234,5, −3 or $12."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from swarmscope.problems.files.numerals import LARGEST, number

MARKS = {".": "A decimal point, as in 1,234.5", ",": "A decimal comma, as in 1.234,5"}
MISSING = frozenset({"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"})
_TIDY = str.maketrans("−–\xa0\u202f\u2009’", "--   '", "$€£¥₹°")


def _spelling(decimal: str) -> re.Pattern[str]:
    groups = "[ '" + ".,".replace(decimal, "") + "]"
    whole = rf"[1-9]\d{{0,2}}(?:{groups}\d{{2}})*(?:{groups}\d{{3}})+|\d*"
    return re.compile(rf"([+-]?) ?({whole})(?:[{decimal}](\d*))?([eE][+-]?\d+)?")


_SPELLINGS = {decimal: _spelling(decimal) for decimal in MARKS}
_DOUBTFUL = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_UNGROUPED = str.maketrans("", "", " '.,")


def heading(cell: str) -> str:
    """A column's name, less its case, punctuation and units: "Weight (kg)" is "weight"."""
    return re.sub(r"[\W_]", "", without_units(cell)).casefold()


def without_units(cell: str) -> str:
    return re.split(r"[(\[]", cell, maxsplit=1)[0]


def label(cell: str) -> str:
    """Names that look the same are the same."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def value(cell: str, decimal: str) -> float:
    """NaN if it is no number with that decimal mark."""
    text = cell.translate(_TIDY).strip().removeprefix("'")
    if text[:1] + text[-1:] == "()":
        text = "-" + text[1:-1]
    if not (match := _SPELLINGS[decimal].fullmatch(text)):
        return np.nan
    sign, whole, fraction, exponent = match.groups("")
    return number(f"{sign}{whole.translate(_UNGROUPED)}.{fraction}{exponent}")


def is_number(cell: str) -> bool:
    return not all(math.isnan(value(cell, decimal)) for decimal in MARKS)


def values(cells: Sequence[str], decimal: str) -> np.ndarray:
    """`value` of each, and quickly where all are plain."""
    joined = "\n".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):
        plain = cells if decimal == "." else [cell.replace(",", ".") for cell in cells]
        try:
            filled = plain if all(plain) else [cell or "nan" for cell in plain]
            read = np.fromiter(map(float, filled), float, len(filled))
            return np.where(abs(read) <= LARGEST, read, np.nan)
        except ValueError:
            pass
    distinct = {cell: value(cell, decimal) for cell in set(cells)}
    return np.array([distinct[cell] for cell in cells])


def evident_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark of the first number that can be read in only one way."""
    for cell in cells:
        if ("." in cell or "," in cell) and not _DOUBTFUL.fullmatch(cell):
            marks = [decimal for decimal in MARKS if not math.isnan(value(cell, decimal))]
            if len(marks) == 1:
                return marks[0]
    return None
