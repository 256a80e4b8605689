"""Compiles loops that run on the host. Importing this loads Numba."""

from collections.abc import Callable
from pickle import UnpicklingError
from typing import Any

import numba


def compiled(signature: str) -> Callable[[Any], Any]:
    """A decorator that compiles a function now, and caches it on disk."""

    def decorator(function: Any) -> Any:
        try:
            return numba.njit(signature, cache=True, nogil=True)(function)
        except (RuntimeError, OSError, EOFError, UnpicklingError):
            # No folder for the cache can be written, or a file there is damaged.
            return numba.njit(signature, nogil=True)(function)

    return decorator
