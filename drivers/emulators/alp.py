"""ViALUX's ALP library, function by function, for the real ALP4lib to call."""

import ctypes
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import require
from ..projectors.geometry import GeometrySettings
from ..projectors.mosaic import Mosaic
from ..simulation import Optics
from .faults import Faults
from .mirrors import Mirrors

_OK, _NOT_ONLINE, _NOT_IDLE, _NOT_AVAILABLE, _NOT_READY = 0, 1001, 1002, 1003, 1004
_INVALID, _MEMORY_FULL, _IN_USE, _COMMUNICATION, _REMOVED = 1005, 1007, 1008, 1011, 1012
_BINARY_MODE, _NORMAL, _UNINTERRUPTED = 2104, 2105, 2106
_DATA_FORMAT, _BYTE_PER_MIRROR, _PACKED = 2110, 0, 2
_LOAD_TIME = 44
"""Microseconds to load the mirrors, which is the shortest picture time and the dark phase."""
_DEVICE_ID = 0
_FAULT_CODES = {"timeout": _COMMUNICATION, "garble": _COMMUNICATION, "unplug": _REMOVED}


@dataclass
class _Sequence:
    pictures: int
    controls: dict[int, int] = field(
        default_factory=lambda: {_BINARY_MODE: _NORMAL, _DATA_FORMAT: _BYTE_PER_MIRROR}
    )
    picture_time: int = 33334
    pulse: int = 33334 - _LOAD_TIME
    parts: dict[int, Mosaic] = field(default_factory=dict)
    """By the number of each part's first picture."""

    @property
    def dark_phase(self) -> int:
        return 0 if self.controls[_BINARY_MODE] == _UNINTERRUPTED else _LOAD_TIME


def _device_call(function: Callable[..., int]) -> Callable[..., int]:
    """Check the cable and the device's ID, and unwrap C numbers. KeyError is a bad parameter."""

    @functools.wraps(function)
    def call(self: AlpEmulator, device: Any, *arguments: Any) -> int:
        if not self.faults.handles or device.value != _DEVICE_ID:
            return _NOT_AVAILABLE
        if fault := self.faults.next():
            if function.__name__ == "AlpDevFree":
                self._release()  # The library lets go of a device that it can no longer reach.
            return _FAULT_CODES[fault]
        try:
            return function(self, *(getattr(one, "value", one) for one in arguments))
        except KeyError:
            return _INVALID

    return call


def _store(pointer: Any, value: int) -> int:
    ctypes.cast(pointer, ctypes.POINTER(ctypes.c_long))[0] = value
    return _OK


