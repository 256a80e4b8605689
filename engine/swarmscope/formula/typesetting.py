"""The formula as it was understood, with only the brackets that its meaning needs."""

import math
import re
from collections.abc import Container, Iterable
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from swarmscope.formula.styles import Html, Latex
from swarmscope.formula.tree import SyntaxNode, Walk, run_walk
from swarmscope.formula.vocabulary import BESSEL, COMPARISONS, GREEK

_SHOWN_AS = {"log": "ln", "minimum": "min", "maximum": "max", "sign": "sgn"}
_MOST_FACTORS = 1000


class _Level(IntEnum):
    """A typeset piece's level of precedence, loosest first. It decides where brackets go."""

    CHOICE = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    SUM = 5
    # Starts with a minus sign.
    SIGNED = 6
    # Would swallow a factor after it: a big sum, a remainder, a quotient on one line.
    OPEN = 7
    PRODUCT = 8
    POWER = 9
    ATOM = 10


class _Piece(NamedTuple):
    """Typeset text, with what is needed to set it beside other pieces."""

    text: str
    level: _Level = _Level.ATOM
    # Starts with a digit or a fraction, so a factor before it needs a dot.
    numeric: bool = False


def typeset(
    lines: Iterable[Iterable[SyntaxNode]], constants: Container[str], style: Latex | Html
) -> str:
    """Typeset several lines. Each is one expression, or the two sides of an assignment."""
    setter = _Typesetter(constants, style)
    sides = ([run_walk(setter.piece(side)).text for side in line] for line in lines)
    return style.whole(style.marks[";"].join(map(style.marks["="].join, sides)))


