import re
import runpy

import pytest

import swarmscope as ss


@pytest.fixture
def text(pages):
    return pages["docs/api.md"].prose


@pytest.fixture
def refreshed(pages):
    return runpy.run_path(str(pages["docs/api.md"].path.with_name("reference.py")))["refreshed"]


def test_it_is_current(text, refreshed):
    assert refreshed(text) == text, "Run python docs/reference.py, and read what it has changed."
    assert not re.findall(r"^\| `.*` \| +\|$", text, re.MULTILINE), "Describe each name."


def test_a_new_a_changed_and_a_lost_name_are_noticed(text, refreshed):
    for old, new in ("| `sweep(", "| `swept("), ("`sweep(algorithm", "`sweep(kind"):
        assert "| `sweep(algorithm, /, **lists)` |" in (fresh := refreshed(text.replace(old, new)))
        assert new not in fresh


def test_each_algorithm_has_its_short_name(text):
    found = re.findall(r"^\| `(\w+)\(.*\)` \| `(\w+)`: ", text, re.MULTILINE)
    named = [(kind.__name__, name) for name, kind in ss.ALGORITHMS.items()]
    assert found == [each for each in named if each[0] in ss.__all__]
