"""Exports, beside pandas for the particles and bare Matplotlib for as many figures."""

import io
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import swarmscope as ss
from parts import inputs
from parts.rows import Row, Stopwatch


def rows(watch: Stopwatch, rng: np.random.Generator) -> Iterator[Row]:
    options: dict[str, Any] = {"seed": 0, "progress": False}
    plane, space = inputs.function(rng, 2), inputs.function(rng, 10)
    tour = ss.problems.random_tsp(61, int(rng.integers(2**31)))
    results = {
        "2-D samples": ss.run(plane, ss.MALA(particles=100_000), steps=200, **options),
        "10-D samples": ss.run(space, ss.ULA(particles=3000), steps=200, **options),
        "tours": ss.run(tour, ss.GeneticAlgorithm(particles=3000), steps=200, **options),
    }
    rivals = [ss.ULA(), ss.MALA()]
    others: dict[str, Any] = {
        "a solution": ss.minimize(plane, max_evaluations=20_000, **options),
        "a study": ss.study(plane, rivals, repeats=5, **options),
    }
    _line("png")
    each = {suffix: watch.least(partial(_line, suffix)) for suffix in ("png", "svg", "pdf")}
    with tempfile.TemporaryDirectory() as folder:
        for name, result in results.items():
            frame = pd.DataFrame(result.positions).assign(value=result.values)
            ours = watch.least(partial(result.export, folder, formats=()))
            peer = watch.least(partial(frame.to_csv, Path(folder, "peer.csv"), index=False), 1)
            yield Row(f"exporting {name}, tables", ours, "pandas, the particles alone", peer)
        for name, outcome in (results | others).items():
            began = watch.now()
            plots = [path.suffix[1:] for path in outcome.export(folder) if path.suffix[1:] in each]
            case, ours = f"exporting {name}, with {len(plots)} plot files", watch.now() - began
            yield Row(case, ours, "Matplotlib, a line in each", sum(map(each.__getitem__, plots)))


def _line(suffix: str) -> None:
    figure = Figure(figsize=(3.4, 2.6))
    figure.add_subplot(xlabel="step", ylabel="best", title="A line").plot(np.arange(50) ** 0.5)
    figure.savefig(io.BytesIO(), format=suffix, dpi=300)
