"""Finished runs on disk: a JSON description of the study, and an .npz file for each launch."""

import contextlib
import io
import json
import os
import secrets
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from swarmscope.disk import DRAFT, expanded, write_whole
from swarmscope.errors import SwarmscopeError
from swarmscope.studies.fingerprints import fingerprint
from swarmscope.studies.plan import Plan
from swarmscope.studies.tasks import CLOCKS, Outcome, Run

FOLDER, _DESCRIPTION = "saved-runs", "study.json"
_FORMAT, _VERSION = "swarmscope study", 1
_FACTS: dict[str, Any] = {
    **dict.fromkeys(["repeat", "seed", "together"], int),
    **{"best": float, "settings": dict, "stop_reason": str, "error": str | None, "device": str},
}
_CHOICES: dict[str, Any] = {"seed": int, "backend": str, "precision": str}
_MOST_JSON, _MOST_UNPACKED = 50_000_000, 1_000_000_000
"""In bytes. A small archive can unpack to a thousand times its size."""


class Store:
    """Only `saved-runs` inside the user's folder is read or written."""

    def __init__(self, out: Any) -> None:
        if not isinstance(out, str | os.PathLike) or not os.fspath(out) or "\0" in str(out):
            raise SwarmscopeError(f"out is {out!r:.80}. Give the name of a folder.")
        self.folder = expanded(out).absolute() / FOLDER
        self.damaged: list[str] = []

    def choices(self) -> dict[str, Any]:
        """The seed, backend and precision of the study that is saved here, if one is."""
        saved = self._description()
        return {name: saved[name] for name in _CHOICES} if saved else {}

    def claim(self, plan: Plan) -> None:
        """Begin the folder, or make sure that it holds this same study."""
        described, saved = json.loads(json.dumps(_described(plan))), self._description()
        if saved is None:
            with self._refusing():
                self.folder.mkdir(parents=True, exist_ok=True)
                write_whole(self.folder / _DESCRIPTION, json.dumps(described, indent=1).encode())
        elif differing := [name for name in described if saved.get(name) != described[name]]:
            raise SwarmscopeError(
                f"{self.folder} holds another study, which differs in: {', '.join(differing)}. "
                "Use another folder, or delete that one to start afresh."
            )

    def save(self, plan: Plan, outcome: Outcome) -> None:
        """Runs that never began are left out, so that they are tried again."""
        if not (runs := [run for run in outcome.runs if run.history]):
            return
        facts = [
            {name: getattr(run, name) for name in _FACTS} | {"columns": list(run.history)}
            for run in runs
        ]
        text = json.dumps({"pair": outcome.key, "runs": facts}, default=np.generic.item)
        arrays: dict[str, Any] = {"facts": np.frombuffer(text.encode(), np.uint8)}
        for k, run in enumerate(runs):
            arrays[f"history_{k}"] = np.array(list(run.history.values()), dtype=float)
            arrays |= {} if run.best_x is None else {f"best_x_{k}": run.best_x}
        np.savez_compressed(content := io.BytesIO(), **arrays)
        problem = [case.label for case in plan.cases].index(outcome.key[0])
        algorithm = [each.label for each in plan.contenders].index(outcome.key[1])
        name = f"runs-{problem}-{algorithm}-{runs[0].repeat}-{secrets.token_hex(4)}.npz"
        with self._refusing():
            write_whole(self.folder / name, content.getvalue())

    def load(self) -> Iterator[Outcome]:
        for path in sorted(self.folder.glob("runs-*.npz")):
            try:
                outcome = _read(path)
            # NumPy, zipfile and zlib have many ways to report a broken file.
            except Exception:
                self.damaged.append(path.name)
            else:
                yield outcome

    def _description(self) -> dict[str, Any] | None:
        with self._refusing():
            if not self.folder.exists():
                return None
            if all(path.name.startswith((DRAFT, ".DS_")) for path in self.folder.iterdir()):
                return None
            path, saved = self.folder / _DESCRIPTION, None
            with contextlib.suppress(FileNotFoundError, ValueError, RecursionError):
                if path.stat().st_size <= _MOST_JSON:
                    saved = json.loads(path.read_bytes())
        if isinstance(saved, dict) and saved.get("format") == _FORMAT:
            if saved.get("version") != _VERSION:
                raise SwarmscopeError(
                    f"{path} has version {saved.get('version')!r:.20}, and this SwarmScope reads "
                    f"version {_VERSION}. Update SwarmScope, or use another folder."
                )
            if _holds(saved, _CHOICES):
                return saved
        raise SwarmscopeError(
            f"{self.folder} has files, and no readable {_DESCRIPTION}. Use another folder."
        )

    @contextlib.contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SwarmscopeError(
                f"Cannot save the study in {self.folder}: {error.strerror or error}. Give a folder "
                "that you can write to, on a disk with free space."
            ) from error


def saved_seed(out: Any) -> int | None:
    """That of the study in this folder, if there is one."""
    return Store(out).choices().get("seed")


def _described(plan: Plan) -> dict[str, Any]:
    """All that decides a run's numbers. Repeats can be added later, and targets changed."""
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "swarmscope": metadata.version("swarmscope"),
        "seed": plan.seed,
        "backend": getattr(plan.backend, "backend", plan.backend),
        "precision": plan.precision,
        "steps": plan.steps,
        "max_evaluations": plan.max_evaluations,
        "problems": {case.label: fingerprint(case.problem, plan.start) for case in plan.cases},
        "algorithms": {each.label: repr(each.algorithm) for each in plan.contenders},
    }


def _holds(saved: dict[str, Any], kinds: dict[str, Any]) -> bool:
    return all(name in saved and isinstance(saved[name], kind) for name, kind in kinds.items())


def _read(path: Path) -> Outcome:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        sizes = {member.filename: member.file_size for member in arrays.zip.infolist()}
        if sizes["facts.npy"] > _MOST_JSON or sum(sizes.values()) > _MOST_UNPACKED:
            raise ValueError("It is larger than any launch.")
        saved = json.loads(arrays["facts"].tobytes())
        runs = tuple(
            _run(facts, arrays[f"history_{k}"], arrays.get(f"best_x_{k}"))
            for k, facts in enumerate(saved["runs"])
        )
    problem, algorithm = map(str, saved["pair"])
    return Outcome((problem, algorithm), runs)


def _run(facts: dict[str, Any], columns: np.ndarray, best_x: np.ndarray | None) -> Run:
    history = dict(zip(map(str, facts["columns"]), columns, strict=True))
    tabular = columns.ndim == 2 and columns.dtype == float
    if not (tabular and history.keys() >= {*CLOCKS, "best", "mean"} and _holds(facts, _FACTS)):
        raise ValueError("It is not a run.")
    with np.errstate(invalid="raise"):
        history |= {name: history[name].astype(np.int64) for name in CLOCKS[:2]}
    return Run(history=history, best_x=best_x, **{name: facts[name] for name in _FACTS})
