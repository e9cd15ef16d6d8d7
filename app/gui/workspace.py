"""What every panel shares: the bench, the plan, the scan under way and the run on show."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ...acquisition import Preset, Scan, ScanPlan, Station, preset_named
from ...acquisition.kept_setup import load_setup, save_setup
from ...acquisition.live import LiveScan
from ...acquisition.scanning import start
from ...acquisition.setup import Setup
from ...common.errors import explain
from ...common.messages import for_window
from ...drivers.bench import BenchConfig, load_bench
from ...storage import Run, load_run
from ...storage.home import folder
from ...storage.targets import load_object, target_names
from .widgets import in_background, when_done

POLL_MILLISECONDS = 25
SIMULATED_RATE = 100
_log = logging.getLogger(__name__)


class Workspace(QObject):
    """Use it from the GUI thread only."""

    bench_changed = Signal()
    """`station` is a new one."""
    plan_changed = Signal()
    preset_changed = Signal()
    object_changed = Signal()
    scan_changed = Signal()
    """A scan began or ended."""
    scan_progressed = Signal()
    run_changed = Signal()
    """Another run is on show, or a longer snapshot of the scan: up to 40 times a second."""
    run_opened = Signal(Path)
    runs_changed = Signal()
    """A run file was written or edited."""
    weights_chosen = Signal(Path)
    """Emit it to show a weight file's network in the live view."""
    message = Signal(str, bool)
    """A text for the user, and whether it is an error."""
    asked = Signal(str, object)
    """A text for the user, and what to do for each answer."""
    dataset_exported = Signal(Path)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.preset: Preset = preset_named(None)
        self.plan: ScanPlan = self.preset.plan
        self.object_name = self.preset.target
        self._scene = load_object(self.object_name)
        self._config = BenchConfig()
        """The bench as its file has it."""
        self.station = Station(_watchable(self._config), self._scene)
        self.station.setup = load_setup(self._config)
        self._writing_setup = ThreadPoolExecutor(1, "setup")
        self.bench_path: Path | None = None
        self.scan: Scan | None = None
        """The scan under way."""
        self.run: Run | None = None
        self.frame: int | None = None
        """Of the video on show, from 0; None for the last whole one."""
        self._opening: Path | None = None
        self._opening_object: str | None = None
        self._poll = QTimer(self, interval=POLL_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._poll.timeout.connect(self._follow_scan)
        self._readings_seen = -1
        self._move_told = ""

    @property
    def runs_folder(self) -> Path:
        return folder("runs")

    @property
    def is_live(self) -> bool:
        return isinstance(self.scan, LiveScan)

    @property
    def shown_run(self) -> Run | None:
        """The run, or its frame that is on show."""
        return self.run if self.run is None or self.frame is None else self.run.frame(self.frame)

    def notify(self, text: str) -> None:
        self.message.emit(text, False)

    def ask(self, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
        self.asked.emit(text, answers)

    def report(self, error: BaseException) -> None:
        _log.info("Shown to the user: %s", error)
        self.message.emit(for_window(explain(error)), True)

    def use_bench(self, path: Path | None) -> bool:
        """Switch to a bench file, or to the built-in simulated bench. Reports why not."""
        try:
            if self.scan:
                raise ValueError("Stop the scan before changing the bench.")
            config = load_bench(path) if path else BenchConfig()
        except (ValueError, OSError) as error:
            self.report(error)
            return False
        self._config, had_setup = config, not self.station.setup.dropped
        self._make_station(self.object_name)
        self._writing_setup.submit(lambda: None).result()
        self.station.setup = setup = load_setup(config, path)
        if setup.dropped and had_setup and path == self.bench_path:
            self.notify(setup.dropped)
        if self.plan.region and path != self.bench_path:
            self.set_plan(self.plan.replace(region=None))
        self.bench_path = path
        self.bench_changed.emit()
        return True

    def keep_setup(self, setup: Setup) -> None:
        """Use a new calibration or flat field from now on, and keep it with the bench."""
        self.station.setup = setup
        saving = self._writing_setup.submit(save_setup, setup, self._config, self.bench_path)
        when_done(self, saving, lambda _: None, self.report)
        self.plan_changed.emit()

    def use_object(self, name: str) -> None:
        """Put a test target or an image file on a bench that is not real."""
        self._opening_object = None
        try:
            self._place_object(name, load_object(name, self.station.config.simulation.channels))
        except (ValueError, OSError) as error:
            self.report(error)
            self.object_changed.emit()

    def open_object(self, name: str) -> None:
        """As `use_object`, but in the background, since a photograph takes a while to read."""

        def place(scene: np.ndarray) -> None:
            if self._opening_object == name:
                self._place_object(name, scene)

        self._opening_object, channels = name, self.station.config.simulation.channels
        in_background(self, lambda: load_object(name, channels), place, self.report)

    def use_preset(self, preset: Preset) -> None:
        target = self.object_name if self._keeps_object_for(preset) else preset.target
        self.preset = preset
        self._follow_channels(target)
        self.set_plan(preset.plan)
        if target != self.object_name:
            self.use_object(target)
        self.preset_changed.emit()

    def use_channels(self, channels: int) -> None:
        """Give a bench that is not real so many channels, until another preset is chosen."""
        if channels != self.station.config.simulation.channels:
            self.preset = self.preset.replace(channels=channels)
            self._follow_channels(self.object_name)

    def set_plan(self, plan: ScanPlan) -> None:
        self.plan = plan
        self.plan_changed.emit()

    def show_run(self, run: Run | None) -> None:
        self._opening = None
        self.run = run
        self.run_changed.emit()

    def open_run(self, path: Path) -> None:
        def show(run: Run) -> None:
            if self._opening == path and not self.scan:
                self.show_run(run)
                self.run_opened.emit(path)

        if self.scan:
            self.report(ValueError("Stop the scan before opening another run."))
            return
        self._opening = path
        in_background(self, lambda: load_run(path), show, self.report)

    def forget_missing_run(self) -> None:
        """Call after files were moved away, in case the run on show was among them."""
        if not self.scan and self.run and self.run.path and not self.run.path.exists():
            self.show_run(None)
        self.runs_changed.emit()

    def start_scan(self, scan: Scan) -> None:
        if self.scan:
            return
        self.scan, self._readings_seen, self._move_told = scan, -1, ""
        self.notify("")
        if scan.earlier:
            # A simulated run goes on with its own object.
            self.station.scene = scan.earlier.scene
        self.show_run(scan.earlier)
        when_done(self, start(self.station, scan), self._end_scan, self._scan_failed)
        self._poll.start()
        self.scan_changed.emit()

    def close(self) -> None:
        """Ends any scan, with its readings saved, and darkens the bench."""
        self._poll.stop()
        self.station.close()
        self._writing_setup.shutdown()

    def _keeps_object_for(self, preset: Preset) -> bool:
        """An object that the user chose stays, unless it is a target that the preset cannot use."""
        name, usual = (name.removesuffix(".png") for name in (self.object_name, self.preset.target))
        needs_its_own = preset.outline or preset.channels
        return name != usual and not (needs_its_own and name in target_names())

    def _place_object(self, name: str, scene: np.ndarray) -> None:
        self.station.scene = self._scene = scene
        self.object_name = str(Path(name).absolute()) if Path(name).exists() else name
        self.object_changed.emit()

    def _follow_channels(self, target: str) -> None:
        channels = self.preset.on(self._config).simulation.channels
        if channels != self.station.config.simulation.channels and not self.scan:
            self._make_station(target)
            self.bench_changed.emit()

    def _make_station(self, target: str) -> None:
        """`target` becomes the object if the channels change, which needs other planes of it."""
        config, old = _watchable(self.preset.on(self._config)), self.station
        self.station = Station(config, old.scene, replaces=old)
        self.station.setup = old.setup
        if config.simulation.channels != old.config.simulation.channels:
            self.use_object(target)

    def _follow_scan(self) -> None:
        assert self.scan
        done = self.scan.progress.done
        is_new = done != self._readings_seen or self.is_live
        if is_new and (run := self.scan.snapshot()):
            self._readings_seen = done
            if run is not self.run:
                self.show_run(run)
        self._tell_of_move(self.scan)
        self.scan_progressed.emit()

    def _tell_of_move(self, scan: Scan) -> None:
        if scan.moved != self._move_told:
            self._move_told = scan.moved
            self.message.emit(scan.moved, True)
            self.runs_changed.emit()

    def _end_scan(self, run: Run | None) -> None:
        self._poll.stop()
        scan, self.scan = self.scan, None
        assert scan
        if scan.earlier:
            self.station.scene = self._scene
        self.show_run(run)
        self.scan_changed.emit()
        self.runs_changed.emit()
        for event in run.events if run else ():
            if event["kind"] == "flat-field":
                self.notify(event["message"])
        # Again, since another message may have taken its place.
        self._move_told = ""
        self._tell_of_move(scan)

    def _scan_failed(self, error: BaseException) -> None:
        assert self.scan
        self._end_scan(self.scan.snapshot() or self.scan.earlier)
        if not isinstance(error, CancelledError):
            self.report(error)


def _watchable(config: BenchConfig) -> BenchConfig:
    """Left to itself, a simulated scan is over before the eye can follow."""
    if config.kind != "simulated" or config.simulation.rate:
        return config
    return config.replace(simulation=config.simulation.replace(rate=SIMULATED_RATE))
