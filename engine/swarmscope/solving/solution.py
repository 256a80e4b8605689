"""What `minimize` returns: the best point, the table of basins, and the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmscope.graph.collector import collector_paused
from swarmscope.problems.energy import energy_of
from swarmscope.problems.headings import unique_columns
from swarmscope.problems.points import for_user, point_text, points_table
from swarmscope.problems.problem import Problem
from swarmscope.renderers import renderer
from swarmscope.runs.evaluate import scale_of
from swarmscope.solving.basins import MOST_BASINS, Basins, FoundBasin
from swarmscope.solving.budget import Budget
from swarmscope.solving.floors import Flaw
from swarmscope.solving.optimize_result import OptimizeResult
from swarmscope.solving.polish import MOST_VERIFIED
from swarmscope.solving.searches import Searches
from swarmscope.spaces.variables import Choice

with collector_paused():
    import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OWN_COLUMNS = ("value", "hits", "methods", "at_bounds", "tied", "flat")
_OF_CONSTRAINTS = ("active", "multipliers")
_MOST_NAMED = 6
_FLAWS = {
    Flaw.UNFINISHED: "A larger budget, a start or closer bounds may improve on it.",
    Flaw.POLE: "It lies beside a pole, where f is unbounded. Give bounds that leave the pole out.",
    Flaw.AT_INFINITY: "f keeps improving, or levels off, towards infinity. Give bounds.",
    Flaw.PLATEAU: "It lies on a plateau, where a variable that matters elsewhere has no effect. "
    "Give a start or closer bounds.",
    Flaw.DEGENERATE: "The data do not determine some parameters there: a term of the model has "
    "vanished, or cannot be told from another. Give a start or closer bounds, drop a term, or "
    "measure the inputs from a nearer origin.",
    Flaw.UNRESOLVED: "It lies in a narrow valley whose floor does not rise by more than rounding. "
    "Give closer bounds, or measure the variables from a nearer origin.",
    Flaw.CONSTANT: "Every run ended at the value of the first point tried, as if f were constant.",
}


class Solution(OptimizeResult):
    """The result of `minimize`: a SciPy `OptimizeResult`, with a table of the local minima found.

    Values have the sign of the user's function, also when it is maximised.

    Attributes
    ----------
    x : numpy.ndarray or dict
        The best point. It is a dict by name if a choice is not a number.
    fun : float
        Its value. If no feasible point was found it is NaN, and `x` is the least infeasible.
    maxcv : float
        The largest violation of any constraint at `x`, in that constraint's own units.
    multipliers : dict
        For each constraint that is active at a verified `x`, its Lagrange multiplier: by how much
        `fun` would improve for each unit by which the constraint gave way. It is NaN at a kink.
    success : bool
        Whether `x` is a verified local minimum, and so row 0 of `basins`. It need not be global.
    tolerance : float
        A value within this of `fun` is as good. It is 0 without `success`.
    nfev : int
        The evaluations made.
    evidence : list of str
        Sentences on the hits, ties and the runner-up, or on why there is no success.
    message : str
        The same sentences as one text.
    basins : pandas.DataFrame
        Up to 20 local minima, the best first. The columns are ``value``, ``hits``, one for each
        variable, ``methods``, ``at_bounds``, ``tied`` and ``flat``. With constraints, ``active``
        and ``multipliers`` follow, as text.
    history : pandas.DataFrame
        ``evaluations``, ``seconds`` and ``best``, as the best value improved.
    notes : list of str
        Whether the function ran as a black box, is noisy, or has rows of data left out.
    problem : Problem
        The problem that was solved.
    seed : int
        The seed that repeats the solve.
    seconds : float
        The time taken, apart from compiling.
    """

    @property
    def description(self) -> list[str]:
        """The best point in its model's terms, such as a fit's values with their errors, and χ²."""
        model = self.problem.model
        return model.describe(self.x) if model and self.fun == self.fun else []

    def point(self, basin: int) -> Any:
        """The position of one local minimum.

        Parameters
        ----------
        basin : int
            Its row in `basins`.

        Returns
        -------
        numpy.ndarray or dict
            The point, in the form of `x`.
        """
        problem = self.problem
        row = self.basins.iloc[basin, 2 : 2 + problem.dim]
        return for_user(problem, problem.rows(dict(zip(problem.variables, row, strict=True)))[0])

    def export(self, folder: str | PathLike[str], **options: Any) -> list[Path]:
        """Write the tables, the evidence and the plots to a folder, never over existing files.

        Parameters
        ----------
        folder : str or path
            Where to write.
        **options
            `formats`, the plots' file types; `basins`, the number of best basins for which a
            model's own plots and tables are written; and `rivals`, as for `plot`.

        Returns
        -------
        list of pathlib.Path
            The files written.
        """
        return renderer("solution").export(self, folder, **options)

    def plot(self, name: str | None = None, basin: int = 0, *, rivals: bool = False) -> "Figure":
        """Draw one plot of the solution.

        Parameters
        ----------
        name : str, optional
            The name that `export` gives the plot's file. By default, the problem's main plot.
        basin : int, default 0
            The row of `basins` to show.
        rivals : bool, default False
            Whether a fit's plots also show the other basins, faintly.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return renderer("solution").plot(self, name, basin, rivals)

    def _repr_html_(self) -> str:
        return renderer("solution").html(self)

    def __repr__(self) -> str:
        x = point_text(self.problem, self.x)
        lines = [f"{self.problem.name}: best {self.fun:.12g} at {x}", *self.description]
        lines += [*self.evidence, *self.notes]
        if len(self.basins):
            lines += self.basins.head(5).to_string(max_cols=12, max_colwidth=40).splitlines()
        return "\n  ".join(lines)


