"""The lanes side by side, with linked axes."""

import math

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

import swarmscope as ss
from swarmscope.figures import lane_colour, lane_labels
from swarmscope_gui import theme
from swarmscope_gui.controls.fields import (
    Choice,
    ElidedLabel,
    Swatch,
    column,
    discard,
    ems,
    label,
    row,
)
from swarmscope_gui.model.camera import Backdrop, Camera
from swarmscope_gui.model.scenes import Scene
from swarmscope_gui.model.setup import Setup
from swarmscope_gui.model.ticks import round_range
from swarmscope_gui.plots.canvas import Canvas, SliceCanvas, canvas_kind, overlaid
from swarmscope_gui.plots.pane import Pane

_MOST_IN_A_ROW = 4
_MANY = 0.1


class LaneTile(QWidget):
    """A canvas under its lane's name."""

    def __init__(self, lane: int, kind: type[Canvas]) -> None:
        super().__init__()
        self.canvas = kind(lane_colour(lane))
        self.title = ElidedLabel(role="title")
        self.settings = ElidedLabel(role="muted")
        self.warning = label(role="muted")
        swatch = Swatch()
        swatch.show_lane(lane)
        self.settings.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        header = row(swatch, self.title, spacing=5)
        header.addWidget(self.settings, 1)
        header.addWidget(self.warning)
        header.setContentsMargins(ems(self, 1.2), 0, 8, 0)
        column(self, header, self.canvas, spacing=0)
        self.canvas.setMinimumSize(ems(self, 10), ems(self, 8))

    def show_missing(self, frame: ss.Frame) -> None:
        """Account for the particles that cannot be seen."""
        outside = frame.histogram.outside / frame.algorithm.particles
        if frame.diverged:
            self.warning.setText(f"{frame.diverged:,} diverged")
        else:
            self.warning.setText(f"{outside:.0%} out of view" if outside >= _MANY else "")
        theme.mark(self.warning, "grave", bool(frame.diverged))

    def show_label(self, text: str) -> None:
        title, _, settings = text.partition(", ")
        self.title.say(title)
        self.settings.say(settings)


