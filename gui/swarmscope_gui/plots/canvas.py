"""One lane's picture. There is a layout for one variable, for two, and for more."""

import numpy as np
from PySide6.QtGui import QResizeEvent

import swarmscope as ss
from swarmscope.figures import Distribution, Landscape, Picture, Profile, Surface, density_colours
from swarmscope_gui import theme
from swarmscope_gui.plots.marks import Bars, Dots, Image, Line, Mark, Star, Tag, tint
from swarmscope_gui.plots.pane import Pane, Sheet

# A swarm up to this size is all dots. A larger one is a density, with a few dots to show motion.
_MOST_DOTS = 1000
_DOTS_OVER_DENSITY = 150

# Valleys are light, so that the particles that gather there stand out. The last entry is for
# points beyond a wall or with no finite value.
_SHADES = np.linspace((255, 255, 255, 255), (214, 221, 231, 255), 256).astype(np.uint8)
_SHADES[255] = 190, 190, 190, 255


def ground(landscape: Landscape | None) -> list[Mark]:
    """The landscape's marks, which all the lanes share."""
    if isinstance(landscape, Profile):
        low, high = landscape.limits
        # Far enough off the plot to keep the slope, near enough for Qt's arithmetic.
        values = np.clip(landscape.values, low - 50 * (high - low), high + 50 * (high - low))
        return [Line(landscape.x, values, tint(theme.MUTED), bold=True)]
    if isinstance(landscape, Surface):
        shade = np.nan_to_num(254 * landscape.shade, nan=255).astype(np.uint8)
        x, y = landscape.lines.T
        view = landscape.view
        return [Image(shade, _SHADES, view.low, view.high), Line(x, y, tint(theme.MUTED, 0.5))]
    return []


def canvas_kind(problem: ss.Problem, view: ss.View) -> type["Canvas"]:
    if len(view.axes) == 1:
        return LineCanvas
    return PlaneCanvas if len(problem.free) <= 2 else SliceCanvas


class Canvas(Sheet):
    """`main` holds the landscape, and is the pane that the mouse moves."""

    def __init__(self, colour: str, *, axes: int) -> None:
        super().__init__()
        self.colour = colour
        self.main = Pane(x=True, y=axes == 2)
        self.panes = [self.main]
        self.landscape: Landscape | None = None
        self._density_colours = density_colours(colour)

    def show_view(self, view: ss.View) -> None:
        for axis, (low, high) in enumerate(zip(view.low, view.high, strict=True)):
            self.main.span(axis, low, high)

    def show_landscape(self, landscape: Landscape | None, marks: list[Mark]) -> None:
        self.landscape = landscape
        self.main.show_ground(marks)

    def show_picture(self, picture: Picture, frame: ss.Frame) -> None:
        raise NotImplementedError

    def clear_picture(self) -> None:
        for pane in self.panes:
            pane.show_marks(())

    def _side_pane(self, row: int, column: int) -> Pane:
        self.panes.append(Pane())
        self.ci.addItem(self.panes[-1], row, column)
        return self.panes[-1]

    def _show_cloud(self, picture: Picture, frame: ss.Frame) -> None:
        marks: list[Mark] = []
        if picture.density is not None and _crowded(frame):
            view = picture.view
            marks.append(Image(picture.density, self._density_colours, view.low, view.high))
        marks.append(self._dots(picture.sample, frame))
        if picture.best is not None:
            marks.append(Star(*picture.best))
        across, up = picture.names
        self.main.show_marks([*marks, Tag(up), Tag(across, low_right=True)])

    def _dots(self, points: np.ndarray, frame: ss.Frame) -> Dots:
        if _crowded(frame):
            return Dots(points[:_DOTS_OVER_DENSITY], tint(self.colour).darker(135).name(), 4)
        return Dots(points, self.colour, 7 if self.main.height() > 200 else 5)

    def _show_distribution(
        self, pane: Pane, shown: Distribution, *tags: Tag, sideways: bool = False
    ) -> None:
        colour = tint(self.colour, 0.6)
        heights = np.minimum(shown.density, 2 * shown.top)
        marks: list[Mark] = [Bars(shown.edges, heights, colour, sideways=sideways)]
        if shown.target is not None:
            x, y = shown.target[::-1] if sideways else shown.target
            marks.append(Line(x, y, tint(theme.INK), bold=pane.height() > 60 and not sideways))
        pane.span(0 if sideways else 1, 0, shown.top)
        pane.show_marks([*marks, *tags])


