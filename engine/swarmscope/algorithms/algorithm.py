"""What every algorithm has: settings, defaults, and one particle's step."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import Any, ClassVar, Self

import numpy as np

from swarmscope.algorithms.objective import Objective, Particle
from swarmscope.algorithms.settings import Setting, setting
from swarmscope.errors import SwarmscopeError
from swarmscope.graph.random import Random
from swarmscope.problems.scale import Scale


@dataclass(frozen=True)
class Census:
    """The swarm as host code sees it between two stages."""

    read: Callable[[str], np.ndarray]
    """Every particle's `value`, or one of the numbers in its memory."""
    sample: Callable[[], np.ndarray]
    """The positions of the first few particles."""
    rng: np.random.Generator
    step: int


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    """A setting that is left out is chosen from the problem's scale."""

    title: ClassVar[str]
    needs_gradient: ClassVar[bool] = False
    independent: ClassVar[bool] = True
    """Whether particles never see each other."""
    samples: ClassVar[bool] = False
    """Whether it targets a density. If not, its answer is a point, to be found in float64."""
    selective: ClassVar[bool] = True
    """Whether it can reject a move, so that the share accepted means something."""
    inertial: ClassVar[bool] = False
    """Whether `step_size` is the time step of a particle with mass."""
    greedy: ClassVar[bool] = False
    """Whether a particle takes every better point and no worse one, and so is its own best."""

    particles: Any = setting(
        kind=int, at_least=1, span=(1, 10_000_000), live=False, help="The size of the swarm."
    )

    def __new__(cls, /, *args: Any, **given: Any) -> Self:
        if args:
            raise SwarmscopeError(f"Name each setting, as in {cls.__name__}(particles=1000).")
        for name in given.keys() - cls.settings().keys():
            close = get_close_matches(name, cls.settings(), 1)
            advice = f"Did you mean {close[0]}?" if close else f"Use {', '.join(cls.settings())}."
            raise SwarmscopeError(f"{cls.__name__} has no setting {name}. {advice}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, declared in self.settings().items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return {field.name: field.metadata[Setting] for field in fields(cls)}

    @property
    def label(self) -> str:
        """The title, and the settings that differ from their defaults."""
        given = [
            f"{name.replace('_', ' ')} {getattr(self, name):{'s' if declared.choices else 'g'}}"
            for name, declared in self.settings().items()
            if name != "particles" and getattr(self, name) != declared.default
        ]
        return ", ".join([self.title, *given])

    @property
    def fixed_step(self) -> float | None:
        """The size of a gradient step that is taken unchecked, and so can be unstable."""
        return None

    @property
    def stride(self) -> float | None:
        """How far a sampler's noise moves a particle, if its settings say."""
        return None

    @property
    def shape(self) -> Any:
        """What the settings decide about the kernel itself. Other settings are its arguments."""
        return None

    def memory(self, first: Particle) -> dict[str, Any]:
        """What a particle remembers between steps, as it is at the start."""
        return {}

    @abstractmethod
    def step(self, here: Particle, f: Objective, rng: Random) -> Particle:
        """One particle's step, traced once."""

    def evaluations(self, steps: int) -> int:
        """How often a particle evaluates `f` in its first steps."""
        return steps

    @property
    def evaluations_per_step(self) -> float:
        """The mean, over enough steps to cover any cycle of path lengths."""
        return self.evaluations(64) / 64

    def shared(self, scale: Scale, mean: np.ndarray, std: np.ndarray) -> dict[str, Any]:
        """What the whole swarm remembers, given the start's law. A flat law has an infinite std."""
        return {}

    def stage_steps(self, shared: dict[str, Any]) -> int | None:
        """The steps between calls of `regroup`, while it needs any."""
        return None

    def regroup(self, shared: dict[str, Any], census: Census) -> np.ndarray | None:
        """Update `shared` on the host, and say which particle each one now copies, if any do."""
        return None

    @abstractmethod
    def fitted(self, scale: Scale, steps: int | None) -> Self:
        """With every setting filled in, for a run of that many steps or an endless one."""

    def temperature_at(self, step: Any) -> Any:
        """The temperature of the target that KL and TV compare with."""
        return 1.0

    def suited_particles(self, dim: int, evaluations: float) -> int:
        """A swarm that can take enough steps within so many evaluations."""
        most = min(10_000, max(200_000 // dim, 100)) if self.samples else min(1000, 100_000 // dim)
        return max(int(min(most, evaluations / (500 * math.sqrt(dim)))), 1)

    def _filled(self, **defaults: Any) -> Self:
        """Defaults that take probing are given as functions, and called only if needed."""
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(self, **{name: v() if callable(v) else v for name, v in unset.items()})
