"""Arrays that stay on the device between steps, and the kernels that calculate them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from swarmscope.algorithms.core.peers import BatchIndex
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.loops import repeat, substitute
from swarmscope.graph.node import INT, Node
from swarmscope.graph.tracer import Tracer, lift

BLOCK = 32
Rows = int | Callable[[int], int]
"""The number of a table's rows, or a function that gives it from the number of particles."""
_TOGETHER = 4
"""Columns of a large matrix that a product adds in one pass over its result."""


@dataclass(frozen=True)
class Column:
    """Reads a field that holds a number or a vector for each worker, or for each particle."""

    field: Node
    batch: BatchIndex

    def __getitem__(self, key: Any) -> Any:
        """`column[row]` is a row's number or vector, and `column[row, k]` has some elements."""
        length = self.field.length
        whole = Tracer(nodes.iota(length)) if length else 0
        row, k = (lift(part, INT) for part in (key if isinstance(key, tuple) else (key, whole)))
        lane = row & BLOCK - 1
        start = (row - lane) * length + lane if length > 1 else row
        return self.batch.lookup(self.field.detail, start + k * BLOCK, self.field.dtype)

    def __matmul__(self, vector: Any) -> Any:
        """The product of the square matrix in the first rows with a vector."""
        return product(lambda k: self[Tracer(nodes.iota(self.field.length)), k], vector)


def product(column: Callable[[Any], Any], vector: Any, wanted: Any = True) -> Any:
    """The product of a square matrix, whose columns `column(k)` gives, with a vector.

    Unless it is `wanted`, alike for all the particles, it takes no time and means nothing.
    """
    size = vector.size
    together = _TOGETHER if size > BLOCK else 1

    def add(turn: Any, total: Any) -> list[Any]:
        places = (turn * together + k for k in range(together))
        return [sum((column(k) * vector[k] for k in places), total)]

    rest = (column(k) * vector[k] for k in range(size - size % together, size))
    return repeat(np.where(wanted, size // together, 0), [sum(rest, np.zeros(size))], add)[0]


class Stage(NamedTuple):
    """A kernel that a worker runs for each row of a table."""

    table: "Table"
    kernel: Kernel


class Table:
    """Named columns on the device, with a row for each worker. They begin as zeros.

    A traced value is calculated by each `update` that uses it, from the tables as they then are.
    An update reads the columns that it sets only through `own`, unless there is a single row.
    """

    def __init__(self, rows: Rows, batch: BatchIndex, stages: list[Any]) -> None:
        self.rows, self._batch, self._stages = rows, batch, stages
        self.fields: dict[str, Node] = {}

    def declare(self, **examples: Any) -> "Table":
        """Add columns with the types and the lengths of these values."""
        for name, example in examples.items():
            like = lift(example, INT).node
            self.fields.setdefault(name, nodes.field(name, like.dtype, like.length))
        return self

    def column(self, name: str) -> Column:
        return Column(self.fields[name], self._batch)

    def __getitem__(self, name: str) -> Any:
        """The first row of a column."""
        return self.column(name)[0]

    def own(self, name: str) -> Any:
        """The worker's own row of a column, before the update."""
        return Tracer(self.fields[name])

    def update(self, **values: Any) -> "Table":
        """Add the kernel in which each worker sets its row of these columns."""
        self.declare(**values)
        fields = [self.fields[name] for name in values]
        new = [lift(v).to(old.dtype).node for old, v in zip(fields, values.values(), strict=True)]
        if alone := self.rows == 1:
            new = substitute(new, {self[name].node: each for name, each in self.fields.items()})
        updates = Kernel.of(dict(zip(fields, new, strict=True))).updates
        self._stages.append(Stage(self, Kernel(updates, divergent=alone, sparse=alone)))
        return self

    def update_elements(self, name: str, count: Any, element: Callable[[Any], Any]) -> None:
        """Add the kernel that sets the first `count` elements of each row, and copies no others."""

        def write(k: Any, row: Any) -> list[Any]:
            row[k] = element(k)
            return [row]

        [loop] = repeat(count, [self.own(name)], write)[0].node.args
        self._stages.append(Stage(self, Kernel((), then=(loop,))))
