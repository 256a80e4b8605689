import ctypes
import gc
import sys

import pytest

import swarmscope as ss


class Heap(ctypes.Structure):
    """What glibc's mallinfo2 gives."""

    _fields_ = (("_", ctypes.c_size_t * 7), ("in_use", ctypes.c_size_t), ("_", ctypes.c_size_t * 2))


def test_a_new_formula_leaves_under_a_megabyte_behind():
    if sys.platform != "linux" or not (heap := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        pytest.skip("It reads glibc's heap.")
    heap.restype, held = Heap, []
    for power in range(3, 6):
        problem = ss.Problem(f"x^2 + y^2 + z^2 + sin(x*y)^{power} * exp(-z^2) + tanh(y)")
        ss.run(problem, ss.MALA(particles=32), steps=1, seed=0, backend="numba", progress=False)
        gc.collect()
        held.append(heap().in_use)
    assert (held[-1] - held[0]) / 2 < 1e6
