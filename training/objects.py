"""The objects whose scans a training simulates: generated, from MNIST, or from a folder."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..common.progress import Progress
from ..drivers.simulation.scenes import Shape, generate_glyph, generate_training_scene
from ..models.cards import BOUND_NETWORKS
from ..storage.datasets.formats import is_dataset
from ..storage.image_folder import ImageFolder
from ..storage.images import resize, to_bytes
from ..storage.mnist import CREDIT, download_mnist, load_mnist
from .plan import TrainingPlan
from .workers import JOB_SIZE, run_jobs

Seed = tuple[int, ...]
_DIGIT = (28, 28)
# Fixed, so that the losses of different trainings compare.
_VALIDATION_SEED = (0,)


@dataclass(frozen=True)
class Objects:
    """uint8 images. Digits keep their 28 x 28, and are enlarged as they are drawn."""

    training: np.ndarray
    validation: np.ndarray
    summary: str
    digits: bool = False
    placed: bool = False
    """They have their place in the field, which a real object will miss by a little."""


def load_objects(
    plan: TrainingPlan, shape: Shape, count: int, seed: Seed, progress: Progress
) -> Objects:
    """`count` is how many scenes to generate; `seed`, from (1, 0), gives new ones."""
    if plan.data == "mnist":
        return _digits(plan, seed, progress)
    if plan.data == "folder":
        return _pictures(plan, shape, progress)
    held_out = min(512, max(4, count // 20))
    return Objects(
        _generate(generate_training_scene, shape, count, seed, progress),
        _generate(generate_training_scene, shape, held_out, _VALIDATION_SEED, progress),
        f"{count:,} generated scenes",
    )


def held_out(count: int, most: int) -> np.ndarray:
    """Which of `count` samples are kept for validation: a seeded eighth, and at least one."""
    if count < 2:
        raise ValueError("Training needs two objects or more, since one is kept for validation.")
    return np.random.default_rng(0).permutation(count) < min(most, max(1, count // 8))


def _digits(plan: TrainingPlan, seed: Seed, progress: Progress) -> Objects:
    if plan.source is None:
        raise ValueError("MNIST's folder is not named; give it as the source.")
    if plan.download:
        download_mnist(plan.source, progress)
    images, _ = load_mnist(plan.source, "train")
    validating = held_out(len(images), 2000)
    digits = images[~validating][: plan.objects]
    summary = f"{len(digits):,} digits of the training split of {CREDIT}"
    if plan.realistic and (printed := len(digits) // 12):
        glyphs = _generate(generate_glyph, _DIGIT, printed, seed, progress)
        digits = np.concatenate([digits, glyphs, glyphs])
        summary += f"; {printed:,} generated digits and capitals in Matplotlib's fonts"
    return Objects(digits, images[validating], summary, digits=True)


def _pictures(plan: TrainingPlan, shape: Shape, progress: Progress) -> Objects:
    folder = ImageFolder(plan.source or "")
    if is_dataset(folder.folder):
        raise ValueError(f"{plan.source} is an exported dataset; set data to dataset.")
    count = min(len(folder), plan.objects or len(folder))
    # Spread over the whole folder, since its subfolders are often classes.
    chosen = np.linspace(0, len(folder) - 1, count).round().astype(int)
    images = np.empty((count, *shape), np.uint8)
    for position, index in enumerate(chosen):
        image = resize(folder[index], shape)
        # A camera's 10 or 12 bits fill little of a 16-bit file's range.
        images[position] = to_bytes(image, (0, image.max() or 1))
        progress(position + 1, count)
    if len(black := chosen[~images.any(axis=(1, 2))]) > count / 2:
        raise ValueError(
            f"Most images, such as {folder.paths[black[0]]}, are black all over, and transparent "
            "parts count as black; give them a light object or ground."
        )
    validating = held_out(count, 512)
    summary, placed = f"{count:,} images from a folder", plan.network in BOUND_NETWORKS
    return Objects(images[~validating], images[validating], summary, placed=placed)


def _generate(
    maker: Callable[..., np.ndarray], shape: Shape, count: int, seed: Seed, progress: Progress
) -> np.ndarray:
    jobs = [
        (maker, shape, min(JOB_SIZE, count - first), (*seed, first))
        for first in range(0, count, JOB_SIZE)
    ]
    return run_jobs(_make, jobs, lambda done, _: progress(min(count, done * JOB_SIZE), count))


def _make(maker: Callable[..., np.ndarray], shape: Shape, count: int, seed: Seed) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return np.stack([to_bytes(maker(shape, rng), (0, 1)) for _ in range(count)])
