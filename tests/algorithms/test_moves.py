"""What a step says that it will do is what it then does."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import swarmscope as ss
from swarmscope.figures.plots.rules import rule_of, values_text
from swarmscope.figures.plots.step_animation import animate_step
from swarmscope.figures.typesetting import outline
from swarmscope.runs.options import RunOptions
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.race import LiveRunner
from swarmscope.runs.step_trace import next_moves

KINDS = {name: kind for name, kind in ss.ALGORITHMS.items() if "reals" in kind.families}
TUNED = [kind for kind in KINDS.values() if "metric" in kind.settings()]


def bowl(bounds=(-1, 1), b=0.3):
    """The contract's bowl, whose kernels it shares."""
    return ss.Problem("a*((x - b)^2 + y^2) + c", bounds, params={"a": 1.0, "b": b, "c": 0.0})


def begun(problem, algorithm, **conditions):
    conditions = RunOptions(seed=1, backend="numba", steps=100, **conditions)
    runner = LiveRunner(RunPlan(problem, algorithm, conditions))
    runner.begin()
    return runner


def explained(runner):
    return replace(runner.recorder.frame(None), moves=next_moves(runner.stepper))


def places(runner):
    return runner.stepper.problem.space.embed(runner.stepper.swarm.read(runner.stepper.kernels.x))


def arrows(moves):
    return {part.name: part.points[:, -1] - part.points[:, 0] for part in moves.parts}


@pytest.mark.parametrize(
    "algorithm",
    [*(kind(particles=40) for kind in KINDS.values()), ss.TemperedSMC(particles=5000, moves=2)],
    ids=[*KINDS, "large smc"],
)
def test_the_foreseen_end_is_the_next_position_and_the_run_is_unchanged(algorithm):
    told, untold = (begun(bowl(b=0.9), algorithm) for _ in range(2))
    for _ in range(9):
        moves = next_moves(told.stepper)
        assert (moves.start == places(told)[:5]).all()
        for runner in told, untold:
            runner.advance(1)
        np.testing.assert_allclose(moves.end, places(told)[:5], atol=1e-4)
        assert "move" not in arrows(moves)
    assert (places(told) == places(untold)).all()
    assert told.stepper.evaluations == untold.stepper.evaluations


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_far_from_the_walls_the_named_arrows_alone_lead_to_the_proposal(kind):
    narrow = {
        ss.CMAES: {"spread": 1e-3},
        ss.MPPI: {"noise": 1e-3},
        ss.CrossEntropy: {"smoothing": 0},
    }
    narrow[ss.SimulatedAnnealing] = {"jump": 1e-2}
    narrow[ss.AnnealedLangevin] = {"initial_temperature": 0.1}
    settings = {"temperature": 0.1} if kind.samples else narrow.get(kind, {})
    runner = begun(bowl((-100, 100)), kind(particles=40, **settings), start=ss.Normal(0, 1))
    runner.advance(1)
    runner.advance(1)
    frame = explained(runner)
    assert "bound" not in arrows(frame.moves)
    last = [p for p in frame.moves.parts if p.points.shape[1] > 1 and not p.after][-1]
    np.testing.assert_allclose(last.points[:, -1], frame.moves.proposal, atol=1e-5)
    terms = {name for line in rule_of(frame).lines for name, _ in line if name}
    occasional = {"resample", "swap", "crossover"}
    if kind is ss.EnsembleSampler:
        occasional |= {"difference", "stretch", "noise"}
    assert terms - occasional <= animate_step(frame).colours.keys()


def test_malas_parts_are_the_textbooks():
    step, heat = 0.6, 0.5
    runner = begun(
        bowl((-50, 50)),
        ss.MALA(particles=40, step_size=step, temperature=heat),
        start=ss.Normal(0, 1),
    )
    verdicts = []
    for _ in range(8):
        frame = explained(runner)
        moves = frame.moves
        x, y = moves.start - [0.3, 0], moves.proposal - [0.3, 0]

        def log_flow(a, b):
            return -(a**2 + (b - a + 2 * step * a) ** 2 / (4 * step)).sum(axis=1) / heat

        np.testing.assert_allclose(arrows(moves)["drift"], -2 * step * x, atol=1e-5)
        chance = np.minimum(np.exp(log_flow(y, x) - log_flow(x, y)), 1)
        np.testing.assert_allclose(moves.chance, chance, atol=1e-4)
        assert (moves.end == np.where(moves.accepted[:, None], moves.proposal, moves.start)).all()
        verdicts += moves.accepted.tolist()
        runner.advance(1)
    assert set(verdicts) == {True, False}
    assert values_text(frame) == "η = 0.6, T = 0.5"


