"""A webcam as a bucket detector, through OpenCV."""

import math
import sys
from contextlib import ExitStack
from typing import Any, Self

import numpy as np

from ...common.settings import setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, require
from ..simulation import LightPort
from .camera_bucket import CameraSettings, bucket, camera_channels
from .exposing import ExposingDetector, Frame

_FULL_SCALE = 255
_USUAL_FRAME_RATE = 30.0
_LONGEST_QUEUE = 8
"""Twice the four frames that OpenCV keeps on Linux."""
_V4L2_MANUAL, _V4L2_AUTOMATIC, _V4L2_STEP = 1, 3, 100e-6
_TIME_TO_ADAPT = 1.0
"""Seconds in which an automatic gain would show itself."""
_SHORTEST_ON_ANY = 0.008
"""Seconds. A camera that will not go below a longer exposure is taken to ignore the setting."""
_NO_LOCK = (
    "The webcam's exposure cannot be locked, and automatic exposure cancels the very signal that "
    "is measured; use a webcam with manual exposure, on Windows or Linux."
)


class WebcamSettings(CameraSettings):
    camera: int = setting(0, "Camera", "Its number; a built-in one is usually 0", ge=0, le=63)
    gamma: float | None = setting(
        None, "Gamma", "Of the camera's coding", advanced=True, ge=0.5, le=4, empty="sRGB"
    )


