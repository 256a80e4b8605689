"""Kernels built and launched through pyopencl."""

import functools
import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from swarmscope.backends.backend import (
    REMEMBERED_KERNELS,
    Backend,
    BlackBox,
    Device,
    Launch,
    Program,
)
from swarmscope.backends.emitter import LANES, Buffer
from swarmscope.backends.lowering import lower
from swarmscope.backends.opencl_emitter import OpenClEmitter
from swarmscope.errors import SwarmscopeError
from swarmscope.graph.elementary import Polynomials
from swarmscope.graph.kernel import Kernel

_GROUP = 64
_MOST_SCRATCH = 2**28
"""Bytes of scratch. A launch that needs more is made in parts."""
_LOADED_IN = os.getpid()
_building = threading.Lock()


class _Array(NamedTuple):
    buffer: cl.Buffer
    size: int
    dtype: np.dtype


class OpenClBackend(Backend):
    def __init__(self, device: Device, real: Any) -> None:
        super().__init__(device, real)
        if os.getpid() != _LOADED_IN:
            raise SwarmscopeError(
                "OpenCL drivers hang in a forked process. Start workers with "
                "multiprocessing.get_context('spawn'), or use backend='numba'."
            )
        with self._reporting(), _building:
            self._context = _context(device.address)
            self._queue = cl.CommandQueue(self._context)
        self.fewest_blocks = self._queue.device.max_compute_units * (2 + 6 * (device.kind == "gpu"))
        # A kernel object holds its arguments, so runs on other threads cannot share one.
        self._kernels: dict[Program, cl.Kernel] = {}
        self._scratch: dict[Buffer, _Array] = {}

    def compile(self, kernel: Kernel) -> Program:
        with self._reporting(), _building:
            program = _compile(kernel, self.real, self.device.address)
            if program not in self._kernels:
                self._kernels[program] = cl.Kernel(program.code, "advance")
        if not program.rate:
            # Some drivers finish compiling at the first launch, so one is made over no particle.
            blank = self.zeros(1, self.real)
            arrays = dict.fromkeys(program.layout.buffers, blank)
            self.launch(program, arrays, Launch(0, 0, 1, 0, 0), None)
        return program

    def zeros(self, size: int, dtype: np.dtype) -> _Array:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        with self._reporting():
            buffer = cl.Buffer(self._context, flags, hostbuf=np.zeros(size, dtype))
        return _Array(buffer, size, dtype)

    def write(self, array: _Array, start: int, values: np.ndarray) -> None:
        with self._reporting():
            cl.enqueue_copy(self._queue, array.buffer, values, dst_offset=start * values.itemsize)

    def read(self, array: _Array, start: int, stop: int) -> np.ndarray:
        values = np.empty(stop - start, array.dtype)
        with self._reporting():
            cl.enqueue_copy(self._queue, values, array.buffer, src_offset=start * values.itemsize)
        return values

    def copy(self, source: _Array, target: _Array) -> None:
        with self._reporting():
            cl.enqueue_copy(self._queue, target.buffer, source.buffer)

    def launch(
        self,
        program: Program,
        arrays: Mapping[Buffer, _Array],
        launch: Launch,
        black_box: BlackBox | None,
    ) -> None:
        kernel, layout = self._kernels[program], program.layout
        first, last = launch.first * LANES, launch.last * LANES
        each = max(layout.scratch.total(), 1) * self.real.itemsize
        room = min(_MOST_SCRATCH, self.device.largest_buffer) // each
        part = min(max(room // _GROUP, 1), -((first - last) // _GROUP)) * _GROUP
        for kind, length in layout.scratch.items():
            buffer = Buffer("scratch", kind)
            if buffer not in self._scratch or self._scratch[buffer].size < length * part:
                self._scratch[buffer] = self.zeros(length * part, kind.dtype(self.real))
        buffers = [(self._scratch.get(key) or arrays[key]).buffer for key in layout.buffers]
        with self._reporting():
            info = cl.kernel_work_group_info.WORK_GROUP_SIZE
            fits = kernel.get_work_group_info(info, self._queue.device) >= _GROUP
            for start in range(first, last, part):
                numbers = (launch.particles, start, last, launch.step, launch.steps)
                for position, argument in enumerate([*map(np.int32, numbers), *buffers]):
                    kernel.set_arg(position, argument)
                cl.enqueue_nd_range_kernel(
                    self._queue, kernel, (part,), (_GROUP,) if fits else None
                )
            self._queue.finish()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except cl.Error as error:
            raise SwarmscopeError(
                f"{self.device.name} failed. Use fewer particles, or backend='numba'. "
                f"The driver said: {error}"
            ) from error


@functools.cache
def _context(address: tuple[int, ...]) -> cl.Context:
    platform, device = address
    return cl.Context([cl.get_platforms()[platform].get_devices()[device]])


@functools.lru_cache(REMEMBERED_KERNELS)
def _compile(kernel: Kernel, real: np.dtype, address: tuple[int, ...]) -> Program:
    emitter = OpenClEmitter(real)
    # The built-in functions serve, except where the argument's range makes a polynomial enough.
    polynomials = Polynomials(real)
    layout = lower(kernel.rewritten(lambda n: polynomials(n) if n.detail == "tame" else n), emitter)
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        code = cl.Program(_context(address), emitter.source()).build("-cl-std=CL1.2 -w")
    return Program(layout, code)
