"""A training's progress: its losses, sample pictures and time left."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

NO_GAIN = (
    "No step did better on the validation data than the start, so the weights are as they began; "
    "train for longer, on more objects, or with a lower learning rate."
)


class Losses(NamedTuple):
    step: int
    training: float
    """NaN before the first step."""
    validation: float

    def __str__(self) -> str:
        loss = f"loss {self.training:.5f}, " if self.step else ""
        return f"step {self.step}: {loss}validation {self.validation:.5f}"


@dataclass(frozen=True, repr=False)
class Report:
    message: str = "Starting"
    fraction: float = 0.0
    seconds_left: float | None = None
    history: tuple[Losses, ...] = ()
    pictures: np.ndarray | None = None
    """Validation objects as (objects, 2, rows, columns) in 0..1: the truth, then the output."""
    warnings: tuple[str, ...] = ()
    """From a `TrainingProcess`: the `PictureWarning`s that were raised in the child process."""

    def __repr__(self) -> str:
        """The first, the best and the last losses, and the message."""
        best = sorted(self.history, key=lambda losses: losses.validation)[:1]
        shown = {one.step: one for one in (*self.history[:1], *best, *self.history[-1:])}
        return "\n".join([*map(str, shown.values()), self.message, *self.warnings])


Listener = Callable[[Report], None]
