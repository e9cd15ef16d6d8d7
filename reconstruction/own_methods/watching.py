"""Says at which file and line a user's code failed, or is taking its time."""

import sys
import threading
import traceback
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from ..picture_warning import PictureWarning

PATIENCE_SECONDS = 5.0


class SlowMethodWarning(PictureWarning):
    """A user's method has not returned yet. Only they can tell whether it hangs."""


@contextmanager
def watched(name: str, file: str | None) -> Iterator[None]:
    """Around a call to the user's code in `file`. Whatever it raises becomes a ValueError."""
    thread = threading.get_ident()

    def say_where() -> None:
        place = _place(traceback.extract_stack(sys._current_frames()[thread]), file)
        message = f"{name} is still working after {PATIENCE_SECONDS:g} s, at {place}."
        warnings.warn(message, SlowMethodWarning, stacklevel=1)

    alarm = threading.Timer(PATIENCE_SECONDS, say_where)
    alarm.start()
    try:
        yield
    except CancelledError:
        raise
    except SyntaxError as error:
        raise ValueError(f"{error.filename}, line {error.lineno}: {error.msg}.") from error
    except (Exception, SystemExit) as error:
        place = _place(traceback.extract_tb(error.__traceback__), file)
        raise ValueError(f"{name} failed at {place}: {type(error).__name__}: {error}") from error
    finally:
        alarm.cancel()
        alarm.join()


def _place(stack: Iterable[traceback.FrameSummary], file: str | None) -> str:
    """The innermost line in the user's file, rather than in a library that it called."""
    frames = list(stack)
    frame = ([frame for frame in frames if frame.filename == file] or frames)[-1]
    return f"{frame.filename}, line {frame.lineno}"
