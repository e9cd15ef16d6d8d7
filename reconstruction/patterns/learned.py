"""The pattern sets that come with the shipped networks."""

from collections.abc import Sequence

import numpy as np

from ...common.messages import Message
from ...models.cards import Card, read_card, read_patterns, shipped_weights

# The scan presets that show the shipped networks' patterns, by family and count.
_PRESETS = {("pink", 42): "digits-0.8", ("learned", 21): "digits-learned"}


def learned_patterns(shape: Sequence[int], count: int) -> np.ndarray:
    """The binary patterns that were trained together with a shipped decoder."""
    cards = {path: read_card(path) for path in shipped_weights("decoder")}
    learned = {path: card for path, card in cards.items() if card.pattern_family == "learned"}
    for path, card in learned.items():
        if card.pattern_shape == [count, *shape]:
            return read_patterns(path)
    known = " or ".join(describe_patterns(card, shipped=True) for card in learned.values())
    raise ValueError(
        f"ghostbench comes with {known}, not {count} of {shape[0]} x {shape[1]}; train your own "
        + Message("[with `ghostbench train --patterns learned`|in the Train tab]")
        + ", and scan with its file as the patterns."
    )


def describe_patterns(card: Card, shipped: bool) -> str:
    preset = shipped and _PRESETS.get((card.pattern_family, card.pattern_shape[0]))
    return card.pattern_summary + (f" (the preset {preset})" if preset else "")
