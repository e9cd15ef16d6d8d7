"""Runs set-up work on the bench. Asks first if the program cannot switch the light off."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from PySide6.QtWidgets import QWidget

from ....acquisition.light import ALL_ON_QUESTION, allow_light, may_light
from ....drivers.bench import Bench
from ..widgets import button, plain_label, row, when_done
from ..workspace import Workspace


class BenchAccess(QWidget):
    """Hidden except while it asks its question."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._waiting: Callable[[], None] | None = None
        self.yes = button(ALL_ON_QUESTION.yes, self._agree)
        self.no = button(ALL_ON_QUESTION.no, self.withdraw)
        question = plain_label(ALL_ON_QUESTION.text, "problem")
        self.setLayout(row(question, self.yes, self.no, grows=question))
        self.hide()

    def when_allowed(self, action: Callable[[], None]) -> None:
        """Connect, ask if need be, then call `action`. A later request replaces this one."""

        def checked(allowed: bool) -> None:
            if self._waiting is not action:
                return
            self.setVisible(not allowed)
            if allowed:
                self._waiting = None
                action()

        self._waiting = action
        self.submit(may_light, checked)

    def withdraw(self) -> None:
        self._waiting = None
        self.hide()

    def submit(
        self,
        work: Callable[[Bench], Any],
        done: Callable[[Any], object],
        interrupt: Callable[[], None] | None = None,
    ) -> Future[Any]:
        future = self._workspace.station.submit(work, interrupt)
        when_done(self, future, done, self._failed)
        return future

    def _agree(self) -> None:
        action = self._waiting
        self.withdraw()
        if action:
            self._workspace.station.submit(allow_light)
            action()

    def _failed(self, error: BaseException) -> None:
        self.withdraw()
        if not isinstance(error, CancelledError):
            self._workspace.report(error)
