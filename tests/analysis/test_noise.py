import numpy as np
import pytest

from swarmscope.analysis.noise import noise


@pytest.mark.parametrize(
    ("cells", "particles", "kl_mean", "tv_mean"),
    [
        (20, 1000, 0.009533908098534074, 0.05489858452840179),
        (50, 1000, 0.024719585733584945, 0.08794232790962975),
        (400, 10_000, 0.020089110799756234, 0.07942348391484083),
        (50, 100_000, 0.0002450208352179449, 0.008830595727732957),
    ],
)
def test_equal_cells_against_exact_binomial_sums(cells, particles, kl_mean, tv_mean):
    found = noise(np.full(cells, 1 / cells), particles)
    assert found.kl_mean == pytest.approx(kl_mean, rel=1e-3)
    assert found.tv_mean == pytest.approx(tv_mean, rel=0.01)
    assert found.kl_deviation == pytest.approx(np.sqrt((cells - 1) / 2) / particles, rel=0.02)


@pytest.mark.parametrize("particles", [30, 1000])
def test_sparse_cells_against_simulation(particles):
    mass = 0.8 ** np.arange(80)
    mass /= mass.sum()
    shares = np.random.default_rng(0).multinomial(particles, mass, 20_000) / particles
    kl = (shares * np.log(np.maximum(shares, 1e-99) / mass)).sum(axis=1)
    found = noise(mass, particles)
    assert found.kl_mean == pytest.approx(kl.mean(), rel=0.01)
    assert found.kl_deviation == pytest.approx(kl.std(), rel=0.05)
    assert found.tv_mean == pytest.approx(np.abs(shares - mass).sum(axis=1).mean() / 2, rel=0.01)
