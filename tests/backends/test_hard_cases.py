"""Work that strains the graph: gathers, updates in place, long loops, long sums and callbacks."""

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.backends.devices import open_backend
from swarmscope.backends.swarm import Swarm
from swarmscope.graph import node as nodes
from swarmscope.graph.gradient import gradient
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.loops import loop
from swarmscope.graph.node import INT
from swarmscope.graph.tracer import Tracer, lift

RNG = np.random.default_rng


def repeat(count, state, advance, running=None):
    """`loop`, on tracers."""
    results = loop(
        count,
        [lift(each).node for each in state],
        lambda k, now: [lift(each).node for each in advance(Tracer(k), *map(Tracer, now))],
        running and (lambda now: running(*map(Tracer, now)).node),
    )
    return [Tracer(result) for result in results]


def test_sampling_a_dependency_tree(backend, launch):
    n = 30
    order, chances, draws = RNG(0).permutation(n), RNG(1).random(2 * n), RNG(2).random((50, n))
    parents = np.array([order[RNG(k).integers(max(k, 1))] for k in range(n)])
    uniform = nodes.field("uniform", length=n)

    def draw(k, bits):
        chance = lift(chances)[2 * k + bits[lift(parents, INT)[k]]]
        bits[lift(order, INT)[k]] = (Tracer(uniform)[k] < chance).to(INT)
        return [bits]

    [bits] = repeat(n, [lift(np.zeros(n, int), INT)], draw)
    expected = np.zeros((50, n), int)
    for k in range(n):
        expected[:, order[k]] = draws[:, k] < chances[2 * k + expected[:, parents[k]]]
    assert (launch(backend, [bits.node], {uniform: draws})[0] == expected).all()


def test_a_two_opt_move_reverses_in_place_and_stops_early(backend):
    n, particles = 40, 45
    tours = np.array([RNG(k).permutation(n) for k in range(particles)])
    cuts = np.sort(RNG(0).integers(n, size=(particles, 2)))
    tour, ends = nodes.field("tour", INT, n), nodes.field("ends", INT, 2)

    def swap(k, cities, i, j):
        cities[i], cities[j] = cities[j], cities[i]
        return cities, i + 1, j - 1

    by_swaps = repeat(10**9, [Tracer(tour), *Tracer(ends)], swap, lambda _, i, j: i < j)[0]
    (i, j), at = Tracer(ends), Tracer(nodes.iota(n))
    by_gather = Tracer(tour)[np.where((at >= i) & (at <= j), i + j - at, at)]

    swarm = Swarm(open_backend(backend, np.float32), particles)
    swarm.write(tour, tours)
    swarm.write(ends, cuts)
    swarm.run(Kernel.of({tour: by_swaps.node}))
    for row, found, (a, b) in zip(tours, swarm.read(tour), cuts, strict=True):
        assert found.tolist() == [*row[:a], *row[a : b + 1][::-1], *row[b + 1 :]]
    swarm.run(Kernel.of({tour: by_gather.node}))
    assert (swarm.read(tour) == tours).all()


def test_a_rollout_of_200_steps_and_its_gradient(backend, launch, differences):
    horizon, controls = 200, RNG(0).normal(size=(3, 200))

    def pendulum(state, cost, push):
        angle, speed = state[0], state[1]
        moved = [angle + 0.05 * speed, speed + 0.05 * (push - np.sin(angle))]
        return moved, cost + 0.05 * (1 + np.cos(angle) + 0.1 * push**2)

    def plain(rows):
        state, cost = [np.full(len(rows), 0.1), 0.0], 0.0
        for push in rows.T:
            state, cost = pendulum(state, cost, push)
        return cost + state[1] ** 2

    u = nodes.field("u", length=horizon)
    state, cost = repeat(horizon, [[0.1, 0.0], 0.0], lambda k, s, c: pendulum(s, c, Tracer(u)[k]))
    total = (cost + state[1] ** 2).node
    values, slopes = launch(backend, [total, gradient(total, u)], {u: controls})
    np.testing.assert_allclose(values, plain(controls), rtol=1e-12)
    np.testing.assert_allclose(slopes, differences(plain, controls), atol=1e-7)


@pytest.mark.parametrize("rows", [100_000])
def test_a_sum_over_data_rows(backend, launch, differences, rows):
    t, points = np.linspace(0, 5, rows), RNG(0).uniform(0.5, 2, (3, 3))
    data = np.exp(-t) * np.sin(2 * t) + RNG(1).normal(0, 0.1, rows)

    def loss(p):
        return np.sqrt(np.mean((p[0] * np.exp(-p[1] * t) * np.sin(p[2] * t) - data) ** 2))

    def plain(points):
        return np.array([loss(p) for p in points])

    x = nodes.field("x", length=3)
    value = loss(Tracer(x)).node
    values, slopes = launch(backend, [value, gradient(value, x)], {x: points})
    np.testing.assert_allclose(values, plain(points), rtol=1e-10)
    np.testing.assert_allclose(slopes, differences(plain, points), atol=1e-7)


def test_a_black_box_inside_a_loop_is_called_only_where_wanted(launch):
    x, starts, calls = nodes.field("x", length=2), RNG(0).uniform(1, 100, (35, 2)), []

    def black_box(points):
        calls.append(len(points))
        return points.sum(axis=1)

    def halve(k, point, value):
        return point / 2, Tracer(nodes.call((point / 2).node, (value > 1).node))

    _, value = repeat(50, [Tracer(x), np.inf], halve, lambda _, value: value > 1)
    [found] = launch(ss.devices()[0], [value.node], {x: starts}, black_box=black_box)
    halvings = np.ceil(np.log2(starts.sum(axis=1)))
    np.testing.assert_allclose(found, starts.sum(axis=1) / 2**halvings)
    assert sum(calls) == halvings.sum()
