"""The reference values come from Gauss-Kronrod quadrature, and from far finer meshes."""

import math
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import swarmscope as ss
from swarmscope import theory

WELL = "(x-1)^2*((x+1)^2 + (x+2)/4)"
MIXTURE = ss.problems.mixture().objective
TWO_WELLS = ss.problems.two_wells().objective
GENTLE = "u = (x-2)^2 + (y-1)^2\nv = (x-3)^2 + (y-4)^2\nv(u + 2)/(u + v)"


@pytest.mark.parametrize(
    "formula, bounds, temperature, log_z, mean, variance, mean_f, gap, ball",
    [
        ("x^2/2", None, 0.25, 0.22579135, 0, 0.25, 0.125, 1, 0.38292492),
        (WELL, None, 1, 0.2624412, 0.33708108, 0.72819015, 0.7414994, 0.78580778, 0.34954376),
        (WELL, None, 0.25, -0.8368238, 0.912576, 0.11292942, 0.1611236, 0.07478517, 0.82391331),
        (WELL, (-2, 2), 1, 0.2624359, 0.33708857, 0.72816753, 0.7414494, 0.7858201, 0.34954561),
        ("(x^2-1)^2", None, 0.5, 0.34423822, 0, 0.85213615, 0.27286385, 0.2272733, 0.30309538),
        (MIXTURE, None, 1, 0, 0.8, 3.835, 1.5354978, 0.047346948, 0.26807077),
        (MIXTURE, None, 0.25, -2.7924243, 1.9830311, 0.1302129, 0.7139135, 2.537463e-5, 0.679655),
        ("|x|", None, 0.5, 0, 0, 0.5, 0.5, 0.5, 0.39346934),
        ("|x|", (-5, 5), 1, 0.68638643, 0, 1.7625721, 0.96608173, 0.47669873, 0.22269976),
        ("x^2 + (1-|x^2-1|)/2", None, 1, 0.48199745, 0, 0.637523, 0.680697, 1.37072, 0.29939056),
        ("x^2*(1+|sin(3x)|)/2", None, 1, 0.68760131, 0, 0.65164833, 0.50049614, 0, 0.2474497),
    ],
)
def test_a_line(formula, bounds, temperature, log_z, mean, variance, mean_f, gap, ball):
    found = theory.target(ss.Problem(formula, bounds), temperature)
    moments = found.log_z, found.mean[0], found.covariance[0, 0], found.mean_value
    assert moments == approx((log_z, mean, variance, mean_f), abs=1e-5)
    assert found.spectral_gap == approx(gap, rel=1e-4 if found.gap.kind == "exact" else 2e-3)
    assert found.ball_probability(0.25) == approx(ball, rel=1e-5)


@pytest.mark.parametrize(
    "formula, temperature, log_z, mean, xy, mean_f, gap, basin, ball",
    [
        (TWO_WELLS, 1, -1.020118, (2.66435, 2.99304), 0.65062, 2.62722, 0.09696, 0.664, 0.079829),
        (TWO_WELLS, 0.5, -2.30024, (2.99103, 3.97309), 0.03258, 0.61861, 0.019194, 0.9888, 0.26377),
        (GENTLE, 1, 1.310517, (2.84073, 3.52218), 0.36401, 1.41374, 0.269139, 0.85055, 0.0084217),
    ],
)  # fmt: skip
def test_a_plane(formula, temperature, log_z, mean, xy, mean_f, gap, basin, ball):
    found = theory.target(ss.Problem(formula), temperature)
    moments = found.log_z, *found.mean, found.covariance[0, 1], found.mean_value
    assert moments == approx((log_z, *mean, xy, mean_f), abs=1e-4)
    assert (found.spectral_gap, found.gap.kind) == (approx(gap, rel=1e-3), "exact")
    assert found.ball_probability(0.1) == approx(ball, rel=1e-4)
    assert [b.mass for b in found.basins] == approx([basin, 1 - basin], abs=1e-3)
    assert np.array([b.x for b in found.basins]) == approx(np.array([(3, 4), (2, 1)]), abs=1e-6)


