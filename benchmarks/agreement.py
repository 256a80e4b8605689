"""Check every algorithm's kernels on an OpenCL device against Numba's.

One seed gives both the same Philox draws, so after a few steps their particles nearly coincide.
A few part ways, where rounding tips an accept test or a ranking. Where particles interact, one
that does then shifts what they all share, so in float32 those algorithms take a single step.
"""

import itertools

import numpy as np

import swarmscope as ss
from swarmscope.problems import CATALOGUE, GENERATORS

PARTICLES = 4099
"""A prime, so that the last work group is not full."""
STEPS = 3
TOLERANCES = {"float32": 1e-3, "float64": 1e-8}
LEAST_SHARE = 0.98


def check_kernels(device: ss.Device) -> bool:
    """Print a table of the share of particles that agree. True if all the kernels pass."""
    problems = [
        CATALOGUE["mixture"](),
        CATALOGUE["two_wells"](),
        CATALOGUE["rastrigin"](10),
        CATALOGUE["ackley"](100),
        GENERATORS["max_cut"](24),
        GENERATORS["coloring"](),
        GENERATORS["tsp"](),
    ]
    precisions = list(TOLERANCES) if device.float64 else ["float32"]
    print(f"Particles on {device.name} that match Numba's:\n")
    print(
        "| algorithm | precision | " + " | ".join(f"{p.name}, d = {p.dim}" for p in problems), "|"
    )
    print("|---|---|" + "--:|" * len(problems))
    passed = True
    for (name, algorithm), precision in itertools.product(ss.ALGORITHMS.items(), precisions):
        cells = []
        for problem in problems:
            if algorithm.refusal(problem):
                cells.append("")
                continue
            share, fault = _compare(problem, algorithm(particles=PARTICLES), device, precision)
            cells.append(f"{share:.2%}" + (f" FAILED: {fault}" if fault else ""))
            passed &= not fault
        print(f"| {name} | {precision} | {' | '.join(cells)} |", flush=True)
    if not device.float64:
        print("\nThe device has no float64, so only float32 was checked.")
    print("\nAll the kernels agree.\n" if passed else "\nSome kernels DISAGREE with Numba.\n")
    return passed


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
        for backend in (device, ss.devices()[0])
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
