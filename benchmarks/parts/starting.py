"""New processes: importing, the command's help, and the first result, new and from the cache."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np

from parts import inputs
from parts.rows import Row, Stopwatch

HELP_SECONDS, FIRST_RESULT_SECONDS, AGAIN_SECONDS = 0.3, 2.0, 0.8


def rows(watch: Stopwatch, rng: np.random.Generator) -> Iterator[Row]:
    numpy, numba = (watch.python("-c", f"import {names}") for names in ("numpy", "numpy, numba"))
    yield Row("import swarmscope", watch.python("-c", "import swarmscope"), "import numpy", numpy)
    helping = watch.python("-m", "swarmscope", "--help")
    yield Row("swarmscope --help", helping, "the target", HELP_SECONDS)
    problem = f"ss.Problem({inputs.formula(rng)!r}, (-4, 4), dim=2)"
    for name in "MALA", "GeneticAlgorithm", "MIMIC":
        run = f"ss.run({problem}, ss.{name}(particles=100), steps=100, seed=0)"
        seconds = watch.python("-c", f"import swarmscope as ss; print({run})", tries=2)
        yield Row(f"a new process's first {name} result", seconds, "import numpy, numba", numba)
        yield Row(
            f"a new process's first {name} result", seconds, "the target", FIRST_RESULT_SECONDS
        )
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, SWARMSCOPE_CACHE=folder):
        for name, script in _scripts(rng, Path(folder)).items():
            yield Row(f"a second start: {name}", watch.python(*script), "the target", AGAIN_SECONDS)


def _scripts(rng: np.random.Generator, folder: Path) -> dict[str, list[str]]:
    """Python's arguments for scripts that are timed after they have run, until they have ended."""
    formula, table = inputs.formula(rng), folder / "table.csv"
    columns = np.column_stack([*inputs.table(rng, 70).values()])
    np.savetxt(table, columns, delimiter=",", header="t,u,y", comments="")
    problem, model = f"ss.Problem({formula!r}, (-4, 4), dim=2)", "y ~ A*exp(-g*t)*cos(w*t)"
    calls = {
        f"run of {name}": f"run({problem}, ss.{name}(particles=100), steps=100, seed=0)"
        for name in ("MALA", "GeneticAlgorithm", "CMAES", "MIMIC")
    }
    bits = "ss.problems.four_peaks(30), ss.MIMIC(particles=100), steps=100, seed=0"
    calls["run of MIMIC on bits"] = f"run({bits})"
    calls |= {name: f"{name}({problem}, seed=0)" for name in ("minimize", "sample")}
    solved = {
        "with a constraint": f"{formula!r}, [(-4, 4)] * 2, constraints='sum(x) >= 1'",
        "with a whole number": f"{formula!r}, [(-4, 4)] * 2, integrality=[True, False]",
        "of a black box": "ss.Problem(lambda x: sum((x - 1) ** 2), [(-4, 4)] * 2, trace=False)",
        "of a fit": f"ss.problems.fit({model!r}, {str(table)!r})",
        **{
            f"of {k}": f"ss.problems.random_{k}(50, seed=0)"
            for k in ("tsp", "knapsack", "coloring")
        },
    }
    calls |= {f"minimize {name}": f"minimize({each}, seed=0)" for name, each in solved.items()}
    both = "[ss.MALA(particles=32), ss.GeneticAlgorithm(particles=32)]"
    calls["study"] = f"study({problem}, {both}, repeats=5, max_evaluations=3000, seed=0)"
    scripts = {n: ["-c", f"import swarmscope as ss; print(ss.{call})"] for n, call in calls.items()}
    given = [formula, "--dim", "2", "--bounds", "-4", "4"]
    commands = {
        "run": [*given, "-a", "mala", "--steps", "100"],
        "solve": given,
        "solve --data": [model, "--data", str(table)],
        "sample": given,
        "study": [*given, "-a", "mala", "-a", "ga", "--repeats", "5", "--max-evaluations", "3000"],
    }
    for name, rest in commands.items():
        scripts[f"swarmscope {name}"] = ["-m", "swarmscope", name.split()[0], *rest, "--seed", "0"]
    return scripts
