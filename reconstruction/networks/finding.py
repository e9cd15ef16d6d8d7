"""Which weight file serves a method and a pattern set. Nothing here needs torch."""

from pathlib import Path

import numpy as np

from ...common.messages import Message
from ...models.cards import BOUND_NETWORKS, Card, read_card, read_patterns, shipped_weights
from ..patterns import PatternSet
from ..patterns.learned import describe_patterns


def find_network(
    method: str,
    patterns: PatternSet | None = None,
    weights: str | Path | None = None,
    whole: bool = False,
) -> Path:
    """`weights` if it fits, or else the shipped file that does; a ValueError says why none does.

    A stopped scan holds only the first patterns of a set. Those fit too, unless `whole` is asked.
    """
    paths = [Path(weights)] if weights else shipped_weights(method)
    if not paths:
        raise ValueError(f"The {method} weights are missing; reinstall ghostbench.")
    cards = {path: read_card(path) for path in paths}
    if (held := cards[paths[0]].network) != method:
        raise ValueError(f"{paths[0]} holds {held}, not {method}; choose the method {held}.")
    if method not in BOUND_NETWORKS or patterns is None:
        return paths[0]
    for path in sorted(paths, key=lambda path: cards[path].pattern_shape):
        if _fits(patterns, path, cards[path], whole):
            return path
    known = [describe_patterns(card, shipped=not weights) for card in cards.values()]
    count, rows, columns = patterns.shape
    alike = any(
        (card.pattern_family, card.pattern_shape) == (patterns.family, list(patterns.shape))
        for card in cards.values()
    )
    unlike = ", which have another seed or pairs" * alike
    raise ValueError(
        f"{Path(weights).name if weights else f'The {method} network'} knows only its own "
        f"patterns, not these {count} {patterns.family} ones of {rows} x {columns}{unlike}. Use "
        + Message(
            "unrolled, train one [with `{command}`|in the Train tab], ",
            command=f"ghostbench train --network {method} --patterns-from RUN.h5",
        )
        + f"or scan with {' or '.join(known)}."
    )


def _fits(patterns: PatternSet, path: Path, card: Card, whole: bool) -> bool:
    count, *shape = card.pattern_shape
    if list(patterns.image_shape) != shape or len(patterns) > count:
        return False
    if whole and len(patterns) < count:
        return False
    return np.allclose(np.asarray(patterns), read_patterns(path)[: len(patterns)], 0, 1e-4)
