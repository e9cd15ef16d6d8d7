"""Starts or resumes a campaign, and hands what it collected to the export dialog."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QHBoxLayout, QVBoxLayout, QWidget

from ....acquisition.campaigns.campaign import Campaign
from ....acquisition.campaigns.simulating import simulate
from ....common.child import in_child
from ....training.scenes import GENERATORS
from ...workflows.campaigns.outlook import outlook
from ..export import ExportDialog
from ..widgets import TaskBar, button, resize_within_screen
from ..workspace import Workspace
from .queue_page import QueuePage
from .setup_page import SetupPage


class CollectDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Collect a training set")
        self._workspace = workspace
        self.campaign: Campaign | None = None
        self.queue: QueuePage | None = None
        self.export_dialog: ExportDialog | None = None
        self.task = TaskBar()
        self.setup = SetupPage(workspace, self.task)
        self.start_button = button("Start", self.start)
        self.resume_button = button(
            "Resume…", self._pick_campaign, "Go on with an earlier campaign"
        )
        self.new_button = button("New campaign", self._leave_queue)
        self.export_button = button("Export…", self.export, "Make a dataset of this campaign")

        buttons = QHBoxLayout()
        buttons.addWidget(self.resume_button)
        buttons.addWidget(self.new_button)
        buttons.addStretch()
        for widget in (self.start_button, self.export_button, button("Close", self.close)):
            buttons.addWidget(widget)
        self._layout = QVBoxLayout(self)
        self._layout.addWidget(self.setup, 1)
        self._layout.addWidget(self.task)
        self._layout.addLayout(buttons)
        resize_within_screen(self, 520, 400)
        self.task.busy_changed.connect(self._update)
        self._update()

    def start(self) -> None:
        try:
            build = self.setup.builder()
        except ValueError as error:
            self.task.report(error)
            return

        def begin() -> Campaign:
            campaign = build()
            campaign.save()
            return campaign

        self._prepare(begin)

    def resume(self, folder: Path) -> None:
        self._prepare(partial(Campaign.open, folder, GENERATORS))

    def export(self) -> None:
        assert self.campaign
        self.export_dialog = self.export_dialog or ExportDialog(self._workspace, self)
        self.export_dialog.set_inputs([self.campaign.folder])
        self.export_dialog.show()

    def hideEvent(self, event: QHideEvent) -> None:
        """A campaign on the bench goes on, in view in the main window; a simulation stops."""
        if not event.spontaneous():
            self.task.cancel()

    def _prepare(self, get: Callable[[], Campaign]) -> None:
        bench = self._workspace.station.config

        def work(progress: object) -> tuple[Campaign, str]:
            campaign = get()
            if campaign.settings.kind != "simulated":
                campaign.check_bench(bench)
            return campaign, outlook(campaign, bench)

        self.task.start("Preparing…", work, lambda prepared: self._enter(*prepared))

    def _enter(self, campaign: Campaign, duration: str) -> None:
        self._leave_queue()
        self.campaign = campaign
        if campaign.settings.kind == "simulated":
            # A copy without its cached images and patterns, which need not cross to the child.
            work = partial(in_child, partial(simulate, replace(campaign)))
            done = f"{campaign.total:,} samples are in {campaign.folder}."
            self.task.start(duration, work, lambda _: self.task.say(done))
        else:
            self.queue = QueuePage(self._workspace, campaign)
            self.queue.runner.changed.connect(self._update)
            self._layout.insertWidget(0, self.queue, 1)
            self.queue.show()
        self._update()

    def _leave_queue(self) -> None:
        if self.queue:
            self.queue.hide()
            self.queue.deleteLater()
        self.queue = None
        self._update()

    def _pick_campaign(self) -> None:
        start = str(self._workspace.runs_folder)
        if name := QFileDialog.getExistingDirectory(self, "The campaign's folder", start):
            self.resume(Path(name))

    def _update(self) -> None:
        idle = not self.task.busy and (self.queue is None or self.queue.runner.current is None)
        for widget in (self.setup, self.start_button, self.resume_button):
            widget.setVisible(self.queue is None)
            widget.setEnabled(idle)
        self.new_button.setVisible(self.queue is not None)
        self.new_button.setEnabled(idle)
        self.export_button.setEnabled(idle and self.campaign is not None)
