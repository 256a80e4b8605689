"""Reads a call that was written for SciPy's `differential_evolution` or `dual_annealing`."""

import contextlib
import difflib
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from swarmscope.errors import SwarmscopeError
from swarmscope.problems.constraints import Limits, Rows
from swarmscope.problems.problem import Problem
from swarmscope.runs.options import RunOptions

if TYPE_CHECKING:
    from swarmscope.solving.solution import Solution

Callback = Callable[[Any], object]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_EVOLUTION = (
    *("strategy", "maxiter", "popsize", "tol", "mutation", "recombination", "rng", "callback"),
    *("disp", "polish", "init", "atol", "updating", "workers", "constraints", "x0"),
)
_ANNEALING = (
    *("maxiter", "minimizer_kwargs", "initial_temp", "restart_temp_ratio", "visit", "accept"),
    *("maxfun", "rng", "no_local_search", "callback", "x0"),
)
"""The arguments that follow `args` in the two functions, in order."""
_READ = {"maxiter", "popsize", "maxfun", "rng", "disp", "vectorized"}
_POPSIZE = 15
_USUAL = 2000
"""A limit of up to so many evaluations for each variable is a budget to be spent."""
_USE_X0 = (
    "The second argument of minimize is a pair of bounds for each variable. Give a starting point "
    "as x0=, with or without bounds: minimize(f, x0=[1, 2])"
)


def with_scipys_positions(minimize: _Function) -> _Function:
    """Let `minimize` take its function as `func`, and SciPy's other arguments by position."""

    @functools.wraps(minimize)
    def call(*positional: Any, **keywords: Any) -> Any:
        if len(positional) > 1 and "bounds" in keywords:
            raise SwarmscopeError(f"There are two bounds. {_USE_X0}.")
        if "func" in keywords and not positional and "fun" not in keywords:
            keywords["fun"] = keywords.pop("func")
        if len(positional) > 1 and not isinstance(fun := positional[0], Problem):
            has_start = any(keywords.get(name) is not None for name in ("start", "x0"))
            if _is_point(bounds := positional[1], callable(fun) and not has_start):
                raise SwarmscopeError(f"bounds is {bounds!r:.80}. {_USE_X0}.")
        rest = positional[3:]
        names = _ANNEALING if rest and isinstance(rest[0], Real) else _EVOLUTION
        if len(rest) > len(names):
            raise SwarmscopeError(f"minimize takes at most {3 + len(names)} arguments by position.")
        named = dict(zip(names, rest, strict=False))
        return minimize(*positional[:3], **named, **keywords)

    return cast(_Function, call)


