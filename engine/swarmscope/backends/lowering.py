"""Walk a kernel's schedule, telling an emitter each load, operation, store and loop."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from swarmscope.backends.emitter import Buffer, Emitter, Region, Value
from swarmscope.backends.schedule import ElementLoop, Sink, periodic, schedule
from swarmscope.graph import loops
from swarmscope.graph import node as nodes
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import BOOL, INT, REAL, DType, Node


@dataclass
class MemoryLayout:
    """The buffers, fields and scratch memory that a launch of a kernel has to provide."""

    buffers: list[Buffer]
    fields: list[Node]
    shared: dict[Buffer, list[Node]] = field(default_factory=lambda: defaultdict(list))
    """The arguments, or the tables, that lie end to end in a buffer."""
    scratch: Counter[DType] = field(default_factory=Counter)
    """Elements of scratch for each particle in flight."""


class _Place(NamedTuple):
    """Where a vector is held: a region of memory, and its offset there."""

    region: Region
    dtype: DType
    offset: int = 0


def lower(kernel: Kernel, out: Emitter) -> MemoryLayout:
    """Write the kernel through the emitter, and return the memory that it needs."""
    layout = MemoryLayout(out.buffers, kernel.nodes("field"))
    memory = _Memory(out, layout)
    values = {nodes.PARTICLE: out.particle, nodes.BLOCK: out.block, nodes.PARTICLES: out.particles}
    places: dict[Node, _Place] = {}
    for node in (*kernel.nodes("argument"), *kernel.nodes("table")):
        place = memory.shared(node)
        if node.length:
            places[node] = place
        else:
            values[node] = memory.load(place)
    global_places, read = {}, set(nodes.toposort(kernel.roots))
    for node in layout.fields:
        buffer = Buffer("field", node.dtype, node.detail)
        places[node] = _Place(out.region(buffer, max(node.length, 1)), node.dtype)
        if node.length <= out.longest_private and node in read:
            global_places[node], places[node] = places[node], memory.new(node)
            memory.copy(global_places[node], places[node], node.length)
    held = periodic(kernel.roots)
    kept = {node: memory.new(node) for period in held for node in (period, *held[period])}
    for place in kept.values():
        memory.fill(place, 1, -1)
    with out.steps() as step:
        block = _Block(memory, {**values, nodes.STEP: step}, places, kernel.roots)
        for period, scalars in held.items():
            block.renew(period, scalars, kept)
        block.step(kernel)
    for node in kernel.written:
        if node in global_places:
            memory.copy(places[node], global_places[node], node.length)
    return layout


class _Memory:
    """Allocates, loads and stores a kernel's vectors. Truth values are held as integers."""

    def __init__(self, out: Emitter, layout: MemoryLayout) -> None:
        self.out = out
        self._layout = layout

    def integer(self, value: int) -> Value:
        return self.out.constant(value, INT)

    def shared(self, node: Node) -> _Place:
        buffer = Buffer(node.op, node.dtype)
        before = self._layout.shared[buffer]
        offset = sum(max(other.length, 1) for other in before)
        before.append(node)
        return _Place(self.out.region(buffer), node.dtype, offset)

    def new(self, like: Node, length: int | None = None) -> _Place:
        dtype = INT if like.dtype is BOOL else like.dtype
        length = like.length if length is None else length
        if length <= self.out.longest_private:
            return _Place(self.out.private(dtype, max(length, 1)), like.dtype)
        offset = self._layout.scratch[dtype]
        self._layout.scratch[dtype] += length
        return _Place(self.out.region(Buffer("scratch", dtype)), like.dtype, offset)

    def load(self, place: _Place, index: Value = None) -> Value:
        value = self.out.load(place.region, self._index(place, index))
        return self.out.truth(value) if place.dtype is BOOL else value

    def store(self, place: _Place, index: Value, value: Value) -> None:
        value = self.out.word(value) if place.dtype is BOOL else value
        self.out.store(place.region, self._index(place, index), value)

    def copy(self, source: _Place, target: _Place, length: int) -> None:
        with self.each(length) as index:
            self.store(target, index, self.load(source, index))

    def fill(self, place: _Place, length: int, value: Any) -> None:
        with self.each(length) as index:
            self.store(place, index, self.out.constant(value, place.dtype))

    @contextmanager
    def each(self, length: int, apart: bool = True) -> Iterator[Value]:
        loop = self.out.elements(length, apart) if length > 1 else nullcontext(self.integer(0))
        with loop as index:
            yield index

    def _index(self, place: _Place, index: Value) -> Value:
        if index is None:
            return self.integer(place.offset)
        if not place.offset:
            return index
        return self.out.apply("add", INT, [index, self.integer(place.offset)])