@pytest.mark.parametrize("kind", TUNED)
def test_the_rule_has_the_metric_only_if_the_step_does(kind):
    for settings in {}, {"metric": "none"}, {"step_size": 0.1}, {"temperature": 0}:
        rule = rule_of(explained(begun(bowl(), kind(particles=40, **settings))))
        said = any(r"\,A" in text for line in rule.lines for _, text in line)
        assert said == ("A is the metric" in rule.legend) == (not settings)


def test_malas_drift_has_the_learned_metric():
    problem = ss.Problem("(x + y)^2/4 + (x - y)^2/0.04")
    runner = begun(problem, ss.MALA(particles=400))
    runner.advance(60)
    moves = next_moves(runner.stepper)
    # AAᵀ is a multiple of a normal target's covariance, so the drift points at its mean.
    shares = -arrows(moves)["drift"] / moves.start / moves.numbers["η"][:, None]
    np.testing.assert_allclose(shares, shares.mean(), rtol=0.02)


@pytest.mark.parametrize("kind", TUNED)
def test_a_rescue_in_warm_up_is_foreseen(kind):
    start = np.random.default_rng(0).normal(size=(40, 2))
    start[[0, 2]] = 60, 0
    problem = ss.Problem("min(x^2 + y^2, (x - 60)^2 + y^2 + 500)/2")
    settings = {"hottest_temperature": 1} if kind is ss.ParallelTempering else {}
    runner = begun(problem, kind(**settings), start=start)
    for _ in range(40):
        frame = explained(runner)
        runner.advance(1)
        np.testing.assert_allclose(frame.moves.end, places(runner)[:5], atol=1e-4)
        if "resample" in arrows(frame.moves):
            break
    rescued = arrows(frame.moves)["resample"].any(axis=1)
    assert (rescued == (frame.moves.start[:, 0] > 30)).all() and rescued.any()
    assert (abs(places(runner)) < 30).all()
    assert "resample" in animate_step(frame).colours


def test_a_wall_reflects_the_last_arrow():
    moves = next_moves(
        begun(bowl(b=4), ss.ULA(particles=40, step_size=0.3, temperature=1e-3)).stepper
    )
    wall = moves.parts[-1]
    assert wall.name == "bound"
    assert (wall.points[:, 0, 0] > 1).all()
    np.testing.assert_allclose(wall.points[:, 1, 0], 2 - wall.points[:, 0, 0], atol=1e-6)


def test_a_restart_follows_the_verdict():
    runner = begun(bowl(b=4), ss.HillClimbing(particles=1))
    for _ in range(300):
        moves = next_moves(runner.stepper)
        runner.advance(1)
        if "restart" in arrows(moves):
            break
    restart = moves.parts[-1]
    assert (restart.name, restart.after) == ("restart", True)
    np.testing.assert_allclose(restart.points[0], [moves.start[0], places(runner)[0]], atol=1e-9)


def test_hmc_shows_each_leapfrog_step():
    runner = begun(
        bowl((-50, 50)), ss.HMC(particles=40, step_size=0.1, temperature=1), start=ss.Normal(0, 1)
    )
    moves = next_moves(runner.stepper)
    path = next(part.points for part in moves.parts if part.name == "leapfrog") - [0.3, 0]
    assert path.shape[1] - 1 == moves.numbers["L"][0] == 4
    np.testing.assert_allclose(np.diff(path, 2, axis=1), -0.02 * path[:, 1:-1], atol=1e-5)


def test_an_ensembles_halves_take_turns_and_show_their_partners():
    sampler = ss.EnsembleSampler(particles=40, step_size=0.1, temperature=1, stretch_share=0.5)
    runner, seen = begun(bowl((-50, 50)), sampler, start=ss.Normal(0, 1)), set()
    for step in range(8):
        frame, before = explained(runner), places(runner)
        moves, moving = frame.moves, np.arange(40) % 2 == step % 2
        partners = next(part.points for part in moves.parts if part.name == "partners")
        assert (animate_step(frame).judged == moving[:5]).all()
        for k in np.flatnonzero(moving[:5]):
            (tail, head), x = partners[k], before[k]
            γ, z = moves.numbers["γ"][k], moves.numbers["z"][k]
            if np.isfinite(γ) or np.isfinite(z):
                seen.add(np.isfinite(z))
                assert (before[~moving] == tail).all(axis=1).any()
                y = x + γ * (head - tail) if np.isfinite(γ) else tail + z * (x - tail)
                np.testing.assert_allclose(moves.proposal[k], y, atol=1e-5)
        runner.advance(1)
        assert (places(runner)[~moving] == before[~moving]).all()
    assert len(seen) == 2


