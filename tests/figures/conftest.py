import pytest

import swarmscope as ss


@pytest.fixture(scope="package")
def bowl():
    """MALA at equilibrium on a normal target: means (1, -2), standard deviations (1, 0.5)."""
    problem = ss.Problem("(x - 1)^2/2 + 2(y + 2)^2", bounds=[(-5, 7), (-5, 1)])
    return ss.run(problem, ss.MALA(particles=20_011, temperature=1), steps=300, seed=2**63 + 1)


@pytest.fixture(scope="package")
def descent(bowl):
    return ss.run(bowl.problem, ss.GradientDescent(particles=7), steps=20, seed=0)


@pytest.fixture(scope="package")
def sphere():
    problem = ss.Problem("sum(x^2)", bounds=(-3, 3), dim=10)
    return ss.run(problem, ss.ULA(particles=500), steps=20, seed=0)


@pytest.fixture(scope="package")
def diverged():
    return ss.run(
        ss.Problem("x^4"), ss.ULA(particles=50, step_size=1), start=[10], steps=30, seed=0
    )
