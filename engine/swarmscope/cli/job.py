"""From options to the problem, the lanes and the conditions of a run."""

import math
from argparse import Namespace
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

import swarmscope as ss
from swarmscope.errors import SwarmscopeError
from swarmscope.formula import MissingDimensionError
from swarmscope.problems import CATALOGUE

_DEFAULT_LANES = ("gd", "ula")


def problem(options: Namespace, unset_parameter: float | None = None) -> ss.Problem | None:
    """The problem, if one is named. `unset_parameter` is the value of any name that has none."""
    if options.function is None:
        for name in "bounds", "dim", "variables", "param", "maximize":
            if getattr(options, name):
                raise SwarmscopeError(f'--{name} needs a function. Give one, such as "x^2 + y^2".')
        return None
    if options.function in CATALOGUE:
        return _from_catalogue(options)
    return _from_formula(options, unset_parameter)


def algorithms(options: Namespace) -> list[ss.Algorithm]:
    """One for each lane. A lane's own `particles` setting comes before --particles."""
    lanes = options.algorithms or [ss.ALGORITHMS[name]() for name in _DEFAULT_LANES]
    return [
        replace(lane, particles=options.particles) if lane.particles is None else lane
        for lane in lanes
    ]


def conditions(options: Namespace, problem: ss.Problem | None) -> dict[str, Any]:
    """The keywords that `run` and the window share."""
    start = options.start
    if isinstance(start, list) and len(start) == 1 and problem is not None:
        start = np.full(problem.dim, start[0])
    passed = ("steps", "max_evaluations", "max_seconds", "seed", "precision")
    return {name: getattr(options, name) for name in passed} | {
        "start": start,
        "backend": _backend(options.backend),
    }


def _from_catalogue(options: Namespace) -> ss.Problem:
    if options.variables:
        raise SwarmscopeError(f"{options.function} names its own variables. Leave out --variables.")
    make = CATALOGUE[options.function]
    listed = make() if options.dim is None else make(dim=options.dim)
    if options.param:
        listed = listed.with_params(**dict(options.param))
    if not (options.bounds or options.maximize):
        return listed
    # The listed optimum and start belong to the listed box and direction.
    return ss.Problem(
        listed.objective,
        _bounds(options) or listed.bounds,
        dim=listed.dim,
        params=listed.params,
        maximize=options.maximize,
        name=listed.name,
    )


def _from_formula(options: Namespace, unset_parameter: float | None) -> ss.Problem:
    text, params, dim = options.function, dict(options.param), options.dim
    if close := _misspelt(text):
        raise SwarmscopeError(f"{text} is not in the catalogue. Did you mean {close}?")
    if dim is None and not options.variables and len(options.bounds or ()) > 1:
        dim = len(options.bounds)
    try:
        formula = ss.parse(text, variables=options.variables, params=params, dim=dim)
    except MissingDimensionError as error:
        reason = "x is a vector here. Give its length, as in --dim 10."
        raise ss.FormulaError.at(error, text, reason) from None
    for name in params:
        if name not in formula.parameters or name in formula.variables:
            raise SwarmscopeError(f"The formula has no parameter {name}. Leave out --param {name}.")
    if unset_parameter is not None:
        params = dict.fromkeys(formula.parameters, unset_parameter) | params
    try:
        formula.require(params)
    except ss.FormulaError as error:
        name = next(name for name in formula.parameters if name not in params)
        reason = f"{name} has no value. Add --param {name}=1, or list it in --variables to vary it."
        raise ss.FormulaError.at(error, text, reason) from None
    return ss.Problem(text, _bounds(options), dim=dim, params=params, maximize=options.maximize)


def _misspelt(text: str) -> str | None:
    """The catalogue's name that a lone word resembles."""
    word = text.strip().lower().replace("-", "_")
    close = get_close_matches(word, CATALOGUE, 1, 0.75) if word.isidentifier() else []
    return close[0] if close else None


def _bounds(options: Namespace) -> Any:
    pairs = [tuple(pair) for pair in options.bounds or ()]
    if not options.variables:
        return pairs[0] if len(pairs) == 1 else pairs or None
    if len(pairs) <= 1:
        return dict.fromkeys(options.variables, pairs[0] if pairs else (-math.inf, math.inf))
    if len(pairs) != len(options.variables):
        raise SwarmscopeError(
            f"--bounds is given {len(pairs)} times, and --variables lists "
            f"{len(options.variables)}. Give it once for all, or once for each."
        )
    return dict(zip(options.variables, pairs, strict=True))


def _backend(text: str) -> str | ss.Device:
    if text.lower() in ("auto", "numba", "opencl"):
        return text.lower()
    numbered = {str(number): device for number, device in enumerate(ss.devices())}
    if text not in numbered:
        raise SwarmscopeError(
            f"There is no backend {text!r}. Use auto, numba, opencl, or a device's number in "
            f"`swarmscope devices`: {', '.join(numbered)}."
        )
    return numbered[text]
