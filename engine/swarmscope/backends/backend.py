"""A device, and what a backend does with one."""

import itertools
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from swarmscope.backends.emitter import Buffer
from swarmscope.backends.lowering import MemoryLayout
from swarmscope.graph.kernel import Kernel

Array = Any
"""A flat array in the device's memory."""
Callback = Callable[[np.ndarray], np.ndarray]
Later = Callable[[], np.ndarray]
"""Gives values that were copied earlier in a device's queue, and waits for them if it must."""

LAUNCH_SECONDS = 0.05
"""The work that is queued at a time. It keeps Ctrl-C prompt, and a desktop's GPU responsive."""
LOG_BYTES = 2**24
"""The reads that are queued at a time."""
MANY_BLOCKS = 256
"""A swarm of so many is large enough for its blocks to be taken in pairs."""
REMEMBERED_KERNELS = 256
ON_THE_CPU = "run on the CPU with the 'numba' backend"


@dataclass(frozen=True)
class Device:
    """A CPU or GPU that a run can use. Get one from `devices`, and pass it as `backend`.

    Attributes
    ----------
    name : str
        The name that is shown to users.
    backend : {"numba", "opencl"}
        The backend that runs on it.
    kind : {"cpu", "gpu", "other"}
        The type of hardware.
    float64 : bool
        Whether it has double precision.
    memory : int
        Its memory, in bytes.
    fault : str or None
        Why it cannot be used, if it cannot.
    """

    name: str
    backend: str
    kind: str
    float64: bool
    memory: int
    fault: str | None = None
    largest_buffer: int = field(default=2**62, repr=False)
    address: tuple[int, ...] = field(default=(), repr=False)
    """The positions of its OpenCL platform, and of itself in that platform."""
    integrated: bool = field(default=False, repr=False)
    """Whether its memory is the host's, as that of a GPU on the processor's chip is."""

    def __str__(self) -> str:
        return self.name


@dataclass(eq=False)
class Program:
    """A compiled kernel: the backend's code for it, and the memory that it needs."""

    layout: MemoryLayout
    code: Any
    rate: float = 0.0
    """Block-steps a second in the latest launch. It sizes the next, and affects no result."""
    quickest_step: float = math.inf
    """The seconds that a step took in the quickest launch, which fewer blocks would not shorten."""


class Arrays(dict[Buffer, Array]):
    """The arrays for a program's buffers. They never change, and may serve many launches."""

    encoded: Any = None
    """Whatever a backend keeps, to pass them again quickly."""


class Launch(NamedTuple):
    """Blocks `first` up to `last` of a swarm take `steps` steps, numbered from `step`."""

    program: Program
    arrays: Arrays
    """All the program's buffers but the scratch."""
    particles: int
    first: int
    last: int
    step: int
    steps: int
    odd_arrays: Arrays | None = None
    """If given, every block finishes a step before any begins the next, and these replace `arrays`
    in every other step."""
    island: int = 0
    """If given, each run of so many blocks need wait only for its own."""


@dataclass(eq=False)
class Series:
    """Launches that are queued together at step after step, over the same arrays."""

    launches: list[Launch]
    encoded: Any = None
    """Whatever a backend keeps, to queue them again quickly."""


class Pieces(NamedTuple):
    """So many `ranges` of an array, each of `size` elements, that begin `stride` apart."""

    start: int
    size: int
    ranges: int = 1
    stride: int = 0


class Log:
    """The bytes of a queue's reads, end to end. They reach the host together, as its `content`."""

    def __init__(self, wait: Callable[[], None]) -> None:
        self.size, self.content = 0, np.empty(0, np.uint8)
        self.wait: Callable[[], None] | None = wait
        """None once the content has arrived."""

    def part(self, start: int, stop: int, dtype: np.dtype) -> np.ndarray:
        if self.wait:
            self.wait()
        return self.content[start:stop].view(dtype)


