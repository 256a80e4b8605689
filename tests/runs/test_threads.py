import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import swarmscope as ss

FORMULA = "(x^2 - 1)^2 + 0.3125x + y^2"


def test_runs_on_several_threads_give_the_numbers_of_runs_in_turn(opencl):
    shared, start = ss.Problem(FORMULA), threading.Barrier(8)
    cases = [(seed, device) for seed in range(4) for device in ("numba", opencl)]

    def numbers(seed, device):
        problem = shared if seed % 2 else ss.Problem(FORMULA)
        result = ss.run(problem, ss.MALA(particles=700), steps=12, seed=seed, backend=device)
        return result.positions.tobytes(), result.history.drop(columns="seconds").to_csv()

    def together(case):
        start.wait()
        return numbers(*case)

    before, interval = set(threading.enumerate()), sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        # These come first, so that they also build the graphs and compile at once.
        with ThreadPoolExecutor(len(cases)) as pool:
            found = list(pool.map(together, cases))
    finally:
        sys.setswitchinterval(interval)
    assert found == [numbers(*case) for case in cases]
    assert len(set(found)) == len(cases)
    left = set(threading.enumerate()) - before
    assert all(each.name.startswith(("swarmscope-compiler", "swarmscope-kernel")) for each in left)
