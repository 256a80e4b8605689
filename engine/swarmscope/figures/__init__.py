"""What each plot shows, as plain data, and its rendering to files.

The names here need neither Qt nor Matplotlib. `figures.export` draws them to files.
"""

from swarmscope.figures.curves import AGAINST, QUANTITIES, Curve, Quantity, curve, spans_decades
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
from swarmscope.figures.table import COLUMNS, number_text, table_row

__all__ = [
    "AGAINST",
    "COLUMNS",
    "EXACT_COLOUR",
    "MAX_LANES",
    "QUANTITIES",
    "Curve",
    "Distribution",
    "Landscape",
    "Picture",
    "Profile",
    "Quantity",
    "Surface",
    "curve",
    "density_colours",
    "landscape",
    "lane_colour",
    "lane_dash",
    "lane_labels",
    "number_text",
    "picture",
    "spans_decades",
    "table_row",
    "time_step",
]
