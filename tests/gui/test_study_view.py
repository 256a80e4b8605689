"""The student's job in the Study view, and what becomes of its results."""

import threading

import pandas as pd
import pytest

import swarmscope as ss

NUMBERS = ["problem", "algorithm", "seed", "best", "evaluations"]


class Student:
    def __init__(self, user):
        self.user = user
        user.click(user.window.toolbar.study)
        self.view = user.window.pages.study
        self.form, self.findings = self.view.form, self.view.findings

    def pick(self, menu, start):
        menu.aboutToShow.emit()
        self.user.pick(menu, next(a.text() for a in menu.actions() if a.text().startswith(start)))

    def spend(self, repeats, budget):
        self.user.enter(self.form.repeats, str(repeats))
        self.user.enter(self.form.budget, str(budget))

    def study(self):
        """The one on show, once it has ended and has been drawn."""

        def drawn():
            assert not self.view.bench.fault
            reading, trial = self.findings.reader.reading, self.view.trial
            ended = not self.view.bench.busy and reading and reading.study is trial.job.snapshot()
            return ended and reading.plot == self.findings.chosen

        self.user.until(drawn)
        return self.view.trial.job.snapshot()

    def run(self):
        self.user.click(self.form.run)
        return self.study()

    def look(self, title):
        self.user.choose(self.findings.plot, title)
        self.study()
        assert all(view.pane.marks for view in self.findings.views if view.isVisible())
        return [entry.label for entry in self.findings.key.entries]

    def answer(self, text):
        box = self.user.window.pages.question
        self.user.click(next(each for each in box.buttons() if each.text() == text))


@pytest.fixture
def open_study(open_window):
    students = []

    def open_study(*arguments, **options):
        students.append(Student(open_window(*arguments, **options)))
        return students[-1]

    yield open_study
    for student in students:
        student.user.window.pages.may_discard = True


def test_algorithms_are_compared_tuned_confirmed_and_raced(open_study, tmp_path):
    student = open_study(ss.problems.four_peaks(12), [ss.HillClimbing(), ss.MIMIC()], seed=4)
    user, form, findings = student.user, student.form, student.findings
    assert user.session.paused and user.window.width() == 1366
    user.enter(form.families[0].sizes, "12, 16")
    mimic = form.cards[1]
    for name, values in (("particles", "10,20"), ("keep", "0.2 0.5")):
        student.pick(mimic.to_sweep, name)
        user.enter(mimic.lines[name].field, values)
    student.spend(4, 120)
    assert form.total.text() == "40 runs"
    study = student.run()

    grid = ss.sweep(ss.MIMIC(), particles=[10, 20], keep=[0.2, 0.5])
    options = {"sizes": [12, 16], "repeats": 4, "max_evaluations": 120, "seed": 4}
    wanted = ss.study({"Four peaks": ss.problems.four_peaks}, [ss.HillClimbing(), grid], **options)
    pd.testing.assert_frame_equal(study.runs[NUMBERS], wanted.runs[NUMBERS])
    user.choose(findings.subject, "Four peaks 16")
    student.look("MIMIC: heat map by particles and keep")
    rows = wanted.summary[wanted.summary["size"] == 16]
    shown = {row.cells[1]: float(row.cells[3]) for row in findings.summary.rows}
    assert shown == dict(zip(rows.algorithm, rows["median"], strict=True))
    assert [row.cells[1:3] for row in findings.rank_tests.rows] == [("Hill climbing", "MIMIC")]
    assert "MIMIC" in student.look("Value against size")
    assert len(findings.summary.rows) == 10

    user.click(findings.use_best)
    fresh = student.study()
    assert len(fresh.runs) == 16 and not set(fresh.runs.seed) & set(study.runs.seed)
    assert student.view.trials.count() == 2

    user.click(findings.to_lanes)
    best = rows[rows.chosen & (rows.method == "MIMIC")].iloc[0]
    setup = user.session.setup
    assert setup.lanes == (ss.HillClimbing(), ss.MIMIC(particles=best.particles, keep=best.keep))
    assert (setup.problem.dim, setup.budget) == (16, 120)
    assert user.window.arena.isVisible() and not user.window.toolbar.study.isChecked()
    user.click(user.window.toolbar.study)
    assert form.total.text() == "40 runs"


