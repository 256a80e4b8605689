"""Evaluations to reach the optimum, on the problems of De Bonet, Isbell and Viola (1997)."""

import argparse
import math
import statistics

from tables import print_head, print_row

import swarmscope as ss
from swarmscope import problems

PROBLEMS = [
    *map(problems.four_peaks, (40, 60, 80)),
    *map(problems.six_peaks, (20, 40, 60)),
    problems.random_coloring(40),
]
ALGORITHMS = {
    "MIMIC, chain": ss.MIMIC(particles=200, structure="chain"),
    "MIMIC, tree": ss.MIMIC(particles=200),
    "MIMIC, tree, 2,000": ss.MIMIC(particles=2000),
    "GA": ss.GeneticAlgorithm(particles=200),
    "hill climbing": ss.HillClimbing(particles=1),
    "annealing": ss.SimulatedAnnealing(),
}


def evaluations_to_optimum(
    problem: ss.Problem, algorithm: ss.Algorithm, budget: int, seed: int
) -> float:
    """At the first row of the history that has it, which is at most two fifths later."""
    assert problem.optimum
    history = ss.run(problem, algorithm, max_evaluations=budget, seed=seed).history
    return min(history["evaluations"][history["best"] == problem.optimum.value], default=math.inf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=200_000)
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    print(f"The median, and how many of {options.seeds} seeds succeed within {options.budget:,}.\n")
    print_head(["problem"], ["n", *ALGORITHMS])
    for problem in PROBLEMS:
        cells = []
        for algorithm in ALGORITHMS.values():
            seeds = range(options.seeds)
            needed = [evaluations_to_optimum(problem, algorithm, options.budget, s) for s in seeds]
            median = float(f"{statistics.median(needed):.2g}")
            shown = f"{median:,.0f}" if median < math.inf else "–"
            cells.append(f"{shown} ({sum(map(math.isfinite, needed))})")
        print_row([problem.name, problem.dim, *cells])


if __name__ == "__main__":
    main()
