"""Checks a bench in a minute, and writes down what a bug report needs."""

import json
import platform
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from importlib import metadata
from typing import Any, Literal, NamedTuple

import numpy as np

from ..common.progress import Progress
from ..common.units import format_quantity
from ..drivers.bench import Bench, BenchConfig
from ..storage.channels import describe_channels
from .light import light_off, may_light, prepare_light, read_level
from .plan import ScanPlan
from .sampler import Sampler, make_sampler

Verdict = Literal["passed", "warning", "failed", "skipped"]
Finding = tuple[Verdict, str]

_NOT_REACHED: Finding = "skipped", "An earlier check failed."
_SHAPE = 32, 32
_PACKAGES = "ghostbench numpy hidapi pyvisa pyvisa-py pyusb nidaqmx pyserial ALP4lib"
_PACKAGES += " seabreeze opencv-python-headless pymmcore-plus pymmcore"
_TOLERANCE = 0.01
"""Of the step from dark to bright."""
_FLASHES = np.array([0, 0, 0, 1, 1, 0, 1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0], np.float32)
"""Not periodic, so that a reading one or two patterns late cannot look right."""


class Check(NamedTuple):
    name: str
    verdict: Verdict
    detail: str


@dataclass(repr=False)
class Report:
    config: BenchConfig
    checks: list[Check] = field(default_factory=list)
    instruments: dict[str, Any] = field(default_factory=dict)
    light: str = ""
    """What state the light was left in."""
    needs_consent: bool = False
    """The test stopped before turning all mirrors on, for a source that it cannot switch off."""

    @classmethod
    def of_failed_connection(cls, config: BenchConfig, error: BaseException) -> Report:
        return cls(config, [Check("Connection", "failed", str(error))])

    @property
    def passed(self) -> bool:
        return all(check.verdict != "failed" for check in self.checks)

    def summary(self) -> str:
        warnings = sum(check.verdict == "warning" for check in self.checks)
        outcome = "passed" if self.passed else "FAILED"
        remark = f" with {warnings} warning{'s' * (warnings > 1)}" * (self.passed and warnings > 0)
        return f"The {self.config.kind} bench {outcome}{remark}. {self.light}".strip()

    def table(self) -> str:
        return "\n".join(f"{c.verdict.upper():8}{c.name}: {c.detail}" for c in self.checks)

    def __repr__(self) -> str:
        return f"{self.table()}\n{self.summary()}"

    def text(self) -> str:
        """The whole report, for a file."""
        sections = [
            f"ghostbench self-test, {datetime.now().astimezone():%Y-%m-%d %H:%M %z}",
            self.summary(),
            self.table(),
            "Instruments\n" + json.dumps(self.instruments, indent=2, default=str),
            "Bench\n" + self.config.model_dump_json(indent=2, exclude_defaults=True),
            f"System\n{platform.platform()}, Python {platform.python_version()}\n{_versions()}",
        ]
        return "\n\n".join(sections) + "\n"


def self_test(bench: Bench, progress: Progress | None = None) -> Report:
    """Connects if need be. Faults of the bench end up in the report, not in an exception."""
    report = Report(bench.config)

    def checkpoint() -> None:
        if progress:
            progress(len(report.checks), len(steps))

    test = _Test(bench, report, checkpoint)
    steps = {
        "Connection": test.connect,
        "Settings": test.settings,
        "Dark and bright": test.flash,
        "Reading time": test.reading_time,
        "Settling": test.settling,
        "Linearity": test.linearity,
        "Channels": test.channels,
        "Exposure": test.exposure,
        "Trigger": test.trigger,
        "Trigger crosstalk": test.crosstalk,
        "Light switch": test.light_switch,
    }
    broken = False
    try:
        for name, step in steps.items():
            checkpoint()
            try:
                check = Check(name, *(_NOT_REACHED if broken else step()))
            except (OSError, ValueError) as error:
                check, broken = Check(name, "failed", str(error)), True
            report.checks.append(check)
    finally:
        if report.checks and report.checks[0].verdict == "passed":
            said = light_off(bench)
            report.light = "The light may still be on." if test.light_stays_on else said
        if broken:
            bench.close()
    return report


def zero_detector(bench: Bench) -> None:
    """Darken the bench and let the meter take what it sees as zero."""
    zero = getattr(bench.detector, "zero", None)
    if zero is None:
        raise ValueError("This detector has no zero; each scan's dark readings do that job.")
    bench.set_light(False)
    bench.clock.sleep(bench.projector.settling_time)
    zero()


