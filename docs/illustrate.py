"""Makes the pictures of the docs, by driving the real window and its recorder.

    python docs/illustrate.py [--out FOLDER] [file ...]

Without a display, put `xvfb-run -s "-screen 0 1920x1080x24"` before it. A recording is as smooth
as the window was, so run it on an idle machine. To add a picture, write a function that is given
its path, and list it in `PICTURES`. A screenshot is three lines:

    with window_on(Setup.opening()) as window:
        window.show_race("kl")
        photograph(window, path)
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from driving import until, wait, window_on
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

import swarmscope as ss
from swarmscope_gui.model.setup import SURFACE, Setup

_RACE_SIZE = QSize(900, 440)
# Each step is a frame, so the GIF's size goes with the pace and the particles.
_RACE_SECONDS, _RACE_PACE, _PARTICLES = 6.5, 12.5, 100


def race(path: Path) -> None:
    """From a hilltop, descent runs down into four wells, and ULA spreads through them."""
    lanes = (
        ss.GradientDescent(particles=_PARTICLES, step_size=0.0015),
        ss.ULA(particles=_PARTICLES, step_size=0.0015, temperature=10),
    )
    problem = ss.problems.himmelblau()
    setup = Setup.opening(problem, lanes, start=ss.Normal([-0.3, -0.9], 0.6), seed=1)
    with window_on(setup.with_view(0, SURFACE)) as window:
        for tick in window.race.parts.values():
            tick.setChecked(False)
        wait(0.3)
        window.resize(window.size() + _RACE_SIZE - window.race.plots.size())
        window.session.set_pace(_RACE_PACE)
        wait(1.5)
        until(lambda: not window.handling.surfaces.busy)
        recorder = window.recording
        recorder.start_with_race()
        until(lambda: recorder.seconds >= _RACE_SECONDS)
        recorder.stop()
        recorder.save(path)
        until(lambda: not recorder.busy)
        if (notice := window.experiments.notice).isVisible():
            raise OSError(notice.text())


def gallery(path: Path) -> None:
    with window_on(Setup.opening()) as window:
        window.gallery.show()
        assert window.gallery.dialog is not None
        photograph(window.gallery.dialog, path)


def photograph(widget: QWidget, path: Path) -> None:
    """After a moment in which it can settle."""
    wait(1)
    if not widget.grab().save(str(path)):
        raise OSError(f"{path} cannot be written.")


PICTURES: dict[str, Callable[[Path], None]] = {"race.gif": race, "gallery.png": gallery}


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the pictures of the docs.")
    parser.add_argument("files", nargs="*", help=f"some of {', '.join(PICTURES)}; by default all")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    arguments = parser.parse_args()
    if unknown := set(arguments.files) - PICTURES.keys():
        parser.error(f"There is no picture called {min(unknown)}.")
    for name in arguments.files or PICTURES:
        PICTURES[name](path := arguments.out / name)
        print(f"{path}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
