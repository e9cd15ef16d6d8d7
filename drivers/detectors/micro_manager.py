"""Any camera that Micro-Manager drives, as a bucket detector, through pymmcore-plus."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...common.settings import setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, require
from ..simulation import LightPort
from .camera_bucket import CameraSettings, bucket, camera_channels
from .exposing import ExposingDetector, Frame

_MOST_BITS = 16
"""Deeper pictures hold floats, which have no full scale."""


class MicroManagerSettings(CameraSettings):
    configuration: Path | None = setting(
        None, "Configuration", "A Micro-Manager .cfg file that loads the camera", empty="none"
    )
    offset: float = setting(
        0.0, "Offset", "Counts that the camera adds to every pixel", advanced=True, ge=0
    )
    folder: Path | None = setting(
        None, "Micro-Manager folder", "Where it is, if not in its usual place", advanced=True
    )


class MicroManagerCamera(ExposingDetector):
    """Each frame is snapped on request, so none is stale. `load_core` gives a loaded core."""

    Settings = MicroManagerSettings
    _frames_to_change = 1

    def __init__(
        self,
        settings: MicroManagerSettings,
        load_core: Callable[[], Any] | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(settings, clock)
        self.channels = camera_channels(settings, self.unit)
        self._settings = settings
        self._load_core = load_core or self._load_configuration
        self._core: Any = None

    @classmethod
    def emulated(cls, settings: MicroManagerSettings, port: LightPort) -> Self:
        from ..emulators.micro_manager import CoreEmulator

        emulator = CoreEmulator(port, settings.colour, settings.offset)
        camera = cls(settings, emulator.load, port.clock)
        camera.emulator = emulator
        return camera

    def identity(self) -> str:
        return f"the camera of {self._settings.configuration}"

    def close(self) -> None:
        core, self._core = self._core, None
        if core is not None:
            # A camera that is still loaded when Python ends brings the process down.
            with suppress(RuntimeError, OSError):
                core.unloadAllDevices()

    def _load_configuration(self) -> Any:
        file, folder = self._settings.configuration, self._settings.folder
        if file is None or not file.is_file():
            raise InstrumentError(
                f"There is no Micro-Manager configuration {file or 'named'}; save one with its "
                "Hardware Configuration Wizard, and give its path as configuration."
            )
        self._core = core = _import_library().CMMCorePlus(folder and str(folder))
        core.loadSystemConfiguration(file.resolve())
        return core

    def _connect(self) -> None:
        try:
            self._core = core = self._load_core()
            if not (label := core.getCameraDevice()):
                raise InstrumentError("The Micro-Manager configuration has no camera; add one.")
            # Left on, every snap would also work the configuration's own shutter.
            core.setAutoShutter(False)
            bits, is_colour = core.getImageBitDepth(), core.getNumberOfComponents() > 1
            self._state = {"model": core.getDeviceName(label), "bits": bits}
        except InstrumentError:
            raise
        except (RuntimeError, OSError, ValueError) as error:
            raise InstrumentError(
                f"Micro-Manager cannot start the camera ({_reason(error)}); close other programs "
                "that use it, and check that Micro-Manager's version suits pymmcore's."
            ) from error
        if bits > _MOST_BITS or (self._settings.colour and not is_colour):
            wanted = "colour pixels" if self._settings.colour else "pixels"
            raise InstrumentError(
                f"The camera does not give {wanted} of {_MOST_BITS} bits or fewer; set its "
                "PixelType in the configuration's System, Startup preset."
            )

    def _set_exposure(self, seconds: float) -> float:
        with self._calling() as core:
            label, milliseconds = core.getCameraDevice(), 1e3 * seconds
            if core.hasProperty(label, "Exposure") and core.hasPropertyLimits(label, "Exposure"):
                low = core.getPropertyLowerLimit(label, "Exposure")
                high = core.getPropertyUpperLimit(label, "Exposure")
                milliseconds = min(max(milliseconds, low), high)
            core.setExposure(max(milliseconds, 1e-3))
            return core.getExposure() / 1e3

    def _take(self) -> Frame:
        with self._calling() as core:
            core.snapImage()
            picture = np.atleast_3d(core.getImage())
        frame = bucket(picture, self._settings, np.asarray, 2 ** self._state["bits"] - 1)
        return frame._replace(counts=frame.counts - self._settings.offset)

    def _drop_stale(self) -> None:
        pass

    def _stale_time(self) -> float:
        return 0.0

    @contextmanager
    def _calling(self) -> Iterator[Any]:
        if self._core is None:
            raise InstrumentError("The camera is not connected; connect the bench first.")
        try:
            yield self._core
        except (RuntimeError, OSError, ValueError) as error:
            raise ReadingFailed(
                f"The camera failed ({_reason(error)}); check its cable and its power."
            ) from error


def _import_library() -> Any:
    # Qt's signals, its default beside a window, would tie the camera to the window's thread.
    os.environ.setdefault("PYMM_SIGNALS_BACKEND", "psygnal")
    os.environ.setdefault("PYMM_LOG_FILE", "0")
    level = logging.root.level
    library = require("pymmcore_plus", "micro-manager")
    logging.root.setLevel(level)  # Importing it turns on every package's debugging messages.
    return library


def _reason(error: Exception) -> str:
    return " ".join(str(error).split())[:200].rstrip(".")
