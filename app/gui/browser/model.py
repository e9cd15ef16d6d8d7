"""The runs of a folder as a table that is searched, sorted and refreshed."""

import html
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    Signal,
)

from ....analysis.run_list import Entry, list_runs
from ..widgets import in_background
from ..workspace import Workspace
from .thumbnails import Thumbnails

Index = QModelIndex | QPersistentModelIndex
COLUMNS: dict[str, Callable[[Entry], Any]] = {
    "Label": lambda entry: entry.title,
    "Started": lambda entry: entry.started,
    "Patterns": lambda entry: entry.patterns,
    "Readings": lambda entry: entry.readings,
    "Source": lambda entry: entry.source,
    "Status": lambda entry: entry.status,
    "Notes": lambda entry: " ".join(entry.notes[:200].split()),
}
_FIRST_SCREEN = 60
_ROOT = QModelIndex()


class RunsModel(QAbstractTableModel):
    """Lists a folder in the background: all of its runs, or only the `newest` so many."""

    listed = Signal()

    def __init__(
        self, workspace: Workspace, thumbnail: int, parent: QObject, newest: int | None = None
    ) -> None:
        super().__init__(parent)
        self.folder: Path = workspace.runs_folder
        self.all: list[Entry] = []
        self.shown: list[Entry] = []
        self.listing = False
        self._samples = False
        self.thumbnails = Thumbnails(workspace, thumbnail, self)
        self._workspace, self._newest = workspace, newest
        self._search = ""
        self._order = COLUMNS["Started"], True
        self._stale = False

    def refresh(self) -> None:
        if self.listing:
            self._stale = True
            return
        self.listing, self._stale = True, False
        # A folder that was never indexed takes a while, so its first screen comes first.
        self._list(self._newest or (None if self.all else _FIRST_SCREEN))

    def use_folder(self, folder: Path) -> None:
        self.folder, self.all = folder, []
        self.refresh()

    def show_samples(self, shown: bool) -> None:
        """Whether to list the runs that were collected for training."""
        self._samples = shown
        self.refresh()

    def search(self, text: str) -> None:
        self._search = text
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = list(COLUMNS.values())[column], order == Qt.SortOrder.DescendingOrder
        self._arrange()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(COLUMNS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return list(COLUMNS)[section] if is_title else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        entry = self.shown[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return list(COLUMNS.values())[index.column()](entry)
        if role == Qt.ItemDataRole.DecorationRole and index.column() == 0:
            return self.thumbnails.get(entry)
        if role == Qt.ItemDataRole.ToolTipRole:
            lines = entry.label, entry.path.name, entry.outline, entry.notes[:500], entry.problem
            # Tool tips are always read as HTML when they look like it.
            return f"<p>{'<br>'.join(html.escape(line) for line in lines if line)}</p>"
        return None

    def _list(self, newest: int | None) -> None:
        listing = partial(list_runs, self.folder, newest, _unless_quitting, self._samples)

        def done(entries: list[Entry]) -> None:
            if entries != self.all or not entries:
                self.all = entries
                self._arrange()
            if newest != self._newest and len(entries) == newest:
                self._list(None)
            else:
                self._end_listing()

        def failed(error: BaseException) -> None:
            self._workspace.report(error)
            self._end_listing()

        in_background(self, listing, done, failed)

    def _end_listing(self) -> None:
        self.listing = False
        if self._stale:
            self.refresh()
        self.listed.emit()

    def _arrange(self) -> None:
        key, descending = self._order
        self.beginResetModel()
        found = (entry for entry in self.all if entry.matches(self._search))
        self.shown = sorted(found, key=key, reverse=descending)
        self.endResetModel()


def _unless_quitting(done: int, total: int) -> None:
    if not threading.main_thread().is_alive():
        raise CancelledError
