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
PAIRS = {"ga": evosax.SimpleGA, "pso": evosax.PSO, "de": evosax.DifferentialEvolution}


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


def our_rate(algorithm: ss.Algorithm, name: str, dim: int, seconds: float, backend: str) -> float:
    """Of a whole `ss.run` call."""
    run = functools.partial(ss.run, CATALOGUE[name](dim), algorithm, seed=0, precision="float32")
    # The first trial may be slowed by whatever the peer left to clear up.
    steps = max(run(max_seconds=seconds, backend=backend).steps for _ in range(2))
    spent, result = fastest(lambda: run(steps=steps, backend=backend), 2)
    return result.evaluations / spent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.4, help="the length of each run")
    parser.add_argument("--sizes", nargs="+", type=int, default=[300, 20_000])
    parser.add_argument("--algorithms", nargs="+", choices=PAIRS, default=list(PAIRS))
    options = parser.parse_args()
    backend = "opencl" if peers.has_gpu() else "numba"
    print(f"Millions of evaluations a second, on {jax.devices()[0].device_kind}.\n")
    print_head(["algorithm", "function"], ["d", "population", "evosax", "SwarmScope", "ratio"])
    ratios = []
    functions = ("rastrigin", 10), ("rosenbrock", 50)
    for key, (name, dim), size in itertools.product(options.algorithms, functions, options.sizes):
        kind, peer = ss.ALGORITHMS[key], PAIRS[key]
        theirs = their_rate(peer, name, dim, size, options.seconds)
        ours = our_rate(kind(particles=size), name, dim, options.seconds, backend)
        ratios.append(ours / theirs)
        figures = map(figure, (theirs / 1e6, ours / 1e6, ratios[-1]))
        print_row([kind.title, name, dim, f"{size:,}", *figures])
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {figure(mean)}×, least {figure(min(ratios))}×.")
    return int(mean < TARGET or min(ratios) < LEAST)


if __name__ == "__main__":
    sys.exit(main())
