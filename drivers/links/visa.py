"""One VISA connection, which never lets a late answer pass for the next one."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import InstrumentError, ReadingFailed
from .text import if_garbled, parse_number
from .usb_discovery import no_permission

Connect = Callable[[], Any]
"""Opens a pyvisa resource, or an emulator that stands in for one."""

_MOST_STALE_ANSWERS = 4
_LONGEST_ERROR_QUEUE = 32


def open_resource(address: str, ending: str = "\n", baud_rate: int = 9600) -> Any:
    options: dict[str, Any] = {"read_termination": ending}
    if address.upper().startswith("ASRL"):
        options["baud_rate"] = baud_rate
    try:
        return _open_by_any_backend(address, options)
    # pyvisa-py reports some failures as a bare Exception.
    except Exception as error:
        if getattr(error, "errno", None) == errno.EACCES:
            raise no_permission(address) from error
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InstrumentError(
            f"Cannot open {address} ({reason}); check the address and the cable, and close "
            "any other program that uses the instrument."
        ) from error


def _open_by_any_backend(address: str, options: dict[str, Any]) -> Any:
    import pyvisa
    from pyvisa.constants import StatusCode

    try:
        return pyvisa.ResourceManager().open_resource(address, **options)
    except pyvisa.VisaIOError as error:
        is_unseen = error.error_code == StatusCode.error_resource_not_found
        if not (is_unseen and address.upper().startswith("USB")):
            raise
    # The installed VISA does not see an instrument that is bound to libusb.
    return pyvisa.ResourceManager("@py").open_resource(address, **options)


class VisaLink:
    def __init__(self, name: str, connect: Connect, ending: str = "\n") -> None:
        self.name = name
        self.identity: str | None = None
        """The answer to *IDN?, which marks the end of stale answers."""
        self._connect, self._ending = connect, ending
        self._resource: Any = None
        self._in_step = True

    def open(self, timeout: float) -> None:
        self.close()
        self._resource = self._connect()
        self.identity, self._in_step = None, True
        self.set_timeout(timeout)
        with self._translated():
            self._clear()

    def close(self) -> None:
        resource, self._resource = self._resource, None
        if resource is not None:
            with suppress(InstrumentError), self._translated():
                resource.close()

    def set_timeout(self, seconds: float) -> None:
        with self._translated():
            self._connected().timeout = round(1000 * seconds)

    def write(self, command: str) -> None:
        with self._translated():
            self._catch_up_if_needed()
            self._send(command)

    def query(self, command: str) -> str:
        with self._translated():
            self._catch_up_if_needed()
            # Whatever cuts this short, Ctrl-C included, leaves an answer on its way.
            self._in_step = False
            self._send(command)
            answer = self._receive()
            # The marker of a catch-up that itself timed out can come late too.
            for _ in range(_MOST_STALE_ANSWERS):
                if answer == self.identity and command.upper() != "*IDN?":
                    answer = self._receive()
            self._in_step = True
            return answer

    def identify(self) -> str:
        """Ask *IDN? until two answers agree, which also skips what an earlier program left."""
        self.identity = previous = None
        for _ in range(_MOST_STALE_ANSWERS):
            answer = self.query("*IDN?")
            if answer == previous:
                self.identity = answer
                return answer
            previous = answer
        raise ReadingFailed(f"{self.name} answers out of turn; switch it off and on.")

    def errors(self) -> list[str]:
        """Empty SCPI's error queue. Returns what it held, oldest first."""
        errors = []
        for _ in range(_LONGEST_ERROR_QUEUE):
            code, _, text = self.query("SYST:ERR?").partition(",")
            with if_garbled(self.distrust):
                if parse_number(code, self.name) == 0:
                    break
            errors.append(text.strip(' "') or code)
        return errors

    def distrust(self) -> None:
        """An answer made no sense, so more of it may be on its way."""
        self._in_step = False

    def _clear(self) -> None:
        from pyvisa.errors import VisaIOError

        # pyvisa-py would spin for ever on a socket that the instrument has closed.
        if getattr(self._connected(), "resource_class", "") == "SOCKET":
            return
        # pyvisa-py has no device clear over USB, so catching up must work without it.
        with suppress(VisaIOError, NotImplementedError):
            self._connected().clear()

    def _catch_up_if_needed(self) -> None:
        if self._in_step:
            return
        self._clear()
        if self.identity:
            self._send("*IDN?")
            if all(self._receive() != self.identity for _ in range(_MOST_STALE_ANSWERS)):
                raise ReadingFailed(f"{self.name} answers out of turn; switch it off and on.")
        else:
            with suppress(ReadingFailed), self._translated():
                for _ in range(_MOST_STALE_ANSWERS):
                    self._receive()
        self._in_step = True

    def _connected(self) -> Any:
        if self._resource is None:
            raise InstrumentError(f"{self.name} is not connected; connect the bench first.")
        return self._resource

    def _send(self, command: str) -> None:
        self._connected().write_raw((command + self._ending).encode("ascii"))

    def _receive(self) -> str:
        return self._connected().read_raw().decode("ascii", "replace").strip()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        import pyvisa
        from pyvisa.constants import StatusCode

        try:
            yield
        except InstrumentError:
            raise
        # pyvisa-py turns a failed USB write into a ValueError.
        except (pyvisa.Error, OSError, ValueError) as error:
            self._in_step = False
            if getattr(error, "error_code", None) == StatusCode.error_timeout:
                raise ReadingFailed(
                    f"{self.name} did not answer in time; check its cable and its power."
                ) from error
            raise InstrumentError(
                f"The connection to {self.name[0].lower()}{self.name[1:]} was lost; "
                "plug it back in and start again."
            ) from error