class Webcam(ExposingDetector):
    """`opencv` stands in for the cv2 module, and `platform` for `sys.platform`."""

    Settings = WebcamSettings
    _longest_automatic = 1 / _USUAL_FRAME_RATE
    _frames_to_change = 5

    def __init__(
        self,
        settings: WebcamSettings,
        opencv: Any = None,
        clock: Clock | None = None,
        platform: str = sys.platform,
    ) -> None:
        super().__init__(settings, clock)
        self.emulator = self._cv = opencv
        self.channels = camera_channels(settings, self.unit)
        self._settings, self._platform = settings, platform
        self._linear = _decoding(settings.gamma)
        self._capture: Any = None
        self._cleanup = ExitStack()
        self._colours = slice(None)
        self._lock_is_proven = False

    @classmethod
    def emulated(cls, settings: WebcamSettings, port: LightPort) -> Self:
        from ..emulators.webcam import WebcamEmulator

        return cls(settings, WebcamEmulator(port, settings.gamma), port.clock, "linux")

    def identity(self) -> str:
        return f"the webcam number {self._settings.camera}"

    def close(self) -> None:
        self._capture = None
        self._cleanup.close()

    def linearity_advice(self, ratio: float) -> str:
        # Decoded with the wrong gamma, a reading goes as the light to the power used / true.
        if 0.5 < ratio < 1.6:
            gamma = (self._settings.gamma or 2.2) / (1 - math.log2(ratio))
            return f"Set the webcam's gamma to {gamma:.2f}."
        return super().linearity_advice(ratio)

    def _connect(self) -> None:
        self._cv = cv = self._cv or require("cv2", "webcam")
        # Only these two backends are known to take an exposure.
        backend = {"linux": cv.CAP_V4L2, "win32": cv.CAP_DSHOW}.get(self._platform)
        if backend is None:
            raise InstrumentError(_NO_LOCK)
        self._capture = capture = cv.VideoCapture(self._settings.camera, backend)
        self._cleanup.callback(capture.release)
        if not capture.isOpened():
            raise InstrumentError(
                f"Cannot open webcam number {self._settings.camera}; check its cable and the "
                "system's privacy settings, close programs that use it, or try another number."
            )
        self._lock_controls()
        rate = capture.get(cv.CAP_PROP_FPS)
        self._state = {"model": "Webcam", "frame_rate": rate if rate > 0 else _USUAL_FRAME_RATE}
        self._lock_is_proven = False

    def _lock_controls(self) -> None:
        """A camera keeps its controls for the next program, so closing sets them free again."""
        cv, capture, is_v4l2 = self._cv, self._capture, self._platform == "linux"
        automatic = _V4L2_AUTOMATIC if is_v4l2 else 1
        self._cleanup.callback(capture.set, cv.CAP_PROP_AUTO_EXPOSURE, automatic)
        # DirectShow goes to manual when it is given an exposure.
        if is_v4l2 and not capture.set(cv.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL):
            raise InstrumentError(_NO_LOCK)
        self._cleanup.callback(capture.set, cv.CAP_PROP_AUTO_WB, 1)
        balance_is_locked = capture.set(cv.CAP_PROP_AUTO_WB, 0)
        if self._settings.colour and not balance_is_locked:
            raise InstrumentError(
                "The webcam's white balance cannot be locked, so its colours would follow the "
                "patterns; turn colour off, or use another webcam."
            )
        # OpenCV's order is blue, green, red. A white balance scales red and blue, and spares green.
        self._colours = slice(None, None, -1) if balance_is_locked else slice(1, 2)

    def _set_exposure(self, seconds: float) -> float:
        capture, control = self._connected(), self._cv.CAP_PROP_EXPOSURE
        is_v4l2 = self._platform == "linux"
        wanted = max(round(seconds / _V4L2_STEP), 1) if is_v4l2 else round(math.log2(seconds))
        # A value below the camera's shortest may be refused; it then keeps the one that it has.
        if not capture.set(control, wanted) and not 0 < seconds < self._exposure:
            raise InstrumentError(
                f"The webcam refused an exposure of {1e3 * seconds:.3g} ms, and automatic exposure "
                "cancels the signal; try another exposure, or a webcam with manual controls."
            )
        taken = capture.get(control)
        if not (taken > 0 if is_v4l2 else -20 < taken < 10):
            raise InstrumentError(_NO_LOCK)
        return taken * _V4L2_STEP if is_v4l2 else 2.0**taken

    def _ranged_frame(self) -> Frame:
        frame = super()._ranged_frame()
        if not self._lock_is_proven and 0.1 < frame.fullness.max() < 0.9:
            self._prove_lock(frame.counts.sum() / self._exposure)
        return frame

    def _prove_lock(self, rate: float) -> None:
        """Some cameras accept manual exposure and go on adjusting, so halve it and watch."""
        with self.halved_exposure() as is_halved:
            self._clock.sleep(_TIME_TO_ADAPT)
            # Locked, the counts per second stay. A camera that keeps its brightness doubles them.
            stays = self._average().counts.sum() / self._exposure < 1.6 * rate
            if not (stays and (is_halved or self._exposure <= _SHORTEST_ON_ANY)):
                raise InstrumentError(_NO_LOCK)
        self._lock_is_proven = True

    def _take(self) -> Frame:
        picture = self._picture()[..., self._colours]
        return bucket(picture, self._settings, self._linear.take, _FULL_SCALE)

    def _drop_stale(self) -> None:
        """Queued frames come at once; one that has to be waited for shows the queue to be empty."""
        deadline, dropped, was_awaited = self._clock.now() + self._stale_time(), 0, False
        while self._clock.now() < deadline or not (was_awaited or dropped >= _LONGEST_QUEUE):
            start = self._clock.now()
            self._picture()
            was_awaited = self._clock.now() - start > 0.5 / self._state["frame_rate"]
            dropped += 1

    def _stale_time(self) -> float:
        """A rolling shutter starts a frame's first row a frame period before its last."""
        return self._exposure + 1 / self._state["frame_rate"]

    def _picture(self) -> np.ndarray:
        has_come, picture = self._connected().read()
        if not has_come:
            raise ReadingFailed("The webcam gave no picture; check its cable.")
        return picture

    def _connected(self) -> Any:
        if self._capture is None:
            raise InstrumentError("The webcam is not connected; connect the bench first.")
        return self._capture


def _decoding(gamma: float | None) -> np.ndarray:
    """Light for each 8-bit code, on a scale of 0 to 255. Without a gamma, by IEC 61966-2-1."""
    code = np.linspace(0, 1, 256)
    srgb = np.where(code <= 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)
    return (_FULL_SCALE * (code**gamma if gamma else srgb)).astype(np.float32)
