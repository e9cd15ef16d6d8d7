"""What a campaign measures."""

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from ...common.settings import Settings, setting

_LARGEST_LABEL_FILE = 1_000_000


class CampaignSettings(Settings):
    kind: Literal["real", "virtual", "simulated"] = setting(
        "simulated",
        "Kind",
        "Objects that you place, images that the modulator shows, or a simulation in bulk.",
    )
    labels: tuple[str, ...] = setting(
        (), "Labels", "The real objects in order. Repeat a label to scan an object again."
    )
    truth: bool = setting(
        False, "Measure the truth", "Follow each real object's scan with a complete one."
    )
    objects: Literal["shapes", "scenes", "glyphs", "mnist", "folder"] = setting(
        "shapes", "Objects", "Generated shapes, scenes or characters, MNIST, or your images."
    )
    source: Path | None = setting(None, "Images", "The folder of your images, or of MNIST.")
    samples: int | None = setting(
        None,
        "Samples",
        "Automatic is each image of a folder once, or else 1000.",
        ge=1,
        le=10_000_000,
    )
    object_seed: int = setting(0, "Object seed", "Picks the objects.", ge=0, advanced=True)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(label.strip() for label in self.labels):
            raise ValueError("A label is empty; name every object.")
        return self


def labels_in(text: str) -> tuple[str, ...]:
    """One label a line; blank lines do not count."""
    return tuple(filter(None, map(str.strip, text.splitlines())))


def read_labels(path: Path) -> tuple[str, ...]:
    from ...storage.importing.text import decode_file

    if path.stat().st_size > _LARGEST_LABEL_FILE:
        raise ValueError(f"{path} is over 1 MB; give a text file with one label a line.")
    text = decode_file(path)
    if "\0" in text:
        raise ValueError(f"{path} is not plain text; save it as UTF-8, with one label a line.")
    return labels_in(text)
