"""The lanes side by side, with linked axes."""

import math

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

import swarmscope as ss
from swarmscope.figures import lane_colour, lane_labels
from swarmscope_gui.controls.fields import (
    Choice,
    ElidedLabel,
    column,
    discard,
    ems,
    label,
    row,
)
from swarmscope_gui.model.camera import Backdrop
from swarmscope_gui.model.scenes import Scene
from swarmscope_gui.model.session import Session
from swarmscope_gui.model.setup import SWARM, Setup
from swarmscope_gui.model.ticks import round_range
from swarmscope_gui.plots.canvas import Canvas, SliceCanvas, canvas_kind, overlaid
from swarmscope_gui.plots.pane import Pane
from swarmscope_gui.plots.tile import LaneTile

_MOST_IN_A_ROW = 4


class Arena(QWidget):
    frame_painted = Signal()
    """Every lane has painted a scene that it had not painted before."""
    landscape_painted = Signal()
    """Likewise for a backdrop."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._camera = session, session.camera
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
        header.setContentsMargins(ems(self, 1.2), 0, 8, 0)
        self._header = QWidget()
        self._header.setLayout(header)
        self._grid = QGridLayout()
        self._grid.setSpacing(2)
        layout = column(self, self._header, spacing=2)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addLayout(self._grid, 1)

        self.fit.clicked.connect(self._fit)
        for choice in self.axes:
            choice.activated.connect(self._choose_axes)

    @property
    def rows(self) -> int:
        return max(math.ceil(len(self._labels) / _MOST_IN_A_ROW), 1)

    def show_setup(self, setup: Setup) -> None:
        self._labels = lane_labels(setup.racing)
        self._header.setVisible(setup.has_landscape and SWARM in setup.views)
        if setup.problem.space:
            self._backdrop = None
        self._arrange(setup)

    @property
    def _canvases(self) -> list[Canvas]:
        return [tile.canvas for tile in self.tiles if tile.canvas]

    def show_backdrop(self, backdrop: Backdrop) -> None:
        self._backdrop = backdrop
        self._arrange(self._session.setup)
        marks = overlaid(backdrop, self._starts)
        for canvas in self._canvases:
            canvas.show_landscape(backdrop.landscape, marks)
            if backdrop.fitted:
                canvas.show_view(backdrop.view)
        self._owing_landscape = set(self.tiles)
        self._show_axes(backdrop)

    def show_starts(self, starts: np.ndarray | None) -> bool:
        """Says whether they are new."""
        new, self._starts = starts is not self._starts, starts
        if new and self._backdrop is not None:
            marks = overlaid(self._backdrop, starts)
            for canvas in self._canvases:
                canvas.main.show_ground(marks)
        return new

    def show_scene(self, scene: Scene | None) -> None:
        backdrop, self._frames = self._backdrop, scene.frames if scene else ()
        for lane, tile in enumerate(self.tiles):
            fresh = scene is not None and scene.views[lane] == tile.view
            tile.show_plate(scene.plates[lane] if scene and fresh else None)
        self._owing_frame = set(self.tiles) if scene else set()
        if backdrop is None:
            return
        # A scene and its backdrop are made apart, so either can be the first to follow an edit.
        if scene is None or not _suits(scene, backdrop):
            for tile in self.tiles:
                tile.clear_picture()
            self._owing_frame.clear()
            self.key.say(_key(backdrop, None, starts=False))
            return
        lanes = zip(self.tiles, scene.pictures, scene.frames, scene.trails, strict=True)
        for tile, picture, frame, trails in lanes:
            tile.show_picture(picture, frame, trails)
        self._link_values(scene)
        self.key.say(_key(backdrop, scene, starts=self._starts is not None))

    def _link_values(self, scene: Scene) -> None:
        """Give the histograms of f one range, so that they can be compared."""
        if edges := [each.values.edges for each in scene.pictures if each.values is not None]:
            limits = round_range(edges, log=False, margin=0.02)
            for tile in self.tiles:
                if isinstance(tile.canvas, SliceCanvas):
                    tile.canvas.values.span(0, *limits)

    def _arrange(self, setup: Setup) -> None:
        """Have a tile of the right kind for each lane."""
        backdrop, count = self._backdrop, len(self._labels)
        kind = canvas_kind(backdrop.problem, backdrop.view) if backdrop else type(None)
        if [type(tile.canvas) for tile in self.tiles] != [kind] * count:
            while self.tiles and (
                len(self.tiles) > count or type(self.tiles[-1].canvas) is not kind
            ):
                self._grid.removeWidget(self.tiles[-1])
                discard(self.tiles.pop())
            while len(self.tiles) < count:
                self.tiles.append(self._new_tile(backdrop))
            columns = math.ceil(count / self.rows)
            for lane, tile in enumerate(self.tiles):
                self._grid.removeWidget(tile)
                self._grid.addWidget(tile, *divmod(lane, columns))
            for k in range(_MOST_IN_A_ROW):
                self._grid.setColumnStretch(k, int(k < columns))
                self._grid.setRowStretch(k, int(k * columns < count))
        lanes = zip(self.tiles, self._labels, setup.racing, setup.views, strict=True)
        for tile, text, algorithm, view in lanes:
            tile.show_label(text)
            tile.offer(setup.views_for(algorithm), view)

    def _new_tile(self, backdrop: Backdrop | None) -> LaneTile:
        lane, canvas = len(self.tiles), None
        if backdrop is not None:
            canvas = canvas_kind(backdrop.problem, backdrop.view)(lane_colour(lane))
            canvas.show_view(backdrop.view)
            canvas.show_landscape(backdrop.landscape, overlaid(backdrop, self._starts))
            canvas.main.sigRangeChangedManually.connect(self._pan)
            canvas.main.double_clicked.connect(self._fit)
        tile = LaneTile(lane, canvas)
        tile.painted.connect(self._count_paint)
        tile.view_chosen.connect(self._choose_view)
        return tile

    def _choose_view(self, lane: int, view: str) -> None:
        self._session.change(self._session.setup.with_view(lane, view))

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
            for canvas in self._canvases:
                canvas.show_view(view)

    def _fit(self) -> None:
        self._camera.fit(frames=self._frames)

    def _count_paint(self) -> None:
        tile = self.sender()
        for owing, paid in (
            (self._owing_landscape, self.landscape_painted),
            (self._owing_frame, self.frame_painted),
        ):
            if owing == {tile}:
                paid.emit()
            owing.discard(tile)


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
