"""What `minimize` returns: the best point, the table of basins, and the evidence in words."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.optimize import OptimizeResult

from swarmscope.problems.headings import set_apart
from swarmscope.solving.basins import MOST_BASINS, Basin
from swarmscope.solving.polish import MOST_VERIFIED, tolerance
from swarmscope.solving.searches import Searches

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OWN_COLUMNS = ("value", "hits", "methods", "at_bounds", "tied", "flat")


class Solution(OptimizeResult):
    """SciPy's `x`, `fun`, `nfev`, `success` and `message`, and the grounds for them.

    `basins` and `history` are DataFrames, and `evidence` and `notes` lists of sentences. It also
    has its `problem`, `seed` and `seconds`. Values keep the user's sign.
    """

    def point(self, basin: int) -> np.ndarray:
        """The minimum in that row of `basins`."""
        return self.basins.iloc[basin, 2 : 2 + self.problem.dim].to_numpy(float)

    def export(self, folder: str | PathLike[str], **options: Any) -> list[Path]:
        """Write the tables, the evidence and plots, never over existing files."""
        from swarmscope.figures.solutions.pack import export_solution

        return export_solution(self, folder, **options)

    def plot(self, name: str | None = None, basin: int = 0) -> "Figure":
        """The most telling plot, or one by the name that `export` gives it, for that basin."""
        from swarmscope.figures.solutions.pack import draw_solution

        return draw_solution(self, name, basin)

    def _repr_html_(self) -> str:
        from swarmscope.figures.notebooks import solution_html

        return solution_html(self)

    def __repr__(self) -> str:
        point = np.array2string(
            self.x, precision=6, separator=", ", threshold=6, max_line_width=200
        )
        lines = [
            f"{self.problem.name}: best {self.fun:.12g} at {point}",
            *self.evidence,
            *self.notes,
        ]
        table = (
            self.basins.head(5).to_string(max_cols=12, max_colwidth=40) if len(self.basins) else ""
        )
        return "\n  ".join([*lines, *table.splitlines()])


def solution(searches: Searches, basins: list[Basin], notes: list[str], seed: int) -> Solution:
    ledger, problem = searches.ledger, searches.oracle.problem
    slack = 10 * tolerance(ledger.best, searches.spread)
    verified = bool(basins) and basins[0].minimum.value <= ledger.best + slack
    if verified and basins[0].minimum.plateau:
        # Rounding levels any slope in the end, far out or far from all detail.
        verified = not (_far_out(searches) or _constant(searches))
        basins = basins * verified
    x = (
        basins[0].minimum.x
        if verified and basins[0].minimum.value == ledger.best
        else ledger.best_x
    )
    evidence = [*_evidence(searches, basins, verified)]
    history = pd.DataFrame([*ledger.rows, (ledger.used, ledger.elapsed, ledger.best)])
    history.columns = ["evaluations", "seconds", "best"]
    history["best"] *= problem.sign
    return Solution(
        x=problem.embedded(x[None])[0],
        fun=problem.sign * ledger.best,
        nfev=ledger.used,
        success=verified,
        message=" ".join(evidence),
        basins=_table(searches, basins),
        evidence=evidence,
        notes=notes,
        history=history,
        problem=problem,
        seed=seed,
        seconds=ledger.elapsed,
    )


def _far_out(searches: Searches) -> bool:
    return bool(
        (abs(searches.ledger.best_x) > 30 * (abs(searches.oracle.box).max(axis=1) + 1)).any()
    )


def _constant(searches: Searches) -> bool:
    ends, ledger = searches.ends, searches.ledger
    return (
        searches.level
        and len(ledger.rows) == 1
        and len(ends) > 3
        and all(end.value == ledger.best for end in ends)
    )


def _ties(searches: Searches, basins: list[Basin]) -> np.ndarray:
    """Which basins tie with which."""
    values = np.array([basin.minimum.value for basin in basins])
    slacks = np.array([tolerance(value, searches.spread) for value in values])
    return abs(values - values[:, None]) <= slacks


def _table(searches: Searches, basins: list[Basin]) -> pd.DataFrame:
    oracle, problem = searches.oracle, searches.oracle.problem
    free = np.array([basin.minimum.x for basin in basins]).reshape(-1, oracle.dim)
    names = set_apart(problem.variables, _OWN_COLUMNS)

    def walls(x: np.ndarray) -> str:
        close = 1e-8 * oracle.widths
        sides = np.select([x <= oracle.low + close, x >= oracle.high - close], ["low", "high"], "")
        pairs = zip(problem.free, sides, strict=True)
        return ", ".join(f"{problem.variables[k]} {side}" for k, side in pairs if side)

    before = {
        "value": np.array([problem.sign * basin.minimum.value for basin in basins], float),
        "hits": np.array([basin.hits.total() for basin in basins], int),
    }
    after = {
        "methods": [", ".join(name for name, _ in b.hits.most_common()) for b in basins],
        "at_bounds": [*map(walls, free)],
        "tied": _ties(searches, basins).sum(axis=1) > 1,
        "flat": np.array([basin.flat for basin in basins], bool),
    }
    points = pd.DataFrame(problem.embedded(free), columns=names)
    return pd.concat([pd.DataFrame(before), points, pd.DataFrame(after)], axis=1)


def _evidence(searches: Searches, basins: list[Basin], verified: bool) -> Iterator[str]:
    oracle = searches.oracle
    extreme = "maximum" if oracle.problem.maximize else "minimum"
    if not verified:
        yield f"The best point could not be verified as a local {extreme}."
        if oracle.dim > MOST_VERIFIED:
            yield f"That check is made for at most {MOST_VERIFIED:,} variables."
        elif _constant(searches):
            yield "Every run ended at the value of the first point tried, as if f were constant."
        elif _far_out(searches):
            yield "It is very far out, as if f had none. Give bounds."
        else:
            yield "A larger budget may improve on it."
        return
    best, tied = basins[0], int(_ties(searches, basins)[0].sum())
    hits, runs = best.hits.total(), max(len(searches.ends), best.hits.total())
    methods = [name for name, _ in best.hits.most_common()]
    listed = " and ".join(filter(None, [", ".join(methods[:-1]), methods[-1]]))
    reached = f"at least {hits:,} of {runs:,} runs ({listed})"
    yield f"The best point is a local {extreme}, reached by {reached}."
    if best.flat:
        yield "It lies on a flat floor, along which other points are as good."
    if tied > 1:
        more = " or more" * (tied == MOST_BASINS)
        yield f"It is a tie: {tied}{more} separate basins have this value."
        if any(basin.minimum.flat for basin in basins[:tied]):
            yield "f is level along some direction there, so they may lie on one curved floor."
    if tied < len(basins):
        yield f"The runner-up is worse by {basins[tied].minimum.value - best.minimum.value:.6g}."
    elif tied == 1:
        yield "No other basin was verified."
    doubt = "no search can rule out" if hits >= 3 else "with so few hits, there may well be"
    yield f"This is evidence, not proof: {doubt} a better basin."
