"""The function as the user has typed it, and the `Problem` that it makes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import swarmscope as ss
from swarmscope.formula import MissingDimensionError, highlight

Range = tuple[float, float]
OPEN: Range = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True)
class Draft:
    """Bounds and parameters go by name, so they outlive a formula that drops the name."""

    text: str
    """Empty while the objective is `origin`'s Python function."""
    dim: int = 2
    """The length of the vector x, for a formula that leaves it open."""
    box: Range = OPEN
    own_bounds: Mapping[str, Range] = field(default_factory=dict)
    """The variables that do not take `box`."""
    params: Mapping[str, float] = field(default_factory=dict)
    maximize: bool = False
    origin: ss.Problem | None = None
    """The problem that was loaded. Its name and optimum hold until something is edited."""

    @classmethod
    def of(cls, problem: ss.Problem) -> "Draft":
        ranges = [(low, high) for low, high in problem.bounds.tolist()]
        shared = len(set(ranges)) == 1
        return cls(
            text=problem.formula.text if problem.formula else "",
            dim=problem.dim,
            box=ranges[0] if shared else OPEN,
            own_bounds={} if shared else dict(zip(problem.variables, ranges, strict=True)),
            params=dict(problem.params),
            maximize=problem.maximize,
            origin=problem,
        )

    def problem(self) -> ss.Problem:
        """Raises `SwarmscopeError`, which for a fault in the text is a located `FormulaError`."""
        origin = self.origin
        if origin is not None and replace(self, origin=None) == replace(
            self.of(origin), origin=None
        ):
            return origin
        if origin is not None and origin.formula is None and not self.text:
            return ss.Problem(
                origin.objective,
                self._bounds(origin.variables),
                params=origin.params,
                maximize=self.maximize,
                trace=not origin.black_box,
                name=origin.name,
            )
        formula = self._formula()
        return ss.Problem(
            formula,
            list(self._bounds(formula.variables).values()),
            params={name: self.params.get(name, 1.0) for name in formula.parameters},
            maximize=self.maximize,
        )

    def _bounds(self, variables: tuple[str, ...]) -> dict[str, Range]:
        return {name: self.own_bounds.get(name, self.box) for name in variables}

    def _formula(self) -> ss.Formula:
        declared = tuple(self.origin.params) if self.origin else ()
        if names := self._chosen_names():
            return ss.parse(self.text, variables=names, params=declared)
        try:
            return ss.parse(self.text, params=declared)
        except MissingDimensionError:
            return ss.parse(self.text, params=declared, dim=self.dim)

    def _chosen_names(self) -> tuple[str, ...]:
        """The loaded problem's variables, if it named them itself and the text still uses one."""
        if self.origin is None:
            return ()
        names = self.origin.variables
        usual = {"x", "y", "z", *(f"x{k}" for k in range(len(names) + 1))}
        words = {self.text[start:end] for start, end, _ in highlight(self.text)}
        return names if words & (set(names) - usual) else ()
