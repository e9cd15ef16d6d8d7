"""A projector, a detector and their helpers, opened and made safe together."""

from contextlib import ExitStack, suppress
from typing import Any, Self

import numpy as np

from .bench_config import BenchConfig, BenchOptions, Choice, load_bench, save_bench
from .clock import Clock, VirtualClock
from .errors import InstrumentError
from .guard import guarding
from .locks import instrument_lock
from .plugins import PluginDetector, PluginProjector, PluginShutter
from .program_end import close_at_end
from .protocols import Detector, Projector, Region, Shutter, channels_of
from .registry import BUILT_IN, Role
from .simulation import Optics

__all__ = ["Bench", "BenchConfig", "BenchOptions", "Choice", "load_bench", "save_bench"]

_PLUGINS = {
    "projector": PluginProjector,
    "detector": PluginDetector,
    "monitor": PluginDetector,
    "shutter": PluginShutter,
}


class Bench:
    """The instruments of one bench. They are connected, and the light is off, inside `with`.

    Args:
        config: The bench's settings. By default it is the simulated bench.
        scene: The object on a bench that is not real, as transmission from 0 to 1.

    Example:
        with Bench(load_bench("lab.toml")) as bench:
            print(bench.describe())
    """

    def __init__(self, config: BenchConfig | None = None, scene: np.ndarray | None = None) -> None:
        self.config = config = config or BenchConfig()
        self.kind = config.kind
        self._hardware: list[Role] = [
            role
            for role, choice in config.choices()
            if not config.emulated and choice.driver != "simulated"
        ]
        self.clock = Clock() if self._hardware else VirtualClock()
        self.optics = None if self.kind == "real" else Optics(config.simulation, scene, self.clock)
        self.scene = scene if self.optics else None
        self.instruments: dict[Role, Any] = {
            role: self._build(role, choice) for role, choice in config.choices()
        }
        self.projector: Projector = self.instruments["projector"]
        self.detector: Detector = self.instruments["detector"]
        self.monitor: Detector | None = self.instruments.get("monitor")
        self.shutter: Shutter | None = self.instruments.get("shutter")
        if hasattr(self.monitor, "join"):
            self.instruments["monitor"].join(self.detector)
        self.closed_dark = True
        """False if the latest `close` could not switch the light off."""
        self._opened: ExitStack | None = None
        self._placed = False

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def controls_light(self) -> bool:
        """False if `set_light(False)` only sends the beam elsewhere."""
        has_light = getattr(self.projector, "has_light", False)
        return self.shutter is not None or (has_light and not self.config.external_source)

    def open(self) -> None:
        """Connect everything, with the light off. If one instrument fails, none stays open."""
        if self._opened:
            return
        with ExitStack() as opened:
            identities = self._identities()
            for identity in sorted(set(identities.values())):
                opened.enter_context(instrument_lock(identity))
            # The shutter comes first, so that the mirrors never move in an open beam.
            for role in sorted(self.instruments, key=lambda role: role != "shutter"):
                opened.callback(self.instruments[role].close)
                self.instruments[role].open()
            # A killed copy may have left it on, and its guard leaves it to whoever opens it next.
            if isinstance(self.projector, PluginProjector) and self.projector.has_light:
                self.projector.set_light(False)
            for detector in self.detector, self.monitor:
                if follow := getattr(detector, "follow", None):
                    follow(self.projector)
            if self._hardware:
                opened.callback(close_at_end(self.close, has_instruments=True, is_connected=True))
            if guarded := self._guarded(identities):
                opened.enter_context(guarding(guarded))
            self._opened = opened.pop_all()

    def close(self) -> None:
        """Darken the bench and free every instrument, even if some no longer answer."""
        opened, self._opened = self._opened, None
        if opened:
            self.closed_dark = False
            with suppress(InstrumentError), opened:
                self.set_light(False)
                self.closed_dark = True

    def set_light(self, on: bool) -> None:
        """Switch the projector's source and the shutter. Going off, both are always tried."""
        if on:
            self.projector.set_light(True)
            if self.shutter:
                self.shutter.set_open(True)
            return
        with ExitStack() as both:
            both.callback(self.projector.set_light, False)
            if self.shutter:
                self.shutter.set_open(False)

    def describe(self) -> dict[str, Any]:
        """For the run file. `BenchConfig.from_stored` takes back what is under `config`."""
        described = {
            role: {**self.instruments[role].describe(), "driver": choice.driver}
            for role, choice in self.config.choices()
        }
        return described | {"kind": self.kind, "config": self.config.to_stored()}

    def begin_scan(
        self,
        shape: tuple[int, int],
        exposures: int,
        region: Region | None = None,
        fill: float = 0.5,
        done: int = 0,
    ) -> None:
        """Fit the simulated object to the field; for a scan of a `region` it stays where it is.

        `fill` is the patterns' mean transmission, and `done` the exposures of a resumed scan.
        """
        if self.optics is None:
            return
        if "projector" in self._hardware:
            raise ValueError(
                "A simulated detector or monitor cannot see a real projector; choose a real one, "
                "or set emulated = true to rehearse."
            )
        if region is None or not self._placed:
            self.optics.place(shape, self.projector.field(shape))
            self._placed = True
        self.optics.begin_scan(exposures, fill, done)

    def set_scene(self, scene: np.ndarray | None) -> None:
        """Change the simulated object. A real bench ignores it."""
        if self.optics:
            self.optics.set_scene(scene)
            self.scene = scene

    def truth(self, shape: tuple[int, int], region: Region | None = None) -> np.ndarray | None:
        """The object as a perfect scan would show it, where it is known.

        It has a plane for each channel if the detector's channels are those of the simulation.
        """
        if self.optics is None or self._hardware:
            return None
        truth = self.optics.truth(shape, self.projector.field(shape, region))
        return truth.mean(axis=0) if self._merges_channels else truth

    def response(self, shape: tuple[int, int], region: Region | None = None) -> np.ndarray | None:
        """Known gain and illumination: an image divided by this compares with `truth`."""
        if self.optics is None or self._hardware:
            return None
        per_watt = getattr(getattr(self.detector, "emulator", None), "units_per_watt", 1.0)
        merged = len(self.optics.channels) if self._merges_channels else 1
        return merged * per_watt * self.optics.response(shape, self.projector.field(shape, region))

    @property
    def _merges_channels(self) -> bool:
        simulated = self.config.simulation.channels
        return simulated > 1 and len(channels_of(self.detector)) != simulated

    def pixel_size(self, shape: tuple[int, int], region: Region | None = None) -> float | None:
        """Width of this scan's pixels at the object, in millimetres, if the bench was measured."""
        if self.config.mm_per_pixel is None:
            return None
        measured = self.projector.field(self.config.measured_at).width / self.config.measured_at[1]
        width = self.projector.field(shape, region).width / shape[1]
        return self.config.mm_per_pixel * width / measured

    def _build(self, role: Role, choice: Choice) -> Any:
        driver, settings = self.config.driver(role)
        port = None
        if self.optics and role not in self._hardware:
            port = self.optics.monitor if role == "monitor" else self.optics
        if choice.driver not in BUILT_IN[role]:
            return _PLUGINS[role](driver, settings, port)
        return driver.emulated(settings, port) if port else driver(settings)

    def _guarded(self, identities: dict[Role, str]) -> list[dict[str, Any]]:
        """The real instruments that would leave the light on if this program were killed."""
        return [
            {"role": role, "choice": choice.model_dump(mode="json"), "identity": identities[role]}
            for role, choice in self.config.choices()
            if role in ("projector", "shutter")
            and role in identities
            and not getattr(self.instruments[role], "goes_dark_by_itself", False)
        ]

    def _identities(self) -> dict[Role, str]:
        """The physical device of each real instrument; a DAQ may serve several roles."""
        owners: dict[str, Role] = {}
        identities: dict[Role, str] = {}
        for role in self._hardware:
            instrument, driver = self.instruments[role], getattr(self.config, role).driver
            name = instrument.identity() if hasattr(instrument, "identity") else f"the {driver}"
            if owners.setdefault(name, role) != role and driver != "nidaq":
                raise InstrumentError(
                    f"The {owners[name]} and the {role} are both {name}; give each its own "
                    "serial number, address or port."
                )
            identities[role] = name
        return identities
