"""Kernels compiled by Numba, and run without the GIL on a pool of threads."""

import ctypes
import functools
import time
import weakref
from typing import Any

import numpy as np

from swarmscope.backends.backend import (
    MANY_BLOCKS,
    Arrays,
    Backend,
    Callback,
    Device,
    Launch,
    Log,
    Pieces,
    Program,
    Series,
)
from swarmscope.backends.emitter import COUNTS, LANES, Buffer
from swarmscope.backends.interrupts import handling_interrupts
from swarmscope.backends.numba_compiler import compiled, gains_by_pairs, in_use
from swarmscope.backends.numba_queue import CommandQueue, pool, worker
from swarmscope.backends.numba_sharing import LONGEST_TRIED, SharingTrial
from swarmscope.backends.numba_worker import island_buffers
from swarmscope.errors import SwarmscopeError
from swarmscope.graph.kernel import Kernel

_SECONDS_FOR_A_THREAD = 1e-4
"""A thread with less to do in a queue costs more to call than it saves."""
_SECONDS_FOR_A_SHARE = 3e-6
"""A thread with less to do in a launch costs more to wait for than it saves."""
_COPIED_AT_ONCE = 2**16
"""Bytes."""
_CALLBACK = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)


class NumbaBackend(Backend):
    """The CPU backend. Its queue runs when it is waited for, in one call on each thread."""

    def __init__(self, device: Device, real: Any, threads: int) -> None:
        super().__init__(device, real)
        self._threads = self.fewest_blocks = threads
        self._scratch: dict[Buffer, np.ndarray] = {}
        self._addresses: dict[int, tuple[int, object]] = {}
        """Of the arrays from `zeros`, by their ids. Finding one anew takes a microsecond."""
        self._queue: CommandQueue | None = None
        self._callback: _Callback | None = None
        self._shares, self._shared_seconds = 1, 0.0
        """The most threads that a queued launch can use, and the time of those that use several."""
        self._trial: SharingTrial | None = None
        self._generations, self._sharing = 0, True
        """The queue's generations that count in the trial, and whether they are shared."""

    def compile(self, kernel: Kernel, blocks: int) -> Program:
        worker()
        key = kernel, self.real, blocks >= MANY_BLOCKS and gains_by_pairs(kernel, self.real)
        if program := in_use.get(key):
            return program
        # Ctrl-C would be swallowed inside LLVM's callbacks, so the caller only waits.
        return pool("compiler", 1).submit(compiled, *key).result()

    def zeros(self, size: int, dtype: np.dtype) -> np.ndarray:
        try:
            raw = np.zeros(size * dtype.itemsize + 64, np.uint8)
        except MemoryError as error:
            raise SwarmscopeError(
                "This computer ran out of memory. Use fewer particles, or close other programs."
            ) from error
        start = -_address(raw) % 64
        array = raw[start : start + size * dtype.itemsize].view(dtype)
        # The callback is not Python code, in which a Ctrl-C could land and be ignored.
        forget = functools.partial(self._addresses.pop, id(array))
        self._addresses[id(array)] = _address(raw) + start, weakref.ref(array, forget)
        return array

    def array_of(self, values: np.ndarray) -> np.ndarray:
        array = self.zeros(values.size, values.dtype)
        array[:] = values
        return array

    def write(self, array: np.ndarray, start: int, values: np.ndarray) -> None:
        self.read(array, start, start + values.size)[:] = values

    def read(self, array: np.ndarray, start: int, stop: int) -> np.ndarray:
        if self._queue:
            self.wait()
        return array[start:stop]

    def launch(self, launch: Launch, black_box: Callback | None) -> None:
        if not black_box:
            return super().launch(launch, None)
        self.wait()
        self._callback = callback = _Callback(black_box, self.real)
        with handling_interrupts(callback.interrupt):
            super().launch(launch, black_box)
        self._callback = None
        if callback.error:
            raise callback.error
        return None

    def _enqueue_read(self, array: np.ndarray, pieces: Pieces, at: int) -> None:
        start, size, ranges, stride = pieces
        source, each = self._addresses[id(array)][0], array.itemsize
        self._open_queue().add_read(
            source + start * each, size * each, ranges, stride * each, at, array
        )

    def _enqueue_copy(self, source: np.ndarray, target: np.ndarray) -> None:
        pieces, rest = divmod(source.nbytes, size := _COPIED_AT_ONCE)
        start, to, used, whole = _address(source), _address(target), (source, target), pieces * size
        self._add("copy", (0, 0, 1, 0, rest), start + whole, to + whole, used)
        if pieces:
            self._add(
                "copy", (size, 0, pieces, 0, size), start, to, used, min(self._threads, pieces)
            )

    def release(self) -> None:
        self._scratch = {}

    def _enqueue(self, launch: Launch, black_box: Callback | None) -> None:
        program, arrays, particles, first, last, step, steps, odd, island = launch
        phases, steps = (steps, 1) if odd and not island else (1, steps)
        seconds = (last - first) * steps / program.rate if program.rate else 1.0
        # A black box stays on the caller's thread: it may not be safe on others.
        threads = 1 if black_box else self._threads
        shares = min(threads, last - first, 1 + int(seconds / _SECONDS_FOR_A_SHARE))
        if odd and not island and shares > 1 and seconds < LONGEST_TRIED:
            if not self._trial:
                self._trial = SharingTrial.of(program, last - first)
                self._generations, self._sharing = 0, self._trial.shares(shares)
            self._generations += phases
            shares = shares if self._sharing else 1
        copies, counts = None, arrays.get(COUNTS)
        if counts is not None:
            # Each thread counts in its own cells, which only many particles repay.
            shares = min(shares, 1 + (last - first) * LANES * steps // (2 * counts.size))
            copies = self._own(COUNTS, counts.size * shares) if shares > 1 else None
        if odd or counts is not None:
            buffers, own = self._encoded(program, arrays, odd or arrays, copies)
        else:
            arrays.encoded = arrays.encoded or self._encoded(program, arrays, arrays, None)
            buffers, own = arrays.encoded
        if shares > 1:
            self._shares = max(self._shares, shares)
            self._shared_seconds += seconds * phases
        callback = self._callback.address if black_box and self._callback else 0
        code = program.code.addresses["blocks"]
        entry = code, callback, particles, first, last, step, steps
        if island:
            count = -(-last // island)
            entry = worker().addresses["islands"], code, particles, 0, count, step, steps
            buffers, shares = island_buffers(buffers, island, last), min(shares, count)
        self._open_queue().add(entry, buffers, (program, arrays, odd, own), phases, shares)
        if counts is not None and copies is not None:
            source, target = (self._addresses[id(each)][0] for each in (copies, counts))
            self._add("total", (0, 0, counts.size, 0, shares), source, target, (copies, counts))

    def _encoded(
        self, program: Program, even: Arrays, odd: Arrays, counts: np.ndarray | None
    ) -> tuple[list[int], list[np.ndarray]]:
        """A command's words for its buffers, and the threads' own memory that they refer to.

        `counts` has a copy of the counters for each thread, if they are not to share them.
        """
        words: list[int] = []
        own, addresses = [], self._addresses
        for buffer in program.layout.buffers:
            if buffer.role == "scratch":
                size = program.layout.scratch[buffer.dtype] * LANES * self._threads
                own.append(array := self._own(buffer, size))
                other, gap = array, array.nbytes // self._threads
            elif buffer.role == "counts" and counts is not None:
                array, other, gap = counts, counts, even[buffer].nbytes
            else:
                array, other, gap = even[buffer], odd[buffer], 0
            words += addresses[id(array)][0], addresses[id(other)][0], gap
        return words, own

    def _enqueue_series(self, series: Series, steps: range) -> None:
        queue = self._open_queue()
        if not series.encoded:
            end, seconds = queue.end, self._shared_seconds
            super()._enqueue_series(series, steps[:1])
            series.encoded = queue.since(end), self._shares, self._shared_seconds - seconds
            steps = steps[1:]
        commands, shares, seconds = series.encoded
        queue.add_again(commands, steps)
        self._shares = max(self._shares, shares)
        self._shared_seconds += seconds * len(steps)

    def _finish(self, log: Log | None) -> float:
        began = time.perf_counter()
        if self._queue:
            helpers = min(self._shares - 1, int(self._shared_seconds / _SECONDS_FOR_A_THREAD))
            content = self._queue.run(helpers, log.size if log else 0)
            if log:
                log.content = content
            if self._trial:
                self._trial.record(self._sharing, self._generations, time.perf_counter() - began)
            self._queue, self._trial, self._shares, self._shared_seconds = None, None, 1, 0.0
        return began

    def _add(
        self,
        name: str,
        numbers: tuple[int, ...],
        source: int,
        target: int,
        used: Any,
        shares: int = 1,
    ) -> None:
        """Queue one of the worker's own entry points, from one address to another."""
        buffers = source, source, 0, target, target, 0
        self._open_queue().add((worker().addresses[name], 0, *numbers), buffers, used, 1, shares)

    def _open_queue(self) -> CommandQueue:
        if not self._queue:
            self._queue = CommandQueue(self._threads)
        return self._queue

    def _own(self, buffer: Buffer, size: int) -> np.ndarray:
        """Memory of at least that size, which launches use in turn and divide among threads."""
        if buffer not in self._scratch or self._scratch[buffer].size < size:
            self._scratch[buffer] = self.zeros(size, buffer.dtype.numpy(self.real))
        return self._scratch[buffer]


class _Callback:
    """The function through which a kernel calls a black box.

    An exception cannot pass through the kernel, so it is kept in `error` until the launch ends.
    """

    def __init__(self, black_box: Callback, real: np.dtype) -> None:
        self.error: BaseException | None = None
        self._black_box, self._calling = black_box, False
        self._real = np.ctypeslib.as_ctypes_type(real)
        self._callback = _CALLBACK(self._serve)
        self.address = ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def interrupt(self, *_: object) -> None:
        """Keep a Ctrl-C in `error`, since ctypes would swallow one outside the callback's `try`."""
        self.error = KeyboardInterrupt()
        if self._calling:
            raise self.error

    def _serve(self, points: int, length: int, lanes: int, answers: int) -> None:
        values = self._rows(answers, 1)[0]
        values[:] = np.nan
        wanted = (lanes >> np.arange(LANES)) & 1 == 1
        try:
            self._calling = True
            if lanes and not self.error:
                values[wanted] = self._black_box(self._rows(points, length).T[wanted])
            self._calling = False
        except BaseException as error:
            self._calling, self.error = False, error

    def _rows(self, address: int, count: int) -> np.ndarray:
        return np.ctypeslib.as_array((self._real * LANES * count).from_address(address))


def _address(array: np.ndarray) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
