"""A copy of a function that sees `math`, `float`, `max` and `np.zeros` as things that trace.

These bypass NumPy's protocols. Only the copy's own names change, so other threads see nothing.
"""

import builtins
import functools
import inspect
import math
from collections.abc import Callable, Iterator
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from swarmscope.graph.tracer import Tracer, lift
from swarmscope.problems.bytecode import changed, is_installed, uses, variables

_UNCOPIED = {"STORE_GLOBAL", "DELETE_GLOBAL", "PUSH_EXC_INFO"}
"""A copy would lose a change to a global, and never raise the domain error that `try` awaits."""
_SAME_NAMES = "sin cos tan sinh cosh tanh exp exp2 expm1 log2 log10 log1p sqrt cbrt erf erfc fabs"
_SAME_NAMES += " fmod floor ceil trunc degrees radians isnan isinf isfinite"


def with_stand_ins(function: Any) -> Any:
    """The copy; or the function itself, if it is not written in Python or cannot be copied.

    One that keeps a log or a best so far is not copied: it would be left holding traced values.
    """
    return function if _keeps_state(function, set()) else _copy(function)


def _copy(function: Any) -> Any:
    if isinstance(function, functools.partial):
        return functools.partial(_copy(function.func), *function.args, **function.keywords)
    if isinstance(function, MethodType):
        method = _copy(function.__func__)
        return function if method is function.__func__ else MethodType(method, function.__self__)
    if not isinstance(function, FunctionType):
        call = type(function).__call__
        return _copy(function.__call__) if isinstance(call, FunctionType) else function
    used, names = uses(function.__code__), dict(function.__globals__)
    if _UNCOPIED & used.operations:
        return function
    for name in used.globals:
        if name in names or name in ("float", "max", "min"):
            names[name] = _stand_in(names.get(name, vars(builtins).get(name)))
    cells = tuple(map(_cell, function.__closure__ or ()))
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _keeps_state(function: Any, seen: set[int], owner: Any = None) -> bool:
    """Whether it changes something that outlasts the call, or names a function that does."""
    if isinstance(function, functools.partial):
        return _keeps_state(function.func, seen)
    if isinstance(function, MethodType):
        return _keeps_state(function.__func__, seen, function.__self__)
    if not isinstance(function, FunctionType):
        call = type(function).__call__
        return isinstance(call, FunctionType) and _keeps_state(call, seen, function)
    if id(function) in seen:
        return False
    seen.add(id(function))
    named = [(each, None) for each in variables(function).values() if inspect.isroutine(each)]
    for holder in owner, *variables(function).values():
        if not isinstance(holder, ModuleType | type):
            methods = (getattr(type(holder), n, None) for n in uses(function.__code__).attributes)
            named += [(each, holder) for each in methods if isinstance(each, FunctionType)]
    own = (pair for pair in named if not is_installed(getattr(pair[0], "__module__", None)))
    return bool(changed(function)) or any(_keeps_state(each, seen, by) for each, by in own)


def _cell(cell: CellType) -> CellType:
    try:
        value = cell.cell_contents
    except ValueError:
        return cell
    return cell if (other := _stand_in(value)) is value else CellType(other)


def _stand_in(value: Any) -> Any:
    if id(value) in _STAND_INS:
        return _STAND_INS[id(value)]
    if not isinstance(value, FunctionType | MethodType | functools.partial):
        return value

    # Copied only when called, so that a function may call itself.
    def copied(*args: Any, **options: Any) -> Any:
        return _copy(value)(*args, **options)

    copied.__dict__ = value.__dict__
    return copied


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return _STAND_INS.get(id(value := getattr(self._module, name)), value)


class _Float:
    dtype = np.dtype(float)
    """NumPy reads this where the class is given as a dtype."""

    def __new__(cls, value: Any = 0.0) -> Any:
        return 1.0 * lift(value).reshape(()) if _is_traced(value) else float(value)


def _is_traced(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = [*value.flat]
    if isinstance(value, list | tuple):
        return any(map(_is_traced, value))
    return isinstance(value, Tracer)


def _either(plain: Callable[..., Any], traced: Callable[..., Any]) -> Callable[..., Any]:
    def chosen(*args: Any, **options: Any) -> Any:
        args = tuple([*arg] if isinstance(arg, Iterator) else arg for arg in args)
        return (traced if _is_traced(args) else plain)(*args, **options)

    return chosen


def _blank(make: Callable[..., np.ndarray]) -> Callable[..., Any]:
    def blank(*args: Any, **options: Any) -> Any:
        array = make(*args, **options)
        return lift(array) if array.dtype == np.float64 and array.size else array

    return blank


def _extreme(how: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *items: how(lift(items if items[1:] else items[0]))


def _array(items: Any, dtype: Any = float) -> Any:
    return lift(items).astype(dtype)


def _logarithm(x: Any, base: Any = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(base)


_TRACED: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): Tracer.rules[name] for name in _SAME_NAMES.split()},
    **{
        getattr(math, "a" + name): getattr(np, "arc" + name)
        for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
    },
    math.log: _logarithm,
    math.pow: np.power,
    math.hypot: lambda *sides: functools.reduce(np.hypot, sides, 0.0),
    math.fsum: lambda terms: np.sum(lift(terms)),
    max: _extreme(np.max),
    min: _extreme(np.min),
    np.array: _array,
    np.asarray: _array,
    np.asanyarray: _array,
}
_STAND_INS: dict[int, Any] = {
    **{id(plain): _either(plain, traced) for plain, traced in _TRACED.items()},
    **{id(make): _blank(make) for make in (np.zeros, np.ones, np.eye)},
    id(np.empty): _blank(np.zeros),
    id(float): _Float,
    id(math): _Module(math),
    id(np): _Module(np),
}
"""By the identity of what each replaces, whatever name it was imported under."""
