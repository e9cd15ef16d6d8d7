"""A pattern set from the form in which files hold it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..orientation import Orientation
from .pattern_set import PatternSet
from .stored import StoredPatterns
from .transform import SquareWavePatterns, TransformPatterns
from .turned import turned


def restore_patterns(attrs: Mapping[str, Any], arrays: Mapping[str, Any]) -> PatternSet:
    """The set whose `to_stored` gave these."""
    try:
        if "orientation" in attrs:
            attrs, arrays = dict(attrs), dict(arrays)
            orientation = Orientation(**attrs.pop("orientation"))
            if "patterns" in arrays:
                arrays["patterns"] = orientation.undo(np.asarray(arrays["patterns"]))
            return turned(restore_patterns(attrs, arrays), orientation)
        if "basis" in attrs:
            square = attrs["basis"] == SquareWavePatterns.BASIS
            kind = SquareWavePatterns if square else TransformPatterns
            return kind(order=np.asarray(arrays["order"]), **attrs)
        return StoredPatterns(np.asarray(arrays["patterns"]), **attrs)
    except (KeyError, TypeError) as error:
        raise ValueError(
            f"The stored pattern set is damaged ({error}); use another copy of the file."
        ) from None
