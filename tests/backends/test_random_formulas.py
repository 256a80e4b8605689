"""Seeded random formulas: NumPy's graph and each kernel, against a separate reference."""

import random
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from swarmscope.formula.vocabulary import FUNCTIONS

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from fuzzing.expressions import FORMS, Expression, expression, expressions
from fuzzing.judging import judge, judge_edges

SHAPES = [(3, np.float64), (7, np.float32), (40, np.float64)]


def points(dim):
    return np.random.default_rng(dim).normal(size=(41, dim))


def check(verdict):
    assert not verdict.faults
    assert verdict.judged > 0.8 * verdict.total


def test_the_forms_use_every_function():
    assert {*re.findall(r"(\w+)\(", " ".join(FORMS))} == FUNCTIONS.keys()


@pytest.mark.parametrize(("dim", "real"), SHAPES)
def test_deep_formulas_in_numpy(dim, real):
    check(judge([*expressions(random.Random(dim), 3)], points(dim), [None], real))


@pytest.mark.parametrize("share", range(len(SHAPES)))
def test_kernels_share_out_the_forms(backend, share):
    dim, real = SHAPES[share]
    batch = [*expressions(random.Random(0), 2)][share :: len(SHAPES)]
    check(judge(batch, points(dim), [backend], real))


@pytest.mark.parametrize("real", [np.float64, np.float32])
def test_edge_values(backend, real):
    assert not judge_edges([None, backend], real)


@pytest.mark.parametrize(
    ("meaning", "fault"),
    [(lambda a: np.sin(a) + 1e-9, "value"), (lambda a: np.sin(a[:1] + 0 * a), "slope")],
)
def test_the_judge_notices_a_wrong_answer(meaning, fault):
    wrong = Expression("sin(A)", meaning, (expression(random.Random(0), 0),))
    [found] = judge([wrong], points(3), [None], np.float64).faults
    assert f"the {fault} of" in found
