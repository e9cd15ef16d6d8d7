"""Starts the process that switches the light off if this one is killed. See `guard_process`."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .locks import shared_folder

_VENDOR_PACKAGES = "ALP4", "hid", "nidaqmx.stream_readers", "serial"
# Started through a go-between that exits at once, the guard is nobody's child. It then survives
# what ends a whole tree of processes, as an editor's Stop button or `taskkill /T` does.
_GO_BETWEEN = """
import subprocess, sys
subprocess.Popen(
    sys.argv[1:], stdin=sys.stdin, stdout=sys.stderr, stderr=sys.stderr,
    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
)
"""


@contextmanager
def guarding(instruments: list[dict[str, Any]]) -> Iterator[None]:
    """Have these instruments darkened if this process dies before the block ends.

    Each has a `role`, the `choice` of its driver and settings, and the `identity` of its lock.
    """
    guard = [sys.executable, "-P", "-m", f"{__package__}.guard_process"]
    with (shared_folder() / "guard.log").open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GO_BETWEEN, *guard],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # Out of reach of the terminal's keys, and of the console's closing.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    assert process.stdin
    packages = [name for name in _VENDOR_PACKAGES if name in sys.modules]
    orders = {"instruments": instruments, "packages": packages, "path": list(map(str, sys.path))}
    with process:
        process.stdin.write(json.dumps(orders).encode() + b"\n")
        process.wait()
        try:
            yield
        finally:
            with suppress(OSError):
                process.stdin.write(b"closed\n")
