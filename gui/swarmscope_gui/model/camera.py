"""The part of the space on show, and the landscape drawn there."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

import swarmscope as ss
from swarmscope.figures import Landscape, landscape
from swarmscope_gui.model.latest import Latest
from swarmscope_gui.model.setup import Setup

_SECONDS_BETWEEN_SLICES = 1.0


@dataclass(frozen=True, eq=False)
class Backdrop:
    problem: ss.Problem
    view: ss.View
    landscape: Landscape | None
    fitted: bool
    """Whether the view is newly chosen, so that the canvases must move to it."""


class Camera:
    """Works out backdrops in the background. Only the newest request counts."""

    def __init__(self, setup: Setup) -> None:
        self.backdrop: Backdrop | None = None
        self.view: ss.View | None = None
        """None while the default view is being worked out."""
        self._setup = setup
        self._axes: tuple[int, ...] | None = None
        self._through: np.ndarray | None = None
        self._sliced_at = 0.0
        self._worker: Latest[Backdrop] = Latest("landscape")
        self.fit()

    def follow(self, setup: Setup) -> None:
        """A new function gets a new view. A new parameter keeps the view, to show its effect."""
        old, self._setup = self._setup, setup
        before, after = old.problem, setup.problem
        if (after.variables, tuple(after.free)) != (before.variables, tuple(before.free)):
            self._axes = None
        if not setup.same_ground(old):
            self._through = None
            self.fit()
        elif after is not before:
            self._ask()

    def fit(self, axes: tuple[int, ...] | None = None) -> None:
        """Go to the default view, of `axes` or of those already chosen."""
        self._axes = axes or self._axes
        self.view = None
        self._worker.forget()
        self._ask()

    def move(self, view: ss.View) -> None:
        if self.view is not None:
            self.view = view
            self._ask()

    def slice_through(self, point: np.ndarray) -> None:
        """Hold the variables that are not on show at `point`, if there are any."""
        shown = self.backdrop and self.backdrop.landscape
        due = time.monotonic() > self._sliced_at + _SECONDS_BETWEEN_SLICES
        if shown and shown.sliced and due and not np.array_equal(point, self._through):
            self._through, self._sliced_at = point, time.monotonic()
            self._ask()

    def poll(self) -> None:
        if (backdrop := self._worker.take()) is not None:
            self.backdrop = backdrop
            self.view = self.view or backdrop.view

    def close(self) -> None:
        self._worker.close()

    def _ask(self) -> None:
        self._worker.ask(partial(_backdrop, self._setup, self.view, self._axes, self._through))


def _backdrop(
    setup: Setup, view: ss.View | None, axes: tuple[int, ...] | None, through: np.ndarray | None
) -> Backdrop:
    shown = view or ss.default_view(setup.problem, setup.start, axes)
    return Backdrop(setup.problem, shown, landscape(setup.problem, shown, through), view is None)
