"""Starts or resumes a campaign, and hands what it collected to the export dialog."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ....acquisition.campaigns.campaign import Campaign
from ....acquisition.campaigns.simulating import simulate
from ....common.child import in_child
from ...workflows.outlook import outlook
from ..dialogs import TaskDialog
from ..export_dialog import ExportDialog
from ..widgets import button, column, row
from ..workspace import Workspace
from .queue_page import QueuePage
from .setup_page import SetupPage


class CollectDialog(TaskDialog):
    """Closing it stops a simulation. A campaign on the bench goes on in the main window."""

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("Collect a training set", workspace, parent, (520, 400))
        self.campaign: Campaign | None = None
        self.queue: QueuePage | None = None
        self.export_dialog: ExportDialog | None = None
        self.setup = SetupPage(workspace, self.task)
        self.start_button = button("Start", self.start)
        self.resume_button = button("Resume…", self._pick_campaign, "Go on with a campaign")
        self.new_button = button("New campaign", self._leave_queue)
        self.export_button = button("Export…", self.export, "Make a dataset of this campaign")

        left = self.resume_button, self.new_button
        buttons = row(*left, None, self.start_button, self.export_button, self.close_button)
        self._layout = column(self.setup, self.task, buttons, grows=self.setup)
        self.setLayout(self._layout)
        self.task.busy_changed.connect(self._update)
        self._update()

    def start(self) -> None:
        def begin() -> Campaign:
            campaign = build()
            campaign.save()
            return campaign

        with self.reporting_mistakes():
            build = self.setup.builder()
            self._prepare(begin)

    def resume(self, folder: Path) -> None:
        self._prepare(partial(Campaign.open, folder))

    def export(self) -> None:
        assert self.campaign
        self.export_dialog = self.export_dialog or ExportDialog(self._workspace, self)
        self.export_dialog.set_inputs([self.campaign.folder])
        self.export_dialog.show()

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
