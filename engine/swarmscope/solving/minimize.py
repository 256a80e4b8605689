"""`minimize`: a global search that needs no tuning, followed by a polish that verifies minima."""

import contextlib
import copy
import functools
import math
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.graph.collector import collector_paused
from swarmscope.problems.constraints import as_tuple
from swarmscope.problems.function import PROBES, PythonFunction
from swarmscope.problems.points import for_user
from swarmscope.problems.problem import Problem
from swarmscope.runs.diagnostics.notes import nothing_finite
from swarmscope.runs.options import RunOptions, options_among
from swarmscope.runs.progress import is_shown, progress_bar
from swarmscope.runs.verification import confirmed_best
from swarmscope.solving.basins import Basins
from swarmscope.solving.budget import UNLIMITED, Budget
from swarmscope.solving.calling.calls import ObjectiveStopped
from swarmscope.solving.calling.plan import CallPlan
from swarmscope.solving.calling.processes import is_serial
from swarmscope.solving.optimize_result import OptimizeResult
from swarmscope.solving.oracle import Mismatch, Oracle
from swarmscope.solving.portfolio import Portfolio
from swarmscope.solving.scipy_call import SciPyCall, with_scipys_positions
from swarmscope.solving.searches import Searches

if TYPE_CHECKING:
    from swarmscope.solving.solution import Solution

_NOISY = "f gave two values at one point. The best value may owe much to luck."


@with_scipys_positions
def minimize(
    fun: Any,
    bounds: Any = None,
    args: Any = (),
    *,
    x0: Any = None,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    seed: Any = None,
    start: Any = None,
    constraints: Any = (),
    integrality: Any = None,
    workers: Any = None,
    out: str | os.PathLike[str] | None = None,
    callback: Callable[..., object] | None = None,
    progress: bool | None = None,
    **scipy_keywords: Any,
) -> "Solution":
    """Search for the global minimum of a function, and list its local minima.

    Several searches share the budget. The points that they reach are then polished and verified.

    Parameters
    ----------
    fun : callable, str or Problem
        A function of one array, a formula, or a problem, which may be maximised or discrete.
    bounds : pair, sequence of pairs, dict or scipy.optimize.Bounds, optional
        ``(low, high)`` for all the variables, or for each. Leave it out for a `Problem`.
    args : tuple, optional
        Further arguments of a Python function, which is called as ``fun(x, *args)``.
    x0 : array_like, optional
        SciPy's name for `start`.
    max_evaluations : int, optional
        The most evaluations; a value with its gradient counts one. With neither limit, the search
        stops once the evidence is strong, and goes on for about 10 s while it is weak.
    max_seconds : float, optional
        The most time, apart from compiling.
    seed : int or numpy.random.Generator, optional
        Makes the result repeatable, unless `max_seconds` is given.
    start : array_like or Normal, optional
        A point, an ``(n, d)`` array of points or a distribution to try first. The search still
        covers the whole box.
    constraints : str, constraint or sequence of them, optional
        Formulas such as ``"x^2 + y^2 <= 1"`` and ``"x*y == 2"``, or SciPy's `LinearConstraint`,
        `NonlinearConstraint` and dicts. They are added to any that a `Problem` has.
    integrality : bool or sequence of bool, optional
        Which variables are whole numbers, as in SciPy. `bounds` may also hold `Int`, `Choice` and
        `Real`.
    workers : int, Executor, distributed.Client or callable, optional
        Calls a Python function, as a black box, in parallel: in so many processes (-1 for one on
        each core), on an executor or a Dask cluster, or as ``workers(function, points)``. The
        result is fixed by the seed and the number of workers.
    out : str or path, optional
        A folder in which each call of a Python function is saved as it ends. A solve that was
        stopped goes on from there, and repeats no call. The function runs as a black box.
    callback : callable, optional
        Called at each new best, and about 20 times a second, with an `OptimizeResult` of `x`,
        `fun`, `nfev` and the `share` of the budget spent. If it returns True or raises
        `StopIteration`, the search ends and the polish begins. It may have SciPy's signatures.
    progress : bool, optional
        Whether to show a progress bar. By default, only in a terminal.
    **scipy_keywords
        The other arguments of SciPy's `differential_evolution` and `dual_annealing`. `maxiter`,
        `popsize` and `maxfun` limit the evaluations, and `rng`, `init`, `disp` and `vectorized`
        keep their meanings. Those that tune SciPy's own methods have no effect.

    Returns
    -------
    Solution
        The best point `x` and its value `fun`, whether it is a verified local minimum
        (`success`), and the table of `basins`. If no feasible point was found, `x` is the least
        infeasible one, `fun` is NaN and `maxcv` is the violation.

    Raises
    ------
    SwarmscopeError
        If an argument is invalid, or no point tried has a finite value.

    Notes
    -----
    Ctrl-C, or an exception in `fun`, reaches the caller with the solution so far as its `result`.
    """
    if not is_serial(workers):
        # As in SciPy, workers get one point at a time.
        scipy_keywords.pop("vectorized", None)
    scipy = SciPyCall(scipy_keywords, minimize)
    start, seed = scipy.start(start, x0, bounds), scipy.seed(seed)
    fun, progress = scipy.function(fun, args), scipy.progress(progress)
    calling = CallPlan(workers, out)
    seed = calling.saved_seed if seed is None else seed
    limits = RunOptions(**options_among(locals()))
    problem = problem_of(fun, bounds, start, "minimize", integrality, constraints)
    limits = scipy.limited(limits, len(problem.free))
    function, callback = problem.function(), scipy.callback(callback, len(problem.free))
    is_fit = bool(problem.model and problem.model.is_fit and problem.free)
    is_fit &= not (problem.space.reduced.rounded or problem.is_constrained)
    with calling.opened(problem, function, limits.seed, is_fit) as problem:
        general = _discrete if problem.space.discrete else solved
        solve = _fitted if is_fit else functools.partial(general, calling=calling)
        while True:
            try:
                found = solve(problem, function, limits, callback, progress)
                found.notes += calling.notes
                return scipy.completed(found)
            except Mismatch as mismatch:
                problem = problem.as_black_box(str(mismatch))
            except ObjectiveStopped as stopped:
                raise stopped.__cause__ or stopped from None