class SciPyCall:
    """The arguments of `minimize` that come from SciPy, restated as its own."""

    def __init__(self, keywords: Mapping[str, Any], own: Callable[..., Any]) -> None:
        """Check the `keywords` that are not among the named parameters of `own`."""
        known = {*_EVOLUTION, *_ANNEALING, *_READ, *inspect.signature(own).parameters}
        for name in keywords.keys() - known:
            close = difflib.get_close_matches(name, known, 1, 0.75)
            advice = f"Did you mean {close[0]}?" if close else "Leave it out."
            if name in inspect.signature(Problem).parameters:
                advice = f"Give it a Problem(..., {name}=...) in place of the function."
            raise SwarmscopeError(f"minimize has no argument {name}. {advice}")
        self._given = {name: value for name, value in keywords.items() if value is not None}
        for name in self._given.keys() & {"maxiter", "popsize", "maxfun"}:
            value, least = self._given[name], int(name != "maxiter")
            if not (isinstance(value, Real) and float(value) >= least):
                raise SwarmscopeError(f"{name} is {value!r:.80}. Give a number from {least} up.")
        self._population = self._given.get("popsize", _POPSIZE)
        self.vectorized = bool(self._given.get("vectorized"))

    def function(self, fun: Any, args: Any) -> Any:
        """The objective as a function of one point alone."""
        args = tuple(args) if isinstance(args, tuple | list) else () if args is None else (args,)
        if not (args or self.vectorized):
            return fun
        if not callable(fun) or isinstance(fun, Problem):
            raise SwarmscopeError(
                "args and vectorized are for a Python function. Give the constants of a formula "
                "or a Problem as its params."
            )
        try:
            # Some functions written in C have no signature to read.
            with contextlib.suppress(ValueError):
                inspect.signature(fun).bind(None, *args)
        except TypeError as error:
            raise SwarmscopeError(
                f"The function cannot be called with one point and {len(args)} args: {error}."
            ) from None
        bound: Any = functools.partial(_on_column if self.vectorized else _on_point, fun, *args)
        bound.__name__ = getattr(fun, "__name__", type(fun).__name__)
        return bound

    def start(self, start: Any, x0: Any, bounds: Any) -> Any:
        """The start: `x0`, and the rows of `init`, which SciPy moves inside the bounds."""
        if start is not None and x0 is not None:
            raise SwarmscopeError("start and x0 mean the same. Give one of them.")
        first = start if x0 is None else [x0] if isinstance(x0, Real) else x0
        if isinstance(rows := self._given.get("init", ""), str):
            return first
        try:
            sides = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else np.transpose(bounds)
            inside = np.clip(rows, *sides)
            return np.vstack([inside] if first is None else [np.asarray(first), inside])
        except (TypeError, ValueError):
            raise SwarmscopeError(f"init is {rows!r:.80}. Give a row for each point.") from None

    def seed(self, seed: Any) -> Any:
        """The seed, drawn from `seed` or `rng` if that is a generator."""
        if seed is not None and "rng" in self._given:
            raise SwarmscopeError("seed and rng mean the same. Give one of them.")
        seed = self._given.get("rng", seed)
        if isinstance(seed, np.random.RandomState) or seed is np.random:
            return int(seed.randint(2**31 - 1))
        if isinstance(seed, np.random.Generator | np.random.BitGenerator | np.random.SeedSequence):
            return int(np.random.default_rng(seed).integers(2**31))
        return seed

    def progress(self, progress: bool | None) -> bool | None:
        """Whether to show a progress bar, which `disp` asks for too."""
        return self._given.get("disp") if progress is None else progress

    def limited(self, limits: RunOptions, dim: int) -> RunOptions:
        """The limits, with what `maxiter` and `maxfun` allow as the ceiling on the evaluations."""
        generations = self._given.get("maxiter", math.inf) + 1
        most = min(
            generations * max(self._population * dim, 5), self._given.get("maxfun", math.inf)
        )
        if most >= (limits.max_evaluations or math.inf):
            return limits
        # SciPy's methods stop early, so their users give limits that they do not mean to reach.
        if limits.max_evaluations or limits.max_seconds or most <= _USUAL * (dim + 1):
            return replace(limits, max_evaluations=int(most))
        return replace(limits, ceiling=int(most))

    def callback(self, callback: Any, dim: int) -> Callback | None:
        """The callback as a function of one result.

        SciPy's forms are called at a new best or in a new iteration, until they ask for a stop.
        """
        if callback is None:
            return None
        if not callable(callback):
            raise SwarmscopeError(f"callback is {callback!r:.80}. Give a function.")
        in_scipys_form, has_stopped, last = _form_of(callback), False, None

        def call(now: Any) -> object:
            nonlocal has_stopped, last
            now.update(nit=self._iterations(now.nfev, dim), convergence=now.share)
            if has_stopped or (in_scipys_form and (now.fun, now.nit) == last):
                return has_stopped
            last = now.fun, now.nit
            now.update(population=np.array([now.x]), population_energies=np.array([now.fun]))
            try:
                answer = (in_scipys_form or callback)(now)
                has_stopped = bool(in_scipys_form and answer)
            except StopIteration:
                answer = has_stopped = True
            return answer

        return call

    def completed(self, found: "Solution") -> "Solution":
        """Add the other fields of SciPy's results, and a note on the arguments without effect."""
        rivals = range(int(found.success), len(found.basins))
        found.update(
            nit=self._iterations(found.nfev, len(found.problem.free)),
            status=int(not found.success),
            constr_violation=found.maxcv,
            njev=0,
            nhev=0,
            population=np.array([found.x, *map(found.point, rivals)]),
            population_energies=np.array([found.fun, *found.basins["value"].iloc[rivals.start :]]),
        )
        if not isinstance(found.x, dict):
            given = (c for c in found.problem.constraints if not isinstance(c, str | Rows))
            found["constr"] = [Limits.of(each).violations(found.x.copy()) for each in given]
        used = _READ | (set() if isinstance(self._given.get("init"), str) else {"init"})
        if unused := ", ".join(name for name in self._given if name not in used):
            found.notes.append(f"These settings of SciPy's own method had no effect: {unused}.")
        return found

    def _iterations(self, evaluations: int, dim: int) -> int:
        """The generations that `differential_evolution` would make of so many evaluations."""
        return max(math.ceil(evaluations / max(self._population * dim, 5)) - 1, 1)


def _on_point(function: Callable[..., Any], /, *args_and_point: Any) -> Any:
    return function(args_and_point[-1], *args_and_point[:-1])


def _on_column(function: Callable[..., Any], /, *args_and_point: Any) -> Any:
    """Call a vectorized function on one point, or on the columns of a 2-D array."""
    x = args_and_point[-1]
    if x.ndim == 2:
        return function(x, *args_and_point[:-1])
    return np.reshape(function(x[:, None], *args_and_point[:-1]), -1)[0]


def _is_point(bounds: Any, lacks_dimension: bool) -> bool:
    """Whether `bounds` is a flat list of numbers that cannot be one pair for all the variables."""
    if isinstance(bounds, Real):
        return True
    is_flat = isinstance(bounds, list | tuple) or (
        np.ndim(bounds) == 1 and hasattr(bounds, "shape")
    )
    if not (is_flat and len(bounds) and all(isinstance(each, Real) for each in bounds)):
        return False
    return len(bounds) != 2 or lacks_dimension


def _form_of(callback: Callable[..., object]) -> Callback | None:
    """How to call a callback that has one of SciPy's signatures. None if it has not."""
    try:
        parameters = inspect.signature(callback).parameters
    except (TypeError, ValueError):
        return None
    names = [*parameters]
    required = sum(
        each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
        for each in parameters.values()
    )
    if names == ["intermediate_result"]:
        return lambda now: callback(intermediate_result=now)
    if required == 3 or names[2:3] == ["context"]:
        return lambda now: callback(now.x, now.fun, 0)
    if names[1:2] == ["convergence"]:
        return lambda now: callback(now.x, convergence=now.convergence)
    if required == 2 or (names[:1] in (["x"], ["xk"]) and names[1:2] == ["args"]):
        return lambda now: callback(now.x, now.convergence)
    return None
