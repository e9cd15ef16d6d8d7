"""Seeded splits that keep all samples of one object together."""

import hashlib
from collections.abc import Iterable

import numpy as np

from .layout import SPLITS


def assign_splits(objects: Iterable[str], validation: float, test: float, seed: int) -> np.ndarray:
    """Each sample's index into SPLITS. The fractions count objects; their order does not matter.

    A split that was asked for gets at least one object, as long as one is left for training.
    """
    keys = np.fromiter((_rank_key(seed, name) for name in objects), np.uint64)
    distinct, rank = np.unique(keys, return_inverse=True)
    by_rank = np.full(len(distinct), SPLITS.index("train"), np.uint8)
    spare = len(distinct) - 1
    in_validation = min(_share(validation, len(distinct)), max(spare, 0))
    in_test = min(_share(test, len(distinct)), max(spare - in_validation, 0))
    # Taken from opposite ends, so that a growing collection keeps its held-out objects.
    by_rank[:in_validation] = SPLITS.index("validation")
    by_rank[len(distinct) - in_test :] = SPLITS.index("test")
    return by_rank[rank]


def _share(fraction: float, count: int) -> int:
    return max(round(fraction * count), 1) if fraction else 0


def _rank_key(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{seed}:{name}".encode(), digest_size=8).digest())
