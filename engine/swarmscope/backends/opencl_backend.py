"""Kernels built and launched through pyopencl."""

import functools
import os
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from swarmscope.backends import opencl_nvidia
from swarmscope.backends.backend import (
    LOG_BYTES,
    ON_THE_CPU,
    REMEMBERED_KERNELS,
    Arrays,
    Backend,
    Callback,
    Device,
    Launch,
    Log,
    Pieces,
    Program,
)
from swarmscope.backends.emitter import LANES, Buffer
from swarmscope.backends.lowering import MemoryLayout, lower
from swarmscope.backends.opencl_counting import CountingEmitter
from swarmscope.backends.opencl_emitter import GROUP, OpenClEmitter
from swarmscope.backends.opencl_faults import describe_failure
from swarmscope.backends.opencl_teams import in_teams
from swarmscope.backends.opencl_zeros import enqueue_zeros
from swarmscope.errors import DeviceError, SwarmscopeError
from swarmscope.graph.elementary import Polynomials
from swarmscope.graph.kernel import Kernel

_MOST_SCRATCH = 2**28
"""Bytes of scratch. A launch that needs more is made in parts."""
_FEWEST_FILLED = 2**20
"""Fewer bytes of zeros are sent from the host, which needs no kernel."""
_NUMBERS = 5
"""A kernel's arguments before its buffers."""
_LOADED_IN = os.getpid()
_building = threading.Lock()


class _Array(NamedTuple):
    buffer: cl.Buffer
    size: int
    dtype: np.dtype


class _BuiltKernel(NamedTuple):
    """A built OpenCL program, and how to divide its work items."""

    built: cl.Program
    team: int
    """Work items to a particle."""
    group: tuple[int] | None
    """None leaves the size of a work group to the driver."""


