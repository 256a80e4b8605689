"""LLVM vector code, with one particle in each lane. What all lanes share stays a scalar."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from swarmscope.backends.emitter import COUNTS, LANES, Buffer, Emitter, Value
from swarmscope.backends.numba_builder import LlvmBuilder, Splat
from swarmscope.backends.numba_entries import I64, add_entry
from swarmscope.backends.numba_vectors import I1, I32, Swapped, Vectors, varies
from swarmscope.graph.node import BOOL, INT, REAL, DType
from swarmscope.graph.operations import COMPARISONS, LIBRARY, root_half_bits

DOUBLE = ir.DoubleType()

_RELATIONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!="}
_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "neg": "fneg"}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "floor": "floor", "rint": "rint", "fma": "fma"}
_LOGIC = {"and", "or", "xor", "not"}
_ON_WORDS = {"and": "and_", "or": "or_", "not": "not_", "shr": "lshr", "quot": "udiv"}


class _Region(NamedTuple):
    start: ir.Value
    stride: int
    """The distance between elements, if each is a row of lanes. 0 if each is one number for all."""
    second: ir.Value | None = None
    """Its start in the second block, for a field of a kernel that takes two."""


def _element(value: Value) -> ir.Type:
    return value.type.element if varies(value) else value.type


def _like(value: Value, element: ir.Type) -> ir.Type:
    return ir.VectorType(element, value.type.count) if varies(value) else element


def _is_large(factor: Value) -> bool:
    """Whether it is a large constant, as Philox's are."""
    return isinstance(factor, ir.Constant) and abs(factor.constant) >= 2**24


def _filled(shape: ir.Type, number: Any) -> ir.Constant:
    return (Splat if isinstance(shape, ir.VectorType) else ir.Constant)(shape, number)


