"""A solution as plates and table cells, which need neither Qt nor Matplotlib. `pack` has files."""

from swarmscope.figures.solutions.plates import solution_plate, solution_plots
from swarmscope.figures.solutions.table import basin_columns, basin_points, basin_rows

__all__ = ["basin_columns", "basin_points", "basin_rows", "solution_plate", "solution_plots"]
