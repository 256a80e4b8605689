"""MIMIC's distribution for reals, in which each child is a linear Gaussian function of its parent.

It is fitted in kernels. Its spread is measured from the previous mean, so that it grows while the
points travel.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from swarmscope.algorithms.core import Census, Objective
from swarmscope.algorithms.core.blas import one_blas_thread_for
from swarmscope.algorithms.core.refitting import Generation, HostStage, HostView, RefittedAlgorithm
from swarmscope.algorithms.core.tables import Table
from swarmscope.algorithms.distribution.tree_models import Tree, down_the_tree
from swarmscope.graph import node as nodes
from swarmscope.graph.loops import repeat
from swarmscope.graph.node import INT
from swarmscope.graph.random import Random
from swarmscope.graph.tracer import Tracer, lift
from swarmscope.spaces.moves import divided

MOST_PAIRED = 1024
"""With more variables, the host grows the tree, and needs no matrix of all the pairs."""
_LARGEST_SPREAD, _FARTHEST = 1e150, 1e15


def sample(f: Objective, rng: Random) -> Any:
    """Draw a traced point from the fitted distribution."""
    noise, column = rng.normal(f.dim), partial(RefittedAlgorithm.column, f=f, length=f.dim)

    def draw(k: Any, parent: Any) -> list[Any]:
        slope = column("correlations")[0, k] * f.lookup("shrinkage", 0)
        return [slope * parent + np.sqrt(np.maximum(1 - slope**2, 1e-12)) * noise[k]]

    children, parents = (column(name, dtype=INT) for name in ("children", "parents"))
    z = down_the_tree(f, draw, link=lambda k: (children[0, k], parents[0, k]))
    return f.clip(column("mean")[0] + column("spread")[0] * z)


def refit(swarm: Generation, chain: Any, smoothing: Any) -> None:
    """Trace the choice of the elite, and the fit to it."""
    n, count, first = swarm.dim, swarm.ranked, swarm.elapsed == 0
    gaussian = swarm.table(1, mean=swarm.widths, spread=swarm.widths)
    elite = _select(swarm)
    centre = np.where(first, elite["elite"], gaussian["mean"])
    unit = np.where(first, swarm.widths / 4, gaussian["spread"])
    offset = np.nan_to_num((elite.own("elite") - centre) / unit)
    offsets = elite.update(offset=np.clip(offset, -_FARTHEST, _FARTHEST)).column("offset")

    def terms(row: Any, point: Any, _: Any) -> dict[str, Any]:
        own = offsets[point, row]
        pairs = {"products": own * offsets[point]} if n <= MOST_PAIRED else {}
        return {"sums": own, "squares": own**2, **pairs}

    moments, each = swarm.totals(n, 1, terms, count), Tracer(nodes.iota(n))
    shift = moments.column("sums")[each] / count
    # There is no previous mean at first.
    drift = np.where(first, shift, 0.0)
    lengths = np.sqrt(np.maximum(moments.column("squares")[each] / count - drift**2, 0.0))
    # The old spread fades slowly when there are few points to measure the new one.
    weight = count / (2 * count + 8)
    spread = np.minimum(unit * np.sqrt(1 - weight + weight * lengths**2), _LARGEST_SPREAD)
    new = {"mean": centre + unit * shift, "spread": spread}
    new["shrinkage"] = 1 / (1 + smoothing / count / count)
    new["threshold"] = elite.column("elite value")[count - 1]
    if n > MOST_PAIRED:
        gaussian.update(**new, chain=1.0 * chain)
        tree = swarm.table(1, children=each, parents=each, correlations=swarm.widths)
        swarm.stages.append(HostStage(tree, _grown_on_host))
        return
    scales = np.where(lengths > 0, 1 / lengths, 0.0)

    def correlations(i: Any) -> Any:
        return (moments.column("products")[each, i] / count - drift[i] * drift) * scales[i] * scales

    root = swarm.rng.integer(n)
    gaussian.update(**new, **_grown(correlations, root, each, chain, repeat))


def published(census: Census) -> Tree:
    children, parents, r = (census.table(n)[0] for n in ("children", "parents", "correlations"))
    return Tree(children, parents, -np.log1p(-np.minimum(r**2, 1 - 1e-12)) / 2)


def _select(swarm: Generation) -> Table:
    """Keep the best of the particles, and of the points that were kept before, in order."""
    x, row, first = swarm.column("x", swarm.dim), swarm.worker, swarm.elapsed == 0
    elite = swarm.table(elite=swarm.widths, **{"elite value": 0.0})
    values = np.stack([swarm.read(swarm.column("value")), elite.own("elite value")])
    elite.update(candidates=values, kinds=np.where(first, lift(1, INT), 2), kept=elite.own("elite"))
    order = swarm.ranks(elite.column("candidates"), elite.column("kinds"), order=True)
    # The rows below the elite only hold some point, at no finite value.
    chosen = np.where(row < swarm.ranked, swarm.read(order.column("order")), row)
    old, source = divided(chosen, swarm.particles)
    point = np.where(old > 0, elite.column("kept")[source], x[source])
    value = np.where(row < swarm.ranked, elite.column("candidates")[source, old], np.inf)
    return elite.update(elite=np.nan_to_num(point), **{"elite value": value})


def _grown(
    correlations: Callable[[Any], Any], root: Any, each: Any, chain: Any, loop: Callable[..., Any]
) -> dict[str, Any]:
    """Grow the tree by Prim's algorithm, on traced arrays or plain ones.

    A `chain` adds the variable that its last one predicts best. `each` numbers the variables.
    """

    def add(k: Any, i: Any, known: Any, source: Any, waiting: Any, *tree: Any) -> list[Any]:
        for column, entry in zip(tree, (i, source[i], known[i]), strict=True):
            column[k] = entry
        new, waiting = correlations(i), np.where(each == i, 0.0, waiting)
        better = (abs(new) > abs(known)) | chain
        known, source = np.where(better, new, known), np.where(better, i, source)
        scores = np.where(waiting > 0, abs(known), -1.0)
        i = np.min(np.where(scores == np.max(scores), each, each.size - 1))
        return [i, known, source, waiting, *tree]

    zeros = np.zeros(each.size)
    state = [root, zeros, 0 * each + root, zeros + 1, 0 * each, 0 * each, zeros.copy()]
    tree = loop(each.size, state, add)[4:]
    return dict(zip(("children", "parents", "correlations"), tree, strict=True))


def _grown_on_host(host: HostView) -> dict[str, np.ndarray]:
    offsets = host.read("offset")[: host.ranked].astype(float)
    offsets -= 0 if host.elapsed else offsets.mean(axis=0)
    lengths = np.linalg.norm(offsets, axis=0)
    units, n = offsets / np.where(lengths > 0, lengths, 1), len(lengths)

    def loop(times: int, state: list[Any], advance: Callable[..., list[Any]]) -> list[Any]:
        for k in range(times):
            state = advance(k, *state)
        return state

    chain, root = host.read("chain")[0] > 0, host.rng.integers(n)
    with one_blas_thread_for(units.size):
        tree = _grown(lambda i: units[:, i] @ units, root, np.arange(n), chain, loop)
    return {name: column[None] for name, column in tree.items()}
