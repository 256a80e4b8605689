"""Give every reader damaged and oversized input, and every backend random formulas.

Each input must give a result or a SwarmscopeError, within a cap on time and on memory.
It needs Linux, which enforces the cap on memory.
"""

import argparse
import itertools
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
from fuzzing.expressions import expressions
from fuzzing.judging import judge, judge_edges
from fuzzing.mutation import damaged
from fuzzing.readers import READERS, Content, accepts
from fuzzing.sizes import FAMILIES

import swarmscope as ss

MOST_SECONDS, MOST_BYTES = 15, 3 * 10**9
"""Of the processor's time for one input, and of address space beyond that at the start."""
_GROWTH, _SLACK, _MEASURABLE = 4, 2, 1
"""Four times the input may take eight times as long, once it takes a second."""


class Overdue(BaseException):
    """No reader's own handler can catch it."""


class Trials:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.faults: Counter[str] = Counter()

    def read(self, reader: str, content: Content, seed: int) -> tuple[str, float]:
        """The outcome, and the seconds that it took."""
        began = time.process_time()
        try:
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
            try:
                outcome = "read" if accepts(reader, content, self.folder, seed) else "refused"
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except (Exception, Overdue) as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = ([f for f in frames if "swarmscope" in f.filename] or frames)[-1]
            place = f"{reader}: {type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
            self.fault(place, f"{error!s:.200}\n    seed {seed}, {content[:500]!r}")
            outcome = "FAULT"
        return outcome, time.process_time() - began

    def fault(self, place: str, details: str = "") -> None:
        if place not in self.faults:
            print(f"FAULT {place} {details}", flush=True)
        self.faults[place] += 1

    def damage(self, seconds: float, seed: int, only: str) -> None:
        readers = [name for name, reader in READERS.items() if reader.samples and only in name]
        for reader in readers:
            outcomes, end = Counter[str](), time.monotonic() + seconds / len(readers)
            slowest = 0.0
            for case in itertools.count(seed * 10**9):
                outcome, took = self.read(reader, damaged(reader, random.Random(case)), case)
                outcomes[outcome], slowest = outcomes[outcome] + 1, max(slowest, took)
                if time.monotonic() > end:
                    break
            counts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items())
            print(f"{reader}: {counts}; slowest {slowest:.2f} s", flush=True)

    def sizes(self, seconds: float, seed: int, only: str) -> None:
        for name, (reader, most, content) in FAMILIES.items():
            if only not in name:
                continue
            inputs = content(most // _GROWTH), content(most)
            # A pause for an import or for garbage can fall in one timing, but hardly in three.
            for _ in range(3):
                (before, short), (outcome, long) = (self.read(reader, c, seed) for c in inputs)
                if before != outcome or long < max(_MEASURABLE, _GROWTH * _SLACK * short):
                    break
            else:
                self.fault(f"{name}: the time grows faster than the size")
            print(f"{name}: {before} in {short:.2f} s, then {outcome} in {long:.2f} s", flush=True)

    def backends(self, seconds: float, seed: int, only: str) -> None:
        rng, end = random.Random(seed), time.monotonic() + seconds
        devices = {
            real: [None, *(d for d in ss.devices() if only in d.name and (d.float64 or single))]
            for real, single in ((np.float32, True), (np.float64, False))
        }
        faults = [fault for real in devices for fault in judge_edges(devices[real], real)]
        formulas = judged = total = 0
        while time.monotonic() < end:
            real, dim = rng.choice([*devices]), rng.choice([3, 4, 7, 16, 17, 40, 150])
            batch = [*itertools.islice(expressions(rng, rng.randint(1, 4)), 8)]
            points = np.random.default_rng(rng.getrandbits(32)).normal(size=(41, dim))
            verdict = judge(batch, points * rng.choice([0.3, 1, 1, 5]), devices[real], real)
            faults += verdict.faults
            formulas += len(batch)
            judged, total = judged + verdict.judged, total + verdict.total
        for fault in faults:
            self.fault(f"{fault:.900}")
        print(f"backends: {formulas:,} formulas; {judged:,} of {total:,} numbers could be judged")


def _overdue(*_: object) -> None:
    raise Overdue


def main() -> int:
    parts = ["damage", "sizes", "backends"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120, help="for each random part")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--only", default="", help="a part of the name of a reader or a device")
    options = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGPROF, _overdue)
    with tempfile.TemporaryDirectory() as folder:
        trials = Trials(Path(folder))
        for part in options.parts:
            # A driver reserves far more address space than it uses.
            cap = psutil.Process().memory_info().vms + MOST_BYTES
            hard = resource.getrlimit(resource.RLIMIT_AS)[1]
            resource.setrlimit(resource.RLIMIT_AS, (hard if part == "backends" else cap, hard))
            getattr(trials, part)(options.seconds, options.seed, options.only)
    print(f"{len(trials.faults)} kinds of fault")
    return bool(trials.faults)


if __name__ == "__main__":
    sys.exit(main())
