"""Problems drawn from a seed. No two are alike, so each is new to the compiler and the caches."""

import contextlib
from collections.abc import Iterator

import numpy as np

import swarmscope as ss
from swarmscope.problems import GENERATORS, SYSTEMS


def formula(rng: np.random.Generator) -> str:
    """A bowl off the centre, with ripples and a dent, in any dimension."""
    a, b, c, d, e = rng.uniform(0.3, 2.5, 5).round(4)
    return f"sum({a}(x - {b / 3:.4f})^2 + {c}sin({d}x + 1)) - {e}exp(-sum(x^2))"


def function(rng: np.random.Generator, dim: int) -> ss.Problem:
    return ss.Problem(formula(rng), (-4, 4), dim=dim)


def suiting(kind: type[ss.Algorithm], rng: np.random.Generator, dim: int) -> ss.Problem:
    """A function, or a cut for an algorithm that takes no real numbers."""
    if "reals" in kind.families:
        return function(rng, dim)
    return GENERATORS["max_cut"](min(14 + dim, 24), int(rng.integers(2**31)))


def table(rng: np.random.Generator, rows: int) -> dict[str, np.ndarray]:
    t, u = rng.uniform(0, 5, (2, rows))
    y = 2 * np.exp(-0.4 * t) * np.cos(rng.uniform(1, 3) * t) + 0.1 * rng.normal(size=rows)
    return {"t": t, "u": u, "y": y}


def instances(rng: np.random.Generator) -> Iterator[tuple[str, ss.Problem]]:
    """Each discrete family, near its usual size and at six times that."""
    for name, generator in GENERATORS.items():
        for factor in 1, 6:
            size = factor * generator.size + int(rng.integers(1, 6))
            # A worked example comes in one size only.
            with contextlib.suppress(ss.SwarmscopeError):
                yield f"{name}, {size}", generator(size, int(rng.integers(2**31)))


def models(rng: np.random.Generator) -> Iterator[tuple[str, ss.Problem]]:
    for name, system in SYSTEMS.items():
        horizon = int(rng.integers(20, 120))
        yield f"{name}, {horizon} steps", system(horizon)
    for rows in 70, 20_000:
        data = table(rng, rows)
        fit = ss.problems.fit("y ~ A*exp(-g*t)*cos(w*t)", data, dict.fromkeys("Agw", (0, 4)))
        yield f"a fit, {rows:,} rows", fit
    for rows, hidden in (70, 4), (2000, 12):
        yield f"a network, {rows:,} rows", ss.problems.network(table(rng, rows), "y", hidden)
