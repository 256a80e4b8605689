"""An experiment file on the disk: its text in, and its text out."""

import contextlib
import os
import re
import secrets
import shutil
import tomllib
from pathlib import Path
from typing import Any

from swarmscope.errors import SwarmscopeError
from swarmscope.problems.files.text import TextFile

SUFFIX = ".toml"
MOST_BYTES = 5_000_000
"""Python reads TOML at about a megabyte a second. Larger data belongs in a file of its own."""

_HINTS = (
    (r"^\s*```", "Delete the lines of backticks."),
    (r"[“”‘’]", 'Use straight quotes, as in "x^2".'),
    (r'"[^"]*\\', "In a path, write / for each backslash, or use 'single quotes'."),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true or false in lower case."),
    (r"=\s*(None|null|nil)?\s*$", "Leave the line out to get the default."),
    (r"=\s*\(", "Write a list in square brackets, as in [-3, 3]."),
    (r"=\s*-?\d+,\s*-?\d", "Write a number as 10_000 or 0.5, and a list as [-3, 3]."),
    (r"[=\[,]\s*-?\.\d|\d\.\s*($|[,\]])", "Write a digit on each side of the point, as in 0.5."),
    (r"^\s*\w+\s*:|\{[^=]*:", "Write = between a key and its value."),
    (r"""^[^"']*=[^"']*([^\W\deE_]|\^)[^"']*$""", 'Put text in quotes, as in "x^2" or "-pi".'),
)
"""Slips that people make, by the look of the line."""


def read_document(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Path]:
    """The file's tables, and where it really is."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        if Path(os.path.expanduser(path)).stat().st_size > MOST_BYTES:  # noqa: PTH111
            raise SwarmscopeError(
                f"{os.fspath(path)} is over {MOST_BYTES // 10**6} MB, which no experiment file is. "
                "Keep large data in a file of its own, and give that file's name."
            )
    file = TextFile(path)
    try:
        # Text pasted from a web page brings no-break spaces.
        lines = [line if "\xa0" not in line else _plain_spaces(line) for line in file.lines]
        return tomllib.loads("\n".join(lines)), file.path.resolve()
    except (RecursionError, ValueError) as error:
        raise _syntax_error(file, error) from None


def _plain_spaces(line: str) -> str:
    """Only up to the first quote, and only before a value: text keeps its own."""
    return re.sub(r"^\s*\w+\s*=\s*", lambda key: key[0].replace("\xa0", " "), line)


def _syntax_error(file: TextFile, error: Exception) -> SwarmscopeError:
    if not isinstance(error, tomllib.TOMLDecodeError):
        return file.error(None, "It nests too deeply, or has a number that is too long. Fix that.")
    reason, _, place = str(error).rpartition(" (at ")
    number = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(file.lines)
    line = file.lines[min(number, len(file.lines)) - 1][:200]
    hints = (hint for slip, hint in _HINTS if re.search(slip, line))
    hint = next(hints, "Check its quotes and brackets.")
    if reason.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        hint = "Give each key once. A table that repeats has double brackets: [[algorithm]]."
    return file.error(number, f"{line.strip()!r:.80} is not TOML: {reason:.80}. {hint}")


def real_path(path: str | os.PathLike[str]) -> Path:
    """With links followed, so that saving keeps a link, and `..` means what it does on the disk."""
    if not isinstance(path, str | os.PathLike) or "\0" in (name := os.fspath(path)) or not name:
        raise SwarmscopeError(f"The path is {path!r:.80}. Give a file's name.")
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


def write_atomically(path: Path, text: str) -> None:
    """The file is at all times either the old one or the new one."""
    draft = path.parent / f".swarmscope-{secrets.token_hex(8)}"
    try:
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise OSError("it is read-only" if path.is_file() else "it is not a file")
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        # A new file has no mode to keep, and some disks keep none.
        with contextlib.suppress(OSError):
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise SwarmscopeError(
            f"Cannot save {path}: {error.strerror or error}. Nothing was changed. Choose a folder "
            "that exists and that you can write to, on a disk with free space."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
