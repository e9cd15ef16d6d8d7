"""What all dialogs share: a title, the workspace, a Close button, and a bar for long work."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QWidget

from .widgets import TaskBar, button, resize_within_screen
from .workspace import Workspace

Size = tuple[int, int]


class Dialog(QDialog):
    """A dialog that opens at `size` (width, height), or smaller if the screen demands it."""

    def __init__(
        self, title: str, workspace: Workspace, parent: QWidget | None, size: Size | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._workspace = workspace
        self.close_button = button("Close", self.close)
        if size:
            resize_within_screen(self, *size)


class TaskDialog(Dialog):
    """Runs one job at a time in its `task` bar. Closing the dialog cancels the job."""

    @cached_property
    def task(self) -> TaskBar:
        return TaskBar()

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
