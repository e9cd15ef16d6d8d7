"""Pattern sets, solvers, edges, scores and diagnosis. Arrays in, arrays out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .edges import EdgeFinder, edges_of_image, reconstruct_edges
    from .patterns import PatternSet, as_pattern_set, hadamard_in_order, make_patterns
    from .reconstructor import Reconstructor, reconstruct

__all__ = [
    "EdgeFinder",
    "PatternSet",
    "Reconstructor",
    "as_pattern_set",
    "edges_of_image",
    "hadamard_in_order",
    "make_patterns",
    "reconstruct",
    "reconstruct_edges",
]


def __getattr__(name: str) -> Any:
    # On demand, so that the command line can read the catalog without loading numpy.
    if name in __all__:
        for home in ("patterns", "reconstructor", "edges"):
            module = import_module(f".{home}", __name__)
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
