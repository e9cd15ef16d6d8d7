"""Describes a new campaign, and says how long it will take before it starts."""

from collections.abc import Callable
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from ....acquisition.campaigns.campaign import Campaign
from ....acquisition.campaigns.objects import mnist_folder
from ....acquisition.campaigns.settings import CampaignSettings, labels_in
from ....common.errors import explain
from ....common.messages import for_window
from ....storage.files import safe_name
from ....storage.mnist import download_mnist, has_mnist
from ...workflows.outlook import outlook
from ..widgets import Newest, SettingsForm, TaskBar, button, column, plain_label
from ..workspace import Workspace

_ABOUT = {
    "real": "You place each object and press one key.",
    "virtual": "The modulator shows pattern times image onto an empty object plane, unattended. "
    "The runs carry the bench's noise and light, but not its defocus.",
    "simulated": "No hardware is used. The effects are those of the bench's simulation.",
}


class SetupPage(QWidget):
    def __init__(self, workspace: Workspace, task: TaskBar) -> None:
        super().__init__()
        self._workspace, self._task = workspace, task
        self.form = SettingsForm(CampaignSettings, exclude=["labels"])
        self.name = QLineEdit(placeholderText="today's date and the kind")
        self.form.rows.insertRow(0, "Name", self.name)
        self.labels = QPlainTextEdit(placeholderText="The objects' labels, one a line")
        self.labels.setTabChangesFocus(True)
        self.download_button = button("Download MNIST (12 MB)", self._download)
        self.about = plain_label(role="muted")
        self.outlook = plain_label(role="heading")
        parts = self.form, self.about, self.labels, self.download_button, None, self.outlook
        self.setLayout(column(*parts, grows=self.labels, margin=0))

        self._estimating = Newest(self, self._show_outlook, self._show_outlook)
        edits = self.form.changed, self.labels.textChanged, self.name.textChanged
        for signal in (*edits, workspace.plan_changed, workspace.bench_changed):
            signal.connect(self._update)
        if workspace.station.config.kind != "simulated":
            self.form.enter(kind="real")
        elif workspace.station.config.simulation.channels > 1:
            self.form.enter(kind="virtual")

    def builder(self) -> Callable[[], Campaign]:
        """Read the form now, and return a function that makes the campaign on any thread."""
        settings, station = self.form.value(), self._workspace.station
        if settings.kind == "real":
            settings = settings.replace(labels=labels_in(self.labels.toPlainText()))
        else:
            settings = settings.replace(truth=False)
        folder, plan = self._folder(settings.kind), station.setup.apply(self._workspace.plan)
        return lambda: Campaign.new(folder, settings, plan, station.config)

    def showEvent(self, event: QShowEvent) -> None:
        self._update()

    def _folder(self, kind: str) -> Path:
        runs = self._workspace.runs_folder
        if name := safe_name(self.name.text()):
            return runs / name
        folders = (runs / f"{date.today()}_{kind}_{number}" for number in count(1))
        return next(folder for folder in folders if not folder.exists())

    def _update(self) -> None:
        if not self.isVisible():
            return
        kind, objects = (self.form.editors[name].read() for name in ("kind", "objects"))
        is_real = kind == "real"
        self.labels.setVisible(is_real)
        self.form.show_row("truth", is_real)
        for name in ("objects", "samples"):
            self.form.show_row(name, not is_real)
        self.form.show_row("source", not is_real and objects in ("mnist", "folder"))
        self.form.more.setVisible(not is_real)
        lacks_mnist = objects == "mnist" and not has_mnist(self._mnist_folder())
        self.download_button.setVisible(not is_real and lacks_mnist)
        plan = self._workspace.plan
        patterns = f"{Path(plan.patterns).name}, {plan.size[0]} x {plan.size[1]}"
        self.about.setText(f"{_ABOUT[kind]}\nThe patterns are the main window's: {patterns}.")
        try:
            build, bench = self.builder(), self._workspace.station.config
        except ValueError:
            self._estimating.request(None)  # The form names the bad value.
            self.outlook.clear()
        else:
            self.outlook.setText("Estimating the duration…")
            self._estimating.request(lambda _: outlook(build(), bench))

    def _show_outlook(self, outcome: str | BaseException) -> None:
        text = outcome if isinstance(outcome, str) else explain(outcome)
        self.outlook.setText(for_window(text))

    def _mnist_folder(self) -> Path:
        source = self.form.editors["source"].read()
        return mnist_folder(source and Path(source))

    def _download(self) -> None:
        download = partial(download_mnist, self._mnist_folder())
        self._task.start("Downloading MNIST…", download, lambda _: self._update())
