"""Refusals."""

from typing import Any


class SwarmscopeError(Exception):
    """A request that cannot be met. The message names the cause and the remedy."""


class DeviceError(SwarmscopeError):
    """A device could not build a kernel, ran out of memory or was lost. The CPU may serve."""

    result: Any = None
    """What had been done by then, if anything."""
