"""Handling the landscape directly: placing the start, reading f, zooming, and turning it in 3-D."""

from swarmscope_gui.features.handling.feature import Handling

__all__ = ["Handling"]
