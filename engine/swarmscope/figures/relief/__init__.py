"""A landscape over two variables as a lit surface in three dimensions, drawn without OpenGL.

Everything lies in one box, whose floor is the view, from -1 to 1 each way.
"""

from swarmscope.figures.relief.eye import Eye, Projection
from swarmscope.figures.relief.rendering import Rendering, render
from swarmscope.figures.relief.terrain import TOP, Terrain

__all__ = ["TOP", "Eye", "Projection", "Rendering", "Terrain", "render"]
