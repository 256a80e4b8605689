"""Files to problems, beside pandas and NumPy, which only read their numbers."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from parts import inputs
from parts.rows import Row, Stopwatch
from swarmscope.problems import Dataset, load

SIZES = 300, 25_000


def rows(watch: Stopwatch, rng: np.random.Generator) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES:
            for name, ours, peer, theirs in _files(Path(folder), rng, size):
                case = f"reading {name}, {size:,} rows"
                yield Row(case, watch.least(ours), peer, watch.least(theirs))


def _files(
    folder: Path, rng: np.random.Generator, size: int
) -> Iterator[tuple[str, Callable[[], object], str, Callable[[], object]]]:
    data, path = pd.DataFrame(inputs.table(rng, size)), folder / "data.csv"
    styles: dict[str, Any] = {"a table": {}, "decimal commas": {"sep": ";", "decimal": ","}}
    for name, marks in styles.items():
        data.to_csv(path, index=False, **marks)
        yield name, partial(_columns, path), "pandas", partial(pd.read_csv, path, **marks)

    vertices = 2 * int(size**0.5)
    pairs = rng.permutation(np.transpose(np.triu_indices(vertices, 1)))[:size] + 1
    edges = np.column_stack([pairs, rng.integers(1, 9, size)])
    items, cities = rng.integers(1, 1000, (2, size, 2))
    pd.DataFrame(edges, columns=["from", "to", "weight"]).to_csv(path, index=False)
    yield "a table of edges", partial(load, path), "pandas", partial(pd.read_csv, path)

    tour = f"TYPE: TSP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
    numbered = np.column_stack([np.arange(size) + 1, cities])
    for name, header, form, numbers, options in (
        ("Gset", f"{vertices} {size}", "%d %d %d", edges, {}),
        ("DIMACS", f"p edge {vertices} {size}", "e %d %d", pairs, {"colors": 9}),
        ("a knapsack", f"{size} {100 * size}", "%d %d", items, {"kind": "knapsack"}),
        ("TSPLIB", tour, "%d %d %d", numbered, {}),
    ):
        np.savetxt(path := folder / "instance.txt", numbers, form, header=header, comments="")
        columns = range(-numbers.shape[1], 0)
        peer = partial(np.loadtxt, path, skiprows=header.count("\n") + 1, usecols=columns)
        yield name, partial(load, path, **options), "NumPy", peer


def _columns(path: Path) -> list[np.ndarray]:
    data = Dataset(path)
    return [data.numbers(k) for k in range(len(data.header))]