@dataclass(frozen=True, eq=False)
class Findings:
    """What a search has found so far."""

    problem: Problem
    budget: Budget
    basins: list[FoundBasin]
    """The best first."""
    flaw: Flaw | None
    """Why the best point is not the first basin's minimum, if it is not."""
    runs: int
    proof: str | None = None
    """Why the best point is known to be the global optimum, as a clause, if it is."""
    sentences: Sequence[str] = ()
    """The search's own account of the best point, in place of the usual evidence."""

    @classmethod
    def of(cls, searches: Searches, found: Basins) -> "Findings":
        """Those of the portfolio and its polish."""
        flaw, basins = found.flaw, found.ranked()
        if _constant(searches) and all(basin.minimum.plateau for basin in basins):
            flaw, basins = Flaw.CONSTANT, []
        if searches.oracle.problem.is_constrained and not searches.budget.rows:
            flaw = Flaw.INFEASIBLE
        return cls(searches.oracle.problem, searches.budget, basins, flaw, len(searches.candidates))


def solution(found: Findings, notes: list[str], seed: int) -> Solution:
    """Build the `Solution` from what a search has found so far."""
    budget, problem, flaw, basins = found.budget, found.problem, found.flaw, found.basins
    x, value = budget.best_x, budget.best
    if flaw is None:
        x, value = basins[0].minimum.x, basins[0].minimum.value
    whole = problem.space.embed(x[None])[0]
    if flaw is Flaw.INFEASIBLE:
        value, evidence = np.nan, [_shortfall(problem, x)]
    else:
        evidence = [*(found.sentences or (_failures(found, flaw) if flaw else _evidence(found)))]
    history = pd.DataFrame([*budget.rows, (budget.used, budget.elapsed, budget.best)])
    history.columns = ["evaluations", "seconds", "best"]
    history["best"] *= problem.sign
    return Solution(
        x=for_user(problem, whole),
        fun=problem.sign * value,
        maxcv=float(problem.violation(whole)),
        multipliers={} if flaw else basins[0].minimum.multipliers or {},
        tolerance=0.0 if flaw else basins[0].minimum.error,
        nfev=budget.used,
        success=flaw is None,
        message=" ".join(evidence),
        basins=_table(problem, basins),
        evidence=evidence,
        notes=notes,
        history=history,
        problem=problem,
        seed=seed,
        seconds=budget.elapsed,
    )


def _shortfall(problem: Problem, x: np.ndarray) -> str:
    """The message when `x` is the least infeasible point."""
    region = scale_of(energy_of(problem), problem.starting(problem.start)).region
    assert region
    return region.shortfall(x)


def _constant(searches: Searches) -> bool:
    """Whether every starting point and every run had the same value."""
    candidates, budget = searches.candidates, searches.budget
    return (
        searches.level
        and len(budget.rows) == 1
        and len(candidates) > 3
        and all(candidate.value == budget.best for candidate in candidates)
    )


def _ties(basins: list[FoundBasin], basin: FoundBasin) -> int:
    """How many basins have this one's value, itself included."""
    return sum(other.ties_with(basin.minimum) for other in basins)


