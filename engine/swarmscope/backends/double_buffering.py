"""Lets particles read each other as they were before a step, with no copy between steps."""

import functools

from swarmscope.backends.backend import REMEMBERED_KERNELS
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.loops import substitute, with_bodies
from swarmscope.graph.node import Node

EARLIER = "earlier "
"""Begins the name of the field that holds another's values before the step."""


@functools.lru_cache(REMEMBERED_KERNELS)
def double_buffered(kernel: Kernel) -> tuple[Kernel, list[Node]]:
    """The kernel rewritten, and the fields that it both changes and reads from its peers.

    It then reads those fields from their earlier copies and writes them whole, so the two arrays
    of each can trade places between steps. A kernel that changes fields in place stays as it is.
    """
    names = {node.detail[0] for node in with_bodies(kernel.roots) if node.op == "peer"}
    doubled = [field for field in kernel.written if field.detail in names]
    if kernel.then or not doubled:
        return kernel, doubled
    earlier = {old: nodes.field(EARLIER + old.detail, old.dtype, old.length) for old in doubled}
    roots = iter(substitute(kernel.roots, earlier))
    updates = tuple((old, next(roots)) for old, _ in kernel.updates)
    return Kernel(updates, tuple(roots)), doubled
