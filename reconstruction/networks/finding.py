"""Which weight file serves a method and a pattern set. Nothing here needs torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...common.messages import Message
from ...models.cards import BOUND_NETWORKS, Card, read_card, read_patterns, shipped_weights
from ..catalog import NETWORK_METHODS
from ..patterns import PatternSet

# The scan presets that show the shipped networks' patterns, by family and count.
_PRESETS = {("pink", 42): "digits-0.8", ("learned", 21): "digits-learned"}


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
    known = [_describe(card, shipped=not weights) for card in cards.values()]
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


def weights_by_method(methods: Sequence[str], weights: Path | None) -> dict[str, Path]:
    """The file is for the network that it holds. If that is not asked for, the others refuse it."""
    networks = [method for method in methods if method in NETWORK_METHODS]
    if not (weights and networks):
        return {}
    held = read_card(weights).network
    return dict.fromkeys([held] if held in networks else networks, weights)


def learned_patterns(shape: Sequence[int], count: int) -> np.ndarray:
    """The binary patterns that were trained together with a shipped decoder."""
    cards = {path: read_card(path) for path in shipped_weights("decoder")}
    learned = {path: card for path, card in cards.items() if card.pattern_family == "learned"}
    for path, card in learned.items():
        if card.pattern_shape == [count, *shape]:
            return read_patterns(path)
    known = " or ".join(_describe(card, shipped=True) for card in learned.values())
    raise ValueError(
        f"ghostbench comes with {known}, not {count} of {shape[0]} x {shape[1]}; train your own "
        + Message("[with `ghostbench train --patterns learned`|in the Train tab]")
        + ", and scan with its file as the patterns."
    )


def _fits(patterns: PatternSet, path: Path, card: Card, whole: bool) -> bool:
    count, *shape = card.pattern_shape
    if list(patterns.image_shape) != shape or len(patterns) > count:
        return False
    if whole and len(patterns) < count:
        return False
    return np.allclose(np.asarray(patterns), read_patterns(path)[: len(patterns)], 0, 1e-4)


def _describe(card: Card, shipped: bool) -> str:
    preset = shipped and _PRESETS.get((card.pattern_family, card.pattern_shape[0]))
    return card.pattern_summary + (f" (the preset {preset})" if preset else "")