class AlpEmulator:
    def __init__(self, optics: Optics, geometry: GeometrySettings, serial: int | None) -> None:
        self.faults = Faults()
        self.mirrors = Mirrors(optics, geometry)
        self.shape = 768, 1024
        self.memory = 43690
        """Binary pictures."""
        self._serial = serial or 12345
        self._sequences: dict[int, _Sequence] = {}
        self._ids = itertools.count(1)
        self._looping: int | None = None

    def load(self) -> Any:
        """ALP4lib's object as its constructor leaves it, with this in place of the library."""
        dmd = object.__new__(require("ALP4", extra="alp").ALP4)
        vars(dmd).update(_ALPLib=self, _lastDDRseq=None, Seqs=[])
        vars(dmd).update(ALP_ID=ctypes.c_ulong(0), DMDType=ctypes.c_long(0))
        return dmd

    def AlpDevAlloc(self, number: Any, flags: int, device: Any) -> int:
        if self.faults.unplugged or getattr(number, "value", number) not in (0, self._serial):
            return _NOT_ONLINE
        if self.faults.handles:
            return _NOT_READY
        self.faults.handles += 1
        return _store(device, _DEVICE_ID)

    @_device_call
    def AlpDevInquire(self, what: int, result: Any) -> int:
        free = self.memory - sum(sequence.pictures for sequence in self._sequences.values())
        rows, columns = self.shape
        answers = {2000: self._serial, 2003: free, 2021: 4, 2057: rows, 2058: columns}
        return _store(result, answers[what])

    @_device_call
    def AlpDevHalt(self) -> int:
        self._halt()
        return _OK

    @_device_call
    def AlpDevFree(self) -> int:
        if self._looping is not None:
            return _NOT_IDLE
        self._release()
        return _OK

    @_device_call
    def AlpSeqAlloc(self, bits: int, pictures: int, result: Any) -> int:
        if bits != 1 or pictures < 1:
            return _INVALID
        if pictures + sum(one.pictures for one in self._sequences.values()) > self.memory:
            return _MEMORY_FULL
        number = next(self._ids)
        self._sequences[number] = _Sequence(pictures)
        return _store(result, number)

    @_device_call
    def AlpSeqFree(self, number: int) -> int:
        if number == self._looping:
            return _IN_USE
        del self._sequences[number]
        return _OK

    @_device_call
    def AlpSeqControl(self, number: int, what: int, value: int) -> int:
        allowed = {_BINARY_MODE: (_NORMAL, _UNINTERRUPTED), _DATA_FORMAT: (0, _PACKED)}
        if value not in allowed[what]:
            return _INVALID
        self._sequences[number].controls[what] = value
        return _OK

    @_device_call
    def AlpSeqTiming(
        self, number: int, illuminate: int, picture: int, delay: int, pulse: int, trigger_delay: int
    ) -> int:
        sequence = self._sequences[number]
        picture = picture or (illuminate + sequence.dark_phase if illuminate else 33334)
        if not _LOAD_TIME + sequence.dark_phase <= picture <= 10**7 or not 0 <= pulse <= picture:
            return _INVALID
        sequence.picture_time, sequence.pulse = picture, pulse or picture - sequence.dark_phase
        return _OK

    @_device_call
    def AlpSeqInquire(self, number: int, what: int, result: Any) -> int:
        sequence = self._sequences[number]
        answers = {2203: sequence.picture_time, 2211: _LOAD_TIME + sequence.dark_phase}
        return _store(result, answers[what])

    @_device_call
    def AlpSeqPut(self, number: int, first: int, count: int, address: int) -> int:
        sequence = self._sequences[number]
        count = count or sequence.pictures
        if number == self._looping:
            return _IN_USE
        if first < 0 or first + count > sequence.pictures:
            return _INVALID
        rows, columns = self.shape
        packed = sequence.controls[_DATA_FORMAT] == _PACKED
        row_bytes = (256 if columns == 1920 else columns // 8) if packed else columns
        memory = (ctypes.c_uint8 * (count * rows * row_bytes)).from_address(address)
        data = np.frombuffer(memoryview(memory), np.uint8).reshape(count, rows, row_bytes)
        starts = _where_rows_change(data)
        lines = data.take(starts, axis=1)
        if not packed:
            lines = np.packbits(lines >> 7, axis=-1)
        sequence.parts = {
            at: part
            for at, part in sequence.parts.items()
            if at + len(part.cells) <= first or at >= first + count
        }
        sequence.parts[first] = _unpack(lines[..., : columns // 8], np.diff(starts, append=rows))
        return _OK

    @_device_call
    def AlpProjStart(self, number: int) -> int:
        sequence = self._sequences[number]
        if self._looping is not None:
            return _NOT_IDLE
        for _, part in sorted(sequence.parts.items()):
            self.mirrors.play(part, sequence.picture_time * 1e-6, sequence.pulse * 1e-6)
        last = sequence.parts[max(sequence.parts)]
        self.mirrors.hold(last.with_cells(last.cells[-1] * (not sequence.dark_phase)))
        return _OK

    @_device_call
    def AlpProjStartCont(self, number: int) -> int:
        first = self._sequences[number].parts[0]
        self._looping = number
        self.mirrors.hold(first.with_cells(first.cells[0]))
        return _OK

    @_device_call
    def AlpProjInquire(self, what: int, result: Any) -> int:
        return _store(result, {2400: 1201 if self._looping is None else 1200}[what])

    def _release(self) -> None:
        self._halt()
        self._sequences.clear()
        self.faults.handles -= 1

    def _halt(self) -> None:
        self._looping = None
        self.mirrors.hold(Mosaic.uniform(0, self.shape))


def _where_rows_change(data: np.ndarray) -> np.ndarray:
    """The first row, and each that differs from the one above in any picture."""
    words = data.view(np.uint64)
    changed = (words[:, 1:] != words[:, :-1]).any(axis=0).any(axis=1)
    return np.flatnonzero(np.r_[True, changed])


def _unpack(lines: np.ndarray, heights: np.ndarray) -> Mosaic:
    """Lines of eight mirrors to a byte as a mosaic, unpacking only where a column changes."""
    flat = lines.ravel()
    differences = flat // 2
    differences[1:] |= flat[:-1] * np.uint8(128)  # Now each mirror's left neighbour.
    differences ^= flat
    in_any_picture = np.bitwise_or.reduce(differences.reshape(lines.shape))
    changed = np.unpackbits(np.bitwise_or.reduce(in_any_picture))
    changed[0] = 1
    starts = np.flatnonzero(changed)
    cells = lines.take(starts // 8, axis=-1)
    cells &= np.tile((128 >> starts % 8).astype(np.uint8), (len(heights), 1))
    return Mosaic((cells != 0).view(np.uint8), heights, np.diff(starts, append=len(changed)))
