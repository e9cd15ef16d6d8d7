from .edges import EdgeFinder, edges_of_image, reconstruct_edges
from .patterns import PatternSet, as_pattern_set, hadamard_in_order, make_patterns
from .picture_warning import PictureWarning
from .reconstructor import Reconstructor, reconstruct

__all__ = [
    "EdgeFinder",
    "PatternSet",
    "PictureWarning",
    "Reconstructor",
    "as_pattern_set",
    "edges_of_image",
    "hadamard_in_order",
    "make_patterns",
    "reconstruct",
    "reconstruct_edges",
]
