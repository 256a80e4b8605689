"""The entry point of a compiled kernel, which a command of `numba_worker` calls."""

from llvmlite import ir

from swarmscope.backends.emitter import LANES
from swarmscope.backends.numba_builder import LlvmBuilder

I64 = ir.IntType(64)
ENTRY = ir.FunctionType(ir.VoidType(), [I64] * 7)
"""It takes the addresses of a table of the buffers and of the black box, the number of particles,
the first block and the one after the last, the first step, and the number of steps."""


def add_entry(advance: ir.Function, width: int, sparse: bool) -> str:
    """Add the function that takes some blocks through all the steps, and return its name.

    `advance` takes `width` particles. Its last argument is their first lane in the block, or the
    second block if it takes two. A block that is left over is its own second. A `sparse` one
    gets only the first particles of each block.
    """
    entry = ir.Function(advance.module, ENTRY, "blocks")
    table, black_box, particles, first, last, step, steps = entry.args
    b = LlvmBuilder(entry.append_basic_block())

    def call(block: ir.Value, where: ir.Value) -> None:
        b.call(advance, [table, black_box, particles, block, step, steps, I64(width), where])

    if width > LANES:
        with b.counting(b.lshr(b.add(b.sub(last, first), I64(1)), I64(1))) as pair:
            following = b.add(block := b.add(first, b.shl(pair.counter, I64(1))), I64(1))
            call(block, b.select(b.icmp_signed("<", following, last), following, block))
    else:
        with (
            b.counting(last, first) as blocks,
            b.counting(I64(1 if sparse else LANES // width)) as part,
        ):
            lane = b.mul(part.counter, I64(width))
            particle = b.add(b.mul(blocks.counter, I64(LANES)), lane)
            with b.if_then(b.icmp_signed("<", particle, particles)):
                call(blocks.counter, lane)
    b.ret_void()
    return entry.name
