from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pytest

import swarmscope as ss
from swarmscope.lessons import LESSONS, measure_growth

LESSON = LESSONS[9]


@pytest.fixture(scope="module")
def measured():
    return measure_growth(LESSON)


def smaller(lesson, particles):
    searches = (
        replace(each, algorithm=replace(each.algorithm, particles=particles))
        for each in lesson.searches
    )
    return replace(lesson, searches=tuple(searches))


def test_the_lessons_text_holds(measured):
    descent, ula = measured
    assert "about 1.8" in LESSON.text and "under a hundredth as many at d = 16" in LESSON.text
    slope = np.polyfit(descent.dimensions, np.log(descent.steps), 1)[0]
    assert np.exp(slope) == pytest.approx(1.8, abs=0.07)
    assert (ula.steps > descent.steps)[:3].all()
    assert descent.steps[15] - 2 * descent.error[15] > 100 * ula.steps[15]
    assert (ula.arrivals == ula.starts).all()


def test_the_target_leaves_a_few_coordinates_out_of_reach():
    """The manual's 96%, which makes the sampler's cost exponential in the end."""
    in_one = ss.Problem(LESSON.problem.objective, LESSON.problem.bounds[0], dim=1)
    target = ss.theory.target(in_one, LESSON.searches[1].algorithm.temperature)
    assert target.ball_probability(0.5) == pytest.approx(0.96, abs=0.005)


def test_restarts_and_their_errors_follow_the_geometric_law(measured):
    descent, _ = measured
    # The share of [-2, 2] to the right of the barrier, less a sliver too slow to arrive.
    chance = (0.547 - 0.005) ** descent.dimensions
    assert descent.steps[:8] == pytest.approx(25 / chance[:8], rel=0.08)
    seen = descent.arrivals / descent.starts
    assert descent.error / descent.steps == pytest.approx(np.sqrt((1 - seen) / descent.arrivals))


def test_the_first_coordinates_of_a_run_are_a_run_in_fewer_dimensions(measured):
    problem = LESSON.problem
    optimum = replace(problem.optimum, x=np.ones(3))
    in_three = ss.Problem(problem.objective, problem.bounds[0], dim=3, optimum=optimum)
    direct = measure_growth(smaller(replace(LESSON, problem=in_three, seed=1), 1000))
    for whole, part in zip(direct, measured, strict=True):
        assert abs(whole.steps[2] - part.steps[2]) < 3 * np.hypot(whole.error[2], part.error[2])


def test_a_dimension_with_no_arrival_has_no_number():
    descent, _ = measure_growth(smaller(LESSON, 50))
    assert descent.arrivals[-1] == 0 and np.isnan(descent.steps[-1])
    assert np.isfinite(descent.steps[0])


def test_a_measurement_can_be_cancelled():
    with pytest.raises(CancelledError):
        measure_growth(smaller(LESSON, 50), cancelled=lambda: True)


def test_a_lesson_without_searches_is_refused():
    with pytest.raises(ss.SwarmscopeError, match="no searches"):
        measure_growth(LESSONS[1])
