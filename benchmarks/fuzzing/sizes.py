"""Inputs that are long, deep or wide, or that claim to be. Each is a function of its size."""

import io
import math
import zipfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fuzzing.readers import FACTS, Content, archive


class Family(NamedTuple):
    reader: str
    most: int
    """The largest size to try."""
    content: Callable[[int], Content]


def _each(pattern: str, n: int, between: str = "") -> str:
    """`pattern` n times, with its number for each #."""
    return between.join(pattern.replace("#", str(k)) for k in range(1, n + 1))


def _square(n: int, between: str) -> str:
    rows = np.abs(np.subtract.outer(*[np.arange(math.isqrt(n))] * 2)) * 7
    return "\n".join(between.join(map(str, row)) for row in rows.tolist())


def _workbook(n: int) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/worksheets/sheet1.xml", bytes(n))
    return stream.getvalue()


def _array(claimed: int, held: int) -> bytes:
    header = {"descr": "<f8", "fortran_order": False, "shape": (5, claimed // 40)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue() + bytes(held)


_TSP = "DIMENSION: {}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
_WEIGHTS = "DIMENSION: {}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
_WEIGHTS += "EDGE_WEIGHT_SECTION\n"
_RACE = 'version = 1\n[problem]\nformula = "x"\n'
_STUDY = 'version = 1\n[study]\n[[algorithm]]\nname = "sa"\n'
_SWEEP = f'[[algorithm]]\nname = "sa"\nparticles = {[*range(1, 101)]}\n'
_PROBLEM = '[[problem]]\ntype = "{}"\n{} = {}\n'

_FAMILIES: dict[str, dict[str, tuple[int, Callable[[int], Content]]]] = {
    "formula": {
        "terms": (12_000, lambda n: _each("#x", n, "+")),
        "factors": (49_000, lambda n: "x*" * n + "x"),
        "quotients": (49_000, lambda n: "x/" * n + "x"),
        "brackets": (49_000, lambda n: "(" * n + "x" + ")" * n),
        "deep terms": (90, lambda n: _each("sin(" * 199 + "#x" + ")" * 199, n, "+")),
        "signs": (99_000, lambda n: "-" * n + "x"),
        "towers": (240, lambda n: _each("x^" * 199 + "#", n, "+")),
        "choices": (6000, lambda n: "1 if x else " * n + "x"),
        "big sums": (7000, lambda n: r"\sum_{i=1}^1 " * n + "x"),
        "transposes": (49_000, lambda n: "x" + ".T" * n),
        "digits": (99_000, lambda n: "x*0." + "1" * n),
        "letters": (99_000, lambda n: "x+" + "a" * n),
        "parameters": (14_000, lambda n: "x+" + _each("a#", n, "+")),
        "arguments": (14_000, lambda n: f"f({_each('a#', n, ',')}) = a1"),
        "parts": (7000, lambda n: _each("u#=x[0];", n) + "u1"),
        "indices": (8000, lambda n: f"sum(x,{_each('i#=1..1', n, ',')})"),
        "coordinates": (14_000, lambda n: _each("x#", n, "+")),
        "list": (12_000, lambda n: f"y + sum([{_each('#x', n, ',')}])"),
        "entries": (15_000, lambda n: f"u=[{_each('#x', 1000, ',')}];x" + "+u_999" * n),
        "long sums": (4000, lambda n: "x" + "+sum(i,i=1..4e6)" * n),
        "long parts": (6000, lambda n: _each("u#=1..4e6;", n) + "x"),
        "claimed range": (10**9, lambda n: f"sum(x*i, i=1..{n})"),
        "claimed index": (10**9, lambda n: f"x[{n}] + x{n}"),
    },
    "long vector": {"terms": (14_000, lambda n: "sum(x" + "+sin(x)" * n + ")")},
    "dynamics": {
        "lines": (14_000, lambda n: "v+=p*u\n" * n),
        "parts": (6000, lambda n: _each("a#=u;v+=a#\n", n)),
        "states": (6000, lambda n: "s += u§start§" + _each("a#=1", n, ",")),
        "wide lines": (10_000, lambda n: "s+=u\n" * n + "§start§" + _each("1", 1000, ",")),
        "controls": (6000, lambda n: "p+=u1§cost§0§bounds§" + _each("(0,1)", n, ",")),
        "parameters": (9000, lambda n: "§params§" + _each("a#=1", n, ",")),
        "long lists": (9000, lambda n: "§start§" + _each("1..4e6", n, ",")),
        "claimed horizon": (10**9, lambda n: f"§horizon§{n}"),
    },
    "equation": {
        "parameters": (12_000, lambda n: "y ~ t+" + _each("a#", n, "+")),
        "backticks": (12_000, lambda n: "y ~ a+" + _each("`t`", n, "+")),
        "characters": (4_000_000, lambda n: "y ~ a" + "+t" * n),
    },
    "problem file": {
        "TSPLIB cities": (25_000, lambda n: _TSP.format(n) + _each("# # 1.5\n", n)),
        "TSPLIB weights": (10**6, lambda n: _WEIGHTS.format(math.isqrt(n)) + _square(n, " ")),
        "TSPLIB keys": (400_000, lambda n: _each("K#: 1\n", n) + _TSP.format(3)),
        "DIMACS edges": (99_000, lambda n: f"p edge {n + 1} {n}\n" + _each(f"e # {n + 1}\n", n)),
        "Gset edges": (99_000, lambda n: f"{n + 1} {n}\n" + _each(f"# {n + 1} 1\n", n)),
        "knapsack items": (100_000, lambda n: f"{n} 99\n" + _each("# 3\n", n)),
        "table of cities": (25_000, lambda n: "name;x;y\n" + _each("c#;#,5;1\n", n)),
        "table of edges": (99_000, lambda n: "from,to,weight\n" + _each("v#,hub,#\n", n)),
        "table of items": (100_000, lambda n: "capacity,9\nvalue,weight\n" + _each("$#,2\n", n)),
        "square table": (10**6, lambda n: _square(n, ",")),
        "columns": (19_000, lambda n: f"{_each('c#', n, ',')}\n" + f"{_each('#', n, ',')}\n" * 3),
        "ragged rows": (19_000, lambda n: "x,y\n1,2" + "," * n + "\n" + "1,2\n" * n),
        "cells": (7000, lambda n: ("11," * 19_000 + "\n") * n),
        "one line": (40_000_000, lambda n: "x,y\n" + "11," * n),
        "one row of numbers": (40_000_000, lambda n: "11 " * n),
        "digits": (4_000_000, lambda n: "2 9\n1 2\n3 " + "1" * n),
        "grouped digits": (40_000, lambda n: "x;y\n1;2\n3;1" + " 11" * n + "z"),
        "blanks": (4_000_000, lambda n: " " * n + "x"),
        "empty lines": (2_900_000, lambda n: "x,y\n1,2\n" + "\n" * n + "3,4"),
        "comments": (200_000, lambda n: "# capacity\n" * n + "value,weight\n1,2"),
        "quotes": (4_000_000, lambda n: "x,y\n" + '"' * n),
        "accents": (2_000_000, lambda n: ("x,y\n" + "é" * n).encode("cp1252")),
        "workbook": (10**8, _workbook),
        "claimed cities": (10**9, lambda n: _TSP.format(n) + "1 0 0"),
        "claimed weights": (10**9, lambda n: _WEIGHTS.format(n) + "1"),
        "claimed vertices": (10**9, lambda n: f"p edge {n} {n}\ne 1 2"),
        "claimed edges": (10**9, lambda n: f"{n} {n}\n1 2 1"),
        "claimed vertex": (10**9, lambda n: f"from,to,weight\n1,{n},1"),
    },
    "dataset": {
        "rows": (200_000, lambda n: "t,y\n" + _each("#.5,#\n", n)),
        "columns": (19_000, lambda n: f"{'a,' * n}t,y\n" + _each(f"{'#,' * n}#,#.5\n", 5)),
        "kinds": (100_000, lambda n: "t,y\n" + _each("k#,c#\n", n)),
    },
    "experiment": {
        "dotted key": (10**6, lambda n: _RACE + "[record]\n" + "a." * n + "a = 1"),
        "dotted heading": (10**6, lambda n: _RACE + "[record" + '."a"' * n + "]"),
        "lists": (10**6, lambda n: _RACE + "[record]\na = " + "[" * n + "]" * n),
        "some lists": (400, lambda n: _RACE + "[record]\na = " + "[" * n + "]" * n),
        "keys": (100_000, lambda n: _RACE + "[record]\n" + _each("a# = 1\n", n)),
        "digits": (10**6, lambda n: _RACE + "[race]\nseed = 0x" + "f" * n),
        "digits in a record": (10**6, lambda n: _RACE + "[record]\na = 0x" + "f" * n),
        "parameters": (50_000, lambda n: _RACE + "[problem.params]\n" + _each("a# = 1\n", n)),
        "bounds": (50_000, lambda n: _RACE + "[problem.bounds]\n" + _each("x# = [0, 1]\n", n)),
        "lanes": (1000, lambda n: _RACE + '[[algorithm]]\nname = "sa"\n' * n),
        "problems": (
            1000,
            lambda n: _STUDY + _PROBLEM.format("sphere", "dim", [*range(1, 101)]) * n,
        ),
        "long problems": (1000, lambda n: _STUDY + _PROBLEM.format("sphere", "dim", 100_000) * n),
        "sweeps": (990, lambda n: _STUDY + _SWEEP * n + _PROBLEM.format("sphere", "dim", 2)),
        "pairs": (96, lambda n: _STUDY + (_SWEEP + _PROBLEM.format("sphere", "dim", [2] * 10)) * n),
        "claimed dimension": (10**9, lambda n: _RACE + f"dim = {n}"),
        "claimed repeats": (10**9, lambda n: _RACE + f"[race]\nrepeats = {n}"),
    },
    "study description": {
        "lists": (10**6, lambda n: "[" * n),
        "entries": (40_000_000, lambda n: "[" + "[]," * n + "1]"),
    },
    "saved runs": {
        "lists": (10**6, lambda n: "[" * n),
        "entries": (40_000_000, lambda n: "[" + "[]," * n + "1]"),
        "packed zeros": (12 * 10**8, lambda n: archive(FACTS, history_0=_array(n, n))),
        "claimed shape": (10**12, lambda n: archive(FACTS, history_0=_array(n, 80))),
    },
}
FAMILIES = {
    f"{reader}: {name}": Family(reader, *family)
    for reader, families in _FAMILIES.items()
    for name, family in families.items()
}
