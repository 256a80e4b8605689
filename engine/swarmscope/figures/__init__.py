"""What each plot shows, as plain data, and its rendering to files.

The names here need neither Qt nor Matplotlib. `figures.export` draws them to files.
"""

from swarmscope.figures.curves import (
    AGAINST,
    QUANTITIES,
    Curve,
    Quantity,
    curve,
    default_axis,
    quantities_for,
    spans_decades,
)
from swarmscope.figures.landscapes import Landscape, Profile, Surface, landscape
from swarmscope.figures.lanes import (
    EXACT_COLOUR,
    MAX_LANES,
    density_colours,
    lane_colour,
    lane_dash,
    lane_labels,
    time_step,
)
from swarmscope.figures.pictures import Distribution, Picture, picture
from swarmscope.figures.plates import Fact, Plate, Plot, Series
from swarmscope.figures.scenes import SCENES, Scene, prepare_scenes, scene, scenes_for
from swarmscope.figures.scenes.points import POINT_SCENES, point_scene, point_scenes, point_tables
from swarmscope.figures.scenes.trajectories import playback_seconds
from swarmscope.figures.table import COLUMNS, number_text, problem_summary, table_row

__all__ = [
    "AGAINST",
    "COLUMNS",
    "EXACT_COLOUR",
    "MAX_LANES",
    "POINT_SCENES",
    "QUANTITIES",
    "SCENES",
    "Curve",
    "Distribution",
    "Fact",
    "Landscape",
    "Picture",
    "Plate",
    "Plot",
    "Profile",
    "Quantity",
    "Scene",
    "Series",
    "Surface",
    "curve",
    "default_axis",
    "density_colours",
    "landscape",
    "lane_colour",
    "lane_dash",
    "lane_labels",
    "number_text",
    "picture",
    "playback_seconds",
    "point_scene",
    "point_scenes",
    "point_tables",
    "prepare_scenes",
    "problem_summary",
    "quantities_for",
    "scene",
    "scenes_for",
    "spans_decades",
    "table_row",
    "time_step",
]
