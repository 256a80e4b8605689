"""Keeps compiled kernels on disk, under a key of everything that their machine code depends on."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import llvmlite
import numpy as np

from swarmscope import cache
from swarmscope.backends.emitter import Buffer
from swarmscope.backends.lowering import MemoryLayout
from swarmscope.graph.fingerprint import fingerprint
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import DType

COMPILER_SOURCES = (
    "graph/*.py",
    *(f"backends/{name}.py" for name in ("emitter", "lowering", "schedule")),
    *(
        f"backends/numba_{name}.py"
        for name in ("builder", "cache", "compiler", "emitter", "entries", "vectors")
    ),
)
"""The files that turn a graph into machine code. A version number would miss an edit to them."""


class ObjectCode(NamedTuple):
    """A compiled kernel, before it is loaded."""

    layout: MemoryLayout
    entries: list[str]
    content: bytes


def _compiler_digest(package: Path) -> str | None:
    """The SHA-256 of the compiler's sources. None in an installation that lacks them."""
    groups = [sorted(package.glob(pattern)) for pattern in COMPILER_SOURCES]
    try:
        sources = [path.read_bytes() for group in groups for path in group]
    except OSError:
        return None
    return hashlib.sha256(b"\0".join(sources)).hexdigest() if all(groups) else None


# It is read along with the modules, since an upgrade may replace them while a program runs.
_COMPILER = _compiler_digest(Path(__file__).parents[1])


class CacheEntry:
    """The place on disk for one kernel, in one precision, on the processor that `target` names."""

    def __init__(self, kernel: Kernel, real: np.dtype, target: tuple[str, ...]) -> None:
        digest, self._nodes = fingerprint(kernel)
        tools = _COMPILER, llvmlite.__version__, np.__version__
        self._key = repr((tools, target, real.name, digest)).encode()

    def read(self) -> ObjectCode | None:
        if not _COMPILER or not (saved := cache.read(self._key)):
            return None
        header, _, content = saved.partition(b"\n")
        entries, buffers, fields, shared, scratch = json.loads(header)
        layout = MemoryLayout(
            [Buffer(role, DType(dtype), name) for role, dtype, name in buffers],
            [self._nodes[k] for k in fields],
            scratch=Counter({DType(dtype): size for dtype, size in scratch}),
        )
        for position, parts in shared:
            layout.shared[layout.buffers[position]] = [self._nodes[k] for k in parts]
        return ObjectCode(layout, entries, content)

    def write(self, code: ObjectCode) -> None:
        """Save the code. Its layout gives nodes by number, so tables of data stay off the disk."""
        if not _COMPILER:
            return
        layout, number = code.layout, {node: k for k, node in enumerate(self._nodes)}.__getitem__
        header = (
            code.entries,
            [(role, dtype.value, name) for role, dtype, name in layout.buffers],
            [*map(number, layout.fields)],
            [
                (layout.buffers.index(b), [*map(number, parts)])
                for b, parts in layout.shared.items()
            ],
            [(dtype.value, size) for dtype, size in layout.scratch.items()],
        )
        cache.write(self._key, json.dumps(header).encode() + b"\n" + code.content)
