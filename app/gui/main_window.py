"""The main window: a side bar that sets up scans, and tabs that show them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QMainWindow,
    QSplitter,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ...acquisition import Question
from ...acquisition.scanning import interrupted_runs
from ...storage import Run
from ...storage.home import is_writable
from ...storage.run_file import RunSummary
from .banner import Banner, BannerCorner
from .browser.browser import RunBrowser
from .browser.recent import RecentRuns
from .importing.dialog import ImportDialog
from .menus import Menus
from .preferences import Preferences
from .remembering import Remembering
from .scan.controls import ScanControls
from .scan.plan_panel import PlanPanel
from .scan.preset_dialog import PresetDialog
from .scan.retake import RetakeButton
from .scan.saving import Saving
from .scan.status import ScanStatus
from .scan.views import ScanViews
from .setup.view import SetupView
from .theme import apply_theme
from .train.panel import TrainPanel
from .widgets import TaskBar, in_background, resize_within_screen, scrolling
from .workspace import Workspace

_PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        apply_theme(self.preferences.get("dark", True))
        self.setWindowTitle("ghostbench")
        self.setAcceptDrops(True)
        self.workspace = workspace = Workspace(self)
        self.banner, self.question = Banner(), Banner()
        self.tasks = TaskBar()
        self.plan_panel = PlanPanel(workspace)
        self.controls = ScanControls(workspace, self.plan_panel)
        self.views = ScanViews(workspace)
        self.setup = SetupView(workspace)
        self.browser = RunBrowser(workspace)
        self.training = TrainPanel(workspace)
        self.tabs = QTabWidget(documentMode=True)
        self.retake = RetakeButton(workspace, self.views.quality.watcher, self.controls)
        self.status = ScanStatus(workspace)
        self.remembering = Remembering(workspace, self.views, self.preferences)
        self.saving = Saving(workspace, self.views, self.tasks)
        self._dialogs: dict[Callable[..., QDialog], QDialog] = {}
        self._asked: Question | None = None
        self._leaving = False
        self._lay_out()
        self.menus = Menus(self)

        workspace.message.connect(self.banner.say)
        workspace.asked.connect(lambda text, answers: self.banner.say(text, answers=answers))
        self.plan_panel.save_chosen.connect(self.save_preset)
        workspace.scan_progressed.connect(self._ask)
        workspace.scan_changed.connect(self._ask)
        workspace.bench_changed.connect(
            lambda: self.preferences.set("bench", str(workspace.bench_path or ""))
        )
        for signal in (workspace.run_opened, workspace.weights_chosen):
            signal.connect(lambda *_: self.tabs.setCurrentWidget(self.views))
        for starts in (self.controls.start_button, self.controls.live_button):
            starts.clicked.connect(lambda: self.tabs.setCurrentWidget(self.views))
        self.controls.live_button.pictured = self._pictured_run
        self.browser.again_chosen.connect(self.controls.scan_like)
        self.tabs.currentChanged.connect(
            lambda: self.controls.step_back(self.tabs.currentWidget() is self.training)
        )
        self._restore()

    def greet(self, run: Path | None = None) -> None:
        """What can wait until the window is on screen."""
        self.views.live.warm_up()
        if not is_writable(runs := self.workspace.runs_folder):
            self.banner.say(
                f"Scans cannot be saved, because {runs} is read-only. Make it writable, or set "
                "GHOSTBENCH_HOME to another folder and start again.",
                is_error=True,
            )
        if run:
            self.open_path(run)
        else:
            in_background(self, interrupted_runs, self._offer_resume, self.workspace.report)

    def open_path(self, path: Path) -> None:
        """Do with a file what its kind suggests."""
        suffix = path.suffix.lower()
        if suffix in (".h5", ".hdf5"):
            self.workspace.open_run(path)
        elif suffix == ".toml":
            self.workspace.use_bench(path)
        elif suffix == ".safetensors":
            self.workspace.weights_chosen.emit(path)
        elif suffix == ".py":
            self.views.own_methods.add(path)
        elif suffix in _PICTURES:
            self.workspace.open_object(str(path))
        else:
            self.show_dialog(ImportDialog).open_path(path)

    def show_dialog[D: QDialog](self, kind: Callable[..., D], *parts: object) -> D:
        """One of each kind, which keeps what was typed into it."""
        if kind not in self._dialogs:
            self._dialogs[kind] = kind(self.workspace, *parts, self)
        dialog = self._dialogs[kind]
        dialog.show()
        dialog.raise_()
        return cast(D, dialog)

    def save_preset(self) -> None:
        self.show_dialog(PresetDialog, self.remembering)

    def quit_now(self) -> None:
        self._leaving = True
        self.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_path(Path(event.mimeData().urls()[0].toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._leaving and (warning := self._work_under_way()):
            event.ignore()
            answers = {"Stop and quit": self.quit_now, "Keep going": lambda: None}
            self.banner.say(warning, answers=answers)
            return
        self.remembering.save()
        self.preferences.set("geometry", self.saveGeometry())
        for splitter in self._named_splitters():
            self.preferences.set(f"layout/{splitter.objectName()}", splitter.saveState())
        for dialog in self._dialogs.values():
            dialog.close()
        for tasks in self.findChildren(TaskBar):
            tasks.cancel()
        self.training.cancel()
        self.workspace.close()
        self.browser.details.save()
        self.views.live.close()
        self.views.quality.watcher.process.close()

    def _pictured_run(self) -> Run | None:
        answer = self.views.shown[self.views.image]
        return answer.request.run if answer else self.workspace.run

    def _work_under_way(self) -> str:
        recording = self.workspace.scan and not self.workspace.is_live
        if recording or self.training.running:
            work = "scan" if recording else "training"
            return f"A {work} is running. If you quit, it is saved and can be resumed later."
        if any(tasks.busy for tasks in self.findChildren(TaskBar)):
            return "A save or another task is still running. If you quit, it is cancelled."
        if runs := self.browser.details.not_saved:
            return f"The notes typed for {runs[0].name} are not saved. If you quit, they are lost."
        return ""

    def _lay_out(self) -> None:
        scroll = scrolling(self.plan_panel)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side = QWidget()
        side.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 34) + 16)
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(scroll, 4)
        column.addWidget(self.controls)
        column.addWidget(self.retake)
        column.addWidget(RecentRuns(self.workspace), 1)
        self.tabs.addTab(self.views, "Scan")
        self.tabs.addTab(self.setup, "Set-up")
        self.tabs.addTab(self.browser, "Runs")
        self.tabs.addTab(self.training, "Train")
        main = QVBoxLayout()
        main.addWidget(self.tabs, 1)
        main.addWidget(self.tasks)
        BannerCorner(self.tabs, self.question, self.banner)
        centre = QWidget()
        row = QHBoxLayout(centre)
        row.setContentsMargins(8, 6, 6, 0)
        row.setSpacing(10)
        row.addWidget(side)
        row.addLayout(main, 1)
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)
        self.controls.start_button.setFocus()

    def _restore(self) -> None:
        if not self.restoreGeometry(self.preferences.get("geometry", QByteArray())):
            resize_within_screen(self, 1340, 690)
        for splitter in self._named_splitters():
            state = self.preferences.get(f"layout/{splitter.objectName()}", QByteArray())
            splitter.restoreState(state)
        if bench := self.preferences.get("bench", ""):
            self.workspace.use_bench(Path(bench))
        self.remembering.restore()

    def _named_splitters(self) -> list[QSplitter]:
        return [splitter for splitter in self.findChildren(QSplitter) if splitter.objectName()]

    def _ask(self) -> None:
        scan = self.workspace.scan
        question = scan.progress.question if scan else None
        if question is self._asked:
            return
        self._asked = question
        if scan and question:
            yes, no = partial(scan.answer, True), partial(scan.answer, False)
            self.question.say(question.text, True, {question.yes: yes, question.no: no})
        else:
            self.question.hide()

    def _offer_resume(self, runs: list[RunSummary]) -> None:
        declined = self.preferences.recent("not_resumed")
        path = next((run.path for run in runs if run.path.absolute() not in declined), None)
        if path and not self.workspace.scan:
            self.banner.say(
                f"The scan {path.name} was cut short, and can be resumed.",
                answers={
                    "Resume it": partial(self.controls.resume, path),
                    "Open it": partial(self.workspace.open_run, path),
                    "Leave it": partial(self.preferences.remember, "not_resumed", path),
                },
            )
