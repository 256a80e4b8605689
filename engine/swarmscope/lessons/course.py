"""The lessons. tests/lessons/test_course.py checks what each text says of its set-up."""

from dataclasses import replace

import numpy as np

from swarmscope.algorithms import MALA, ULA, AnnealedLangevin, GradientDescent
from swarmscope.lessons.discrete_course import DISCRETE_LESSONS
from swarmscope.lessons.lesson import Lesson, Search
from swarmscope.problems import Normal, Optimum, Problem, mixture, two_wells

_CLOUD, _DOTS = 10_000, 200


def _at_origin(formula: str, bounds: tuple[float, float] | None = None) -> Problem:
    return Problem(formula, bounds, optimum=Optimum(0.0, np.zeros(1)))


def _double_wells(formula: str, dim: int) -> Problem:
    return Problem(formula, (-2, 2), dim=dim, optimum=Optimum(0.0, np.ones(dim)))


_GATHERING = Lesson(
    number=1,
    title="Samples gather at the minimum",
    text="The particles start evenly spread. Each slides downhill and is shaken by noise, so at "
    "first both wells fill. Then the shallow one drains, until the histogram matches the target "
    "exp(−f/T) and about 98% of the particles lie in the deep well. Over 80% are within 0.25 of "
    "the minimiser, x = 1. So the best of even a few samples is close to it.",
    exercise="Raise the temperature to 1. The deep well's share falls to about 71%.",
    problem=_double_wells("(x - 1)^2 * ((x + 1)^2 + (x + 2)/4)", 1),
    algorithms=(ULA(particles=_CLOUD, step_size=0.01, temperature=0.25),),
    steps=8000,
    pace=200,
    earlier=(0, 200),
)

_MOVING_OBJECTIVE = Lesson(
    number=2,
    title="The objective shifts along the diffusion",
    text="At time t the swarm has a density μ, and is an exact sample for the objective "
    "h = −T ln μ. From a standard normal start, h begins as the parabola x²/2. By t = 1 it has "
    "f's two wells, but the left one is too deep. Its depth comes right slowly, on a time scale "
    "of 21, because particles must cross the barrier. In the end h is f, up to a constant.",
    exercise="Set the temperature to 0.5 and press Reset. The time scale grows to 283.",
    problem=mixture(),
    algorithms=(ULA(particles=_CLOUD, step_size=0.01, temperature=1),),
    start=Normal(0, 1),
    steps=10_000,
    pace=50,
    earlier=(100,),
    topics=("objective",),
)

_ENVELOPES = Lesson(
    number=3,
    title="Quadratic envelopes and the particle count",
    text="This f is not convex, but it lies between the parabolas σx²/2 and Lx²/2, with σ = 2 and "
    "L = 20. They bound the chance that a sample lies within ε of the minimiser, and so the "
    "number of samples to draw. To have one within ε = 0.5 with 99% confidence, σ says that 3 "
    "are necessary and L says that 8 are sufficient. The exact count is 6.",
    exercise="Open “How many particles?” and set ε to 0.05. All three counts become 51.",
    problem=_at_origin("x^2 + sin(3x)^2"),
    algorithms=(MALA(particles=_CLOUD, step_size=0.03, temperature=1),),
    start=Normal(0, 1),
    steps=500,
    pace=30,
    topics=("envelopes", "particles"),
    question={"epsilon": 0.5, "confidence": 0.99},
)

_DESCENT = GradientDescent(particles=_DOTS, step_size=0.01)

_TWO_WELLS = Lesson(
    number=4,
    title="Two wells, the gradient field and the starts",
    text="The global minimum is f(3, 4) = 0, and there is a local one, f(2, 1) = 4. The arrows "
    "point downhill. From around the origin, where the particles start, they lead into the "
    "local well. Gradient descent can only follow them, so all 200 particles end there.",
    exercise="Move the start's mean to 3, 4. Most of the particles then reach the global minimum.",
    problem=two_wells(),
    algorithms=(_DESCENT,),
    start=Normal(0, 1),
    steps=2000,
    pace=40,
    earlier=(0,),
    overlays=("gradient", "starts"),
)

_FINAL_POSITIONS = Lesson(
    number=5,
    title="Where gradient descent and ULA end",
    text="Both lanes have the same starts and the same step size, and ULA adds only noise. "
    "Gradient descent collapses onto the local minimum, and its best value stays at 4. ULA's "
    "particles never settle. By step 5,000 about 60% of them are in the global well, and the "
    "best point visited, the star, is within 0.01 of the minimiser (3, 4).",
    exercise="Set ULA's temperature to 0 and press Reset. Without noise, it is gradient descent.",
    problem=two_wells(),
    algorithms=(_DESCENT, ULA(particles=_DOTS, step_size=0.01, temperature=1)),
    start=Normal(0, 1),
    steps=5000,
    pace=200,
)

