"""Compiles plain loops over arrays, and keeps their machine code so that later runs need no Numba.

Importing Numba and setting it up takes half a second, even if its own cache has the code. So each
function gets an entry point that C could call, and its object code goes where the kernels' does.
That needs code which calls nothing of Numba's: it may not allocate, raise or use `random`.
"""

import ctypes
import functools
import re
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import llvmlite
import numpy as np
from llvmlite import binding

from swarmscope import cache
from swarmscope.backends.numba_compiler import MachineCode, emitted, pass_builder, processor
from swarmscope.backends.numba_queue import pool

_BARE = {"_nrt": False, "error_model": "numpy"}
_C_LIBRARY = re.compile(r"llvm\..*|asin|floor|log|sqrt|mem(cpy|move|set)")


class _Parameter(NamedTuple):
    dtype: np.dtype
    ndim: int

    @property
    def c_types(self) -> list[Any]:
        """An array is passed as its address and its shape."""
        if self.ndim:
            return [ctypes.c_void_p, *[ctypes.c_int64] * self.ndim]
        return [np.ctypeslib.as_ctypes_type(self.dtype)]


def internal(**options: Any) -> Callable[[Any], Any]:
    """A decorator for a function that compiled ones call, which takes `numba.njit`'s options."""

    def decorator(function: Any) -> Any:
        function.numba_options = options
        return function

    return decorator


inlined = internal(forceinline=True)


def compiled(signature: str) -> Callable[[Any], Any]:
    """A decorator that compiles a function now, or loads it. Calls release the GIL.

    The signature, such as "float64[:, :], int64, bool", lists numbers and C-contiguous arrays.
    A call returns the truth of the function's result.
    """
    found = re.findall(r"(\w+)(\[[:, ]+\])?", signature)
    parameters = [_Parameter(np.dtype(name), axes.count(":")) for name, axes in found]
    c_function = ctypes.CFUNCTYPE(ctypes.c_bool, *(t for each in parameters for t in each.c_types))

    def decorator(function: Any) -> Any:
        address, owner = _loaded(internal()(function), parameters)
        entry = c_function(address)

        @functools.wraps(function)
        def call(*arguments: Any) -> bool:
            flat = []
            for argument, (dtype, ndim) in zip(arguments, parameters, strict=True):
                if not ndim:
                    flat.append(argument)
                elif (argument.dtype, argument.ndim) == (
                    dtype,
                    ndim,
                ) and argument.flags.c_contiguous:
                    flat += argument.ctypes.data, *argument.shape
                else:
                    raise TypeError(f"{function.__name__} takes contiguous ({signature}).")
            return entry(*flat)

        call.machine_code = owner  # type: ignore[attr-defined]
        return call

    return decorator


def _loaded(function: Any, parameters: list[_Parameter]) -> tuple[int, object]:
    """The address of the function's entry point, and the object that keeps it in memory."""
    key, compiler = _key(function), pool("compiler", 1)
    if not (saved := key and cache.read(key)):
        entry = _entry_point(function, parameters)
        code = compiler.submit(_standalone, entry.inspect_llvm(), entry.native_name).result()
        if not code:
            return entry.address, entry
        saved = entry.native_name.encode() + b"\n" + code
        if key:
            cache.write(key, saved)
    name, _, code = saved.partition(b"\n")
    loaded = compiler.submit(MachineCode, code, [name.decode()]).result()
    return loaded.addresses[name.decode()], loaded


def _key(function: Any) -> bytes | None:
    """Everything that the machine code depends on, or None if the sources are not installed."""
    called = [*_internals(function).values(), function]
    files = sorted({__file__, *(each.__code__.co_filename for each in called)})
    try:
        sources = [Path(file).read_bytes() for file in files]
    except OSError:
        return None
    tools = function.__name__, llvmlite.__version__, processor()
    return b"\0".join([repr(tools).encode(), *sources])


def _internals(function: Any) -> dict[str, Any]:
    """The `internal` functions that this one's module has, by name."""
    return {
        name: each
        for name, each in function.__globals__.items()
        if isinstance(each, FunctionType) and hasattr(each, "numba_options")
    }


def _entry_point(function: Any, parameters: list[_Parameter]) -> Any:
    """Compile the function, behind a `numba.cfunc` that takes arrays as addresses and shapes."""
    import numba

    @functools.cache
    def jitted(plain: Any) -> Any:
        names = dict(plain.__globals__)
        names |= {
            k: jitted(f) for k, f in _internals(plain).items() if k in plain.__code__.co_names
        }
        unwrapped = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        copy = FunctionType(plain.__code__, names)
        return numba.njit(**_BARE, **unwrapped, **plain.numba_options)(copy)

    names, passed, types = [], [], []
    for k, (dtype, ndim) in enumerate(parameters):
        shape, number = [f"n{k}_{axis}" for axis in range(ndim)], numba.from_dtype(dtype)
        names += [f"a{k}", *shape]
        passed.append(f"carray(a{k}, ({', '.join(shape)},))" if ndim else f"a{k}")
        types += [numba.types.CPointer(number), *[numba.int64] * ndim] if ndim else [number]
    source = f"lambda {', '.join(names)}: bool(function({', '.join(passed)}))"
    entry = eval(source, {"function": jitted(function), "carray": numba.carray, "__name__": "host"})
    return numba.cfunc(numba.boolean(*types))(entry)


def _standalone(source: str, entry: str) -> bytes | None:
    """The object code of a module's entry point, unless it needs more than the C library.

    Once nothing else can call the other functions, LLVM sees that none of them raises, and drops
    the calls that would report it to Python.
    """
    with (
        binding.create_context() as context,
        binding.parse_assembly(source, context) as parsed,
        pass_builder(1) as builder,
    ):
        for each in *parsed.functions, *parsed.global_variables:
            if each.name != entry and not (each.is_declaration or each.name.startswith("llvm.")):
                each.linkage = binding.Linkage.internal
        builder.getModulePassManager().run(parsed, builder)
        symbols = *parsed.functions, *parsed.global_variables
        is_alone = all(_C_LIBRARY.fullmatch(each.name) for each in symbols if each.is_declaration)
        return emitted(str(parsed)) if is_alone else None
