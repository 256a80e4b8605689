"""Searches for the best fit in rounds, each of which screens many guesses and descends from few."""

import contextlib
import copy
import itertools
from collections import Counter
from typing import Any

import numpy as np

from swarmscope.problems.kinds.fitting.calls import LimitedCalls
from swarmscope.problems.problem import Problem
from swarmscope.runs.options import RunOptions
from swarmscope.solving.budget import Budget, BudgetExhausted
from swarmscope.solving.least_squares.copies import Copies, Outlines
from swarmscope.solving.least_squares.guesses import Guesses
from swarmscope.solving.least_squares.marquardt import Descents
from swarmscope.solving.least_squares.minima import SAME, Minima
from swarmscope.solving.least_squares.objective import Objective, Parameters
from swarmscope.solving.least_squares.patterns import Axis, Pattern, strata
from swarmscope.solving.least_squares.screening import Screening
from swarmscope.solving.solution import Findings

_EVALUATIONS, _SECONDS = 300_000, 60.0
_LAST_ROUND = 20.0
"""The default limits, and the time after which no round then begins."""
_MOST_SHARE, _LEAST_SHARE = 0.88, 0.1
"""Of a given budget, the rounds take at most and at least so much."""
_ROWS, _MORE_ROWS = 128, 16
"""The rows on which guesses are screened at first, and the growth from one subset to the next."""
_RIVALS_ROWS = 16_000
"""The fits that cannot be the best are followed only while their rows add up to no more."""
_RIVAL_ROUNDS = 5
"""A close runner-up calls for so many rounds that look for others."""
_FRESH, _MOVED, _GIVEN = "fresh guesses", "moved terms", "the start"
_MISFIT = (
    "Neighbouring residuals are alike, so the model may lack a term, and the standard errors, "
    "which assume independent errors, may be too small."
)


