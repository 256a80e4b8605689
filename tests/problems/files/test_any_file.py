"""Whatever a file holds, loading gives a problem or a refusal."""

import csv
import io
import random
import re

import numpy as np
import pytest

import swarmscope as ss

SAMPLES = [
    "NAME: a\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 3 4\nEOF\n",
    "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
    "EDGE_WEIGHT_SECTION\n1 2\n3\nDISPLAY_DATA_SECTION\n1 0 0\n2 3 0\n3 3 4\n",
    "c path\np edge 4 2\ne 1 2\ne 2 3\n",
    "4 2\n1 2 1\n2 3 -1\n",
    "3 10\n7 6\n8 5\n1 4\n0 1 1\n",
    "Title\nname;lat;lon\nA;1,5;2\nB;3;4\nC;5;6\n",
    "x,y\n1,2\n3,4\n",
    'from,to,weight\na,b,1\n"b",c,2\n',
    "1\t2\n2\t3\n",
    "capacity,5\nitem,value,weight\na,1,2\nb,3,4\nTotal,4,6\n",
    "value,weight,capacity\n1,2,5\n3,4,\n",
]
PIECES = [
    *'\n\n\n \t,;"#.-\0é²',
    *["", "", "", "0", "1", "2", "-1", "0.5", "1,234", "1e9", "1e99", "1e999", "nan", "9" * 30],
    *["x", "e", "p", "EOF", "capacity", "total", "weight", "\n\n", "NODE_COORD_SECTION"],
]
ANSWERS = {"colors": [3], "capacity": [5]}


def damaged(rng):
    words = re.findall(r"\w+|\W", rng.choice(SAMPLES))
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(words) + 1)
        words[at : at + rng.choice([0, 1, 1, 1, 4, 99])] = [rng.choice(PIECES)]
    return "".join(words)


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_gives_a_problem_or_a_refusal(load, seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(500):
        content = damaged(rng) if rng.random() < 0.95 else rng.randbytes(rng.randrange(40))
        keywords = {"kind": rng.choice([*ss.problems.KINDS])} if rng.random() < 0.3 else {}
        while True:
            try:
                problem = load(content, warn=str, **keywords)
            except ss.problems.OpenQuestionError as error:
                assert error.keyword not in keywords, content
                keywords[error.keyword] = rng.choice([*error.choices] or ANSWERS[error.keyword])
                continue
            except ss.SwarmscopeError as error:
                assert str(error).startswith("sample") and len(str(error)) < 400, content
                outcomes.add(None)
            else:
                point = problem.space.draw(np.random.default_rng(0), 1)
                assert np.isfinite(problem.value(point)), content
                outcomes.add(type(problem.instance))
            break
    assert len(outcomes) == 5


def test_a_table_reads_back_as_it_was_written(load):
    rng = random.Random(0)
    pool = ["Köln", "Paris, TX", 'The "Hub"', "a;b", "#12", "St. John's", "東京", "Stop 4", "Łódź"]
    for _ in range(300):
        names = rng.sample(pool, rng.randint(2, 8))
        places = [[rng.randrange(-(10**6), 10**6) / 100 for _ in "xy"] for _ in names]
        marks, style = (
            str.maketrans(".,", rng.choice([".,", ",.", ", "])),
            rng.choice([".2f", ",.2f"]),
        )
        rows = [["name", "x", "y"]] + [
            [name, *(format(x, style).translate(marks) for x in place)]
            for name, place in zip(names, places, strict=True)
        ]
        order = rng.sample(range(3), 3)
        rows = [[row[k] for k in order] for row in rows]
        rows.insert(rng.randrange(len(rows)), rng.choice([[], [""] * 3]))
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=rng.choice(",;\t|"), quoting=rng.choice([0, 1]))
        writer.writerows([["Route 66", "", ""]] * rng.randrange(2) + rows)
        tour = load(stream.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))).instance
        assert ([*tour.names], tour.cities.tolist()) == (names, places), stream.getvalue()
