"""The forms in which LLVM code holds one number for each SIMD lane, and conversions between them.

A value is a scalar if all lanes share it, or else a plain vector. Two other forms spare x86 the
shuffles that LLVM would make for products of words and for truth values.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from swarmscope.backends.emitter import Value
from swarmscope.backends.numba_builder import LlvmBuilder, Splat
from swarmscope.backends.numba_entries import I64

I1, I32 = ir.IntType(1), ir.IntType(32)
_SWAP = 0, 2, 1, 3


class Swapped(NamedTuple):
    """A vector of words, in which the middle two of every four lanes have changed places."""

    words: ir.Value
    type: ir.Type


class Mask(NamedTuple):
    """Truth values as integers of a real's size, with all their bits set where they are true."""

    bits: ir.Value
    type: ir.Type


def varies(value: Value) -> bool:
    return isinstance(value.type, ir.VectorType)


class Vectors:
    """Emits the operations on vectors of `width` lanes that make or take the special forms."""

    def __init__(self, builder: LlvmBuilder, real: np.dtype, width: int) -> None:
        self._builder, self._width = builder, width
        self._words, self._truths = ir.VectorType(I32, width), ir.VectorType(I1, width)
        self._bits = ir.VectorType(ir.IntType(8 * real.itemsize), width)
        reals = ir.VectorType(ir.DoubleType() if real.itemsize == 8 else ir.FloatType(), width)
        self._fence = f"llvm.arithmetic.fence.v{width}f{8 * real.itemsize}", reals
        self._all_first = self._words(None)
        self._orders: dict[tuple[int, ...], ir.Constant] = {}
        """Equal constants are made once, since hashing one writes it out."""

    def plain(self, value: Value) -> Value:
        """The value as a plain vector, with an element for each lane."""
        if isinstance(value, Swapped):
            return self._shuffled(value.words, value.words, _SWAP)
        if isinstance(value, Mask):
            return self._builder.icmp_signed("<", value.bits, Splat(self._bits, 0))
        if varies(value):
            return value
        shape, once = ir.VectorType(value.type, self._width), self._builder.once
        if isinstance(value, ir.Constant):
            return Splat(shape, value.constant)
        first = once("insert_element", Splat(shape, ir.Undefined), value, I32(0))
        return once("shuffle_vector", first, first, self._all_first)

    def product(self, x: Value, y: Value, high: bool) -> Value:
        """The high or the low words of 64-bit products.

        x86 multiplies the even lanes and the odd ones apart. One shuffle joins their results if
        they are left `Swapped`, and the next product of a chain, such as Philox, swaps them back.
        """
        once, pairs = self._builder.once, ir.VectorType(I64, self._width // 2)
        swapped = isinstance(x, Swapped) or isinstance(y, Swapped)

        def factors(word: Value) -> list[Value]:
            if isinstance(word, ir.Constant) and not varies(word):
                return [Splat(pairs, word.constant % 2**32)] * 2
            # LLVM would spend half its time in tracing the bits back through the chain.
            words = once("freeze", self._swapped(word) if swapped else self.plain(word))
            both = once("bitcast", words, pairs)
            even = once("and_", both, Splat(pairs, 2**32 - 1))
            return [even, once("lshr", both, Splat(pairs, 32)) if varies(word) else even]

        products = (once("mul", *pair) for pair in zip(factors(x), factors(y), strict=True))
        even, odd = (once("bitcast", product, self._words) for product in products)
        lanes = [first + high + lane for first in (0, self._width) for lane in (0, 2)]
        words = self._shuffled(even, odd, lanes)
        return words if swapped else Swapped(words, self._words)

    def swapped_xor(self, x: Value, y: Value) -> Swapped:
        return Swapped(self._builder.xor(self._swapped(x), self._swapped(y)), self._words)

    def logic(self, instruction: str, truths: Sequence[Value]) -> Mask:
        return Mask(getattr(self._builder, instruction)(*map(self._bits_of, truths)), self._truths)

    def words_of(self, truth: Value) -> Value:
        """−1 where it is true, and 0 elsewhere."""
        return self._builder.trunc(self._bits_of(truth), self._words)

    def mask_of(self, words: Value) -> Mask:
        """The inverse of `words_of`."""
        return Mask(self._builder.sext(words, self._bits), self._truths)

    def _swapped(self, value: Value) -> Value:
        if isinstance(value, Swapped):
            return value.words
        plain = self.plain(value)
        return self._shuffled(plain, plain, _SWAP) if varies(value) else plain

    def _shuffled(self, x: Value, y: Value, lanes: Sequence[int]) -> Value:
        """Choose these lanes from each group of four. Those of `y` are numbered after `x`'s."""
        if (key := tuple(lanes)) not in self._orders:
            order = [first + lane for first in range(0, self._width, 4) for lane in lanes]
            self._orders[key] = self._words(order)
        return self._builder.once("shuffle_vector", x, y, self._orders[key])

    def _bits_of(self, truth: Value) -> Value:
        if isinstance(truth, Mask):
            return truth.bits
        b, (name, reals) = self._builder, self._fence
        bits = b.bitcast(b.sext(self.plain(truth), self._bits), reals)
        # The fence costs nothing to run. Without it, LLVM packs the lanes into bytes and back.
        return b.bitcast(b.call(b.declared(name, reals, 1), [bits]), self._bits)
