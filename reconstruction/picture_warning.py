"""How a script hears what the window and the command say beside a picture."""

import warnings
from collections.abc import Iterable


class PictureWarning(UserWarning):
    """Something was assumed or chosen that may make the picture wrong."""


def warn_of(messages: Iterable[str], depth: int = 1) -> None:
    """Each warning points at the user's line, which is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(message, PictureWarning, stacklevel=2 + depth)
