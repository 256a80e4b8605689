"""Check every algorithm's kernels on an OpenCL device against Numba's.

One seed gives both the same Philox draws, so after a few steps their particles nearly coincide.
A few part ways, where rounding tips an accept test or a ranking. Where particles interact, one
that does then shifts what they all share, so in float32 those algorithms take a single step.
"""

import itertools
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from tables import print_head, print_row

import swarmscope as ss
from swarmscope.problems import CATALOGUE, GENERATORS

PARTICLES = 4099
"""A prime, so that the last work group is not full."""
STEPS = 3
TOLERANCES = {"float32": 1e-3, "float64": 1e-8}
LEAST_SHARE = 0.98


def problems() -> list[ss.Problem]:
    return [
        CATALOGUE["mixture"](),
        CATALOGUE["two_wells"](),
        CATALOGUE["rastrigin"](10),
        CATALOGUE["ackley"](100),
        GENERATORS["max_cut"](24),
        GENERATORS["coloring"](),
        GENERATORS["tsp"](),
    ]


def check_kernels(device: ss.Device) -> bool:
    """Print a table of the share of particles that agree. True if all the kernels pass."""
    precisions = list(TOLERANCES) if device.float64 else ["float32"]
    print(f"Particles on {device.name} that match Numba's:\n")
    print_head(["algorithm", "precision"], [f"{p.name}, d = {p.dim}" for p in problems()])
    rows, passed = [*itertools.product(ss.ALGORITHMS, precisions)], True
    # Nearly all the time goes to compiling, so each core takes rows of its own.
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 16), get_context("spawn")) as pool:
        for row, cells in zip(rows, pool.map(partial(_cells, device), rows), strict=True):
            print_row([*row, *cells])
            passed &= not any("FAILED" in cell for cell in cells)
    if not device.float64:
        print("\nThe device has no float64, so only float32 was checked.")
    print("\nAll the kernels agree.\n" if passed else "\nSome kernels DISAGREE with Numba.\n")
    return passed


def _cells(device: ss.Device, row: tuple[str, str]) -> list[str]:
    kind, precision, cells = ss.ALGORITHMS[row[0]], row[1], []
    for problem in problems():
        if kind.refusal(problem):
            cells.append("")
            continue
        share, fault = _compare(problem, kind(particles=PARTICLES), device, precision)
        cells.append(f"{share:.2%}" + (f" FAILED: {fault}" if fault else ""))
    return cells


def _compare(
    problem: ss.Problem, algorithm: ss.Algorithm, device: ss.Device, precision: str
) -> tuple[float, str]:
    """The share of particles that agree, and what is wrong, if anything."""
    ours, reference = (
        ss.run(
            problem,
            algorithm,
            steps=STEPS if algorithm.independent or precision == "float64" else 1,
            seed=0,
            backend=backend,
            precision=precision,
            progress=False,
        )
        for backend in (device, "numba")
    )

    def close(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.isclose(found, expected, TOLERANCES[precision], TOLERANCES[precision])

    same = close(ours.positions, reference.positions).all(axis=1)
    share = float((same & close(ours.values, reference.values)).mean())
    counts = ours.frame.histogram.counts, reference.frame.histogram.counts
    faults = {
        "particles": share < LEAST_SHARE,
        "evaluations": ours.evaluations != reference.evaluations,
        "best": (problem.sign * (ours.best_value - ours.values)).max()
        > 1e-3 * (1 + abs(ours.best_value)),
        "mean": not np.isclose(ours.frame.mean, ours.values.mean(dtype=float), 1e-4, 1e-4),
        "histogram": np.abs(counts[0] - counts[1]).sum() > 2 * (1 - LEAST_SHARE) * counts[1].sum(),
    }
    return share, ", ".join(name for name, wrong in faults.items() if wrong)
