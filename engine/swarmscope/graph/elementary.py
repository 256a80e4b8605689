"""Elementary functions as polynomials, which run across SIMD lanes where library calls cannot.

They are good to a few units in the last place. Rare arguments, such as a huge angle,
are patched from the C library.
"""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from swarmscope.graph import node as nodes
from swarmscope.graph.node import INT, REAL, Node
from swarmscope.graph.special import BERNOULLI
from swarmscope.graph.tracer import Tracer, elementwise

_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291048747")
_LN2 = Fraction("0.69314718055994530941723212145817656807550013436025525412068")


def _sine_term(k: int) -> Fraction:
    return Fraction((-1) ** (k + 1), math.factorial(2 * k + 3))


def _cosine_term(k: int) -> Fraction:
    return Fraction((-1) ** (k + 1), math.factorial(2 * k + 2))


_SERIES: dict[str, tuple[Callable[[int], Fraction], float, float]] = {
    # (sin r − r) / r³ and (cos r − 1) / r², in powers of r², up to π/4 and up to π/2
    "sin": (_sine_term, 0, 0.63),
    "cos": (_cosine_term, 0, 0.63),
    "wide sin": (_sine_term, 0, 2.47),
    "wide cos": (_cosine_term, 0, 2.47),
    # (exp r − 1 − r) / r², in powers of r
    "exp": (lambda k: Fraction(1, math.factorial(k + 2)), -0.35, 0.35),
    # (2 atanh s − 2s) / s³, in powers of s²
    "log": (lambda k: Fraction(2, 2 * k + 3), 0, 0.0295),
}
_TERMS = {"sin": (3, 6), "cos": (4, 7), "exp": (5, 11), "log": (3, 7)}
_TERMS |= {"wide sin": (4, 8), "wide cos": (4, 8)}
"""How many terms float32 and float64 need."""


@functools.cache
def _coefficients(name: str, terms: int) -> list[float]:
    """The polynomial coefficients of a function, from its economised Taylor series.

    Each extra term is traded for a Chebyshev polynomial.
    """
    term, *ends = _SERIES[name]
    low, high = (Fraction(end).limit_denominator(10_000) for end in ends)
    series = [term(k) for k in range(terms + 4)]
    shift, scale = -(high + low) / (high - low), 2 / (high - low)
    chebyshev = [[Fraction(1)], [shift, scale]]
    while len(chebyshev) < len(series):
        before, last = chebyshev[-2:]
        zero = Fraction(0)
        rows = zip([*last, zero], [zero, *last], [*before, zero, zero], strict=True)
        chebyshev.append([2 * (shift * a + scale * b) - c for a, b, c in rows])
    while len(series) > terms:
        polynomial = chebyshev[len(series) - 1]
        weight = series[-1] / polynomial[-1]
        series = [a - weight * b for a, b in zip(series, polynomial, strict=True)][:-1]
    return [float(coefficient) for coefficient in series]


@functools.cache
def _erfc_coefficients(terms: int) -> list[float]:
    """(1 + 2z)·exp(z²)·erfc(z) in powers of t = (z − 4)/(z + 4), after Shepherd and Laframboise."""
    from scipy.special import erfcx

    def scaled(t: Any) -> Any:
        z = 4 * (1 + t) / (1 - t)
        return (1 + 2 * z) * erfcx(z)

    chebyshev = np.polynomial.chebyshev
    return chebyshev.cheb2poly(chebyshev.chebinterpolate(scaled, terms - 1)).tolist()


def _horner(coefficients: list[float], x: Any) -> Any:
    return functools.reduce(lambda total, c: _fma(total, x, c), reversed(coefficients))


def _fma(a: Any, b: Any, c: Any) -> Any:
    return elementwise("fma", a, b, c)


def _exp2i(n: Any) -> Any:
    return elementwise("exp2i", n.to(INT))


