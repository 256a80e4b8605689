"""Compiles a kernel to machine code with llvmlite, the binding to LLVM that Numba is built on.

The emitter writes LLVM's own language, so Numba's type inference would only add time.
"""

import ctypes
import functools
import itertools
import os
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir

from swarmscope import cache
from swarmscope.backends.backend import REMEMBERED_KERNELS, Program
from swarmscope.backends.emitter import LANES, SHORT
from swarmscope.backends.lowering import lower
from swarmscope.backends.numba_cache import CacheEntry, ObjectCode
from swarmscope.backends.numba_emitter import LlvmEmitter
from swarmscope.graph.collector import collector_paused
from swarmscope.graph.elementary import Polynomials
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.loops import with_bodies
from swarmscope.graph.node import Node

_MOST_UNROLLED = 80
"""More numbers in short vectors cannot stay in registers, so unrolling would gain nothing."""
_LONGEST_PAIRED, _MOST_PAIRED = 8, 2000
"""The longest vector, and the most nodes, of a kernel that gains by taking two blocks at a time."""
_ENTRY = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 8)

in_use: "weakref.WeakValueDictionary[Any, Program]" = weakref.WeakValueDictionary()
"""By the arguments of `compiled`. One that is here needs no wait for the compiler's thread."""


class MachineCode:
    """A kernel's entry points, by name. Their memory is freed with this object."""

    def __init__(self, object_code: bytes, names: list[str]) -> None:
        # An engine takes its module and its target for its own, so it gets new ones.
        self._engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _new_target())
        self._engine.add_object_file(binding.ObjectFileRef.from_data(object_code))
        self._engine.finalize_object()
        self.addresses = {name: self._engine.get_function_address(name) for name in names}

    def __getitem__(self, name: str) -> Any:
        """A function of eight numbers. ctypes releases the GIL for its call."""
        return _ENTRY(self.addresses[name])


def assembled(write: Callable[[str], ir.Module]) -> MachineCode:
    """The functions of the module that `write` gives for this processor's triple, as they stand."""
    module = write(processor().triple)
    source = str(module)
    if not (code := cache.read(key := repr((source, processor())).encode())):
        cache.write(key, code := emitted(source))
    return MachineCode(code, [each.name for each in module.functions if not each.is_declaration])


def emitted(source: str) -> bytes:
    """The object code of a module in LLVM's language, as it stands."""
    with binding.create_context() as context, binding.parse_assembly(source, context) as parsed:
        return _target().emit_object(parsed)


@functools.lru_cache(REMEMBERED_KERNELS)
@collector_paused()
def compiled(kernel: Kernel, real: np.dtype, paired: bool = False) -> Program:
    """The kernel as a program, from the disk if it is there. Call this on one thread at a time.

    A `paired` one takes two blocks together.
    """
    width = 2 * LANES if paired else _width(kernel, real)
    entry = CacheEntry(kernel, real, (*processor(), str(width)))
    if not (code := entry.read()):
        entry.write(code := _translated(kernel, real, width))
    program = Program(code.layout, MachineCode(code.content, code.entries))
    in_use[kernel, real, paired] = program
    return program


def _translated(kernel: Kernel, real: np.dtype, width: int) -> ObjectCode:
    module = ir.Module()
    module.triple, module.data_layout = processor().triple, str(_target().target_data)
    emitter = LlvmEmitter(module, real, width, _has_avx512())
    layout = lower(kernel.rewritten(Polynomials(real)), emitter)
    names = emitter.finish(kernel.sparse)
    short = sum(field.length for field in layout.fields if field.length <= SHORT)
    return ObjectCode(layout, names, _object_code(module, level=2 if short > _MOST_UNROLLED else 3))


def _width(kernel: Kernel, real: np.dtype) -> int:
    """The particles in one of LLVM's vectors: a whole block, half of one, or a single one.

    A wide vector hides the latency of a short step. Without AVX-512 it spills in float64, and with
    long fields it leaves the first cache. A black box gets whole blocks, so that its calls come in
    one order on every processor.
    """
    if kernel.divergent or _has_avx512():
        return 1 if kernel.divergent else LANES
    heavy = real.itemsize == 8 or any(field.length > SHORT for field in kernel.nodes("field"))
    calls = any(node.op == "call" for node in with_bodies(kernel.roots))
    return LANES // 2 if heavy and not calls else LANES


@functools.lru_cache(REMEMBERED_KERNELS)
def gains_by_pairs(kernel: Kernel, real: np.dtype) -> bool:
    """Whether it is faster on two blocks together, since one fills only two registers."""
    if not _has_avx512() or real.itemsize == 8 or kernel.divergent or kernel.counts:
        return False
    every = [*itertools.islice(with_bodies([*kernel.written, *kernel.roots]), _MOST_PAIRED)]
    return len(every) < _MOST_PAIRED and all(map(_suits_pairs, every))


def _suits_pairs(node: Node) -> bool:
    """Whether it is short, needs no block, and makes no particle wait for another."""
    if node.op == "loop":
        return node.detail.running.op == "const"
    return node.length <= _LONGEST_PAIRED and node.op not in ("block", "peer", "call")


def _has_avx512() -> bool:
    return "+avx512f" in processor().features


def _object_code(module: ir.Module, level: int) -> bytes:
    """Optimise a module and emit its object code. One round of passes is enough for a kernel."""
    # A context keeps every constant and type that it has seen, so each kernel has its own.
    with (
        binding.create_context() as context,
        binding.parse_assembly(str(module), context) as parsed,
        pass_builder(level) as builder,
    ):
        parsed.verify()
        _passes(level)[0].run(parsed.get_function("advance_lanes"), builder)
        return _target().emit_object(parsed)


@functools.cache
def _passes(level: int) -> tuple[Any, Any]:
    """A pass manager and its builder. They are kept, since llvmlite never frees a pass manager."""
    builder = pass_builder(level)
    return builder.getFunctionPassManager(), builder


def pass_builder(level: int) -> Any:
    options = binding.create_pipeline_tuning_options(speed_level=level)
    options.loop_vectorization, options.slp_vectorization = True, False
    return binding.create_pass_builder(_target(), options)


class _Processor(NamedTuple):
    triple: str
    name: str
    features: str


@functools.cache
def processor() -> _Processor:
    """Set LLVM up, and describe this processor or the one that Numba's variables name."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    if sys.platform == "win32":
        # Kernels call the C library's rarer functions, such as erf, by name.
        binding.load_library_permanently("ucrtbase.dll")
    features = ""
    with suppress(RuntimeError):
        features = binding.get_host_cpu_features().flatten()
    return _Processor(
        binding.get_process_triple(),
        os.environ.get("NUMBA_CPU_NAME", binding.get_host_cpu_name()),
        os.environ.get("NUMBA_CPU_FEATURES", features),
    )


def _new_target() -> Any:
    triple, name, features = processor()
    target = binding.Target.from_triple(triple)
    return target.create_target_machine(
        cpu=name,
        features=features,
        opt=3,
        reloc="static" if target.name.startswith("x86") else "default",
        codemodel="jitdefault",
        jit=True,
    )


_target = functools.cache(_new_target)