def solved(
    problem: Problem,
    function: PythonFunction,
    limits: RunOptions,
    callback: Callable[[Any], object] | None,
    progress: bool | None,
    calling: CallPlan,
) -> "Solution":
    """Search, polish and build the solution. Raises `Mismatch` if f was compiled wrongly."""
    from swarmscope.solving.solution import Findings, solution

    budget = Budget(
        limits.max_evaluations or UNLIMITED, limits.max_seconds or math.inf, limits.seed
    )
    with budget.paused():
        oracle = Oracle(problem, function, limits.start, budget, calling.rounds, calling.journal)
    problem, notes = oracle.problem, oracle.problem.notes
    searches: Searches
    if problem.is_constrained:
        with budget.paused(), collector_paused():
            from swarmscope.solving.constrained.polish import polish_constrained
            from swarmscope.solving.constrained.portfolio import ConstrainedPortfolio
            from swarmscope.solving.constrained.searches import ConstrainedSearches

        basins = Basins(searches := ConstrainedSearches(oracle), polish_constrained)
        portfolio: Portfolio = ConstrainedPortfolio(searches, basins, limits.ceiling)
    else:
        basins = Basins(searches := Searches(oracle))
        portfolio = Portfolio(searches, basins, limits.ceiling)

    def so_far() -> "Solution":
        return solution(Findings.of(searches, basins), notes, limits.seed)

    calling.began(oracle.calls, so_far)
    with _reported(problem, budget, callback, progress, so_far):
        try:
            portfolio.run()
        finally:
            oracle.calls.finish()
    if problem.is_constrained and problem.model and problem.model.is_fit:
        notes.append("The standard errors take no account of the constraints.")
    if portfolio.noisy:
        notes.append(_NOISY)
    found = so_far()
    oracle.compare(np.array([found.x, *map(found.point, range(min(len(found.basins), PROBES)))]))
    if budget.rows and not oracle.black_box:
        original = function if problem.calls_python else None
        found["fun"], found["x"] = confirmed_best(problem, found.x, found.fun, original)
        if found.success:
            found.basins.iloc[0, [0, *range(2, 2 + problem.dim)]] = [found.fun, *found.x]
    found["conditions"] = limits
    return found


