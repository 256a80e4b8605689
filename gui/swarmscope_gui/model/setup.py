"""Everything that decides a race. A set-up never changes: each edit makes a new one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

import swarmscope as ss
from swarmscope.figures import MAX_LANES
from swarmscope.problems import CATALOGUE
from swarmscope_gui.model.draft import Draft
from swarmscope_gui.model.lanes import as_raced, refusal, usual_lanes

Start = ss.Normal | np.ndarray | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Setup:
    draft: Draft
    problem: ss.Problem
    """What `draft` makes."""
    lanes: tuple[ss.Algorithm, ...]
    start: Start = None
    seed: int | None = None
    backend: str | ss.Device = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if not 1 <= len(self.lanes) <= MAX_LANES:
            raise ss.SwarmscopeError(
                f"The window shows 1 to {MAX_LANES} lanes, not {len(self.lanes)}. "
                "For more, use swarmscope run."
            )

    @classmethod
    def opening(
        cls,
        problem: ss.Problem | None = None,
        algorithms: Sequence[ss.Algorithm] = (),
        *,
        start: Any = None,
        seed: int | None = None,
        backend: str | ss.Device = "auto",
        precision: str = "auto",
    ) -> "Setup":
        """The set-up at launch. What is left out comes from the two-wells example."""
        if problem is None:
            problem = CATALOGUE["two_wells"]()
            start = ss.Normal(0, 1) if start is None else start
            seed = 0 if seed is None else seed
        return cls(
            draft=Draft.of(problem),
            problem=problem,
            lanes=tuple(algorithms) or usual_lanes(problem),
            start=_as_start(problem.start if start is None else start),
            seed=seed,
            backend=backend,
            precision=precision,
        )

    @cached_property
    def refusals(self) -> tuple[str | None, ...]:
        """For each lane, why it sits out, if it does."""
        return tuple(refusal(type(lane), self.problem) for lane in self.lanes)

    @cached_property
    def racing(self) -> tuple[ss.Algorithm, ...]:
        """The lanes that suit the problem. Frames, colours and plots go by these."""
        pairs = zip(self.lanes, self.refusals, strict=True)
        return tuple(as_raced(lane, self.problem.family) for lane, why in pairs if not why)

    def place(self, index: int) -> int | None:
        """Where a lane is among those that race."""
        return None if self.refusals[index] else self.refusals[:index].count(None)

    def with_problem(self, problem: ss.Problem) -> "Setup":
        """The same lanes on another problem, from that problem's own start."""
        start = _as_start(problem.start)
        return replace(self, draft=Draft.of(problem), problem=problem, start=start)

    def with_function(self, **changes: Any) -> "Setup":
        """Change fields of the draft."""
        draft = replace(self.draft, **changes)
        problem = draft.problem()
        start = self.start if problem.dim == self.problem.dim else _resized(self.start, problem.dim)
        return replace(self, draft=draft, problem=problem, start=start)

    def with_param(self, name: str, value: float) -> "Setup":
        draft = replace(self.draft, params={**self.draft.params, name: value})
        return replace(self, draft=draft, problem=self.problem.with_params(**{name: value}))

    def with_start(self, start: Start) -> "Setup":
        """One number stands for the same number in every coordinate."""
        dim = self.problem.dim
        if isinstance(start, np.ndarray) and start.size == 1:
            start = np.resize(start, dim)
        for part in (start.mean, start.std) if isinstance(start, ss.Normal) else (start,):
            if part is not None and np.size(part) > 1 and np.shape(part)[-1] != dim:
                raise ss.SwarmscopeError(
                    f"The start has {np.shape(part)[-1]} coordinates and the function has {dim}. "
                    "Give one number, or one for each variable."
                )
        return replace(self, start=start)

    def with_lane(self, algorithm: ss.Algorithm, index: int) -> "Setup":
        return replace(self, lanes=(*self.lanes[:index], algorithm, *self.lanes[index:]))

    def new_lane(self, kind: type[ss.Algorithm], *, linked: bool) -> ss.Algorithm:
        """If `linked`, with all the settings that it can share.

        Among reals it takes the last lane's particles in any case, for a fair race. Discrete
        searches are compared by evaluations, and each wants a swarm of its own size.
        """
        names = set(kind.settings() if linked else () if self.problem.space else ["particles"])
        shared = {
            n: getattr(lane, n) for lane in self.lanes for n in names & lane.settings().keys()
        }
        return kind(**shared)

    def without_lane(self, index: int) -> "Setup":
        return replace(self, lanes=self.lanes[:index] + self.lanes[index + 1 :])

    def with_setting(
        self, index: int, name: str, value: float | str | None, *, linked: bool
    ) -> "Setup":
        """None is the default. `linked` also sets it in every other lane that has the setting."""
        lanes = list(self.lanes)
        for k, lane in enumerate(lanes):
            if k == index or (linked and name in lane.settings()):
                change: dict[str, Any] = {name: lane.settings()[name].default}
                lanes[k] = replace(lane, **(change if value is None else {name: value}))
        return replace(self, lanes=tuple(lanes))

    def same_ground(self, other: "Setup") -> bool:
        """Whether the function, its bounds and the start are the same, parameters apart."""
        return (
            replace(self.draft, params={}) == replace(other.draft, params={})
            and self.start is other.start
        )

    def continues(self, other: "Setup") -> bool:
        """Whether a race begun as `other` can become this one without starting again."""
        return (
            self.same_ground(other)
            and (self.seed, self.backend, self.precision)
            == (other.seed, other.backend, other.precision)
            and list(map(_fixed_part, self.racing)) == list(map(_fixed_part, other.racing))
        )


def _fixed_part(algorithm: ss.Algorithm) -> tuple[object, ...]:
    fixed = [name for name, setting in algorithm.settings().items() if not setting.live]
    return (type(algorithm), *(getattr(algorithm, name) for name in fixed))


def _as_start(start: Any) -> Start:
    return (
        start if start is None or isinstance(start, ss.Normal) else np.array(start, float, ndmin=1)
    )


def _resized(start: Start, dim: int) -> Start:
    """The start carried into another dimension, by repeating or dropping coordinates."""
    if isinstance(start, ss.Normal):
        mean, std = (x if np.size(x) == 1 else np.resize(x, dim) for x in (start.mean, start.std))
        return ss.Normal(mean, std)
    return np.resize(start, dim) if start is not None and start.ndim == 1 else None