class FitSearch:
    """The search for a fit's minima, and what it has found."""

    @np.errstate(all="ignore")
    def __init__(self, problem: Problem, limits: RunOptions) -> None:
        self._is_limited = bool(limits.max_evaluations or limits.max_seconds)
        given = limits.max_evaluations or 2**62, limits.max_seconds or np.inf
        most, longest = given if self._is_limited else (_EVALUATIONS, _SECONDS)
        self.problem, self.budget = problem, Budget(most, longest, limits.seed)
        model: Any = problem.model
        black_box = problem.calls_python and problem.black_box
        self._searched = problem = copy.copy(problem)
        self._calls: LimitedCalls | None = None
        if black_box:
            # A batch is paid for at once, but time may run out between its calls.
            model, self._calls = model.limited(lambda: self.budget.spend(0))
            problem.model = problem.objective = model
        self._model = model
        start = problem.start if limits.start is None else limits.start
        self._axes = [Axis(each) for each in model.values.T if np.ptp(each)]
        self._runs = 0
        self._parameters = Parameters(problem)
        self._all = Objective(model, self._parameters, self.budget, black_box)
        self._guesses = Guesses(self._all, None if start is None else problem.starting(start))
        self._of_data = self._patterns((model.observed - np.median(model.observed)) * model.weights)
        self._guesses.patterns = self._of_data
        self._screening = Screening(self._parameters, self._guesses, self.budget.rng)
        self._outlines = Outlines(self._all, self._axes)
        points = self._guesses.given
        self._start = None if points is None else points.mean(axis=0)
        self._minima = Minima(self._all, self._outlines, self._start)
        self._latest = np.empty((0, self._parameters.dim))
        """The points in hand, of which a search that is cut short still polishes the best."""
        self._misses: np.ndarray | None = None
        """The observed values less those of the best fit."""
        self._is_misfit = False
        """Whether the best fit's residuals are correlated beyond doubt."""
        self._unexplained: list[Pattern] = []
        """The patterns of the best fit's residuals, apart from those that look like noise."""

    @np.errstate(all="ignore")
    def run(self) -> None:
        """Search until the evidence is strong or the budget is spent, and polish the minima."""
        budget = self.budget
        budget.allow(_MOST_SHARE)
        with contextlib.suppress(BudgetExhausted):
            self._search()
        budget.allow(min(budget.share_done + 1 - _MOST_SHARE, 1) if budget.stopped else 1)
        with contextlib.suppress(BudgetExhausted):
            if len(self._latest):
                lowest = self._latest[[self._all.values(self._latest).argmin()]]
                self._descend(self._all, lowest, [_FRESH])
            self._polish_best()
            rivals = _RIVALS_ROWS // 2 // self._model.rows + 2
            self._minima.polish_rivals(self._copies(), rivals)
            self._polish_best()
            self._minima.polish_kinks(self._searched)
            self._minima.list_equivalents(self._copies(), min(rivals, 6))

    def findings(self) -> Findings:
        """The verified minima so far, and whether the best point is one of them."""
        basins, flaw = self._minima.basins(), self._minima.flaw
        proof = "the model is linear in its parameters" if self._all.is_convex else None
        return Findings(self.problem, self.budget, basins, flaw, self._runs, proof)

    def notes(self) -> list[str]:
        """The problem's notes, and what else a user should know about the best fit."""
        notes, model = self.problem.notes, self._model
        if self._minima.flaw and len(self.budget.best_x):
            notes += model.obstacles(self.problem.space.embed(self.budget.best_x[None])[0])
        elif self._is_misfit and len(self._axes) == len(model.responses) == 1:
            notes.append(_MISFIT)
        return notes

    def _search(self) -> None:
        budget, fruitless, given = self.budget, 0, self._guesses.given
        first = (
            self._parameters.inside(np.ones((1, self._parameters.dim))) if given is None else given
        )
        self._latest = first[:1]
        if given is not None or budget.left < 4:
            self._note(first[0])
        if self._calls:
            # The rounds are sized by the evaluations that are left, so a slow model gets few.
            objective = self._subset(_ROWS)
            objective.values(first[:1])
            began = budget.elapsed
            objective.values(first[:1])
            in_time = budget.seconds / max(budget.elapsed - began, 1e-9)
            budget.evaluations = min(budget.evaluations, max(2 * in_time, budget.used + 50))
            budget.allow(_MOST_SHARE)
            self._calls.allow_like_last()
        if given is not None:
            self._try_start(given[: int(np.clip(self._all.affordable // 4, 1, 1000))])
        rival_rounds = 0
        for number in itertools.count():
            before, is_sure = self._minima.ends[:1], fruitless >= self._patience()
            self._round(number, is_sure)
            self._polish_best()
            ends = self._minima.ends
            gained = ends and not (before and before[0].ties_with(ends[0]))
            fruitless = 0 if gained else fruitless + 1
            rival_rounds += is_sure
            is_due = not self._is_limited or budget.share_done >= _LEAST_SHARE
            is_due &= rival_rounds >= _RIVAL_ROUNDS or not self._has_close_rivals()
            is_late = not self._is_limited and budget.elapsed > _LAST_ROUND
            if is_late or (is_sure and fruitless and is_due) or (ends and self._all.is_convex):
                return

    def _patience(self) -> int:
        """The number of rounds with no better fit after which only rivals are looked for."""
        if not self._minima.ends:
            return 20
        best, terms = self._minima.ends[0], len(self._screening.terms)
        agreed = best.hits[_FRESH] >= max(self._runs / 5, 4)
        sound = best.is_minimum or not self._model.least_squares
        if sound and not self._unexplained:
            return min(terms, 2) if agreed else min(2 + terms, 5)
        return 2 + 2 * terms if sound and agreed else 6 + 4 * terms

    def _has_close_rivals(self) -> bool:
        """Whether the basins within closed bounds are worth listing, as another fit comes near."""
        ends, parameters = self._minima.ends, self._parameters
        is_closed = np.isfinite(parameters.bounds[parameters.linear :]).all()
        return bool(is_closed and ends[1:] and self._minima.is_close(ends[1]))

    def _try_start(self, given: np.ndarray) -> None:
        objective = self._subset(_ROWS * _MORE_ROWS)
        points, values = objective.projected(given)
        points = np.where(values[:, None] < np.inf, points, given)[values.argsort()[:8]]
        self._descend(objective, points, [_GIVEN] * len(points), 100)
        self._polish_best()

    def _round(self, number: int, for_rivals: bool) -> None:
        """Descend from fresh guesses, and from the best fits with a part moved elsewhere.

        Improving a start leads it towards the best fit, so a round `for_rivals` improves none. Nor
        does the first, which is enough for an easy fit.
        """
        size = max(_ROWS, 16 * self._parameters.dim) * 2 ** min(number % 4, number // 4)
        # Smoothing shows faint and narrow terms, but hides fast waves.
        objective, ends = self._subset(size, smooth=number % 3 == 1), self._minima.ends[:5]
        fresh, values = self._screening.fresh(objective, for_rivals)
        if not len(fresh):
            return
        self._latest = fresh[:1]
        if not ends:
            self._note(fresh[0])
        fits = np.array([end.x for end in ends]).reshape(-1, self._parameters.dim)
        improve = number and not for_rivals
        points = self._screening.improved(objective, fresh, values, fits) if improve else fresh
        for pattern in self._unexplained[:3] if improve and ends and number % 3 != 1 else ():
            tuned = self._screening.tuned(objective, ends[0].x, pattern.frequencies[0])
            points = np.vstack([tuned, points])
        methods = [_MOVED] * (len(points) - len(fresh)) + [_FRESH] * len(fresh)
        self._descend(objective, points, methods)
        if not for_rivals:
            self._add_waves(self._subset(size))

    def _add_waves(self, objective: Objective) -> None:
        """While that improves a new best fit, give a term the frequency that is in its residuals.

        This precedes the polish, which is slow where a wave is missing and two terms share another.
        """
        for _ in self._screening.terms[1:]:
            if not self._minima.ends or (best := self._minima.ends[0]).result:
                return
            left = self._patterns(self._all.residuals(best.x[None])[0])
            waves = [each.frequencies[0] for each in left[:3] if each.is_wave]
            tuned = [x for wave in waves for x in self._screening.tuned(objective, best.x, wave)]
            if not tuned:
                return
            self._descend(objective, np.array(tuned), [_MOVED] * len(tuned))
            if self._minima.ends[0].ties_with(best):
                return

    def _note(self, x: np.ndarray) -> None:
        """Evaluate a point over all the rows, so that there is an answer however soon."""
        self.budget.record(self._parameters.reduced(x), float(self._all.values(x[None])[0]))

    def _descend(
        self, objective: Objective, points: np.ndarray, methods: list[str], steps: int = 30
    ) -> None:
        """Descend from the points, and carry the best ends over ever more rows, to all of them."""
        minima, hits = self._minima, [Counter([method]) for method in methods]
        self._runs += len(points)
        best, near = minima.ends[:1], False
        while len(points) and objective is not self._all:
            # Whatever joins the best fit on a subset need not be carried further.
            points = np.vstack([*(end.x for end in best), points])
            hits = [end.hits for end in best] + hits
            ends = minima.merged(minima.ended(self._run(objective, points, near, steps), hits))
            smooth = objective.model is not self._model
            objective, near = self._subset(objective.size * _MORE_ROWS, smooth), True
            ends = ends[: np.clip(_RIVALS_ROWS // objective.size, 1, 4)]
            ends = [end for end in ends if not (best and end.hits is best[0].hits)]
            points, hits = np.array([end.x for end in ends]), [end.hits for end in ends]
        if len(points):
            descents = self._run(objective, points, near, steps)
            minima.keep(minima.ends + minima.ended(descents, hits))
        self._latest = self._latest[:0]

    def _run(self, objective: Objective, points: np.ndarray, near: bool, steps: int) -> Descents:
        if near and self._model.loss == "poisson":
            # A curve that is positive on a subset may not be on more rows.
            undefined = objective.values(points) == np.inf
            points[undefined] = objective.projected(points[undefined])[0]
        descents, ends = Descents(objective, points, near), self._minima.ends
        self._latest = descents.x
        rival = ends[0].value if ends and objective is self._all else np.inf
        return descents.run(steps, SAME / 30, rival)

    def _polish_best(self) -> None:
        """Polish the best end unless that has been done, and look at its residuals."""
        minima = self._minima
        while minima.ends and not minima.ends[0].result:
            minima.polish(minima.ends[:1], self._copies(), 500)
            for best in minima.ends[:1]:
                residuals = self._all.residuals(best.x[None])[0]
                curve, observed = self._all.predictions(best.x), self._model.observed
                if self._calls:
                    self._calls.allow_like_last()
                is_exact, self._misses = best.value <= 100 * best.error, observed - curve
                left = self._patterns(residuals)
                self._is_misfit = not is_exact and any(each.correlation > 4 for each in left)
                if (scrambled := self._outlines.scrambled(best.x, curve)) is not None:
                    is_exact = False
                    left = self._patterns((scrambled - observed) * self._model.weights)
                self._guesses.patterns = self._of_data + left
                self._unexplained = [each for each in left if not (is_exact or each.is_noise)]

    def _copies(self) -> Copies:
        return Copies(self._subset(2 * _ROWS), self._outlines, self._screening.terms, self._start)

    def _patterns(self, residuals: np.ndarray) -> list[Pattern]:
        residuals = self._all.clipped(residuals)
        return [Pattern(axis, residuals) for axis in self._axes]

    def _subset(self, size: int, smooth: bool = False) -> Objective:
        """About so many of the rows. Those that are `smooth` have their neighbours' mean errors."""
        if 2 * size >= self._model.rows:
            return self._all
        is_one_curve = len(self._axes) == len(self._model.responses) == 1
        misses = self._misses if smooth and is_one_curve else None
        return self._all.sampled(*strata(self._guesses.patterns, self._model.rows, size), misses)
