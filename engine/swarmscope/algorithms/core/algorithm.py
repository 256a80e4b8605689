"""What every algorithm has: settings, defaults, and one particle's step."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from swarmscope.algorithms.core.census import Census
from swarmscope.algorithms.core.objective import Objective, Particle
from swarmscope.algorithms.core.registry import AlgorithmRegistry
from swarmscope.algorithms.core.rule import Rule
from swarmscope.algorithms.core.settings import HasSettings, described, given_settings, setting
from swarmscope.errors import SwarmscopeError
from swarmscope.graph.random import Random
from swarmscope.problems.guide import Guide
from swarmscope.problems.instance import Instance
from swarmscope.problems.problem import Problem
from swarmscope.problems.scale import Scale

DISCRETE = ("bits", "integers", "permutations")
EVERY_FAMILY = ("reals", *DISCRETE)
NO_VOLUME = (
    "An equality constraint leaves no volume to sample. Solve it for one variable, or widen it "
    "into two inequalities."
)


class FixedStep(NamedTuple):
    """A step along the gradient that is taken with no test, and so can be unstable."""

    size: float
    inertial: bool = False
    """Whether `size` is the time step of a particle with mass."""

    @property
    def gradient_step(self) -> float:
        """The size of the plain gradient step that is as stable."""
        return self.size * self.size / 2 if self.inertial else self.size


@dataclass(frozen=True, kw_only=True)
class Algorithm(HasSettings, ABC):
    """The base class of all algorithms: a frozen dataclass of settings, with one particle's step.

    A subclass declares its settings with `setting`, and defines `step`. If any has no default, it
    also defines `fitted`. It describes itself to runs by overriding the class attributes below.

    Parameters
    ----------
    particles : int, optional
        The size of the swarm. By default it is chosen from the problem and the budget.

    Attributes
    ----------
    title : str
        Its name in menus and legends.
    short_name : str
        Its key in `ALGORITHMS`, on the command line and in files. Setting one registers the class.
    families : tuple of str
        The values of `Problem.family` that it can search.
    needs_gradient : bool
        Whether `step` reads `Particle.gradient`.
    steps_in_widths : bool
        True if it scales the gradient by the variables' ranges, and False if it takes it as it is.
    needs_float64 : bool
        Whether it cannot run in float32.
    independent : bool
        True if particles never read each other.
    samples : bool
        True if it samples a density, and False if it seeks one best point.
    mixes : bool
        False if a sampler's particles come to rest, so that its verdict does not use R-hat.
    has_accept_test : bool
        Whether it can reject a move, so that it has an acceptance rate.
    greedy : bool
        True if a particle takes every better point and no worse one, so that its best point needs
        no storage of its own.
    uses_neighbours : bool
        Whether `step` calls `Objective.neighbour` on discrete points.
    neighbours_only : bool
        True if a discrete point only moves to a neighbour or restarts, and so can change in place.
    resamples : bool
        Whether `regroup` makes particles copy each other.
    begins_again : bool
        True if it must restart when the objective changes.
    first_evaluations : int
        How many evaluations a particle makes in `begin`.
    """

    title: ClassVar[str]
    short_name: ClassVar[str]
    families: ClassVar[tuple[str, ...]] = ("reals",)
    needs_gradient: ClassVar[bool] = False
    steps_in_widths: ClassVar[bool] = False
    needs_float64: ClassVar[bool] = False
    independent: ClassVar[bool] = True
    samples: ClassVar[bool] = False
    mixes: ClassVar[bool] = True
    has_accept_test: ClassVar[bool] = True
    greedy: ClassVar[bool] = False
    uses_neighbours: ClassVar[bool] = False
    neighbours_only: ClassVar[bool] = False
    resamples: ClassVar[bool] = False
    begins_again: ClassVar[bool] = False
    first_evaluations: ClassVar[int] = 1

    particles: int | None = setting(
        kind=int, at_least=1, span=(1, 10_000_000), live=False, help="The size of the swarm."
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # These describe one `step`, so a class that replaces it does not inherit them.
        for name in ("update_rule", "diffusion_step"):
            if name not in vars(next(c for c in cls.__mro__ if vars(c).keys() & {name, "step"})):
                setattr(cls, name, vars(Algorithm)[name])
        if "short_name" in vars(cls):
            ALGORITHMS.add(cls)

    @classmethod
    def refusal(cls, problem: Problem) -> str | None:
        """Say why the algorithm cannot search a problem.

        Parameters
        ----------
        problem : Problem
            The problem in question. Its function is not called.

        Returns
        -------
        str or None
            A message for the user, or None if it can.
        """
        if problem.family in cls.families:
            return NO_VOLUME if cls.samples and problem.has_equality else None
        wanted = "discrete spaces" if cls.families == DISCRETE else " and ".join(cls.families)
        return (
            f"{cls.title} works on {wanted}, and this problem is over {problem.family}. "
            "Use one such as SimulatedAnnealing."
        )

    def check(self, problem: Problem) -> None:
        """Raise `SwarmscopeError` if the algorithm or a setting does not suit the problem."""
        if refusal := self.refusal(problem):
            raise SwarmscopeError(refusal)
        for name, declared in self.settings(problem.family).items():
            declared.checked(f"On {problem.family}, {name}", getattr(self, name))

    @property
    def label(self) -> str:
        """The title, and the settings that differ from their defaults."""
        return self.label_without("particles")

    def label_without(self, *names: str) -> str:
        """The title, and the settings other than `names` that differ from their defaults."""
        given = [described(n, value) for n, value in given_settings(self).items() if n not in names]
        return ", ".join([self.title, *given])

    @property
    def fixed_step(self) -> FixedStep | None:
        """The algorithm's gradient step, if that is neither tested nor adapted.

        Runs warn if it is unstable.
        """
        return None

    @property
    def proposal_scale(self) -> float | None:
        """The standard deviation of a sampler's proposals, if its settings determine that."""
        return None

    @property
    def diffusion_step(self) -> float | None:
        """The time that one step takes in the Langevin diffusion, if all particles share one."""
        return None

    @property
    def samples_from(self) -> int | None:
        """The step from which the swarm is meant to be a sample, and so gets a verdict; or None."""
        return 0 if self.samples else None

    @property
    def can_escape(self) -> bool:
        """Whether a swarm that has collapsed onto one point can still leave it."""
        return True

    @property
    def shape(self) -> Any:
        """A hashable summary of the settings that change the kernel's code.

        Each value compiles a kernel of its own, and `step` may branch on it with a plain `if`.
        """
        return None

    def memory(self, first: Particle) -> dict[str, Any]:
        """Give the state that each particle carries from step to step.

        Parameters
        ----------
        first : Particle
            The traced particle at its start, already evaluated.

        Returns
        -------
        dict
            The first value of each number or vector, by name. `step` reads them in `here.memory`,
            and changes them with `Particle.remember`.
        """
        return {}

    def begin(self, x: Any, f: Objective) -> Particle:
        """Evaluate the traced starting point `x`, and give the particle its `memory`."""
        first = f.at(x)
        return first.remember(**self.memory(first))

    @abstractmethod
    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        """Move one particle by one step, towards lower values of `f`.

        It is called on traced arrays and compiled, so it must use `np.where` in place of `if`.

        Parameters
        ----------
        here : Particle
            The particle before the step.
        f : Objective
            Evaluates points, applies the bounds, and reads other particles.
        rng : Random
            The particle's random numbers for this step.

        Returns
        -------
        Particle
            The particle after the step, usually from `f.move`.
        """

    def update_rule(self, family: str) -> Rule | None:
        """Give the formulas that the window shows step by step. They ignore the bounds.

        Parameters
        ----------
        family : str
            The problem's `Problem.family`.

        Returns
        -------
        Rule or None
            None shows no formulas. A subclass that replaces `step` does not inherit the rule.
        """
        return None

    def evaluations(self, steps: int) -> int:
        """Say how many evaluations a particle makes in its first steps, for planning a budget.

        Parameters
        ----------
        steps : int
            A number of steps, from the start.

        Returns
        -------
        int
            The evaluations, without those of `begin`.
        """
        return steps

    def most_evaluations(self, scale: Scale, particles: int) -> float:
        """The evaluations, over the whole swarm, after which it has finished; or inf."""
        return math.inf

    def guide(self, instance: Instance, compared: bool) -> Guide | None:
        """The problem's own start and moves, if it uses them. A study's runs are `compared`."""
        return None

    def prepare(self, scale: Scale) -> None:
        """Compile any code that `regroup` needs, before the clock starts."""

    def shared(self, scale: Scale, mean: np.ndarray, std: np.ndarray) -> dict[str, Any]:
        """Create the state that the whole swarm shares, which lives on the host.

        Parameters
        ----------
        scale : Scale
            The problem's lengths and heights.
        mean, std : numpy.ndarray
            Those of the initial distribution, for each variable. `std` is inf where that is
            uniform.

        Returns
        -------
        dict
            The state, which `stage_steps`, `regroup` and `published` receive.
        """
        return {}

    def stage_steps(self, shared: dict[str, Any]) -> int | None:
        """Say how many steps the particles take between calls of `regroup`.

        Parameters
        ----------
        shared : dict
            The swarm's state, from `shared`.

        Returns
        -------
        int or None
            None if it needs no further call. Otherwise a call comes whenever `Census.elapsed` is a
            multiple of this, and so before the first step.
        """
        return None

    def regroup(self, shared: dict[str, Any], census: Census) -> np.ndarray | None:
        """Work on the whole swarm between two stages, on the host, with ordinary NumPy.

        Parameters
        ----------
        shared : dict
            The swarm's state, to be changed in place.
        census : Census
            Reads the particles, and offers arrays to the next steps.

        Returns
        -------
        numpy.ndarray or None
            If the class sets `resamples`, the index of the particle that each one is to copy. None
            leaves them where they are.
        """
        return None

    def warm_up_end(self, shared: dict[str, Any]) -> int | None:
        """The step at which it stopped adapting to the problem, or None if it has not yet."""
        return 0

    def published(self, shared: dict[str, Any], census: Census) -> dict[str, Any]:
        """The parts of its state that go into `Frame.published`, for plots to draw."""
        return {}

    def notes(self, census: Census) -> Iterator[str]:
        """Sentences about the run so far, which are added to a frame's notes."""
        return iter(())

    def fitted(self, scale: Scale, steps: int | None) -> Self:
        """Choose a value for each setting that was left out.

        Parameters
        ----------
        scale : Scale
            The problem's lengths and heights.
        steps : int or None
            The length of the run, or None if it has no end.

        Returns
        -------
        Algorithm
            A copy with the settings filled in, usually from `filled`.
        """
        if unset := self.unset - {"particles"}:
            raise SwarmscopeError(
                f"{type(self).__name__}'s {min(unset)} has no value. Give one, or define fitted."
            )
        return self

    def temperature_at(self, step: Any) -> Any:
        """Give T in the target exp(−f/T), with which KL and TV compare the swarm.

        Parameters
        ----------
        step : int or traced number
            The step, for an algorithm whose temperature changes.

        Returns
        -------
        float or traced number
            The temperature at that step.
        """
        return 1.0

    def default_steps(self, scale: Scale) -> int:
        """The number of steps in a run that is given no limit."""
        return 1000

    def step_cap(self, scale: Scale) -> int | None:
        """The most steps of a run with no limit, if that is to end once it has converged."""
        return None

    def default_particles(self, scale: Scale, evaluations: float) -> int:
        """The swarm size to use if none is given, for a budget of so many evaluations."""
        dim = scale.dim
        most = min(10_000, max(200_000 // dim, 100)) if self.samples else min(1000, 100_000 // dim)
        return max(int(min(most, evaluations / (500 * math.sqrt(dim)))), 1)


ALGORITHMS = AlgorithmRegistry[type[Algorithm]]("swarmscope.algorithms")
