"""TI's DLPC900 boards (LightCrafter 6500 and 9000), with patterns uploaded over USB."""

import math
import struct
from contextlib import ExitStack, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from ...common.progress import Progress
from ...common.settings import setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, retry
from ..protocols import Found, Region
from .base import MirrorProjector, report
from .dlp_usb import LED_BITS, Board, CommandRefused, DlpLink, version_text
from .enhanced_rle import encode_image
from .geometry import GeometrySettings, Panel
from .mosaic import Mosaic

if TYPE_CHECKING:
    from ..simulation import Optics

BOARD = Board("DLPC900 board", 0xC900, echoes_sequence=True)
BATCH = 400
_DMDS = {1: ("DLP6500", Panel(1080, 1920), 1), 2: ("DLP9000", Panel(1600, 2560), 2)}
"""By type code: name, mirrors, controllers."""
_BITS = np.arange(24)
_PIECE = 504
_BY_SEQUENCER = 0x08
_STOP, _START, _ON_THE_FLY = 0, 2, 3
_SHORTEST, _LONGEST = 105, 2**24 - 1
"""Microseconds, for an exposure and for the dark time after it."""
_HELD_EXPOSURE = 10_000
"""Short, since a stop may wait for the exposure's end; with no dark time the light is steady."""
_FAULT_BITS = 0b1000_0110
"""Without the sequencer's abort, bit 6, which a working board is reported to set at each stop."""


class Command(IntEnum):
    ERROR_CODE = 0x0100
    POWER = 0x0200
    IDLE = 0x0201
    VERSION = 0x0205
    DMD = 0x0206
    PARK = 0x0609
    FLIP_LONG = 0x1008
    FLIP_SHORT = 0x1009
    LED_ENABLE = 0x1A07
    HARDWARE_STATUS = 0x1A0A
    MAIN_STATUS = 0x1A0C
    DISPLAY_MODE = 0x1A1B
    TRIGGER_OUT = 0x1A1D
    RUN = 0x1A24
    BEGIN_IMAGE = 0x1A2A
    IMAGE_DATA = 0x1A2B
    INVERT = 0x1A30
    LUT_CONFIG = 0x1A31
    LUT_ENTRY = 0x1A34


class Dlpc900Settings(GeometrySettings):
    led: Literal["none", "red", "green", "blue", "white"] = setting(
        "none", "LED output", "The board's LED enable line that switches your source, if any."
    )
    board: int | None = setting(
        None, "Board", "Which board, where several are plugged in.", advanced=True, ge=1
    )


