"""The typeset formula and the editor's colours."""

import pytest
from matplotlib.mathtext import MathTextParser

from swarmscope.formula import highlight, parse


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("((x))**2/2", r"\frac{x^{2}}{2}"),
        ("-x^2", "-x^{2}"),
        ("(-x)^2", r"\left(-x\right)^{2}"),
        ("x^y^z", "x^{y^{z}}"),
        ("(x^y)^z", r"\left(x^{y}\right)^{z}"),
        ("x - (y - z)", r"x - \left(y - z\right)"),
        ("x {x > 0}", r"x\;\;\mathrm{if}\;\;x > 0\;\;\mathrm{else}\;\;\mathrm{undefined}"),
        ("sin 3x + y", r"\mathrm{sin}\left(3\,x\right) + y"),
        ("sinc(x)", r"\mathrm{sinc}_{\pi }\left(x\right)"),
        ("x*2", r"x \cdot 2"),
        ("log(x[0])", r"\mathrm{ln}\left(x_{1}\right)"),
        ("x + cx", r"x + \mathrm{cx}"),
        ("beta*x + 1e-9", r"\beta \,x + 10^{-9}"),
        ("x + 2.5e9 + 1000", r"x + 2.5 \times 10^{9} + 1000"),
        ("sum(kx + 1, k=1..3)", r"\sum_{k = 1}^{3}\,\left(k\,x + 1\right)"),
    ],
)
def test_latex_has_the_brackets_that_the_meaning_needs(text, latex):
    assert parse(text).latex == latex


def test_html_escapes_comparisons_and_keeps_scripts_apart():
    assert "&lt;" in parse("x<b").html
    assert parse("e^(x^2)").html == "<span><i>e</i><sup><i>x</i>²</sup></span>"


@pytest.mark.parametrize(
    "text",
    [
        "sin(" * 200 + "x" + ")" * 200,
        "x" + "/y" * 100,
        "x^" * 100 + "x",
        "a_b_c*x + rate_1 + λ_max + x_0",
        "u = x[1:]; max(u[::2]) + norm(x, inf)^2 + sum([t for t in u]) + x[-1]",
        "⌊x1⌋ % 2 if not x1 >= 0 or x2 != 1 else ∛x2",
    ],
)
def test_matplotlib_can_draw_it(text):
    dim = None if "x[" not in text else 4
    assert MathTextParser("path").parse(f"${parse(text, dim=dim).latex}$").width > 0


def test_highlighting_names_each_piece_of_an_unfinished_formula():
    text = "2sin(πx) + a if € # why"
    assert [(text[start:end], kind) for start, end, kind in highlight(text)] == [
        ("2", "number"),
        ("sin", "function"),
        ("(", "bracket"),
        ("π", "constant"),
        ("x", "variable"),
        (")", "bracket"),
        ("+", "operator"),
        ("a", "parameter"),
        ("if", "keyword"),
        ("€", "error"),
        ("# why", "comment"),
    ]
