"""All that a resumed training needs, as safetensors, so that nothing is unpickled."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from ..models.cards import FORMAT_VERSION, Card, open_weights
from ..storage.files import atomic_write
from .plan import TrainingPlan
from .report import Losses


@dataclass
class Standing:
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

    def restore(self, task: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        try:
            task.load_state_dict(self._part("task"))
        except RuntimeError:
            raise ValueError(
                "The training's patterns or data have changed since it began; start it afresh."
            ) from None
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in self._part("optimizer").items():
            index, name = key.split(".")
            # A fused optimiser needs each moment laid out in memory as its weight is.
            laid_out = torch.empty_like(weights[int(index)]).copy_(value) if value.ndim else value
            moments.setdefault(int(index), {})[name] = laid_out
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

    def _part(self, prefix: str) -> dict[str, Tensor]:
        return {
            key.removeprefix(prefix + "."): value
            for key, value in self.tensors.items()
            if key.startswith(prefix + ".")
        }


def write_checkpoint(
    path: Path,
    plan: TrainingPlan,
    card: Card,
    standing: Standing,
    task: nn.Module,
    optimizer: torch.optim.Optimizer,
) -> None:
    tensors = {f"task.{name}": value for name, value in task.state_dict().items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{index}.{name}": value for name, value in moments.items()}
    facts = {
        "format_version": FORMAT_VERSION,
        "plan": plan.model_dump(mode="json"),
        "card": asdict(card),
        "standing": asdict(standing),
    }
    tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
    with atomic_write(path, force=True) as temporary:
        temporary.write_bytes(safetensors.torch.save(tensors, {"checkpoint": json.dumps(facts)}))


def read_checkpoint(path: Path) -> Checkpoint:
    with open_weights(path, "pt") as file:
        metadata = file.metadata() or {}
        tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
    try:
        facts = json.loads(metadata["checkpoint"])
        if facts["format_version"] <= FORMAT_VERSION:
            standing = Standing(**facts["standing"])
            standing.history = [Losses(*losses) for losses in standing.history]
            plan = TrainingPlan(**facts["plan"])
            return Checkpoint(plan, Card(**facts["card"]), standing, tensors)
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{path} is not a usable checkpoint; start the training afresh.") from None
    raise ValueError(
        f"{path} has checkpoint format version {facts['format_version']}; upgrade ghostbench."
    )
