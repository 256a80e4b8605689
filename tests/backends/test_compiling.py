import gc

import numpy as np
import pytest

from swarmscope.backends import numba_compiler
from swarmscope.graph.kernel import Kernel


@pytest.mark.parametrize("collecting", [True, False])
def test_a_compile_that_fails_leaves_the_collector_as_it_was(monkeypatch, collecting):
    usual, seen = gc.get_threshold(), []

    def lower(*_):
        seen.append(gc.isenabled() and gc.get_threshold()[0])
        raise RuntimeError

    monkeypatch.setattr(numba_compiler, "lower", lower)
    monkeypatch.setattr(gc, "isenabled", lambda: collecting)
    with pytest.raises(RuntimeError):
        numba_compiler.compiled(Kernel(()), np.dtype("float32"))
    assert not any(seen) and len(seen) == 1
    assert gc.get_threshold() == usual
