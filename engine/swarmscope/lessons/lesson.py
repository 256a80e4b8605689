"""What a lesson is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from swarmscope.algorithms import Algorithm
from swarmscope.problems import Problem
from swarmscope.runs.result import Result
from swarmscope.runs.run import run


@dataclass(frozen=True, kw_only=True)
class Search:
    """An algorithm that looks for the optimum, and starts afresh when its patience runs out."""

    label: str
    algorithm: Algorithm
    """Each of its particles is one start."""
    patience: int
    """The steps that one start is given."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Lesson:
    number: int
    title: str
    text: str
    """What to look at. It is also the figure's caption."""
    exercise: str
    """Something to change in the window, and what then happens."""
    problem: Problem
    algorithms: tuple[Algorithm, ...]
    start: Any = None
    seed: int = 0
    steps: int
    """By this step, all that the text describes has happened."""
    pace: float
    """Rounds a second, in the window. Among reals, a round is a step."""
    earlier: tuple[int, ...] = ()
    """The steps before the last at which the figure also shows the race."""
    overlays: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    """The figure shows these topics of the Theory view, and the window opens the first."""
    question: Mapping[str, Any] = field(default_factory=dict)
    """What the Theory view is asked."""
    searches: tuple[Search, ...] = ()
    """The figure shows what these cost in each dimension."""
    generated: tuple[str, int, int] | None = None
    """A built-in discrete problem's name in `GENERATORS`, its size and its seed."""
    scenes: tuple[str, ...] = ()
    """For each lane of a discrete problem, the one of `SCENES` to show."""
    more_scenes: tuple[str, ...] = ()
    """The figure adds a row for each of these."""
    evaluations: int | None = None
    """Each lane's budget."""
    seeds: int = 0
    """The figure compares the lanes over so many seeds."""

    @property
    def heading(self) -> str:
        return f"{self.number}. {self.title}"

    @property
    def moments(self) -> tuple[int, ...]:
        """The steps that the figure shows."""
        return (*self.earlier, self.steps)

    def run(self, steps: int | None = None) -> list[Result]:
        """Each lane after that many steps, by default the lesson's own."""
        conditions: dict[str, Any] = {
            "steps": self.steps if steps is None else steps,
            "max_evaluations": self.evaluations,
            "start": self.start,
            "seed": self.seed,
        }
        return [run(self.problem, each, progress=False, **conditions) for each in self.algorithms]
