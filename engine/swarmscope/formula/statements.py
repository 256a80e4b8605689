"""Cutting a formula into named parts and a result, and reading a heading such as ``f(x, y) =``."""

import re
from dataclasses import dataclass
from itertools import pairwise

from swarmscope.formula.brackets import pair_brackets
from swarmscope.formula.errors import FormulaError, quote
from swarmscope.formula.tokens import ENDS_OPERAND, STARTS_OPERAND, Token, scan

MAX_LENGTH = 100_000

# Headings are matched against one letter a token: w is any word.
_LETTERS = {"WORD": "w", "OPEN": "(", "CLOSE": ")", "EQUALS": "=", "ARROW": ">"}
_NAMES = r"(?P<names>w(?:,w)*)"
_ARGUMENTS = rf"\({_NAMES}(?:;w(?:,w)*)?\)"
_HEADINGS = [
    ("def", re.compile(rf"(?P<key>w)w{_ARGUMENTS}:r?")),
    ("lambda", re.compile(rf"(?:w=)?(?P<key>w){_NAMES}:")),
    (None, re.compile(rf"w{_ARGUMENTS}=")),
    (None, re.compile(rf"(?:w=)?@{_ARGUMENTS}")),
    (None, re.compile(rf"(?:w=)?\(?{_NAMES}\)?>")),
]
_STRAY_HINTS = {
    "…": "A formula cannot skip terms. Write a sum, such as sum(x_i^2, i=1..d).",
    "0x": "Numbers are decimal. For a product, write 0*x.",
    "'": "There are no transposes, derivatives or strings. For x'*x, write dot(x, x).",
    "?": "For a choice, write where(condition, a, b).",
    ".": "This point belongs to no number. Remove it, or write * for a product.",
    "°": "Angles are in radians. Write deg2rad(…) for degrees.",
}


@dataclass(frozen=True)
class Statements:
    """`arguments` are the names in the heading, if there is one."""

    arguments: tuple[Token, ...]
    definitions: tuple[tuple[Token, list[Token]], ...]
    result: list[Token]


def read_statements(text: str) -> Statements:
    lines = _split(pair_brackets(text, _tokens(text)))
    if not lines:
        raise FormulaError("The formula is empty. Type one, such as x^2 + y^2.", text, 0, len(text))
    arguments: tuple[Token, ...] = ()
    parts: list[tuple[Token | None, list[Token]]] = []
    for line in lines:
        names, body = _heading(line)
        if names and line is not lines[-1] and line[0].text != "def":
            reason = "Only the last line can be a function. Name a part instead, as in u = x^2."
            raise FormulaError.at(line[0], text, reason)
        arguments = names or arguments
        name = None
        if [token.kind for token in body[:2]] == ["WORD", "EQUALS"]:
            name, body = body[0], body[2:]
        elif body and body[0].kind == "RETURN":
            body = body[1:]
        if not body:
            raise FormulaError.at(line[-1], text, "Add an expression after this.")
        parts.append((name, body))
    definitions = []
    for name, body in parts[:-1]:
        if name is None:
            reason = (
                f"{quote(text, body[0], body[-1])} is never used. Join it to what follows with an"
                " operator, or name it, as in u = x^2."
            )
            raise FormulaError(reason, text, body[0].start, body[-1].end)
        definitions.append((name, body))
    name, result = parts[-1]
    if name and any(token.kind == "WORD" and token.text == name.text for token in result):
        reason = f"{name.text} is on both sides of =. Type only the expression to minimise."
        raise FormulaError.at(name, text, reason)
    return Statements(arguments, tuple(definitions), result)


def _tokens(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        reason = f"A formula has at most {MAX_LENGTH:,} characters. Use sum(…) over a vector."
        raise FormulaError(reason, text, MAX_LENGTH, len(text))
    tokens = [token for token in scan(text) if token.kind != "COMMENT"]
    # A formula copied from a sentence brings its punctuation along.
    if tokens and tokens[-1].text in (".", ","):
        tokens.pop()
    for token in tokens:
        if token.kind == "STRAY":
            reason = f"{token.text!r} has no meaning in a formula. Remove it."
            raise FormulaError.at(token, text, _STRAY_HINTS.get(token.text, reason))
        if token.text == "begin" and text[token.start] == "\\":
            reason = "LaTeX environments are not read. For cases, write piecewise(x < 0, a, b)."
            raise FormulaError.at(token, text, reason)
    return tokens


def _split(tokens: list[Token]) -> list[list[Token]]:
    """Cut at semicolons, and at line breaks that no operator bridges."""
    lines: list[list[Token]] = [[]]
    depth = 0
    for token, following in pairwise([*tokens, Token("END", "", 0, 0)]):
        line = lines[-1]
        depth += (token.kind == "OPEN") - (token.kind == "CLOSE")
        if token.kind == "NEWLINE":
            fresh = following.kind in STARTS_OPERAND or following.kind == "RETURN"
            if line and line[-1].kind in ENDS_OPERAND and fresh:
                lines.append([])
        elif token.kind == "SEMICOLON" and depth == 0:
            lines.append([])
        else:
            line.append(token)
    return [line for line in lines if line]


def _heading(line: list[Token]) -> tuple[tuple[Token, ...], list[Token]]:
    """The argument names of the line's heading, and the rest of the line."""
    letters = "".join(_LETTERS.get(token.kind) or _letter(token) for token in line)
    for keyword, pattern in _HEADINGS:
        match = pattern.match(letters)
        if match and (keyword is None or line[match.start("key")].text == keyword):
            names = line[match.start("names") : match.end("names") : 2]
            # Wolfram writes f[x_, y_].
            return tuple(n._replace(text=n.text.rstrip("_")) for n in names), line[match.end() :]
    return (), line


def _letter(token: Token) -> str:
    return token.text[0] if token.text in (",", ";", ":", "@", "return") else "?"
