"""Particles' fields in a device's memory, and kernels launched over them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from swarmscope.backends.backend import (
    LAUNCH_SECONDS,
    Array,
    Arrays,
    Backend,
    Callback,
    Later,
    Launch,
    Pieces,
    Program,
    Series,
)
from swarmscope.backends.double_buffering import EARLIER, double_buffered
from swarmscope.backends.emitter import COUNTS, LANES, Buffer
from swarmscope.backends.interrupts import uninterrupted
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import INT, REAL, Node

_LONGEST_GPU_SECONDS = 0.5
"""Windows resets a GPU whose kernel has run for 2 s."""
_QUICK_STEP_SECONDS = 1e-4
"""A swarm whose step takes less is in the cache, and gains nothing from launches by islands."""
MOST_PARTICLES = 2**31 - 2**20


@dataclass(eq=False)
class _Loaded:
    """A kernel's program, with what a swarm keeps for its launches."""

    program: Program
    doubled: list[Node]
    """The fields that it changes and that peers read, which have an earlier copy."""
    alternates: bool
    """Whether it reads only the earlier copies, so that the two can trade places at each step."""
    named: list[tuple[Buffer, str]]
    """Its buffers of fields and of peers, each with the name of the swarm's array."""
    shared: dict[Buffer, Array]
    """Its arguments and tables."""
    arrays: Arrays | None = None
    sources: list[int] | None = None
    """Those of its latest launch, and the ids of the arrays that they were chosen from."""
    allocated: bool = False
    up_to_date: bool = False


