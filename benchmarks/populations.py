"""Evaluations a second beside evosax, for GA, PSO and DE. Both sides work in float32."""

import argparse
import functools
import itertools
import statistics
import sys
from typing import Any

import jax
import peers
from evosax import algorithms as evosax
from jobs import fastest
from tables import figure, print_head, print_row

import swarmscope as ss
from swarmscope.problems import CATALOGUE

TARGET, LEAST = 5, 2
PAIRS: list[tuple[type[ss.Algorithm], Any]] = [
    (ss.GeneticAlgorithm, evosax.SimpleGA),
    (ss.ParticleSwarm, evosax.PSO),
    (ss.DifferentialEvolution, evosax.DifferentialEvolution),
]


def their_rate(kind: Any, name: str, dim: int, size: int, seconds: float) -> float:
    """The whole loop is one jitted function, whose compiling is left out."""
    low, high = CATALOGUE[name](dim).bounds.T
    fitness, key = jax.vmap(peers.FUNCTIONS[name]), jax.random.key(0)
    population = jax.random.uniform(key, (size, dim), minval=low, maxval=high)
    search = kind(population_size=size, solution=population[0])
    params = search.default_params
    first = search.init(key, population, fitness(population), params)

    def generation(step: Any, state: Any) -> Any:
        ask, tell = jax.random.split(jax.random.fold_in(key, step))
        trials, state = search.ask(ask, state, params)
        return search.tell(tell, trials, fitness(trials), state, params)[0]

    loop = jax.jit(lambda steps, state: jax.lax.fori_loop(0, steps, generation, state))

    def run(steps: int) -> Any:
        return jax.block_until_ready(loop(steps, first))

    steps = max(int(seconds / fastest(functools.partial(run, 1), 2)[0]), 1)
    return steps * size / fastest(functools.partial(run, steps), 2)[0]


def our_rate(algorithm: ss.Algorithm, name: str, dim: int, seconds: float) -> float:
    """Of a whole `ss.run` call."""
    run = functools.partial(ss.run, CATALOGUE[name](dim), algorithm, seed=0, precision="float32")
    steps = run(max_seconds=seconds, backend="numba").steps
    spent, result = fastest(lambda: run(steps=steps, backend="numba"), 2)
    return result.evaluations / spent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.4, help="the length of each run")
    options = parser.parse_args()
    print("Millions of evaluations a second.\n")
    print_head(["algorithm", "function"], ["d", "population", "evosax", "SwarmScope", "ratio"])
    ratios = []
    functions = ("rastrigin", 10), ("rosenbrock", 50)
    for (kind, peer), (name, dim), size in itertools.product(PAIRS, functions, (300, 20_000)):
        theirs = their_rate(peer, name, dim, size, options.seconds)
        ours = our_rate(kind(particles=size), name, dim, options.seconds)
        ratios.append(ours / theirs)
        figures = map(figure, (theirs / 1e6, ours / 1e6, ratios[-1]))
        print_row([kind.title, name, dim, f"{size:,}", *figures])
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {figure(mean)}×, least {figure(min(ratios))}×.")
    return int(mean < TARGET or min(ratios) < LEAST)


if __name__ == "__main__":
    sys.exit(main())
