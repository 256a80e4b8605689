"""From options to the problem: a name, a file or a formula."""

import math
import os
import sys
from argparse import Namespace
from difflib import get_close_matches
from typing import Any

import swarmscope as ss
from swarmscope.errors import SwarmscopeError
from swarmscope.formula import MissingDimensionError
from swarmscope.problems import CATALOGUE, GENERATORS, SUFFIXES, OpenQuestionError

_SPACES = ("bits", "integers", "permutations")
_FOR_FUNCTIONS = ("bounds", "dim", "variables", "param", "maximize")
_FOR_FILES = ("kind", "colors", "capacity", "decimal")
_FOR_GENERATORS = ("size", "problem_seed")


def chosen(options: Namespace, unset_parameter: float | None = None) -> ss.Problem | None:
    """The problem, if one is named. `unset_parameter` is the value of any name that has none."""
    text = options.problem
    if text is None:
        for name in _given(options):
            example = "x^2 + y^2" if name in _FOR_FUNCTIONS else "sum(x)"
            if name in _FOR_FILES + _FOR_GENERATORS:
                example = "graph.col" if name in _FOR_FILES else "tsp"
            raise SwarmscopeError(f'{_flag(name)} needs a problem. Give one, such as "{example}".')
        return None
    if text in CATALOGUE:
        _allow(options, f"The function {text}", *_FOR_FUNCTIONS)
        return _from_catalogue(options)
    if text in GENERATORS:
        return _from_generator(options)
    if _is_file(options):
        _allow(options, "A file", *_FOR_FILES)
        return _from_file(options)
    if close := _misspelt(text):
        raise SwarmscopeError(f"{text} is not in the catalogue. Did you mean {close}?")
    if spaces := [name for name in _given(options) if name in _SPACES]:
        _allow(options, f"A formula over {spaces[0]}", spaces[0], "variables", "param", "maximize")
    else:
        _allow(options, "A formula", *_FOR_FUNCTIONS, *_SPACES)
    return _from_formula(options, unset_parameter)


def _given(options: Namespace) -> list[str]:
    names = (*_SPACES, *_FOR_FUNCTIONS, *_FOR_FILES, *_FOR_GENERATORS)
    values = {name: getattr(options, name) for name in names}
    return [name for name, value in values.items() if value not in (None, [])]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _allow(options: Namespace, subject: str, *names: str) -> None:
    """No option is passed over in silence."""
    for name in _given(options):
        if name not in names:
            allowed = ", ".join(map(_flag, names))
            raise SwarmscopeError(f"{subject} takes no {_flag(name)}. It takes {allowed}.")


def _is_file(options: Namespace) -> bool:
    """Whether it is one or is meant to be. pathlib would raise on a formula of some length."""
    text, given = os.path.expanduser(options.problem), {*_given(options)}  # noqa: PTH111
    if text.lower().endswith(SUFFIXES) or given.intersection(_FOR_FILES):
        return True
    if given.intersection(_FOR_FUNCTIONS + _SPACES):
        return False
    in_folder = text.startswith(("/", "./", "../")) or os.path.isdir(os.path.dirname(text))  # noqa: PTH112, PTH120
    return in_folder or os.path.isfile(text)  # noqa: PTH113


def _from_file(options: Namespace) -> ss.Problem:
    answers = {name: getattr(options, name) for name in _FOR_FILES}
    try:
        return ss.problems.load(
            options.problem,
            **answers,
            warn=lambda doubt: print(f"swarmscope: {doubt}", file=sys.stderr),
        )
    except OpenQuestionError as error:
        ways = " or ".join(f"--{error.keyword} {choice}" for choice in error.choices or ["N"])
        raise SwarmscopeError(f"{error.question} Add {ways}") from None


def _from_generator(options: Namespace) -> ss.Problem:
    name, generator = options.problem, GENERATORS[options.problem]
    more = ["problem_seed"] * generator.seeded + ["colors"] * (name == "coloring")
    _allow(options, f"The problem {name}", "size", *more)
    size, seed = generator.size if options.size is None else options.size, options.problem_seed or 0
    if options.colors is None:
        return generator(size, seed)
    return generator.make(size, seed, colors=options.colors)


def _space(options: Namespace) -> ss.Bits | ss.Integers | ss.Permutations | None:
    if options.bits is not None:
        return ss.Bits(options.bits)
    if options.integers is not None:
        return ss.Integers(*options.integers)
    return None if options.permutations is None else ss.Permutations(options.permutations)


def _from_catalogue(options: Namespace) -> ss.Problem:
    if options.variables:
        raise SwarmscopeError(f"{options.problem} names its own variables. Leave out --variables.")
    make = CATALOGUE[options.problem]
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
    text, params, dim = options.problem, dict(options.param), options.dim
    if space := _space(options):
        dim = space.n
    if dim is None and not options.variables and len(options.bounds or ()) > 1:
        dim = len(options.bounds)
    try:
        formula = ss.parse(text, variables=options.variables, params=params, dim=dim)
    except MissingDimensionError as error:
        reason = "x is a vector here. Give its length, as in --dim 10 or --bits 10."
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
    bounds = None if space else _bounds(options)
    return ss.Problem(
        formula, bounds, dim=dim, params=params, maximize=options.maximize, space=space
    )


def _misspelt(text: str) -> str | None:
    """The catalogue's name that a lone word resembles."""
    word = text.strip().lower().replace("-", "_")
    close = (
        get_close_matches(word, [*CATALOGUE, *GENERATORS], 1, 0.75) if word.isidentifier() else []
    )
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