class Swarm:
    """The particles' fields in a device's memory, over which kernels are launched.

    Fields begin as zeros. Each of the `repeats` has that many `particles`, padded to whole blocks.
    Launches are queued, and `read` waits for them.
    """

    def __init__(
        self, backend: Backend, particles: int, black_box: Callback | None = None, repeats: int = 1
    ) -> None:
        self.backend = backend
        self.particles, self.repeats = particles, repeats
        self._padded = -(-particles // LANES) * LANES
        self.blocks = repeats * self._padded // LANES
        self._launched = (repeats - 1) * self._padded + particles
        self._black_box = black_box
        self._dtypes = {dtype: dtype.numpy(backend.real) for dtype in nodes.DType}
        self._fields: dict[str, Array] = {}
        self._loaded: dict[Kernel, _Loaded] = {}
        self.arguments: dict[str, Any] = {}
        self._heads: dict[Node, tuple[int, Later]] = {}
        """Since the last launch, the longest queued read of each field's first blocks, by size."""
        self._used: set[str] = set()
        self.lookups: dict[Buffer, Array] = {}

    def set(self, arguments: Mapping[str, Any]) -> None:
        """Set the values of kernel arguments, by name."""
        self.arguments.update(arguments)
        if not self._used.isdisjoint(arguments):
            for loaded in self._loaded.values():
                loaded.up_to_date = False

    def set_lookup(self, name: str, values: np.ndarray, repeat: int = 0) -> None:
        """Set a repeat's part of the array that `lookup` nodes of that name read."""
        dtype = REAL if values.dtype.kind == "f" else INT
        buffer, values = Buffer("lookup", dtype, name), values.astype(self._dtypes[dtype])
        if buffer not in self.lookups or self.lookups[buffer].size != values.size * self.repeats:
            self.lookups[buffer] = self.backend.zeros(values.size * self.repeats, values.dtype)
            self.set({f"size of {name}": values.size})
        self.backend.write(self.lookups[buffer], repeat * values.size, values.ravel())

    def array(self, field: Node, prefix: str = "") -> Array:
        """The device's array for a field, until the next launch. It is allocated on first use."""
        if (name := prefix + field.detail) not in self._fields:
            size = self.blocks * max(field.length, 1) * LANES
            self._fields[name] = self.backend.zeros(size, self._dtype(field))
        return self._fields[name]

    def only(self, field: Node) -> "Swarm":
        """A swarm that shares one field's memory with this one, and holds no other."""
        swarm = Swarm(self.backend, self.particles, repeats=self.repeats)
        swarm._fields[field.detail] = self.array(field)
        return swarm

    def release(self) -> None:
        """Free the fields, and the backend's working memory."""
        self._fields, self._loaded, self.lookups, self._heads = {}, {}, {}, {}
        self.backend.release()

    def release_peers(self) -> None:
        """Free the earlier copies of fields, which kernels read as their peers'."""
        self._fields = {n: each for n, each in self._fields.items() if not n.startswith(EARLIER)}
        for loaded in self._loaded.values():
            loaded.allocated, loaded.arrays = False, None

    def convert(self, backend: Backend) -> None:
        """Move the fields and arguments to a backend of another precision on the same device."""

        def converted(array: Array) -> Array:
            values = self.backend.read(array, 0, array.size)
            dtype = backend.real if values.dtype.kind == "f" else values.dtype
            copy = backend.zeros(array.size, dtype)
            backend.write(copy, 0, values.astype(copy.dtype))
            return copy

        for arrays in self._fields, self.lookups:
            arrays.update({name: converted(array) for name, array in arrays.items()})  # type: ignore[misc]
        self.backend, self._loaded, self._heads = backend, {}, {}
        self._dtypes = {dtype: dtype.numpy(backend.real) for dtype in nodes.DType}

    def write(self, field: Node, values: np.ndarray, first: int = 0, repeat: int = 0) -> None:
        """Write a field, with a row for each particle from `first`, which must begin a block."""
        length = max(field.length, 1)
        rows, (whole, rest) = np.reshape(values, (-1, length)), divmod(len(values), LANES)
        striped = np.empty((whole + 1 if rest else whole, length, LANES), self._dtype(field))
        striped[:whole] = rows[: whole * LANES].reshape(-1, LANES, length).swapaxes(1, 2)
        if rest:
            # Padding with a real particle keeps the spare lanes off slow paths.
            striped[whole, :, rest:] = rows[0, :, None]
            striped[whole, :, :rest] = rows[-rest:].T
        start, self._heads = (repeat * self._padded + first) * length, {}
        self.backend.write(self.array(field), start, striped.ravel())

    def read(
        self,
        field: Node,
        first: int = 0,
        count: int | None = None,
        *,
        repeat: int = 0,
        before: bool = False,
    ) -> np.ndarray:
        """Copy a field to the host, with a row for each of `count` particles from `first`.

        With `before`, it is the copy that peers read during the last step.
        """
        array = self._fields[EARLIER + field.detail] if before else self.array(field)
        start, size, rows = self._place(field, first, count, repeat)
        return _unstriped(self.backend.read(array, start, start + size), field.length, rows)

    def read_later(
        self, field: Node, first: int = 0, count: int | None = None, elements: int | None = None
    ) -> Later:
        """Queue the copy that `read` would make now, or one of a vector's first `elements`."""
        start, size, rows = self._place(field, first, count, 0)
        if elements and elements < field.length:
            block = field.length * LANES
            pieces = Pieces(start, elements * LANES, size // block, block)
            return partial(
                _fetched, self.backend.read_later(self.array(field), pieces), elements, rows
            )
        known, read = self._heads.get(field, (0, None))
        if start or size > known or not read:
            read = self.backend.read_later(self.array(field), Pieces(start, size))
            if not start:
                self._heads[field] = size, read
        return partial(_fetched, read, field.length, rows, size)

    def sample_later(self, field: Node, count: int, ranges: int) -> Later:
        """Queue a copy of about `count` particles, in so many evenly spaced ranges of blocks."""
        if count >= self.particles:
            return self.read_later(field)
        block, whole = max(field.length, 1) * LANES, self.particles // LANES
        pieces = Pieces(0, count // LANES // ranges * block, ranges, whole // ranges * block)
        read = self.backend.read_later(self.array(field), pieces)
        return partial(_fetched, read, field.length, slice(None))

    def _place(
        self, field: Node, first: int, count: int | None, repeat: int
    ) -> tuple[int, int, slice]:
        """The start and the size of the whole blocks that hold some particles, and their rows."""
        last = min(first + count, self.particles) if count else self.particles
        length, skipped = field.length or 1, first % LANES
        start, rows = repeat * self._padded + first - skipped, last - first + skipped
        return start * length, -(-rows // LANES) * LANES * length, slice(skipped, rows)

    def take(self, field: Node, particles: np.ndarray, repeat: int = 0) -> np.ndarray:
        """The rows of a vector field for those particles, with no copy of the others'."""
        size = self._padded * field.length
        striped = self.backend.read(self.array(field), repeat * size, (repeat + 1) * size)
        return striped.reshape(-1, field.length, LANES)[particles // LANES, :, particles % LANES]

    def read_repeats(self, field: Node) -> np.ndarray:
        """A scalar field, with a row for each repeat."""
        return self.read_repeats_later(field)()

    def read_repeats_later(self, field: Node) -> Later:
        """Queue the copy that `read_repeats` would make now."""
        read = self.backend.read_later(self.array(field), Pieces(0, self.blocks * LANES))
        return lambda: read().reshape(self.repeats, -1)[:, : self.particles]

    def compile(self, kernel: Kernel) -> Program:
        return self._load(kernel).program

    def run(
        self,
        kernel: Kernel,
        step: int = 0,
        steps: int = 1,
        *,
        peers: Mapping[str, Array] | None = None,
        counts: Array = None,
    ) -> None:
        """Queue `steps` steps of the kernel from `step`. If it counts, it adds to `counts`.

        A kernel's peers are this swarm's particles, unless `peers` gives another's fields.
        """
        loaded, self._heads = self._load(kernel), {}
        if not (loaded.allocated and loaded.up_to_date):
            self._prepare(loaded)
        program, end = loaded.program, step + steps

        def launch(steps: int) -> Launch:
            return self._launch_of(loaded, step, steps, peers, counts)

        if not loaded.doubled:
            return self._launch(launch(steps))
        while step < end:
            steps = min(int(LAUNCH_SECONDS * program.rate / self.blocks), end - step)
            if steps and loaded.alternates and not self._black_box:
                steps, island = self._isolated(kernel, step, steps, program)
                # Until the arrays have their right names, the swarm is partly a step behind.
                with uninterrupted():
                    odd = launch(steps).arrays
                    self._swap(loaded.doubled)
                    self.backend.launch(launch(steps)._replace(odd_arrays=odd, island=island), None)
                    if not steps % 2:
                        self._swap(loaded.doubled)
            else:
                # After a copy, a step can stop at any block.
                for each in loaded.doubled:
                    self.backend.copy(self.array(each), self.array(each, EARLIER))
                self._launch(launch(steps := 1))
            step += steps
        return None

    def _isolated(self, kernel: Kernel, step: int, steps: int, program: Program) -> tuple[int, int]:
        """How many of the steps to launch now, and the blocks in an island if they keep to one."""
        islands, quick = kernel.islands, self.blocks < _QUICK_STEP_SECONDS * program.rate
        if not islands or self.particles <= islands.above or quick:
            return steps, 0
        left = -step % islands.period
        return (min(steps, left), islands.size // LANES) if left else (1, 0)

    def launch_of(self, kernel: Kernel, peers: Mapping[str, Array] | None = None) -> list[Launch]:
        """A kernel's launch for a `Series`, or none if it calls the host or has arrays to swap.

        It holds until an argument or a lookup changes.
        """
        self._prepare(loaded := self._load(kernel))
        alone = loaded.doubled or self._black_box
        return [] if alone else [self._launch_of(loaded, 0, 1, peers, None)]

    def run_series(self, series: Series, step: int, steps: int) -> int:
        """Queue a series that may step this swarm, as `Backend.launch_series` does."""
        self._heads = {}
        return self.backend.launch_series(series, step, steps)

    def _launch_of(
        self,
        loaded: _Loaded,
        step: int,
        steps: int,
        peers: Mapping[str, Array] | None,
        counts: Array,
    ) -> Launch:
        sources = [counts, *self._fields.values(), *self.lookups.values(), *(peers or {}).values()]
        if [*map(id, sources)] != loaded.sources or (arrays := loaded.arrays) is None:
            arrays = Arrays(loaded.shared | self.lookups | {COUNTS: counts})
            for buffer, name in loaded.named:
                outside = peers if buffer.role == "peer" else None
                arrays[buffer] = outside[buffer.name] if outside else self._fields[name]
            loaded.arrays, loaded.sources = arrays, [*map(id, sources)]
        return Launch(loaded.program, arrays, self._launched, 0, self.blocks, step, steps)

    def _swap(self, fields: list[Node]) -> None:
        arrays = self._fields
        for now, earlier in ((each.detail, EARLIER + each.detail) for each in fields):
            arrays[now], arrays[earlier] = arrays[earlier], arrays[now]

    def _launch(self, whole: Launch) -> None:
        program, steps, first = whole.program, whole.steps, 0
        if self.blocks * steps < LAUNCH_SECONDS * program.rate:
            return self.backend.launch(whole, self._black_box)
        while first < self.blocks:
            blocks = max(int(LAUNCH_SECONDS * program.rate / steps), self._fewest_blocks(whole))
            last = self.blocks if first + 1.5 * blocks > self.blocks else first + blocks
            self.backend.launch(whole._replace(first=first, last=last), self._black_box)
            self.backend.wait()
            program.quickest_step = min(program.quickest_step, (last - first) / program.rate)
            first = last
        return None

    def _fewest_blocks(self, whole: Launch) -> int:
        """The blocks that fill the device, or fewer if a GPU would take too long over those.

        An untimed program starts with one. If even that is slow, the number grows for as long as
        the launches take hardly any longer.
        """
        program, full = whole.program, self.backend.fewest_blocks
        if self.backend.device.kind != "gpu":
            return full
        if not program.rate:
            return 1
        step_seconds = max(_LONGEST_GPU_SECONDS / whole.steps, 1.2 * program.quickest_step)
        return math.ceil(min(program.rate * step_seconds, full))

    def _load(self, kernel: Kernel) -> _Loaded:
        if not (loaded := self._loaded.get(kernel)):
            rewritten, doubled = double_buffered(kernel)
            program = self.backend.compile(rewritten, self.blocks)
            names = {each.detail for each in doubled}
            named = [
                (b, EARLIER + b.name if b.role == "peer" and b.name in names else b.name)
                for b in program.layout.buffers
                if b.role in ("field", "peer")
            ]
            loaded = self._loaded[kernel] = _Loaded(program, doubled, not kernel.then, named, {})
        return loaded

    def _prepare(self, loaded: _Loaded) -> None:
        """Allocate a program's fields, and bring its arguments up to date."""
        layout = loaded.program.layout
        if not loaded.allocated:
            for each in layout.fields:
                self.array(each)
            for each in loaded.doubled:
                self.array(each, EARLIER)
            loaded.allocated = True
        if not loaded.up_to_date:
            for buffer, parts in layout.shared.items():
                if buffer.role == "argument" or buffer not in loaded.shared:
                    loaded.shared[buffer] = self.backend.array_of(self._packed(parts))
            loaded.up_to_date, loaded.arrays = True, None

    def _packed(self, parts: list[Node]) -> np.ndarray:
        packed = np.empty(sum(max(part.length, 1) for part in parts))
        start = 0
        for part in parts:
            stop = start + max(part.length, 1)
            given = nodes.table_values(part) if part.op == "table" else self.arguments[part.detail]
            packed[start:stop], start = given, stop
            self._used.add(part.detail)
        with np.errstate(over="ignore"):
            whole = packed.astype(np.int64) if parts[0].dtype is INT else packed
            return whole.astype(self._dtype(parts[0]))

    def _dtype(self, node: Node) -> np.dtype:
        return self._dtypes[node.dtype]


def _fetched(read: Later, length: int, rows: slice, size: int | None = None) -> np.ndarray:
    return _unstriped(read()[:size], length, rows)


def _unstriped(striped: np.ndarray, length: int, rows: slice) -> np.ndarray:
    """A copy of some `rows` of whole blocks, with a number or a row for each particle."""
    if not length:
        return striped[rows].copy()
    blocks = striped.reshape(-1, length, LANES).swapaxes(1, 2)
    if len(blocks) == 1:
        return blocks[0, rows].copy()
    return blocks.copy().reshape(-1, length)[rows]
