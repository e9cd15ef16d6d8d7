"""A DLPC900 board in its on-the-fly mode, as the programmer's guide describes it."""

import itertools
import struct
from typing import NamedTuple

import numpy as np

from ..projectors.geometry import GeometrySettings
from ..projectors.mosaic import Mosaic
from ..simulation import Optics
from .dlp_hid import DlpHid, Refused, require
from .enhanced_rle import decode_image
from .mirrors import Mirrors

_SHAPES = {1: (1080, 1920), 2: (1600, 2560)}
_UNKNOWN_COMMAND, _WRONG_MODE, _BAD_IMAGE, _BAD_BIT = 3, 5, 9, 10
_BAD_DARK_TIME, _BAD_EXPOSURE, _BAD_NUMBER, _BAD_DEFINITION = 12, 14, 15, 16
_SIZES = {0x0200: 1, 0x0201: 1, 0x0609: 1, 0x1A1B: 1, 0x1A1D: 5, 0x1A24: 1, 0x1A31: 6, 0x1A34: 12}
_SIZES |= {0x1A2A: 6, 0x1A2C: 6, 0x1008: 1, 0x1009: 1, 0x1A07: 1, 0x1A30: 1}


class _Entry(NamedTuple):
    image: int
    exposure: int
    dark: int
    leds: int
    bit: int


