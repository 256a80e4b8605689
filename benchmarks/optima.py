"""Default annealing on public instances with known optima, and beside dwave-samplers on a cut."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from tables import figure, print_head, print_row

import swarmscope as ss
from swarmscope import problems

OPTIMA = {
    "burma14.tsp": 3323,
    "ulysses16.tsp": 6859,
    "gr17.tsp": 2085,
    "br17.atsp": 39,
    "bays29.tsp": 2020,
    "att48.tsp": 10628,
    "berlin52.tsp": 7542,
    "kroA100.tsp": 21282,
    "pcb442.tsp": 50778,
    "gr666.tsp": 294358,
    "myciel3.col": 0,
    "myciel4.col": 0,
    "queen5_5.col": 0,
    "f1_l-d_kp_10_269": 295,
    "f2_l-d_kp_20_878": 1024,
    "f3_l-d_kp_4_20": 35,
    "f4_l-d_kp_4_11": 23,
    "f5_l-d_kp_15_375": 481.069368,
    "f6_l-d_kp_10_60": 52,
    "f7_l-d_kp_7_50": 107,
    "f9_l-d_kp_5_80": 130,
    "kplib_uncorrelated_n50_s000.kp": 20995,
    "knapPI_1_100_1000_1": 9147,
    "knapPI_3_100_1000_1": 2397,
    "knapPI_1_1000_1000_1": 54503,
    "knapPI_3_1000_1000_1": 14390,
    "G1.txt": 11624,
    "G11.txt": 564,
}
"""For the two cuts, the best known."""
COLORS = {"myciel3.col": 4, "myciel4.col": 5, "queen5_5.col": 5}
READS = 100


def print_optima(files: dict[str, Path], seconds: float, seeds: int) -> None:
    print_head(["instance"], ["n", "optimum", "seeds that reach it", "worst gap"])
    for name, path in files.items():
        problem, optimum = problems.load(path, colors=COLORS.get(name)), OPTIMA[name]
        gaps = []
        for seed in range(seeds):
            best = ss.run(
                problem, ss.SimulatedAnnealing(), max_seconds=seconds, seed=seed
            ).best_value
            gaps.append(round(problem.sign * (best - optimum), 5) / (optimum or 1) + 0.0)
        print_row([name, problem.dim, optimum, f"{gaps.count(0)} of {seeds}", f"{max(gaps):.2%}"])


def print_cut(path: Path, seeds: int) -> None:
    """Each seed's runs double in length until one reaches the cut. All of them are timed."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    problem = problems.load(path)
    graph = problem.instance
    assert isinstance(graph, problems.MaxCut)
    couplings = zip(map(tuple, graph.edges.tolist()), graph.weights, strict=True)
    model = dimod.BQM.from_ising({}, dict(couplings))
    began = time.perf_counter()
    reads = SimulatedAnnealingSampler().sample(model, num_reads=READS, seed=0)
    theirs = time.perf_counter() - began
    cuts = np.sort(graph.weights.sum() - reads.record.energy)[::-1] / 2
    goal = cuts[READS // 20 - 1]

    annealer, times = ss.SimulatedAnnealing(particles=64), []
    ss.run(problem, annealer, steps=2)
    for seed in range(seeds):
        steps, began = 128 * problem.dim, time.perf_counter()
        while ss.run(problem, annealer, steps=steps, seed=seed * 100 + steps).best_value < goal:
            steps *= 2
        times.append(time.perf_counter() - began)
    ours, hits = statistics.mean(times), (cuts >= goal).sum()
    ratios = (theirs / ours * share for share in (1, 20 / READS, 1 / hits))
    print_row([path.name, f"{goal:g}", hits, *map(figure, (1e3 * theirs, 1e3 * ours, *ratios))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="searched for the instances, by their names")
    parser.add_argument("--only", choices=["optima", "cuts"])
    parser.add_argument("--names", nargs="+", choices=OPTIMA, default=list(OPTIMA), metavar="NAME")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    files = {name: path for name in options.names for path in options.folder.rglob(name)}
    if not files:
        sys.exit(f"{options.folder} has none of the instances, such as berlin52.tsp or G1.txt.")
    if options.only != "cuts":
        print_optima(files, options.seconds, options.seeds)
    if options.only != "optima":
        print()
        times = [f"ms for {READS} reads", "SwarmScope's mean ms"]
        ratios = [f"× {READS} reads", "× 20 reads", "× one hit"]
        print_head(["graph"], ["cut", "reads that reach it", *times, *ratios])
        for name in sorted(files.keys() & {"G1.txt", "G11.txt"}):
            print_cut(files[name], 10 * options.seeds)


if __name__ == "__main__":
    main()