class _Block:
    """Lowers a kernel's step, or a loop's pass. Scalars have values, and vectors have places."""

    def __init__(
        self,
        memory: _Memory,
        values: Mapping[Node, Value],
        places: Mapping[Node, _Place],
        roots: Sequence[Node],
    ) -> None:
        self._memory, self._out = memory, memory.out
        self._uses = Counter([*roots, *(arg for n in nodes.toposort(roots) for arg in n.args)])
        self._places = dict(places)
        self._values = dict(values)
        self._values.update({n: memory.load(place) for n, place in places.items() if not n.length})

    def renew(self, period: Node, scalars: Sequence[Node], kept: Mapping[Node, _Place]) -> None:
        """Load scalars from where they are `kept`, after working them out if the period is new."""
        memory, out = self._memory, self._out
        self._prepare([period])
        outside = dict(self._values)
        with out.when(out.apply("ne", BOOL, [memory.load(kept[period]), outside[period]])):
            self._prepare(scalars)
            for node in period, *scalars:
                memory.store(kept[node], None, self._values[node])
        self._values = outside | {node: memory.load(kept[node]) for node in scalars}

    def step(self, kernel: Kernel) -> None:
        captured = [arg for loop in kernel.then for arg in loop.args[len(loop.detail.carried) :]]
        self.run(kernel.updates, kernel.counts, captured)
        for loop in kernel.then:
            self._repeat(loop, loop.args[: len(loop.detail.carried)])

    def run(
        self,
        updates: Sequence[tuple[Node, Node]],
        counts: Sequence[Node] = (),
        also: Sequence[Node] = (),
    ) -> None:
        plan = schedule(updates, counts, also)
        for stage in plan.stages:
            if isinstance(stage, ElementLoop):
                self._element_loop(stage)
            elif stage.op == "loop":
                self._loop(stage)
            else:
                self._call(stage)
        inputs = [node for loop in plan.commits for sink in loop.sinks for node in sink.inputs]
        self._prepare([*also, *inputs])
        for loop in plan.commits:
            with self._out.when(self._values[loop.guard]) if loop.guard else nullcontext():
                self._element_loop(loop)

    def _prepare(self, roots: Sequence[Node]) -> list[Node]:
        """Work out the scalars that the roots need, and list the vectors that they need."""
        order = nodes.toposort(roots, lambda node: node in self._values or node in self._places)
        for node in order:
            if not node.length:
                self._values[node] = self._compute(node, self._values.__getitem__, None)
        return [node for node in order if node.length]

    def _compute(self, node: Node, get: Any, index: Value) -> Value:
        out = self._out
        if node.op == "take":
            return self._memory.load(self._places[node.args[0]], get(node.args[1]))
        args = [get(arg) for arg in node.args]
        match node.op:
            case "const":
                return out.constant(node.detail, node.dtype)
            case "iota":
                return index
            case "broadcast":
                return args[0]
            case "mul" if node.dtype is REAL and self._uses[node] == 1:
                return out.fusible_product(*args)
            case "peer":
                name, aligned = node.detail
                buffer = Buffer("peer", node.dtype, name)
                return out.peer(buffer, args[0], args[1], args[2], aligned)
            case "lookup":
                return out.load(out.region(Buffer("lookup", node.dtype, node.detail)), args[0])
            case "patch":
                fast, rare, *operands = args
                place = self._memory.new(node, 1)
                self._memory.store(place, None, fast)
                with out.when(rare):
                    exact = out.apply(node.detail, node.dtype, operands)
                    patched = out.apply("where", node.dtype, [rare, exact, fast])
                    self._memory.store(place, None, patched)
                return self._memory.load(place)
        return out.apply(node.op, node.dtype, args)

    def _element_loop(self, loop: ElementLoop) -> None:
        memory = self._memory
        vectors = self._prepare([node for sink in loop.sinks for node in sink.inputs])
        totals = {sink: self._open(sink) for sink in loop.sinks}
        with memory.each(loop.length, all(sink.apart for sink in loop.sinks)) as index:
            elements: dict[Node, Value] = {}

            def get(node: Node) -> Value:
                if not node.length:
                    return self._values[node]
                if node not in elements:
                    elements[node] = memory.load(self._places[node], index)
                return elements[node]

            for node in vectors:
                elements[node] = self._compute(node, get, index)
            inputs = {sink: [get(node) for node in sink.inputs] for sink in loop.sinks}
            for sink in loop.sinks:
                self._write_element(sink, totals[sink], index, *inputs[sink])
        for sink in loop.sinks:
            if sink.how == "reduce" and not sink.owner.length:
                total = memory.load(self._places[sink.owner])
                shares = self._out.shares(total, sink.owner.dtype) if loop.length > 1 else [total]
                combine = functools.partial(self._combine, sink.owner)
                self._values[sink.owner] = functools.reduce(combine, shares)

    def _open(self, sink: Sink) -> _Place | None:
        """Allocate a sink's memory. For a reduction or a scan, return its running totals."""
        owner = sink.owner
        if sink.how != "count" and owner not in self._places:
            self._places[owner] = self._memory.new(owner)
        if sink.how not in ("reduce", "scan"):
            return None
        length = owner.length if sink.how == "reduce" else 1
        totals = self._places[owner] if sink.how == "reduce" else self._memory.new(owner, 1)
        identity: Any = nodes.IDENTITIES[owner.detail]
        if owner.dtype is INT:
            identity = int(np.clip(identity, -(2**31), 2**31 - 1))
        self._memory.fill(totals, length, identity)
        return totals

    def _write_element(
        self, sink: Sink, totals: _Place | None, index: Value, value: Value, where: Value = None
    ) -> None:
        memory, out = self._memory, self._out
        if sink.how == "count":
            out.count(out.apply("where", INT, [self._real_particle(), value, memory.integer(-1)]))
            return
        if totals is not None:
            value = self._combine(sink.owner, memory.load(totals, where), value)
            memory.store(totals, where, value)
        if sink.how != "reduce":
            place = self._places[sink.owner]
            place = place._replace(offset=place.offset + sink.offset)
            if sink.how == "add":
                value = out.apply("add", place.dtype, [memory.load(place, where), value])
            memory.store(place, index if where is None else where, value)

    def _combine(self, node: Node, total: Value, value: Value) -> Value:
        apply, how = self._out.apply, node.detail
        if how not in ("min", "max"):
            return apply(how, node.dtype, [total, value])
        better = apply("lt", BOOL, [value, total] if how == "min" else [total, value])
        if node.dtype is not INT:
            better = apply("or", BOOL, [better, apply("ne", BOOL, [value, value])])
        return apply("where", node.dtype, [better, value, total])

    def _real_particle(self) -> Value:
        """A flag that is false in the SIMD lanes that only pad the last block."""
        return self._out.apply("lt", BOOL, [self._out.particle, self._out.particles])

    def _call(self, node: Node) -> None:
        x, wanted = node.args
        self._prepare([wanted])
        lanes = self._out.apply("and", BOOL, [self._values[wanted], self._real_particle()])
        place = self._places[x]
        self._values[node] = self._out.call(place.region, place.offset, x.length, lanes)

    def _loop(self, node: Node) -> None:
        results = [loops.result(node, k) for k in range(len(node.detail.carried))]
        self._prepare(node.args[len(results) :])
        self._repeat(node, results)
        for result in results:
            if not result.length:
                self._values[result] = self._memory.load(self._places[result])

    def _repeat(self, node: Node, state: Sequence[Node]) -> None:
        """Run a loop in the memory of `state`."""
        body: loops.Body = node.detail
        captured = dict(zip(body.captured, node.args[len(state) :], strict=True))
        values = {name: self._values[arg] for name, arg in captured.items() if not arg.length}
        places = {name: self._places[arg] for name, arg in captured.items() if arg.length}
        places.update(zip(body.carried, (self._places[part] for part in state), strict=True))
        updates = [(a, b) for a, b in zip(body.carried, body.results, strict=True) if a is not b]
        roots = [*body.results, body.running]
        with self._out.repeat(body.count) as counter:
            if body.limit:
                self._out.leave_unless(self._out.apply("lt", BOOL, [counter, values[body.limit]]))
            block = _Block(self._memory, {**values, body.counter: counter}, places, roots)
            if body.running in body.carried:
                # A flag in the state is known before the pass, which is then saved.
                self._out.leave_unless(block._values[body.running])
            block.run(updates, also=[body.running])
            self._out.leave_unless(block._values[body.running])
