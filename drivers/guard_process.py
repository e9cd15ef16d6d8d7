"""Waits beside an open bench, and darkens it if its program dies without closing it.

The first line of standard input names the instruments. A second line means that the bench was
closed. If the input ends without one, the program is gone.
"""

import importlib
import json
import logging
import os
import sys
import threading
import time
from contextlib import closing, suppress
from typing import Any

from .bench import Bench, BenchConfig
from .locks import GUARD_SECONDS, abandoned_instrument
from .registry import BUILT_IN, Role, driver_class

_SHUTTER_HEAD_START = 0.5
"""Seconds. The shutter goes first, so that mirrors do not move in an open beam, unless it hangs."""
_ATTEMPTS, _PAUSE = 8, 0.2
"""The system may need a moment to free a dead program's devices."""
_log = logging.getLogger(__name__)


def main() -> None:
    orders = json.loads(sys.stdin.readline() or "null")
    if orders is None:
        return
    sys.path[:] = orders["path"]
    _import_ahead(orders)
    if sys.stdin.readline():
        return
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    deadline, threads = time.monotonic() + GUARD_SECONDS, []
    for each in sorted(orders["instruments"], key=lambda each: each["role"] != "shutter"):
        threads.append(threading.Thread(target=_take_over, kwargs=each, daemon=True))
        threads[-1].start()
        threads[-1].join(_SHUTTER_HEAD_START)
    for thread in threads:
        thread.join(deadline - time.monotonic())
    os._exit(0)  # A driver that hangs must not keep its instrument from the next program.


def darken(role: Role, instrument: Any) -> None:
    """Connect to a shutter or a projector that was left on, switch it off and free it."""
    with closing(instrument):
        if hasattr(instrument, "darken"):
            instrument.darken()
        else:
            instrument.open()  # Which closes a shutter.
            if role == "projector":
                instrument.set_light(False)


def _import_ahead(orders: dict[str, Any]) -> None:
    """Imports are most of the delay. A lab's plug-in waits, since importing it runs its code."""
    for package in orders["packages"]:
        with suppress(ImportError):
            importlib.import_module(package)
    for each in orders["instruments"]:
        if each["choice"]["driver"] in BUILT_IN[each["role"]]:
            driver_class(each["role"], each["choice"]["driver"])


def _take_over(role: Role, choice: dict[str, Any], identity: str) -> None:
    with abandoned_instrument(identity) as is_abandoned:
        if not is_abandoned:
            _log.info("Left the %s (%s) to the copy that has opened it.", role, identity)
            return
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                darken(role, Bench(BenchConfig().replace(**{role: choice})).instruments[role])
            except (OSError, ValueError) as error:
                if not attempts_left:
                    _log.error("The %s (%s) may still be on: %s", role, identity, error)
                time.sleep(_PAUSE)
            else:
                _log.info("The program died; switched off the %s (%s).", role, identity)
                return


if __name__ == "__main__":
    main()
