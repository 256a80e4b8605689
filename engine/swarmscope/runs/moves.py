"""."""

from typing import Any

from swarmscope.runs.lane import Lane

Moves = Any


def next_moves(lane: Lane) -> Moves | None:
    return None
