"""What the devices that run the tests would forgive, and others would not."""

import re

import numpy as np

import swarmscope as ss
from swarmscope.algorithms.core.kernels import traced_refit
from swarmscope.algorithms.core.tables import Stage
from swarmscope.backends.lowering import lower
from swarmscope.backends.opencl_emitter import OpenClEmitter
from swarmscope.runs.options import RunOptions
from swarmscope.runs.plan import RunPlan

DOUBLES = re.compile(r"double|fp64|p[-+]\d+\b|\b\d+\.\d*(e[-+]?\d+)?\b")


def sources(real):
    reals = ss.Problem("sin(x) + 0.1y^2 + erf(x)", (-1, 1))
    for kind in ss.ALGORITHMS.values():
        problem = ss.problems.random_max_cut(17) if kind().refusal(reals) else reals
        if not kind().refusal(problem):
            job = RunPlan(problem, kind(), RunOptions(steps=1, backend="numba"))
            refit = traced_refit(kind(), problem.dim, job.particles)
            for kernel in (
                job.kernels.step,
                *(s.kernel for s in (refit.stages if refit else ()) if isinstance(s, Stage)),
            ):
                layout = lower(kernel, emitter := OpenClEmitter(np.dtype(real)))
                yield emitter.source(), layout


def test_float32_kernels_need_no_float64_and_fit_the_least_room_for_arguments():
    for source, layout in sources(np.float32):
        assert not DOUBLES.search(source)
        assert 8 * (5 + len(layout.buffers)) <= 1024
    assert len(DOUBLES.findall(next(sources(np.float64))[0])) > 3
