"""A kernel is LLVM already, so it goes straight to Numba's code generator.

Wrapping it in an `@njit` function would first load all of Numba's typing, and SciPy's BLAS.
"""

import ctypes
import functools
import gc
import itertools
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite.binding.newpassmanagers import NewPassManager
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from swarmscope.backends.backend import REMEMBERED_KERNELS, Program
from swarmscope.backends.emitter import SHORT
from swarmscope.backends.lowering import lower
from swarmscope.backends.numba_emitter import LlvmEmitter
from swarmscope.graph.elementary import Polynomials
from swarmscope.graph.kernel import Kernel

_MOST_UNROLLED = 80
"""More numbers in short vectors cannot stay in registers, so unrolling would gain nothing."""
_ENTRY = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 8)
_serial_numbers = itertools.count()

in_use: "weakref.WeakValueDictionary[Any, Program]" = weakref.WeakValueDictionary()
"""By kernel and precision. A program that is here needs no wait for the compiler's thread."""


class _Library(JITCodeLibrary):
    level = 3

    def _optimize_functions(self, module: Any) -> None:
        """Numba's own goes through the entries too, and leaks a pass manager for each function."""
        module.data_layout = self._codegen._data_layout
        passes, builder = self._codegen._function_pass_manager(opt=self.level)
        passes.run(module.get_function("advance_block"), builder)
        NewPassManager._dispose(passes)
        passes.detach()

    def _optimize_final_module(self) -> None:
        """A kernel is one function, vectorised already. Numba's two further rounds of passes
        would take half as long again as all the rest, and make it no faster."""


@contextmanager
def _uncollected() -> Iterator[None]:
    """Instructions that outlive a few collections bring on a full one, of 0.1 s or more.

    This leaves `gc.enable` alone, because the window relies on the collector's being off.
    """
    usual = gc.get_threshold()
    if collecting := gc.isenabled():
        gc.set_threshold(0)
    try:
        yield
    finally:
        if collecting:
            gc.set_threshold(*usual)


@functools.lru_cache(REMEMBERED_KERNELS)
@_uncollected()
def compiled(kernel: Kernel, real: np.dtype) -> Program:
    """For one thread at a time."""
    name = f"advance_{next(_serial_numbers)}"
    with global_compiler_lock:
        library = _Library(cpu_target.target_context.codegen(), name)
        module = library.create_ir_module(name)
        emitter = LlvmEmitter(module, real)
        layout = lower(kernel.rewritten(Polynomials(real)), emitter)
        symbols = emitter.finish(name)
        if sum(field.length for field in layout.fields if field.length <= SHORT) > _MOST_UNROLLED:
            library.level = 2
        library.add_ir_module(module)
        # ctypes releases the GIL for the call.
        address = library.get_pointer_to_function
        entries = {way: _ENTRY(address(symbol)) for way, symbol in symbols.items()}
        program = in_use[kernel, real] = Program(layout, entries)
        return program
