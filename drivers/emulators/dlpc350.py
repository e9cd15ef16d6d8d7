"""A LightCrafter 4500: its USB commands, its video input and its LEDs, as TI's sources have them.

Only one-bit patterns from the video port give light. The mirrors run one frame behind the input.
"""

import itertools
import struct

import numpy as np

from ..projectors.geometry import GeometrySettings
from ..projectors.mosaic import Mosaic
from ..simulation import Optics
from .dlp_hid import DlpHid, Refused, require
from .mirrors import Mirrors
from .video import FRAME_PERIOD, OffscreenWindow

_SHAPE = 1140, 912
_POWER, _LED_CURRENT, _LED_ENABLE, _MODE, _RUN = 0x0200, 0x0B01, 0x1A07, 0x1A1B, 0x1A24
_SOURCE, _TRIGGER, _TIMING, _CONFIG, _MAILBOX = 0x1A22, 0x1A23, 0x1A29, 0x1A31, 0x1A33
_OFFSET, _DATA, _VALIDATE, _TRIGGER_OUT = 0x1A32, 0x1A34, 0x1A1A, 0x1A1D
_FLIP_LONG, _FLIP_SHORT, _INVERT = 0x1008, 0x1009, 0x1A30
_SEQUENCE_SETTINGS = (_SOURCE, _TRIGGER, _TIMING, _CONFIG, _MAILBOX, _OFFSET, _DATA, _INVERT)
_POWER_ON = {
    _POWER: "00",
    _LED_CURRENT: "97787d",
    _FLIP_LONG: "00",
    _FLIP_SHORT: "00",
    _INVERT: "00",
    0x1A00: "08",
    0x1A05: "00",
    _LED_ENABLE: "08",
    _MODE: "00",
    _TRIGGER_OUT: "00bbbb",
    _SOURCE: "03",
    _TRIGGER: "01",
    _RUN: "00",
    _TIMING: "0000000000000000",
    _CONFIG: "00000000",
    _OFFSET: "00",
    _MAILBOX: "00",
}
_SHORTEST_EXPOSURE = (235, 700, 1570, 1700, 2000, 2500, 4500, 8333)
_AMPS_PER_LEVEL, _AMPS_AT_ZERO = np.array([[0.0175, 0.0181, 0.0160], [0.4495, 0.3587, 0.1529]])
_FACTORY_GREEN_AMPS = 2.8