class LineCanvas(Canvas):
    """The particles on the graph of f, above their histogram and the target's density."""

    def __init__(self, colour: str) -> None:
        super().__init__(colour, axes=1)
        self.ci.addItem(self.main, 0, 1)
        self.histogram = self._side_pane(1, 1)
        self.add_axis("left", self.main, 0, 0)
        self.add_axis("bottom", self.histogram, 2, 1)
        self.ci.layout.setRowSpacing(0, 6)

    def show_view(self, view: ss.View) -> None:
        super().show_view(view)
        self.histogram.span(0, view.low[0], view.high[0])

    def show_landscape(self, landscape: Landscape | None, marks: list[Mark]) -> None:
        super().show_landscape(landscape, marks)
        self.main.span(1, *(landscape.limits if isinstance(landscape, Profile) else (-1, 1)))

    def show_picture(self, picture: Picture, frame: ss.Frame) -> None:
        x = picture.sample[:, 0]
        profile = self.landscape if isinstance(self.landscape, Profile) else None
        heights = profile.height(x) if profile else np.zeros_like(x)
        marks: list[Mark] = [self._dots(np.column_stack([x, heights]), frame), Tag("f")]
        if picture.best is not None and frame.best_value is not None:
            marks.append(Star(picture.best[0], frame.best_value if profile else 0.0))
        self.main.show_marks(marks)
        tags = Tag("density"), Tag(picture.names[0], low_right=True)
        self._show_distribution(self.histogram, picture.marginals[0], *tags)


class PlaneCanvas(Canvas):
    """The swarm over the contours of f, with each variable's marginal against the target's."""

    def __init__(self, colour: str) -> None:
        super().__init__(colour, axes=2)
        self.ci.addItem(self.main, 1, 1)
        self.marginals = self._side_pane(0, 1), self._side_pane(1, 2)
        self.add_axis("left", self.main, 1, 0)
        self.add_axis("bottom", self.main, 2, 1)
        self.ci.layout.setRowSpacing(0, 1)
        self.ci.layout.setColumnSpacing(1, 1)

    def show_view(self, view: ss.View) -> None:
        super().show_view(view)
        for axis, pane in enumerate(self.marginals):
            pane.span(axis, view.low[axis], view.high[axis])

    def show_picture(self, picture: Picture, frame: ss.Frame) -> None:
        self._show_cloud(picture, frame)
        for axis, pane in enumerate(self.marginals):
            self._show_distribution(pane, picture.marginals[axis], sideways=axis == 1)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:
            depth = round(0.13 * min(self.width(), self.height()))
            self.ci.layout.setRowFixedHeight(0, depth)
            self.ci.layout.setColumnFixedWidth(2, depth)


class SliceCanvas(Canvas):
    """The swarm on two of its coordinates, above the histogram of f."""

    def __init__(self, colour: str) -> None:
        super().__init__(colour, axes=2)
        self.ci.addItem(self.main, 0, 1)
        self.values = self._side_pane(2, 1)
        self.add_axis("left", self.main, 0, 0)
        self.add_axis("bottom", self.main, 1, 1)
        self.add_axis("bottom", self.values, 3, 1)
        self.ci.layout.setRowStretchFactor(0, 4)

    def show_picture(self, picture: Picture, frame: ss.Frame) -> None:
        self._show_cloud(picture, frame)
        if picture.values is not None:
            self.values.span(0, picture.values.edges[0], picture.values.edges[-1])
            self._show_distribution(self.values, picture.values, Tag("f", low_right=True))


def _crowded(frame: ss.Frame) -> bool:
    return (frame.algorithm.particles or 0) > _MOST_DOTS
