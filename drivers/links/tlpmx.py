"""Thorlabs' own Windows library, for a meter on the driver that their installer binds."""

import ctypes
import sys
from pathlib import Path
from typing import Any

from ..errors import InstrumentError

_LIBRARY = Path("C:/Program Files/IVI Foundation/VISA/Win64/Bin/TLPMX_64.dll")
_LONGEST_TEXT = 1024


def load_library() -> Any:
    """None unless Thorlabs' software is installed."""
    return ctypes.CDLL(str(_LIBRARY)) if sys.platform == "win32" and _LIBRARY.exists() else None


def list_addresses() -> list[str]:
    """The VISA addresses of the meters that the library sees, with its network search off."""
    if (library := load_library()) is None:
        return []
    count, addresses = ctypes.c_uint32(), []
    library.TLPMX_setEnableNetSearch(0, 0)
    library.TLPMX_findRsrc(0, ctypes.byref(count))
    for index in range(count.value):
        name = ctypes.create_string_buffer(_LONGEST_TEXT)
        library.TLPMX_getRsrcName(0, index, name)
        addresses.append(name.value.decode("ascii", "replace"))
    return addresses


class TlpmxResource:
    """An open meter, with those calls of a pyvisa resource that `VisaLink` makes."""

    def __init__(self, address: str) -> None:
        self._library, self._session, self._timeout = load_library(), ctypes.c_uint32(), 0
        # Neither ask for its identity nor reset it.
        if self._library.TLPMX_init(address.encode(), 0, 0, ctypes.byref(self._session)) < 0:
            raise InstrumentError(
                f"Cannot open {address}; close Thorlabs' Optical Power Monitor and any other "
                "program that uses the meter."
            )

    @property
    def timeout(self) -> int:
        """Milliseconds."""
        return self._timeout

    @timeout.setter
    def timeout(self, milliseconds: int) -> None:
        self._call("setTimeoutValue", milliseconds)
        self._timeout = milliseconds

    def write_raw(self, message: bytes) -> None:
        self._call("writeRaw", message)

    def read_raw(self) -> bytes:
        buffer, count = ctypes.create_string_buffer(_LONGEST_TEXT), ctypes.c_uint32()
        self._call("readRaw", buffer, _LONGEST_TEXT, ctypes.byref(count))
        return buffer.raw[: count.value]

    def clear(self) -> None:
        """The library has no device clear, and `VisaLink` catches up without one."""

    def close(self) -> None:
        self._call("close")

    def _call(self, function: str, *arguments: Any) -> None:
        from pyvisa.errors import VisaIOError

        status = getattr(self._library, f"TLPMX_{function}")(self._session, *arguments)
        if status < 0:
            raise VisaIOError(status)
