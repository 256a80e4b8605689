"""Where a table lies in its file: the separator, the header, and the first and last rows."""

import csv
import itertools
import re
import statistics
from collections.abc import Collection, Sequence
from typing import Any, Self

from swarmscope.problems.files import cells

SAMPLE = 60
"""So many rows decide the separator, the header and which columns hold numbers."""
_SEPARATORS = "\t;|,"

Row = tuple[str, ...]


class PlainRows(Sequence[Row]):
    """Rows of one width, with no quotation, comment or gap. Splitting them all at once is quick."""

    def __init__(self, texts: list[str], width: int) -> None:
        self._cells, self._width = texts, width

    @classmethod
    def of(cls, lines: Sequence[str], separator: str, widest: int, most_cells: int) -> Self | None:
        width = lines[0].count(separator) + 1
        if separator == " " or width > widest or width * len(lines) > most_cells:
            return None
        if {*map(str.count, lines, itertools.repeat(separator))} != {width - 1}:
            return None
        text = separator.join(lines)
        if '"' in text or "#" in text or max(map(len, lines)) > csv.field_size_limit():
            return None
        texts = text.split(separator)
        # pandas leaves the first heading empty.
        filled = all(map(str.strip, texts[width::width])) and filled_cells(texts[:width])
        return cls(texts, width) if filled else None

    def __len__(self) -> int:
        return len(self._cells) // self._width

    def __getitem__(self, index: Any) -> Any:
        rows, width = range(len(self))[index], self._width
        if isinstance(rows, range):
            return PlainRows(self._cells[rows.start * width : rows.stop * width], width)
        return tuple(cell.lstrip(" ") for cell in self._cells[rows * width : (rows + 1) * width])

    def columns(self) -> list[list[str]]:
        return [self._cells[k :: self._width] for k in range(self._width)]


def transposed(header: Row, rows: Sequence[Row]) -> list[list[str]]:
    """Each column's heading and then its cells, stripped. Short rows end in empty cells."""
    if isinstance(rows, PlainRows):
        named = itertools.zip_longest(header, rows.columns(), fillvalue="")
        return [[name.strip(), *map(str.strip, column)] for name, column in named]
    columns = itertools.zip_longest(header, *rows, fillvalue="")
    return [[*map(str.strip, column)] for column in columns]


def split(lines: Sequence[str], separator: str) -> Any:
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    return csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)


def find_separator(lines: Sequence[str], expected: Collection[str]) -> str:
    """The first to give a known header, or else numbers in most rows, or else the most rows."""
    telling = (line[:2000] for line in lines if re.search(r"\w", line) and line[:2] != "# ")
    sample = [*itertools.islice(telling, SAMPLE)]

    def merit(separator: str) -> tuple[bool, bool, int]:
        rows = [row for line in sample for row in split([line], separator) if len(row) > 1]
        headed = any(is_header(row, expected) for row in rows)
        numeric = 2 * sum(any(map(cells.is_number, row[:20])) for row in rows) >= len(sample)
        most = 2 * len(rows) >= len(sample)
        return headed, numeric, len(rows) * (most and not numeric)

    best = max(_SEPARATORS, key=merit)
    return best if any(merit(best)) else " "


def filled_cells(row: Sequence[str]) -> list[str]:
    return [*filter(None, map(str.strip, row))]


def is_header(row: Sequence[str], expected: Collection[str]) -> bool:
    return len({*map(cells.heading, row)}.intersection(expected)) > 1


def find_top(
    rows: Sequence[Row], expected: Collection[str], separator: str
) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    filled = [*map(filled_cells, rows[:SAMPLE])]
    usual = statistics.median_high(map(len, filled))
    counts = [sum(map(cells.is_number, row)) for row in filled]
    data = [
        k
        for k, row in enumerate(filled)
        if counts[k] >= min(2, usual) or (counts[k] and len(row) >= max(usual, 3))
    ]
    # Blanks part the words of a title too.
    wide = [
        k
        for k, row in enumerate(filled)
        if (len(row) == usual if separator == " " else len(row) >= min(2, usual))
    ]
    # A row such as "Capacity, 50, kg" above the header looks like data, but has one number.
    full = next((k for k in data if counts[k] > 1), len(rows))
    top = next((k for k in wide if k < full and is_header(rows[k], expected)), None)
    if top is not None:
        return top, top + 1
    wordy = [k for k in wide if not counts[k] and not (data and k > data[0])]
    # With no header, a row that has a number is data, unless it only counts the others.
    start = next((k for k, count in enumerate(counts) if count), 0)
    if not wordy:
        return None, start + (filled[start] == [str(len(rows) - start - 1)])
    top = max(wordy, key=lambda k: min(len(filled[k]), usual))
    heads_numbers = len(filled[top]) >= usual and any(counts[top:])
    sure = heads_numbers and cells.MISSING.isdisjoint(map(str.casefold, filled[top]))
    # A name that comes again lower down is data.
    if not sure and any({*filled[top]} & {*row} for row in filled[top + 1 :] if row != filled[top]):
        return None, min(top, start) if any(counts) else top
    return top, top + 1


def find_bottom(lines: Sequence[int], rows: Sequence[Sequence[str]]) -> int:
    """Where the table ends: lone cells of text below an empty row are footnotes."""
    end = len(rows)
    for k in range(len(rows) - 1, 0, -1):
        filled = filled_cells(rows[k])
        if len(filled) > 1 or cells.is_number(filled[0]):
            break
        if lines[k] > lines[k - 1] + 1:
            end = k
    return end