class LlvmEmitter(Emitter):
    """Writes the LLVM function that takes `width` particles through a launch's steps.

    With a width of 1, every value is a scalar. With that of two blocks, every vector is private.
    """

    longest_private: float = 4
    """Each element takes two registers or more, so longer vectors would only be spilled."""

    def __init__(self, module: ir.Module, real: np.dtype, width: int, mask_registers: bool) -> None:
        """Without AVX-512's `mask_registers`, logic is done on `Mask`s."""
        super().__init__()
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), [I64] * 8), "advance_lanes")
        function.linkage = "internal"
        function.attributes.add("noinline")
        # Otherwise LLVM may spill vectors across cache lines.
        function.attributes.alignstack = 64
        self._builder = b = LlvmBuilder(function.append_basic_block())
        self._real, self._width = real, width
        self._alignment = min(4 * width, 64)
        self._vectors = Vectors(b, real, width)
        self._plain = self._vectors.plain
        self._mask_registers = mask_registers
        self._lane_numbers = ir.VectorType(I32, width)(list(range(width)))
        self._types = {REAL: DOUBLE if real.itemsize == 8 else ir.FloatType(), INT: I32, BOOL: I1}
        self._table, self._black_box, particles, self._block = function.args[:4]
        self._step, self._steps, self._lanes, self._first_lane = function.args[4:]
        self._loops: list[Any] = []
        self._factors: dict[int, tuple[Value, Value]] = {}
        """Of each `fusible_product`, by its id."""
        self.particles = b.trunc(particles, I32)
        self.block, other = b.trunc(self._block, I32), b.trunc(self._first_lane, I32)
        first = b.mul(self.block, I32(LANES))
        if width > LANES:
            self.longest_private, self._second = math.inf, self._first_lane
            second = b.mul(b.sub(other, I32(1)), I32(LANES))
            later = ir.VectorType(I1, width)([lane >= LANES for lane in range(width)])
            first = b.select(later, self._plain(second), self._plain(first))
        else:
            first = b.add(first, other)
        self.particle = b.add(self._plain(first), self._lane_numbers) if width > 1 else first

    def finish(self, sparse: bool) -> list[str]:
        """End the function, add the entry points that call it, and return their names."""
        self._builder.ret_void()
        return [add_entry(self._builder.function, self._width, sparse)]

    def constant(self, value: Any, dtype: DType) -> Value:
        with np.errstate(over="ignore"):
            number = dtype.numpy(self._real).type(value).item()
        return self._types[dtype](number if dtype is REAL else int(number))

    def apply(self, op: str, dtype: DType, args: Sequence[Value]) -> Value:
        b = self._builder
        if op in ("add", "sub", "neg") and any(id(arg) in self._factors for arg in args):
            return self._fused(op, args)
        if any(map(varies, args)):
            if op == "mulhi" or (op == "mul" and dtype is INT and _is_large(args[1])):
                return self._vectors.product(args[0], args[1], high=op == "mulhi")
            if op == "xor" and any(isinstance(arg, Swapped) for arg in args):
                return self._vectors.swapped_xor(*args)
            if dtype is BOOL and op in _LOGIC and not self._mask_registers:
                return self._vectors.logic(_ON_WORDS.get(op, op), args)
            if op == "where" and not varies(args[0]):
                return b.select(args[0], *map(self._plain, args[1:]))
            args = [self._plain(arg) for arg in args]
        real = _element(args[-1]) == self._types[REAL]
        if op in COMPARISONS:
            ordered = b.fcmp_unordered if op == "ne" else b.fcmp_ordered
            return (ordered if real else b.icmp_signed)(_RELATIONS[op], *args)
        if op in LIBRARY:
            return self._library(op, args)
        if op in _INTRINSICS:
            return self._intrinsic(_INTRINSICS[op], args)
        if real and op in _ARITHMETIC:
            return getattr(b, _ARITHMETIC[op])(*args)
        match op:
            case "where":
                return b.select(*args)
            case "cast":
                return (b.fptosi if real else b.sitofp)(args[0], _like(args[0], self._types[dtype]))
            case "mulhi":
                return b.trunc(b.lshr(b.mul(*(b.zext(arg, I64) for arg in args)), I64(32)), I32)
            case "mulmod":
                x, y, modulus = (b.zext(arg, _like(arg, I64)) for arg in args)
                return b.trunc(b.urem(b.mul(x, y), modulus), args[0].type)
            case "exponent" | "mantissa" | "exp2i":
                return self._exponent_bits(op, args[0])
        return getattr(b, _ON_WORDS.get(op, op))(*args)

    def fusible_product(self, x: Value, y: Value) -> Value:
        product = super().fusible_product(x, y)
        self._factors[id(product)] = x, y
        return product

    def _fused(self, op: str, args: Sequence[Value]) -> Value:
        """Emit a sum or a difference that holds a product, or a product's negative.

        LLVM could fuse them, but its choice, and so the rounding, would depend on the width.
        """
        place = 0 if id(args[0]) in self._factors else 1
        x, y = self._factors[id(args[place])]
        if op == "neg":
            return self.fusible_product(self._builder.fneg(x), y)
        parts = [x, y, args[1 - place]]
        if op == "sub":
            negated = 0 if place else 2
            parts[negated] = self._builder.fneg(parts[negated])
        return self._intrinsic(
            "fmuladd", [*map(self._plain, parts)] if any(map(varies, parts)) else parts
        )

    def word(self, truth: Value) -> Value:
        if self._mask_registers or not varies(truth):
            return self._builder.sext(truth, _like(truth, I32))
        return self._vectors.words_of(truth)

    def truth(self, word: Value) -> Value:
        if self._mask_registers or not varies(word):
            return super().truth(word)
        return self._vectors.mask_of(word)

    def private(self, dtype: DType, length: int) -> _Region:
        b = self._builder
        rows = b.variable(ir.ArrayType(ir.VectorType(self._types[dtype], self._width), length))
        rows.align = 64
        with b.goto_entry_block():
            return _Region(b.bitcast(rows, self._types[dtype].as_pointer()), self._width)

    def region(self, buffer: Buffer, length: int = 0) -> _Region:
        b = self._builder
        with b.goto_entry_block():
            b.position_at_start(b.block)
            entry = b.gep(b.inttoptr(self._table, I64.as_pointer()), [I64(self.position(buffer))])
            start = b.inttoptr(b.load(entry), self._types[buffer.dtype].as_pointer())
            if buffer.role == "field" and self._width > LANES:
                size = I64(length * LANES)
                one, two = (b.gep(start, [b.mul(k, size)]) for k in (self._block, self._second))
                return _Region(one, LANES, two)
            if buffer.role == "field":
                block = b.mul(self._block, I64(length * LANES))
                return _Region(b.gep(start, [b.add(block, self._first_lane)]), LANES)
        return _Region(start, self._width if buffer.role == "scratch" else 0)

    def load(self, region: _Region, index: Value) -> Value:
        if varies(index):
            return self._gather(region.start, self._offsets(region, index))
        if region.second:
            halves = (self._builder.load(row, align=64) for row in self._rows(region, index))
            return self._builder.shuffle_vector(*halves, self._lane_numbers)
        if region.stride:
            return self._builder.load(self._row(region, index), align=self._alignment)
        return self._builder.load(self._builder.gep(region.start, [index]))

    def store(self, region: _Region, index: Value, value: Value) -> None:
        b, value = self._builder, self._plain(value) if self._width > 1 else value
        if varies(index):
            offsets = self._offsets(region, index)
            self._each_lane(lambda at, v: b.store(v, b.gep(region.start, [at])), [offsets, value])
        elif region.second:
            for first, row in zip((0, LANES), self._rows(region, index), strict=True):
                lanes = ir.VectorType(I32, LANES)(list(range(first, first + LANES)))
                b.store(b.shuffle_vector(value, value, lanes), row, align=64)
        else:
            if isinstance(value, ir.SelectInstr) and self._width < LANES:
                # LLVM would use AVX's masked store, which is slow on many of AMD's processors.
                value = b.freeze(value)
            b.store(value, self._row(region, index), align=self._alignment)

    def peer(self, buffer: Buffer, length: Value, who: Value, index: Value, aligned: bool) -> Value:
        b, start = self._builder, self.region(buffer).start
        if aligned:
            who = b.extract_element(self._plain(who), I32(0))
        else:
            if not varies(index):
                # The lanes' offsets are then the same for every element, and leave the loop.
                start, index = b.gep(start, [b.mul(b.zext(index, I64), I64(LANES))]), I32(0)
            who, length, index = map(self._plain, (who, length, index))
        who, length, index = (b.zext(each, _like(each, I64)) for each in (who, length, index))
        lanes = _filled(who.type, LANES)
        row = b.add(b.mul(b.udiv(who, lanes), length), index)
        if aligned:
            return self.load(_Region(b.gep(start, [self._first_lane]), LANES), row)
        return self._gather(start, b.add(b.mul(row, lanes), b.urem(who, lanes)))

    def count(self, cell: Value) -> None:
        b, counters = self._builder, self.region(COUNTS).start

        def add_one(at: Value) -> None:
            with b.if_then(b.icmp_signed(">=", at, I32(0)), likely=True):
                counter = b.gep(counters, [at])
                b.store(b.add(b.load(counter), I32(1)), counter)

        self._each_lane(add_one, [self._plain(cell)])

    def call(self, region: _Region, offset: int, length: int, wanted: Value) -> Value:
        assert self._width == LANES, "A black box is called with a whole block."
        b, answers = self._builder, self.private(REAL, 1)
        points = b.ptrtoint(b.gep(region.start, [I64(offset * self._width)]), I64)
        lanes = b.zext(b.bitcast(self._plain(wanted), ir.IntType(LANES)), I64)
        callback = b.inttoptr(
            self._black_box, ir.FunctionType(ir.VoidType(), [I64] * 4).as_pointer()
        )
        b.call(callback, [points, I64(length), lanes, b.ptrtoint(answers.start, I64)])
        return self.load(answers, I32(0))

    @contextmanager
    def steps(self) -> Iterator[Value]:
        b = self._builder
        with b.counting(self._steps) as loop:
            yield b.trunc(b.add(self._step, loop.counter), I32)

    @contextmanager
    def repeat(self, count: int) -> Iterator[Value]:
        with self._builder.counting(I32(count)) as loop:
            self._loops.append(loop)
            yield loop.counter
            self._loops.pop()

    def leave_unless(self, condition: Value) -> None:
        with self._builder.if_then(self._builder.not_(self._any(condition))):
            self._builder.branch(self._loops[-1].after)

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        with self._builder.if_then(self._any(condition), likely=False):
            yield

    def _any(self, condition: Value) -> Value:
        if not varies(condition):
            return condition
        bits = self._builder.bitcast(self._plain(condition), ir.IntType(self._width))
        return self._builder.icmp_unsigned("!=", bits, bits.type(0))

    def _row(self, region: _Region, index: Value) -> Value:
        b, element = self._builder, region.start.type.pointee
        width = min(self._width, region.stride)
        row = ir.VectorType(element, width) if width > 1 else element
        rows = b.bitcast(region.start, ir.ArrayType(row, region.stride // width).as_pointer())
        return b.gep(rows, [index, I32(0)])

    def _rows(self, region: _Region, index: Value) -> list[Value]:
        return [self._row(_Region(start, LANES), index) for start in (region.start, region.second)]

    def _offsets(self, region: _Region, index: Value) -> Value:
        index = self._plain(index)
        if not region.stride:
            return index
        rows = self._builder.mul(index, _filled(index.type, region.stride))
        return self._builder.add(rows, self._lane_numbers)

    def _gather(self, start: Value, offsets: Value) -> Value:
        b = self._builder
        return self._each_lane(lambda at: b.load(b.gep(start, [at])), [offsets], start.type.pointee)

    def _each_lane(
        self,
        action: Callable[..., Any],
        args: Sequence[Value],
        answer: ir.Type | None = None,
        unrolled: bool = True,
    ) -> Value:
        """Apply a scalar `action` lane by lane. Unroll only light work, which repays compiling."""
        b = self._builder
        rows = [b.variable(arg.type) for arg in args]
        for arg, row in zip(args, rows, strict=True):
            b.store(arg, row)
        answers = b.variable(ir.VectorType(answer, self._width)) if answer else None
        with b.counting(I64(self._width) if unrolled else self._lanes) as loop:

            def lane(row: Value) -> Value:
                return b.gep(
                    b.bitcast(row, row.allocated_type.element.as_pointer()), [loop.counter]
                )

            value = action(*(b.load(lane(row)) for row in rows))
            if answers:
                b.store(value, lane(answers))
        return b.load(answers) if answers else None

    def _intrinsic(self, name: str, args: Sequence[Value]) -> Value:
        lanes = f"v{self._width}" if varies(args[0]) else ""
        name = f"llvm.{name}.{lanes}f{8 * self._real.itemsize}"
        return self._builder.call(self._builder.declared(name, args[0].type, len(args)), args)

    def _library(self, name: str, args: Sequence[Value]) -> Value:
        """Emit a call of a C library function, in float64, one SIMD lane at a time."""
        b, real = self._builder, self._types[REAL]
        name = "_hypot" if name == "hypot" and sys.platform == "win32" else name
        function = self._builder.declared(name, DOUBLE, len(args))

        def scalar(*numbers: Value) -> Value:
            return b.fptrunc(b.call(function, [b.fpext(x, DOUBLE) for x in numbers]), real)

        if not varies(args[0]):
            return scalar(*args)
        return self._each_lane(scalar, args, real, unrolled=False)

    def _exponent_bits(self, op: str, x: Value) -> Value:
        b, limits = self._builder, np.finfo(self._real)
        bits, words = _like(x, ir.IntType(limits.bits)), _like(x, I32)
        shift, bias = _filled(bits, limits.nmant), _filled(words, limits.maxexp - 1)
        same = bits == words
        if op == "exp2i":
            biased = b.add(x, bias)
            biased = biased if same else b.zext(biased, bits)
            return b.bitcast(b.shl(biased, shift), _like(x, self._types[REAL]))
        least = _filled(bits, root_half_bits(self._real))
        excess = b.sub(b.bitcast(x, bits), least)
        if op == "mantissa":
            fraction = b.and_(excess, _filled(bits, 2**limits.nmant - 1))
            return b.bitcast(b.add(fraction, least), x.type)
        if same:
            return b.ashr(excess, shift)
        # AVX2 has no signed shift of 64 bits.
        high = b.trunc(b.lshr(excess, _filled(bits, 32)), words)
        return b.ashr(high, _filled(words, limits.nmant - 32))
