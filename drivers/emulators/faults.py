"""Faults that any emulator can be told to have."""

from typing import Literal

Fault = Literal["timeout", "garble", "unplug"]


class Faults:
    def __init__(self) -> None:
        self.handles = 0
        """Connections that are open, so that a test can see them freed."""
        self.clear()

    def inject(self, fault: Fault, after: int = 0, times: int = 1) -> None:
        """Let `after` exchanges pass, then spoil `times` of them. An unplug lasts until `clear`."""
        self._fault, self._after, self._times = fault, after, times

    def clear(self) -> None:
        """Plug the cable back in and behave."""
        self._fault: Fault | None = None
        self._after = self._times = 0

    @property
    def unplugged(self) -> bool:
        return self._fault == "unplug" and self._after == 0

    def next(self) -> Fault | None:
        """What goes wrong with this exchange. An emulator asks once for each."""
        if self._after:
            self._after -= 1
            return None
        if self._fault == "unplug":
            return self._fault
        if not self._times:
            return None
        self._times -= 1
        return self._fault