class Dlpc900Emulator(DlpHid):
    product = 0xC900

    def __init__(self, optics: Optics, geometry: GeometrySettings, external_source: bool) -> None:
        super().__init__(optics.clock)
        self.mirrors = Mirrors(optics, geometry)
        self.dmd = 1
        """1 is a DLP6500; 2 is a DLP9000, which has two controllers."""
        self.firmware: tuple[int, ...] = 6, 0, 0
        self.standby = self.inverted = False
        self._optics = optics
        self._external_source = external_source
        self._mode = self._error = 0
        self._running = self._idle = self._parked = self._aborted = False
        self._entries: dict[int, _Entry] = {}
        self._config = 0, 0
        self._images: dict[tuple[int, int], Mosaic] = {}
        self._uploads: dict[int, tuple[int, int, bytearray]] = {}
        self._light_leds(0)

    def _note_result(self, command: int, code: int) -> None:
        self._error = code

    def _answer(self, command: int) -> bytes:
        require(not self.standby, _WRONG_MODE)
        major, minor, patch = self.firmware
        answers = {
            0x0100: bytes([self._error]),
            0x0200: b"\0",
            0x0205: struct.pack("<HBB12x", patch, minor, major),
            0x0206: bytes([self.dmd]) + b"emulated".ljust(31, b"\0"),
            0x1A0A: bytes([1 | (self.dmd == 2) << 4 | self._aborted << 6]),
            0x1A0C: bytes([self._parked | self._running << 1]),
            0x1A1B: bytes([self._mode]),
        }
        require(command in answers, _UNKNOWN_COMMAND)
        return answers[command]

    def _obey(self, command: int, data: bytes) -> None:
        require(not self.standby or (command, data) == (0x0200, b"\0"), _WRONG_MODE)
        require(len(data) == _SIZES.get(command, len(data)))
        require(command in (0x1A24, 0x0200) or not self._running, _WRONG_MODE)
        require(not 0x1A2A <= command <= 0x1A34 or self._mode == 3, _WRONG_MODE)
        match command:
            case 0x0200:
                self.standby = data[0] == 1
            case 0x0201:
                self._idle = bool(data[0])
            case 0x0609:
                require(self.firmware >= (4, 1, 0), _UNKNOWN_COMMAND)
                self._parked = bool(data[0])
            case 0x1008:
                require(self.dmd == 1, _UNKNOWN_COMMAND)
            case 0x1009 | 0x1A07:
                pass
            case 0x1A30:
                self.inverted = bool(data[0])
            case 0x1A1B:
                require(data[0] <= 3)
                self._mode, self._entries, self._images = data[0], {}, {}
            case 0x1A1D:
                require(all(-20 <= us <= 20000 for us in struct.unpack_from("<hh", data, 1)))
            case 0x1A24:
                require(self._mode, _WRONG_MODE)
                self._aborted |= data[0] == 0
                self._run(data[0] == 2)
            case 0x1A31:
                self._config = struct.unpack("<HI", data)
                require(0 < self._config[0] <= 400, _BAD_NUMBER)
            case 0x1A34:
                self._define(*struct.unpack("<HIIH", data))
            case 0x1A2A | 0x1A2C:
                self._begin_image((command - 0x1A2A) // 2, *struct.unpack("<HI", data))
            case 0x1A2B | 0x1A2D:
                self._take_image_data((command - 0x1A2B) // 2, data)
            case _:
                raise Refused(_UNKNOWN_COMMAND)

    def _define(self, index: int, first: int, second: int, place: int) -> None:
        exposure, options, dark = first & 0xFFFFFF, first >> 24, second & 0xFFFFFF
        require(index < 400, _BAD_NUMBER)
        require(exposure >= 105, _BAD_EXPOSURE)
        require(dark == 0 or dark >= 105, _BAD_DARK_TIME)
        require(place >> 11 < 24, _BAD_BIT)
        require(options & 0x8E == 0, _BAD_DEFINITION)  # Only one bit deep, on its own clock.
        self._entries[index] = _Entry(place & 0x7FF, exposure, dark, options >> 4, place >> 11)
        self._images.clear()  # A changed table needs a fresh upload.

    def _begin_image(self, controller: int, index: int, size: int) -> None:
        require(controller < self.dmd and index < 18 and size > 48)
        # Images go from the highest index down; a higher one overwrites those below it.
        self._images = {key: image for key, image in self._images.items() if key[0] >= index}
        self._uploads[controller] = index, size, bytearray()

    def _take_image_data(self, controller: int, data: bytes) -> None:
        require(controller in self._uploads, _BAD_IMAGE)
        require(int.from_bytes(data[:2], "little") == len(data) - 2 <= 504)
        index, size, received = self._uploads[controller]
        received += data[2:]
        if len(received) >= size:
            del self._uploads[controller]
            try:
                image = decode_image(bytes(received))
            except ValueError:
                raise Refused(_BAD_IMAGE) from None
            rows, columns = _SHAPES[self.dmd]
            require(len(received) == size, _BAD_IMAGE)
            require(image.shape == (rows, columns // self.dmd), _BAD_IMAGE)
            self._images[index, controller] = image

    def _run(self, start: bool) -> None:
        self._running = False
        if start:
            count, shown = self._config
            require(count and all(n in self._entries for n in range(count)), _BAD_DEFINITION)
            entries = [self._entries[n] for n in range(count)]
            needed = itertools.product({entry.image for entry in entries}, range(self.dmd))
            require(all(key in self._images for key in needed), _BAD_DEFINITION)
            require(not self._idle and not self._parked, _WRONG_MODE)
            if shown == 0:
                pictures = self._pictures(entries[:1])
                self._light_leds(entries[0].leds)
                self.mirrors.hold(pictures.with_cells(pictures.cells[0]))
                self._running = True
                return
            for (_, exposure, dark, leds), group in itertools.groupby(
                itertools.islice(itertools.cycle(entries), shown), key=lambda entry: entry[:4]
            ):
                self._light_leds(leds)
                period = (exposure + dark) * 1e-6
                self.mirrors.play(self._pictures(list(group)), period, exposure * 1e-6)
        self._light_leds(0)
        self.mirrors.hold(Mosaic.uniform(0, _SHAPES[self.dmd]))

    def _light_leds(self, leds: int) -> None:
        self._optics.set_source(float(self._external_source or leds > 0))

    def _pictures(self, entries: list[_Entry]) -> Mosaic:
        """The patterns of entries that share an image, with the controllers' halves joined."""
        image, *others = (self._images[entries[0].image, part] for part in range(self.dmd))
        if others:
            image = Mosaic.from_pixels(np.hstack([half.pixels() for half in (image, *others)]))
        bits = np.array([entry.bit for entry in entries], np.uint32)[:, None, None]
        return image.with_cells((image.cells >> bits & 1).astype(np.uint8) ^ self.inverted)
