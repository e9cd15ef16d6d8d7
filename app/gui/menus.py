"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QMenu, QMenuBar, QTabWidget

from ...analysis.display import COLOUR_MAPS
from ...analysis.figures.panels import Line
from ...reconstruction import Orientation
from ...storage.home import home, log_path
from .bench.editor import BenchEditor
from .bench.selftest import SelfTestDialog
from .collect.dialog import CollectDialog
from .export_dialog import ExportDialog
from .figure.dialog import FigureDialog
from .importing.dialog import ImportDialog
from .manual import ManualDialog
from .preferences import Preferences
from .print_dialog import PrintDialog
from .scan.controls import ScanControls
from .scan.extend import ExtendDialog
from .scan.measure import MeasureDialog
from .scan.plan_panel import PlanPanel
from .scan.reference import ReferenceDialog
from .scan.run_details import RunDetailsDialog
from .scan.saving import Saving
from .scan.turning import TURNS
from .scan.views import ScanViews
from .sweep_dialog import SweepDialog
from .theme import apply_theme
from .widgets import reveal
from .workspace import Workspace


class Window(Protocol):
    """What the menus use of the main window."""

    workspace: Workspace
    preferences: Preferences
    plan_panel: PlanPanel
    controls: ScanControls
    views: ScanViews
    saving: Saving
    tabs: QTabWidget

    def menuBar(self) -> QMenuBar: ...
    def open_path(self, path: Path) -> None: ...
    def show_dialog(self, kind: Callable[..., QDialog], *parts: object) -> QDialog: ...
    def save_preset(self) -> None: ...
    def close(self) -> bool: ...


