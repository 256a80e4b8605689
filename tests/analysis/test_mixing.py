import numpy as np
import pytest
from scipy.signal import lfilter

from swarmscope.analysis.mixing import effective_size, r_hat


def autoregressive(correlation, chains=16, draws=4000):
    noise = np.random.default_rng(0).normal(size=(1, chains, draws + 500))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[..., 500:]


@pytest.mark.parametrize("correlation", [-0.3, 0, 0.5, 0.9])
def test_an_autoregression_has_its_closed_form_size(correlation):
    draws = autoregressive(correlation)
    exact = draws.size * (1 - correlation) / (1 + correlation)
    assert effective_size(draws)[0] == pytest.approx(exact, rel=0.1)
    assert r_hat(draws)[0] == pytest.approx(1, abs=0.01)


def test_chains_with_normal_offsets_have_the_closed_form_r_hat():
    offsets = np.random.default_rng(1).normal(size=(400, 1))
    draws = autoregressive(0, chains=400, draws=200) + offsets
    assert r_hat(draws)[0] == pytest.approx(np.sqrt(1 + offsets.var()), rel=0.01)
    assert effective_size(draws)[0] < draws.size / 40


def test_a_shared_drift_and_unequal_spreads_are_seen():
    draws = autoregressive(0, chains=4, draws=1000)
    assert r_hat(draws + np.linspace(0, 3, 1000))[0] > 1.15
    assert r_hat(draws * np.array([[1], [1], [5], [5]]))[0] > 1.15


def test_heavy_tails_change_nothing():
    draws = autoregressive(0.5, draws=501)
    assert effective_size(np.sinh(20 * draws)) == pytest.approx(effective_size(draws))


def test_ties_share_a_rank():
    coins = 1.0 * (autoregressive(0) > 0.5)
    assert effective_size(coins)[0] == pytest.approx(coins.size, rel=0.1)


def test_chains_that_never_move():
    frozen = np.broadcast_to(np.arange(4.0)[:, None], (4, 50))
    draws = np.stack([frozen, np.ones((4, 50))])
    np.testing.assert_array_equal(r_hat(draws), [np.inf, np.nan])
    assert effective_size(draws)[0] < 5 and np.isnan(effective_size(draws)[1])
