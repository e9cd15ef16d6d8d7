"""What the training loop needs of any network's training."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...common.progress import Progress
from ...drivers.simulation.scenes import Shape
from ...reconstruction.patterns import PatternSet
from ..measured import Measured
from ..objects import load_objects
from ..plan import TrainingPlan
from ..variation import ObjectSampler

PICTURES = 6
# A step is ten grey levels of 255 or more, and this many times the lower quartile of the object's
# slopes. White noise reaches about 6 times its own.
_LEAST_STEP, _OVER_TEXTURE = 0.04, 9
# The share of a rise over five pixels that lies in the middle three. A ramp has a half.
_SHARP = 0.62


@dataclass(frozen=True)
class Materials:
    plan: TrainingPlan
    device: torch.device
    patterns: PatternSet | None
    measured: Measured | None
    seed: int
    rank: int
    progress: Progress

    def by_device(self, on_cpu: int, on_gpu: int) -> int:
        return on_cpu if self.device.type == "cpu" else on_gpu

    def sampler(self, shape: Shape, count: int) -> tuple[ObjectSampler, str]:
        """The plan's objects at this size, and a line for the card. Each process has its own."""
        objects = load_objects(self.plan, shape, count, (self.seed, self.rank), self.progress)
        return ObjectSampler(objects, shape, self.plan.realistic, self.device), objects.summary

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)


class Task(nn.Module, ABC):
    """Calling it draws a batch on the device and returns the loss.

    Each of `variants` is one shape of batch; steps go through the list again and again.
    """

    network: nn.Module
    batch: int
    learning_rate: float
    data_summary: str
    variants: Sequence[int] = (0,)
    preconditioned: bool = False
    """Train by SOAP, which learns more from a step than Adam, but cannot be recorded on CUDA."""

    @abstractmethod
    def validate(self) -> tuple[float, Tensor]:
        """The loss on the validation data, and pictures as (PICTURES, 2, rows, columns)."""

    def bound_patterns(self) -> np.ndarray | None:
        return None


def full_precision(like: Tensor) -> torch.autocast:
    """Readings differ by parts in a thousand, which half precision cannot hold."""
    return torch.autocast(like.device.type, enabled=False)


def random_rows(count: int, *tensors: Tensor) -> list[Tensor]:
    rows = torch.randint(len(tensors[0]), (count,), device=tensors[0].device)
    return [tensor[rows] for tensor in tensors]


def edge_labels(objects: Tensor) -> Tensor:
    """`scores.true_edges` for a batch, after stretching each object to span 0..1."""
    low, high = objects.amin((-2, -1), keepdim=True), objects.amax((-2, -1), keepdim=True)
    return (_sobel((objects - low) / (high - low).clamp_min(1e-3)) > 0.5).float()


def step_labels(objects: Tensor) -> Tensor:
    """Edges of any height: sharp steps that stand clear of the object's own texture.

    On a mask of 0 and 1 these are `edge_labels`. Whether a step also stands clear of a scan's
    noise is left to the network, whose probability falls as the step drowns.
    """
    slope, near, wide = _sobel(objects), _local_range(objects, 3), _local_range(objects, 5)
    texture = slope.flatten(1).kthvalue(1 + slope[0].numel() // 4).values.view(-1, 1, 1, 1)
    clear = wide > (_OVER_TEXTURE * texture).clamp_min(_LEAST_STEP)
    # Rounding must not decide a slope of exactly a half, which staircases have.
    return ((slope > 0.501 * wide) & (near > _SHARP * wide) & clear).float()


def around_faint_steps(objects: Tensor) -> Tensor:
    """1 within two pixels of a step that is no edge, such as a defect's outline; otherwise 0."""
    steps = torch.cat([step_labels(objects), edge_labels(objects)], 1)
    near_step, near_edge = functional.max_pool2d(steps, 5, 1, 2).split(1, 1)
    return near_step * (1 - near_edge)


def _sobel(images: Tensor) -> Tensor:
    """The magnitude, which for a straight step is its height."""
    padded = functional.pad(images, (1,) * 4, "replicate")

    def across(image: Tensor) -> Tensor:
        step = image[..., 2:] - image[..., :-2]
        return step[..., 2:, :] + 2 * step[..., 1:-1, :] + step[..., :-2, :]

    return across(padded).hypot(across(padded.mT).mT) / 4


def _local_range(images: Tensor, width: int) -> Tensor:
    highest = functional.max_pool2d(torch.cat([images, -images], 1), width, 1, width // 2)
    return highest.sum(1, keepdim=True)
