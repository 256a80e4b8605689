"""New processes: importing, the command's help, and the first result."""

from collections.abc import Iterator

import numpy as np

from parts import inputs
from parts.rows import Row, Stopwatch

HELP_SECONDS, FIRST_RESULT_SECONDS = 0.3, 2.0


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
