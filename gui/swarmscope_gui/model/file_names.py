"""Names for files that replace nothing."""

import os
from itertools import count
from pathlib import Path


def unused(path: Path) -> Path:
    """The path itself, or else the first of name-2, name-3… that is free."""
    names = (path.with_stem(f"{path.stem}-{k}") if k > 1 else path for k in count(1))
    return next(name for name in names if not os.path.lexists(name))
