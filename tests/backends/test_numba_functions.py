"""Compiled host functions, and their machine code on disk."""

import runpy

import numpy as np
import pytest

from swarmscope.backends import numba_functions

SOURCE = """
from swarmscope.backends.numba_functions import compiled, inlined

@inlined
def _weight():
    return {weight}

@compiled("int32[:, :], float64, float64[:]")
def add_rows(table, shift, totals):
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            totals[i] += _weight() * table[i, j] + shift
    {ending}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMSCOPE_CACHE", str(tmp_path / "cache"))

    def load(weight=2, ending="return totals[0] > 0"):
        (script := tmp_path / "script.py").write_text(SOURCE.format(weight=weight, ending=ending))
        return runpy.run_path(str(script))["add_rows"]

    return load


def totals(function):
    function(np.arange(6, dtype=np.int32).reshape(2, 3), 0.5, found := np.zeros(2))
    return found.tolist()


def test_saved_code_is_used_until_the_source_changes(load, monkeypatch):
    assert totals(load()) == [7.5, 25.5]
    with monkeypatch.context() as patch:
        patch.delattr(numba_functions, "_entry_point")
        function = load()
    assert totals(function) == [7.5, 25.5]
    assert [function(np.ones((1, 1), np.int32), k, np.zeros(1)) for k in (0, -3)] == [True, False]
    for wrong in np.ones((2, 2)), np.ones(4, np.int32), np.ones((2, 4), np.int32)[:, ::2]:
        with pytest.raises(TypeError, match="contiguous"):
            function(wrong, 0.0, np.zeros(2))
    assert totals(load(weight=1)) == [4.5, 13.5]


def test_code_that_needs_numba_is_not_saved(load, tmp_path):
    assert totals(load(ending="assert shift")) == [7.5, 25.5]
    assert not [*tmp_path.rglob("*.bin")]
