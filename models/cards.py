"""The card inside a weight file: what the network is, what it expects and how it was trained.

A weight file is safetensors. Its metadata holds the card as JSON, and a network that is bound to
one pattern set carries that set as a tensor. Nothing here needs torch.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from .. import resources

FORMAT_VERSION = 4
CARD_KEY = "ghostbench"
PATTERNS_KEY = "bound_patterns"
NETWORKS = ("hed", "dnn", "unrolled", "decoder")
BOUND_NETWORKS = ("dnn", "decoder")
SHIPPED = Path(resources.__file__).parent / "weights"
MAX_BYTES = 2**31


@dataclass(frozen=True)
class Card:
    network: str
    architecture: dict[str, Any]
    """The arguments that build the network."""
    description: str = ""
    expects: str = ""
    """What kind of object it was trained on, as a sentence for the user."""
    pattern_family: str = ""
    pattern_shape: list[int] = field(default_factory=list)
    """Count, rows and columns of the bound pattern set; empty if it takes any."""
    training: list[dict[str, Any]] = field(default_factory=list)
    """One entry for each training it has had, oldest first."""
    format_version: int = FORMAT_VERSION

    def to_metadata(self) -> dict[str, str]:
        return {CARD_KEY: json.dumps(asdict(self))}

    @property
    def pattern_summary(self) -> str:
        if not self.pattern_shape:
            return "any patterns"
        count, rows, columns = self.pattern_shape
        return f"{count} {self.pattern_family} patterns of {rows} x {columns}"


@contextmanager
def open_weights(path: str | Path, framework: str = "numpy") -> Iterator[Any]:
    path = Path(path)
    if not path.is_file():
        raise ValueError(f"There is no weight file {path}; check the name.")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over 2 GiB, more than any ghostbench network; check the name.")
    try:
        with safe_open(path, framework) as file:
            yield file
    except SafetensorError:
        raise ValueError(
            f"{path} is damaged or not a safetensors file; use one made by `ghostbench train`."
        ) from None


def read_card(path: str | Path) -> Card:
    with open_weights(path) as file:
        metadata = file.metadata() or {}
    try:
        values = json.loads(metadata[CARD_KEY])
        if values["format_version"] <= FORMAT_VERSION:
            card = Card(**{entry.name: values[entry.name] for entry in fields(Card)})
            if card.network in NETWORKS:
                return card
            raise KeyError(card.network)
    except KeyError, TypeError, ValueError:
        raise ValueError(
            f"{path} has no readable ghostbench card; use a file made by `ghostbench train`."
        ) from None
    raise ValueError(
        f"{path} has weight format version {values['format_version']}, and this release reads "
        f"up to {FORMAT_VERSION}; upgrade ghostbench."
    )


def pack_patterns(patterns: np.ndarray) -> np.ndarray:
    """One bit a pixel for a binary set, float32 for any other."""
    if np.isin(patterns, (0, 1)).all():
        return np.packbits(patterns.astype(bool))
    return np.ascontiguousarray(patterns, np.float32)


def read_patterns(path: str | Path) -> np.ndarray:
    """The set that a dnn or decoder was trained for, as (count, rows, columns)."""
    card = read_card(path)
    if not card.pattern_shape:
        raise ValueError(f"{path} holds {card.network}, which has no patterns of its own.")
    with open_weights(path) as file:
        stored = file.get_tensor(PATTERNS_KEY)
    if stored.dtype == np.uint8:
        stored = np.unpackbits(stored)[: math.prod(card.pattern_shape)]
    return stored.reshape(card.pattern_shape)


def shipped_weights(network: str) -> list[Path]:
    """The files of this network that come with ghostbench."""
    return sorted(SHIPPED.glob(f"{network}*.safetensors"))


def find_weights(folder: Path, network: str) -> dict[Path, Card]:
    """The readable weight files of this network in a folder, newest first."""
    found = {}
    for path in sorted(folder.glob("*.safetensors"), key=lambda path: -path.stat().st_mtime):
        try:
            found[path] = read_card(path)
        except ValueError:
            continue
    return {path: card for path, card in found.items() if card.network == network}
