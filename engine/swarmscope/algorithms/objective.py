"""The function and its walls as a step sees them.

The contract's rules on walls, NaN, divergence and the best point live here, for all algorithms.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from swarmscope.graph import node as nodes
from swarmscope.graph.gradient import gradient
from swarmscope.graph.loops import loop, substitute
from swarmscope.graph.node import INT, REAL, SCALAR, Node
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.problems.scale import LONGEST_MOVE


@dataclass(frozen=True, eq=False)
class Particle:
    x: Any
    value: Any
    """+inf where f is not finite or x is outside the walls. NaN once the particle has diverged."""
    gradient: Any = None
    inside: Any = True
    accepted: Any = True
    """Whether the latest move was made."""
    memory: Mapping[str, Any] = field(default_factory=dict)

    @property
    def slope(self) -> Any:
        """The gradient to keep. Where f is not finite there is none to follow."""
        return None if self.gradient is None else np.where(self.value < np.inf, self.gradient, 0.0)

    def remember(self, **memory: Any) -> "Particle":
        return replace(self, memory={**self.memory, **memory})


def argument(name: str, length: int = SCALAR) -> Any:
    return Tracer(nodes.argument(name, REAL, length))


class Objective:
    def __init__(
        self, graph: Node | None, dim: int, slope: bool, walls: str, best: Particle
    ) -> None:
        """`graph` is None for a black box. `walls` is none, some or all."""
        self.dim, self._walls = dim, walls
        self._graph = [graph] if graph else []
        if graph and slope:
            self._graph.append(gradient(graph, nodes.point(dim)))
        self.particles = Tracer(nodes.PARTICLES)
        self.widths = argument("widths", dim)
        """The range of each variable."""
        self.step = argument("steps before") + Tracer(nodes.STEP)
        self.age = Tracer(nodes.STEP) - argument("last change")
        """Steps since the settings or the function last changed."""
        self._low, self._high = argument("low", dim), argument("high", dim)
        self.tick = Tracer(nodes.STEP)
        """The step as a whole number that wraps."""
        self.axes = Tracer(nodes.iota(dim))
        self.best = best
        self.events: dict[str, Any] = {}
        """What happened in this step, for the run to count."""

    def at(self, x: Any) -> Particle:
        """Evaluate a point. A black box is never called outside the walls."""
        inside = np.all((x >= self._low) & (x <= self._high))
        found = substitute(self._graph, {nodes.point(self.dim): x.node})
        traced: list[Any] = [*map(Tracer, found or [nodes.call(x.node, lift(inside).node)])]
        value, *slope = traced
        finite = np.isfinite(value)
        self._note("not finite", inside & ~finite)
        value = np.where(inside & finite, value, np.inf)
        better = value < self.best.value
        self.best = Particle(
            np.where(better, x, self.best.x), np.where(better, value, self.best.value)
        )
        return Particle(x, value, slope[0] if slope else None, inside)

    def repeat(self, times: Any, state: Sequence[Any], advance: Callable[..., Any]) -> list[Any]:
        """`state = advance(k, *state)`, so many times. `advance` may evaluate points."""

        def packed(own: Sequence[Any]) -> list[Node]:
            counted = self.events.get("not finite", lift(0, INT))
            return [lift(part).node for part in (*own, self.best.x, self.best.value, counted)]

        def unpacked(parts: Sequence[Node]) -> list[Any]:
            *own, x, value, self.events["not finite"] = map(Tracer, parts)
            self.best = Particle(x, value)
            return own

        def one_pass(k: Node, parts: Sequence[Node]) -> list[Node]:
            return packed(advance(Tracer(k), *unpacked(parts)))

        count = times if isinstance(times, int) else times.to(INT).node
        return unpacked(loop(count, packed(state), one_pass))

    def shared(self, name: str, length: int = SCALAR) -> Any:
        return argument(f"shared {name}", length)

    def move(self, here: Particle, there: Particle, where: Any = True) -> Particle:
        """Go `there` where wanted, unless f is not finite there.

        A particle that is itself where f is not finite takes any move, to find its way out.
        """
        finite = there.value < np.inf
        accepted = (finite & where) | ((here.value == np.inf) & there.inside)
        x = np.where(accepted, there.x, here.x)
        value = np.where(accepted, there.value, here.value)
        if self._walls != "all":
            near = np.all(abs(there.x) <= argument("reach", self.dim))
            diverged = ~finite & ~near & where
            x, value = np.where(diverged, np.nan, x), np.where(diverged, np.nan, value)
        slope = here.gradient
        if where is True and slope is not None:
            # The same drift would overshoot again for ever, so the next try has a quarter of it.
            self._note("overshot", ~there.inside & (here.value < np.inf))
            slope = slope * np.where(there.inside, 1.0, 0.25)
        if slope is not None:
            slope = np.where(accepted, there.slope, slope)
        return replace(here, x=x, value=value, gradient=slope, accepted=accepted)

    def ranges(self, x: Any) -> Any:
        """`widths`, grown in the open so that a search can travel far from its start."""
        if self._walls == "all":
            return self.widths
        return np.clip(abs(x), self.widths, self._high - self._low)

    def clip(self, x: Any) -> Any:
        return x if self._walls == "none" else np.clip(x, self._low, self._high)

    def reflect(self, x: Any) -> Any:
        """Bounce off a wall, once. A point that is still outside will be refused."""
        wall = self.clip(x)
        return x if wall is x else wall + (wall - x)

    def steepest(self, step_size: Any) -> Any:
        """The slopes at which a step of that size drifts as far as it should between walls."""
        return (self._high - self._low) * (LONGEST_MOVE / step_size)

    def peer(self, index: Any) -> Particle:
        """Another particle, as it was before this step."""
        dim, one, zero = (nodes.const(number, INT) for number in (self.dim, 1, 0))
        x = nodes.peer("x", REAL, dim, index.node, nodes.iota(self.dim))
        return Particle(Tracer(x), Tracer(nodes.peer("value", REAL, one, index.node, zero)))

    def _note(self, event: str, happened: Any) -> None:
        self.events[event] = happened.to(INT) + self.events.get(event, 0)