class _Test:
    """The checks, in the order in which they build on each other."""

    def __init__(self, bench: Bench, report: Report, checkpoint: Callable[[], None]) -> None:
        self._bench, self._report, self._checkpoint = bench, report, checkpoint
        self._triggered: np.ndarray | None = None
        self.light_stays_on = False

    def connect(self) -> Finding:
        self._bench.open()
        drivers = (f"{role} {choice.driver}" for role, choice in self._bench.config.choices())
        return "passed", f"Opened {', '.join(drivers)}."

    def settings(self) -> Finding:
        bench = self._bench
        self._stepped = make_sampler(bench, ScanPlan(size=_SHAPE, stepped=True))
        described = self._report.instruments = {
            role: instrument.describe() for role, instrument in bench.instruments.items()
        }
        models = (str(each["model"]) for each in described.values() if each.get("model"))
        return "passed", f"Applied and read back where the instrument allows: {'; '.join(models)}."

    def flash(self) -> Finding:
        bench = self._bench
        self._report.needs_consent = not may_light(bench)
        light = self._light = prepare_light(self._stepped, self._checkpoint)
        self._report.instruments["detector"] = bench.detector.describe()
        self._step = light.all_on - light.dark
        bright = read_level(self._stepped, 1, self._checkpoint, 16)[:, 0]
        self._noise = float(bright.std(ddof=1)) / self._step
        unit = bench.detector.unit
        detail = (
            f"Dark {format_quantity(light.dark, unit)}, "
            f"bright {format_quantity(light.all_on, unit)}, "
            f"noise {self._noise:.2%} of the difference."
        )
        if len(channels := self._stepped.sum.channels) > 1:
            detail += f" These are sums over {describe_channels(channels)}."
        worries = [
            not light.steady and "The light is still drifting; let the source warm up.",
            self._noise > _TOLERANCE and "That is noisy; integrate longer or add light.",
            light.dark > self._step and "Stray light exceeds the signal; shield the detector.",
            self._stepped.sum.warning,
            getattr(bench.detector, "advice", lambda _: None)(self._step / 2),
        ]
        found = [worry for worry in worries if worry]
        return "warning" if found else "passed", " ".join([detail, *found])

    def reading_time(self) -> Finding:
        clock, asked = self._bench.clock, self._stepped.timing.integration
        dark = _flat(np.zeros(8, np.float32))
        # Shown beforehand, so that the detectors alone are timed.
        self._stepped.show(dark[0])
        start = clock.now()
        self._stepped.measure(dark)
        reading = (clock.now() - start) / 8
        start = clock.now()
        self._flashes = self._measure(self._stepped, _flat(_FLASHES))
        pattern = (clock.now() - start) / len(_FLASHES)
        detail = f"A reading takes {1e3 * reading:.1f} ms, and a flash {1e3 * pattern:.1f} ms."
        if reading > 3 * len(self._stepped.detectors) * asked + 0.02:
            return "warning", f"{detail} {1e3 * asked:.1f} ms was expected; check the USB link."
        return "passed", detail

    def settling(self) -> Finding:
        share, doubt = _carry_over(self._flashes, self._noise)
        wait = f"After {1e3 * self._stepped.timing.settling:.0f} ms"
        detail = f"{wait}, {share:.1%} of a reading belongs to earlier patterns."
        if share > _TOLERANCE + doubt:
            return "failed", f"{detail} Calibrate or lengthen the settling time."
        return "passed", detail

    def linearity(self) -> Finding:
        checks = np.indices(_SHAPE).sum(axis=0) % 2
        pictures = np.repeat(np.array([checks, 1 - checks], np.float32), 6, axis=0)
        halves = self._measure(self._stepped, pictures).reshape(2, 6)[:, 2:].mean(axis=1)
        detail = f"A checkerboard and its complement add up to {halves.sum():.1%} of all-on."
        if abs(halves.sum() - 1) > 3 * _TOLERANCE + 4 * self._noise:
            return "warning", f"{detail} The detector clips, or the display alters the pixels."
        return "passed", detail

    def channels(self) -> Finding:
        channels = self._stepped.sum.channels
        if len(channels) == 1:
            return "skipped", "The detector has a single channel."
        on, off = self._channel_values(1), self._channel_values(0)
        with np.errstate(invalid="ignore"):
            step, noise = on.mean(axis=0) - off.mean(axis=0), np.hypot(on.std(0), off.std(0))
        blind = [channels[index] for index in np.flatnonzero(np.abs(step) <= 3 * noise)]
        if not blind:
            return "passed", f"All {describe_channels(channels)} follow the light."
        detail = f"The patterns do not show in {describe_channels(blind)}"
        return (
            "warning",
            f"{detail}; check the wiring and the source's spectrum, or leave them out.",
        )

    def exposure(self) -> Finding:
        detector: Any = self._bench.detector
        if not hasattr(detector, "halved_exposure"):
            return "skipped", "The detector is no camera or spectrometer."
        whole = self._even_step()
        with detector.halved_exposure() as is_halved:
            if not is_halved:
                return "warning", "The exposure is as short as it goes; dim the light."
            ratio = self._even_step() / whole
        detail = f"Half the exposure gives {ratio / 2:.1%} of the counts."
        if abs(ratio - 1) > 3 * _TOLERANCE + 4 * self._noise:
            return "warning", f"{detail} {detector.linearity_advice(ratio)}"
        return "passed", detail

    def trigger(self) -> Finding:
        sampler = make_sampler(self._bench, ScanPlan(size=_SHAPE))
        if not sampler.timing.batch:
            return "skipped", "This bench steps from pattern to pattern."
        sampler.sum = self._stepped.sum
        self._triggered = self._measure(sampler, _flat(np.tile(_FLASHES, 4)))
        rate = 1 / sampler.timing.integration
        return "passed", f"All {len(self._triggered)} pulses came, at {rate:.0f} a second."

    def crosstalk(self) -> Finding:
        if self._triggered is None:
            return "skipped", "This bench steps from pattern to pattern."
        dark = self._triggered[np.tile(_FLASHES, 4) == 0]
        noise = 1.5 * float(np.median(np.abs(dark - np.median(dark))))
        share, doubt = _carry_over(self._triggered, noise)
        offset = float(dark.mean())
        detail = (
            f"{share:.1%} of a reading belongs to earlier patterns, and the trigger moves the "
            f"dark level by {offset:.1%} of the signal."
        )
        if share > _TOLERANCE + min(doubt, 0.1):
            return "failed", f"{detail} Discard more of each pulse, or use a faster amplifier."
        if abs(offset) > _TOLERANCE + doubt + 2 * self._noise:
            return "warning", f"{detail} Drive the input from a low-impedance amplifier."
        return "passed", detail

    def light_switch(self) -> Finding:
        if not self._bench.controls_light:
            return "skipped", "The light source is not under this program's control."
        bright = _flat(np.ones(12, np.float32))
        sampler = self._stepped
        sampler.forget_picture()
        sampler.show(bright[0])
        # The projector is left on, so that its blanking cannot hide a shutter that is stuck.
        if shutter := self._bench.shutter:
            shutter.set_open(False)
        else:
            self._bench.set_light(False)
        self._bench.clock.sleep(sampler.timing.settling)
        left = float(self._measure(sampler, bright)[6:].mean())
        self.light_stays_on = left > 5 * _TOLERANCE + 4 * self._noise
        if self.light_stays_on:
            return "failed", (
                f"{left:.0%} of the light remains when it should be off; check the shutter, or "
                "declare an external source."
            )
        return "passed", "The light goes off when told to."

    def _even_step(self) -> float:
        on, off = (read_level(self._stepped, level, self._checkpoint)[:, 0] for level in (1, 0))
        return float(on.mean() - off.mean())

    def _channel_values(self, level: float) -> np.ndarray:
        """Readings of an even picture, as (readings, channels)."""
        read_level(self._stepped, level, self._checkpoint, 1)
        picture = _flat(np.array([level], np.float32))
        return np.concatenate([self._stepped.take(picture).channels for _ in range(8)])

    def _measure(self, sampler: Sampler, pictures: np.ndarray) -> np.ndarray:
        """On a scale from 0 for dark to 1 for all-on."""
        values = sampler.measure(pictures, lambda *_: self._checkpoint())[:, 0]
        if np.isinf(values).any():
            raise ValueError("The detector ran out of its range; dim or steady the source.")
        return (values - self._light.dark) / self._step


def _flat(levels: np.ndarray) -> np.ndarray:
    return np.broadcast_to(levels[:, None, None], (len(levels), *_SHAPE))


def _carry_over(values: np.ndarray, noise: float) -> tuple[float, float]:
    """The share of readings of the flashes that earlier patterns explain, and its doubt."""
    shown = np.resize(_FLASHES, len(values))
    design = np.column_stack([shown[2:], shown[1:-1], shown[:-2], np.ones(len(values) - 2)])
    weights = np.linalg.lstsq(design, values[2:])[0][:3]
    if abs(weights.sum()) < 0.2:
        return 1.0, 0.0
    return float(abs(weights[1:].sum() / weights.sum())), 12 * noise / len(values) ** 0.5


def _versions() -> str:
    installed = []
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            installed.append(f"{package} {metadata.version(package)}")
    return ", ".join(installed)
