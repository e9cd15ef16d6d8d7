"""Every run in a folder: search, sort, open, annotate, compare, average and export."""

from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QSplitter, QTableView, QWidget

from ....analysis.run_list import Entry
from ....storage import load_run
from ..export_dialog import ExportDialog
from ..widgets import button, column, in_background, plain_label, row
from ..workspace import Workspace
from .actions import RunActions
from .details import Details
from .model import COLUMNS, RunsModel

_THUMBNAIL_PIXELS = 48
_COLUMN_WIDTHS = (144, 136, 120, 64, 80, 76)


class RunBrowser(QWidget):
    again_chosen = Signal(object)
    """The user wants another scan like this run."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._selected_paths: set[Path] = set()
        self.export_dialog: ExportDialog | None = None
        self.runs = RunsModel(workspace, _THUMBNAIL_PIXELS, self)
        self.search = QLineEdit(placeholderText="Search labels, notes, dates and patterns")
        self.search.setClearButtonEnabled(True)
        self.count = plain_label(role="muted", wrap=False)
        self.table = _table(self.runs)
        self.details = Details(workspace)
        self.open_button = button("Open", lambda: self._open(self.selected[0]))
        self.export_button = button("Export…", self.export, "Export the selected runs as a dataset")
        self.again_button = button("Scan again like this", self._scan_again)
        self.average_button = button("Average", self.average, "Save their mean as a new run")
        self.trash_button = button("Move to trash", self.trash)
        self.samples = QCheckBox("Training samples")
        self.samples.setToolTip("Also list the runs that were collected for a training set")
        self.task = RunActions(workspace)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self.table, self.trash_button.click)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)

        folder = button("Folder…", self._pick_folder, "Browse another folder of runs")
        tools = button("Refresh", self.runs.refresh), button("Select all", self.table.selectAll)
        bar = row(self.search, self.count, self.samples, folder, *tools, grows=self.search)
        uses = self.open_button, self.again_button, self.average_button, self.export_button
        buttons = row(*uses, self.trash_button, None)
        panes = QSplitter()
        panes.addWidget(self.table)
        panes.addWidget(self.details)
        panes.setSizes([990, 350])
        self.setLayout(column(bar, panes, self.task, buttons, grows=panes))

        self.search.textChanged.connect(self.runs.search)
        self.samples.toggled.connect(self.runs.show_samples)
        self.task.busy_changed.connect(self._enable_buttons)
        workspace.scan_changed.connect(self._enable_buttons)
        self.table.activated.connect(lambda index: self._open(self.runs.shown[index.row()]))
        self.table.selectionModel().selectionChanged.connect(self._show_selection)
        self.runs.modelReset.connect(self._restore_selection)
        self.runs.listed.connect(self._show_count)
        self.runs.thumbnails.arrived.connect(self.table.viewport().update)
        workspace.runs_changed.connect(self._refresh_if_visible)
        self._show_selection()

    @property
    def selected(self) -> list[Entry]:
        # By ranges: Qt's own list of selected rows takes seconds for thousands.
        spans = self.table.selectionModel().selection().toList()
        rows = {line for span in spans for line in range(span.top(), span.bottom() + 1)}
        return [self.runs.shown[line] for line in sorted(rows)]

    def export(self) -> None:
        self.export_dialog = self.export_dialog or ExportDialog(self._workspace, self)
        self.export_dialog.set_inputs([entry.path for entry in self.selected])
        self.export_dialog.show()
        self.export_dialog.raise_()

    def average(self) -> None:
        oldest_first = sorted(self.selected, key=lambda entry: (entry.started, entry.path))
        self.task.average([entry.path for entry in oldest_first], self.runs.folder)

    def trash(self) -> None:
        self.details.save()
        self.task.trash([entry.path for entry in self.selected])

    def showEvent(self, event: QShowEvent) -> None:
        self.runs.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.details.save()

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.runs.refresh()

    def _open(self, entry: Entry) -> None:
        self._workspace.open_run(entry.path)

    def _scan_again(self) -> None:
        path = self.selected[0].path
        in_background(self, lambda: load_run(path), self.again_chosen.emit, self._workspace.report)

    def _pick_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Folder of runs", str(self.runs.folder)):
            self.runs.use_folder(Path(name))

    def _show_selection(self) -> None:
        selected = self.selected
        self._selected_paths = {entry.path for entry in selected}
        self.details.show_runs(selected)
        self._enable_buttons()
        self._show_count()

    def _enable_buttons(self) -> None:
        selected, idle = self.selected, not self.task.busy
        is_scan = len(selected) == 1 and selected[0].source not in ("", "imported")
        self.open_button.setEnabled(len(selected) == 1)
        self.again_button.setEnabled(is_scan and not self._workspace.scan)
        self.average_button.setEnabled(idle and len(selected) > 1)
        self.export_button.setEnabled(bool(selected))
        self.trash_button.setEnabled(idle and bool(selected))

    def _restore_selection(self) -> None:
        selection, last = QItemSelection(), len(COLUMNS) - 1
        chosen = (entry.path in self._selected_paths for entry in self.runs.shown)
        end = 0
        for is_chosen, stretch in groupby(chosen):
            first, end = end, end + len(list(stretch))
            if is_chosen:
                selection.select(self.runs.index(first, 0), self.runs.index(end - 1, last))
        self.table.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        self._show_selection()

    def _show_count(self) -> None:
        shown, total = len(self.runs.shown), len(self.runs.all)
        share = f"{shown:,}" if shown == total else f"{shown:,} of {total:,}"
        is_usual = self.runs.folder == self._workspace.runs_folder
        place = "" if is_usual else f" in {self.runs.folder.name}"
        more = " so far" * self.runs.listing
        self.count.setText(f"{share} run{'s' * (total != 1)}{more}{place}")


def _table(runs: RunsModel) -> QTableView:
    table = QTableView()
    table.setModel(runs)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setAlternatingRowColors(True)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(_THUMBNAIL_PIXELS + 4)
    header = table.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    header.setStretchLastSection(True)
    header.setDefaultSectionSize(48)
    header.setHighlightSections(False)
    header.setSortIndicator(list(COLUMNS).index("Started"), Qt.SortOrder.DescendingOrder)
    table.setSortingEnabled(True)
    for index, width in enumerate(_COLUMN_WIDTHS):
        table.setColumnWidth(index, width)
    return table