def _fitted(
    problem: Problem,
    function: PythonFunction,
    limits: RunOptions,
    callback: Callable[[Any], object] | None,
    progress: bool | None,
) -> "Solution":
    """The same for a fit of a model to data, which has a search of its own."""
    from swarmscope.solving.least_squares.search import FitSearch
    from swarmscope.solving.solution import solution

    given = problem.pinned(function, PROBES, problem.starting(None))
    # That search finds each parameter's magnitude by itself, so it needs no log scale.
    (problem := copy.copy(given)).bounds = given.bounds
    search = FitSearch(problem, limits)

    def so_far() -> "Solution":
        found = solution(search.findings(), search.notes(), limits.seed)
        found["problem"] = given
        return found

    with _reported(problem, search.budget, callback, progress, so_far):
        search.run()
    found = so_far()
    if problem.calls_python and not problem.black_box:
        points = np.array([found.x, *map(found.point, range(len(found.basins)))])
        if reason := function.disagreement(problem.compile(), points):
            raise Mismatch(reason)
    found["conditions"] = limits
    return found


def _discrete(
    problem: Problem,
    function: PythonFunction,
    limits: RunOptions,
    callback: Callable[[Any], object] | None,
    progress: bool | None,
    calling: CallPlan,
) -> "Solution":
    """The same among bits, integers or permutations."""
    from swarmscope.solving.discrete import DiscreteSearch
    from swarmscope.solving.solution import solution
    from swarmscope.solving.specialised.choice import specialised_search

    search = specialised_search(problem, limits) or DiscreteSearch(
        problem, function, limits, calling
    )

    def so_far() -> "Solution":
        notes = [*search.problem.notes, *[_NOISY] * search.noisy]
        return solution(search.findings(), notes, limits.seed)

    with (
        _reported(problem, search.budget, callback, progress, so_far),
        contextlib.ExitStack() as end,
    ):
        if isinstance(search, DiscreteSearch):
            calling.began(search.calls, so_far)
            end.callback(search.calls.finish)
        search.run()
    found = so_far()
    found["conditions"] = limits
    return found


@contextlib.contextmanager
def _reported(
    problem: Problem,
    budget: Budget,
    callback: Callable[[Any], object] | None,
    progress: bool | None,
    so_far: Callable[[], "Solution"],
) -> Iterator[None]:
    """Report the progress of the search in a `with` block. An exception gets its `result`."""

    def report() -> object:
        show_share(budget.progress, f"best {problem.sign * budget.best:.8g}")
        x, value = problem.space.embed(budget.best_x[None])[0], problem.sign * budget.best
        now = {
            "x": for_user(problem, x),
            "fun": value,
            "nfev": budget.used,
            "share": budget.progress,
        }
        return callback and callback(OptimizeResult(now))

    try:
        with progress_bar("Solving", progress) as show_share:
            if callback or is_shown(progress):
                budget.report = report
            yield
    except BaseException as caught:
        with contextlib.suppress(Exception):
            error = (isinstance(caught, ObjectiveStopped) and caught.__cause__) or caught
            error.result = so_far() if budget.rows else None  # type: ignore[attr-defined]
        raise
    if not budget.rows and (not len(budget.best_x) or budget.admits(budget.best_x)):
        raise nothing_finite(budget.used)


def problem_of(
    fun: Any, bounds: Any, start: Any, caller: str, integrality: Any = None, constraints: Any = ()
) -> Problem:
    """The problem that the arguments of `minimize` or `sample`, the `caller`, describe."""
    if not isinstance(fun, Problem):
        dim = np.shape(start)[-1] if callable(fun) and np.ndim(start) else None
        return Problem(fun, bounds, dim=dim, integrality=integrality, constraints=constraints)
    if bounds is not None or integrality is not None:
        given = "integrality" if bounds is None else "bounds"
        raise SwarmscopeError(f"A Problem has its own {given}. Leave {given} out.")
    if fun.space.discrete and caller == "sample":
        raise SwarmscopeError(
            f"{caller} works on reals, and this problem is over {fun.family}. Use "
            "run(problem, Gibbs())."
        )
    problem = fun.snapshot()
    if more := as_tuple(constraints):
        problem.constraints = (*problem.constraints, *more)
    return problem
