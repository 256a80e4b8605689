"""OpenCL loads its drivers once, so each case has a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's OpenCL loader")

WITHOUT_OPENCL = """
import swarmscope as ss
print([device.backend for device in ss.devices()])
try:
    ss.run(ss.Problem("x^2"), ss.ULA(), backend="opencl")
except ss.SwarmscopeError as error:
    print(error)
large = ss.ULA(particles=200_000)
print(ss.run(ss.Problem("x^2"), large, max_seconds=0.01).device.backend)
"""

IN_AN_AWKWARD_HOME = """
import locale, os
import swarmscope as ss
locale.setlocale(locale.LC_NUMERIC, os.environ["NUMBERS"])
print(locale.str(0.5))
[pocl] = [device for device in ss.devices() if "Portable" in device.name]
problem = ss.Problem("(x - 0.25)^2")
try:
    ss.run(problem, ss.ULA(particles=10**8), backend=pocl)
except ss.SwarmscopeError as error:
    print(error)
ss.run(problem, ss.GradientDescent(particles=1), seed=0).export(os.environ["OUT"], formats=[])
"""

UNDER_OCLGRIND = """
import numpy as np
from dataclasses import replace
import swarmscope as ss
from swarmscope.backends import opencl_backend
from swarmscope.backends.devices import open_backend
from swarmscope.backends.swarm import Swarm
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel

# Oclgrind misses a kernel's zeros in a buffer that has taken the address of a smaller one.
opencl_backend._FEWEST_FILLED = 2**30
[device] = ss.devices()[1:]
small = ss.Problem("sin(x) + y^2 + x^2"), "float32"
long = ss.Problem("sum((x[1:] - x[:-1])^2) + max(cumsum(x))", (-1, 1), dim=19), "float64"
for problem, precision in small, long:
    for algorithm in ss.ALGORITHMS.values():
        if not algorithm.refusal(problem):
            swarm = algorithm(particles=37)
            ss.run(problem, swarm, steps=2, seed=0, backend=device, precision=precision)
others = ss.HillClimbing(steepest=True), ss.GeneticAlgorithm(selection="truncation", elitism=0.5)
one_way = ss.problems.tsp(distances=np.random.default_rng(0).random((5, 5)))
for problem in ss.problems.random_max_cut(17), ss.problems.random_coloring(4), one_way:
    for algorithm in [*(kind() for kind in ss.ALGORITHMS.values()), *others]:
        if not algorithm.refusal(problem):
            swarm = replace(algorithm, particles=37)
            ss.run(problem, swarm, steps=20 if swarm.neighbours_only else 2, seed=0, backend=device)
# Oclgrind has local memory, as a GPU does, so teams of work items share these long vectors.
coupled = ss.Problem("sum((x[1:] - x[:-1]^2)^2) + prod(cos(x)) + max(x) + x[3]", (-1, 1), dim=37)
for algorithm in ss.MALA, ss.HMC, ss.GeneticAlgorithm:
    ours, theirs = (
        ss.run(coupled, algorithm(particles=21), steps=3, seed=0, backend=on, precision="float64")
        for on in (device, "numba")
    )
    np.testing.assert_allclose(ours.positions, theirs.positions, atol=1e-10)
print("every kernel ran on", device, flush=True)

# A read past a buffer's end shows that a fault would have been reported.
x = nodes.field("x", length=20)
faulty = Kernel.of({nodes.field("y"): nodes.take(x, nodes.const(99, nodes.INT))})
Swarm(backend := open_backend(device, np.float32), 1).run(faulty)
backend.wait()
"""


def python(script, **environment):
    command = [sys.executable, "-c", script]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    child = subprocess.run(command, env=os.environ | environment, **options)
    assert child.returncode == 0, child.stdout
    return child.stdout


def test_no_driver_leaves_numba_and_a_reason(tmp_path):
    listed, refusal, used = python(WITHOUT_OPENCL, OCL_ICD_VENDORS=str(tmp_path)).splitlines()
    assert (listed, used) == ("['numba']", "numba")
    assert "No OpenCL driver" in refusal


def test_a_driver_that_crashes_leaves_numba_and_a_reason(tmp_path):
    (tmp_path / "pyopencl.py").write_text("import os; os.abort()")
    listed, refusal, used = python(WITHOUT_OPENCL, PYTHONPATH=str(tmp_path)).splitlines()
    assert (listed, used) == ("['numba']", "numba")
    assert "driver crashed" in refusal


def test_a_small_device_an_unusable_home_accents_and_decimal_commas(opencl, tmp_path):
    german = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"]
    commas = shutil.which("localedef") and not subprocess.run(german).returncode
    # Not even root can make a folder inside a file.
    (home := tmp_path / "home").touch()
    out = tmp_path / "résultats für alle"
    folders = {"HOME": home, "XDG_CACHE_HOME": home, "LOCPATH": tmp_path, "OUT": out}
    limits = {"POCL_MEMORY_LIMIT": "1", "NUMBERS": "de_DE" if commas else "C"}
    half, refusal = python(IN_AN_AWKWARD_HOME, **folders, **limits).splitlines()
    assert half == ("0,5" if commas else "0.5")
    assert "do not fit in the memory" in refusal
    assert pd.read_csv(out / "particles.csv").x[0] == pytest.approx(0.25)


@pytest.mark.slow
def test_every_kernel_is_clean_under_oclgrind():
    library = next(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so"), None)
    if library is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Oclgrind is not installed")
    checks = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_UNINITIALIZED": "1"}
    log = python(UNDER_OCLGRIND, OCL_ICD_VENDORS=str(library), **checks)
    before, _, after = log.partition("every kernel ran on Oclgrind")
    assert before == ""
    assert "Invalid read" in after
