"""Thorlabs' Windows library, function by function, after its header TLPMX.h."""

from typing import Any

from pyvisa.constants import StatusCode
from pyvisa.errors import VisaIOError

from .visa import VisaEmulator

_SESSION = 7
_ON_USB = b"USB0::0x1313::0x8078::P0000001::INSTR"


class TlpmxEmulator:
    """Reaches one meter on USB. Each function returns a VISA status, and 0 is success."""

    def __init__(self, meter: VisaEmulator) -> None:
        self.searched_network = False
        self._meter = meter
        self._searches_network = True  # As another program may have left it.

    def TLPMX_setEnableNetSearch(self, session: int, enable: int) -> int:
        self._searches_network = bool(enable)
        return 0

    def TLPMX_findRsrc(self, session: int, count: Any) -> int:
        self.searched_network |= self._searches_network
        count._obj.value = not self._meter.faults.unplugged
        return 0 if count._obj.value else StatusCode.error_resource_not_found

    def TLPMX_getRsrcName(self, session: int, index: int, name: Any) -> int:
        name.value = _ON_USB
        return 0

    def TLPMX_init(self, name: bytes, query_id: int, reset: int, session: Any) -> int:
        if name != _ON_USB or self._meter.faults.unplugged:
            return StatusCode.error_resource_not_found
        self._meter.connect()
        session._obj.value = _SESSION
        return 0

    def TLPMX_close(self, session: Any) -> int:
        self._meter.close()
        return 0

    def TLPMX_setTimeoutValue(self, session: Any, milliseconds: int) -> int:
        self._meter.timeout = milliseconds
        return 0

    def TLPMX_writeRaw(self, session: Any, command: bytes) -> int:
        if session.value != _SESSION:
            return StatusCode.error_invalid_object
        try:
            self._meter.write_raw(command)
        except VisaIOError as error:
            return error.error_code
        return 0

    def TLPMX_readRaw(self, session: Any, buffer: Any, size: int, count: Any) -> int:
        try:
            answer = self._meter.read_raw()[:size]
        except VisaIOError as error:
            return error.error_code
        buffer.raw, count._obj.value = answer, len(answer)
        return 0