_BIAS = Lesson(
    number=6,
    title="ULA's bias beside MALA",
    text="Both lanes start as exact samples of the standard normal target, and propose Langevin "
    "moves with a step size of 1. ULA takes them all and spreads to a variance of 2, so its KL "
    "stays near 0.15 for ever. MALA rejects about a fifth, which keeps it exact: its variance is "
    "1, and its KL is at the noise floor.",
    exercise="Set both step sizes to 2.5. ULA diverges, and MALA still matches the target.",
    problem=_at_origin("x^2/2"),
    algorithms=tuple(kind(particles=50_000, step_size=1, temperature=1) for kind in (ULA, MALA)),
    start=Normal(0, 1),
    steps=20,
    pace=5,
)

_KINKS = Lesson(
    number=7,
    title="A non-smooth function",
    text="Every minimum of this f is a kink, where the slope jumps and never tends to 0. With a "
    "fixed step, gradient descent hops across the nearest kink for ever, and only about 17% of "
    "its particles are at the global one. A sampler needs no smoothness. MALA's histogram takes "
    "the target's pointed shape, with over 90% in the global well.",
    exercise="Divide descent's step size by 10. Its hops shrink tenfold, and it stays trapped.",
    problem=_at_origin("abs(x) + abs(sin(3x))", (-3.7, 3.7)),
    algorithms=(
        GradientDescent(particles=_CLOUD, step_size=0.02),
        MALA(particles=_CLOUD, step_size=0.02, temperature=0.3),
    ),
    steps=5000,
    pace=100,
)

_COLD = ULA(particles=_CLOUD, step_size=0.02, temperature=0.05)

_ANNEALING = Lesson(
    number=8,
    title="Temperature and annealing",
    text="All the particles start in the shallow well, on the right. At T = 0.05 they are tightly "
    "gathered, but trapped. At T = 0.5 they cross the barrier freely, but are widely spread, and "
    "a quarter are in the shallow well at any moment. Cooling from 0.5 to 0.05 gives the best of "
    "both: after 10,000 steps, over 90% are tightly gathered in the deep well.",
    exercise="Set the cooling steps to 100 and press Reset. Most then freeze in the shallow well.",
    problem=Problem("(x^2 - 1)^2 + 0.3x"),
    algorithms=(
        _COLD,
        replace(_COLD, temperature=0.5),
        AnnealedLangevin(
            particles=_CLOUD,
            step_size=0.02,
            initial_temperature=0.5,
            final_temperature=0.05,
            cooling_steps=10_000,
        ),
    ),
    start=(1.0,),
    steps=10_000,
    pace=400,
)

_RESTARTED = GradientDescent(particles=_DOTS, step_size=0.04)
_SAMPLER = ULA(particles=_DOTS, step_size=0.04, temperature=0.25)

_DIMENSION = Lesson(
    number=9,
    title="Steps needed against dimension",
    text="With two wells in each of d coordinates, f has 2ᵈ minima. Gradient descent must start in "
    "the deep well in all of them at once, so each dimension multiplies its restarts by about "
    "1.8. ULA corrects the coordinates independently: it needs more steps for small d, and "
    "under a hundredth as many at d = 16. That is not a law: this f is separable, and T suits it.",
    exercise="The race has d = 16. Set its temperature to 0.02 and press Reset: ULA is stuck too.",
    problem=_double_wells("sum((x - 1)^2 * ((x + 1)^2 + (x + 2)/4))", 16),
    algorithms=(_RESTARTED, _SAMPLER),
    steps=2000,
    pace=100,
    searches=(
        Search(
            label="Restarted gradient descent",
            algorithm=replace(_RESTARTED, particles=300_000),
            patience=25,
        ),
        Search(label="ULA", algorithm=replace(_SAMPLER, particles=500), patience=20_000),
    ),
)

LESSONS = {
    lesson.number: lesson
    for lesson in (
        *(_GATHERING, _MOVING_OBJECTIVE, _ENVELOPES, _TWO_WELLS, _FINAL_POSITIONS),
        *(_BIAS, _KINKS, _ANNEALING, _DIMENSION, *DISCRETE_LESSONS),
    )
}