class Menus:
    def __init__(self, window: Window) -> None:
        self._window, self._workspace = window, window.workspace
        self.actions: dict[str, QAction] = {}
        """By title, without its ampersand and ellipsis."""
        self._conditions: dict[QAction, Callable[[], object]] = {}
        for title, fill in {
            "&File": self._file,
            "&Bench": self._bench,
            "&Scan": self._scan,
            "&Train": self._train,
            "&View": self._view,
            "&Help": self._help,
        }.items():
            menu = window.menuBar().addMenu(title)
            fill(menu)
            menu.aboutToShow.connect(self._update)
        # A condition reads only the workspace, whose every change is announced here.
        self._workspace.scan_changed.connect(self._update)
        self._workspace.plan_changed.connect(self._update)
        self._workspace.run_changed.connect(lambda: self._workspace.scan or self._update())
        self._workspace.run_opened.connect(partial(window.preferences.remember, "recent"))
        self._update()

    def _file(self, menu: QMenu) -> None:
        window, saving = self._window, self._window.saving
        self._add(menu, "&Open run…", partial(self._browse, "Runs (*.h5)"), "Ctrl+O", self._idle)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        self._add(menu, "&Import…", self._dialog(ImportDialog), "Ctrl+I")
        menu.addSeparator()
        self._add(menu, "&Save image…", saving.image, "Ctrl+S", self._run)
        self._add(menu, "Save &network output…", saving.network, "Ctrl+Shift+S", self._run)
        self._add(menu, "Save &figure…", self._figure, "Ctrl+P", self._run)
        self._add(menu, "Save &video…", saving.video, when=self._video)
        self._add(menu, "&Export…", self._dialog(ExportDialog), "Ctrl+E")
        menu.addSeparator()
        self._add(menu, "Run &details…", self._dialog(RunDetailsDialog), "Ctrl+D", self._run)
        reference = self._dialog(ReferenceDialog, window.views)
        self._add(menu, "Reference &photograph…", reference, when=self._run)
        self._add(menu, "Show the runs folder", lambda: reveal(self._workspace.runs_folder))
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q")

    def _bench(self, menu: QMenu) -> None:
        self._add(menu, "&Edit or create…", self._dialog(BenchEditor), "Ctrl+B")
        self._add(menu, "&Open bench…", partial(self._browse, "Benches (*.toml)"), when=self._idle)
        self._add(menu, "&Align and calibrate", partial(self._window.tabs.setCurrentIndex, 1))
        self._add(menu, "&Self-test…", self._dialog(SelfTestDialog), when=self._idle)
        self._add(menu, "&Print a target…", self._dialog(PrintDialog))

    def _scan(self, menu: QMenu) -> None:
        window, controls, workspace = self._window, self._window.controls, self._workspace
        self._add(menu, "&Start", controls.start_button.click, "F5", self._idle)
        self._add(menu, "&Live, or keep its picture", controls.live_button.click, "F8")
        self._add(menu, "&Pause or go on", controls.toggle_pause, "F6", lambda: workspace.scan)
        self._add(menu, "S&top", controls.stop, "F7", lambda: workspace.scan)
        menu.addSeparator()
        self._add(menu, "Scan a&gain like this", self._scan_again, "Shift+F5", self._scanned)
        self._add(menu, "&Resume this run", self._resume, when=self._unfinished)
        self._add(menu, "E&xtend this run…", self._dialog(ExtendDialog, controls), when=self._ours)
        self._add(menu, "Rescan a region…", self._measure, when=self._ours)
        self._add(
            menu, "Scan the &whole field", self._whole_field, when=lambda: workspace.plan.region
        )
        self._add(
            menu, "Patterns from a &file…", window.plan_panel.browse_patterns, when=self._idle
        )
        self._add(menu, "Sa&ve as a preset…", window.save_preset, when=self._idle)
        menu.addSeparator()
        self._add(menu, "&Compare methods…", self._dialog(SweepDialog))
        self._add(menu, "&Add a method…", window.views.own_methods.browse)

    def _train(self, menu: QMenu) -> None:
        self._add(menu, "&Collect a training set…", self._dialog(CollectDialog))
        self._add(menu, "&Train a network", partial(self._window.tabs.setCurrentIndex, 3))
        self._add(menu, "&Use a network file…", partial(self._browse, "Networks (*.safetensors)"))

    def _view(self, menu: QMenu) -> None:
        window, preferences = self._window, self._window.preferences
        for index in range(window.tabs.count()):
            show = partial(window.tabs.setCurrentIndex, index)
            self._add(menu, f"{window.tabs.tabText(index)} tab", show, f"Ctrl+{index + 1}")
        menu.addSeparator()
        self._add(menu, "&Measure…", self._measure, "Ctrl+M")
        self._add(menu, "&Fit pictures", window.views.fit, "Ctrl+0")
        self._turn(menu.addMenu("T&urn"))
        menu.addSeparator()
        self._add(menu, "Co&ntrast…", self._contrast, "Ctrl+Shift+C", self._run)
        shared = self._add(
            menu,
            "&Same scale in both panes",
            lambda: window.views.shared_scale.switch(shared.isChecked()),
        )
        shared.setCheckable(True)
        colours = menu.addMenu("&Colours")
        group = QActionGroup(colours)
        for name in COLOUR_MAPS:
            action = group.addAction(self._add(colours, name, partial(self._colour, name)))
            action.setCheckable(True)
            if name == preferences.get("colours", "gray"):
                action.trigger()
        light = self._add(menu, "&Light theme", self._switch_theme)
        light.setCheckable(True)
        light.setChecked(not preferences.get("dark", True))

    def _turn(self, menu: QMenu) -> None:
        turning = self._window.views.turning
        for title, (by, shortcut) in TURNS.items():
            self._add(menu, title, partial(turning.turn, by), shortcut, self._run)
        self._add(menu, "As &projected", partial(turning.set, Orientation()), when=self._run)
        menu.addSeparator()
        self._add(menu, "Turn this &bench's new runs so…", self._turn_bench, when=self._run)
        for view in self._window.views.picture_menus.values():
            view.addMenu(menu)

    def _help(self, menu: QMenu) -> None:
        self._add(menu, "&Manual", self._dialog(ManualDialog), "F1")
        self._add(menu, "Show the &log file", lambda: reveal(log_path()))
        self._add(menu, "&About", self._about)

    def _add(
        self,
        menu: QMenu,
        title: str,
        action: Callable[[], object],
        shortcut: str = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        entry = menu.addAction(title)
        entry.setShortcut(QKeySequence(shortcut))
        entry.triggered.connect(lambda: action())
        self.actions[title.replace("&", "").removesuffix("…")] = entry
        if when:
            self._conditions[entry] = when
        return entry

    def _update(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))

    def _idle(self) -> bool:
        return self._workspace.scan is None

    def _run(self) -> object:
        return self._workspace.run or self._workspace.scan

    def _video(self) -> bool:
        run = self._workspace.run
        return bool(run and run.last_whole_frame > 0)

    def _scanned(self) -> bool:
        run = self._workspace.run
        return bool(self._idle() and run and run.source != "imported")

    def _ours(self) -> bool:
        run = self._workspace.run
        return bool(self._idle() and run and run.can_go_on)

    def _unfinished(self) -> bool:
        run = self._workspace.run
        return bool(self._ours() and run and run.status != "complete")

    def _dialog(self, kind: Callable[..., QDialog], *parts: object) -> Callable[[], object]:
        return partial(self._window.show_dialog, kind, *parts)

    def _browse(self, files: str) -> None:
        start = str(self._workspace.runs_folder if ".h5" in files else home())
        if name := QFileDialog.getOpenFileName(self._window.tabs, "Open", start, files)[0]:
            self._window.open_path(Path(name))

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._window.preferences.recent("recent"):
            entry = menu.addAction(path.name.replace("&", "&&"))
            entry.triggered.connect(lambda _=False, path=path: self._workspace.open_run(path))
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _scan_again(self) -> None:
        if run := self._workspace.run:
            self._window.controls.scan_like(run)

    def _resume(self) -> None:
        if (run := self._workspace.run) and run.path:
            self._window.controls.resume(run.path)

    def _measure(self) -> None:
        self._window.tabs.setCurrentIndex(0)
        views, controls = self._window.views, self._window.controls
        self._window.show_dialog(MeasureDialog, views, controls, self._figure)

    def _figure(self, line: Line | None = None) -> None:
        dialog = self._window.show_dialog(FigureDialog, self._window.views)
        if line and isinstance(dialog, FigureDialog):
            dialog.use_line(line)

    def _whole_field(self) -> None:
        self._workspace.set_plan(self._workspace.plan.replace(region=None))

    def _contrast(self) -> None:
        views = self._window.views
        self._window.tabs.setCurrentWidget(views)
        views.picture_menus[views.image].open_contrast()

    def _turn_bench(self) -> None:
        editor, run = self._window.show_dialog(BenchEditor), self._workspace.run
        if run and isinstance(editor, BenchEditor):
            editor.options.enter(rotate=run.orientation.rotate, flip=run.orientation.flip)
            editor.show_options()

    def _colour(self, name: str) -> None:
        self._window.views.set_colour_map(name)
        self._window.preferences.set("colours", name)

    def _switch_theme(self) -> None:
        dark = not self.actions["Light theme"].isChecked()
        self._window.preferences.set("dark", dark)
        apply_theme(dark)

    def _about(self) -> None:
        self._workspace.notify(
            f"ghostbench {version('ghostbench')}, for computational ghost imaging. Its drivers "
            "were checked against protocol emulators and not yet against hardware."
        )
