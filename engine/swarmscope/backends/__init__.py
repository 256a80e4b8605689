"""From a kernel's graph to running code, on Numba or OpenCL. Nothing here knows an algorithm."""
