"""Describes a new campaign, and says how long it will take before it starts."""

from collections.abc import Callable
from datetime import date
from itertools import count
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from ....acquisition.campaigns.campaign import Campaign
from ....acquisition.campaigns.objects import mnist_folder
from ....acquisition.campaigns.settings import CampaignSettings, labels_in
from ....common.errors import explain
from ....storage.files import safe_name
from ....storage.mnist import download_mnist, has_mnist
from ....training.scenes import GENERATORS
from ...workflows.campaigns.outlook import outlook
from ..widgets import SettingsForm, TaskBar, button, in_background, plain_label, without_options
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
        self._asked = 0
        self.form = SettingsForm(CampaignSettings, exclude=["labels"])
        self.name = QLineEdit(placeholderText="today's date and the kind")
        self.form.rows.insertRow(0, "Name", self.name)
        self.labels = QPlainTextEdit(placeholderText="The objects' labels, one a line")
        self.labels.setTabChangesFocus(True)
        self.download_button = button("Download MNIST (12 MB)", self._download)
        self.about = plain_label(role="muted")
        self.outlook = plain_label(role="heading")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.form)
        layout.addWidget(self.about)
        layout.addWidget(self.labels, 10)
        layout.addWidget(self.download_button)
        layout.addStretch(1)
        layout.addWidget(self.outlook)

        self._delay = QTimer(self, interval=200, singleShot=True)
        self._delay.timeout.connect(self._estimate)
        edits = self.form.changed, self.labels.textChanged, self.name.textChanged
        for signal in (*edits, workspace.plan_changed, workspace.bench_changed):
            signal.connect(self._update)
        if workspace.station.config.kind != "simulated":
            self.form.enter(kind="real")

    def builder(self) -> Callable[[], Campaign]:
        """Reads the form now. What it returns may be slow, and runs on any thread."""
        settings, station = self.form.value(), self._workspace.station
        if settings.kind == "real":
            settings = settings.replace(labels=labels_in(self.labels.toPlainText()))
        else:
            settings = settings.replace(truth=False)
        folder, plan = self._folder(settings.kind), station.setup.apply(self._workspace.plan)
        return lambda: Campaign.new(folder, settings, plan, station.config, GENERATORS)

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
        kind, objects, source = (self.form.editors[n].read() for n in ("kind", "objects", "source"))
        is_real = kind == "real"
        self.labels.setVisible(is_real)
        self.form.show_row("truth", is_real)
        for name in ("objects", "samples"):
            self.form.show_row(name, not is_real)
        self.form.show_row("source", not is_real and objects in ("mnist", "folder"))
        self.form.more.setVisible(not is_real)
        lacks_mnist = objects == "mnist" and not has_mnist(mnist_folder(source and Path(source)))
        self.download_button.setVisible(not is_real and lacks_mnist)
        plan = self._workspace.plan
        patterns = f"{Path(plan.patterns).name}, {plan.size[0]} x {plan.size[1]}"
        self.about.setText(f"{_ABOUT[kind]}\nThe patterns are the main window's: {patterns}.")
        self.outlook.setText("Estimating the duration…")
        self._asked += 1
        self._delay.start()

    def _estimate(self) -> None:
        asked, bench = self._asked, self._workspace.station.config

        def show(outcome: str | BaseException) -> None:
            if asked == self._asked:
                text = outcome if isinstance(outcome, str) else explain(outcome)
                self.outlook.setText(without_options(text))

        try:
            build = self.builder()
        except ValueError:
            self.outlook.clear()
        else:
            in_background(self, lambda: outlook(build(), bench), show, show)

    def _download(self) -> None:
        source = self.form.editors["source"].read()
        folder = mnist_folder(source and Path(source))
        self._task.start(
            "Downloading MNIST…",
            lambda progress: download_mnist(folder, progress),
            lambda _: self._update(),
        )
