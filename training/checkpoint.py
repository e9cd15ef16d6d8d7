"""All that a resumed training needs, as safetensors, so that nothing is unpickled."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ..models.cards import FORMAT_VERSION, Card, open_weights
from ..storage.files import atomic_write
from .plan import TrainingPlan
from .report import Losses

_TENSOR = "$tensor"


@dataclass
class Standing:
    """How far a training has come: its step, time spent, and best validation loss so far."""

    step: int = 0
    seconds: float = 0.0
    best: float = math.inf
    history: list[Losses] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    plan: TrainingPlan
    card: Card
    """The card as it stood before this training."""
    standing: Standing
    tensors: dict[str, Tensor]
    optimizer: dict[str, Any]

    def restore(self, task: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        names = [name for name in self.tensors if name.startswith("task.")]
        try:
            task.load_state_dict({name.removeprefix("task."): self.tensors[name] for name in names})
        except RuntimeError:
            raise ValueError(
                "The training's patterns or data have changed since it began; start it afresh."
            ) from None
        # Another device may bring another optimiser, whose averages then build up afresh.
        if self.optimizer.get("kind") == type(optimizer).__name__:
            self._restore_optimizer(optimizer)

    def _restore_optimizer(self, optimizer: torch.optim.Optimizer) -> None:
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        state = {int(index): moments for index, moments in self.optimizer["state"].items()}
        for index, moments in state.items():
            for name, value in moments.items():
                # A fused optimiser needs each moment laid out in memory as its weight is.
                if isinstance(value, Tensor) and value.shape == weights[index].shape:
                    moments[name] = torch.empty_like(weights[index]).copy_(value)
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        for group, step in zip(optimizer.param_groups, self.optimizer["steps"], strict=True):
            group["step"] = step


def write_checkpoint(
    path: Path,
    plan: TrainingPlan,
    card: Card,
    standing: Standing,
    task: nn.Module,
    optimizer: torch.optim.Optimizer,
) -> None:
    tensors = {f"task.{name}": value for name, value in task.state_dict().items()}
    facts = {
        "format_version": FORMAT_VERSION,
        "plan": plan.model_dump(mode="json"),
        "card": asdict(card),
        "standing": asdict(standing),
        "optimizer": {
            "kind": type(optimizer).__name__,
            "state": optimizer.state_dict()["state"],
            "steps": [group.get("step", 0) for group in optimizer.param_groups],
        },
    }

    def set_aside(tensor: Tensor) -> dict[str, str]:
        name = f"optimizer.{len(tensors)}"
        tensors[name] = tensor
        return {_TENSOR: name}

    text = json.dumps(facts, default=set_aside)
    stored = {name: value.cpu().contiguous() for name, value in tensors.items()}
    with atomic_write(path, force=True) as temporary:
        temporary.write_bytes(safetensors.torch.save(stored, {"checkpoint": text}))


def read_checkpoint(path: Path) -> Checkpoint:
    with open_weights(path, "pt") as file:
        metadata = file.metadata() or {}
        tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
    try:
        facts = json.loads(
            metadata["checkpoint"],
            object_hook=lambda entry: tensors[entry[_TENSOR]] if _TENSOR in entry else entry,
        )
        if facts["format_version"] <= FORMAT_VERSION:
            standing = Standing(**facts["standing"])
            standing.history = [Losses(*losses) for losses in standing.history]
            plan = TrainingPlan(**facts["plan"])
            return Checkpoint(
                plan, Card(**facts["card"]), standing, tensors, facts.get("optimizer", {})
            )
    except KeyError, TypeError, ValueError:
        raise ValueError(f"{path} is not a usable checkpoint; start the training afresh.") from None
    raise ValueError(
        f"{path} has checkpoint format version {facts['format_version']}; upgrade ghostbench."
    )
