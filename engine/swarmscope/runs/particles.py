"""A run's last particles, which stay on their device until they are read."""

import contextlib
import os
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from swarmscope.algorithms.core.fields import VALUE
from swarmscope.backends.backend import Device
from swarmscope.backends.swarm import Swarm
from swarmscope.errors import DeviceError
from swarmscope.graph.node import Node
from swarmscope.runs.lazy import Lazy
from swarmscope.runs.stepper import Stepper, reported

_READERS = min(os.cpu_count() or 1, 16)
"""One thread would take longer over a large swarm than a GPU's steps do."""
_SHARE_KEPT = 1 / 16
"""Of an OpenCL device's memory, for earlier results. A run may take nine tenths."""
_kept: "weakref.WeakKeyDictionary[Lazy[np.ndarray], tuple[Device, int]]" = (
    weakref.WeakKeyDictionary()
)
"""What is still on OpenCL devices, with its bytes."""


def particles_of(stepper: Stepper, dtype: np.dtype) -> tuple[Lazy[np.ndarray], Lazy[np.ndarray]]:
    """The positions and the values as users see them. They must be read before any further step."""
    problem, ceiling, sign = stepper.problem, stepper.ceiling, stepper.problem.sign
    return (
        _lazily(stepper, stepper.kernels.x, problem.space.embed, (problem.dim,), dtype),
        _lazily(stepper, VALUE, lambda found: sign * reported(found, ceiling), (), float),
    )


def make_room(device: Device | None = None) -> None:
    """Fetch the particles of earlier results if they take much of the device, or else all."""
    held = {
        lazy: size
        for lazy, (on, size) in list(_kept.items())
        if device in (on, None) and not lazy.computed
    }
    if not device or sum(held.values()) > _SHARE_KEPT * device.memory:
        for lazy in held:
            with contextlib.suppress(DeviceError):
                _ = lazy.value
            _kept.pop(lazy, None)


def _lazily(
    stepper: Stepper, field: Node, convert: Callable[..., Any], shape: tuple[int, ...], dtype: Any
) -> Lazy[np.ndarray]:
    swarm = stepper.swarm.only(field)
    lazy = Lazy[np.ndarray](partial(_fetch, swarm, field, stepper.chunks(), convert, shape, dtype))
    if (device := swarm.backend.device).backend == "opencl":
        _kept[lazy] = device, swarm.array(field).size * swarm.array(field).dtype.itemsize
    return lazy


def _fetch(
    swarm: Swarm,
    field: Node,
    chunks: list[tuple[int, int]],
    convert: Callable[..., Any],
    shape: tuple[int, ...],
    dtype: Any,
) -> np.ndarray:
    found = np.empty((swarm.particles, *shape), dtype)

    def fetch(first: int, count: int) -> None:
        found[first : first + count] = convert(swarm.read(field, first, count))

    with ThreadPoolExecutor(_READERS) as readers:
        each = readers.map if len(chunks) > 1 else map
        list(each(fetch, *zip(*chunks, strict=True)))
    return found


if hasattr(os, "register_at_fork"):
    # A forked process cannot use its parent's drivers.
    os.register_at_fork(before=make_room)
