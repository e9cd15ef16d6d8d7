"""The commands of the DLPC350, the LightCrafter 4500's controller, in the order it needs them."""

import struct
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum

import numpy as np

from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed
from .dlp_usb import Board, CommandRefused, DlpLink, version_text
from .geometry import Panel

BOARD = Board("LightCrafter 4500", 0x6401, echoes_sequence=False)
PANEL = Panel(1140, 912, diamond=True)
PLANES = 24
PLANE_BITS = np.r_[8:16, 16:24, 0:8]
"""Where each plane lies in a 0xRRGGBB word: green comes first, then red, then blue."""
HELD_PLANE = 7
"""Green's top bit, which survives limited range, dithering and mild gamma."""
SHORTEST_EXPOSURE = 235
"""Microseconds."""
TRIGGER_GAP = 20e-6
"""Seconds by which the trigger can fall before its exposure ends, at the most."""

_STOP, _PAUSE, _START = 0, 1, 2
_VSYNC, _FOLLOW_PREVIOUS = 1, 3
_NO_DELAY, _EARLIEST = 0xBB, 0x00
_FAULT_BITS = 0b1000_0100
"""Without the sequencer's abort, bit 6, which a stop may leave set; the running flag tells."""
_FORCED_SWAP = 0b1000
_POLL = 0.1
_POWER_CHANGE = 2.0
"""Seconds that TI's program leaves the board alone on entering or leaving standby."""


class Command(IntEnum):
    POWER = 0x0200
    VERSION = 0x0205
    VIDEO_STATUS = 0x071C
    LED_CURRENT = 0x0B01
    FLIP_LONG = 0x1008
    FLIP_SHORT = 0x1009
    INPUT = 0x1A00
    PWM_POLARITY = 0x1A05
    LED_ENABLE = 0x1A07
    HARDWARE_STATUS = 0x1A0A
    MAIN_STATUS = 0x1A0C
    VALIDATE = 0x1A1A
    DISPLAY_MODE = 0x1A1B
    TRIGGER_OUT = 0x1A1D
    PATTERN_SOURCE = 0x1A22
    TRIGGER_MODE = 0x1A23
    RUN = 0x1A24
    TIMING = 0x1A29
    INVERT = 0x1A30
    LUT_CONFIG = 0x1A31
    MAILBOX_OFFSET = 0x1A32
    MAILBOX = 0x1A33
    MAILBOX_DATA = 0x1A34


