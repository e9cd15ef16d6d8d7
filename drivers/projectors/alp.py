"""ViALUX ALP boards, through ALP4lib and the vendor's library."""

import ctypes
import importlib
import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, get_args

import numpy as np

from ...common.progress import Progress
from ...common.settings import setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, require, retry
from ..protocols import Found, Region
from .base import MirrorProjector, report
from .geometry import GeometrySettings, Panel
from .mosaic import Mosaic

if TYPE_CHECKING:
    from ..simulation import Optics

_PACKED_ROW_BYTES = {1024: 128, 1920: 256, 2560: 320}
"""By the DMD's width. Any other is sent a byte per mirror, which needs no knowledge of its rows."""
_BATCH_PIXELS = 2**24
_PUT_BYTES = 2**24
_HELD_PICTURE_TIME, _LONGEST_PICTURE_TIME = 10_000, 10_000_000
"""Microseconds."""
_PULSE_SHARE = 0.8
_PROJECTOR_IDLE = 1201
_NO_DEVICE = ctypes.c_ulong(-1).value
_NOT_ONLINE = 1001
_COMMUNICATION_ERRORS = (1009, 1011)
_MESSAGES = {
    _NOT_ONLINE: "The ALP is not plugged in; check its cable, its power and ViALUX's USB driver.",
    1004: "The ALP is held by another program; close that, or plug the ALP in again.",
    1007: "The ALP's memory is full; close other programs that use it and connect again.",
    1012: "The ALP was unplugged or lost power; check its USB cable and power, then connect again.",
}


_Version = Literal["4.3", "4.1", "4.2", "4.4", "5.0", "5.1"]


class _NoLibrary(InstrumentError):
    pass


class _NotPluggedIn(InstrumentError):
    pass


class AlpSettings(GeometrySettings):
    version: _Version = setting(
        "4.3", "ALP version", "The version of ViALUX's library that came with the board."
    )
    library_folder: Path | None = setting(
        None, "Library folder", "Where that library is, if not in its usual place.", advanced=True
    )
    serial: int | None = setting(
        None, "Serial number", "Which board, where several are plugged in.", advanced=True, ge=1
    )


def _usual_folders(version: str) -> list[str | None]:
    """ViALUX's Windows installers have used two names. None leaves the choice to ALP4lib."""
    try:
        registry = importlib.import_module("winreg")
        with registry.OpenKey(
            registry.HKEY_LOCAL_MACHINE, rf"SOFTWARE\ViALUX\ALP-{version}"
        ) as key:
            installed = registry.QueryValueEx(key, "Path")[0]
    except ImportError, OSError:
        return [None]
    return [f"{installed}/ALP-{version} {name}" for name in ("API", "high-speed API")]


class _Batch(NamedTuple):
    """What is in the board's memory."""

    patterns: np.ndarray
    conditions: tuple[float, Region | None, bool]
    period: float


