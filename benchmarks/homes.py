"""Keeps a benchmark's window away from the user's own layout and unsaved work."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fresh_home() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SWARMSCOPE_HOME"] = folder
        yield
