"""Start, pause and stop, and the ways to go on with an earlier run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from ....acquisition.plan import ScanPlan
from ....acquisition.scan import Scan
from ....acquisition.scanning import new_scan, next_run_path, plan_of
from ....acquisition.setup import Setup, date_text
from ....acquisition.timing import estimate_duration
from ....common.errors import explain
from ....common.messages import Message, for_window
from ....common.units import format_duration
from ....drivers.bench import BenchConfig
from ....storage import Run
from ..widgets import button, column, in_background, make_prominent, plain_label, row, show_text
from ..workspace import Workspace
from .live_mode import LiveButton
from .plan_panel import PlanPanel


class ScanControls(QWidget):
    def __init__(self, workspace: Workspace, plan_panel: PlanPanel) -> None:
        super().__init__()
        self._workspace, self._plan_panel = workspace, plan_panel
        self.estimate = plain_label()
        self.plan_warning = plain_label(role="problem")
        self.connection = plain_label(role="muted")
        self.setup = plain_label(role="muted")
        self.light_warning = plain_label(role="problem")
        self.start_button = button("Start", self.start, "Scan, and save the run (F5)")
        self.live_button = LiveButton(workspace, plan_panel)
        self.pause_button = button("Pause", self.toggle_pause, "Pause or go on (F6)")
        self.stop_button = button("Stop", self.stop, "End the scan and keep its readings (F7)")
        make_prominent(self.start_button)
        buttons = self.start_button, self.live_button, self.pause_button, self.stop_button
        for widget in buttons:
            widget.setMinimumSize(50, 32)
        above = self.plan_warning, self.estimate
        below = self.connection, self.setup, self.light_warning
        evenly = row(*buttons, grows=dict.fromkeys(buttons, 1))
        self.setLayout(column(*above, evenly, *below, margin=0))

        self._paused = False
        self._estimated: object = None
        self._poll = QTimer(self, interval=250)
        self._poll.timeout.connect(self._show_bench)
        self._poll.start()
        workspace.scan_changed.connect(self._show_state)
        workspace.plan_changed.connect(self._show_bench)
        self._show_state()
        self._show_bench()

    def start(self) -> None:
        workspace = self._workspace
        try:
            label = self._plan_panel.run_label()
            plan = self._plan_panel.form.value()
            path = next_run_path(label)
            workspace.start_scan(
                new_scan(workspace.station, plan, path, label=label, attended=True)
            )
        except (ValueError, OSError) as error:
            workspace.report(error)

    def scan_like(self, run: Run) -> None:
        """Put the settings and the label of a run into the side bar, and scan with them."""
        workspace = self._workspace
        if workspace.scan:
            workspace.report(ValueError("Stop the scan before starting another."))
            return
        try:
            plan = plan_of(run)
        except ValueError as error:
            workspace.report(error)
            return
        # Typed into the side bar, the calibrated wait would override every later calibration.
        automatic = plan.replace(settling=None)
        is_calibrated = workspace.station.setup.apply(automatic).settling == plan.settling
        workspace.set_plan(automatic if is_calibrated else plan)
        self._plan_panel.take_subject_of(run)
        self.start_button.click()

    def step_back(self, behind: bool) -> None:
        """Beside a tab with a Start of its own, this one says what it starts and is plain."""
        self.start_button.setText("Scan" if behind else "Start")
        make_prominent(self.start_button, not behind)

    def toggle_pause(self) -> None:
        if scan := self._workspace.scan:
            self._paused = not self._paused
            (scan.pause if self._paused else scan.resume)()
            self.pause_button.setText("Go on" if self._paused else "Pause")

    def stop(self) -> None:
        if self._workspace.scan:
            self._workspace.scan.stop()

    def resume(self, path: Path, **more: Any) -> None:
        workspace = self._workspace
        resumed = partial(Scan.resume_from, path, attended=True, **more)
        in_background(self, resumed, workspace.start_scan, workspace.report)

    def _show_state(self) -> None:
        scanning = self._workspace.scan is not None
        self._paused = False
        self.pause_button.setText("Pause")
        self.start_button.setEnabled(not scanning)
        self.pause_button.setEnabled(scanning)
        self.stop_button.setEnabled(scanning)

    def _show_bench(self) -> None:
        station = self._workspace.station
        config = station.config
        show_text(self.setup, _in_use(station.setup))
        self.connection.setText(
            "● Bench connected" if station.connected else "○ The bench connects when needed"
        )
        warning = station.light_warning if config.kind == "real" or config.external_source else ""
        show_text(self.light_warning, warning)
        asked = (station.setup.apply(self._workspace.plan), config)
        if asked == self._estimated:
            return
        self._estimated = asked

        def show(text: str, warnings: Sequence[str] = ()) -> None:
            if asked == self._estimated:
                self.estimate.setText(for_window(text, ScanPlan))
                show_text(self.plan_warning, Message(" ").join(warnings), ScanPlan)

        # Counting a file's patterns and loading a driver are both too slow for this thread.
        in_background(
            self,
            lambda: (_summary(*asked), asked[0].warnings()),
            lambda found: show(*found),
            lambda error: show(explain(error)),
        )


def _in_use(setup: Setup) -> str:
    if setup.dropped:
        return "Calibration and flat field are not used: see the Set-up tab"
    dates = {"Calibration": setup.calibrated, "Flat field": setup.flat_field_taken}
    return "\n".join(f"{what} of {date_text(date)}" for what, date in dates.items() if date)


def _summary(plan: ScanPlan, config: BenchConfig) -> str:
    region = ", part of the field" if plan.region else ""
    duration = format_duration(estimate_duration(plan, config))
    return f"{plan.total_readings:,} readings, {duration}{region}"