class Alp(MirrorProjector):
    Settings = AlpSettings
    settling_time = 0.01

    def __init__(
        self,
        settings: AlpSettings,
        load_library: Callable[[], Any] | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(Panel(768, 1024), settings, clock)
        self.settings = settings
        self._load_library = load_library or self._load_vendor_library
        self._api: Any = None
        self._dmd: Any = None
        self._sequence: Any = None
        self._pictures = 0
        self._memory = 2**12
        self._batch: _Batch | None = None

    @classmethod
    def emulated(cls, settings: AlpSettings, optics: Optics) -> Self:
        from ..emulators.alp import AlpEmulator

        emulator = AlpEmulator(optics, settings, settings.serial)
        driver = cls(settings, emulator.load, optics.clock)
        driver.emulator = emulator
        return driver

    @classmethod
    def discover(cls) -> list[Found]:
        """The first free board of each library in its usual place. Only opening one finds it."""
        found, has_library = [], False
        for version in get_args(_Version):
            board = cls(AlpSettings(version=version))
            try:
                with closing(board):
                    board.open()
            except _NoLibrary:
                continue
            except _NotPluggedIn:
                pass
            else:
                keys = {"version": version, "serial": board._identity["serial"]}
                found.append(Found(board._identity["model"], keys))
            has_library = True
        if not has_library:
            raise InstrumentError("ViALUX's library is not in its usual place; install it.")
        return found

    def identity(self) -> str:
        return f"the ALP {self.settings.serial or ''}".strip()

    def check_shown(self) -> None:
        if retry(self._is_idle):
            raise ReadingFailed("The ALP stopped by itself; check its power.")

    def batch_size(self, shape: tuple[int, int]) -> int:
        return max(min(self._memory, _BATCH_PIXELS // (shape[0] * shape[1])), 1)

    def load(
        self,
        patterns: np.ndarray,
        period: float,
        region: Region | None = None,
        progress: Progress | None = None,
    ) -> tuple[int, float]:
        self._check_batch(patterns, self._memory)
        if period * 1e6 > _LONGEST_PICTURE_TIME:
            raise ValueError("The ALP shows a pattern for 10 s at most; use a shorter time.")
        # A video plays one batch again and again, and USB is far slower than the mirrors.
        batch, conditions = self._batch, (period, region, self._lit)
        if batch and batch.conditions == conditions and np.array_equal(batch.patterns, patterns):
            return len(patterns), batch.period
        rows, columns = self.geometry.panel.shape
        step = max(_PUT_BYTES * (8 if self._packs_bits else 1) // (rows * columns), 1)

        def upload() -> int:
            with self._explaining():
                picture_time = self._allocate(len(patterns), round(period * 1e6))
            for start in range(0, len(patterns), step):
                report(progress, start, len(patterns))
                mirrors = self._batch_mirrors(patterns[start : start + step], region)
                with self._explaining():
                    self._put(mirrors, start)
            return picture_time

        period = retry(upload) * 1e-6
        report(progress, len(patterns), len(patterns))
        self._batch = _Batch(np.array(patterns), conditions, period)
        return len(patterns), period

    def play(self) -> None:
        self._check_open()
        if self._batch is None:
            raise InstrumentError("No batch is loaded; load one before playing.")
        # After a failure, the next load halts the board and starts afresh.
        batch, self._batch = self._batch, None
        with self._explaining():
            self._dmd.Run(self._sequence, loop=False)
            self._clock.sleep(len(batch.patterns) * batch.period)
            # The library's own wait has no timeout.
            if not self._clock.wait_until(self._is_idle, 2.0):
                raise ReadingFailed("The ALP did not finish its sequence; plug it in again.")
        self._batch = batch

    def _is_idle(self) -> bool:
        # ALP4lib's ProjInquire passes one argument too many. This call is right, but it
        # hands over the library's integer inside a double.
        with self._explaining():
            state = self._dmd.ProjInquireEx(self._api.ALP_PROJ_STATE)
        return ctypes.c_long.from_buffer(state).value == _PROJECTOR_IDLE

    def _load_vendor_library(self) -> Any:
        version, given = self.settings.version, self.settings.library_folder
        errors = []
        for folder in [given.as_posix()] if given else _usual_folders(version):
            try:
                return self._api.ALP4(version, folder)
            except (OSError, ValueError) as error:
                errors.append(error)
        raise _NoLibrary(
            f"ViALUX's ALP-{version} library cannot be loaded ({errors[0]}); "
            "install it, or correct the settings version and library_folder."
        ) from errors[0]

    def _connect(self, cleanup: ExitStack) -> None:
        self._api = require("ALP4", extra="alp")
        self._sequence, self._pictures = None, 0
        with redirect_stdout(io.StringIO()):  # ALP4lib prints, and results own standard output.
            retry(self._initialise)
        cleanup.callback(self._free)

    def _initialise(self) -> None:
        api = self._api
        self._dmd = dmd = self._load_library()
        dmd.ALP_ID.value = _NO_DEVICE
        try:
            with self._explaining():
                dmd.Initialize(self.settings.serial)
                self._memory = dmd.DevInquire(api.ALP_AVAIL_MEMORY)
                serial = dmd.DevInquire(api.ALP_DEVICE_NUMBER)
        except BaseException:
            if dmd.ALP_ID.value != _NO_DEVICE:
                self._free()
            raise
        self._resize(Panel(dmd.nSizeY, dmd.nSizeX))
        self._identity = {
            "model": f"ViALUX ALP-{self.settings.version}",
            "serial": serial,
            "memory_pictures": self._memory,
        }

    def _free(self) -> None:
        """A board that is not halted and freed cannot be opened again until it is replugged."""
        explained = self._explaining()
        try:
            retry(explained(self._dmd.Halt))
        finally:
            retry(explained(self._dmd.Free))

    def _hold(self, mirrors: Mosaic) -> None:
        with self._explaining():
            self._allocate(1, _HELD_PICTURE_TIME)
            self._put(mirrors.with_cells(mirrors.cells[None]), 0)
            self._dmd.Run(self._sequence, loop=True)

    def _allocate(self, pictures: int, picture_time: int) -> int:
        """Stop, and have one sequence of this length. Returns the picture time that it got."""
        api, dmd, self._batch = self._api, self._dmd, None
        dmd.Halt()
        if pictures != self._pictures:
            old, self._sequence, self._pictures = self._sequence, None, 0
            if old is not None:
                dmd.FreeSeq(old)
            self._sequence = dmd.SeqAlloc(nbImg=pictures, bitDepth=1)
            dmd.SeqControl(api.ALP_BIN_MODE, api.ALP_BIN_UNINTERRUPTED, self._sequence)
            if self._packs_bits:
                dmd.SeqControl(api.ALP_DATA_FORMAT, api.ALP_DATA_BINARY_TOPDOWN, self._sequence)
            # The shortest picture time depends on the mode, which only a new timing applies.
            dmd.SetTiming(self._sequence)
            self._pictures = pictures
        picture_time = max(picture_time, dmd.SeqInquire(api.ALP_MIN_PICTURE_TIME, self._sequence))
        pulse = int(_PULSE_SHARE * picture_time)
        dmd.SetTiming(self._sequence, pictureTime=picture_time, synchPulseWidth=pulse)
        return dmd.SeqInquire(api.ALP_PICTURE_TIME, self._sequence)

    def _put(self, mirrors: Mosaic, first: int) -> None:
        # In the byte format only the top bit counts, so 1 would be as dark as 0.
        lines = mirrors.bit_lines() if self._packs_bits else mirrors.lines() * np.uint8(255)
        if padding := _PACKED_ROW_BYTES.get(mirrors.shape[1], lines.shape[-1]) - lines.shape[-1]:
            lines = np.pad(lines, [(0, 0), (0, 0), (0, padding)])
        data = np.ascontiguousarray(np.repeat(lines, mirrors.heights, axis=-2))
        self._dmd.SeqPut(data.ctypes.data, self._sequence, first, len(data), dataFormat="C")

    @property
    def _packs_bits(self) -> bool:
        return self.geometry.panel.columns in _PACKED_ROW_BYTES

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """ALP4lib keeps only an error's text, and raises KeyError for codes that it lacks."""
        try:
            yield
        except (self._api.ALPError, KeyError) as error:
            codes = {text: code for code, text in self._api.ALP_ERRORS.items()}
            code = codes.get(str(error), 0)
            if code in _MESSAGES:
                kind = _NotPluggedIn if code == _NOT_ONLINE else InstrumentError
                raise kind(_MESSAGES[code]) from error
            kind = ReadingFailed if code in (0, *_COMMUNICATION_ERRORS) else InstrumentError
            raise kind(
                f"The ALP reports an error ({str(error).rstrip('.')}); "
                "check its USB cable, then switch it off and on."
            ) from error
