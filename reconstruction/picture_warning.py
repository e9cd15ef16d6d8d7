"""How a script hears what the window and the command say beside a picture."""

import warnings
from collections.abc import Iterable


class PictureWarning(UserWarning):
    """Something was assumed or chosen that may make the picture wrong."""


def warn_of(messages: Iterable[str]) -> None:
    """Each warning points at the line that called the caller."""
    for message in messages:
        warnings.warn(message, PictureWarning, stacklevel=3)