class OpenClBackend(Backend):
    """The backend for one OpenCL device, with a command queue of its own."""

    def __init__(self, device: Device, real: Any) -> None:
        super().__init__(device, real)
        if os.getpid() != _LOADED_IN:
            raise SwarmscopeError(
                "OpenCL drivers hang in a forked process. Start workers with "
                "multiprocessing.get_context('spawn'), or use backend='numba'."
            )
        self._failure = ""
        with self._reporting(), _building:
            self._context = _context(device.address, device.name)
            self._queue = cl.CommandQueue(self._context)
            units = self._queue.device.max_compute_units
        self.fewest_blocks = units * (8 if device.kind == "gpu" else 2)
        # A kernel object holds its arguments, so runs on other threads cannot share one.
        self._kernels: dict[Program, cl.Kernel] = {}
        self._held: dict[Program, list[int | None]] = {}
        """The numbers that each kernel holds. Setting them all takes longer than a launch."""
        self._logged: cl.Buffer | None = None
        self._began: float | None = None
        """When the first command since the last wait was queued."""
        self._scratch: dict[Buffer, _Array] = {}

    def compile(self, kernel: Kernel, blocks: int) -> Program:
        with self._reporting(building=True), _building:
            program = _compile(kernel, self.real, self._context)
            if program not in self._kernels:
                self._kernels[program] = cl.Kernel(program.code.built, "advance")
                self._held[program] = [None] * _NUMBERS
        if not program.rate:
            # Some drivers finish compiling at the first launch, so one is made over no particle.
            blank = self.zeros(1, self.real)
            arrays = Arrays(dict.fromkeys(program.layout.buffers, blank))
            self.wait()
            self._enqueue(Launch(program, arrays, 0, 0, 1, 0, 0), None)
            self.wait()
        return program

    def zeros(self, size: int, dtype: np.dtype) -> _Array:
        if size * dtype.itemsize < _FEWEST_FILLED:
            return self.array_of(np.zeros(size, dtype))
        with self._reporting():
            buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size * dtype.itemsize)
            enqueue_zeros(self._queue, buffer)
        return _Array(buffer, size, dtype)

    def array_of(self, values: np.ndarray) -> _Array:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        with self._reporting():
            buffer = cl.Buffer(self._context, flags, hostbuf=values)
        return _Array(buffer, values.size, values.dtype)

    def write(self, array: _Array, start: int, values: np.ndarray) -> None:
        self.wait()
        with self._reporting():
            cl.enqueue_copy(self._queue, array.buffer, values, dst_offset=start * values.itemsize)

    def read(self, array: _Array, start: int, stop: int) -> np.ndarray:
        self.wait()
        values = np.empty(stop - start, array.dtype)
        with self._reporting():
            cl.enqueue_copy(self._queue, values, array.buffer, src_offset=start * values.itemsize)
        return values

    def _enqueue_read(self, array: _Array, pieces: Pieces, at: int) -> None:
        each, ranges = array.dtype.itemsize, pieces.ranges
        start, size, stride = pieces.start * each, pieces.size * each, pieces.stride * each
        end = at + (size * ranges + 7) // 8 * 8
        where: dict[str, Any] = {"src_offset": start, "dst_offset": at, "byte_count": size}
        if ranges > 1:
            where = {"src_origin": (start, 0), "dst_origin": (at, 0), "region": (size, ranges)}
            where |= {"src_pitches": (stride, 0), "dst_pitches": (size, 0)}
        with self._reporting():
            if not self._logged or self._logged.size < end:
                old, room = self._logged, max(min(4 * end, LOG_BYTES), end)
                self._logged = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, room)
                if old and at:
                    cl.enqueue_copy(self._queue, self._logged, old, byte_count=at)
            cl.enqueue_copy(self._queue, self._logged, array.buffer, **where)

    def _enqueue_copy(self, source: _Array, target: _Array) -> None:
        with self._reporting():
            cl.enqueue_copy(self._queue, target.buffer, source.buffer)

    def release(self) -> None:
        self.wait()
        self._scratch, self._logged = {}, None

    def _enqueue(self, launch: Launch, black_box: Callback | None) -> None:
        self._began = self._began or time.perf_counter()
        program, odd = launch.program, launch.odd_arrays
        kernel, layout, held = self._kernels[program], program.layout, self._held[program]
        first, last = launch.first * LANES, launch.last * LANES
        each = max(layout.scratch.total(), 1) * self.real.itemsize
        room = min(_MOST_SCRATCH, self.device.largest_buffer) // each
        part = min(max(room // GROUP, 1), -((first - last) // GROUP)) * GROUP
        for dtype, length in layout.scratch.items():
            buffer = Buffer("scratch", dtype)
            if buffer not in self._scratch or self._scratch[buffer].size < length * part:
                self._scratch[buffer] = self.zeros(length * part, dtype.numpy(self.real))
        buffers = [
            [(self._scratch.get(key) or arrays[key]).buffer for key in layout.buffers]
            for arrays in (launch.arrays, odd or launch.arrays)
        ]
        alternating = [k for k, (a, b) in enumerate(zip(*buffers, strict=True)) if a is not b]
        phases, steps = (launch.steps, 1) if odd else (1, launch.steps)
        items, group = (part * program.code.team,), program.code.group
        with self._reporting():
            for phase in range(phases):
                for k in alternating if phase else range(len(layout.buffers)):
                    kernel.set_arg(_NUMBERS + k, buffers[phase % 2][k])
                for start in range(first, last, part):
                    numbers = launch.particles, start, last, launch.step + phase, steps
                    for position, number in enumerate(numbers):
                        if held[position] != number:
                            kernel.set_arg(position, np.int32(number))
                            held[position] = number
                    cl.enqueue_nd_range_kernel(self._queue, kernel, items, group)
            self._queue.flush()

    def _finish(self, log: Log | None) -> float:
        with self._reporting():
            if log:
                log.content = np.empty(log.size, np.uint8)
                cl.enqueue_copy(self._queue, log.content, self._logged)
            elif self._began:
                self._queue.finish()
        began, self._began = self._began, None
        return began or 0.0

    @contextmanager
    def _reporting(self, *, building: bool = False) -> Iterator[None]:
        """Turn the driver's errors into `DeviceError`, and refuse every call after the first.

        After a failure the memory may hold half a step, and a call may never return.
        """
        if self._failure:
            raise DeviceError(self._failure)
        try:
            yield
        except cl.Error as error:
            self._failure = describe_failure(self.device.name, error, building=building)
            # A context does not outlive a reset of its device, so the next run makes another.
            _context.cache_clear()
            _compile.cache_clear()
            raise DeviceError(self._failure) from error


def full_name(device: cl.Device) -> str:
    return f"{device.name.strip()} ({device.platform.name.strip()})"


@functools.cache
def _context(address: tuple[int, ...], name: str) -> cl.Context:
    """The context of the device at the probe's `address`. It raises if the name there differs."""
    platform, place = address
    for found in cl.get_platforms()[platform:][:1]:
        for device in found.get_devices()[place:][:1]:
            if full_name(device) == name:
                return cl.Context([device])
    raise DeviceError(
        f"The OpenCL drivers have changed since this program began. Restart it to use {name}, or "
        f"{ON_THE_CPU}."
    )


@functools.lru_cache(REMEMBERED_KERNELS)
def _compile(kernel: Kernel, real: np.dtype, context: cl.Context) -> Program:
    [device] = context.devices
    if device.platform.name.strip() == opencl_nvidia.PLATFORM and real == np.float32:
        kernel, prelude = kernel.rewritten(opencl_nvidia.fast_form), opencl_nvidia.PRELUDE
    else:
        # The built-in functions serve, except where the argument's range makes a polynomial enough.
        series, prelude = Polynomials(real), ""
        kernel = kernel.rewritten(lambda n: series(n) if n.detail == "unchecked" else n)

    gpu = bool(device.type & cl.device_type.GPU)

    def build(emitter: OpenClEmitter, layout: MemoryLayout) -> Program:
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            built = cl.Program(context, prelude + emitter.source(gpu)).build("-cl-std=CL1.2 -w")
        info = cl.kernel_work_group_info.WORK_GROUP_SIZE
        fits = cl.Kernel(built, "advance").get_work_group_info(info, device) >= GROUP
        return Program(layout, _BuiltKernel(built, emitter.team, (GROUP,) if fits else None))

    alone = (CountingEmitter if kernel.counts else OpenClEmitter)(real)
    layout = lower(kernel, alone)
    # On a CPU, local memory is no nearer than any other.
    has_local = device.local_mem_type == cl.device_local_mem_type.LOCAL
    if has_local and (teams := in_teams(kernel, real, layout)):
        program = build(*teams)
        if program.code.group:
            return program
    return build(alone, layout)
