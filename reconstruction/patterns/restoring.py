"""A pattern set from the form in which files hold it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .pattern_set import PatternSet
from .stored import StoredPatterns
from .transform import TransformPatterns


def restore_patterns(attrs: Mapping[str, Any], arrays: Mapping[str, Any]) -> PatternSet:
    """The set whose `to_stored` gave these."""
    try:
        if "basis" in attrs:
            return TransformPatterns(order=np.asarray(arrays["order"]), **attrs)
        return StoredPatterns(np.asarray(arrays["patterns"]), **attrs)
    except (KeyError, TypeError) as error:
        raise ValueError(
            f"The stored pattern set is damaged ({error}); use another copy of the file."
        ) from None
