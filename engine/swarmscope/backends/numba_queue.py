"""Commands that wait to be run together, by the caller's thread and a pool of helpers."""

import ctypes
import functools
import os
import sys
from array import array
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from swarmscope.backends.numba_compiler import MachineCode, assembled
from swarmscope.backends.numba_worker import LINE, MOST_TASKS, Command, worker_module

_latest = ctypes.c_int64()
"""Identifies the queue that began last. Helpers that are ready watch it."""


class Commands(NamedTuple):
    """A copy of some of a queue's commands."""

    words: "array[int]"
    steps: list[int]
    """The places of the words that hold their steps."""
    widest: int
    used: list[Any]


class CommandQueue:
    """Commands in the form that `numba_worker` reads. They run in order, once."""

    def __init__(self, threads: int) -> None:
        self._threads, self._start = threads, (threads + 2) * LINE
        self._words = array("q", bytes(8 * self._start))
        self._used: list[Any] = []
        self._widest = 2
        self._log: np.ndarray | None = None
        self._log_address = ctypes.c_int64()
        """The log is allocated once its size is known, so reads find it through this."""
        self._read = worker().addresses["read"]

    def add(
        self,
        entry: Sequence[int],
        buffers: Sequence[int],
        used: Any,
        phases: int = 1,
        shares: int = 1,
    ) -> None:
        """Add a command, given the first seven words of its `Command` and those of its buffers.

        `used` owns the memory and the code that it refers to.
        """
        tasks = min((entry[4] - entry[3]) // shares, MOST_TASKS) if shares > 1 else 1
        self._used.append(used)
        self._widest = max(self._widest, len(buffers) // 3)
        self._words.fromlist([*entry, phases, shares, tasks, len(buffers) // 3, *buffers])

    @property
    def end(self) -> tuple[int, int]:
        """Where the next command will be, for `since`."""
        return len(self._words), len(self._used)

    def since(self, end: tuple[int, int]) -> Commands:
        """The commands that have been added since the queue had that `end`."""
        words, steps, at, size = self._words[end[0] :], [], 0, len(Command._fields)
        while at < len(words):
            steps.append(at + Command._fields.index("step"))
            at += size + 3 * Command(*words[at : at + size]).buffers
        return Commands(words, steps, self._widest, self._used[end[1] :])

    def add_again(self, commands: Commands, steps: range) -> None:
        """Add commands of this queue or an earlier one, once for each of these steps."""
        self._used.append(commands.used)
        self._widest = max(self._widest, commands.widest)
        for step in steps:
            for place in commands.steps:
                commands.words[place] = step
            self._words += commands.words

    def add_read(
        self, source: int, size: int, ranges: int, stride: int, at: int, used: Any
    ) -> None:
        """Add a copy of ranges of `size` bytes to the log, from its byte `at`."""
        self._used.append(used)
        log = ctypes.addressof(self._log_address)
        self._words.fromlist(
            [self._read, 0, stride, 0, ranges, at, size, 1, 1, 1, 2, source, source, 0, log, log, 0]
        )

    def run(self, helpers: int, log_size: int) -> np.ndarray:
        """Run the commands, or those that an interrupted call left, and return the log."""
        if self._log is None:
            log = np.empty(log_size, np.uint8)
            self._log_address.value = log.ctypes.data if log_size else 0
            self._log = log
            for thread in range(1, 1 + helpers):
                pool("kernel", self._threads - 1).submit(self._work, thread)
        self._work(0)
        # A helper may hold the queue for longer, but finds nothing left to do.
        self._used.clear()
        return self._log

    def _work(self, thread: int) -> None:
        address, size = self._words.buffer_info()
        commands = address + 8 * self._start, address + 8 * size, self._widest
        worker()["work"](
            address, *commands, thread, ctypes.addressof(_latest), _relax(), thread > 0
        )


@functools.cache
def worker() -> MachineCode:
    return pool("compiler", 1).submit(assembled, worker_module).result()


def pool(purpose: str, threads: int) -> ThreadPoolExecutor:
    """This process's pool of threads for a purpose."""
    return _pool(os.getpid(), purpose, threads)


@functools.cache
def _pool(process: int, purpose: str, threads: int) -> ThreadPoolExecutor:
    # Threads do not survive a fork, so each process has its own.
    return ThreadPoolExecutor(threads, thread_name_prefix=f"swarmscope-{purpose}")


@functools.cache
def _relax() -> int | None:
    """The address of the system's function that lets another thread have the processor."""
    if sys.platform == "win32":
        return ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p).value
    return ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p).value
