"""One optimiser step, with its learning-rate schedule."""

from collections import Counter
from typing import Any

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from .hardware import Hardware
from .plan import TrainingPlan
from .tasks import Task

_WARM_UP_STEPS = 3


class Stepper:
    """These networks are so small that a GPU would mostly wait for Python to launch kernels. So on
    one CUDA device each kind of step, with the making of its batch, is recorded once and replayed.
    """

    def __init__(self, task: Task, plan: TrainingPlan, hardware: Hardware) -> None:
        self._task, self._published, self._device = task, plan.published, hardware.device
        self._peak = plan.learning_rate or task.learning_rate * (0.2 if plan.tuning else 1)
        cuda = hardware.device.type == "cuda"
        self._half = hardware.has_bfloat16 and (cuda or task.preconditioned)
        self._records = cuda and hardware.processes == 1 and not plan.published
        self._rate = torch.zeros((), device=hardware.device) if self._records else None
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor]] = {}
        self._taken: Counter[int] = Counter()
        self._model = task
        if hardware.processes > 1:
            self._model = DistributedDataParallel(task)
        weights = list(task.parameters())
        groups = [
            {"params": [w for w in weights if w.ndim > 1], "weight_decay": plan.weight_decay},
            {"params": [w for w in weights if w.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimizer = self._optimizer(groups)

    def _optimizer(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        if self._published:
            return torch.optim.SGD(groups, momentum=0.9)
        if self._task.preconditioned:
            from pytorch_optimizer import SOAP

            return SOAP(groups, betas=(0.95, 0.99), precondition_frequency=20)
        return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True, capturable=self._records)

    def set_rate(self, fraction: float) -> None:
        """The papers drop the rate tenfold after three quarters. Ours rises, then falls to zero."""
        if self._published:
            rate = self._peak * (1 if fraction < 0.75 else 0.1)
        else:
            rate = self._peak * min(0.05 + fraction / 0.03, 1, (1 - fraction) / 0.7)
        for group in self.optimizer.param_groups:
            group["lr"] = rate if self._rate is None else self._rate.fill_(rate)

    def step(self, number: int) -> Tensor:
        variant = self._task.variants[number % len(self._task.variants)]
        if not self._records:
            return self._step(variant)
        if variant not in self._graphs:
            self._taken[variant] += 1
            if self._taken[variant] <= _WARM_UP_STEPS:
                return self._step_aside(variant)
            graph = torch.cuda.CUDAGraph()
            # Nothing outlasts a replay but the loss, which is copied, so all can share memory.
            pool = next((other.pool() for other, _ in self._graphs.values()), None)
            with torch.cuda.graph(graph, pool=pool):
                self._graphs[variant] = graph, self._step(variant)
        graph, loss = self._graphs[variant]
        graph.replay()
        return loss.clone()

    def _step_aside(self, variant: int) -> Tensor:
        """CUDA wants the steps before a recording to run on a side stream."""
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            loss = self._step(variant)
        torch.cuda.synchronize()
        return loss

    def _step(self, variant: int) -> Tensor:
        self.optimizer.zero_grad()
        kind = self._device.type if self._half else "cpu"
        with torch.autocast(kind, torch.bfloat16, enabled=self._half, cache_enabled=False):
            loss = self._model(variant)
        loss.backward()
        weights = [weight for weight in self._task.parameters() if weight.grad is not None]
        norm = torch.nn.utils.clip_grad_norm_(weights, 100.0 if self._published else 1.0)
        if isinstance(self.optimizer, torch.optim.AdamW) and self._device.type == "cuda":
            # Told so, it skips a gradient that is not finite without waiting for the device.
            vars(self.optimizer)["found_inf"] = (~norm.isfinite()).float()
            self.optimizer.step()
        elif norm.isfinite():
            self.optimizer.step()
        return loss.detach()