def _table(problem: Problem, basins: list[FoundBasin]) -> pd.DataFrame:
    """The DataFrame that is `Solution.basins`."""
    free = np.array([basin.minimum.x for basin in basins]).reshape(-1, len(problem.free))
    low, high = problem.space.project(problem.bounds.T)
    choices = [k for k, variable in problem.space.declared if isinstance(variable, Choice)]
    walled = ~np.isin(problem.free, [*problem.periodic, *choices])
    names = unique_columns(
        problem.variables, _OWN_COLUMNS + _OF_CONSTRAINTS * problem.is_constrained
    )

    def bounds(x: np.ndarray) -> str:
        if problem.space.discrete:
            return ""
        sides = np.select([walled & (x <= low), walled & (x >= high)], ["low", "high"], "")
        pairs = zip(problem.free, sides, strict=True)
        return ", ".join(f"{problem.variables[k]} {side}" for k, side in pairs if side)

    def is_tied(basin: FoundBasin) -> bool:
        return (len(basin.members) if problem.space.discrete else _ties(basins, basin)) > 1

    before = {
        "value": np.array([problem.sign * basin.minimum.value for basin in basins], float),
        "hits": np.array([basin.hits.total() for basin in basins], int),
    }
    after = {
        "methods": [", ".join(name for name, _ in b.hits.most_common()) for b in basins],
        "at_bounds": [*map(bounds, free)],
        "tied": np.array([*map(is_tied, basins)], bool),
        "flat": np.array([basin.minimum.flat for basin in basins], bool),
    }
    if problem.is_constrained and not problem.space.discrete:
        active = [basin.minimum.multipliers or {} for basin in basins]
        after["active"] = ["; ".join(each) for each in active]
        after["multipliers"] = ["; ".join(map("{:.7g}".format, each.values())) for each in active]
    points = points_table(problem, problem.space.embed(free), names)
    return pd.concat([pd.DataFrame(before), points, pd.DataFrame(after)], axis=1)


def _failures(found: Findings, flaw: Flaw) -> Iterator[str]:
    """The sentences of the message when the best point is not a verified minimum."""
    extreme = "maximum" if found.problem.maximize else "minimum"
    yield f"The best point could not be verified as a local {extreme}."
    if len(found.problem.free) > MOST_VERIFIED and not found.problem.space.discrete:
        yield f"That check is made for at most {MOST_VERIFIED:,} variables."
    else:
        yield _FLAWS[flaw]
    if found.basins:
        gap = found.basins[0].minimum.value - found.budget.best
        yield f"It is not in the table, whose best basin is worse by {gap:.6g}."


def _evidence(found: Findings) -> Iterator[str]:
    """The sentences of the message when the best point is a verified minimum."""
    basins, extreme = found.basins, "maximum" if found.problem.maximize else "minimum"
    best, tied = basins[0], _ties(basins, basins[0])
    hits, runs = best.hits.total(), max(found.runs, best.hits.total())
    methods = [name for name, _ in best.hits.most_common()]
    listed = " and ".join(filter(None, [", ".join(methods[:-1]), methods[-1]]))
    reached = f"at least {hits:,} of {runs:,} runs ({listed})"
    if found.proof:
        yield f"The best point is the global {extreme}, since {found.proof}."
    else:
        yield f"The best point is a local {extreme}, reached by {reached}."
    if active := best.minimum.multipliers:
        named = [f"{k} (multiplier {v:.6g})" if v == v else k for k, v in active.items()]
        more = f"; and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
        yield f"Active there: {'; '.join(named[:_MOST_NAMED])}{more}."
    elif active is not None:
        yield "No constraint is active there."
    if best.minimum.flat:
        yield "It lies on a flat floor, along which other points are as good."
    if found.problem.space.discrete and len(best.members) > 1:
        yield "Other points have the same value."
    if found.proof:
        return
    if tied > 1:
        more = " or more" if tied == MOST_BASINS else ""
        yield f"It is a tie: {tied}{more} separate basins have this value."
        if any(basin.minimum.flat for basin in basins[:tied]):
            yield "f is level along some direction there, so they may lie on one curved floor."
    if tied < len(basins):
        yield f"The runner-up is worse by {basins[tied].minimum.value - best.minimum.value:.6g}."
    elif tied == 1:
        yield "No other basin was verified."
    doubt = "no search can rule out" if hits >= 3 else "with so few hits, there may well be"
    yield f"This is evidence, not proof: {doubt} a better basin."
