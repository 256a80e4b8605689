"""Characters to tokens. Every notation's spelling of an operator becomes one spelling here."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from swarmscope.formula.vocabulary import GREEK


class Token(NamedTuple):
    """`text` is the standard spelling of what was typed at ``[start:end]``."""

    kind: str
    text: str
    start: int
    end: int


ENDS_OPERAND = frozenset({"NUMBER", "WORD", "NAME", "CLOSE", "RAISED", "ATTRIBUTE"})
STARTS_OPERAND = frozenset({"NUMBER", "WORD", "NAME", "FUNCTION", "OPEN", "ROOT", "FRAC", "BIG"})

_SPELLINGS = {
    ("SIGN", "+"): "+",
    ("SIGN", "-"): "- − – — ‐ ‑",
    ("TIMES", "*"): r"* .* × · ⋅ ∙ • ∗ \cdot \times \ast",
    ("TIMES", "/"): r"/ ./ ÷ ∕ ⁄ \div",
    ("TIMES", "//"): "//",
    ("TIMES", "%"): r"% \bmod \mod",
    ("TIMES", "@"): "@",
    ("POWER", "^"): "^ ** .^ ˆ",
    ("COMPARE", "<"): r"< \lt",
    ("COMPARE", ">"): r"> \gt",
    ("COMPARE", "<="): r"<= ≤ ⩽ \le \leq",
    ("COMPARE", ">="): r">= ≥ ⩾ \ge \geq",
    ("COMPARE", "=="): "==",
    ("COMPARE", "!="): r"!= ~= ≠ \ne \neq",
    ("AND", "and"): r"and & && ∧ \land \wedge",
    ("OR", "or"): r"or ∨ \lor \vee",
    ("NOT", "not"): r"not ! ~ ¬ \neg",
    ("IF", "if"): "if",
    ("ELSE", "else"): "else",
    ("FOR", "for"): "for",
    ("IN", "in"): r"in ∈ \in",
    ("RETURN", "return"): "return",
    ("EQUALS", "="): "= := ≔",
    ("ARROW", "->"): r"-> => → ↦ \mapsto",
    ("COMMA", ","): ",",
    ("COLON", ":"): ":",
    ("DOTS", ".."): "..",
    ("SEMICOLON", ";"): ";",
    ("SUB", "_"): "_",
    ("ROOT", "sqrt"): "√",
    ("ROOT", "cbrt"): "∛",
    ("FRAC", "/"): r"\frac \dfrac \tfrac",
    ("BIG", "sum"): r"∑ Σ \sum",
    ("BIG", "prod"): r"∏ Π \prod",
    ("WORD", "π"): r"π \pi",
    ("WORD", "∞"): r"∞ \infty",
    ("WORD", "cbrt"): r"\sqrt[3]",
    ("BAR", "|"): r"| ∣ \vert \lvert \rvert",
    ("BAR", "‖"): r"‖ ∥ \| \Vert \lVert \rVert",
    ("OPEN", "("): r"( \left[",
    ("CLOSE", ")"): r") \right]",
    ("OPEN", "["): "[",
    ("CLOSE", "]"): "]",
    ("OPEN", "{"): r"{ \{",
    ("CLOSE", "}"): r"} \}",
    ("OPEN", "⌊"): r"⌊ \lfloor",
    ("CLOSE", "⌋"): r"⌋ \rfloor",
    ("OPEN", "⌈"): r"⌈ \lceil",
    ("CLOSE", "⌉"): r"⌉ \rceil",
}
_SYMBOLS = {typed: token for token, spellings in _SPELLINGS.items() for typed in spellings.split()}
_PUNCTUATION = sorted(
    (typed for typed in _SYMBOLS if not re.fullmatch(r"\\?[A-Za-z]+", typed)), key=len, reverse=True
)

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₙ"
_FRACTIONS = "¼½¾⅓⅔⅕⅛"
_LETTER = rf"[^\W\d_{_RAISED}{_LOWERED}{_FRACTIONS}ⁿⁱˣʸπΣΠˆ]"
_WORD = rf"{_LETTER}(?:{_LETTER}|[0-9{_LOWERED}]|_(?![{{(\\])|_\{{[A-Za-z0-9]+\}})*"
_MODULE = r"(?:(?:np|numpy|jnp|math|Math|torch|scipy|sp|sympy|special|linalg)\.)+"
_DIGITS = r"[0-9]+(?:_[0-9]{3})*"

_PATTERN = re.compile(
    "|".join(
        f"(?P<{kind}>{pattern})"
        for kind, pattern in {
            "NEWLINE": r"\n",
            "SPACE": r"[^\S\n]+|[$`\u200b\u2061\u2062\ufeff]|(?:\\|\.\.\.)[ \r]*\n|\\[,;:! ()\[\]]"
            r"|\\(?:left(?!\[)|right(?!\])|[bB]igg?[lr]?|q?quad|displaystyle|limits)(?![A-Za-z])",
            "COMMENT": r"#.*|(?m:^)(?:import|from) .*",
            "ELLIPSIS": r"\.\.\.|…|⋯|\\[lc]?dots",
            "HEX": r"0[xX][0-9a-fA-F]+",
            "NUMBER": rf"(?:{_DIGITS}(?:\.(?![.*/^])[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?",
            "FRACTION": f"[{_FRACTIONS}]",
            "RAISED": rf"[⁺⁻]?(?:[{_RAISED}]+|[ⁿⁱˣʸ])",
            "SYMBOL": "|".join(map(re.escape, _PUNCTUATION)),
            "STYLED": rf"\\(?:operatorname|math[a-z]+|text|boldsymbol|vec)\{{ *{_WORD} *\}}",
            "COMMAND": r"\\[A-Za-z]+",
            "QUALIFIED": _MODULE + _WORD,
            "WORD": _WORD,
            "ATTRIBUTE": r"\.(?:shape\[0\]|[A-Za-z]+(?:\(\))?)",
            "STRAY": r"(?s:.)",
        }.items()
    )
)
_SUBSCRIPT = re.compile(r"_(?:[A-Za-z0-9]|\{[A-Za-z0-9]+\})")


def scan(text: str) -> Iterator[Token]:
    """The tokens of any text. What fits no token is a STRAY."""
    at = 0
    while match := _PATTERN.match(text, at):
        start, at = match.span()
        kind, typed = str(match.lastgroup), match.group()
        if typed in _SYMBOLS:
            yield Token(*_SYMBOLS[typed], start, at)
        elif kind == "COMMAND":
            word = typed[1:].removeprefix("var")
            if subscript := (word in GREEK or word == "log") and _SUBSCRIPT.match(text, at):
                word, at = word + subscript.group(), subscript.end()
            yield Token("WORD", standard_name(word), start, at)
        elif kind != "SPACE":
            yield Token(*_standardise(kind, typed), start, at)


def _standardise(kind: str, typed: str) -> tuple[str, str]:
    match kind:
        case "WORD" | "QUALIFIED":
            return "WORD", standard_name(typed.rpartition(".")[2])
        case "STYLED":
            return "WORD", standard_name(typed.partition("{")[2][:-1].strip())
        case "NUMBER" | "RAISED":
            return kind, unicodedata.normalize("NFKC", typed).replace("−", "-")
        case "FRACTION":
            return "NUMBER", repr(unicodedata.numeric(typed))
        case "ELLIPSIS" | "HEX":
            return "STRAY", "…" if kind == "ELLIPSIS" else "0x"
        case "STRAY":
            # Full-width punctuation, as East Asian keyboards type it.
            return _SYMBOLS.get(unicodedata.normalize("NFKC", typed), (kind, typed))
    return kind, typed


def standard_name(name: str) -> str:
    """One spelling for ``x₁``, ``x_{1}`` and ``x_1``, and for ``𝑥`` and ``x``."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", re.sub(f"[{_LOWERED}]+", r"_\g<0>", name))
    return name.replace("{", "").replace("}", "")
