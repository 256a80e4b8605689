"""Markdown tables, printed a row at a time."""

from collections.abc import Iterable, Sequence


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(words: Sequence[str], numbers: Sequence[str]) -> None:
    print_row([*words, *numbers])
    print_row(["---"] * len(words) + ["--:"] * len(numbers))
