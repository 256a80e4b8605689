"""A table as a spreadsheet saves it, with any separator, title rows and empty rows."""

import csv
import functools
import itertools
import statistics
from collections.abc import Collection, Sequence

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.problems.discrete.data import MOST_CELLS
from swarmscope.problems.files import cells, layout
from swarmscope.problems.files.cells import heading
from swarmscope.problems.files.layout import Row
from swarmscope.problems.files.text import OpenQuestionError, TextFile

_MOST_COLUMNS, _MOST_BREAKS = 20_000, 60


class Table:
    """`columns[k][row]` is a cell's text, `header[k]` its name, and `lines[row]` its line.

    `header` is all empty if there is none. A row with two `expected` headings is surely the
    header. `notes` has the line and cells of each title, comment and footnote.
    """

    def __init__(
        self, file: TextFile, expected: Collection[str] = (), decimal: str | None = None
    ) -> None:
        if decimal not in (None, *cells.MARKS):
            raise SwarmscopeError(f'decimal is {decimal!r:.80}. Use "." or ",".')
        self.file, self.decimal = file, decimal
        self.separator = layout.find_separator(file.lines, expected)
        lines, rows, comments = self._rows()
        if not rows:
            raise self._no_rows()
        top, start = layout.find_top(rows, expected, self.separator)
        if start >= (end := layout.find_bottom(lines, rows)):
            raise self._no_rows()
        aside = (k for k in (*range(start), *range(end, len(rows))) if k != top)
        self.notes = comments + [(lines[k], rows[k]) for k in aside]
        self.header_line = None if top is None else lines[top]
        header = () if top is None else rows[top]
        self.lines, rows = np.array(lines[start:end]), rows[start:end]
        for line, row in comments[: layout.SAMPLE] if top is None else ():
            # NumPy writes its header as a comment.
            words = layout.filled_cells([row[0].lstrip("# "), *row[1:]])
            if (
                line < self.lines[0]
                and len(words) == len(rows[0])
                and layout.is_header(words, expected)
            ):
                self.header_line, header = line, tuple(words)
        self.columns = layout.transposed(header, rows)
        self.header = [column.pop(0) for column in self.columns]
        self._refuse_overflow(
            rows, len(header) or statistics.median_low(map(len, rows[: layout.SAMPLE]))
        )

    def find(self, headings: Sequence[str]) -> int | None:
        """The column that has the earliest of these headings."""
        named = [*map(heading, self.header)]
        for name in headings:
            found = [k for k, own in enumerate(named) if own == name and any(self.columns[k])]
            if len(found) > 1:
                message = f"Two columns are named {self.header[found[0]]!r:.40}. Rename one."
                raise self.file.error(self.header_line, message)
            if found:
                return found[0]
        return None

    def is_numeric(self, k: int, share: float = 0.5) -> bool:
        """Whether that share of the column's first cells are numbers."""
        present = (cell for cell in self.columns[k] if cell.casefold() not in cells.MISSING)
        sample = [*map(cells.is_number, itertools.islice(present, layout.SAMPLE))]
        return sum(sample) >= share * len(sample) > 0

    def numbers(self, k: int, *, missing: bool = False, small: bool = False) -> np.ndarray:
        """A column. `missing` lets a cell be empty or NA, as NaN; `small` rules out thousands."""
        column = self.columns[k]
        values = cells.values(column, self.mark(column, self.lines, small))
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if not (missing and column[row].casefold() in cells.MISSING):
                raise self.cell_error(k, row, "Give a number, written like the others.")
        return values

    def mark(self, texts: Sequence[str], lines: Sequence[int] | np.ndarray, small: bool) -> str:
        """The decimal mark of these cells. Only 1,234 and 1.234 leave it in doubt."""
        joined = "".join(texts)
        used = [mark for mark in cells.MARKS if mark in joined]
        if mark := self.decimal or (cells.evident_mark(texts) if used else "."):
            return mark
        if small and len(used) == 1:
            return used[0]
        if mark := self._evident_mark:
            return mark
        if used == ["," if self.separator == ";" else "."]:
            return used[0]
        for line, cell in zip(lines, texts, strict=True):
            if any(mark in cell for mark in used) and cells.is_number(cell):
                question = f"{cell!r:.40} can be read in two ways. Which mark starts the decimals?"
                raise OpenQuestionError(self.file.at(int(line), question), "decimal", cells.MARKS)
        return "."

    def cell_error(self, k: int, row: int, remedy: str) -> SwarmscopeError:
        name = f"{self.header[k]!r:.40}" if self.header[k] else k + 1
        cell = f"has {self.columns[k][row]!r:.40}" if self.columns[k][row] else "is empty"
        return self.file.error(int(self.lines[row]), f"Column {name} {cell}. {remedy}")

    def drop(self, rows: Collection[int]) -> None:
        kept = ~np.isin(np.arange(len(self.lines)), [*rows])
        if not kept.any():
            raise self._no_rows()
        self.lines = self.lines[kept]
        self.columns = [[*itertools.compress(column, kept)] for column in self.columns]

    @functools.cached_property
    def _evident_mark(self) -> str | None:
        numeric = (column for k, column in enumerate(self.columns) if self.is_numeric(k))
        return next(filter(None, map(cells.evident_mark, numeric)), None)

    def _no_rows(self) -> SwarmscopeError:
        return self.file.error(len(self.file.lines), "It ends with no rows of data. Add some.")

    def _rows(self) -> tuple[list[int], Sequence[Row], list[tuple[int, Row]]]:
        """The lines and the cells of the rows that are not empty, and the comments."""
        if plain := layout.PlainRows.of(self.file.lines, self.separator, _MOST_COLUMNS, MOST_CELLS):
            return [*range(1, len(plain) + 1)], plain, []
        lines: list[int] = []
        rows: list[Row] = []
        comments: list[tuple[int, Row]] = []
        # Only a cell that was left open runs on into the line that is added here.
        reader, line = layout.split([*self.file.lines, ""], self.separator), 1
        last, width = len(self.file.lines), 0
        try:
            for row in reader:
                if len(row) > _MOST_COLUMNS:
                    raise self.file.error(line, f"Give at most {_MOST_COLUMNS:,} columns.")
                if line + _MOST_BREAKS < reader.line_num or line < reader.line_num == last + 1:
                    raise csv.Error
                text = "".join(row).strip()
                # A name may start with #, as #12 does.
                if text[:1] == "#" and (
                    self.file.lines[line - 1].lstrip()[:2] in ("# ", "##")
                    or len(layout.filled_cells(row)) == 1
                ):
                    comments.append((line, tuple(row)))
                elif text:
                    if (width := max(width, len(row))) * len(rows) > MOST_CELLS:
                        raise self.file.error(line, f"Give at most {MOST_CELLS:,} cells.")
                    lines.append(line)
                    rows.append(tuple(row))
                line = reader.line_num + 1
        except csv.Error:
            raise self.file.error(line, "A cell does not end. Close its quotation marks.") from None
        return lines, rows, comments

    def _refuse_overflow(self, rows: Sequence[Sequence[str]], width: int) -> None:
        """A separator within a cell shifts the rest of the row."""
        for k in range(width, len(self.columns)):
            if any(self.columns[k]):
                row = next(row for row, cell in enumerate(self.columns[k]) if cell)
                raise self.file.error(
                    int(self.lines[row]),
                    f"The row has {len(rows[row])} cells, not {width}. Put quotation marks "
                    f"around any cell that has {self.separator!r} in it.",
                )
