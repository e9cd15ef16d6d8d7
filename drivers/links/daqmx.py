"""NI's library, with its errors put into users' words."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import InstrumentError, ReadingFailed, require

_LOST_SAMPLES = {
    -200284: "Samples did not arrive from the DAQ in time",
    -200279: "The DAQ's buffer overflowed",
    -200361: "The DAQ's own memory overflowed",
}
_NO_DEVICE = {-200220, -201003, -88705, -88709, -88710, -50405}
_BUSY = -50103


class Daqmx:
    """`library` stands in for the nidaqmx package."""

    def __init__(self, device: str, library: Any = None) -> None:
        self.device = device
        self._library = library

    @contextmanager
    def calling(self) -> Iterator[Any]:
        if self._library is None:
            require("nidaqmx.stream_readers", "nidaq")
            self._library = require("nidaqmx", "nidaq")
        errors = self._library.errors
        try:
            yield self._library
        except errors.DaqError as error:
            raise self._explain(error) from error
        except errors.Error as error:
            raise InstrumentError(
                "NI's DAQmx driver is missing or too old; install it with: "
                "python -m nidaqmx installdriver"
            ) from error

    def close_task(self, task: Any) -> None:
        if task is not None:
            with suppress(InstrumentError), self.calling():
                task.close()

    def _explain(self, error: Any) -> InstrumentError:
        code = error.error_code
        if code in _LOST_SAMPLES:
            return ReadingFailed(
                f"{_LOST_SAMPLES[code]} ({code}); check its cable, or lower the sample rate."
            )
        if code in _NO_DEVICE:
            return InstrumentError(
                f"The DAQ {self.device} is not plugged in ({code}); check its cable, and its "
                "name with `ghostbench devices`."
            )
        if code == _BUSY:
            return InstrumentError(
                f"Another program is using the DAQ {self.device} ({code}); close it."
            )
        reason = str(error).partition("\n")[0].rstrip(".")
        return InstrumentError(
            f"The DAQ {self.device} refused a setting ({code}: {reason}); check the bench's "
            "channels, terminal mode and range."
        )
