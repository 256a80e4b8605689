"""What the lowering asks of a target language, and how a swarm lies in memory.

A field's buffer is laid out as [block][element][lane], with `LANES` particles to a block. That
gives whole vector loads on a CPU, and coalesced ones on a GPU.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from swarmscope.graph.node import BOOL, INT, REAL, DType

LANES = 32
SHORT = 16
"""The longest vector that fits a GPU's registers."""

Value = Any
"""One number for each particle, in the emitter's own terms."""
Region = Any
"""Memory that holds a vector, in the emitter's own terms."""


class Buffer(NamedTuple):
    """Identifies one of the arrays that a launch passes to a kernel."""

    role: str
    """field, peer, argument, table, lookup, scratch or counts."""
    dtype: DType = INT
    name: str = ""


COUNTS = Buffer("counts")


class Emitter(ABC):
    """Writes a kernel in one target language, an operation at a time, as `lower` directs it."""

    particle: Value
    block: Value
    particles: Value
    longest_private: float = SHORT
    """Longer vectors stay in global memory."""

    def __init__(self) -> None:
        self.buffers: list[Buffer] = []
        """What a launch must pass, in order."""

    def position(self, buffer: Buffer) -> int:
        """The buffer's position among the kernel's arguments. A new buffer is added."""
        if buffer not in self.buffers:
            self.buffers.append(buffer)
        return self.buffers.index(buffer)

    @abstractmethod
    def constant(self, value: Any, dtype: DType) -> Value: ...

    @abstractmethod
    def apply(self, op: str, dtype: DType, args: Sequence[Value]) -> Value:
        """Emit the operation `op`, one of `ELEMENTWISE`, with a result of that `dtype`."""

    def fusible_product(self, x: Value, y: Value) -> Value:
        """A product of reals that is used only once, so that a sum need not round it."""
        return self.apply("mul", REAL, [x, y])

    def word(self, truth: Value) -> Value:
        """A truth value as the integer that holds it in memory: −1 or 0."""
        return self.apply("where", INT, [truth, self.constant(-1, INT), self.constant(0, INT)])

    def truth(self, word: Value) -> Value:
        """The inverse of `word`."""
        return self.apply("ne", BOOL, [word, self.constant(0, INT)])

    @abstractmethod
    def private(self, dtype: DType, length: int) -> Region:
        """Allocate a vector in the particle's private memory."""

    @abstractmethod
    def region(self, buffer: Buffer, length: int = 0) -> Region:
        """The particle's part of a field of that `length` or of the scratch; or a shared buffer."""

    @abstractmethod
    def load(self, region: Region, index: Value) -> Value: ...

    @abstractmethod
    def store(self, region: Region, index: Value, value: Value) -> None: ...

    @abstractmethod
    def peer(self, buffer: Buffer, length: Value, who: Value, index: Value, aligned: bool) -> Value:
        """An element of the field of particle `who`."""

    @abstractmethod
    def count(self, cell: Value) -> None:
        """Add one to a counter, unless `cell` is negative."""

    @abstractmethod
    def call(self, region: Region, offset: int, length: int, wanted: Value) -> Value:
        """The black box's value at the point that is stored there."""

    @abstractmethod
    def steps(self) -> AbstractContextManager[Value]:
        """Emit the loop over the launch's steps, around the code of a `with` block."""

    @abstractmethod
    def repeat(self, count: int) -> AbstractContextManager[Value]: ...

    def elements(self, count: int, apart: bool) -> AbstractContextManager[Value]:
        """Emit a loop over a vector's elements.

        If `apart`, its passes may be divided among workers.
        """
        return self.repeat(count)

    def shares(self, total: Value, dtype: DType) -> Sequence[Value]:
        """Each worker's partial `total` from the latest `elements` loop."""
        return [total]

    @abstractmethod
    def leave_unless(self, condition: Value) -> None:
        """Let particles for which the condition is false leave the innermost `repeat`."""

    @abstractmethod
    def when(self, condition: Value) -> AbstractContextManager[None]:
        """Emit a block of code that particles may skip where the condition is false."""
