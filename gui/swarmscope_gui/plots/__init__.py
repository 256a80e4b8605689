"""Widgets that draw the plain data of `swarmscope.figures`."""
