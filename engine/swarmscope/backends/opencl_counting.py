"""OpenCL C for kernels that count, such as a histogram's.

A swarm that has converged lies in a few cells, and atomic additions to one address take turns.
So a work group counts the first cells that it meets in local memory, and adds them up at its end.
"""

from swarmscope.backends.emitter import COUNTS
from swarmscope.backends.opencl_emitter import OpenClEmitter

_BITS = 9
_EACH_SLOT = f"for (int slot = get_local_id(0); slot < {1 << _BITS}; slot += get_local_size(0))"
_BARRIER = "  barrier(CLK_LOCAL_MEM_FENCE);"


class CountingEmitter(OpenClEmitter):
    """An OpenCL emitter whose counters are first added up in a work group's local memory."""

    def count(self, cell: str) -> None:
        with self._braced(f"if ({cell} >= 0)"):
            self._line(f"const uint slot = (uint){cell} * 2654435769u >> {32 - _BITS};")
            self._line(f"const int owner = atomic_cmpxchg(&owners[slot], -1, {cell});")
            self._line(f"if (owner < 0 || owner == {cell}) atomic_inc(&tallies[slot]);")
            self._line(f"else atomic_inc(&{self._counter(cell)});")

    def _opening(self) -> list[str]:
        return [
            f"  local int owners[{1 << _BITS}], tallies[{1 << _BITS}];",
            f"  {_EACH_SLOT} owners[slot] = -1, tallies[slot] = 0;",
            _BARRIER,
            "  const int particle = first + (int)get_global_id(0);",
            "  if (particle < min(last, particles)) {",
        ]

    def _closing(self) -> list[str]:
        adding = f"atomic_add(&{self._counter('owners[slot]')}, tallies[slot]);"
        return ["  }", _BARRIER, f"  {_EACH_SLOT} if (tallies[slot]) {adding}"]

    def _counter(self, cell: str) -> str:
        return self.region(COUNTS).element.format(cell)
