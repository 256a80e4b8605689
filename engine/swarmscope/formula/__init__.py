"""Text to a checked formula that can be evaluated, traced and typeset."""

from swarmscope.formula.errors import FormulaError, MissingDimensionError
from swarmscope.formula.formula import Formula, parse
from swarmscope.formula.highlighting import Span, highlight

__all__ = ["Formula", "FormulaError", "MissingDimensionError", "Span", "highlight", "parse"]
