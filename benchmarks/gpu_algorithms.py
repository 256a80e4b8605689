"""Time every algorithm on an OpenCL device beside Numba, on a large swarm."""

import statistics
import time

from tables import figure, print_head, print_row

import swarmscope as ss
from swarmscope.problems import CATALOGUE, GENERATORS

SECONDS = 0.2
"""The shortest call that is timed."""


def time_algorithms(device: ss.Device, particles: int) -> None:
    """Each is timed over a whole `run` in float32, with as many steps on both sides."""
    problems, cpu = [CATALOGUE["rastrigin"](10), GENERATORS["max_cut"](24)], ss.devices()[0]
    print(f"{particles:,} particles on {device}, beside {cpu}. Rates are millions of evaluations a")
    print("second.\n")
    print_head(["algorithm", "problem"], ["steps", "Numba", "OpenCL", "ratio"])
    ratios = []
    for name, kind in ss.ALGORITHMS.items():
        problem = next(each for each in problems if not kind.refusal(each))
        algorithm = kind(particles=particles)
        for backend in cpu, device:
            _timed(problem, algorithm, backend, 1)
        steps = 4
        while (theirs := _timed(problem, algorithm, cpu, steps))[0] < SECONDS:
            if theirs[1].stop_reason == "finished":
                break
            steps *= 4
        ours = _timed(problem, algorithm, device, steps)
        rates = [result.evaluations / seconds / 1e6 for seconds, result in (theirs, ours)]
        ratios.append(rates[1] / rates[0])
        print_row([name, problem.name, ours[1].steps, *map(figure, [*rates, ratios[-1]])])
    print(f"\nGeometric mean {figure(statistics.geometric_mean(ratios))}×.\n")


def _timed(
    problem: ss.Problem, algorithm: ss.Algorithm, device: ss.Device, steps: int
) -> tuple[float, ss.Result]:
    began = time.perf_counter()
    result = ss.run(
        problem, algorithm, steps=steps, seed=0, backend=device, precision="float32", progress=False
    )
    return time.perf_counter() - began, result
