"""Time TemperedSMC beside BlackJAX's adaptive tempered SMC, on the CPU."""

import argparse
import statistics
import sys
from typing import Any

import peers  # isort: skip  (it sets JAX up)

import blackjax
import jax
import jax.numpy as jnp
from jobs import START_STD, STEP_SIZES, TEMPERATURE, Job, count, fastest
from tables import figure, print_head, print_row

import swarmscope as ss
from swarmscope.problems import CATALOGUE

TARGET = 3
MOVES, EFFECTIVE_SHARE = 20, 0.5


def time_peer(job: Job) -> tuple[float, int]:
    """The seconds for the whole path from the start to the target, and its stages."""
    f, walk = peers.FUNCTIONS[job.function], blackjax.additive_step_random_walk.build_kernel()
    shift = blackjax.mcmc.random_walk.normal(job.step_size)

    def log_start(x: Any) -> Any:
        return -jnp.sum((x / START_STD) ** 2) / 2

    sampler = blackjax.adaptive_tempered_smc(
        log_start,
        lambda x: -f(x) / TEMPERATURE - log_start(x),
        lambda key, state, log_density: walk(key, state, log_density, shift),
        blackjax.additive_step_random_walk.init,
        {},
        blackjax.smc.resampling.systematic,
        EFFECTIVE_SHARE,
        num_mcmc_steps=MOVES,
    )

    @jax.jit
    def sample(key: Any) -> Any:
        def stage(carry: Any) -> Any:
            k, state = carry
            return k + 1, sampler.step(jax.random.fold_in(key, k), state)[0]

        first = sampler.init(START_STD * jax.random.normal(key, (job.particles, job.dim)))
        return jax.lax.while_loop(lambda carry: carry[1].tempering_param < 1, stage, (0, first))

    compiled = sample.lower(jax.random.key(0)).compile()
    seconds, (stages, _) = fastest(lambda: jax.block_until_ready(compiled(jax.random.key(0))), 2)
    return seconds, int(stages)


def time_swarmscope(job: Job, stages: int) -> float:
    """The whole warm `ss.run` call, with as many stages and moves, after its own first stage."""
    problem, steps = CATALOGUE[job.function](job.dim), (stages + 1) * MOVES
    sampler = ss.TemperedSMC(
        particles=job.particles,
        temperature=TEMPERATURE,
        effective_share=EFFECTIVE_SHARE,
        moves=MOVES,
        deadline=stages * MOVES,
    )
    options: dict[str, Any] = {"seed": 0, "backend": "numba", "precision": "float32"}
    start = ss.Normal(0, START_STD)
    return fastest(lambda: ss.run(problem, sampler, steps=steps, start=start, **options), 3)[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--functions", nargs="+", choices=STEP_SIZES, default=list(STEP_SIZES))
    parser.add_argument("--dims", nargs="+", type=count, default=[2, 10, 100])
    parser.add_argument("--coordinates", type=count, default=128_000)
    options = parser.parse_args()
    print(f"Peer: {peers.describe(False)}.\n")
    print_head(["function"], ["d", "stages", "peer, s", "Numba, s", "ratio"])
    ratios = []
    for function in options.functions:
        for dim in options.dims:
            job = Job("metropolis", function, dim, options.coordinates // dim, 0)
            theirs, stages = time_peer(job)
            ours = time_swarmscope(job, stages)
            ratios.append(theirs / ours)
            print_row([function, dim, stages, *map(figure, (theirs, ours, ratios[-1]))])
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {mean:.3g}×, minimum {min(ratios):.3g}×.")
    print(f"The target, a mean of {TARGET}×, is {'met' if mean >= TARGET else 'NOT met'}.")
    return 0 if mean >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
