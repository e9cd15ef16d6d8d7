"""One-click measurements whose results the next scans use."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from datetime import datetime

from PySide6.QtWidgets import QGroupBox, QWidget

from ....acquisition import ScanPlan
from ....acquisition.calibration import Calibration, calibrate
from ....acquisition.setup import FlatField, date_text
from ....acquisition.survey import find_object, measure_flat_field
from ....common.progress import Progress
from ....common.units import format_quantity
from ....drivers.bench import Bench
from ....drivers.protocols import Region
from ..widgets import TaskBar, button, column, plain_label, row, show_text
from ..workspace import Workspace
from .access import BenchAccess


class _Tool(QGroupBox):
    """A button that measures, its result, and a button that forgets the result."""

    def __init__(
        self, title: str, hint: str, measure: Callable[[], None], forget: Callable[[], None]
    ) -> None:
        super().__init__()
        self._hint = hint
        self.start = button(title, measure)
        self.forget = button("Forget", forget)
        self.result = plain_label()
        self.setLayout(column(row(self.start, self.forget, grows=self.start), self.result))

    def show_result(self, text: str, date: datetime | None = None) -> None:
        dated = f"Measured {date_text(date)}\n" if date else ""
        self.result.setText(dated + text if text else self._hint)
        self.forget.setEnabled(bool(text))


class ToolsPanel(QWidget):
    def __init__(self, workspace: Workspace, access: BenchAccess) -> None:
        super().__init__()
        self._workspace, self._access = workspace, access
        self.calibration = _Tool(
            "Calibrate",
            "Measures the dark level, contrast, noise, range and settling time.",
            lambda: self._measure("Calibrating…", calibrate, self._keep_calibration),
            lambda: self._keep_calibration(None),
        )
        self.finder = _Tool(
            "Find the object",
            "Sweeps bars across the field, and fits the next scans to what passes light.",
            lambda: self._measure("Looking for the object…", find_object, self._keep_region),
            lambda: self._keep_region(None),
        )
        self.flat_field = _Tool(
            "Take a flat field",
            "Take the object out first. Later images are divided by this empty scan.",
            lambda: self._measure("Taking the flat field…", self._scan_empty, self._keep_flat),
            lambda: self._keep_flat(None),
        )
        self.task = TaskBar()
        self._tools = self.calibration, self.finder, self.flat_field
        heading = plain_label("For the next scans", "heading")
        self.dropped = plain_label(role="problem")
        self.setLayout(column(heading, self.dropped, *self._tools, self.task, None, margin=0))

        self.task.busy_changed.connect(self._show_results)
        workspace.plan_changed.connect(self._show_results)
        workspace.bench_changed.connect(self._show_results)
        self._show_results()

    def _measure[T](
        self, label: str, tool: Callable[[Bench, ScanPlan, Progress], T], done: Callable[[T], None]
    ) -> None:
        station, interrupted = self._workspace.station, threading.Event()
        plan = station.setup.apply(self._workspace.plan)

        def work(progress: Progress) -> T:
            def report(done: int, total: int) -> None:
                if interrupted.is_set():
                    raise CancelledError
                progress(done, total)

            return station.submit(lambda bench: tool(bench, plan, report), interrupted.set).result()

        def finish(result: T) -> None:
            if self._workspace.station is station:
                done(result)

        self._access.when_allowed(lambda: self.task.start(label, work, finish))

    def _scan_empty(self, bench: Bench, plan: ScanPlan, progress: Progress) -> FlatField:
        """Measure the flat field. A simulated object is taken out for it, and put back."""
        bench.set_scene(None)
        try:
            return measure_flat_field(bench, plan, progress)
        finally:
            bench.set_scene(self._workspace.station.scene)

    def _keep_calibration(self, calibration: Calibration | None) -> None:
        self._workspace.keep_setup(self._workspace.station.setup.with_calibration(calibration))

    def _keep_region(self, region: Region | None) -> None:
        self._workspace.set_plan(self._workspace.plan.replace(region=region))

    def _keep_flat(self, flat_field: FlatField | None) -> None:
        self._workspace.keep_setup(self._workspace.station.setup.with_flat_field(flat_field))

    def _show_results(self) -> None:
        setup, region = self._workspace.station.setup, self._workspace.plan.region
        found, flat = setup.calibration, setup.flat_field
        show_text(self.dropped, setup.dropped)
        self.calibration.show_result(_describe(found) if found else "", setup.calibrated)
        self.finder.show_result(_describe_region(Region(*region)) if region else "")
        self.flat_field.show_result(_describe_flat(flat) if flat else "", setup.flat_field_taken)
        for tool in self._tools:
            tool.start.setEnabled(not self.task.busy)


def _describe(found: Calibration) -> str:
    def level(value: float | None) -> str:
        return "fixed" if value is None else format_quantity(value, found.unit, 3)

    def time(seconds: float) -> str:
        return format_quantity(seconds, "s", 3)

    return (
        f"Dark: {level(found.dark)}\nAll on: {level(found.all_on)}\n"
        f"Contrast: {found.contrast:.1%}\nRange: {level(found.range)}\n"
        f"Noise: {found.noise:.2%} in {time(found.integration)}\n"
        f"Settling: scans wait {time(found.settling)}.\n"
        "After a scan, the Quality panel says what longer readings would gain."
    )


def _describe_region(region: Region) -> str:
    return (
        f"Scans cover {region.width:.0%} of the projector's width from {region.left:.0%}, "
        f"and {region.height:.0%} of its height from {region.top:.0%}."
    )


def _describe_flat(flat_field: FlatField) -> str:
    image = flat_field.image
    return (
        f"Images are divided by it. The light runs from {image.min():.0%} to {image.max():.0%} "
        "of its mean. Scan with the object in place."
    )
