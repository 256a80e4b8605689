import numpy as np
import pytest
from scipy import stats

from swarmscope.graph import node as nodes
from swarmscope.graph.node import INT
from swarmscope.graph.random import Random, philox
from swarmscope.graph.tracer import Tracer, lift

# The known answers published with Random123: counter and key, then output.
KNOWN = [
    ("0 0 0 0 0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    ("ffffffff " * 6, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    (
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0",
        "d16cfe09 94fdcceb 5001e420 24126ea1",
    ),
]


def test_philox_gives_its_known_answers(backend, launch):
    given, expected = (
        np.uint32([[int(word, 16) for word in row.split()] for row in rows]).view(np.int32)
        for rows in zip(*KNOWN, strict=True)
    )
    field = nodes.field("words", INT, 6)
    words = list(Tracer(field))
    [found] = launch(backend, [lift(philox(words[:4], words[4:])).node], {field: given})
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_draws_follow_their_distributions_and_are_independent(backend, launch, real):
    particles, key = 100_000, nodes.field("key", INT)
    rng = Random([Tracer(key), lift(7, INT)], lift(0, INT))
    draws = [rng.normal(11), rng.uniform(6), rng.log_uniform(), rng.integer(5)]
    found = launch(backend, [draw.node for draw in draws], {key: np.ones(particles)}, real)
    normal, uniform, logarithm, integer = found

    assert stats.kstest(normal.ravel(), "norm").pvalue > 1e-3
    assert stats.kstest(uniform.ravel(), "uniform").pvalue > 1e-3
    assert stats.kstest(-logarithm, "expon").pvalue > 1e-3
    assert stats.chisquare(np.bincount(integer, minlength=5)).pvalue > 1e-3
    assert stats.binomtest(int((abs(normal) > 4).sum()), normal.size, 6.334e-5).pvalue > 1e-3
    correlations = np.corrcoef(np.column_stack([*found, normal**2]), rowvar=False)
    assert abs(correlations - np.eye(len(correlations))).max() < 0.035
    assert abs(np.triu(correlations[:19, :19], 1)).max() < 4.5 / particles**0.5
