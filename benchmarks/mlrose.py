"""Evaluations a second beside mlrose-ky, for its four algorithms on bits, colourings and tours."""

import argparse
import itertools
import sys
import time
from collections.abc import Callable
from typing import Any

import mlrose_ky as mlrose
import numpy as np
from jobs import fastest
from tables import figure, print_head, print_row

import swarmscope as ss
from swarmscope import problems

TARGET, POPULATION = 100, 200
ALGORITHMS: dict[str, tuple[ss.Algorithm, Callable[..., Any]]] = {
    "hc": (ss.HillClimbing(), mlrose.random_hill_climb),
    "sa": (ss.SimulatedAnnealing(), mlrose.simulated_annealing),
    "ga": (ss.GeneticAlgorithm(particles=POPULATION), mlrose.genetic_alg),
    "mimic": (ss.MIMIC(particles=POPULATION), mlrose.mimic),
}
PROBLEMS = {
    "four peaks": (problems.four_peaks, (40, 200)),
    "colouring": (problems.random_coloring, (30, 150)),
    "tour": (problems.random_tsp, (20, 60)),
}


def theirs(problem: ss.Problem) -> Any:
    """The same problem, with mlrose's own fitness function."""
    instance, n = problem.instance, problem.dim
    if isinstance(instance, problems.Tour):
        return mlrose.TSPOpt(n, coords=[*map(tuple, np.asarray(instance.cities))])
    if isinstance(instance, problems.Coloring):
        fitness = mlrose.MaxKColor([*map(tuple, instance.edges.tolist())])
        return mlrose.DiscreteOpt(n, fitness, maximize=False, max_val=3)
    return mlrose.DiscreteOpt(n, mlrose.FourPeaks(t_pct=0.1))


def their_rate(problem: ss.Problem, search: Callable[..., Any], seconds: float) -> float:
    """Calls of the fitness function are counted here, so that a repeated call counts for mlrose."""
    peer, calls = theirs(problem), itertools.count()
    peer.set_mimic_fast_mode(True)
    evaluate = peer.fitness_fn.evaluate
    point = np.asarray(ss.run(problem, ss.RandomSearch(), steps=0, seed=0).best_x)
    np.testing.assert_allclose(evaluate(point), problem.value(point), rtol=1e-3)

    def counted(state: np.ndarray) -> float:
        next(calls)
        return evaluate(state)

    peer.fitness_fn.evaluate = counted
    iterations, spent = 1, 0.0
    while spent < seconds:
        iterations, calls, began = 2 * iterations, itertools.count(), time.perf_counter()
        search(peer, max_attempts=10**9, max_iters=iterations, random_state=1)
        spent = time.perf_counter() - began
    return next(calls) / spent


def our_rate(problem: ss.Problem, algorithm: ss.Algorithm, seconds: float) -> float:
    """Of a whole `ss.run` call of about that long, after one that compiles."""
    result = ss.run(problem, algorithm, max_seconds=seconds, seed=0, progress=False)
    used, steps = result.frame.algorithm, result.steps
    spent, result = fastest(lambda: ss.run(problem, used, steps=steps, seed=0, progress=False), 2)
    return result.evaluations / spent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", nargs="+", choices=ALGORITHMS, default=list(ALGORITHMS))
    parser.add_argument("--seconds", type=float, default=0.4, help="the least time of each run")
    options = parser.parse_args()
    print("Thousands of evaluations a second.\n")
    print_head(["algorithm", "problem"], ["n", "mlrose-ky", "SwarmScope", "ratio"])
    ratios = []
    for name, (title, (make, sizes)) in itertools.product(options.algorithms, PROBLEMS.items()):
        algorithm, search = ALGORITHMS[name]
        for problem in map(make, sizes):
            peer = their_rate(problem, search, options.seconds)
            ours = our_rate(problem, algorithm, options.seconds)
            ratios.append(ours / peer)
            figures = map(figure, (peer / 1e3, ours / 1e3, ratios[-1]))
            print_row([algorithm.title, title, problem.dim, *figures])
    print(f"\nThe least ratio is {figure(min(ratios))}×, and the target is {TARGET}×.")
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
