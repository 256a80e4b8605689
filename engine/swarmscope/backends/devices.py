"""Find the devices, and open a backend on one."""

import ctypes.util
import functools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import psutil

from swarmscope.backends.backend import Backend, Device
from swarmscope.errors import SwarmscopeError

_PROBE_SECONDS = 30
_NO_DRIVER = (
    "No OpenCL driver offers a device. Install your GPU maker's driver, or PoCL for the CPU."
)
_probing = threading.Lock()


def devices(*, unusable: bool = False) -> list[Device]:
    """The CPU under Numba, then the OpenCL devices that pass a self-test, GPUs first.

    With `unusable`, the others are listed too, each with its `fault`.
    """
    with _probing:
        return [device for device in (cpu(), *_opencl()) if unusable or not device.fault]


def cpu() -> Device:
    name = f"Numba, {_threads()} thread{'s' * (_threads() > 1)}"
    return Device(name, "numba", "cpu", True, psutil.virtual_memory().total)


def named(backend: str | Device) -> Device:
    """The device that was asked for, or a refusal. It is never replaced."""
    if isinstance(backend, Device):
        candidates = [backend]
    elif backend == "numba":
        candidates = [cpu()]
    elif backend == "opencl":
        candidates = devices(unusable=True)[1:]
    else:
        raise SwarmscopeError(
            f"backend is {backend!r}. Use 'auto', 'numba', 'opencl' or one of devices()."
        )
    if candidates[0].fault:
        reasons = " ".join(f"Cannot use {each.name}: {each.fault}" for each in candidates)
        raise SwarmscopeError(f"{reasons} backend='numba' needs no driver.")
    return candidates[0]


def open_backend(device: Device, real: Any) -> Backend:
    if device.backend == "numba":
        from swarmscope.backends.numba_backend import NumbaBackend

        return NumbaBackend(device, real, _threads())
    _prepare_environment()
    from swarmscope.backends.opencl_backend import OpenClBackend

    return OpenClBackend(device, real)


def _threads() -> int:
    chosen = os.environ.get("NUMBA_NUM_THREADS", "")
    if chosen.isdecimal() and int(chosen):
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _prepare_environment() -> None:
    # pyopencl's own cache needs a writable home folder, and drivers keep one anyway.
    os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
    # Containers often have NVIDIA's library without the file that tells the loader about it.
    chosen = {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS"} & os.environ.keys()
    if sys.platform == "linux" and not chosen:
        listed = any(Path("/etc/OpenCL/vendors").glob("*nvidia*"))
        if not listed and (library := ctypes.util.find_library("nvidia-opencl")):
            os.environ["OCL_ICD_FILENAMES"] = library


@functools.cache
def _opencl() -> list[Device]:
    if os.environ.get("SWARMSCOPE_OPENCL") == "0":
        return [_missing("It is turned off by SWARMSCOPE_OPENCL=0.")]
    _prepare_environment()
    command = [sys.executable, "-P", "-m", "swarmscope.backends.opencl_probe"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        child = subprocess.run(
            command, capture_output=True, timeout=_PROBE_SECONDS, env=environment
        )
        output, fault = child.stdout, _NO_DRIVER
        if child.returncode:
            said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            fault = f"The driver crashed while loading ({said or child.returncode}). Update it."
    except subprocess.TimeoutExpired as error:
        output, fault = error.stdout or b"", "The driver hung while loading. Update it."
    found = {}
    for line in output.splitlines():
        if line.startswith(b'{"name"'):
            described = json.loads(line)
            address = tuple(described.pop("address"))
            found[address] = Device(**described, address=address)
    usable_first = sorted(found.values(), key=lambda d: (bool(d.fault), d.kind != "gpu", -d.memory))
    return usable_first or [_missing(fault)]


def _missing(fault: str) -> Device:
    return Device("OpenCL", "opencl", "other", False, 0, fault)
