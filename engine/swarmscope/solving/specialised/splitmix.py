"""Random numbers for compiled searches, by SplitMix64 (Steele, Lea and Flood, 2014)."""

from typing import Any

import numpy as np

from swarmscope.backends.numba_functions import inlined


@inlined
def uniform(state: Any) -> Any:
    """A number in [0, 1). The generator is the last element of the 64-bit integers `state`."""
    z = np.uint64(state[-1]) + np.uint64(0x9E3779B97F4A7C15)
    state[-1] = z
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