def test_svgds_arrows_are_the_textbooks_on_a_whitened_swarm():
    x = np.random.default_rng(0).normal(size=(30, 2))
    x = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[0] * np.sqrt(30)
    # At this temperature f's curvature is too small to shorten the steps.
    sampler = ss.SVGD(temperature=3, bandwidth=0.8)
    moves = next_moves(begun(bowl((-np.inf, np.inf)), sampler, start=x).stepper)
    offsets = x[:5, None] - x
    width = 0.8 * np.median(pdist(x))
    kernel = np.exp(-(offsets**2).sum(axis=2) / width**2)
    kernel *= moves.numbers["η"][:, None] / kernel.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(arrows(moves)["drift"], -kernel @ (x - [0.3, 0]) * 2 / 3, atol=1e-5)
    repulsion = 2 / width**2 * (kernel[..., None] * offsets).sum(axis=1)
    np.testing.assert_allclose(arrows(moves)["repulsion"], repulsion, atol=1e-5)


@pytest.mark.parametrize("kind", [ss.CMAES, ss.CrossEntropy])
def test_the_ellipse_is_the_law_of_the_next_samples_and_the_elite_are_the_best(kind):
    runner = begun(bowl((-50, 50)), kind(particles=4000))
    for _ in range(6):
        runner.advance(1)
    moves, before = next_moves(runner.stepper), places(runner)
    best = before[((before - [0.3, 0]) ** 2).sum(axis=1).argsort()[:3]]
    np.testing.assert_allclose(moves.elite[:3], best, atol=1e-4)
    runner.advance(1)
    for law, points in (moves.last_gaussian, before), (moves.gaussian, places(runner)):
        root = np.linalg.cholesky(law.covariance([0, 1]))
        white = np.linalg.solve(root, (points - law.mean).T)
        np.testing.assert_allclose(white @ white.T / 4000, np.eye(2), atol=5 * (2 / 4000) ** 0.5)


def test_a_black_box_is_not_called_and_a_fixed_variable_stays():
    calls = []

    def opaque(x):
        calls.append(1)
        return float(x[0]) ** 2 + float(x[2]) ** 2

    problem = ss.Problem(opaque, [(-1, 1), (2, 2), (-1, 1)])
    runner = begun(problem, ss.Metropolis(particles=8, step_size=0.1, temperature=1e6))
    made, moves = len(calls), next_moves(runner.stepper)
    assert len(calls) == made
    assert moves.end is moves.accepted is moves.chance is None
    runner.advance(1)
    np.testing.assert_allclose(moves.proposal, places(runner)[:5], atol=1e-6)


def test_an_algorithm_that_names_nothing_gets_one_arrow_and_no_inherited_rule():
    @dataclass(frozen=True, kw_only=True)
    class Halving(ss.ULA):
        def step(self, here, f, rng):
            return f.move(here, f.at(here.x / 2))

    frame = explained(begun(bowl(), Halving(particles=3)))
    [arrow] = frame.moves.parts
    assert (arrow.points == np.stack([frame.sample, frame.sample / 2], axis=1)).all()
    assert rule_of(frame) is None


def test_every_rule_is_typeset():
    variants = [
        *(kind() for kind in ss.ALGORITHMS.values()),
        *(ss.GeneticAlgorithm(crossover=name) for name in ("uniform", "one-point")),
        *(kind(step_size=0.1) for kind in TUNED),
        ss.GradientDescent(momentum=0.5, growth=1),
        ss.HillClimbing(steepest=True),
        ss.DoubleGreedy(randomized=True),
    ]
    for algorithm in variants:
        for family in algorithm.families:
            rule = algorithm.update_rule(family)
            assert rule.legend
            assert {*rule.settings.values()} <= {*algorithm.settings(), "temperature"}
            assert 1 <= len(rule.lines) <= 3
            for line in rule.lines:
                assert 1 < sum(outline(text).width for _, text in line) < 18, line


def test_the_first_step_of_a_host_stage_is_foreseen_among_repeats():
    runner = begun(bowl(), ss.CrossEntropy(particles=40), repeats=3)
    moves = next_moves(runner.stepper)
    runner.advance(1)
    np.testing.assert_allclose(moves.end, places(runner)[:5], atol=1e-4)
