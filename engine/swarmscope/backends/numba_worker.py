"""The machine code with which threads run a queue of commands together, without the GIL.

A command calls an entry point on a range of blocks, in one or more phases. A phase begins once the
one before it is complete. Its blocks are divided into tasks, and these into a share for each
thread. A thread takes the tasks of its own share, which its cache still holds, and then any that
are left of the others'. So the queue needs no particular thread, and never waits for one to wake.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from llvmlite import ir

from swarmscope.backends.backend import MANY_BLOCKS
from swarmscope.backends.numba_builder import LlvmBuilder
from swarmscope.backends.numba_entries import ENTRY, I64

LINE = 16
"""Words between two counters, which keeps them in different cache lines."""
MOST_TASKS = 8
"""Tasks in a thread's share."""
_SPINS = 30_000
"""A thread waits for so many turns, about half a millisecond, before it gives up its core."""
_WORD = I64.as_pointer()
_BYTES = ir.IntType(8).as_pointer()


class Command(NamedTuple):
    """The words that begin a command. Three more follow for each of its `buffers`.

    Those are the buffer's address in even phases, its address in odd ones, and the bytes from one
    thread's copy of it to the next.
    """

    entry: int
    black_box: int
    particles: int
    first: int
    last: int
    step: int
    """Each phase adds one to it."""
    steps: int
    phases: int
    shares: int
    tasks: int
    """In each share."""
    buffers: int


def worker_module(triple: str) -> ir.Module:
    """A module with the function `work`, and the entry points that belong to no kernel."""
    module = ir.Module()
    module.triple = triple
    _Worker(ir.Function(module, ir.FunctionType(ir.VoidType(), [I64] * 8), "work")).write()
    _copy(ir.Function(module, ENTRY, "copy"), indirect=False)
    _copy(ir.Function(module, ENTRY, "read"), indirect=True)
    _total(ir.Function(module, ENTRY, "total"))
    _islands(ir.Function(module, ENTRY, "islands"))
    return module


class _Worker:
    """Writes `work(counters, start, end, widest, thread, latest, relax, ready)`.

    The commands lie from `start` to `end`, and none has more than `widest` buffers. The first of
    the `counters` counts the completed tasks, and each of the others the tasks taken from a share.
    Thread 0 announces the queue at `latest`. A thread that is to stay `ready` then waits a little
    for another to be announced. `relax` is the system's function that yields the processor.
    """

    def __init__(self, function: ir.Function) -> None:
        self._b = b = LlvmBuilder(function.append_basic_block())
        self._counters, self._start, self._end, widest, self._thread = function.args[:5]
        latest, relax, self._ready = function.args[5:]
        self._latest = b.inttoptr(latest, _WORD)
        self._relax = b.inttoptr(relax, ir.FunctionType(ir.IntType(32), []).as_pointer())
        self._table = b.alloca(I64, widest)
        self._phases, self._wanted = self._variable(I64(0)), self._variable(I64(0))

    def write(self) -> None:
        b = self._b
        with b.if_then(b.icmp_signed("==", self._thread, I64(0))):
            b.store_atomic(self._counters, self._latest, "monotonic", 8)
        place = self._variable(self._start)
        with self._forever() as done:
            self._leave_if(b.icmp_unsigned(">=", b.load(place), self._end), done)
            words = b.inttoptr(b.load(place), _WORD)
            size = len(Command._fields)
            command = Command(*(b.load(b.gep(words, [I64(k)])) for k in range(size)))
            buffers = b.gep(words, [I64(size)])
            with b.counting(command.phases) as phase:
                self._phase(command, buffers, phase.counter)
            b.store(b.ptrtoint(b.gep(buffers, [b.mul(command.buffers, I64(3))]), I64), place)
        with b.counting(b.mul(self._ready, I64(_SPINS))) as turn:
            latest = b.load_atomic(self._latest, "monotonic", 8)
            self._leave_if(b.icmp_unsigned("!=", latest, self._counters), turn.after)
            self._pause()
        b.ret_void()

    def _phase(self, command: Command, buffers: ir.Value, phase: ir.Value) -> None:
        b = self._b
        self._add(self._wanted, b.mul(command.shares, command.tasks))
        self._add(self._phases, I64(1))
        with b.if_then(b.icmp_signed("<", self._thread, command.shares)):
            with b.counting(command.buffers) as k:
                words = b.gep(buffers, [b.mul(k.counter, I64(3))])
                shared = b.load(b.gep(words, [b.and_(phase, I64(1))]))
                own = b.add(shared, b.mul(b.load(b.gep(words, [I64(2)])), self._thread))
                b.store(own, b.gep(self._table, [k.counter]))
            with b.counting(command.shares) as k:
                self._take(command, b.urem(b.add(self._thread, k.counter), command.shares), phase)
                self._leave_if(self._complete(), k.after)
        with b.counting(I64(2**62)) as turn:
            self._leave_if(self._complete(), turn.after)
            self._pause()
            with b.if_then(b.icmp_signed(">", turn.counter, I64(_SPINS))):
                b.call(self._relax, [])

    def _take(self, command: Command, share: ir.Value, phase: ir.Value) -> None:
        """Do the tasks that are left of a share. Its counter only rises, from phase to phase."""
        b, made = self._b, self._variable(I64(0))
        counter = self._counter(b.add(share, I64(1)))
        least = b.mul(b.load(self._phases), I64(MOST_TASKS))
        with self._forever() as done:
            seen = b.load_atomic(counter, "monotonic", 8)
            ticket = b.select(b.icmp_signed("<", seen, least), least, seen)
            task = b.sub(ticket, least)
            self._leave_if(b.icmp_signed(">=", task, command.tasks), done)
            swap = b.cmpxchg(counter, seen, b.add(ticket, I64(1)), "monotonic")
            with b.if_then(b.extract_value(swap, 1)):
                self._call(command, b.add(b.mul(share, command.tasks), task), phase)
                self._add(made, I64(1))
        with b.if_then(b.icmp_signed(">", b.load(made), I64(0))):
            b.atomic_rmw("add", self._counter(I64(0)), b.load(made), "release")

    def _call(self, command: Command, task: ir.Value, phase: ir.Value) -> None:
        b = self._b
        blocks, tasks = b.sub(command.last, command.first), b.mul(command.shares, command.tasks)
        ends = [b.udiv(b.mul(k, blocks), tasks) for k in (task, b.add(task, I64(1)))]
        # A kernel may take many blocks in pairs, and a single one would cost it as much.
        mask = b.select(b.icmp_signed("<", blocks, I64(MANY_BLOCKS)), I64(-1), I64(-2))
        ends = [b.select(b.icmp_signed("<", end, blocks), b.and_(end, mask), end) for end in ends]
        first, last = (b.add(command.first, end) for end in ends)
        numbers = command.particles, first, last, b.add(command.step, phase), command.steps
        entry = b.inttoptr(command.entry, ENTRY.as_pointer())
        b.call(entry, [b.ptrtoint(self._table, I64), command.black_box, *numbers])

    def _complete(self) -> ir.Value:
        completed = self._b.load_atomic(self._counter(I64(0)), "acquire", 8)
        return self._b.icmp_signed(">=", completed, self._b.load(self._wanted))

    def _counter(self, number: ir.Value) -> ir.Value:
        b = self._b
        return b.gep(b.inttoptr(self._counters, _WORD), [b.mul(number, I64(LINE))])

    def _pause(self) -> None:
        module = self._b.module
        if module.triple.startswith("x86"):
            nothing = ir.FunctionType(ir.VoidType(), [])
            self._b.call(module.declare_intrinsic("llvm.x86.sse2.pause", fnty=nothing), [])

    def _variable(self, first: ir.Value) -> ir.Value:
        self._b.store(first, variable := self._b.variable(I64))
        return variable

    def _add(self, variable: ir.Value, amount: ir.Value) -> None:
        self._b.store(self._b.add(self._b.load(variable), amount), variable)

    @contextmanager
    def _forever(self) -> Iterator[ir.Block]:
        with self._b.counting(I64(2**62)) as loop:
            yield loop.after

    def _leave_if(self, condition: ir.Value, after: ir.Block) -> None:
        with self._b.if_then(condition):
            self._b.branch(after)


