"""Small matrices are fastest on one thread: on a busy machine, BLAS's wait for each other."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_lock = threading.RLock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so runs on several threads take turns to set it."""
    with _lock, _libraries().limit(limits=1):
        yield


@functools.cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