class _Typesetter:
    """Typesets a syntax tree in one style. It has a method for each kind of node."""

    def __init__(self, constants: Container[str], style: Latex | Html) -> None:
        self.constants = constants
        self.style = style
        self.marks = style.marks
        self.depth = 0

    def piece(self, node: SyntaxNode, least: _Level = _Level.CHOICE) -> Walk[_Piece]:
        node = node.bare
        if node.kind == "name":
            return self.name(node.value)
        if node.kind == "blank":
            return _Piece("")
        if node.kind == "number":
            piece = self._number(node.value)
        elif self.depth >= self.style.deepest:
            piece = _Piece(self.style.fence("(", self.marks["…"]))
        else:
            self.depth += 1
            piece = yield getattr(self, "_" + node.kind)(node)
            self.depth -= 1
        return self._at_least(piece, least)

    def _at_least(self, piece: _Piece, least: _Level) -> _Piece:
        """The piece, in brackets if its precedence is below `least`."""
        return piece if piece.level >= least else _Piece(self.style.fence("(", piece.text))

    def _texts(
        self, nodes: tuple[SyntaxNode, ...], least: _Level = _Level.CHOICE
    ) -> Walk[list[str]]:
        texts = []
        for node in nodes:
            texts.append((yield self.piece(node, least)).text)
        return texts

    def name(self, name: str) -> _Piece:
        if name == "inf" and name in self.constants:
            return _Piece(self.marks["inf"])
        match = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_([^\W_]+))", name)
        if not match:
            return _Piece(self._word(name))
        return _Piece(self.style.below(self._word(match[1]), match[2] or self._word(match[3])))

    def _word(self, word: str) -> str:
        """Typeset a name. A long one is upright, so that ax does not look like the product a x."""
        word = GREEK.get(word, word)
        return self.style.italic(word) if len(word) == 1 else self.style.upright(word)

    def _number(self, value: float) -> _Piece:
        if math.isnan(value):
            return _Piece(self.style.upright("undefined"))
        text = repr(value).removesuffix(".0")
        if text.endswith("00000") and "e" not in text:
            text = f"{Decimal(text).normalize():e}"
        digits, _, exponent = text.partition("e")
        if not exponent:
            return _Piece(digits, numeric=True)
        power = self.style.above("10", str(int(exponent)).replace("-", self.marks["minus"]))
        if digits == "1":
            return _Piece(power, _Level.POWER, True)
        return _Piece(digits + self.marks["times"] + power, _Level.PRODUCT, True)

    def _chain(self, node: SyntaxNode) -> Walk[_Piece]:
        first = node.value[0]
        if first in ("+", "-"):
            level, operand = _Level.SUM, _Level.OPEN
        elif first in COMPARISONS:
            level, operand = _Level.COMPARISON, _Level.SUM
        elif first in ("and", "or"):
            level, operand = _Level[first.upper()], _Level.NOT
        else:
            return (yield self._product(node))
        leading = _Level.SUM if level == _Level.SUM else operand
        texts = [(yield self.piece(node.args[0], leading)).text]
        for symbol, term in zip(node.value, node.args[1:], strict=True):
            texts += self.marks[symbol], (yield self.piece(term, operand)).text
        return _Piece("".join(texts), level)

    def _product(self, node: SyntaxNode) -> Walk[_Piece]:
        first = node.args[0]
        # -a*b is shown as -(a*b), which is the same number; -a % b is not.
        signed = first.calls("negative") and not {"%", "//"} & set(node.value)
        result = yield self.piece(first.args[0] if signed else first)
        depth = self.depth
        for at, (symbol, factor) in enumerate(zip(node.value, node.args[1:], strict=True)):
            # Each division nests what came before it.
            self.depth += 1 if symbol in ("/", "//", "%") else 0
            if self.depth > self.style.deepest + 1 or at >= _MOST_FACTORS:
                result = self._times(result, _Piece(self.marks["…"], numeric=True))
                break
            result = self._join(result, symbol, (yield self.piece(factor)))
        self.depth = depth
        return self._negated(result) if signed else result

    def _join(self, left: _Piece, symbol: str, right: _Piece) -> _Piece:
        if symbol == "*":
            return self._times(left, right)
        if symbol == "/":
            return self._over(left, right)
        if symbol == "//":
            return _Piece(self.style.fence("floor", self._over(left, right).text))
        left, right = self._at_least(left, _Level.PRODUCT), self._at_least(right, _Level.POWER)
        text = left.text + self.marks[symbol] + right.text
        return _Piece(text, _Level.SUM, left.numeric)

    def _times(self, left: _Piece, right: _Piece) -> _Piece:
        left, right = self._at_least(left, _Level.PRODUCT), self._at_least(right, _Level.OPEN)
        mark = self.marks["*" if right.numeric else "beside"]
        return _Piece(left.text + mark + right.text, min(right.level, _Level.PRODUCT), left.numeric)

    def _over(self, top: _Piece, bottom: _Piece) -> _Piece:
        if self.style.stacks_fractions:
            return _Piece(self.style.fraction(top.text, bottom.text), _Level.PRODUCT, True)
        top, bottom = self._at_least(top, _Level.PRODUCT), self._at_least(bottom, _Level.POWER)
        return _Piece(self.style.fraction(top.text, bottom.text), _Level.OPEN, top.numeric)

    def _negated(self, piece: _Piece) -> _Piece:
        return _Piece(self.marks["minus"] + self._at_least(piece, _Level.OPEN).text, _Level.SIGNED)

    def _call(self, node: SyntaxNode) -> Walk[_Piece]:
        name, style, marks = node.value, self.style, self.marks
        first = yield self.piece(node.args[0])
        if name == "where":
            chosen = yield self.piece(node.args[1], _Level.OR)
            otherwise = yield self.piece(node.args[2])
            condition = self._at_least(first, _Level.OR).text
            text = chosen.text + marks["if"] + condition + marks["else"] + otherwise.text
            return _Piece(text, _Level.CHOICE)
        rest = yield self._texts(node.args[1:])
        match name:
            case "negative":
                return self._negated(first)
            case "not":
                return _Piece(marks["not"] + self._at_least(first, _Level.ATOM).text, _Level.NOT)
            case "power" | "square":
                base = self._at_least(first, _Level.ATOM)
                return _Piece(style.above(base.text, (*rest, "2")[0]), _Level.POWER, base.numeric)
            case "sqrt" | "cbrt":
                simple = re.search("<su|<span|[(|‖]", first.text) is None
                return _Piece(style.root(name, first.text, simple), _Level.POWER)
            case "abs" | "floor" | "ceil" | "norm":
                fenced = style.fence(name, first.text)
                return _Piece(style.below(fenced, rest[0]) if rest else fenced)
            case "sum" | "prod":
                return self._big(marks[name], first)
        if name in ("j0", "j1"):
            return _Piece(style.below(style.italic("J"), name[1]) + style.fence("(", first.text))
        if name in BESSEL:
            letter = style.below(style.italic(name[-1].upper()), first.text)
            return _Piece(letter + style.fence("(", rest[0]))
        shown = style.upright(_SHOWN_AS.get(name, name))
        if name in ("log2", "log10"):
            shown = style.below(style.upright("log"), name.removeprefix("log"))
        if name == "sinc":
            # The subscript marks the normalised form, sin(πx)/(πx).
            shown = style.below(shown, style.italic("π"))
        return _Piece(shown + style.fence("(", marks[","].join([first.text, *rest])))

    def _big(self, sign: str, term: _Piece) -> _Piece:
        text = sign + self.marks["beside"] + self._at_least(term, _Level.OPEN).text
        return _Piece(text, _Level.OPEN)

    def _list(self, node: SyntaxNode) -> Walk[_Piece]:
        return _Piece(self.style.fence("[", self.marks[","].join((yield self._texts(node.args)))))

    def _index(self, node: SyntaxNode) -> Walk[_Piece]:
        owner, index = node.args[0].bare, node.args[1].bare
        base = (yield self.piece(owner, _Level.ATOM)).text
        if owner.kind == "index" or owner.calls("norm") or re.search(r"(</sub>|_\{\w+\})$", base):
            base = self.style.fence("(", base)
        if index.kind == "number":
            # x[0] is shown as the variable x1 that it is.
            return _Piece(self.style.below(base, str(int(index.value) + 1 - node.value)))
        inside = (yield self.piece(index)).text
        if node.value == 1:
            return _Piece(self.style.below(base, inside))
        return _Piece(f"{base}[{inside}]")

    def _slice(self, node: SyntaxNode) -> Walk[_Piece]:
        limits = yield self._texts(node.args)
        return _Piece(self.marks[":"].join(limits if limits[2] else limits[:2]), _Level.CHOICE)

    def _range(self, node: SyntaxNode) -> Walk[_Piece]:
        first, last, step = yield self._texts(node.args)
        if node.value == "range":
            limits = self.marks[","].join(filter(None, (first, last, step)))
            return _Piece(self.style.upright("range") + self.style.fence("(", limits))
        return _Piece(self.marks[":"].join(filter(None, (first, step, last))), _Level.CHOICE)

    def _loop(self, node: SyntaxNode) -> Walk[_Piece]:
        style, marks = self.style, self.marks
        binding, body = node.args
        index, source = self.name(binding.value).text, binding.args[0].bare
        term = yield self.piece(body)
        sign = marks.get(node.value) or style.upright(node.value or "")
        if node.value and source.kind == "range" and source.args[2].kind == "blank":
            first, last = yield self._texts(source.args[:2], _Level.SUM)
            if source.value == "range":
                last += marks["-"] + "1"
            return self._big(style.limits(sign, index + marks["="] + first, last), term)
        within = index + marks["in"] + (yield self.piece(source, _Level.OR)).text
        if node.value is None:
            return _Piece(style.fence("[", term.text + marks["for"] + within))
        return self._big(style.below(sign, within), term)
