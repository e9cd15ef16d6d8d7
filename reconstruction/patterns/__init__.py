"""Pattern sets: what the projector shows, and the measurement operator that follows from it."""

from .families import check_request, hadamard_in_order, make_patterns
from .pattern_set import PatternSet
from .restoring import restore_patterns
from .stored import StoredPatterns, as_pattern_set
from .transform import SquareWavePatterns, TransformPatterns, WavePatterns

__all__ = [
    "PatternSet",
    "SquareWavePatterns",
    "StoredPatterns",
    "TransformPatterns",
    "WavePatterns",
    "as_pattern_set",
    "check_request",
    "hadamard_in_order",
    "make_patterns",
    "restore_patterns",
]
