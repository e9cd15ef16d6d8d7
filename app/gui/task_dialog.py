"""The base of the dialogs that do long work."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QWidget

from .widgets import TaskBar, button
from .workspace import Workspace


class TaskDialog(QDialog):
    """Runs one job at a time in its `task` bar. Closing the dialog cancels the job."""

    def __init__(self, title: str, workspace: Workspace, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._workspace = workspace
        self.task = TaskBar()
        self.close_button = button("Close", self.close)

    @contextmanager
    def reporting_mistakes(self) -> Iterator[None]:
        """A user's mistake ends the block, and is shown in the task bar."""
        try:
            yield
        except (ValueError, OSError) as error:
            self.task.report(error)

    def hideEvent(self, event: QHideEvent) -> None:
        # A spontaneous event is only the window being minimised.
        if not event.spontaneous():
            self.task.cancel()
