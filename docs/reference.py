"""Brings docs/api.md up to date with the code.

    python docs/reference.py

A `##` heading names a module, and each row of its tables starts with a name in it. Signatures are
written afresh, and descriptions are kept. A name that has gone loses its row. A new name in
`__all__` gets one at the end of the section, with the first line of its docstring.
"""

import inspect
import re
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("api.md")
_ROW = re.compile(r"^\| `([\w.]+)(\(.*?\))?` \|(.*\n)", re.MULTILINE)
_SECTION = re.compile(r"^(?=## )", re.MULTILINE)


def refreshed(text: str) -> str:
    preface, *sections = _SECTION.split(text)
    listed: set[tuple[str, int]] = set()
    return preface + "".join(_section(section, listed) for section in sections)


def _section(text: str, listed: set[tuple[str, int]]) -> str:
    """What an earlier section has `listed` is not listed again."""
    module = import_module(text.split()[1])

    def row(match: re.Match[str]) -> str:
        try:
            found = reduce(getattr, match[1].split("."), module)
        except AttributeError:
            return ""
        listed.add((match[1], id(found)))
        # A class that users do not make themselves is written with no brackets.
        called = inspect.isroutine(found) or (match[2] and callable(found))
        return f"| `{match[1]}{_signature(found) if called else ''}` |{match[3]}"

    body = _ROW.sub(row, text).rstrip("\n") + "\n"
    for name in getattr(module, "__all__", ()):
        if (name, id(found := getattr(module, name))) not in listed:
            about = (inspect.getdoc(found) or "").partition("\n")[0] if callable(found) else ""
            body += _ROW.sub(row, f"| `{name}` | {about} |\n")
    return body + "\n" * text.endswith("\n\n")


def _signature(called: Any) -> str:
    signature = inspect.signature(called.__init__ if inspect.isclass(called) else called)
    parameters = [
        each.replace(annotation=each.empty, default=_brief(each.default))
        for each in signature.parameters.values()
        if each.name != "self" and not each.name.startswith("_")
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "…")


def _brief(default: Any) -> Any:
    plain = len(repr(default)) < 30 and "<" not in repr(default)
    return default if plain or default is inspect.Parameter.empty else ...


if __name__ == "__main__":
    PAGE.write_text(refreshed(PAGE.read_text("utf-8")), "utf-8")