class Dlpc900(MirrorProjector):
    Settings = Dlpc900Settings
    settling_time = 0.05

    def __init__(
        self, settings: Dlpc900Settings, hid: Any = None, clock: Clock | None = None
    ) -> None:
        super().__init__(_DMDS[1][1], settings, clock)
        self.settings = settings
        self.has_light = settings.led != "none"
        self._link = DlpLink(BOARD, hid)
        self._controllers = 1
        self._batch_seconds = 0.0
        self._dark_time = _SHORTEST
        self._on_board: tuple[list[bytes], list[list[bytes]]] | None = None

    @classmethod
    def emulated(cls, settings: Dlpc900Settings, optics: Optics) -> Self:
        from ..emulators.dlpc900 import Dlpc900Emulator

        emulator = Dlpc900Emulator(optics, settings, external_source=settings.led == "none")
        driver = cls(settings, emulator, optics.clock)
        driver.emulator = emulator
        return driver

    @staticmethod
    def discover() -> list[Found]:
        return DlpLink(BOARD).discover()

    def identity(self) -> str:
        return f"the {BOARD.name} number {self.settings.board or 1}"

    def check_shown(self) -> None:
        if not retry(self._is_running):
            raise ReadingFailed(f"The {BOARD.name} stopped by itself; close TI's program.")

    def batch_size(self, shape: tuple[int, int]) -> int:
        return BATCH

    def widen_trigger_gap(self, seconds: float) -> float:
        """Keep the trigger low this long or more between patterns. Returns the gap."""
        self._dark_time = max(self._dark_time, math.ceil(seconds * 1e6))
        return self._dark_time * 1e-6

    def load(
        self,
        patterns: np.ndarray,
        period: float,
        region: Region | None = None,
        progress: Progress | None = None,
    ) -> tuple[int, float]:
        """Progress counts bytes."""
        self._check_batch(patterns, BATCH)
        # Without a dark time the trigger line would stay high from one pattern to the next.
        exposure = max(round(period * 1e6) - self._dark_time, _SHORTEST)
        if exposure > _LONGEST:
            raise ValueError("The DLPC900 shows a pattern for 16 s at most; use a shorter time.")
        images = self.encode(patterns, region)
        entries = [
            lut_entry(n, exposure, self._dark_time, self._leds) for n in range(len(patterns))
        ]
        # A retake or a video plays the same batch again, and the upload is the slow part.
        if (entries, images) != self._on_board:
            retry(lambda: self._upload(entries, images, len(entries), progress))
            self._on_board = entries, images
        period = (exposure + self._dark_time) * 1e-6
        self._batch_seconds = len(patterns) * period
        return len(patterns), period

    def play(self) -> None:
        self._check_open()
        if self._on_board is None:
            raise InstrumentError("No batch is loaded; load one before playing.")
        self._link.write(Command.RUN, _STOP)  # This rewinds.
        self._link.write(Command.RUN, _START)
        self._clock.sleep(self._batch_seconds + 0.02)
        # The guide does not promise that the flag clears; the pulse count has the last word.
        self._clock.wait_until(lambda: not self._is_running(), 0.2)
        self._check_hardware()

    def encode(self, patterns: np.ndarray, region: Region | None = None) -> list[list[bytes]]:
        """For each image of 24 patterns, the bytes for each controller."""
        return [
            self._encode(self._batch_mirrors(patterns[start : start + 24], region).packed(_BITS))
            for start in range(0, len(patterns), 24)
        ]

    @property
    def _leds(self) -> int:
        return LED_BITS[self.settings.led] if self._lit else 0

    def _encode(self, image: Mosaic) -> list[bytes]:
        if self._controllers == 1:
            return [encode_image(image)]
        half = image.shape[1] // 2
        return [encode_image(image.columns(left, left + half)) for left in (0, half)]

    def _connect(self, cleanup: ExitStack) -> None:
        cleanup.callback(self._link.close)
        self._link.open(self.settings.board)
        retry(self._wake)
        retry(self._set_up)
        # Neither idle mode nor a stopped sequence is sure to keep a laser off the object.
        cleanup.callback(retry, lambda: self._hold(self.geometry.dark()))

    def _wake(self) -> None:
        def is_awake() -> bool:
            # In standby the board accepts nothing but waking.
            with suppress(CommandRefused, ReadingFailed):
                return self._link.read(Command.POWER)[0] == 0
            return False

        if not is_awake():
            self._link.write(Command.POWER, 0)
            if not self._clock.wait_until(is_awake, 10.0, 0.1):
                raise InstrumentError(
                    f"The {BOARD.name} stays in standby; if it entered that in the last two "
                    "minutes, wait and connect again."
                )

    def _set_up(self) -> None:
        link = self._link
        code = link.read(Command.DMD)[0]
        if code not in _DMDS:
            raise InstrumentError(
                f"This {BOARD.name} has a DMD of type {code}; only the DLP6500 and the DLP9000 "
                "are supported, so use its video input with the screen driver."
            )
        model, panel, self._controllers = _DMDS[code]
        self._resize(panel)
        firmware = version_text(link.read(Command.VERSION, 4))
        if link.read(Command.DISPLAY_MODE)[0]:
            link.write(Command.RUN, _STOP)
        link.write(Command.IDLE, 0)
        link.write(Command.DISPLAY_MODE, _ON_THE_FLY)
        link.write(Command.RUN, _STOP)
        # Left set by another program, inversion would turn the dark pattern fully on.
        link.write(Command.INVERT, 0)
        link.write(Command.LED_ENABLE, _BY_SEQUENCER)
        link.write(Command.FLIP_SHORT, 0)
        if self._controllers == 1:
            link.write(Command.FLIP_LONG, 0)
        if firmware.startswith(("4.1.", "4.2.")) or firmware == "5.0.0":
            # TI's advisory DLPT028: otherwise a block of mirrors may freeze after a mode change.
            # Firmware 4.0 has the fault too, but cannot park.
            link.write(Command.PARK, 1)
            link.write(Command.PARK, 0)
        link.write(Command.TRIGGER_OUT, *bytes(5))
        self._check_hardware()
        self._identity = {"model": f"{model} on a {BOARD.name}", "firmware": firmware}

    def _hold(self, mirrors: Mosaic) -> None:
        entry = lut_entry(0, _HELD_EXPOSURE, 0, self._leds)
        self._upload([entry], [self._encode(mirrors)], shown=0)
        self._link.write(Command.RUN, _START)
        if not self._clock.wait_until(self._is_running, 1.0):
            raise ReadingFailed(f"The {BOARD.name} did not start; switch it off and on.")

    def _upload(
        self,
        entries: list[bytes],
        images: list[list[bytes]],
        shown: int,
        progress: Progress | None = None,
    ) -> None:
        """`shown` counts patterns, not passes (DLPU018J, table 2-139); 0 is without end."""
        link, self._on_board = self._link, None
        link.write(Command.RUN, _STOP)
        for entry in entries:
            link.write(Command.LUT_ENTRY, *entry)
        # One revision of the guide wants this before the images, and another after them.
        config = struct.pack("<HI", len(entries), shown)
        link.write(Command.LUT_CONFIG, *config)
        done, total = 0, sum(len(data) for image in images for data in image)
        for index in reversed(range(len(images))):
            for controller, data in enumerate(images[index]):
                begin = struct.pack("<HI", index, len(data))
                link.write(Command.BEGIN_IMAGE + 2 * controller, *begin)
                for start in range(0, len(data), _PIECE):
                    piece = data[start : start + _PIECE]
                    link.stream(
                        Command.IMAGE_DATA + 2 * controller, struct.pack("<H", len(piece)) + piece
                    )
                    report(progress, done := done + len(piece), total)
                if code := link.read(Command.ERROR_CODE)[0]:
                    raise ReadingFailed(
                        f"The {BOARD.name} rejected an image with error {code}; "
                        "check the USB cable, or use larger pixels."
                    )
        link.write(Command.LUT_CONFIG, *config)

    def _is_running(self) -> bool:
        return bool(self._link.read(Command.MAIN_STATUS)[0] & 0b10)

    def _check_hardware(self) -> None:
        status = self._link.read(Command.HARDWARE_STATUS)[0]
        ready = 0b1_0001 if self._controllers == 2 else 0b1
        if status & (ready | _FAULT_BITS) != ready:
            raise InstrumentError(
                f"The {BOARD.name} reports a hardware fault (status {status:02X}); switch it off, "
                "check the DMD's flex cables and that the firmware is for this DMD."
            )


def lut_entry(index: int, exposure: int, dark: int, leds: int) -> bytes:
    """Pattern `index`, one bit deep; times in µs. The mirrors are cleared for any dark time."""
    image, bit = divmod(index, 24)
    options = (dark > 0) | leds << 4
    return struct.pack("<HIIH", index, exposure | options << 24, dark, image | bit << 11)