class Backend(ABC):
    """One run's use of a device, in one precision. It belongs to one thread at a time.

    Launches and copies go into a queue, which runs in order. A read or a write waits for it.
    """

    fewest_blocks: int
    """The fewest blocks in a launch that keep the whole device busy."""

    def __init__(self, device: Device, real: Any) -> None:
        self.device = device
        self.real = np.dtype(real)
        self._work: dict[Program, int] = {}
        """The block-steps that are queued."""
        self._expected = 0.0
        self._log: Log | None = None
        self._waiting = False
        """It stays true if Ctrl-C cuts a wait short. Nothing may be queued until that is over."""

    @abstractmethod
    def compile(self, kernel: Kernel, blocks: int) -> Program:
        """Compile a kernel for a swarm of so many blocks, or return its cached program."""

    @abstractmethod
    def zeros(self, size: int, dtype: np.dtype) -> Array: ...

    @abstractmethod
    def array_of(self, values: np.ndarray) -> Array:
        """A new array with these values. Unlike a write, it does not wait for the queue."""

    @abstractmethod
    def write(self, array: Array, start: int, values: np.ndarray) -> None: ...

    @abstractmethod
    def read(self, array: Array, start: int, stop: int) -> np.ndarray:
        """Elements of a device's array. The result may be a view, valid until the next launch."""

    def read_later(self, array: Array, pieces: Pieces) -> Later:
        """Queue a copy of some elements, which reaches the host at the next wait."""
        size = pieces.size * pieces.ranges * array.dtype.itemsize
        if self._waiting or (self._log and self._log.size + size > LOG_BYTES):
            self.wait()
        log = self._log = self._log or Log(self.wait)
        at = log.size
        log.size += size + -size % 8
        self._enqueue_read(array, pieces, at)
        return partial(log.part, at, at + size, array.dtype)

    def copy(self, source: Array, target: Array) -> None:
        """Queue a copy of a whole array."""
        if self._waiting:
            self.wait()
        self._enqueue_copy(source, target)

    @abstractmethod
    def release(self) -> None:
        """Free the working memory, since only reads will follow."""

    def launch(self, launch: Launch, black_box: Callback | None) -> None:
        """Queue a launch. It waits if the queue is then long, or the program's rate is unknown."""
        program, work = launch.program, (launch.last - launch.first) * launch.steps
        if self._waiting or not program.rate:
            self.wait()
        self._enqueue(launch, black_box)
        self._work[program] = self._work.get(program, 0) + work
        self._expected += work / program.rate if program.rate else math.inf
        if black_box or self._expected > LAUNCH_SECONDS / 2:
            self.wait()

    def launch_series(self, series: Series, step: int, steps: int) -> int:
        """Queue a series for up to so many steps. Returns how many: none unless it is short."""
        work = [(launch.program, launch.last) for launch in series.launches]
        seconds = sum([blocks / each.rate if each.rate else math.inf for each, blocks in work])
        if steps := min(steps, int(LAUNCH_SECONDS / 2 / seconds)):
            if self._waiting or self._expected > LAUNCH_SECONDS / 2:
                self.wait()
            self._enqueue_series(series, range(step, step + steps))
            for program, blocks in work:
                self._work[program] = self._work.get(program, 0) + blocks * steps
            self._expected += seconds * steps
        return steps

    def wait(self) -> None:
        """Wait for the queue. Its time corrects the rate of the program that had most to do."""
        work, self._work, self._expected = self._work, {}, 0.0
        self._waiting = True
        began = self._finish(self._log)
        if self._log:
            self._log.wait = None
        self._log, self._waiting = None, False
        if work:
            seconds = max(time.perf_counter() - began, 1e-6)
            program = max(work, key=lambda each: work[each] / (each.rate or 1))
            program.rate = work[program] / seconds

    @abstractmethod
    def _enqueue(self, launch: Launch, black_box: Callback | None) -> None: ...

    def _enqueue_series(self, series: Series, steps: range) -> None:
        for step, launch in itertools.product(steps, series.launches):
            self._enqueue(launch._replace(step=step), None)

    @abstractmethod
    def _enqueue_copy(self, source: Array, target: Array) -> None: ...

    @abstractmethod
    def _enqueue_read(self, array: Array, pieces: Pieces, at: int) -> None:
        """Queue a copy of some elements to the log, from its byte `at`."""

    @abstractmethod
    def _finish(self, log: Log | None) -> float:
        """Complete the queue and fill the log. Returns the `perf_counter` of the device's start."""
