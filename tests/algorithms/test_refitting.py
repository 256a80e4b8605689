"""The refits that run in kernels, against NumPy."""

import math
from functools import partial

import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist

import swarmscope as ss
from swarmscope.algorithms.core.principal_axes import MOST_ROTATED
from swarmscope.algorithms.core.refitting import MOST_RANKED
from swarmscope.algorithms.distribution.gaussian_tree import MOST_PAIRED
from swarmscope.backends.devices import open_backend
from swarmscope.runs.options import RunOptions
from swarmscope.runs.plan import RunPlan
from swarmscope.runs.stepper import Stepper

BOWL = ss.Problem("sum(((x - c)/s - 0.3)^2)", (-1, 1), dim=3, params={"c": 0, "s": 1})

TRUNCATION = partial(ss.GeneticAlgorithm, selection="truncation", elitism=0.1)


def begun(algorithm, problem=BOWL, **options):
    stepper = Stepper(RunPlan(problem, algorithm, RunOptions(steps=50, seed=0, **options)))
    stepper.begin()
    return stepper


def swarm(stepper):
    return (stepper.swarm.read(stepper.kernels.state[name]) for name in ("x", "value"))


@pytest.mark.parametrize("particles", [1, 45, MOST_RANKED, MOST_RANKED + 1, 9001])
def test_each_refit_is_numpys(backend, particles):
    entropy = begun(ss.CrossEntropy(particles=particles), backend=backend)
    mppi = begun(ss.MPPI(particles=particles), backend=backend)
    mean, std = None, 2 / 3
    for _ in range(3):
        x, values = swarm(entropy)
        elite = x[values.argsort()[: math.ceil(0.15 * particles)]]
        squares = ((elite - (elite.mean(axis=0) if mean is None else mean)) ** 2).mean(axis=0)
        mean, std = elite.mean(axis=0), np.sqrt(0.6 * std**2 + 0.4 * squares)
        entropy.advance(1)
        np.testing.assert_allclose([*entropy.published().values()], [mean, std], atol=1e-12)

        x, values = swarm(mppi)
        rises = values - values.min()
        weights = np.exp(-rises / (np.sort(rises)[particles // 20] or 1))
        mppi.advance(1)
        np.testing.assert_allclose(mppi.published()["mean"], np.average(x, 0, weights), atol=1e-12)


class TutorialCMAES:
    """Hansen's tutorial (2016) with σ and C, for a caller that gives it the steps x − m."""

    def __init__(self, n, population, sigma):
        raw = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
        good, bad = raw[: population // 2], raw[population // 2 :]
        self.mu = mu = good.sum() ** 2 / (good @ good)
        faster = 1 if n <= 200 else (n + 2) / 3
        self.c_1 = c_1 = faster * 2 / ((n + 1.3) ** 2 + mu)
        self.c_mu = c_mu = min(faster * 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 + mu), 1 - c_1)
        limits = 1 + c_1 / c_mu, 1 + 2 * bad.sum() ** 2 / (bad @ bad) / (mu + 2)
        negative = min(*limits, (1 - c_1 - c_mu) / (n * c_mu))
        self.w = np.append(good / good.sum(), -negative * bad / bad.sum())
        self.n, self.sigma, self.c, self.p_c, self.p_s, self.g = n, sigma, np.eye(n), 0, 0, 0

    def update(self, steps, z):
        """Learn from ranked steps and their noise. Returns the mean's shift and the new σ²C."""
        n, mu, c_1, c_mu, w = self.n, self.mu, self.c_1, self.c_mu, self.w
        c_c, c_s = (4 + mu / n) / (n + 4 + 2 * mu / n), (mu + 2) / (n + mu + 3)
        d_s = 1 + 2 * max(math.sqrt((mu - 1) / (n + 1)) - 1, 0) + c_s
        chi, y, self.g = (
            n**0.5 * (1 - 1 / (4 * n) + 1 / (21 * n * n)),
            steps / self.sigma,
            self.g + 1,
        )
        self.p_s = (1 - c_s) * self.p_s + math.sqrt(c_s * (2 - c_s) * mu) * w.clip(0) @ z
        length = np.linalg.norm(self.p_s)
        h = length / math.sqrt(1 - (1 - c_s) ** (2 * self.g)) < (1.4 + 2 / (n + 1)) * chi
        self.p_c = (1 - c_c) * self.p_c + h * math.sqrt(c_c * (2 - c_c) * mu) * w.clip(0) @ y
        active = np.where(w < 0, w * n / (y * np.linalg.solve(self.c, y.T).T).sum(axis=1), w)
        self.c *= 1 + c_1 * (not h) * c_c * (2 - c_c) - c_1 - c_mu * w.sum()
        self.c += c_1 * np.outer(self.p_c, self.p_c) + c_mu * (y.T * active) @ y
        self.c = self.c if n <= 200 else np.diag(np.diag(self.c))
        self.sigma *= math.exp(min(c_s / d_s * (length / chi - 1), 1))
        return w.clip(0) @ steps, self.sigma**2 * self.c


def follows_the_tutorial(dim, particles, steps, **options):
    problem = ss.Problem("sum((x - 0.1)^2) + 30 sum(x)^2", (-1, 1), dim=dim)
    stepper = begun(ss.CMAES(particles=particles, spread=0.02), problem, **options)
    tutorial = TutorialCMAES(dim, steps * particles, sigma=0.04)
    stepper.advance(1)
    for _ in range(6):
        old, batches = stepper.published(), []
        for _ in range(steps):
            batches.append(
                [stepper.swarm.read(stepper.kernels.state[n]) for n in ("noise", "tried")]
            )
            stepper.advance(1)
        noise, values = map(np.concatenate, zip(*batches, strict=True))
        z, new = noise[values.argsort()], stepper.published()
        axes, after = (a if dim <= 200 else np.diag(a[0]) for a in (old["axes"], new["axes"]))
        shift, covariance = tutorial.update(z @ axes, z)
        np.testing.assert_allclose(new["mean"], old["mean"] + shift, atol=1e-12)
        white = np.linalg.solve(after.T, np.linalg.solve(after.T, covariance).T)
        np.testing.assert_allclose(white, np.eye(dim), atol=2e-3)


@pytest.mark.parametrize(("particles", "steps"), [(1, 4), (45, 1), (MOST_RANKED + 1, 1)])
def test_cmaes_follows_the_tutorial(backend, particles, steps):
    follows_the_tutorial(3, particles, steps, backend=backend)


@pytest.mark.parametrize("dim", [1, 35, 201])
def test_cmaes_follows_the_tutorial_in_few_and_many_variables(dim):
    follows_the_tutorial(dim, 20, 1)


@pytest.mark.parametrize("particles", [7, MOST_RANKED + 1])
def test_a_generation_of_several_steps_is_ranked_as_one(particles):
    stepper = begun(ss.CMAES(particles=particles, restarts="ipop"))
    stepper.advance(1)
    while not stepper.published()["restarts"]:
        stepper.advance(1)
    old, batches = stepper.published(), []
    for _ in range(2):
        np.testing.assert_array_equal(stepper.published()["mean"], old["mean"])
        batches.append([stepper.swarm.read(stepper.kernels.state[n]) for n in ("noise", "tried")])
        stepper.advance(1)
    noise, values = map(np.concatenate, zip(*batches, strict=True))
    z = noise[values.argsort()]
    shift, _ = TutorialCMAES(3, 2 * particles, sigma=0.4).update(z @ old["axes"], z)
    np.testing.assert_allclose(stepper.published()["mean"], old["mean"] + shift, atol=1e-12)


def test_cmaes_learns_a_turned_bowl_whose_condition_number_is_1e14():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    root = turn * [1, 10**3.5, 1e7]
    problem = ss.Problem(lambda x: np.sum(((x - 0.3) @ root) ** 2), [(-1, 1)] * 3)
    result = ss.run(problem, ss.CMAES(particles=10, restarts="none"), steps=400, seed=0)
    np.testing.assert_allclose(result.best_x, 0.3, atol=1e-7)


def whitened_by_numpy(x, gradients, temperature):
    """The squared distances, and the moves that ∇f and T·x stand for, by matrix square roots."""
    root = sqrtm(np.cov(x.T, bias=True))
    curvatures, axes = np.linalg.eigh(sqrtm(root @ np.cov(gradients.T, bias=True) @ root))
    steps = root @ (axes / np.maximum(curvatures, temperature)) @ axes.T
    white = np.linalg.solve(root, (x - x[0]).T).T
    return pdist(white), -gradients @ root @ steps.T, temperature * white @ steps.T


def whitens_as_numpy_does(dim, particles, **options):
    problem = ss.Problem("sum(x^4) + sum(x)^2", dim=dim)
    rng = np.random.default_rng(0)
    start = rng.normal(size=(particles, dim)) @ (np.eye(dim) + 0.3) / 3
    start = start[start[:, 0].argsort()]
    stepper = begun(ss.SVGD(temperature=0.5), problem, start=start, precision="float64", **options)
    for _ in range(3):
        x, gradients = (stepper.swarm.read(stepper.kernels.state[n]) for n in ("x", "gradient"))
        distances, descents, offsets = whitened_by_numpy(x, gradients, 0.5)
        stepper.advance(1)
        position, *moves = map(stepper.refitter.read, ("position", "descent", "offset"))
        np.testing.assert_allclose(pdist(position), distances, rtol=1e-3)
        unwhitening = np.linalg.lstsq(position, x - x[0])[0]
        for found, wanted in zip(moves, (descents, offsets), strict=True):
            np.testing.assert_allclose(found @ unwhitening, wanted, atol=2e-3 * abs(wanted).max())
        median = np.sort(distances)[len(distances) // 2]
        [found] = stepper.refitter.read("median")
        assert found == pytest.approx(median, rel=1e-3 if particles <= 32 else 0.1)


@pytest.mark.parametrize("particles", [31, MOST_RANKED + 1])
def test_svgd_whitens_as_numpy_does(backend, particles):
    whitens_as_numpy_does(3, particles, backend=backend)


def test_svgd_whitens_many_variables_as_numpy_does():
    whitens_as_numpy_does(MOST_ROTATED + 1, 60)


def test_in_float32_svgd_finds_a_ridge_that_is_10000_times_as_long_as_it_is_wide():
    ridge = ss.Problem("(x + y)^2/2 + (10000(x - y))^2/2")
    x, y = ss.run(ridge, ss.SVGD(), steps=300, seed=0, precision="float32").positions.T
    assert [np.std(x + y), 10_000 * np.std(x - y)] == pytest.approx([1, 1], abs=0.05)


def fits_mimic_as_numpy_does(dim, particles, **options):
    problem = ss.Problem("sum((x[1:] - x[:-1])^2) + x[0]^2", (-1, 1), dim=dim)
    stepper = begun(ss.MIMIC(particles=particles, keep=0.3), problem, **options)
    count, mean, spread = math.ceil(round(0.3 * particles, 6)), None, 0.5
    elite, kept = np.empty((0, dim)), []
    for _ in range(3):
        x, values = map(np.concatenate, zip(swarm(stepper), (elite, kept), strict=True))
        elite, kept = x[values.argsort()[:count]], np.sort(values)[:count]
        offsets = elite - (elite.mean(axis=0) if mean is None else mean)
        moments, weight = offsets.T @ offsets / count, count / (2 * count + 8)
        squares = moments**2 / np.outer(np.diag(moments), np.diag(moments)) * (1 - np.eye(dim))
        information = -np.log1p(-squares) / 2
        mean = elite.mean(axis=0)
        spread = np.sqrt((1 - weight) * spread**2 + weight * np.diag(moments))
        stepper.advance(1)
        found = [stepper.refitter.read(name)[0] for name in ("mean", "spread")]
        np.testing.assert_allclose(found, [mean, spread], atol=1e-12)
        tree = stepper.published()
        assert tree["threshold"] == kept[-1]
        assert sorted(tree["children"]) == [*range(dim)]
        wanted = information[tree["children"], tree["parents"]]
        np.testing.assert_allclose(tree["information"], wanted, atol=1e-10)
        assert wanted.sum() == pytest.approx(-minimum_spanning_tree(-information).sum())
    stepper.adjust(ss.MIMIC(particles=particles, keep=0.3, structure="chain"))
    stepper.advance(1)
    chain = stepper.published()
    np.testing.assert_array_equal(chain["parents"][1:], chain["children"][:-1])


@pytest.mark.parametrize("particles", [45, MOST_RANKED + 1])
def test_mimic_fits_reals_as_numpy_does(backend, particles):
    fits_mimic_as_numpy_does(3, particles, backend=backend)


@pytest.mark.parametrize("dim", [35, MOST_PAIRED + 1])
def test_mimic_fits_many_reals_as_numpy_does(dim):
    fits_mimic_as_numpy_does(dim, 45)


def test_smc_resamples_a_large_swarm_by_its_weights_and_reads_only_a_sample(backend, monkeypatch):
    count, problem = 40_001, ss.Problem("x^2 + 0 sqrt(x + 1)")
    sampler = ss.TemperedSMC(particles=count, temperature=0.1, moves=1)
    options = {"start": ss.Normal(0, 1), "precision": "float64", "backend": backend}
    stepper, moved = begun(sampler, problem, **options), []
    stepper.advance(1)
    [x], values = (each.T for each in swarm(stepper))
    device = stepper.swarm.backend
    read, write = device.read, device.write
    monkeypatch.setattr(device, "read", lambda *a: moved.append(a[2] - a[1]) or read(*a))
    monkeypatch.setattr(device, "write", lambda *a: moved.append(a[2].size) or write(*a))
    stepper.advance(1)
    assert sum(moved) < count / 2
    [shared] = stepper.shared
    weights = np.nan_to_num(np.exp((1 - shared["a"]) * x**2 / 2 - shared["β"] * values))
    assert weights.sum() ** 2 / (weights @ weights) / np.isfinite(values).sum() == pytest.approx(
        0.5, abs=0.03
    )
    # Systematic resampling gives any range of particles its expected copies, to within one.
    copies = np.bincount(stepper.refitter.read("ancestor"), minlength=count)
    assert np.ptp(np.cumsum(copies - count * weights / weights.sum())) < 1.01
    assert not copies[weights == 0].any()


@pytest.mark.parametrize("particles", [45, MOST_RANKED + 1])
def test_truncation_ranks_the_swarm_before_each_generation(backend, particles):
    stepper = begun(TRUNCATION(particles=particles), backend=backend)
    for _ in range(4):
        _, values = swarm(stepper)
        stepper.advance(1)
        order, ranks = map(stepper.refitter.read, ("order", "rank"))
        np.testing.assert_array_equal(values[order], np.sort(values))
        np.testing.assert_array_equal(ranks[order], np.arange(particles))


@pytest.mark.parametrize("kind", [ss.CrossEntropy, ss.MPPI, ss.CMAES, ss.MIMIC])
def test_a_refit_does_not_depend_on_units(kind):
    means = []
    for shift, scale in (0, 1), (1e-170, 1e-173), (1e120, 1e117):
        bounds = shift - scale, shift + scale
        problem = ss.Problem(BOWL.objective, bounds, dim=3, params={"c": shift, "s": scale})
        stepper = begun(kind(particles=45), problem)
        stepper.advance(6)
        means.append((next(swarm(stepper)).mean(axis=0) - shift) / scale)
    np.testing.assert_allclose(means[1:], [means[0]] * 2, atol=1e-8)


@pytest.mark.parametrize(
    "kind", [ss.CrossEntropy, ss.MPPI, ss.CMAES, ss.MIMIC, ss.SVGD, TRUNCATION]
)
def test_a_small_swarms_steps_never_wait_for_the_host(backend, kind, monkeypatch):
    stepper = begun(kind(particles=45), backend=backend)
    for name in "read", "write":
        monkeypatch.setattr(stepper.swarm.backend, name, lambda *_: pytest.fail("It waited."))
    stepper.advance(20)
    monkeypatch.undo()
    assert stepper.step == 20 and stepper.bests()[0] < (0.1 if kind is ss.SVGD else 1e-2)


def test_ties_favour_no_part_of_the_start():
    start = np.column_stack([np.zeros(400), np.linspace(0, 1, 400)])
    stepper = begun(ss.CrossEntropy(), ss.Problem("x + 0y", (-1, 1)), start=start)
    stepper.advance(1)
    assert stepper.published()["mean"][1] == pytest.approx(0.5, abs=3 / np.sqrt(12 * 60))


def test_mppi_gives_no_weight_to_points_without_a_value():
    start = np.column_stack([np.linspace(-1, 0.02, 100), np.zeros(100)])
    stepper = begun(ss.MPPI(), ss.Problem("sqrt(x) + y", (-1, 1)), start=start)
    stepper.advance(1)
    assert stepper.published()["mean"][0] == pytest.approx(start[-2:, 0].mean())


def test_the_parameters_outlast_a_change_of_precision():
    single, double = (begun(ss.MPPI(particles=45), precision="float32") for _ in range(2))
    for stepper in single, double:
        stepper.advance(3)
    double.swarm.convert(open_backend(double.plan.device, np.float64))
    for stepper in single, double:
        stepper.advance(2)
    np.testing.assert_allclose(next(swarm(double)), next(swarm(single)), atol=1e-3)
