"""A solve that has run before imports neither Numba nor SciPy, and still gives SciPy's result."""

import subprocess
import sys

SCRIPT = """
import copy, pickle, sys
import swarmscope as ss

found = ss.minimize("x^2 + y^2", (-4, 4), constraints="x + y >= 1", seed=0)
for problem in ss.problems.random_tsp(30, seed=0), ss.problems.random_coloring(30, seed=0):
    repr(ss.minimize(problem, seed=0, max_evaluations=100_000))
repr(ss.minimize(ss.problems.damped_sine(), seed=0, max_evaluations=3000))
ss.run(ss.Problem("x^2 + y^2", (-4, 4)), ss.MIMIC(particles=20), steps=2)
print(*{"numba", "scipy"} & set(sys.modules))

from scipy.optimize import OptimizeResult

for each in found, copy.copy(found), found.__class__(found), pickle.loads(pickle.dumps(found)):
    assert isinstance(each, OptimizeResult) and type(each) is ss.Solution
    assert abs(each.fun - 0.5) < 1e-9 and each["x"] is each.x and "nfev" in dir(each)
"""


def test_a_second_start_needs_neither_numba_nor_scipy():
    for _ in range(2):
        imported = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert not imported.split()
