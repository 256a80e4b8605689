"""The [window] table: how a race is shown. Its words belong to the file's format."""

from collections.abc import Mapping
from typing import Any

from swarmscope.errors import SwarmscopeError
from swarmscope.experiments import shapes as s

VIEWS = (
    *("swarm", "surface", "learning", "trajectories", "signals", "playback", "fit", "parameters"),
    *("map", "predictions", "sets", "tour", "graph", "board", "knapsack", "population", "tree"),
    *("families", "values"),
)
OVERLAYS = ("gradient", "starts", "exact")
_SHAPES = {"views": s.TEXTS, "pace": s.NUMBER, "overlays": s.TEXTS}


def read_window(table: Mapping[str, Any]) -> dict[str, Any]:
    window = s.read_table(table, _SHAPES)
    for view in filter(None, window.get("views", ())):
        s.choice("views", view, VIEWS)
    for overlay in window.get("overlays", ()):
        s.choice("overlays", overlay, OVERLAYS)
    if not 0 < window.get("pace", 1) < 1e300:
        raise SwarmscopeError("pace is in rounds a second. Give a finite number above 0.")
    return window
