"""What holds for any text, and for any expression."""

import operator
from html.parser import HTMLParser
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from swarmscope.formula import FormulaError, highlight, parse

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

PIECES = r"""x y x1 x_i x_{i} i d a T e π 0 1 2 .5 1e308 + - * / ^ ** .^ % @ // < == = , : ; .. _
( ( ) ) [ ] { } | || ‖ ⌊ ⌋ ² ⁻¹ ₂ √ sin sum max norm where range len dot roll piecewise array diff
if else for in and not def lambda return function end axis ord .T .sum() \sum \max \frac \sin \left
\right \mathbf {\displaystyle # $ \ -> """.split()  # noqa: SIM905
pieces = st.sampled_from([*PIECES, " ", " ", "\n"])
VALID = [
    "def f(x, a=2):\n u, w = x[0], x[1:]\n return a*u + np.linalg.norm(w, ord=1)",
    "function y = f(x)\n y = sum(x(2:end).^2); % why\nend",
    r"{\displaystyle f(x)=\sum_{i=1}^{d}\sum_{j=1}^{i}\frac{x_i^2}{j} + \cos 2\pi d}",
    "sum(x[i]*t for i in range(0, d, 2) for t in [1, 2]) + roll(x, 1) @ x",
    "piecewise(x < 0, |y|², x < 1 and y > 0, √x, sin^2(y)) if x else -1",
]


@st.composite
def edited(draw):
    """A valid formula with one stretch replaced, which gets further than random text does."""
    text = draw(st.sampled_from(VALID))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(pieces) + text[start + draw(st.integers(0, 6)) :]


any_text = st.text(max_size=30) | st.lists(pieces, max_size=12).map("".join) | edited()


@settings(seeded, max_examples=1500)
@given(any_text, st.sampled_from([None, 3]))
def test_any_text_gives_a_formula_or_a_located_refusal(text, dim):
    edges = [edge for span in highlight(text) for edge in span[:2]]
    assert all(left <= right for left, right in pairwise([0, *edges, len(text)]))
    try:
        formula = parse(text, dim=dim)
    except FormulaError as error:
        assert 0 <= error.start <= error.end <= len(text)
        assert error.reason in str(error)
        return
    point = np.linspace(0.5, 2, len(formula.variables))
    params = dict.fromkeys(formula.parameters, 0.3)
    value = formula.evaluate(point, params)
    assert isinstance(value, float) and formula.latex and formula.html
    # The window finds the parameters first and declares them afterwards.
    np.testing.assert_equal(parse(text, dim=dim, params=params).evaluate(point, params), value)


class Expression(NamedTuple):
    """Text with as few brackets as the usual precedence allows, and its value at POINT."""

    text: str
    value: float
    binds: int = 5

    def within(self, binds):
        return self.text if self.binds >= binds else f"({self.text})"


POINT = {"x": np.float64(0.7), "y": np.float64(-1.3), "z": np.float64(2.1)}
# The operation, how tightly it binds, and what it asks of its left and right operands.
OPERATORS = {
    **dict.fromkeys(["+", " + "], (operator.add, 1, 1, 2)),
    **dict.fromkeys(["-", " − "], (operator.sub, 1, 1, 2)),
    **dict.fromkeys(["*", "×", " .* ", r" \cdot "], (operator.mul, 2, 2, 3)),
    **dict.fromkeys(["/", " ÷ "], (operator.truediv, 2, 2, 3)),
    **dict.fromkeys(["^", "**"], (operator.pow, 4, 5, 3)),
}
CALLS = {
    "sin({})": np.sin,
    "np.tanh({})": np.tanh,
    "Exp[{}]": np.exp,
    r"\sqrt{{{}}}": np.sqrt,
    r"\left|{}\right|": np.abs,
    "ln({})": np.log,
    "max({}, 1)": lambda a: np.maximum(a, 1),
    "where({} > 1, x, y)": lambda a: POINT["x" if a > 1 else "y"],
}


@np.errstate(all="ignore")
def joined(left, symbol, right):
    apply, binds, on_left, on_right = OPERATORS[symbol]
    text = left.within(on_left) + symbol + right.within(on_right)
    return Expression(text, apply(left.value, right.value), binds)


@np.errstate(all="ignore")
def called(form, argument):
    return Expression(form.format(argument.text), CALLS[form](argument.value))


numbers = {typed: np.float64(typed) for typed in ("2", "3", "0.5", "1e-2")}
expressions = st.recursive(
    st.sampled_from([Expression(*leaf) for leaf in (POINT | numbers).items()]),
    lambda inner: st.one_of(
        st.builds(joined, inner, st.sampled_from(list(OPERATORS)), inner),
        st.builds(called, st.sampled_from(list(CALLS)), inner),
        inner.map(lambda operand: Expression("-" + operand.within(3), -operand.value, 3)),
    ),
    max_leaves=12,
)


@seeded
@given(expressions)
def test_random_expressions_evaluate_as_numpy_does(expression):
    formula = parse(expression.text, variables="xyz")
    np.testing.assert_equal(formula.evaluate(list(POINT.values())), expression.value)


@seeded
@given(expressions)
def test_the_latex_echo_reads_back_as_the_same_function(expression):
    latex = parse(expression.text, variables="xyz").latex
    if r"\mathrm{if}" not in latex and r"\ldots" not in latex:
        value = parse(latex, variables="xyz").evaluate(list(POINT.values()))
        np.testing.assert_allclose(value, expression.value, rtol=1e-9)


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@settings(seeded, max_examples=40)
@given(st.from_regex(r"(img|b|frac|amp|lt|é|ж|数)(_[a-z]{2}|__|[0-9]é){0,2}", fullmatch=True))
def test_the_echo_keeps_names_as_text(name):
    formula = parse(f"x<{name}>y # <b>$", params=[name])
    markup = Markup(formula.html)
    assert markup.tags <= {"span", "i", "sub"}
    assert "".join(markup.text.split()).replace("_", "") == f"x<{name}>y".replace("_", "")
    assert "$" not in formula.latex
    assert MathTextParser("path").parse(f"${formula.latex}$").width > 0