@pytest.mark.parametrize("formula, mass", [(WELL, 0.71635551), (MIXTURE, 0.70233792)])
def test_basins_part_at_the_barrier(formula, mass):
    found = theory.target(ss.Problem(formula)).basins
    assert [basin.mass for basin in found] == approx([mass, 1 - mass], abs=1e-5)


@pytest.mark.parametrize("name, count", [("rosenbrock", 1), ("himmelblau", 4), ("step", 1)])
def test_valleys_and_terraces_do_not_multiply_basins(name, count):
    found = theory.target(getattr(ss.problems, name)()).basins
    assert len(found) == count
    assert sum(basin.mass for basin in found) == approx(1, abs=1e-5)


def test_ripples_finer_than_the_mesh_give_no_numbers():
    found = theory.target(ss.problems.griewank())
    assert (found.basins, found.spectral_gap) == ((), None)
    assert "cannot resolve" in found.gap.note


def test_maximising_with_a_fixed_variable():
    bounds = {"x": (2, 2), "y": (None, None)}
    found = theory.target(ss.Problem("5 - 2(y - x)^2", bounds, maximize=True), 0.5)
    assert found.log_z == approx(10 + math.log(2 * math.pi / 8) / 2)
    assert (*found.mean, *found.minimiser) == approx((2, 2, 2, 2))
    assert found.covariance == approx(np.diag([0, 1 / 8]), abs=1e-7)
    assert (found.minimum, found.mean_value, found.basins[0].value) == approx((5, 4.75, 5))
    assert found.spectral_gap == approx(4, rel=1e-4)


def test_a_flat_box_has_the_gap_of_the_heat_equation():
    found = theory.target(ss.Problem("0x + 0y", [(0, 1), (0, 2)]), 3)
    assert found.spectral_gap == approx(3 * math.pi**2 / 4, rel=1e-4)


@pytest.mark.parametrize("epsilon", [1e-6, 0.3, 2, 1e200])
def test_a_ball_in_a_corner(epsilon):
    found = theory.target(ss.Problem("(x^2 + y^2)/2", (0, None)))
    assert found.ball_probability(epsilon) == approx(-math.expm1(-epsilon * epsilon / 2), rel=1e-4)


def test_heavy_tails_have_no_variance_and_no_gap():
    found = theory.target(ss.Problem("1.5ln(1 + x^2)"))
    assert found.log_z == approx(math.log(2), abs=1e-4)
    assert np.isnan(found.covariance[0, 0])
    assert (found.spectral_gap, found.gap.kind) == (0, "estimate")


def test_a_high_well_still_sets_the_gap():
    assert theory.target(ss.Problem(WELL), 0.002).spectral_gap < 1e-50


@pytest.mark.parametrize(
    "problem, temperature, words",
    [
        (ss.Problem("x"), 1, "cannot be normalised"),
        (ss.Problem("x^2"), 0, "temperature 0"),
        (ss.Problem("x^2"), -1, "temperature is -1"),
        (ss.Problem("x^2"), None, "temperature is None"),
        (ss.problems.sphere(3), 1, "one or two dimensions"),
        (ss.Problem(lambda x: x[0] ** 2, dim=1, trace=False), 1, "compiles"),
        ("x^2", 1, "Problem"),
    ],
)
def test_refusals(problem, temperature, words):
    with pytest.raises(ss.SwarmscopeError, match=words):
        theory.target(problem, temperature)


def test_importing_leaves_scipy_unloaded():
    parts = "{'scipy.special', 'scipy.sparse', 'scipy.optimize', 'pandas'}"
    code = f"import sys, swarmscope; swarmscope.theory; sys.exit(bool({parts} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)
