"""The lessons on discrete search. tests/lessons/test_course.py checks their texts."""

from typing import Any

import numpy as np

from swarmscope.algorithms import MIMIC, GeneticAlgorithm, HillClimbing, SimulatedAnnealing
from swarmscope.lessons.lesson import Lesson
from swarmscope.problems import GENERATORS, Bits, Optimum, Problem


def _on(name: str, size: int) -> dict[str, Any]:
    return {"problem": GENERATORS[name](size, 0), "generated": (name, size, 0)}


def _contest(evaluations: int, scene: str) -> dict[str, Any]:
    budget = {"evaluations": evaluations, "steps": evaluations}
    return budget | {"seeds": 30, "pace": 15, "scenes": (scene,) * 4}


def _annealing(particles: int, first: float, last: float, steps: int) -> SimulatedAnnealing:
    return SimulatedAnnealing(
        particles=particles, initial_temperature=first, final_temperature=last, cooling_steps=steps
    )


_RESTARTS = Lesson(
    number=10,
    title="A hill climber, stuck and rescued",
    text="Both climbers begin with the eight queens in one row, and take any move of one queen "
    "that leaves fewer attacks. The first gets stuck with 2 attacks left: none of its 56 moves "
    "helps. The second begins again from a random board each time it is stuck. Only about 13% of "
    "such climbs succeed, but they are cheap, and within 1,000 steps it has solved the puzzle.",
    exercise="Turn on the first lane's restarts. It then finds a board with no attack too.",
    **_on("queens", 8),
    algorithms=(HillClimbing(particles=1, restarts=False), HillClimbing(particles=1)),
    start=(0,) * 8,
    seed=4,
    steps=1000,
    pace=100,
    scenes=("board", "board"),
)

_CROSSOVER = Lesson(
    number=11,
    title="Crossover joins two halves",
    text="The aim is eight ones, and there is no mutation. Half of the strings begin as 11110000 "
    "and half as 00001111, so each has half of the answer. A child takes its mother's bits up to "
    "a random cut, and its father's after it. In the first family the cut falls after position 4, "
    "which gives 11111111. Selection does the rest: by step 6, every string is 11111111.",
    exercise="Choose uniform crossover. A first child is then perfect 1 time in 512, not 1 time "
    "in 28.",
    **_on("one_max", 8),
    algorithms=(GeneticAlgorithm(particles=16, crossover="one-point", mutation_rate=0, elitism=0),),
    start=np.tile([[1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1]], (8, 1)),
    seed=22,
    steps=6,
    pace=0.5,
    earlier=(1, 3),
    scenes=("families",),
    more_scenes=("population",),
)

_LEVEL_SETS = Lesson(
    number=12,
    title="MIMIC's level sets",
    text="The value is the number of neighbouring bits that differ. MIMIC keeps the best 200 "
    "strings, and the worst of those sets the threshold. It fits a tree to them and samples it, "
    "so the new strings gather around that level and above. The threshold rises at every step, to "
    "over 20 at step 4. By then the tree links each bit to its neighbour: MIMIC has found the "
    "function's structure from its values alone.",
    exercise="Set keep to 0.01 and press Reset. Ten strings are too few, and most of the links "
    "are wrong.",
    **_on("flip_flop", 24),
    algorithms=(MIMIC(particles=1000, keep=0.2),),
    steps=4,
    evaluations=5000,
    pace=0.5,
    earlier=(1, 2),
    scenes=("values",),
    more_scenes=("tree",),
)

# Each lane below has the best of the settings that docs/lessons.md lists, on other seeds.
_FOR_ANNEALING = Lesson(
    number=13,
    title="A problem that favours annealing",
    text="Each lane has 20,000 evaluations to give 100 vertices three colours. Over 30 seeds, "
    "annealing leaves about 0.5 clashes on average, the genetic algorithm and MIMIC 3 to 4, and "
    "hill climbing 5. Many moves leave the count as it is. Annealing takes them and wanders to a "
    "way down, where the hill climber gives up and restarts.",
    exercise="Set annealing's initial temperature to 0.027 and press Reset. Level moves alone do "
    "as well.",
    **_on("coloring", 100),
    **_contest(20_000, "graph"),
    algorithms=(
        HillClimbing(particles=1),
        _annealing(4, 0.91, 0.027, 5000),
        GeneticAlgorithm(particles=50, tournament_size=4, crossover="uniform"),
        MIMIC(particles=250, keep=0.5),
    ),
)

_FOR_BREEDING = Lesson(
    number=14,
    title="A problem that favours the genetic algorithm",
    text="The string is 20 traps of four bits. A trap pays 4 for 1111, and otherwise 3 less its "
    "ones, so single flips lead towards 0000. One-point crossover passes whole traps to a child, "
    "and so collects those that were solved by luck. With 10,000 evaluations each, over 30 seeds, "
    "the genetic algorithm averages about 75 of the possible 80, annealing 71, MIMIC 70 and hill "
    "climbing 68.",
    exercise="Choose uniform crossover and press Reset. It breaks traps up, and loses the lead.",
    problem=Problem(
        "sum(3 + 5*x[4k]*x[4k+1]*x[4k+2]*x[4k+3] for k in range(20)) - sum(x)",
        space=Bits(80),
        maximize=True,
        optimum=Optimum(80.0, np.ones(80, int)),
    ),
    **_contest(10_000, "population"),
    algorithms=(
        HillClimbing(particles=1, steepest=True),
        _annealing(1, 2.5, 0.51, 10_000),
        GeneticAlgorithm(particles=200, crossover="one-point"),
        MIMIC(particles=250, keep=0.5),
    ),
)

_FOR_MIMIC = Lesson(
    number=15,
    title="A problem that favours MIMIC",
    text="Four peaks pays for the longer of the leading ones and the trailing zeros, and 120 more "
    "if both exceed 12. The optimum is 227, and each lane has 20,000 evaluations. Over 30 seeds, "
    "MIMIC nearly always wins the bonus, and averages about 210. The genetic algorithm "
    "averages about 150, and annealing 130. Hill climbing grows just one of the runs, to 120.",
    exercise="Give MIMIC 50 particles. It then misses the bonus on most seeds.",
    **_on("four_peaks", 120),
    **_contest(20_000, "population"),
    algorithms=(
        HillClimbing(particles=1),
        _annealing(1, 1.4, 0.042, 20_000),
        GeneticAlgorithm(particles=200, crossover="uniform"),
        MIMIC(particles=250, keep=0.5, structure="chain"),
    ),
)

DISCRETE_LESSONS = (_RESTARTS, _CROSSOVER, _LEVEL_SETS, _FOR_ANNEALING, _FOR_BREEDING, _FOR_MIMIC)
