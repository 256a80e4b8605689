"""Find the devices, and open a backend on one."""

import atexit
import ctypes.util
import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import psutil

from swarmscope.backends.backend import ON_THE_CPU, Backend, Device
from swarmscope.errors import SwarmscopeError

BACKENDS = ("auto", "numba", "opencl")
"""What `backend` may be, besides a device."""
_PROBE_SECONDS = 30
_NO_DRIVER = (
    "No OpenCL driver offers a device. Install your GPU maker's driver, or PoCL for the CPU."
)
_NO_PYOPENCL = (
    "The package pyopencl is not installed. It has no wheel for Windows on Arm; "
    "elsewhere, run: pip install pyopencl."
)
_probing = threading.Lock()


def devices(*, unusable: bool = False, refresh: bool = False) -> list[Device]:
    """List the devices that a run can use.

    Parameters
    ----------
    unusable : bool
        Also list the OpenCL devices that failed their self-test, each with its `fault`.
    refresh : bool
        Search again. By default the result of the first search is kept.

    Returns
    -------
    list of Device
        The CPU under Numba, then the OpenCL devices: discrete GPUs, integrated GPUs and the rest.
    """
    with _probing:
        if refresh:
            _opencl.cache_clear()
        return [device for device in (cpu(), *_opencl()) if unusable or not device.fault]


def cpu() -> Device:
    """The device of the Numba backend."""
    name = f"Numba, {threads()} threads" if threads() > 1 else "Numba, 1 thread"
    return Device(name, "numba", "cpu", True, _host_memory())


@functools.cache
def _host_memory() -> int:
    return psutil.virtual_memory().total


def named(backend: str | Device) -> Device:
    """The device that `backend` names. If it cannot be used, this raises, and picks no other."""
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
        raise SwarmscopeError(f"{reasons} You can still {ON_THE_CPU}.")
    return candidates[0]


def open_backend(device: Device, real: Any) -> Backend:
    """A new backend on the device, in the precision `real`."""
    if device.backend == "numba":
        from swarmscope.backends.numba_backend import NumbaBackend

        return NumbaBackend(device, real, threads())
    _prepare_environment()
    from swarmscope.backends.opencl_backend import OpenClBackend

    return OpenClBackend(device, real)


def threads() -> int:
    """How many threads work on the CPU may use."""
    chosen = os.environ.get("NUMBA_NUM_THREADS", "")
    if chosen.isdecimal() and int(chosen):
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _prepare_environment() -> None:
    # pyopencl's own cache needs a writable home folder, and drivers keep one anyway.
    os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
    if sys.platform != "win32" and "POCL_CACHE_DIR" not in os.environ and not _pocl_can_cache():
        os.environ["POCL_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="swarmscope-pocl-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # Containers often have NVIDIA's library without the file that tells the loader about it.
    chosen = {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS"} & os.environ.keys()
    if sys.platform == "linux" and not chosen:
        listed = any(Path("/etc/OpenCL/vendors").glob("*nvidia*"))
        if not listed and (library := ctypes.util.find_library("nvidia-opencl")):
            os.environ["OCL_ICD_FILENAMES"] = library


def _pocl_can_cache() -> bool:
    """Whether PoCL's cache folder is writable. If it is not, PoCL lists no device."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", ""), ".cache")
    folder = Path(caches, "pocl", "kcache").absolute()
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


@functools.cache
def _opencl() -> list[Device]:
    """The OpenCL devices, as found and tested by a child process."""
    if os.environ.get("SWARMSCOPE_OPENCL") == "0":
        return [_missing("It is turned off by SWARMSCOPE_OPENCL=0. Unset that, and restart.")]
    if importlib.util.find_spec("pyopencl") is None:
        return [_missing(_NO_PYOPENCL)]
    _prepare_environment()
    command = [sys.executable, "-P", "-m", "swarmscope.backends.opencl_probe"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    try:
        child = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
            env=environment,
            # On Windows, a console would flash up.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        output, fault = child.stdout, _NO_DRIVER
        if child.returncode:
            said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            fault = f"The driver crashed while loading ({said or child.returncode}). Update it."
    except subprocess.TimeoutExpired as error:
        output, fault = error.stdout or b"", "The driver hung while loading. Update it."
    except OSError as error:
        output, fault = b"", f"The self-test could not start ({error}). Try again."
    found = {}
    for line in output.splitlines():
        if line.startswith(b'{"name"'):
            described = json.loads(line)
            address = tuple(described.pop("address"))
            found[address] = Device(**described, address=address)
    return sorted(found.values(), key=_rank) or [_missing(fault)]


def _rank(device: Device) -> tuple[int, ...]:
    """A sort key that puts the best device first.

    Memory comes last, since an integrated GPU reports the host's, which is often the larger.
    """
    # Windows lists a GPU a second time, through a layer that translates to Direct3D.
    translated = "OpenCLOn12" in device.name
    return bool(device.fault), device.kind != "gpu", device.integrated, translated, -device.memory


def _missing(fault: str) -> Device:
    return Device("OpenCL", "opencl", "other", False, 0, fault)
