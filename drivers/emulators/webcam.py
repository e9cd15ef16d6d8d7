"""A USB webcam behind the calls of OpenCV's `VideoCapture`, with V4L2 or DirectShow.

It starts with automatic exposure and white balance. Its pictures are gamma-coded, come a frame
late, and queue up while nobody reads them.
"""

import math
from collections import deque
from typing import Self

import numpy as np

from ..simulation import LightPort
from .faults import Faults
from .sensor import SHAPE, Sensor

_FRAME_PERIOD = 1 / 30
_QUEUE = 4
_EXPOSURES = 0.0002, 0.5
_FRAMES_TO_CHANGE = 3
_MID_GREY = 0.18


class WebcamEmulator:
    """Stands in for both the cv2 module and its capture."""

    CAP_V4L2, CAP_DSHOW = 200, 700
    CAP_PROP_FPS, CAP_PROP_EXPOSURE, CAP_PROP_AUTO_EXPOSURE, CAP_PROP_AUTO_WB = 5, 15, 21, 44
    units_per_watt = 3e7

    def __init__(self, port: LightPort, gamma: float | None = None) -> None:
        self.faults = Faults()
        self.gamma = gamma
        """None is sRGB's curve."""
        self.controls = {self.CAP_PROP_EXPOSURE, self.CAP_PROP_AUTO_EXPOSURE, self.CAP_PROP_AUTO_WB}
        """Those that this camera has."""
        self.automatic_exposure = self.automatic_balance = True
        self.automatic_gain = False
        """True is a camera that takes a manual exposure and makes up for it."""
        self._sensor, self._clock = Sensor(port, 3, noise=0.05), port.clock
        self._is_open = self._is_v4l2 = False
        self._exposures = deque([_FRAME_PERIOD] * _FRAMES_TO_CHANGE, _FRAMES_TO_CHANGE)
        self._exposure = _FRAME_PERIOD
        self._on_its_way = np.zeros((*SHAPE, 3), np.uint8)
        self._queued, self._read_at = 0, self._clock.now()

    def VideoCapture(self, index: int, apiPreference: int) -> Self:
        self._is_v4l2, self._is_open = apiPreference == self.CAP_V4L2, not self.faults.unplugged
        self.faults.handles += self._is_open
        return self

    def isOpened(self) -> bool:
        return self._is_open

    def release(self) -> None:
        self.faults.handles -= self._is_open
        self._is_open = False

    def set(self, propId: int, value: float) -> bool:
        if propId not in self.controls or not self._is_open:
            return False
        if propId == self.CAP_PROP_AUTO_WB:
            self.automatic_balance = bool(value)
        elif propId == self.CAP_PROP_AUTO_EXPOSURE:
            if self._is_v4l2 and value not in (1, 3):
                return False
            self.automatic_exposure = value == (3 if self._is_v4l2 else 1)
        elif self._is_v4l2:
            if self.automatic_exposure:
                return False
            self._exposure = float(np.clip(value * 1e-4, *_EXPOSURES))
        else:
            if not _EXPOSURES[0] <= 2.0**value <= _EXPOSURES[1]:
                return False
            self._exposure, self.automatic_exposure = 2.0**value, False
        return True

    def get(self, propId: int) -> float:
        if propId == self.CAP_PROP_FPS:
            return 1 / _FRAME_PERIOD if self._is_v4l2 else 0.0
        if propId != self.CAP_PROP_EXPOSURE or propId not in self.controls:
            return -1.0
        return round(self._exposure * 1e4 if self._is_v4l2 else math.log2(self._exposure))

    def read(self) -> tuple[bool, np.ndarray | None]:
        if not self._is_open or self.faults.next():
            return False, None
        period = max(self._exposure, _FRAME_PERIOD)
        self._queued = min(self._queued + int((self._clock.now() - self._read_at) / period), _QUEUE)
        picture = self._on_its_way
        if self._queued:
            self._queued -= 1
        else:
            self._exposures.append(self._exposure)
            self._clock.sleep(period - self._exposures[0])
            self._on_its_way = self._develop(self._exposures[0])
        self._read_at = self._clock.now()
        return True, picture.copy()

    def _develop(self, exposure: float) -> np.ndarray:
        light = self._sensor.expose(exposure, self.units_per_watt) / 255
        means = np.maximum(light.mean(axis=(0, 1)), 1e-3)
        if self.automatic_balance:
            light *= means[1] / means
        if self.automatic_exposure or self.automatic_gain:
            light *= _MID_GREY / means[1]
        light = np.clip(light, 0, 1)
        if self.gamma:
            code = light ** (1 / self.gamma)
        else:
            code = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        return np.rint(255 * code[..., ::-1]).astype(np.uint8)
