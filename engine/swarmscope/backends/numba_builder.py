"""What llvmlite's builder lacks for writing short vector code."""

from typing import Any

from llvmlite import ir


class Splat(ir.Constant):
    """A vector of one number, which llvmlite would write out for each lane."""

    def __init__(self, shape: ir.VectorType, number: Any) -> None:
        self.type, self.constant = shape, shape.element(number)

    def get_reference(self) -> str:
        return f"splat ({self.constant})"


class Builder(ir.IRBuilder):
    def __init__(self, block: ir.Block) -> None:
        super().__init__(block)
        self._made: dict[tuple[Any, ...], ir.Value] = {}

    def once(self, instruction: str, *args: Any) -> ir.Value:
        """LLVM would merge a block's repeats too, but writing and reading them is slow."""
        key = self.block, instruction, *args
        if key not in self._made:
            self._made[key] = getattr(self, instruction)(*args)
        return self._made[key]

    def freeze(self, value: ir.Value) -> ir.Value:
        """The same value, at no cost in running. LLVM's searches through operands end here."""
        frozen = ir.Instruction(self.block, value.type, "freeze", [value])
        self._insert(frozen)
        return frozen