class Dlpc350:
    def __init__(self, link: DlpLink, clock: Clock) -> None:
        self._link = link
        self._clock = clock

    def wake(self) -> str:
        """Leave standby with the LEDs off, ready for video. Returns the firmware version."""
        link = self._link
        if link.read(Command.POWER)[0]:
            # The board may restart before it answers; the poll below decides.
            with suppress(CommandRefused, ReadingFailed):
                link.write(Command.POWER, 0)
            self._clock.sleep(_POWER_CHANGE)
            self._await(lambda: link.read(Command.POWER)[0] == 0, "leave standby")
        self.enable_leds(False)
        if not link.read(Command.HARDWARE_STATUS)[0] & 1:
            raise InstrumentError(f"The {BOARD.name} failed to start; switch it off and on.")
        self._set_mode(pattern=False)
        link.write(Command.INPUT, 0x08)
        link.write(Command.FLIP_LONG, 0)
        link.write(Command.FLIP_SHORT, 0)
        return version_text(link.read(Command.VERSION, 4))

    def check_video(self) -> float:
        """Returns the input's frame rate, or 0. Only in video mode does the board report it."""

        def is_exact() -> bool:
            status = self._link.read(Command.VIDEO_STATUS, 5)
            state, columns, rows = struct.unpack_from("<BHH", status)
            return state & 3 == 2 and (rows, columns) == PANEL.shape

        if not self._clock.wait_until(is_exact, 5.0, _POLL):
            raise InstrumentError(
                f"The {BOARD.name} gets no 912 x 1140 video signal; check its HDMI cable, and "
                "that the screen's signal, not only its desktop, has that resolution."
            )
        return int.from_bytes(self._link.read(Command.VIDEO_STATUS, 5)[14:16], "little") / 100

    def set_led_levels(self, levels: tuple[int, ...]) -> None:
        """Red, green and blue. On this board the wire value FF is off and 00 is full current."""
        wire = bytes(255 - level for level in levels)
        self._link.write(Command.PWM_POLARITY, 0)
        self._link.write(Command.LED_CURRENT, *wire)
        if self._link.read(Command.LED_CURRENT, 3)[:3] != wire:
            raise ReadingFailed(f"The {BOARD.name} did not take its LED current; restart it.")

    def enable_leds(self, on: bool) -> None:
        self._link.write(Command.LED_ENABLE, 0x08 if on else 0x00)

    def load_sequence(self, planes: range, leds: int, exposure: int) -> None:
        """Show these one-bit planes of each video frame, for `exposure` microseconds each."""
        link = self._link
        self._set_mode(pattern=True)
        link.write(Command.PATTERN_SOURCE, 0)
        link.write(Command.INVERT, 0)
        link.write(Command.LUT_CONFIG, len(planes) - 1, 1, len(planes) - 1, 0)
        link.write(Command.TRIGGER_MODE, 0)
        link.write(Command.TIMING, *struct.pack("<II", exposure, exposure))
        # Exposures touch, so the trigger falls 20 µs early to leave a gap between pulses.
        link.write(Command.TRIGGER_OUT, 0, _NO_DELAY, _EARLIEST if len(planes) > 1 else _NO_DELAY)
        link.write(Command.MAILBOX, 2)
        link.write(Command.MAILBOX_OFFSET, 0)
        entries = (_lut_entry(plane, leds, first=plane == planes[0]) for plane in planes)
        link.write(Command.MAILBOX_DATA, *b"".join(entries))
        link.write(Command.MAILBOX, 0)
        link.write(Command.VALIDATE, 0)
        self._await(lambda: not link.read(Command.VALIDATE)[0] & 0x80, "check its sequence")
        # The other bits are warnings, and one is normal for a sequence with no black fill.
        if link.read(Command.VALIDATE)[0] & 0b11:
            raise InstrumentError(
                f"The {BOARD.name} rejects an exposure of {exposure} µs; "
                "set its screen to 60 or 120 Hz."
            )

    def start(self) -> None:
        """After video mode the first start may do nothing, so other labs' drivers send two."""
        self._link.write(Command.RUN, _START)
        self._clock.sleep(_POLL)
        self.resume()

    def resume(self) -> None:
        def started() -> bool:
            self._link.write(Command.RUN, _START)
            return self._is_running()

        self._await(started, "start its sequence")

    def pause(self) -> None:
        """Unlike a stop, this keeps the sequence valid."""
        self._link.write(Command.RUN, _PAUSE)

    def check_running(self) -> None:
        status = self._link.read(Command.HARDWARE_STATUS)[0]
        if status & _FAULT_BITS or not self._is_running():
            raise InstrumentError(
                f"The {BOARD.name} stopped showing patterns; check its HDMI cable and power, "
                "close TI's program, and connect again."
            )
        if status & _FORCED_SWAP:
            raise ReadingFailed(
                f"The {BOARD.name} cut a pattern short because the next video frame came early; "
                "give its screen a fixed refresh rate, and connect again."
            )

    def shut_down(self) -> None:
        self.enable_leds(False)
        self._set_mode(pattern=False)
        self._link.write(Command.POWER, 1)
        # A changed bench connects again at once.
        self._clock.sleep(_POWER_CHANGE)

    def _is_running(self) -> bool:
        return bool(self._link.read(Command.MAIN_STATUS)[0] & 0b10)

    def _set_mode(self, pattern: bool) -> None:
        """Stop whatever runs, then change the display mode."""
        link = self._link
        was_pattern = bool(link.read(Command.DISPLAY_MODE)[0])
        if was_pattern:
            link.write(Command.RUN, _STOP)
            self._await(lambda: link.read(Command.RUN)[0] == _STOP, "stop its sequence")
        if was_pattern != pattern:
            link.write(Command.DISPLAY_MODE, pattern)
            self._clock.sleep(_POLL)
            self._await(lambda: link.read(Command.DISPLAY_MODE)[0] == pattern, "change its mode")

    def _await(self, condition: Callable[[], bool], task: str) -> None:
        if not self._clock.wait_until(condition, 10.0, _POLL):
            raise InstrumentError(
                f"The {BOARD.name} did not {task}; close TI's program and switch it off and on."
            )


def _lut_entry(plane: int, leds: int, first: bool) -> bytes:
    """One bit deep. The first entry waits for VSYNC and swaps the frame buffer."""
    trigger = _VSYNC if first else _FOLLOW_PREVIOUS
    return bytes([trigger | plane << 2, 1 | leds << 4, 0b100 if first else 0])


def pad_to_frame(patterns: np.ndarray) -> np.ndarray:
    """Up to 24 patterns, filled up with dark ones."""
    return np.pad(patterns, [(0, PLANES - len(patterns)), (0, 0), (0, 0)])
