"""Runs the self-test on the bench in use, and shows its report."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from ....acquisition.devices import save_report
from ....acquisition.light import ALL_ON_QUESTION, allow_light
from ....acquisition.selftest import Report, self_test
from ....common.progress import Progress
from ....drivers.bench import Bench
from ..dialogs import TaskDialog
from ..widgets import AMBER, GOOD, INK, WARNING, button, column, plain_label, reveal, row
from ..workspace import Workspace

_COLOURS = {"passed": GOOD, "warning": AMBER, "failed": WARNING, "skipped": INK}
_ABOUT = "Connects, flashes dark and bright, times a reading and checks the trigger."


class SelfTestDialog(TaskDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("Self-test", workspace, parent, (760, 380))
        self.report_path = Path()
        self.summary = plain_label(_ABOUT, "heading")
        self.table = QTableWidget(0, 3)
        self.table.setHorizontalHeaderLabels(["Check", "Result", "Detail"])
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setShowGrid(False)
        self.table.verticalHeader().hide()
        for header in self.table.verticalHeader(), self.table.horizontalHeader():
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.start_button = button("Start", self.start)
        self.consent_button = button(ALL_ON_QUESTION.yes, lambda: self.start(consent=True))
        self.open_button = button("Open report", lambda: reveal(self.report_path))
        self.consent_button.hide()
        self.open_button.setEnabled(False)
        self.task.busy_changed.connect(self.start_button.setDisabled)

        left = self.start_button, self.consent_button
        buttons = row(*left, None, self.open_button, self.close_button)
        self.setLayout(column(self.summary, self.table, self.task, buttons, grows=self.table))

    def start(self, consent: bool = False) -> None:
        if self._workspace.scan:
            self.task.report(ValueError("Stop the scan before testing the bench."))
            return
        station = self._workspace.station

        def work(progress: Progress) -> Report:
            def job(bench: Bench) -> Report:
                if consent:
                    allow_light(bench)
                return self_test(bench, progress)

            try:
                return station.submit(job, self.task.cancel).result()
            except (OSError, ValueError) as error:
                return Report.of_failed_connection(station.config, error)

        self.table.setRowCount(0)
        self.summary.setText(_ABOUT)
        self.consent_button.hide()
        self.task.start("Testing…", work, self._show)

    def _show(self, report: Report) -> None:
        self.summary.setText(ALL_ON_QUESTION.text if report.needs_consent else report.summary())
        self.consent_button.setVisible(report.needs_consent)
        checks = [c for c in report.checks if c.verdict == "passed" or not report.needs_consent]
        self.table.setRowCount(len(checks))
        for line, check in enumerate(checks):
            items = [QTableWidgetItem(text) for text in check]
            items[1].setForeground(QColor(_COLOURS[check.verdict]))
            for place, item in enumerate(items):
                self.table.setItem(line, place, item)
        self.open_button.setEnabled(False)
        self.task.start("Saving the report…", lambda _: save_report(report), self._saved)

    def _saved(self, path: Path) -> None:
        self.report_path = path
        self.open_button.setEnabled(True)
        self.task.say(f"The report is in {path}")
