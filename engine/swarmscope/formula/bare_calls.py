"""Functions with no brackets: read in LaTeX, where ``\\cos 2\\pi x`` is standard, else refused."""

import re

from swarmscope.formula.errors import FormulaError, quote
from swarmscope.formula.tokens import Token

# Tokens are matched as one letter each. A space is an implicit product.
_LETTERS = {
    "FUNCTION": "f",
    "NUMBER": "n",
    "NAME": "n",
    "RAISED": "r",
    "POWER": "^",
    "SUB": "_",
    "SIGN": "-",
    "OPEN": "(",
    "CLOSE": ")",
    "COMMA": ",",
    "COMPARE": ",",
}
_EXPONENT = r"(?:r|\^-?n|\^\(-?n\))"
_FACTOR = rf"n(?:_n)?{_EXPONENT}?"
_BARE_CALL = re.compile(rf"f(?:{_EXPONENT} )?+(?![(^r])(?P<argument>(?:{_FACTOR}(?: {_FACTOR})*)?)")
_ENDS_ARGUMENT = re.compile(r"[-),]| f|$")


def enclose_arguments(text: str, tokens: list[Token]) -> list[Token]:
    """The tokens with brackets around each bare argument."""
    letters = "".join(_LETTERS.get(token.kind, "?" if token.text else " ") for token in tokens)
    enclosed: list[Token] = []
    done = 0
    for match in _BARE_CALL.finditer(letters):
        start, end = match.span("argument")
        function, argument = tokens[match.start()], tokens[start:end]
        # LaTeX sets only the first symbol under a root sign.
        fits = len(argument) == 1 if function.text in ("sqrt", "cbrt") else bool(argument)
        if not (text[function.start] == "\\" and fits and _ENDS_ARGUMENT.match(letters, end)):
            inside = quote(text, argument[0], argument[-1]) if argument else "x"
            name = quote(text, function, tokens[start - 1])
            reason = f"A function needs brackets. Write {name}({inside})."
            raise FormulaError.at(function, text, reason)
        opener = Token("OPEN", "(", argument[0].start, argument[0].start)
        closer = Token("CLOSE", ")", argument[-1].end, argument[-1].end)
        enclosed += [*tokens[done:start], opener, *argument, closer]
        done = end
    return enclosed + tokens[done:]