class Arena(QWidget):
    frame_painted = Signal()
    """Every lane has painted a scene that it had not painted before."""
    landscape_painted = Signal()
    """Likewise for a backdrop."""

    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self._camera = camera
        self._backdrop: Backdrop | None = None
        self._frames: tuple[ss.Frame, ...] = ()
        self._starts: np.ndarray | None = None
        self._labels: list[str] = []
        self._owing_frame: set[object] = set()
        self._owing_landscape: set[object] = set()
        self.tiles: list[LaneTile] = []
        self.axes = Choice("Horizontal axis"), Choice("Vertical axis")
        self._pair = QWidget()
        across, up = label("across", "muted"), label("  up", "muted")
        self._pair.setLayout(row(across, self.axes[0], up, self.axes[1]))
        self._pair.hide()
        self.key = ElidedLabel(role="muted")
        self.fit = QPushButton("Fit view")
        self.fit.setProperty("role", "quiet")
        self.fit.setToolTip("Drag a plot to pan, scroll to zoom, double-click to fit")
        header = row(self._pair, spacing=12)
        header.addWidget(self.key, 1)
        header.addWidget(self.fit)
        header.setContentsMargins(ems(self, 1.2), 4, 8, 0)
        self._grid = QGridLayout()
        self._grid.setSpacing(2)
        column(self, header, spacing=2).addLayout(self._grid, 1)

        self.fit.clicked.connect(self._fit)
        for choice in self.axes:
            choice.activated.connect(self._choose_axes)

    @property
    def rows(self) -> int:
        return math.ceil(len(self._labels) / _MOST_IN_A_ROW)

    def show_setup(self, setup: Setup) -> None:
        self._labels = lane_labels(setup.racing)
        if self._backdrop is not None:
            self._arrange(self._backdrop)

    def show_backdrop(self, backdrop: Backdrop) -> None:
        self._backdrop = backdrop
        self._arrange(backdrop)
        marks = overlaid(backdrop, self._starts)
        for tile in self.tiles:
            tile.canvas.show_landscape(backdrop.landscape, marks)
            if backdrop.fitted:
                tile.canvas.show_view(backdrop.view)
        self._owing_landscape = {tile.canvas.main for tile in self.tiles}
        self._show_axes(backdrop)

    def show_starts(self, starts: np.ndarray | None) -> bool:
        """Says whether they are new."""
        new, self._starts = starts is not self._starts, starts
        if new and self._backdrop is not None:
            marks = overlaid(self._backdrop, starts)
            for tile in self.tiles:
                tile.canvas.main.show_ground(marks)
        return new

    def show_scene(self, scene: Scene | None) -> None:
        backdrop, self._frames = self._backdrop, scene.frames if scene else ()
        if backdrop is None:
            return
        # A scene and its backdrop are made apart, so either can be the first to follow an edit.
        if scene is None or not _suits(scene, backdrop):
            for tile in self.tiles:
                tile.canvas.clear_picture()
                tile.warning.clear()
            self._owing_frame.clear()
            self.key.say(_key(backdrop, None, starts=False))
            return
        lanes = zip(self.tiles, scene.pictures, scene.frames, scene.trails, strict=True)
        for tile, picture, frame, trails in lanes:
            tile.canvas.show_picture(picture, frame, trails)
            tile.show_missing(frame)
        self._link_values(scene)
        self._owing_frame = {tile.canvas.main for tile in self.tiles}
        self.key.say(_key(backdrop, scene, starts=self._starts is not None))

    def _link_values(self, scene: Scene) -> None:
        """Give the histograms of f one range, so that they can be compared."""
        if edges := [each.values.edges for each in scene.pictures if each.values is not None]:
            limits = round_range(edges, log=False, margin=0.02)
            for tile in self.tiles:
                if isinstance(tile.canvas, SliceCanvas):
                    tile.canvas.values.span(0, *limits)

    def _arrange(self, backdrop: Backdrop) -> None:
        """Have a tile of the right kind for each lane."""
        kind, count = canvas_kind(backdrop.problem, backdrop.view), len(self._labels)
        if [type(tile.canvas) for tile in self.tiles] != [kind] * count:
            while self.tiles and (
                len(self.tiles) > count or type(self.tiles[-1].canvas) is not kind
            ):
                self._grid.removeWidget(self.tiles[-1])
                discard(self.tiles.pop())
            while len(self.tiles) < count:
                self.tiles.append(self._new_tile(kind, backdrop))
            columns = math.ceil(count / max(self.rows, 1))
            for lane, tile in enumerate(self.tiles):
                self._grid.removeWidget(tile)
                self._grid.addWidget(tile, *divmod(lane, columns))
            for k in range(_MOST_IN_A_ROW):
                self._grid.setColumnStretch(k, int(k < columns))
                self._grid.setRowStretch(k, int(k * columns < count))
        for tile, text in zip(self.tiles, self._labels, strict=True):
            tile.show_label(text)

    def _new_tile(self, kind: type[Canvas], backdrop: Backdrop) -> LaneTile:
        tile = LaneTile(len(self.tiles), kind)
        tile.canvas.show_view(backdrop.view)
        tile.canvas.show_landscape(backdrop.landscape, overlaid(backdrop, self._starts))
        tile.canvas.main.sigRangeChangedManually.connect(self._pan)
        tile.canvas.main.double_clicked.connect(self._fit)
        tile.canvas.main.painted.connect(self._count_paint)
        return tile

    def _show_axes(self, backdrop: Backdrop) -> None:
        problem = backdrop.problem
        self._pair.setVisible(len(problem.free) > 2)
        if len(problem.free) > 2 and backdrop.fitted:
            for choice, axis in zip(self.axes, backdrop.view.axes, strict=True):
                choice.clear()
                choice.addItems([problem.variables[k] for k in problem.free])
                choice.setCurrentIndex(list(problem.free).index(axis))

    def _choose_axes(self) -> None:
        if self._backdrop is not None:
            free = self._backdrop.problem.free
            across, up = (int(free[choice.currentIndex()]) for choice in self.axes)
            axes = self._backdrop.view.axes[::-1] if across == up else (across, up)
            self._camera.fit(axes, self._frames)

    def _pan(self) -> None:
        if self._backdrop is not None and isinstance(pane := self.sender(), Pane):
            axes = self._backdrop.view.axes
            low, high = zip(*pane.viewRange()[: len(axes)], strict=True)
            view = self._camera.move(ss.View(axes, tuple(map(float, low)), tuple(map(float, high))))
            for tile in self.tiles:
                tile.canvas.show_view(view)

    def _fit(self) -> None:
        self._camera.fit(frames=self._frames)

    def _count_paint(self) -> None:
        pane = self.sender()
        for owing, paid in (
            (self._owing_landscape, self.landscape_painted),
            (self._owing_frame, self.frame_painted),
        ):
            if owing == {pane}:
                paid.emit()
            owing.discard(pane)


def _suits(scene: Scene, backdrop: Backdrop) -> bool:
    frame = scene.frames[0]
    return frame.problem.variables == backdrop.problem.variables and all(
        picture.view.axes == backdrop.view.axes for picture in scene.pictures
    )


def _key(backdrop: Backdrop, scene: Scene | None, *, starts: bool) -> str:
    """What the marks on show mean."""
    parts = ["● particles", "☆ best so far"]
    if scene and any(picture.marginals[0].target for picture in scene.pictures):
        parts.append(f"— target, exp({'+' if backdrop.problem.maximize else '−'}f/T)")
    if scene and any(picture.marginals[0].exact for picture in scene.pictures):
        parts.append("purple: Fokker–Planck, now")
    if starts:
        parts.append("grey: starts")
    if backdrop.arrows is not None:
        parts.append("→ ascent" if backdrop.problem.maximize else "→ descent")
    if backdrop.landscape is None:
        parts.append("a black box has no landscape")
    elif backdrop.landscape.sliced:
        parts.append("contours: a slice through the best point")
    return "     ".join(parts)
