"""Paths as users type them, and files that are at all times either the old or the new one."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path

DRAFT = ".swarmscope-"
"""Begins the name of a file that is being written, or that a crash left behind."""


def expanded(path: str | os.PathLike[str]) -> Path:
    """`Path.expanduser` raises for an unknown ~name, which is a fair name for a file."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def draft_in(folder: Path) -> Path:
    """Not `tempfile`, which on Windows tries two billion names in a folder that refuses them."""
    return folder / f"{DRAFT}{secrets.token_hex(8)}"


def write_whole(path: Path, content: bytes) -> None:
    draft = draft_in(path.parent)
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        # A new file has no mode to keep, and some disks keep none.
        with contextlib.suppress(OSError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
