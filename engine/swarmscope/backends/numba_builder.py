"""What llvmlite's builder lacks for writing short vector code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from llvmlite import ir


class Splat(ir.Constant):
    """A vector of one number, which llvmlite would write out for each lane."""

    def __init__(self, shape: ir.VectorType, number: Any) -> None:
        self.type, self.constant = shape, shape.element(number)

    def get_reference(self) -> str:
        return f"splat ({self.constant})"


class CountedLoop(NamedTuple):
    """A loop's counter, and the block to branch to in order to leave it."""

    counter: ir.Value
    after: ir.Block


class LlvmBuilder(ir.IRBuilder):
    """llvmlite's instruction builder, with loops, stack variables and merging of repeats."""

    def __init__(self, block: ir.Block) -> None:
        super().__init__(block)
        self._made: dict[tuple[Any, ...], ir.Value] = {}

    def once(self, instruction: str, *args: Any) -> ir.Value:
        """Emit an instruction, or reuse an equal one in this block, which shortens compiling."""
        key = self.block, instruction, *args
        if key not in self._made:
            self._made[key] = getattr(self, instruction)(*args)
        return self._made[key]

    def freeze(self, value: ir.Value) -> ir.Value:
        """Emit a `freeze`, which costs nothing to run and ends LLVM's searches through operands."""
        frozen = ir.Instruction(self.block, value.type, "freeze", [value])
        self.block.instructions.append(frozen)
        self.position_at_end(self.block)
        return frozen

    def declared(self, name: str, shape: ir.Type, arguments: int) -> ir.Function:
        """The external function of that name, whose result and arguments all have one type."""
        signature = ir.FunctionType(shape, [shape] * arguments)
        return self.module.globals.get(name) or ir.Function(self.module, signature, name)

    def variable(self, shape: ir.Type) -> ir.Value:
        """Memory on the stack, set aside at the function's start so that a loop reuses it."""
        block = self.block
        self.position_at_start(self.function.entry_basic_block)
        pointer = self.alloca(shape)
        self.position_at_end(block)
        return pointer

    @contextmanager
    def counting(self, stop: ir.Value, start: ir.Value | None = None) -> Iterator[CountedLoop]:
        """Emit a loop whose counter runs from `start`, or 0, up to `stop`."""
        before = self.block
        test, body, after = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        counter = self.phi(stop.type)
        counter.add_incoming(stop.type(0) if start is None else start, before)
        self.cbranch(self.icmp_signed("<", counter, stop), body, after)
        self.position_at_end(body)
        yield CountedLoop(counter, after)
        counter.add_incoming(self.add(counter, stop.type(1), flags=["nsw"]), self.block)
        self.branch(test)
        self.position_at_end(after)
