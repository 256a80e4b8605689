"""The Solve button, on a researcher's jobs."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import swarmscope as ss
from swarmscope_gui.model.session import Session
from swarmscope_resources import FOLDER

ONE_LANE = [ss.RandomSearch(particles=2)]


def solved(user):
    view = user.window.solve
    user.click(user.window.toolbar.solve)
    user.until(lambda: view.solver.fault or (view.solver.solution and view.solver.plate))
    assert view.solver.fault is None
    return view


def column(view, heading):
    table = view.table
    headings = [table.horizontalHeaderItem(k).text() for k in range(table.columnCount())]
    return [table.item(k, headings.index(heading)).text() for k in range(table.rowCount())]


def numbers(view, heading):
    return [float(text) for text in column(view, heading)]


def click_basin(user, basin):
    view, before = user.window.solve, user.window.solve.solver.plate
    place = view.table.visualItemRect(view.table.item(basin, 1)).center()
    user.qtbot.mouseClick(view.table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.until(lambda: view.solver.plate is not before)
    return view.solver.plate


def test_the_damped_sine_from_a_dropped_file_and_then_a_tie(open_window, tmp_path, monkeypatch):
    # The race would compile again at each edit, and takes no part in a solve.
    monkeypatch.setattr(Session, "_start", lambda _: None)
    user = open_window(ss.Problem("x^2"), ONE_LANE, seed=0)
    panel, editor = user.sidebar.problem, user.sidebar.problem.fit
    user.drop(FOLDER / "examples" / "damped_sine.csv", user.window.toolbar.seed)
    user.click(panel.data.dialog.confirm)
    user.until(editor.isVisible)
    user.enter(editor.editor, "y ~ A*exp(-g*t)*sin(w*t + phi)")
    user.until(lambda: "phi" in editor.rows)
    for name, (low, high) in {"A": ("0", "5"), "g": ("0", "2"), "w": ("0.1", "30")}.items():
        user.enter(editor.rows[name].low, low)
        user.enter(editor.rows[name].high, high)
    editor.periodic["phi"].click()
    view = solved(user)
    assert numbers(view, "value")[:4] == pytest.approx([16.651012, 43.20442, 46.064231, 46.282734])
    assert column(view, "notes")[:2] == ["", "at g high"]
    assert "not proof" in view.evidence.text() and user.session.paused
    assert "43.204" in click_basin(user, 1).plots[0].title

    user.click(user.window.toolbar.export)
    dialog = view.export_dialog
    assert dialog.isVisible()
    dialog.folder.setText(str(tmp_path / "out"))
    for box in dialog.formats.values():
        box.setChecked(False)
    user.click(dialog.save)
    user.until(lambda: "Wrote" in dialog.report.text())
    assert "16.6510122" in (tmp_path / "out" / "basins.csv").read_text()
    dialog.close()

    t = 0.25 * np.arange(40)
    y = 2 * np.exp(-0.15 * t) * np.sin(7.3 * t + 0.8)
    y += np.random.default_rng(20241).normal(0, 0.5, 40)
    np.savetxt(tmp_path / "tie.csv", np.c_[t, y], "%.6f", ",", header="t,y", comments="")
    user.drop(tmp_path / "tie.csv", user.window.toolbar.seed)
    assert view.isHidden() and not user.session.paused
    solved(user)
    assert numbers(view, "value")[:2] == pytest.approx([10.2812487359] * 2)
    assert sorted(numbers(view, "w")[:2]) == pytest.approx([7.299264, 17.833478], rel=1e-5)
    assert column(view, "notes")[:2] == ["tie", "tie"] and "tie" in view.evidence.text()

    user.window.experiments.open(FOLDER / "examples" / "car.toml")
    user.until(panel.shooting.isVisible)
    assert view.isHidden() and panel.shooting.about.text() == "4 states, 2 controls, 40 steps"


def test_the_pendulum_has_two_mirror_images_that_play(open_window):
    user = open_window(ss.problems.pendulum(), [ss.DoubleGreedy()], seed=0)
    view = solved(user)
    assert numbers(view, "value")[:2] == pytest.approx([7.4175107105] * 2)
    assert sorted(numbers(view, "u_0")[:2]) == [-2.5, 2.5]

    view.plots.setCurrentIndex([*map(view.plots.tabText, range(3))].index("Playback"))
    titles = set()
    user.until(lambda: titles.add(view.solver.plate.plots[0].title) or len(titles) > 3)

    found = view.solver.solution
    user.click(view.back)
    assert user.window.arena.isVisible() and solved(user).solver.solution is found
    user.enter(user.sidebar.problem.shooting.dials.dials["g"].field, "5")
    assert "has changed" in view.fault.text() and view.table.isVisible()


class Slow:
    """A bowl whose search is held up until the test lets it go on."""

    def __init__(self):
        self.calls, self.broken, self.free = 0, False, threading.Event()

    def __call__(self, x):
        if threading.current_thread().name.startswith("errand-solve"):
            self.calls += 1
            if self.broken:
                raise OSError("the instrument is off")
            self.free.wait(0.05 * (self.calls > 5))
        return (x[0] - 0.25) ** 2


@pytest.fixture
def searching(open_window):
    bowl = Slow()
    user = open_window(ss.Problem(bowl, (-1, 1), dim=1, trace=False), ONE_LANE, seed=0)
    user.click(user.window.toolbar.solve)
    user.until(lambda: "Best so far" in user.window.solve.best.text())
    return user, user.window.solve, bowl


def test_stop_ends_the_search_early_and_an_error_in_a_longer_one_is_shown(searching):
    user, view, bowl = searching
    user.click(view.stop)
    bowl.free.set()
    user.until(view.table.isVisible)
    assert numbers(view, "x1") == [pytest.approx(0.25)] and view.solver.solution.nfev < 600
    assert "stopped early" in view.evidence.text() and not view.stop.isVisible()

    bowl.free.clear()
    user.click(view.longer)
    user.until(lambda: view.solver.attempt.progress)
    progress = view.solver.attempt.progress
    assert progress.nfev / progress.share == pytest.approx(5 * 4000)
    bowl.broken = True
    user.until(lambda: "the instrument is off" in view.fault.text())
    user.click(user.window.transport.run)
    assert view.isHidden() and user.window.arena.isVisible()


def test_an_edit_abandons_the_search_and_so_does_closing(searching):
    user, view, bowl = searching
    user.enter(user.sidebar.function.bounds.box.low, "0.5")
    assert "has changed" in view.fault.text() and not view.progress.isVisible()
    high = user.sidebar.function.bounds.box.high
    high.setFocus()
    high.end(False)
    user.qtbot.keyClicks(high, "0")
    user.window.solve_action.trigger()
    user.until(lambda: "Best so far" in view.best.text())
    assert view.solver.attempt.setup.problem.bounds.tolist() == [[0.5, 10]]
    assert view.solver.attempt.progress.x[0] >= 0.5 and not view.fault.isVisible()
    user.window.close()
    assert bowl.calls < 600


def test_a_solution_outlasts_the_other_views_but_not_its_seed(open_window, monkeypatch):
    monkeypatch.setattr(Session, "_start", lambda _: None)
    problem = ss.Problem(lambda x: np.sum((x - [1, 2, 3]) ** 2), (-4, 4), dim=3, trace=False)
    user = open_window(problem, ONE_LANE, seed=0)
    user.session.change(replace(user.session.setup, solve_limits={"max_evaluations": 400}))
    bar = user.window.toolbar
    user.click(bar.theory)
    view = solved(user)
    found = view.solver.solution
    assert not (bar.theory.isChecked() or user.window.transport.isVisible())
    assert view.solver.plate.plots[0].series[-1].y == pytest.approx([1, 2, 3], abs=1e-3)
    user.qtbot.keyClick(view.table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == str(found.x.tolist())

    user.click(bar.study)
    assert solved(user).solver.solution is found
    user.click(bar.theory)
    assert user.window.race.theory.isVisible() and bar.theory.isChecked()
    user.enter(bar.seed, "1")
    assert solved(user).solver.solution.seed == 1
