"""Launches the kernels of an algorithm's refit, on a swarm of workers for each of its tables."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from swarmscope.algorithms.core import Algorithm
from swarmscope.algorithms.core.refitting import (
    Generation,
    HostStage,
    HostView,
    RefittedAlgorithm,
    counts,
)
from swarmscope.algorithms.core.tables import Stage, Table
from swarmscope.backends.backend import Array, Series
from swarmscope.backends.emitter import Buffer
from swarmscope.backends.swarm import Swarm
from swarmscope.graph.kernel import Kernel
from swarmscope.graph.node import INT, Node

Generators = Sequence[np.random.Generator]
States = Sequence[dict[str, Any]]
_KEY = Buffer("lookup", INT, "key")


class Refitter:
    """Holds a `RefittedAlgorithm`'s tables on the device, where its steps look them up."""

    def __init__(self, swarm: Swarm, refit: Generation) -> None:
        self._swarm, self._stages, self._read = swarm, refit.stages, [*refit.fields.values()]
        self._workers = {stage.table: self._new_workers(stage.table) for stage in refit.stages}
        self._tables = {name: table for table in self._workers for name in table.fields}
        self._linked: object = None
        self._series: dict[tuple[Any, ...], Series] = {}
        self._kernels = [stage for stage in refit.stages if isinstance(stage, Stage)]
        for table, kernel in self._kernels:
            self._workers[table].compile(kernel)

    def adjust(self, algorithm: Algorithm) -> None:
        """Take over the swarm's arguments, which include the algorithm's settings."""
        assert isinstance(algorithm, RefittedAlgorithm)
        self.algorithm = algorithm
        self._linked = None

    def run(self, kernel: Kernel, step: int, steps: int, rngs: Generators, shared: States) -> int:
        """Queue up to so many steps of the kernel, each after its refit. Returns how many."""
        swarm, series = self._swarm, self._series_for(kernel)
        stepping = series and len(series.launches) > len(self._stages)
        queued = swarm.run_series(series, step, steps if stepping else 1) if series else 0
        if not queued:
            self.refit(step, rngs, shared)
        if not (queued and stepping):
            swarm.run(kernel, step)
        return queued or 1

    def refit(self, step: int, rngs: Generators, shared: States) -> None:
        """Queue the refit before a step, given each repeat's generator and shared state."""
        self._bring_up_to_date()
        for stage in self._stages:
            if isinstance(stage, Stage):
                self._workers[stage.table].run(stage.kernel, step, peers=self._arrays)
            else:
                for repeat, own in enumerate(zip(rngs, shared, strict=True)):
                    self._fill(stage, step, repeat, *own)

    def array(self, name: str) -> Array:
        """The device's array for a column, after a `refit`."""
        return self._arrays[name]

    def read(self, name: str, repeat: int = 0) -> np.ndarray:
        """A column of a table, or one of the particles' fields that the refit reads."""
        if table := self._tables.get(name):
            return self._workers[table].read(table.fields[name], repeat=repeat)
        [field] = (each for each in self._read if each.detail == name)
        return self._swarm.read(field, repeat=repeat)

    def foreseen(self, step: int, rngs: Generators, shared: States) -> "Refitter":
        """A copy in which `refit` has been made."""
        self._bring_up_to_date()
        trial, backend = copy.copy(self), self._swarm.backend
        trial._workers = {table: self._new_workers(table) for table in self._workers}
        trial._link()
        for name in self._tables:
            backend.copy(self._arrays[name], trial._arrays[name])
        trial.refit(step, rngs, shared)
        return trial

    def lookups(self) -> dict[str, np.ndarray]:
        """The tables' columns as they lie in memory."""
        arrays = ((name, self._arrays[name]) for name in self._tables)
        return {name: self._swarm.backend.read(array, 0, array.size) for name, array in arrays}

    def _series_for(self, step: Kernel) -> Series | None:
        """The refit's launches and if possible the step's. There is none if the host has a part."""
        if len(self._kernels) < len(self._stages):
            return None
        # A step that reads its peers leaves their fields in other arrays.
        key = step, *[id(self._swarm.array(each)) for each in self._read]
        if self._linked is not self._swarm.backend or key not in self._series:
            self._bring_up_to_date()
            refit = (self._workers[t].launch_of(k, self._arrays)[0] for t, k in self._kernels)
            self._series[key] = Series([*refit, *self._swarm.launch_of(step)])
        return self._series[key]

    def _bring_up_to_date(self) -> None:
        if self._linked is not self._swarm.backend:
            self._link()
            self._offer()
        self._look_up(self._swarm, self._read)

    def _new_workers(self, table: Table) -> Swarm:
        swarm = self._swarm
        rows = table.rows if isinstance(table.rows, int) else table.rows(swarm.particles)
        return Swarm(swarm.backend, rows, repeats=swarm.repeats)

    def _link(self) -> None:
        """Give the workers their arguments, and arrays that a change of precision replaces."""
        swarm = self._swarm
        self._linked = swarm.backend
        self._arrays: dict[str, Array] = {}
        self._series = {}
        self._lookups = {_KEY: swarm.lookups.get(_KEY)}
        for table, workers in self._workers.items():
            if workers.backend is not swarm.backend:
                workers.lookups = {}
                workers.convert(swarm.backend)
            workers.lookups = self._lookups
            self._look_up(workers, [*table.fields.values()])
        self._look_up(swarm, self._read)
        self._sizes = {f"size of {n}": a.size // swarm.repeats for n, a in self._arrays.items()}
        arguments = swarm.arguments | self._sizes | counts(swarm.particles)
        for workers in self._workers.values():
            workers.set(arguments | {"workers": workers.particles})
            workers.set({"ranked": self.algorithm.ranked()})

    def _offer(self) -> None:
        """Let the step look the tables up."""
        if self.algorithm.resamples:
            return
        self._swarm.lookups |= {b: a for b, a in self._lookups.items() if b.name in self._tables}
        self._swarm.set(self._sizes)

    def _look_up(self, swarm: Swarm, fields: list[Node]) -> None:
        for each in fields:
            array = self._arrays[each.detail] = swarm.array(each)
            self._lookups[Buffer("lookup", each.dtype, each.detail)] = array

    def _fill(self, stage: HostStage, step: int, repeat: int, *own: Any) -> None:
        swarm, read = self._swarm, partial(self.read, repeat=repeat)
        elapsed = step - swarm.arguments["began"]
        view = HostView(read, swarm.particles, self.algorithm.ranked(), elapsed, *own)
        for name, rows in stage.columns(view).items():
            self._workers[stage.table].write(stage.table.fields[name], rows, 0, repeat)
