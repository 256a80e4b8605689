"""Finding the cells of many points at once."""

import numpy as np
import pytest

from swarmscope.analysis.cells import Cells


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e12)])
def test_many_points_find_the_cells_that_a_binary_search_does(scale, shift):
    rng = np.random.default_rng(0)
    edges = shift + scale * np.unique(rng.normal(size=200) ** 3)
    beside = [np.nextafter(edges, end) for end in (-np.inf, np.inf)]
    drawn = shift + scale * rng.normal(size=9000) ** 3
    x = np.concatenate([edges, *beside, drawn, [np.nan, np.inf, -np.inf]])
    expected = np.searchsorted(edges[1:-1], x, "right")
    inside = (x >= edges[0]) & (x <= edges[-1])
    with np.errstate(invalid="ignore"):
        cells, within = Cells([edges]).locate(x[None])
    np.testing.assert_array_equal(cells, np.where(inside, expected, -1))
    assert np.nanmin(within) == 0
    assert np.nanmax(within) == 1