def test_a_network_is_studied_and_one_click_exports_the_report(open_study, tmp_path, monkeypatch):
    monkeypatch.setattr("swarmscope_gui.study.view.FORMATS", ("svg",))
    x = [-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2]
    network = ss.problems.network({"x": x, "side": [*"aaaabbbb"]}, "side", hidden=0)
    (tmp_path / "taken").write_text("mine")
    lanes = [ss.GradientDescent(particles=1)]
    student = open_study(network, lanes, seed=0, out=tmp_path / "taken")
    user, view = student.user, student.view
    student.spend(3, 20)
    study = student.run()
    student.look("Loss")
    assert "Held" in student.findings.views[1].title.text()

    user.click(view.report)
    user.until(view.banner.isVisible)
    assert view.trial.unsaved and (tmp_path / "taken").read_text() == "mine"
    user.click(user.window.toolbar.export)
    for box in view.export_dialog.formats.values():
        box.setChecked(False)
    user.enter(view.export_dialog.folder, str(tmp_path / "tables"))
    user.until(view.wrote.isVisible)
    again = ss.Experiment.load(tmp_path / "tables" / "experiment.toml").run()
    pd.testing.assert_frame_equal(again.runs[NUMBERS], study.runs[NUMBERS])
    user.click(view.report)
    user.until(view.wrote.isVisible)
    assert list((tmp_path / "tables" / "run-2" / "figures").glob("*-loss.svg"))
    assert user.window.close()


@pytest.fixture
def gated():
    """A black box, and a gate at which it waits after 60 calls from a study."""
    gate, calls = threading.Event(), []

    def function(x):
        if threading.current_thread().name == "study":
            calls.append(x)
            assert len(calls) <= 60 or gate.wait(60)
        return float(x[0] ** 2)

    yield ss.Problem(function, (-1, 1), dim=1, trace=False), gate, calls
    gate.set()


def test_cancel_keeps_what_is_done_and_a_folder_resumes_it(open_study, gated, tmp_path):
    problem, gate, calls = gated
    student = open_study(problem, [ss.RandomSearch(particles=5)], seed=1)
    user, view = student.user, student.view
    student.spend(8, 20)
    user.enter(student.form.folder, str(tmp_path))
    user.click(student.form.run)
    user.until(lambda: len(calls) > 60 and student.findings.summary.rows)
    assert "left" in view.status.text() and not student.form.run.isEnabled()
    user.click(view.cancel)
    gate.set()
    done = len(student.study().runs)
    assert 2 <= done < 8 and view.status.text().startswith(f"Stopped after {done} of 8")

    calls.clear()
    assert len(student.run().runs) == 8 and len(calls) == 20 * (8 - done)
    student.spend(8, 30)
    user.click(student.form.run)
    user.until(student.form.message.isVisible)
    assert "another study" in student.form.message.text() and view.trials.count() == 2
    assert user.window.close()


def test_closing_in_the_middle_asks_first(open_study, gated):
    problem, gate, calls = gated
    student = open_study(problem, [ss.RandomSearch(particles=5)], seed=1)
    user, window = student.user, student.user.window
    student.spend(10_000, 20)
    user.click(student.form.run)
    user.until(lambda: len(calls) > 60)
    user.click(window.toolbar.study)
    assert not window.close()
    student.answer("Keep open")
    assert not window.close()
    student.answer("Export…")
    assert student.view.export_dialog.isVisible() and student.view.bench.busy
    assert not window.close()
    gate.set()
    student.answer("Discard and close")
    assert not (window.isVisible() or student.view.bench.busy)


def test_failed_runs_are_listed_with_their_error(open_study):
    def fragile(x):
        if x[0] > 0.8:
            raise ValueError("too far <b>right</b>")
        return float(x[0] ** 2)

    problem = ss.Problem(fragile, (-1, 1), dim=1, trace=False)
    student = open_study(problem, [ss.RandomSearch(particles=5)], seed=1)
    student.spend(8, 5)
    failed = (student.run().runs.status == "failed").sum()
    rows = student.findings.failures.rows
    assert 0 < failed < 8 and sum(int(row.cells[2]) for row in rows) == failed
    assert "too far <b>right</b>" in rows[0].cells[3] and "failed" in student.view.status.text()


def test_the_form_follows_the_race_and_refuses_bad_values(open_study):
    student = open_study()
    user, form = student.user, student.form
    assert [card.title.text() for card in form.cards] == ["Gradient descent", "ULA"]
    student.pick(form.problems, "Queens")
    assert [line.name.text() for line in form.families] == ["Queens"]
    mimic = form.cards[3]
    student.pick(mimic.to_set, "keep")
    for text, words in (("2", "at most 1"), ("0.1, x", "not a number"), ("1,000", "Commas")):
        user.enter(mimic.lines["keep"].field, text)
        assert words in mimic.message.text()
    user.click(form.run)
    assert "in red" in form.message.text() and not student.view.bench.busy
    user.click(mimic.lines["keep"].remove)
    user.enter(form.families[0].sizes, "8, 1000000000")
    user.click(form.run)
    user.until(lambda: form.message.text().startswith("Queens: "))

    for _ in range(2):
        user.click(user.window.toolbar.study)
    assert form.families[0].name.text() == "Queens"
    student.pick(form.starts, "The race")
    assert form.families[0].name.text() == "Two wells" and len(form.cards) == 2
