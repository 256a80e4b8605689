"""What the command prints."""

import shutil
import textwrap
from collections.abc import Sequence

import swarmscope as ss
from swarmscope.cli.solution import solution_lines
from swarmscope.figures import COLUMNS, lane_labels, number_text, problem_summary, table_row

_LEFT_ALIGNED = ("algorithm", "where", "device", "backend", "kind", "float64", "precision")


def results_report(results: Sequence[ss.Result]) -> str:
    """The results table, the lanes' notes, and what it takes to repeat the run."""
    labels = lane_labels([result.algorithm for result in results])
    rows = []
    noted_by: dict[str, list[str]] = {}
    for label, result in zip(labels, results, strict=True):
        row = dict(zip(COLUMNS, table_row(label, result.frame), strict=True))
        del row["notes"]
        rows.append(row | {"seconds": f"{result.seconds:.3f}", "precision": result.precision})
        for note in result.notes:
            noted_by.setdefault(note, []).append(label)
    notes = [
        _paragraph(note if lanes == labels else f"{'; '.join(lanes)}: {note}")
        for note, lanes in noted_by.items()
    ]
    devices = dict.fromkeys(result.device.name for result in results)
    footer = f"Seed {results[0].seed}. {'; '.join(devices)}."
    problem, solution = results[0].problem, []
    if problem.space:
        best = min(results, key=lambda result: problem.sign * result.best_value)
        solution = [
            f"{problem.name}: {problem_summary(problem)}.",
            f"The best is {number_text(best.best_value, 8)}, from {labels[results.index(best)]}.",
            *solution_lines(problem, best.best_x),
        ]
    if (optimum := problem.optimum) is not None:
        footer = f"The optimum is {number_text(optimum.value, 8)}. {footer}"
    parts = [_table(rows), "\n".join(notes), "\n".join(map(_paragraph, solution)), footer]
    return "\n\n".join(filter(None, parts))


def devices_report(devices: Sequence[ss.Device]) -> str:
    """The usable devices, numbered for --backend, and why each of the others is not."""
    usable = [device for device in devices if device.fault is None]
    rows = [
        {
            "#": str(number),
            "device": device.name,
            "backend": device.backend,
            "kind": device.kind,
            "float64": "yes" if device.float64 else "no",
            "memory": f"{device.memory / 2**30:.1f} GiB",
        }
        for number, device in enumerate(usable)
    ]
    faults = [_paragraph(f"Cannot use {each.name}: {each.fault}") for each in devices if each.fault]
    return "\n\n".join([_table(rows), *faults])


def _table(rows: Sequence[dict[str, str]]) -> str:
    """Aligned columns under their headings, less those that are empty in every row."""
    columns = []
    for heading in rows[0]:
        cells = [heading, *(row[heading] for row in rows)]
        if any(cells[1:]):
            align = str.ljust if heading in _LEFT_ALIGNED else str.rjust
            columns.append([align(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _paragraph(text: str) -> str:
    return textwrap.fill(text, shutil.get_terminal_size((100, 24)).columns, subsequent_indent="  ")
