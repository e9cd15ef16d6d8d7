"""Trained networks as solvers. torch is loaded only when one of them is asked for."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..patterns import PatternSet
from .finding import find_network, learned_patterns

if TYPE_CHECKING:
    from .bound import BoundSolver
    from .unrolled import UnrolledEdges, UnrolledSolver

__all__ = ["edge_network", "find_network", "hed_edges", "image_network", "learned_patterns"]

Weights = str | Path | None


def image_network(
    method: str, patterns: PatternSet, weights: Weights = None
) -> "BoundSolver | UnrolledSolver":
    path = find_network(method, patterns, weights)
    if method == "unrolled":
        from .unrolled import UnrolledSolver

        return UnrolledSolver(patterns, path)
    from .bound import BoundSolver

    return BoundSolver(path)


def edge_network(method: str, patterns: PatternSet, weights: Weights = None) -> "UnrolledEdges":
    path = find_network(method, patterns, weights)
    from .unrolled import UnrolledEdges

    return UnrolledEdges(patterns, path)


def hed_edges(image: np.ndarray, weights: Weights = None) -> np.ndarray:
    """Edge probabilities of an image of any size, in any unit."""
    path = find_network("hed", None, weights)
    from .hed import find_edges

    return find_edges(image, path)
