"""A time beside a ceiling, a peer or a target, and the clock that takes both."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tables import figure, print_head, print_row

_ENOUGH_SECONDS, _MOST_TRIES = 0.15, 5


class Row(NamedTuple):
    case: str
    seconds: float
    against: str
    reference: float

    @property
    def ratio(self) -> float:
        return self.seconds / max(self.reference, 1e-9)


class Stopwatch:
    """With `cpu`, it counts processor time, which other work on the machine disturbs less."""

    def __init__(self, cpu: bool) -> None:
        self.cpu = cpu

    def now(self) -> float:
        if not self.cpu:
            return time.perf_counter()
        spent = os.times()
        return time.process_time() + spent.children_user + spent.children_system

    def once(self, work: Callable[[], object]) -> float:
        began = self.now()
        work()
        return self.now() - began

    def least(self, work: Callable[[], object], tries: int = 2) -> float:
        """The fastest of so many calls, or of a few more if they are short."""
        times: list[float] = []
        while len(times) < tries or (sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_TRIES):
            times.append(self.once(work))
        return min(times)

    def python(self, *arguments: str, tries: int = 3) -> float:
        """The life of a new process. The first leaves byte-code behind, as installing does."""
        return self.least(lambda: python(*arguments), tries)


def python(*arguments: str) -> str:
    """What a new interpreter prints."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *arguments]
    child = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if child.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{child.stderr}")
    return child.stdout


def print_rows(rows: Iterable[Row]) -> list[Row]:
    """Print each as it comes."""
    print_head(["case", "against"], ["ms", "its ms", "ratio"])
    printed = []
    for row in rows:
        numbers = 1000 * row.seconds, 1000 * row.reference, row.ratio
        print_row([row.case, row.against, *map(figure, numbers)])
        printed.append(row)
    return printed