def _least(node: Node, depth: int = 6) -> float:
    """A number that no element is below, as a glance at the graph shows. NaN is below none."""
    if node.op in ("const", "table"):
        least = node.detail if node.op == "const" else nodes.table_values(node).min()
        return float(least) if least == least else -math.inf
    if node.op in ("abs", "sqrt") or (node.op == "mul" and node.args[0] is node.args[1]):
        return 0.0
    if depth and node.op in ("add", "mul", "div", "reduce") and node.detail in (None, "add"):
        parts = [_least(arg, depth - 1) for arg in node.args]
        if node.op == "add" and min(parts) >= 0:
            return max(parts)
        # A divisor of −0 would give −inf.
        if min(parts) >= 0 and (node.op != "div" or parts[1] > 0):
            return 0.0
    return -math.inf


class Polynomials:
    """A rewriting rule that replaces elementary functions by polynomials, in one precision.

    The method for each function returns its value, and a mask of the arguments that it cannot
    handle.
    """

    def __init__(self, real: Any) -> None:
        self._real = np.dtype(real).type
        self._limits = np.finfo(real)
        self._double = self._limits.bits == 64

    def __call__(self, node: Node) -> Node:
        method = getattr(self, f"_{node.op}", None)
        if method is None:
            return node
        if node.detail == "unchecked":
            x = Tracer(node.args[0])
            if node.op == "log":
                return self._log_of_normal(x).node
            sine, cosine = self._circle(x, "wide ")
            return (cosine if node.op == "cos" else sine).node
        value, rare = method(*map(Tracer, node.args))
        if rare is None:
            return value.node
        args = (value.node, rare.node, *node.args)
        return nodes.make("patch", args, REAL, node.length, node.op)

    def _series(self, name: str, x: Any) -> Any:
        return _horner(_coefficients(name, _TERMS[name][self._double]), x)

    def _less_multiple(self, x: Any, n: Any, unit: Fraction, pieces: int) -> Any:
        """x − n·unit, with the unit held in several floats."""
        for _ in range(pieces):
            piece = float(self._real(float(unit)))
            x, unit = _fma(n, -piece, x), unit - Fraction(piece)
        return x

    def _circle(self, r: Any, width: str = "") -> tuple[Any, Any]:
        """The sine and cosine of an angle within ±π/4, or within ±π/2 if `width` is "wide "."""
        square = r * r
        sine = _fma(self._series(f"{width}sin", square), square * r, r)
        return sine, _fma(self._series(f"{width}cos", square), square, 1.0)

    def _sine(self, x: Any, quarter_turns: int) -> tuple[Any, Any]:
        n = np.rint(x * (2 / math.pi))
        sine, cosine = self._circle(self._less_multiple(x, n, _HALF_PI, 3))
        odd = (n.to(INT) & 1) != 0
        value = np.where(odd, sine, cosine) if quarter_turns else np.where(odd, cosine, sine)
        negative = ((n.to(INT) + quarter_turns) & 2) != 0
        return np.where(negative, -value, value), abs(x) > (1e9 if self._double else 1e5)

    def _sin(self, x: Any) -> tuple[Any, Any]:
        return self._sine(x, 0)

    def _cos(self, x: Any) -> tuple[Any, Any]:
        return self._sine(x, 1)

    def _tan(self, x: Any) -> tuple[Any, Any]:
        sine, rare = self._sin(x)
        return sine / self._cos(x)[0], rare

    def _expm1_of_small(self, r: Any) -> Any:
        return _fma(self._series("exp", r), r * r, r)

    def _split(self, x: Any, low: float, high: float) -> tuple[Any, Any]:
        """Reduce the argument of exp: return n and q with exp(x) = 2ⁿ(1 + q), for x clipped."""
        x = np.clip(x, low, high)
        n = np.rint(x * (1 / math.log(2)))
        return n, self._expm1_of_small(self._less_multiple(x, n, _LN2, 2))

    @staticmethod
    def _scaled(x: Any, n: Any) -> Any:
        """x·2ⁿ in two halves, so that it underflows and overflows as it should."""
        half = np.floor(n / 2)
        return x * _exp2i(half) * _exp2i(n - half)

    def _exp(self, x: Any) -> tuple[Any, Any]:
        reach = 0.9 * self._limits.maxexp
        n, q = self._split(x, -reach, reach)
        return self._scaled(1 + q, n), None

    def _expm1(self, x: Any) -> tuple[Any, Any]:
        reach = 0.68 * self._limits.maxexp
        n, q = self._split(x, -50, reach)
        return _fma(q, _exp2i(n), _exp2i(n) - 1), x > reach

    def _tanh(self, x: Any) -> tuple[Any, Any]:
        t = self._expm1(2 * np.clip(x, -25, 25))[0]
        return t / (t + 2), None

    def _cosh(self, x: Any) -> tuple[Any, Any]:
        t, rare = self._expm1(abs(x))
        return (t + 1) / 2 + 0.5 / (t + 1), rare

    def _sinh(self, x: Any) -> tuple[Any, Any]:
        t, rare = self._expm1(abs(x))
        return np.where(x < 0, -0.5, 0.5) * (t + t / (t + 1)), rare

    def _log_parts(self, x: Any) -> tuple[Any, Any]:
        """Reduce the argument of log: return n and log m, with x = 2ⁿm and √½ ≤ m ≤ √2."""
        n, m = elementwise("exponent", x), elementwise("mantissa", x)
        s = (f := m - 1) / (m + 1)
        square = s * s
        return n.to(REAL), _fma(s, _fma(self._series("log", square), square, -f), f)

    def _log_of_normal(self, x: Any) -> Any:
        n, rest = self._log_parts(x)
        return _fma(n, math.log(2), rest)

    def _extreme(self, x: Any) -> Any:
        return (x > 0) & ((x < float(self._limits.tiny)) | (x > float(self._limits.max) / 8))

    def _log(self, x: Any) -> tuple[Any, Any]:
        largest = float(self._limits.max)
        if _least(x.node) > float(self._limits.tiny):
            return np.where(x <= largest, self._log_of_normal(x), x), None
        denormal, digits = x < float(self._limits.tiny), self._limits.nmant
        n, rest = self._log_parts(np.where(denormal, x * 2.0**digits, x))
        value = _fma(n - np.where(denormal, float(digits), 0.0), math.log(2), rest)
        edge = np.where(x == 0, -np.inf, x * np.inf + np.inf)
        return np.where((x > 0) & (x <= largest), value, edge), None

    def _log1p(self, x: Any) -> tuple[Any, Any]:
        rounded = 1 + x
        value = self._log(rounded)[0]
        return np.where(abs(value) < np.inf, value + (x - (rounded - 1)) / rounded, value), None

    def _lgamma(self, x: Any) -> tuple[Any, Any]:
        """Stirling's series, at x + 8 if x is small. Its error there is absolute, not relative."""
        small, u = x < 8, x * (x + 7)
        z = np.where(small, x + 8, x)
        product = np.where(small, u * (u + 6) * ((u + 10) * (u + 12)), 1.0)
        terms = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(BERNOULLI, 1)]
        series = _horner(terms if self._double else terms[:3], (1 / z) * (1 / z))
        rest = _fma(series, 1 / z, (math.log(2 * math.pi) - 1) / 2) - self._log_of_normal(product)
        value = _fma(z - 0.5, self._log_of_normal(z) - 1, rest)
        return np.where((x == 1) | (x == 2), 0.0, value), (x <= 0) | self._extreme(x)

    def _erfc(self, x: Any) -> tuple[Any, Any]:
        z = np.clip(abs(x), None, 30)
        series = _horner(_erfc_coefficients(24 if self._double else 11), (z - 4) / (z + 4))
        square = z * z
        tail = series / (1 + 2 * z) * (1 - _fma(z, z, -square)) * self._exp(-square)[0]
        return np.where(x < 0, 2 - tail, tail), None

    def _pow(self, x: Any, y: Any) -> tuple[Any, Any]:
        n, rest = self._log_parts(abs(x))
        whole = np.rint(y * _fma(rest, 1 / math.log(2), n))
        r = _fma(_fma(y, n, -whole), math.log(2), y * rest)
        size = self._scaled(1 + self._expm1_of_small(r), whole)
        negative = np.where(np.rint(y) != y, np.nan, np.where(np.rint(y / 2) * 2 != y, -size, size))
        # The error grows with |y|, so large exponents go to the library too.
        usual = (abs(x) > 0) & (abs(y) <= 16) & (abs(whole) < 1.5 * self._limits.maxexp)
        return np.where(x < 0, negative, size), ~usual | self._extreme(abs(x))
