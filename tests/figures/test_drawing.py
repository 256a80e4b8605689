import numpy as np
from numpy.testing import assert_array_equal

import swarmscope as ss
from swarmscope.figures.drawing import draw_progress, draw_swarms
from swarmscope.figures.drawing.style import fitted


def main_axes(figure):
    return [axes for axes in figure.axes if axes.get_label() == "main"]


def test_lanes_share_axes_that_hold_each_ones_view():
    cold, hot = (
        ss.run(ss.Problem("x^4"), ss.ULA(particles=50, temperature=each), steps=0, seed=0)
        for each in (0.1, 1e4)
    )
    assert hot.frame.view.high > cold.frame.view.high
    figure = draw_swarms([cold, hot], ["cold", "hot"])
    limits = [axes.get_xlim() for axes in main_axes(figure)]
    assert limits == [(*hot.frame.view.low, *hot.frame.view.high)] * 2
    bars = next(axes for axes in figure.axes if axes.get_label() == "x").patches[0].get_data()
    assert (bars.edges[0], bars.edges[-1]) == limits[0]
    assert_array_equal(bars.values > 0, np.histogram(cold.positions, bars.edges)[0] > 0)


def test_an_empty_panel_says_that_the_swarm_diverged(diverged, bowl):
    def said(result):
        return [text.get_text() for text in main_axes(draw_swarms([result], ["lane"]))[0].texts]

    assert said(diverged) == ["50 of 50 diverged"]
    assert said(bowl) == []


def test_a_black_boxs_particles_stand_at_their_values():
    problem = ss.Problem(lambda x: x[0] ** 3, (-1, 1), dim=1, trace=False)
    result = ss.run(problem, ss.SimulatedAnnealing(particles=9), steps=0, seed=0)
    x, heights = main_axes(draw_swarms([result], ["lane"]))[0].lines[0].get_data()
    assert_array_equal(x, result.positions[:, 0])
    np.testing.assert_allclose(heights, x**3, rtol=1e-6)


def test_an_infinite_kl_is_marked_above_every_finite_one(diverged):
    axes = draw_progress([diverged.frame], ["lane"], "kl").axes[0]
    (marks,) = (line for line in axes.lines if line.get_marker() == "^")
    kl = diverged.history.kl
    assert_array_equal(marks.get_xdata(), diverged.history.step[np.isinf(kl)])
    highest = axes.transData.transform((0, kl[np.isfinite(kl)].max()))[1]
    assert marks.get_transform().transform(marks.get_xydata())[:, 1].min() > highest + 5


def test_a_long_formula_fills_two_lines():
    first, second = fitted("Minimise " + "x+" * 200, inches=3).split("\n")
    assert first.startswith("Minimise x+x") and second.endswith("…")
    assert len(first) == len(second) < 50
