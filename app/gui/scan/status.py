"""The status bar: how far the scan is, where it is saved, and whether it is real."""

import html

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from ....acquisition.live import LiveScan
from ....common.messages import for_window
from ....common.units import format_duration
from ..widgets import AMBER, plain_label, show_text
from ..workspace import Workspace


class ScanStatus(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumSize(160, 12)
        self.text = plain_label(wrap=False)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.source = plain_label(wrap=False)
        self.source.setStyleSheet(
            f"background: {AMBER}; color: black; font-weight: bold; padding: 0 8px;"
        )
        self.setContentsMargins(8, 0, 0, 0)
        self.addWidget(self.bar)
        self.addWidget(self.text, 1)
        self.addPermanentWidget(self.source)
        for signal in (workspace.scan_progressed, workspace.run_changed, workspace.bench_changed):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        scan, run = self._workspace.scan, self._workspace.run
        parts = []
        if scan:
            progress = scan.progress
            self.bar.setRange(0, progress.total)
            self.bar.setValue(progress.done)
            parts.append(f"{progress.done:,} / {progress.total:,}")
            if isinstance(scan, LiveScan):
                parts = [f"Live picture {scan.passes + 1:,}, of {progress.total:,} readings"]
            if progress.state == "paused":
                parts.append("paused")
            elif progress.seconds_left is not None and not self._workspace.is_live:
                parts.append(f"{format_duration(progress.seconds_left)} left")
            if progress.upload is not None:
                parts.append(f"uploading {progress.upload:.0%}")
            parts.append(for_window(progress.message))
        elif run:
            parts.append(run.status.capitalize())
        if run and run.path:
            parts.append(f"saved: {run.path.name}")
            self.text.setToolTip(f"<pre>{html.escape(str(run.path))}</pre>")
        elif run:
            parts.append("not saved")
            self.text.setToolTip("")
        self.bar.setVisible(scan is not None)
        self.text.setText("     ".join(filter(None, parts)) or "Ready")
        bench = self._workspace.station.config.kind
        # Name both where they differ: a simulated run on show could hide that the bench is real.
        both = run and run.source != bench and f"{run.source} run, {bench} bench"
        show_text(self.source, (both or ("" if bench == "real" else bench)).upper())
