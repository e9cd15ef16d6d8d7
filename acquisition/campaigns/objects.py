"""The images that stand for objects in virtual and simulated campaigns."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...common.errors import SettingError
from ...drivers.simulation.scenes import GENERATORS
from ...storage.home import folder
from ...storage.image_folder import ImageFolder
from ...storage.images import resize
from ...storage.mnist import CREDIT, has_mnist, load_mnist
from .settings import CampaignSettings

_USUAL_SAMPLES = 1000


class Subject(NamedTuple):
    image: np.ndarray
    label: str
    object_id: str
    """The same for the same image in any campaign, so that it never lands in two splits."""


def mnist_folder(source: Path | None) -> Path:
    return source or folder("datasets") / "mnist"


class Objects:
    """A campaign's images by index, the same each time. Past the last one they begin again."""

    def __init__(self, settings: CampaignSettings, shape: tuple[int, int]) -> None:
        self._kind, self._seed, self._shape = settings.objects, settings.object_seed, shape
        self.count = settings.samples or _USUAL_SAMPLES
        self.credit = ""
        self.fingerprint = ""
        """Changes if the folder's files do, which would renumber a resumed campaign."""
        if self._kind == "mnist":
            if not has_mnist(place := mnist_folder(settings.source)):
                raise SettingError(
                    "{place} holds no MNIST files; name their folder[ ({source})], "
                    "or download them[ ({download})].",
                    place=place,
                )
            self._digits, self._labels = load_mnist(place, "train")
            self._order = np.random.default_rng(self._seed).permutation(len(self._digits))
            self.credit = CREDIT
        elif self._kind == "folder":
            if settings.source is None:
                raise SettingError("Name the folder of images[ ({source})].")
            self._images = ImageFolder(settings.source)
            self.count = settings.samples or len(self._images)
            names = [path.relative_to(settings.source).parts for path in self._images.paths]
            self.fingerprint = _digest(ascii(names).encode())

    def __getitem__(self, index: int) -> Subject:
        if self._kind == "mnist":
            number = self._order[index % len(self._order)]
            image = resize(self._digits[number] / 255, self._shape)
            return Subject(image, str(self._labels[number]), f"mnist-train-{number}")
        if self._kind == "folder":
            index %= len(self._images)
            image = self._images[index]
            name = f"image-{_digest(image.tobytes())}"
            return Subject(resize(image, self._shape), self._images.label(index), name)
        image = GENERATORS[self._kind](self._shape, np.random.default_rng([self._seed, index]))
        label = self._kind.removesuffix("s")
        return Subject(image, label, f"{label}-{self._seed}-{index}")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