def _copy(entry: ir.Function, indirect: bool) -> None:
    """Copy pieces of `size` bytes, which lie `stride` apart in one buffer, to another.

    If it is `indirect`, the second buffer holds an address, and they go `offset` bytes past that.
    """
    table, _, stride, first, last, offset, size = entry.args
    b = LlvmBuilder(entry.append_basic_block())
    memcpy = entry.module.declare_intrinsic("llvm.memcpy", [_BYTES, _BYTES, I64])
    source, target = (b.load(b.gep(b.inttoptr(table, _WORD), [I64(k)])) for k in range(2))
    if indirect:
        target = b.add(b.load(b.inttoptr(target, _WORD)), offset)
    with b.counting(last, first) as piece:
        places = (target, size), (source, stride)
        ends = (b.inttoptr(b.add(at, b.mul(piece.counter, gap)), _BYTES) for at, gap in places)
        b.call(memcpy, [*ends, size, ir.IntType(1)(0)])
    b.ret_void()


def island_buffers(buffers: list[int], island: int, blocks: int) -> list[int]:
    """A command's words for its buffers, in the form that the entry point `islands` reads."""
    odd = buffers.copy()
    odd[::3] = buffers[1::3]
    return [island, 0, 0, blocks, 0, 0, len(buffers) // 3, 0, 0, *buffers, *odd]


def _islands(entry: ir.Function) -> None:
    """Take each of some islands through all the steps, by calling a kernel's entry point.

    The table has the blocks in an island and in the swarm, the number of the kernel's buffers, and
    then those buffers for even steps and for odd ones.
    """
    table, kernel, particles, first, last, step, steps = entry.args
    b = LlvmBuilder(entry.append_basic_block())
    words = b.inttoptr(table, _WORD)
    size, blocks, buffers = (b.load(b.gep(words, [I64(k)])) for k in range(3))
    with b.counting(last, first) as island, b.counting(steps) as turn:
        own = b.gep(words, [b.add(I64(3), b.mul(b.and_(turn.counter, I64(1)), buffers))])
        end = b.add(start := b.mul(island.counter, size), size)
        end = b.select(b.icmp_signed("<", end, blocks), end, blocks)
        numbers = I64(0), particles, start, end, b.add(step, turn.counter), I64(1)
        b.call(b.inttoptr(kernel, ENTRY.as_pointer()), [b.ptrtoint(own, I64), *numbers])
    b.ret_void()


def _total(entry: ir.Function) -> None:
    """Add so many `copies` of some 32-bit counters to another buffer's, and clear them."""
    table, _, _, first, last, _, copies = entry.args
    b = LlvmBuilder(entry.append_basic_block())
    addresses = b.inttoptr(table, ir.IntType(32).as_pointer().as_pointer())
    source, target = (b.load(b.gep(addresses, [I64(k)])) for k in range(2))
    with b.counting(copies) as copy, b.counting(last, first) as cell:
        part = b.gep(source, [b.add(b.mul(copy.counter, last), cell.counter)])
        whole = b.gep(target, [cell.counter])
        b.store(b.add(b.load(part), b.load(whole)), whole)
        b.store(ir.IntType(32)(0), part)
    b.ret_void()