class Dlpc350Emulator(DlpHid):
    """`faults` are those of the USB cable; `window.faults` those of the video cable."""

    product = 0x6401
    echoes_sequence = False
    """TI promises the echo for the DLPC900 only."""

    def __init__(
        self, optics: Optics, geometry: GeometrySettings, screen: str | None, external_source: bool
    ) -> None:
        super().__init__(optics.clock)
        self.mirrors = Mirrors(optics, geometry)
        name = screen or "LightCrafter"
        self.window = OffscreenWindow(name, _SHAPE, optics.clock, self._take_frame)
        self.video_mask = 0xFFFFFF
        """The bits of each pixel that survive the video path."""
        self.video_rate = 1 / FRAME_PERIOD
        """Frames a second on the cable, whatever the desktop calls that."""
        self._optics = optics
        self._external_source = external_source
        self._start_up_frames = itertools.cycle([1, 0, 2])
        self._frame: Mosaic | None = None
        self.power_cycle()

    def power_cycle(self) -> None:
        self._registers = {command: bytes.fromhex(data) for command, data in _POWER_ON.items()}
        self._lut = bytearray(3 * 128)
        self._validation: int | None = None
        self._busy = self._fresh_from_video = self._stalled = False
        self._update_light()

    @property
    def led_amps(self) -> float:
        """The current through the LEDs that are lit."""
        enable = self._value(_LED_ENABLE)
        if self._value(_POWER):
            lit = 0
        elif not enable & 8:
            lit = enable
        elif self._value(_MODE):
            lit = self._lut[1] >> 4 if self._value(_RUN) else 0
        else:
            lit = 2  # Video mode lights one LED at a time.
        levels = 255 - np.frombuffer(self._registers[_LED_CURRENT], np.uint8)
        amps = (_AMPS_PER_LEVEL * levels + _AMPS_AT_ZERO) * (levels > 0)
        return float(amps @ [lit >> led & 1 for led in range(3)])

    def _value(self, command: int) -> int:
        return self._registers[command][0]

    def _answer(self, command: int) -> bytes:
        match command:
            case 0x0205:
                return struct.pack("<4I", 3 << 24 | 1 << 16, 3 << 24, 0, 0)
            case 0x1A0A:
                return bytes([1 | self._outlasts_frame() << 3])
            case 0x1A0B:
                return b"\x01"
            case 0x1A0C:
                return bytes([self._value(_POWER) | (self._value(_RUN) == 2) << 1])
            case 0x071C:
                locked = self._frame is not None and not self._value(_MODE)
                rows, columns = self.window.shape
                return struct.pack(
                    "<BHH9xH12x", 2 * locked, columns, rows, round(100 * self.video_rate)
                )
            case 0x1A1A:
                busy, self._busy = self._busy, False
                return bytes([0xFF if busy else self._validation or 0])
        require(command in self._registers)
        return self._registers[command]

    def _obey(self, command: int, data: bytes) -> None:
        require(command == _POWER or not self._value(_POWER))
        if command in _SEQUENCE_SETTINGS:
            require(self._value(_MODE) and self._value(_RUN) == 0)
            self._validation = None
        if command == _VALIDATE:
            require(len(data) == 1 and self._value(_MODE))
            self._validation, self._busy = self._validate(), True
            return
        if command == _DATA:
            start = 3 * self._value(_OFFSET)
            require(self._value(_MAILBOX) == 2 and len(data) % 3 == 0)
            require(start + len(data) <= len(self._lut))
            self._lut[start : start + len(data)] = data
            return
        require(command in self._registers and len(data) == len(self._registers[command]))
        if command == _RUN and not self._may_change_to(data[0]):
            return
        if command == _MODE:
            require(self._value(_RUN) == 0)
            self._fresh_from_video = data[0] > self._value(_MODE)
        self._registers[command] = data
        self._update_light()
        if command == _RUN and data[0] == 2 and len(self._planes()) > 1:
            # USB is not in step with the video, so some frames pass before the next arrives.
            for _ in range(next(self._start_up_frames)):
                self._take_frame(self._frame)

    def _may_change_to(self, state: int) -> bool:
        require(state <= 2)
        if state == 0:
            self._validation = None
            return True
        if self._validation is None or self._validation & 0b11 or self._busy:
            return False
        # After video mode the first start shows nothing, and no flag is known to say so.
        self._stalled, self._fresh_from_video = self._fresh_from_video, False
        return True

    def _outlasts_frame(self) -> bool:
        """The next frame then forces a buffer swap in the middle of a pattern."""
        _, period = struct.unpack("<II", self._registers[_TIMING])
        return bool(self._value(_RUN)) and period * len(self._entries()) > 1e6 / self.video_rate

    def _entries(self) -> list[int]:
        count = self._value(_CONFIG) + 1
        return [int.from_bytes(self._lut[3 * n : 3 * n + 3], "little") for n in range(count)]

    def _planes(self) -> np.ndarray:
        return np.array([entry >> 2 & 0x3F for entry in self._entries()])

    def _validate(self) -> int:
        if self._value(_MAILBOX):
            raise Refused
        exposure, period = struct.unpack("<II", self._registers[_TIMING])
        entries = self._entries()
        depths = [entry >> 8 & 0xF for entry in entries]
        if not all(1 <= depth <= 8 for depth in depths) or self._planes().max() > 24:
            return 0b10
        streaming = self._value(_SOURCE) == 0 and self._value(_TRIGGER) == 0
        fits = exposure == period and period * len(entries) <= 1e6 * FRAME_PERIOD
        if exposure < _SHORTEST_EXPOSURE[max(depths) - 1] or (streaming and not fits):
            return 0b01
        if entries[0] & 3 == 3 or not entries[0] >> 18 & 1:
            return 0b10
        return 0 if entries[-1] >> 17 & 1 else 0x08

    def _update_light(self) -> None:
        self._optics.set_source(self._external_source or self.led_amps / _FACTORY_GREEN_AMPS)
        self._hold(delay=0.0)

    def _take_frame(self, frame: Mosaic | None) -> None:
        if self._is_streaming() and len(self._planes()) > 1:
            exposure, _ = struct.unpack("<II", self._registers[_TIMING])
            _, rise, fall = self._registers[_TRIGGER_OUT]
            pulse = exposure * 1e-6 + (fall - rise) * 107.2e-9
            self.mirrors.play(self._pictures(), exposure * 1e-6, pulse)
        self._frame = frame
        if frame is None:
            self._registers[_RUN] = b"\0"
        # This refresh carries the frame in; the mirrors get it at the end of the next.
        self._hold(delay=2 * FRAME_PERIOD)

    def _is_streaming(self) -> bool:
        from_video = self._value(_SOURCE) == 0 and self._value(_TRIGGER) == 0
        running = self._value(_RUN) == 2 and not self._stalled
        return running and from_video and self._frame is not None

    def _hold(self, delay: float) -> None:
        if not self._is_streaming():
            self.mirrors.hold(Mosaic.uniform(0, _SHAPE))
        elif len(self._planes()) == 1:
            pictures = self._pictures()
            self.mirrors.hold(pictures.with_cells(pictures.cells[0]), delay)

    def _pictures(self) -> Mosaic:
        """The buffered frame's planes, in the table's order. Green comes first, and 24 is black."""
        assert self._frame
        cells, heights, widths = self._frame
        pixels = cells & np.uint32(self.video_mask)
        green_first = pixels >> 8 | (pixels & 0xFF) << 16
        inverted = np.array([entry >> 16 & 1 for entry in self._entries()])[:, None, None]
        inverted ^= self._value(_INVERT)
        states = (green_first >> self._planes()[:, None, None] & 1 ^ inverted).astype(np.uint8)
        if self._value(_FLIP_LONG):
            states, widths = states[..., ::-1], widths[::-1]
        if self._value(_FLIP_SHORT):
            states, heights = states[:, ::-1], heights[::-1]
        return Mosaic(states, heights, widths)
