"""A study's tables for LaTeX. They need no package, and hold only ASCII."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from swarmscope.figures.table import number_text, one_line

if TYPE_CHECKING:
    import pandas as pd

    from swarmscope.studies import Study

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_SIGNS = {"×": "times", "·": "cdot", "±": "pm", "≤": "le", "≥": "ge", "∞": "infty"}
_ESCAPES = {
    **{letter: "\\" + letter for letter in "#$%&_{}"},
    # Bare, these are active in some languages, form ligatures, or read as options of a row's end.
    **{letter: f"{{{letter}}}" for letter in "[]*-!?:;'`"},
    **{letter: f"${letter}$" for letter in "<>|"},
    **{letter: f"$\\{name}$" for letter, name in _SIGNS.items()},
    **{chr(0x3B1 + k): f"$\\{name}$" for k, name in enumerate(_GREEK.split()) if name != "-"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\symbol{34}}",
    "\N{MINUS SIGN}": "$-$",
    "\N{EN DASH}": "{--}",
    "…": r"\dots{}",
    "²": "$^2$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_OPENING = r"""\begingroup\footnotesize\setlength{\tabcolsep}{3pt}
\renewcommand{\arraystretch}{1.15}
% pdfLaTeX lacks most of Unicode, and prints such a character's number.
\ifdefined\Umathcode\def\codepoint#1{\symbol{"#1}}\else\def\codepoint#1{[U+#1]}\fi
"""
_MOST_ROWS = 24
"""A page can break only between tables."""


def escaped(text: str) -> str:
    return "".join(map(_letter, unicodedata.normalize("NFC", one_line(text))))


def summary_latex(study: Study) -> str:
    """The best median on each problem is bold."""

    def title(rows: pd.DataFrame) -> str:
        first = rows.iloc[0]
        kind = first["target_kind"].replace("given", "target")
        target = f"; {kind} {_number(first['target'], 8)}"
        direction = "maximised" if first["direction"] == "maximize" else "minimised"
        return f", {direction}" + target * math.isfinite(first["target"])

    def cells(row: Any, rows: pd.DataFrame) -> list[str]:
        name = escaped(row.algorithm)
        if not row.runs:
            return [name, rf"\multicolumn{{8}}{{l}}{{{row.status}}}"]
        medians = rows["median"]
        best = row.median == (medians.max() if row.direction == "maximize" else medians.min())
        bold = r"\boldmath" * bool(best and math.isfinite(row.median))
        return [
            name + f" ({row.failed} failed)" * bool(row.failed),
            str(row.runs),
            f"{{{bold}{_number(row.median, 5)}}}",
            *(_number(value, 5) for value in (row.q25, row.q75, row.best)),
            _number(100 * row.success_rate, 3),
            _number(row.ert, 3),
            _number(row.seconds, 2),
        ]

    headings = ["Algorithm", "Runs", "Median", "Q1", "Q3", "Best", r"Hit \%", "ERT", "Seconds"]
    return _tables(study.summary, _left(0.23) + "r" * 8, headings, cells, title)


def tests_latex(tests: pd.DataFrame) -> str:
    """The better of a pair is bold, if Holm's p is under 0.05."""

    def cells(row: Any, rows: pd.DataFrame) -> list[str]:
        names = [
            rf"\textbf{{{escaped(name)}}}" if name == row.better else escaped(name)
            for name in (row.first, row.second)
        ]
        return [*names, _number(row.u, 7), *(_number(p, 2) for p in (row.p, row.p_holm, row.wins))]

    headings = ["First", "Second", "$U$", "$p$", "Holm's $p$", "First wins"]
    return _tables(tests, 2 * _left(0.27) + "r" * 4, headings, cells, lambda rows: "")


def _left(share: float) -> str:
    return rf"p{{{share}\linewidth}}"


def _tables(
    table: pd.DataFrame,
    columns: str,
    headings: Sequence[str],
    cells: Callable[[Any, pd.DataFrame], list[str]],
    title: Callable[[pd.DataFrame], str],
) -> str:
    def line(texts: Sequence[str]) -> str:
        ragged = [r"\raggedright " * (k < columns.count("p{")) + t for k, t in enumerate(texts)]
        return " & ".join(ragged) + r" \tabularnewline"

    def blocks() -> Iterator[list[str]]:
        for problem, rows in table.groupby("problem", sort=False, observed=True):
            words = rf"\emph{{{escaped(str(problem))}}}{title(rows)}"
            top = rf"\multicolumn{{{len(headings)}}}{{{_left(0.9)}}}{{{words}}} \\"
            lines = [line(cells(row, rows)) for row in rows.itertuples()]
            for first in range(0, len(lines), _MOST_ROWS):
                yield [top, *lines[first : first + _MOST_ROWS], r"\hline"]

    pages: list[list[str]] = []
    for block in blocks():
        if not pages or len(pages[-1]) + len(block) > _MOST_ROWS + 8:
            pages.append([])
        pages[-1] += block
    opening = [rf"\noindent\begin{{tabular}}{{{columns}}}", r"\hline", line(headings), r"\hline"]
    tables = ("\n".join([*opening, *page, "\\end{tabular}\\par\\medskip\n"]) for page in pages)
    return f"{_OPENING}{''.join(tables)}\\endgroup\n"


def _number(value: float, digits: int) -> str:
    """A tiny number gets two digits, so that a table fits a page; but a target keeps its eight."""
    if math.isnan(value):
        return "--"
    whole = 10**digits <= abs(value) + 0.5 < 1e7
    text = f"{value:.0f}" if whole else number_text(value, digits)
    if value and abs(value) < 1e-3 and digits < 8:
        text = f"{value:.1e}"
    mantissa, _, power = text.partition("e")
    scale = rf"\mbox{{e}}{{{int(power)}}}" if power else ""
    return "$" + mantissa.replace("inf", r"\infty") + f"{scale}$"


def _letter(letter: str) -> str:
    if letter.isascii() or letter in _ESCAPES:
        return _ESCAPES.get(letter, letter)
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"\\codepoint{{{ord(letter):04X}}}"
