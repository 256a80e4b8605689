"""The main window. It wires the parts together, and one timer carries news to them."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar, QMessageBox, QSplitter, QWidget

from swarmscope.figures.overlays import OVERLAYS
from swarmscope.problems import CATALOGUE, GENERATORS
from swarmscope_gui.controls.export_dialog import ExportDialog
from swarmscope_gui.controls.fields import ElidedLabel, Message, column, finish_typing, row
from swarmscope_gui.controls.sidebar import Sidebar
from swarmscope_gui.controls.toolbar import Toolbar
from swarmscope_gui.experiment_menu import ExperimentMenu
from swarmscope_gui.help import GUIDE
from swarmscope_gui.model.camera import Backdrop
from swarmscope_gui.model.drafts import BuiltInDraft
from swarmscope_gui.model.scenes import Scene
from swarmscope_gui.model.session import Session
from swarmscope_gui.model.setup import Setup
from swarmscope_gui.model.status import ABOUT_SECONDS, pressing_note, status_line
from swarmscope_gui.plots.arena import Arena
from swarmscope_gui.plots.charts import Charts
from swarmscope_gui.plots.table import ResultsTable
from swarmscope_gui.solve_view import SolveView
from swarmscope_gui.study.pages import Pages
from swarmscope_gui.theory_view import TheoryView

if TYPE_CHECKING:
    from swarmscope_gui.controls.lesson_panel import LessonPanel

_TICK_MILLISECONDS = 8
# Numbers that change faster than this cannot be read.
_SECONDS_BETWEEN_READINGS = 0.2


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, session: Session, out: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle("SwarmScope")
        self.setAcceptDrops(True)
        self.session = session
        self.menus = QMenuBar()
        self.toolbar = Toolbar(session, self.menus)
        self.sidebar = Sidebar(session)
        self.banner = Message("banner")
        self.arena = Arena(session)
        self.charts = Charts()
        self.table = ResultsTable()
        self.theory: TheoryView | None = None
        """It is built when it is first opened."""
        self.status = ElidedLabel(role="muted")
        self.note = ElidedLabel(role="error")
        folder = self._folder = out or Path.cwd() / "results"
        contents = "History, histograms and particles as CSV, and each plot."
        self.export_dialog = ExportDialog(session.export, contents, folder, self)
        self._lesson: LessonPanel | None = None
        self.solve = SolveView(session, folder)
        self.pages = Pages(session, self._lay_out_race(), folder)
        self.experiments = ExperimentMenu(self)
        self._lay_out()
        self._fill_menus()
        self.toolbar.theory.clicked.connect(self._toggle_theory)
        self.toolbar.export_wanted.connect(self._export)
        self.toolbar.solve.clicked.connect(self._solve)
        self.solve.toggled.connect(self._race.setHidden)
        self.solve.toggled.connect(self.toolbar.show_solve)
        self.toolbar.study.clicked.connect(self.pages.show_study)
        self.pages.toggled.connect(self.toolbar.show_study)
        self.sidebar.problem.experiment_chosen.connect(self.experiments.open)

        self._theory_is_open = False
        self._rows = 0
        self._setup: Setup | None = None
        self._backdrop: Backdrop | None = None
        self._scene: Scene | None = None
        self._readings_due: float | None = None
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._tick()
        self.toolbar.run.setFocus()

    @property
    def lesson(self) -> "LessonPanel":
        """It is built when it is first wanted, since reading the lessons would slow the launch."""
        if self._lesson is None:
            from swarmscope_gui.controls.lesson_panel import LessonPanel

            self._lesson = LessonPanel(self.session, self._folder)
            self._race_column.insertWidget(1, self._lesson)
        return self._lesson

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.pages.objects_to_closing():
            event.ignore()
            return
        self._timer.stop()
        self.export_dialog.close()
        self.sidebar.problem.close_dialogs()
        # Hidden first, since a compile or an export may take a moment to end.
        self.hide()
        self.solve.shut_down()
        self.pages.shut_down()
        self.experiments.shut_down()
        if self._lesson:
            self._lesson.shut_down()
        self.session.close()
        super().closeEvent(event)
        self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if files := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            event.acceptProposedAction()
            self.sidebar.problem.open(Path(files[0]))

    def _tick(self) -> None:
        session = self.session
        session.poll()
        setup, backdrop, scene = session.setup, session.camera.backdrop, session.scene
        edited, moved = setup is not self._setup, backdrop is not self._backdrop
        stepped = scene is not self._scene
        begun_or_ended = (scene is None) != (self._scene is None)
        self._setup, self._backdrop, self._scene = setup, backdrop, scene
        if edited:
            self._show_setup(setup)
        if moved and backdrop is not None:
            self.arena.show_backdrop(backdrop)
        if self.arena.show_starts(session.theory.starts) or moved or stepped or edited:
            self.arena.show_scene(scene)
        self._poll_theory()

        now = time.monotonic()
        if begun_or_ended or (edited and scene is None):
            self._readings_due = now
        elif (edited or stepped) and self._readings_due is None:
            self._readings_due = now + _SECONDS_BETWEEN_READINGS
        if self._readings_due is not None and now >= self._readings_due:
            self._readings_due = None
            readers = self.sidebar.lanes, self.charts, self.table
            for reader in readers[:1] if self._theory_is_open else readers:
                reader.show_frames(scene.frames if scene else ())
        if self._readings_due is None:
            studying = self.pages.studying
            self.status.say(ABOUT_SECONDS if studying else status_line(session))
            self.note.say("" if studying else pressing_note(session))
        self.toolbar.poll()
        self.sidebar.problem.poll()
        if self._lesson:
            self._lesson.poll()
        self.experiments.poll()
        self.pages.poll()
        self.solve.poll()
        if (session.error or "") != self.banner.text():
            self.banner.say(session.error)

    def _show_setup(self, setup: Setup) -> None:
        for part in (self.toolbar, self.sidebar, self.arena, self.charts, self.table):
            part.show_setup(setup)
        self.solve_action.setEnabled(self.toolbar.solve.isEnabled())
        for action in self._for_reals:
            action.setEnabled(setup.has_landscape)
        if self.arena.rows != self._rows:
            self._rows = self.arena.rows
            self._share_height()

    def _export(self) -> None:
        if self.pages.studying:
            self.pages.study.export_dialog.show()
        else:
            (self if self.solve.isHidden() else self.solve).export_dialog.show()

    def _run(self) -> None:
        (self.pages.study.form if self.pages.studying else self.toolbar).run.click()

    def _share_height(self) -> None:
        if self._theory_is_open:
            self._plots.setSizes([4500, 0, 5500] if self.arena.rows == 1 else [5200, 0, 4800])
        else:
            self._plots.setSizes([6800, 3200] if self.arena.rows == 1 else [7700, 2300])

    def _poll_theory(self) -> None:
        desk = self.session.theory
        if self._theory_is_open != (desk.topic is not None):
            self._theory_is_open = not self._theory_is_open
            if self.theory is None:
                self.theory = TheoryView(self.session)
                self._plots.addWidget(self.theory)
            self.theory.setVisible(self._theory_is_open)
            self._show_parts()
            self._share_height()
            self._readings_due = 0.0
        self.toolbar.theory.setChecked(self._theory_is_on_show)
        if self.theory is not None and self._theory_is_open:
            self.theory.poll()

    @property
    def _theory_is_on_show(self) -> bool:
        return self._theory_is_open and self._race.isVisible()

    def _solve(self) -> None:
        again = self.solve.isVisible()
        self.pages.show_race()
        self.solve.solve(again=again)

    def _toggle_theory(self) -> None:
        wanted = not self._theory_is_on_show
        self.pages.show_race()
        self.solve.leave()
        last = self.theory.topic if self.theory else "kl"
        self.session.theory.open(last if wanted else None)

    def _show_parts(self) -> None:
        """The Theory view takes the room of the curves and the table."""
        for part, action in self._parts.items():
            action.setEnabled(part is self.sidebar or not self._theory_is_open)
            part.setVisible(action.isChecked() and action.isEnabled())

    def _tick_overlays(self) -> None:
        for name, action in self._overlays.items():
            action.setChecked(name in self.session.theory.overlays)

    def _choose_overlay(self, action: QAction) -> None:
        if action.data() in OVERLAYS:
            self.session.theory.overlay(action.data(), action.isChecked())

    def _lay_out_race(self) -> QWidget:
        plots = self._plots = QSplitter(Qt.Orientation.Vertical)
        plots.addWidget(self.arena)
        plots.addWidget(self.charts)
        stage = QWidget()
        stage.setObjectName("stage")
        margin = row(self.table)
        margin.setContentsMargins(10, 2, 8, 0)
        self._race = QWidget()
        self._race_column = column(self._race, self.banner, plots, margin, spacing=0)
        self._race_column.setStretch(1, 1)
        column(stage, self._race, self.solve, spacing=0)
        body = QSplitter()
        body.addWidget(self.sidebar)
        body.addWidget(stage)
        body.setStretchFactor(1, 1)
        body.setSizes([self.sidebar.minimumWidth(), 1])
        for splitter in (plots, body):
            splitter.setChildrenCollapsible(False)
            splitter.setHandleWidth(3)
        return body

    def _lay_out(self) -> None:
        page = QWidget()
        column(page, self.toolbar, self.pages, spacing=0).setStretch(1, 1)
        self.setCentralWidget(page)
        self.status.setContentsMargins(8, 0, 8, 0)
        self.note.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.note.setContentsMargins(8, 0, 8, 0)
        self.statusBar().addWidget(self.status)
        self.statusBar().addWidget(self.note, 1)
        self.statusBar().setSizeGripEnabled(False)

    def _fill_menus(self) -> None:
        bar = self.toolbar
        file = self.file_menu = self.menus.addMenu("&File")
        self._command(file, "&Open…", "Ctrl+O", self.sidebar.problem.data.browse)
        self._command(file, "&Save", "Ctrl+S", self.experiments.save)
        self._command(file, "Save &As…", "Ctrl+Shift+S", self.experiments.save_as)
        self._command(file, "&Copy as Python", "Ctrl+Shift+C", self.experiments.copy_as_python)
        self._command(file, "&Export…", "Ctrl+E", bar.export.click)
        self._command(file, "&Quit", "Ctrl+Q", self.close)

        self.examples = self.menus.addMenu("&Examples")
        self.lessons = self.examples.addMenu("&Lessons")
        self.lessons.aboutToShow.connect(self._list_lessons)
        self.examples.addMenu(self.experiments.examples)
        self.discrete_examples = self.examples.addMenu("&Discrete problems")
        for name, generator in GENERATORS.items():
            self.discrete_examples.addAction(generator.title).setData(name)
        self.examples.addSeparator()
        for name in CATALOGUE:
            self.examples.addAction(name.replace("_", " ").capitalize()).setData(name)
        self.examples.triggered.connect(self._open_example)

        race = self.menus.addMenu("&Race")
        self._command(race, "&Run or pause", "F5", self._run)
        self._command(race, "&Step", "F6", bar.step.click)
        self._command(race, "Rese&t", "Ctrl+R", bar.reset.click)
        self.solve_action = self._command(race, "Sol&ve", "F7", bar.solve.click)

        view = self.view_menu = self.menus.addMenu("&View")
        self._for_reals = [
            self._command(view, "T&heory", "Ctrl+T", bar.theory.click),
            self._command(view, "&Fit view", "Ctrl+0", self.arena.fit.click),
        ]
        self._command(view, "Stud&y", "F8", bar.study.click)
        self._command(view, "F&ull screen", "F11", self._toggle_full_screen)
        view.addSeparator()
        self._overlays = {name: view.addAction(title) for name, title in OVERLAYS.items()}
        for name, action in self._overlays.items():
            action.setCheckable(True)
            action.setData(name)
            self._for_reals.append(action)
        view.aboutToShow.connect(self._tick_overlays)
        view.triggered.connect(self._choose_overlay)
        view.addSeparator()
        self._parts: dict[QWidget, QAction] = {}
        for text, part in (
            ("&Sidebar", self.sidebar),
            ("&Curves", self.charts),
            ("&Table", self.table),
        ):
            action = self._parts[part] = view.addAction(text)
            action.setCheckable(True)
            action.setChecked(True)
            action.toggled.connect(self._show_parts)

        self._command(self.menus.addMenu("&Help"), "&Guide", "F1", self._show_guide)

    def _command(self, menu: QMenu, text: str, keys: str, act: Callable[[], object]) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(self._finish_typing)
        action.triggered.connect(act)
        return action

    def _finish_typing(self) -> None:
        finish_typing(self)

    def _list_lessons(self) -> None:
        if self.lessons.isEmpty():
            self.lesson.fill(self.lessons)

    def _open_example(self, action: QAction) -> None:
        if example := CATALOGUE.get(action.data()):
            self.session.change(self.session.setup.with_problem(example()))
        elif action.data() in GENERATORS:
            self.session.loader.ask(BuiltInDraft(name=action.data()))

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _show_guide(self) -> None:
        guide = QMessageBox(QMessageBox.Icon.NoIcon, "SwarmScope", GUIDE, parent=self)
        guide.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        guide.setTextFormat(Qt.TextFormat.RichText)
        guide.open()
