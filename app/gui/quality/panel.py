"""Shows the verdict and the findings, and repairs them or undoes that in one click."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from ....analysis.diagnosis import name_repairs, repair_run, undo_repairs
from ....reconstruction.diagnosis import KINDS, Diagnosis
from ....storage import Run
from ..widgets import button, in_background, plain_label, scrolling, show_text
from ..workspace import Workspace
from .advice import Advice
from .watcher import Watcher

_Line = tuple[str, Literal["normal", "muted", "heading", "problem"]]


class QualityPanel(QWidget):
    marks_changed = Signal(object)
    """The indices, into the run's `readings`, of those that a finding names."""

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._saving = False
        self._shown: object = None
        self._called_out: set[str] = set()
        self.summary = plain_label(role="muted", wrap=False)
        self.repair = button("Repair", self._repair)
        self.undo = button("Undo", self._undo, "Take every repair out of this run")
        self._repaired = plain_label(role="muted")
        self._list = scrolling()
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

        header, footer = QHBoxLayout(), QHBoxLayout()
        header.addWidget(plain_label("Quality", "heading", wrap=False))
        header.addStretch()
        header.addWidget(self.summary)
        footer.addStretch()
        footer.addWidget(self.undo)
        footer.addWidget(self.repair)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.addLayout(header)
        layout.addWidget(self._list, 1)
        layout.addWidget(self._repaired)
        layout.addLayout(footer)

        self.watcher = Watcher(workspace, self)
        self.advice = Advice(workspace, self.watcher)
        layout.insertWidget(2, self.advice.label)
        self.watcher.changed.connect(self._refresh)
        workspace.scan_changed.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(300, 220)

    def _refresh(self) -> None:
        run, diagnosis = self._workspace.run, self.watcher.diagnosis
        scanning = self._workspace.scan is not None
        self.summary.setText(
            diagnosis.verdict.capitalize() if diagnosis else "Checking…" if run else ""
        )
        self._show_lines(_lines(diagnosis, self.watcher.problem))

        repairs, mended = diagnosis.repairs if diagnosis else (), run.repairs if run else ()
        free = not scanning and not self._saving
        self.repair.setEnabled(free and bool(repairs) and self.watcher.is_current)
        self.repair.setToolTip(
            "Stop the scan first"
            if scanning
            else f"Repair {name_repairs(repairs) or 'the findings'}; the raw readings are kept"
        )
        self.undo.setEnabled(free and bool(mended))
        show_text(self._repaired, f"Repaired: {name_repairs(mended)}" if mended else "")
        self._mark(diagnosis)
        self._call_out(diagnosis if scanning else None)

    def _show_lines(self, lines: list[_Line]) -> None:
        if lines == self._shown:
            return
        self._shown = lines
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 4, 0)
        column.setSpacing(3)
        for text, role in lines:
            label = plain_label(text, role)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            column.addWidget(label)
        column.addStretch()
        scrolled = self._list.verticalScrollBar().value()
        self._list.setWidget(page)
        self._list.verticalScrollBar().setValue(scrolled)

    def _mark(self, diagnosis: Diagnosis | None) -> None:
        indices = [finding.indices for finding in diagnosis.findings] if diagnosis else []
        self.marks_changed.emit(np.unique(np.concatenate([np.empty(0, int), *indices])))

    def _call_out(self, diagnosis: Diagnosis | None) -> None:
        """Say once, where it cannot be missed, that the scan under way has a fault."""
        if diagnosis is None:
            self._called_out.clear()
            return
        for finding in diagnosis.findings:
            if not finding.corrected and finding.kind not in self._called_out:
                self._called_out.add(finding.kind)
                self._workspace.notify(finding.message)

    def _repair(self) -> None:
        if diagnosis := self.watcher.diagnosis:
            self._change(lambda run: repair_run(run, diagnosis))

    def _undo(self) -> None:
        self._change(undo_repairs)

    def _change(self, change: Callable[[Run], Run]) -> None:
        workspace, run = self._workspace, self._workspace.run
        assert run

        def done(changed: Run) -> None:
            self._saving = False
            if workspace.run is run:
                workspace.notify("")
                workspace.show_run(changed)
            workspace.runs_changed.emit()
            self._refresh()

        def failed(error: BaseException) -> None:
            self._saving = False
            workspace.report(error)
            self._refresh()

        self._saving = True
        self._refresh()
        in_background(self, lambda: change(run), done, failed)


def _lines(diagnosis: Diagnosis | None, problem: str) -> list[_Line]:
    if problem:
        return [(problem, "problem")]
    if diagnosis is None:
        return [("Every scan is checked for faults as it runs.", "muted")]
    lines: list[_Line] = [] if diagnosis.verdict == "faulty" else [(diagnosis.reason, "muted")]
    for finding in diagnosis.findings:
        title = finding.kind.capitalize()
        lines.append(
            (f"{title}, corrected", "heading") if finding.corrected else (title, "problem")
        )
        lines.append((f"{finding.evidence} {finding.effect}", "normal"))
        lines.append((finding.advice, "muted"))
    if diagnosis.not_checked and diagnosis.not_checked != KINDS:
        lines.append((f"Not checked: {', '.join(diagnosis.not_checked)}.", "muted"))
    return [line for line in lines if line[0]]
