"""Progress and messages. They go to stderr, so that stdout holds only results."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...common.messages import for_command
from ...common.progress import Progress


def say(text: str) -> None:
    print(for_command(text), file=sys.stderr)


def ask(text: str) -> str:
    """The answer in lower case. Keys that were pressed before the question do not answer it."""
    if sys.stdin.isatty():
        if sys.platform == "win32":
            import msvcrt

            while msvcrt.kbhit():
                msvcrt.getwch()
        else:
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)
    say(text)
    return input().strip().lower()


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yields a `progress(done, total)` callback. The bar shows on a terminal, for slow work."""
    from tqdm import tqdm

    with tqdm(desc=label, disable=None, delay=0.3, leave=False, unit="") as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress
