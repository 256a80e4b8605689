"""Gathers a run's tracked chains, convergence statistics and warnings for its frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from swarmscope.analysis.target import BinnedTarget
from swarmscope.runs.diagnostics import warnings
from swarmscope.runs.diagnostics.chains import Chains, Tracker
from swarmscope.runs.diagnostics.evidence import Evidence
from swarmscope.runs.diagnostics.statistics import COLUMNS, Checks, applies
from swarmscope.runs.diagnostics.verdict import NO_VERDICT, Verdict, judge
from swarmscope.runs.lazy import Lazy, LazyColumns, LazyStats
from swarmscope.runs.reducer import SwarmStats
from swarmscope.runs.stepper import Stepper


@dataclass(frozen=True)
class DiagnosticsReport:
    """The statistics, tracked chains, warnings and verdict of one frame."""

    check: LazyStats
    chains: Chains | None
    notes: tuple[str, ...]
    verdict: Lazy[Verdict]


class Diagnostics:
    """Tracks a few chains during a run, and keeps statistics for each row of its history."""

    def __init__(self, stepper: Stepper, judged_once: bool) -> None:
        """A run that is `judged_once` is examined only at its last step."""
        self._stepper = stepper
        self.tracker = Tracker(stepper, stepper.plan.options.draws, judged_once)
        self.latest: DiagnosticsReport | None = None
        self._checks = Checks(stepper)
        self._has_rows = False

    def record(self, now: Lazy[SwarmStats], temperature: float) -> None:
        """Keep the statistics for a new row of the history."""
        if not self._has_rows:
            # Beginning filled in the settings that were left out.
            self.tracker.changed()
        self._has_rows = True
        self._checks.add_row(now, temperature)

    def changed(self) -> None:
        """Forget the latest report, since the function or the settings may have changed."""
        self.latest = None
        self.tracker.changed()

    def examine(
        self,
        now: SwarmStats,
        row: Mapping[str, Any],
        sample: np.ndarray,
        target: BinnedTarget | None,
        best_x: np.ndarray | None,
        step_fault: str | None,
    ) -> DiagnosticsReport:
        """Make the report for a frame, and keep it as `latest`."""
        stepper, chains = self._stepper, self.tracker.chains()
        temperature = stepper.temperature
        notes: list[str] = []
        # A step that is plainly too large explains all the rest.
        if not step_fault:
            notes += warnings.biased(stepper, temperature)
            notes += warnings.collapsed(stepper, now, sample, temperature, best_x)
        statistics, verdict = self._checks.of_frame(now, temperature, sample), Lazy(NO_VERDICT)
        first = stepper.asked.samples_from
        if temperature and first is not None and stepper.step >= first:
            fault = step_fault or next(iter(notes), None)
            evidence = Evidence.of(stepper, self.tracker.earlier(), now, row, target, fault)
            verdict = Lazy(partial(judge, evidence, chains, statistics))
        # Other threads read the report, and they may not wait for this one's device.
        stepper.wait()
        self.latest = DiagnosticsReport(statistics, chains, tuple(notes), verdict)
        return self.latest

    def extended(self, columns: Mapping[str, np.ndarray]) -> Mapping[str, np.ndarray]:
        """Add the statistics' columns to a history whose last row is that of `latest`."""
        if not (self.latest and applies(self._stepper)):
            return columns
        earlier = self._checks.rows()[: len(columns["step"]) - 1]
        return LazyColumns(columns, [*earlier, self.latest.check], COLUMNS)
