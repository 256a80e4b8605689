"""The two ways in to a compiled kernel. Each takes eight 64-bit numbers.

Both begin with the addresses of a table of the buffers and of the black box, and end with the
number of particles, the last block, the first step and the steps.
"""

from llvmlite import ir
from numba.core import cgutils

from swarmscope.backends.emitter import LANES

I64 = ir.IntType(64)
_LANES = I64(LANES)
_BYTES = ir.IntType(8).as_pointer()


def add_entries(advance_block: ir.Function, name: str, peers: bool) -> dict[str, str]:
    """Returns the symbol of each way in. Only a kernel that reads its `peers` has generations."""
    signature = ir.FunctionType(ir.VoidType(), [I64] * 8)
    ways = {"blocks": _blocks} | ({"generations": _generations} if peers else {})
    for way, fill in ways.items():
        fill(ir.Function(advance_block.module, signature, f"{name}_{way}"), advance_block)
    return {way: f"{name}_{way}" for way in ways}


def _blocks(entry: ir.Function, advance_block: ir.Function) -> None:
    """Take `grain` blocks at a time from a shared cursor, each through all the steps."""
    table, black_box, cursor, grain, particles, last, step, steps = entry.args
    start, take, done = (entry.append_basic_block() for _ in range(3))
    ir.IRBuilder(start).branch(take)
    b = ir.IRBuilder(take)
    first = b.atomic_rmw("add", b.inttoptr(cursor, I64.as_pointer()), grain, "monotonic")
    stop = b.add(first, grain)
    more = b.icmp_signed("<", stop, last)
    with cgutils.for_range(b, b.select(more, stop, last), first) as loop:
        b.call(advance_block, [table, black_box, particles, loop.index, step, steps, _LANES])
    b.cbranch(more, take, done)
    ir.IRBuilder(done).ret_void()


def _generations(entry: ir.Function, advance_block: ir.Function) -> None:
    """Before each step of the whole swarm, make `count` copies: rows of target, source and size."""
    table, black_box, copies, count, particles, last, step, steps = entry.args
    b = ir.IRBuilder(entry.append_basic_block())
    rows = b.inttoptr(copies, ir.ArrayType(I64, 3).as_pointer())
    with cgutils.for_range(b, steps) as generation:
        with cgutils.for_range(b, count) as copy:
            target, source, size = (b.load(b.gep(rows, [copy.index, I64(k)])) for k in range(3))
            cgutils.raw_memcpy(b, b.inttoptr(target, _BYTES), b.inttoptr(source, _BYTES), size, 1)
        now = b.add(step, generation.index)
        with cgutils.for_range(b, last) as block:
            b.call(advance_block, [table, black_box, particles, block.index, now, I64(1), _LANES])
    b.ret_void()
