"""Writing a file so that it is at all times either the old one or the new one."""

import contextlib
import os
import secrets
import shutil
from pathlib import Path

DRAFT = ".swarmscope-"
"""Begins the name of a file that is being written, or that a crash left behind."""


def write_whole(path: Path, content: bytes) -> None:
    draft = path.parent / f"{DRAFT}{secrets.token_hex(8)}"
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
