from .orientation import Orientation
from .patterns import (
    PatternSet,
    as_pattern_set,
    hadamard_in_order,
    make_patterns,
    restore_patterns,
)
from .picture_warning import PictureWarning
from .reconstructor import Reconstructor, edges_of_image, reconstruct, reconstruct_edges
from .registry import find_method

__all__ = [
    "Orientation",
    "PatternSet",
    "PictureWarning",
    "Reconstructor",
    "as_pattern_set",
    "edges_of_image",
    "find_method",
    "hadamard_in_order",
    "make_patterns",
    "reconstruct",
    "reconstruct_edges",
    "restore_patterns",
]
