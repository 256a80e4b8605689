"""The elementwise operations, each defined by what NumPy computes for it."""

from collections.abc import Callable
from typing import Any

import numpy as np


def _unsigned(word: Any) -> np.ndarray:
    return np.asarray(word, np.int32).view(np.uint32)


def _exponent(x: Any) -> Any:
    fraction, power = np.frexp(x)
    return power - (fraction < fraction.dtype.type(0.5**0.5))


def root_half_bits(real: np.dtype) -> int:
    """The bits of √½. Less these, a float's bits hold its "exponent" and its "mantissa"."""
    return int(real.type(0.5**0.5).view(f"i{real.itemsize}"))


def _special(name: str) -> Callable[[Any], Any]:
    def function(x: Any) -> Any:
        from scipy import special

        return getattr(special, name)(x)

    return function


LIBRARY: dict[str, Callable[..., Any]] = {
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "pow": np.power,
    "cbrt": np.cbrt,
    "hypot": np.hypot,
    "fmod": np.fmod,
    "erf": _special("erf"),
    "erfc": _special("erfc"),
    "lgamma": lambda x: _special("gammaln")(np.where(x == -np.inf, -x, x)),
}
"""Functions that C's maths library and OpenCL both have, by those names."""

COMPARISONS: dict[str, Callable[..., Any]] = {
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}

ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **LIBRARY,
    **COMPARISONS,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "rint": np.rint,
    "fma": lambda a, b, c: a * b + c,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "where": np.where,
    "cast": lambda x: x,
    "broadcast": lambda x: x,
    # Integers are 32-bit words that wrap; these read them as unsigned.
    "shr": lambda a, bits: _unsigned(a) >> _unsigned(bits),
    "mulhi": lambda a, b: (_unsigned(a).astype(np.uint64) * _unsigned(b)) >> np.uint64(32),
    "quot": lambda a, b: _unsigned(a) // _unsigned(b),
    "mulmod": lambda a, b, m: _unsigned(a).astype(np.uint64) * _unsigned(b) % _unsigned(m),
    # These three hold for positive normal numbers only: x = 2ⁿm, with √½ ≤ m < √2.
    "exponent": _exponent,
    "mantissa": lambda x: np.ldexp(x, -_exponent(x)),
    "exp2i": lambda n: np.ldexp(1.0, n),
}
