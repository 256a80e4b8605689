"""Evaluates parts of a run's next step with NumPy, for a few particles, without taking it."""

import copy
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from swarmscope.algorithms.core.objective import ERA
from swarmscope.backends.emitter import LANES
from swarmscope.graph import node as nodes
from swarmscope.graph.evaluate import Evaluator
from swarmscope.graph.loops import substitute
from swarmscope.graph.node import Node
from swarmscope.problems.scale import Scale
from swarmscope.runs.census import SwarmCensus
from swarmscope.runs.refitter import Refitter
from swarmscope.runs.stepper import Stepper


class DryRun:
    """Evaluates nodes of the step kernel for the first few particles, and changes nothing.

    Random numbers depend only on the particle and the step, so it sees those of the real step.
    """

    def __init__(self, stepper: Stepper, particles: int) -> None:
        self._stepper, self._swarm, self._count = stepper, stepper.swarm, particles
        self._real = stepper.swarm.backend.real
        self._ancestors: np.ndarray | None = None
        self._arguments = dict(stepper.swarm.arguments)
        self._lookups = {
            buffer.name: stepper.swarm.backend.read(array, 0, array.size)
            for buffer, array in stepper.swarm.lookups.items()
        }
        self._inputs: dict[Node, Any] = {
            nodes.PARTICLE: np.arange(particles),
            nodes.BLOCK: np.arange(particles) // LANES,
            nodes.PARTICLES: stepper.plan.particles,
            nodes.STEP: stepper.step % ERA,
        }

    def regroup(self) -> np.ndarray | None:
        """Run `regroup` on a copy, if it is due. Returns the points that it learnt from, if any."""
        stepper, shared = self._stepper, self._stepper.shared[0]
        refitter = stepper.refitter
        if refitter and not stepper.algorithm.resamples:
            self._lookups |= (trial := self._foreseen(refitter, {})).lookups()
            self._arguments |= stepper.swarm.arguments
            return refitter.algorithm.elite(_DryRunCensus(stepper, trial))
        stage = stepper.algorithm.stage_steps(shared)
        if not stage or stepper.elapsed % stage:
            return None
        census = _DryRunCensus(stepper)
        self._ancestors = stepper.algorithm.regroup(shared := _copied(shared), census)
        if refitter and "request" in shared:
            self._ancestors = self._foreseen(refitter, shared).read("ancestor")
        self._lookups |= census.offered
        self._arguments |= {f"size of {name}": each.size for name, each in census.offered.items()}
        self._inputs = {node: v for node, v in self._inputs.items() if node.op != "field"}
        return census.elite

    def values(self, roots: Sequence[Node]) -> list[np.ndarray]:
        """The values of nodes that are outside any loop, with a row for each particle."""
        roots = self._prepared(roots)
        return self._evaluated(roots, self._inputs)

    def passes(self, loop: Node, roots: Sequence[Node]) -> list[np.ndarray]:
        """The values of nodes inside a loop, indexed by particle and then by pass."""
        loop, *roots = self._prepared([loop, *roots])
        body, given = loop.detail, self._evaluated(loop.args, self._inputs)
        state, captured = given[: len(body.carried)], given[len(body.carried) :]
        advance = Evaluator([body.running, *roots, *body.results], self._real)
        rows: list[list[np.ndarray]] = []
        inputs = self._inputs | dict(zip(body.captured, captured, strict=True))
        for k in range(int(captured[0].min()) if body.limit else body.count):
            inputs |= {body.counter: k, **dict(zip(body.carried, state, strict=True))}
            running, *found = advance(inputs, self._count)
            if rows and not running.any():
                break
            rows.append(found[: len(roots)])
            state = found[len(roots) :]
        return [np.stack(each, axis=1) for each in zip(*rows, strict=True)]

    def _foreseen(self, refitter: Refitter, shared: dict[str, Any]) -> Refitter:
        """A copy after a refit in which the first repeat has this shared state."""
        rngs = copy.deepcopy(self._stepper.rngs)
        return refitter.foreseen(self._stepper.step % ERA, rngs, [shared, *({} for _ in rngs[1:])])

    def _evaluated(self, roots: Sequence[Node], inputs: dict[Node, Any]) -> list[np.ndarray]:
        return Evaluator(roots, self._real)(inputs, self._count)

    def _prepared(self, roots: Sequence[Node]) -> list[Node]:
        """Fetch the fields, arguments and peers that the roots read, and inline their lookups."""
        if self._lookups:
            roots = substitute(roots, {}, self._written_in)
        depths: dict[Node, int] = {}
        peers: dict[int, list[Node]] = {}
        for node in nodes.toposort(roots):
            depths[node] = max(map(depths.__getitem__, node.args), default=0) + (node.op == "peer")
            if node in self._inputs:
                continue
            if node.op == "argument":
                given = self._arguments[node.detail]
                self._inputs[node] = np.broadcast_to(given, max(node.length, 1))
            elif node.op == "field":
                self._inputs[node] = self._rows(node, np.arange(self._count))
            elif node.op == "peer":
                peers.setdefault(depths[node], []).append(node)
        # Which peer is read may depend on other peers, as in a tournament.
        for _, level in sorted(peers.items()):
            places = self._evaluated([arg for peer in level for arg in peer.args[1:]], self._inputs)
            for peer, who, index in zip(level, places[::2], places[1::2], strict=True):
                who, index = np.broadcast_arrays(*(a.reshape(len(a), -1) for a in (who, index)))
                particles, order = np.unique(who, return_inverse=True)
                field = nodes.field(peer.detail[0], peer.dtype, peer.args[0].detail)
                self._inputs[peer] = self._rows(field, particles)[order.reshape(who.shape), index]
        return list(roots)

    def _written_in(self, node: Node) -> Node:
        if node.op != "lookup":
            return node
        return nodes.take(nodes.table(self._lookups[node.detail], node.dtype), node.args[0])

    def _rows(self, field: Node, particles: np.ndarray) -> np.ndarray:
        if self._ancestors is not None and field in self._stepper.kernels.state.values():
            particles = self._ancestors[particles]
        return np.concatenate([self._swarm.read(field, int(k), 1) for k in particles])


def can_dry_run(roots: Sequence[Node], *, looped: bool = False) -> bool:
    """Whether these nodes call no black box, and read no peer from inside a loop."""
    return not any(
        node.op == "call"
        or (node.op == "peer" and looped)
        or (node.op == "loop" and not can_dry_run(node.detail.results, looped=True))
        for node in nodes.toposort(roots)
    )


class _DryRunCensus(SwarmCensus):
    """A census that keeps what `regroup` writes, and leaves the swarm and its generator alone."""

    def __init__(self, stepper: Stepper, refitter: Refitter | None = None) -> None:
        super().__init__(stepper)
        self._refitter, self.rng = refitter, copy.deepcopy(self.rng)
        self.offered: dict[str, np.ndarray] = {}
        self.elite: np.ndarray | None = None

    def offer(self, **arrays: np.ndarray) -> None:
        self.offered |= arrays

    def show_elite(self, points: Callable[[], np.ndarray]) -> None:
        self.elite = points()


def _copied(shared: dict[str, Any]) -> dict[str, Any]:
    """A deep copy of an algorithm's shared state, except for any `Scale` or module in it."""
    held = [part for each in shared.values() for part in getattr(each, "__dict__", {}).values()]
    kept = (part for part in [*shared.values(), *held] if isinstance(part, Scale | ModuleType))
    return copy.deepcopy(shared, {id(part): part for part in kept})
