"""Working through a campaign on the bench, with one key for each step."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QProgressBar, QWidget

from ....acquisition.campaigns.campaign import Campaign
from ....acquisition.campaigns.takes import seconds_per_object
from ....common.units import format_duration
from ..widgets import button, column, plain_label, row, show_text
from ..workspace import Workspace
from .runner import Runner


class QueuePage(QWidget):
    def __init__(self, workspace: Workspace, campaign: Campaign) -> None:
        super().__init__()
        self.runner = runner = Runner(workspace, campaign, self)
        self._is_real = campaign.settings.kind == "real"
        self._seconds_each = seconds_per_object(campaign, workspace.station.config)
        self.prompt = plain_label()
        font = self.prompt.font()
        font.setPointSizeF(font.pointSizeF() * 1.8)
        self.prompt.setFont(font)
        self.tally = plain_label(role="muted")
        self.problem = plain_label(role="problem")
        self.bar = QProgressBar(maximum=campaign.total, format="%v of %m")
        self.queue = QListWidget()
        self.queue.addItems(campaign.settings.labels)
        # Space and letters belong to the shortcuts, not to the list's own search.
        self.queue.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.measure_button = button("Measure (Space)", runner.measure)
        self.redo_button = button("Redo (R)", self._redo, "Measure the marked object again")
        self.skip_button = button("Skip (S)", runner.skip)
        self.stop_button = button("Stop", runner.stop)
        keys = {"Space": self.measure_button, "R": self.redo_button, "S": self.skip_button}
        for key, target in keys.items():
            shortcut = QShortcut(QKeySequence(key), self, target.click)
            shortcut.setAutoRepeat(False)

        queue = self.queue if self._is_real else None
        buttons = row(*keys.values(), self.stop_button)
        status = self.prompt, self.problem, self.bar, self.tally
        self.setLayout(column(*status, queue, buttons, grows=queue, margin=0))
        self.redo_button.setVisible(self._is_real)
        runner.changed.connect(self._update)
        self.queue.currentRowChanged.connect(self._enable_buttons)
        self._update()

    def _redo(self) -> None:
        self.runner.measure(self.queue.currentRow())

    def _update(self) -> None:
        runner, campaign = self.runner, self.runner.campaign
        skipped = campaign.skipped - runner.finished
        self.prompt.setText(self._prompt())
        show_text(self.problem, runner.problem)
        self.bar.setValue(campaign.total - len(runner.waiting))
        tally = f"{len(runner.finished):,} measured, {len(skipped):,} skipped"
        if seconds := self._seconds_each * len(runner.waiting):
            tally += f", {format_duration(seconds)} of scanning left"
        place = f"Saved in {campaign.folder}" if campaign.folder.is_dir() else "The folder is gone."
        self.tally.setText(f"{tally}. {place}")
        for index, label in enumerate(campaign.settings.labels):
            state = "measured" if index in runner.finished else "skipped" * (index in skipped)
            state = "measuring…" if index == runner.current else state
            self.queue.item(index).setText(f"{index + 1}.  {label}{state and '  —  ' + state}")
        if runner.previous is not None and runner.current is None:
            self.queue.setCurrentRow(runner.previous)
        self._enable_buttons()

    def _prompt(self) -> str:
        runner, labels = self.runner, self.runner.campaign.settings.labels
        if runner.current is not None:
            name = labels[runner.current] if self._is_real else f"image {runner.current + 1:,}"
            return f"Measuring {name}"
        if not runner.waiting:
            return "The campaign is complete"
        return f"Place {labels[runner.waiting[0]]}" if self._is_real else "Clear the object plane"

    def _enable_buttons(self) -> None:
        idle = self.runner.current is None
        self.measure_button.setEnabled(idle and bool(self.runner.waiting))
        self.skip_button.setEnabled(idle and bool(self.runner.waiting))
        self.redo_button.setEnabled(idle and self.queue.currentRow() >= 0)
        self.stop_button.setEnabled(not idle)
