"""Where a training finds MNIST and puts its weights, unless the user says."""

from itertools import count
from pathlib import Path

from ...storage.home import folder
from ...training import TrainingPlan, can_resume


def with_default_source(plan: TrainingPlan) -> TrainingPlan:
    if plan.data == "mnist" and not plan.source:
        return plan.replace(source=folder("datasets") / "mnist")
    return plan


def free_weights_path(name: str) -> Path:
    """`name`, or `name-2` and so on if that is taken."""
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    paths = (folder("networks") / f"{stem}.safetensors" for stem in names)
    return next(path for path in paths if not path.exists() and not can_resume(path))
