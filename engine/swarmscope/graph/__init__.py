"""Typed array expressions for one particle: tracing, gradients and random numbers."""

from swarmscope.graph import numpy_rules as _  # noqa: F401  (teaches tracers NumPy's functions)
