"""OpenCL C 1.2, with one particle in each work item. Every name in it is generated."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from swarmscope.backends.emitter import LANES, SHORT, Buffer, Emitter
from swarmscope.errors import SwarmscopeError
from swarmscope.graph.node import BOOL, INT, DType
from swarmscope.graph.operations import root_half_bits

GROUP = 64
"""Work items in a work group."""

_UNROLL = "#pragma unroll"
_OPERATORS = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "neg": "-{0}",
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "not": "!{0}",
    "abs": "fabs({0})",
    "where": "{0} ? {1} : {2}",
    "cast": "{0}",
    "fma": "{0} * {1} + {2}",
}
_ON_WORDS = {
    # Signed overflow is undefined, so words wrap as unsigned.
    "add": "as_int((uint){0} + (uint){1})",
    "sub": "as_int((uint){0} - (uint){1})",
    "mul": "as_int((uint){0} * (uint){1})",
    "neg": "as_int(-(uint){0})",
    "shr": "as_int((uint){0} >> {1})",
    "mulhi": "as_int(mul_hi((uint){0}, (uint){1}))",
    "quot": "as_int((uint){0} / (uint){1})",
    "mulmod": "(int)((ulong)(uint){0} * (uint){1} % (uint){2})",
    "not": "~{0}",
}


def _on_bits(real: np.dtype) -> dict[str, str]:
    """The operations that take a float of this precision apart, or put one together."""
    limits, least = np.finfo(real), root_half_bits(real)
    whole, kind = ("long", "double") if limits.bits == 64 else ("int", "float")
    excess = f"(as_u{whole}({{0}}) - {least}u)"
    return {
        "exponent": f"as_{whole}{excess} >> {limits.nmant}",
        "mantissa": f"as_{kind}(({excess} & {2**limits.nmant - 1}u) + {least}u)",
        "exp2i": f"as_{kind}(({whole})({{0}} + {limits.maxexp - 1}) << {limits.nmant})",
    }


class Lvalue(NamedTuple):
    """A vector in OpenCL memory: the C expression for an element, and its type."""

    element: str
    """An lvalue, with {} for the index."""
    dtype: DType


class OpenClEmitter(Emitter):
    """Writes a kernel as OpenCL C, in which each work item is one particle."""

    particle = "particle"
    block = f"(particle / {LANES})"
    particles = "particles"
    team = 1
    """Work items to a particle."""

    def __init__(self, real: np.dtype) -> None:
        super().__init__()
        self._real = real
        self._operators = _OPERATORS | _on_bits(real)
        self._names = itertools.count()
        self._arrays: list[str] = []
        self._lines: list[str] = []
        self._depth = 1

    def source(self, hints: bool = True) -> str:
        """The kernel's source. `hints` adds `restrict` and `#pragma unroll`, to speed up a GPU.

        A CPU gets neither, because with both PoCL 3.1 drops a store.
        """
        double = self._real.itemsize == 8
        buffers = [
            f"global {'const ' if buffer.role in ('argument', 'table', 'lookup', 'peer') else ''}"
            f"{buffer.dtype.value} *{'restrict ' if hints else ''}buffer{k}"
            for k, buffer in enumerate(self.buffers)
        ]
        numbers = [f"const int {name}" for name in ("particles", "first", "last", "step", "steps")]
        return "\n".join(
            [
                "#pragma OPENCL EXTENSION cl_khr_fp64 : enable" if double else "",
                f"typedef {'double' if double else 'float'} real;",
                f"kernel void advance({', '.join(numbers + buffers)}) {{",
                *self._opening(),
                *self._arrays,
                *(line for line in self._lines if hints or not line.endswith(_UNROLL)),
                *self._closing(),
                "}",
            ]
        )

    def constant(self, value: Any, dtype: DType) -> str:
        if dtype is BOOL:
            return "true" if value else "false"
        if dtype is INT:
            return str(value) if value >= 0 else f"as_int({value % 2**32}u)"
        with np.errstate(over="ignore"):
            number = float(self._real.type(value))
        if math.isfinite(number):
            return f"({number.hex()}{'f' if self._real.itemsize == 4 else ''})"
        if math.isnan(number):
            return "((real)NAN)"
        return "((real)-INFINITY)" if number < 0 else "((real)INFINITY)"

    def apply(self, op: str, dtype: DType, args: Sequence[str]) -> str:
        form = (dtype is INT and _ON_WORDS.get(op)) or self._operators.get(op)
        return self._named(dtype, form.format(*args) if form else f"{op}({', '.join(args)})")

    def private(self, dtype: DType, length: int) -> Lvalue:
        name = f"own{next(self._names)}"
        self._arrays.append(f"  {dtype.value} {name}[{length}];")
        return Lvalue(f"{name}[{{}}]", dtype)

    def region(self, buffer: Buffer, length: int = 0) -> Lvalue:
        offset = {
            "field": _striped("particle", str(length), "{}"),
            "scratch": "{} * get_global_size(0) + get_global_id(0)",
        }.get(buffer.role, "{}")
        return Lvalue(f"buffer{self.position(buffer)}[{offset}]", buffer.dtype)

    def load(self, region: Lvalue, index: str) -> str:
        return self._named(region.dtype, region.element.format(index))

    def store(self, region: Lvalue, index: str, value: str) -> None:
        self._line(f"{region.element.format(index)} = {value};")

    def peer(self, buffer: Buffer, length: str, who: str, index: str, aligned: bool) -> str:
        return self.load(self.region(buffer), _striped(who, length, index))

    def count(self, cell: str) -> None:
        raise NotImplementedError("A kernel that counts needs a CountingEmitter.")

    def call(self, region: Lvalue, offset: int, length: int, wanted: str) -> str:
        raise SwarmscopeError("An OpenCL kernel cannot call Python. Use backend='numba'.")

    @contextmanager
    def steps(self) -> Iterator[str]:
        with self._braced("for (int now = step; now < step + steps; now++)"):
            yield "now"

    @contextmanager
    def repeat(self, count: int) -> Iterator[str]:
        name = f"i{next(self._names)}"
        with self._braced(f"for (int {name} = 0; {name} < {count}; {name}++)"):
            yield name

    @contextmanager
    def elements(self, count: int, apart: bool) -> Iterator[str]:
        if count <= SHORT:
            # A vector stays in registers only if every index into it is a constant.
            self._line(_UNROLL)
        with self.repeat(count) as index:
            yield index

    def leave_unless(self, condition: str) -> None:
        self._line(f"if (!{condition}) break;")

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        with self._braced(f"if ({condition})"):
            yield

    def _opening(self) -> list[str]:
        return [
            "  const int particle = first + (int)get_global_id(0);",
            "  if (particle >= min(last, particles)) return;",
        ]

    def _closing(self) -> list[str]:
        return []

    @contextmanager
    def _braced(self, head: str) -> Iterator[None]:
        self._line(f"{head} {{")
        self._depth += 1
        yield
        self._depth -= 1
        self._line("}")

    def _named(self, dtype: DType, expression: str) -> str:
        name = f"v{next(self._names)}"
        self._line(f"const {dtype.value} {name} = {expression};")
        return name

    def _line(self, text: str) -> None:
        self._lines.append("  " * self._depth + text)


def _striped(who: str, length: str, index: str) -> str:
    return (
        f"((size_t)((uint){who} / {LANES}) * {length} + {index}) * {LANES} + (uint){who} % {LANES}"
    )
