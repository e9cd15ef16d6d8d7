"""The training loop: step, validate, report, save."""

import math
import time
from dataclasses import replace
from pathlib import Path

import torch

from ..models.cards import read_card
from ..models.weights import serialize
from ..storage.files import atomic_write
from .checkpoint import Checkpoint, Standing, write_checkpoint
from .hardware import Hardware, open_hardware
from .outputs import checkpoint_path
from .plan import DEFAULT_MINUTES, TrainingPlan
from .report import NO_GAIN, Listener, Losses, Report
from .setup import Resumed, prepare
from .stepper import Stepper

_VALIDATIONS = 25
_SECONDS_BETWEEN_REPORTS = 0.2
_SECONDS_BETWEEN_SAVES = 60


def run(
    plan: TrainingPlan, out: Path, listener: Listener | None, checkpoint: Checkpoint | None
) -> Report:
    with open_hardware(plan.device) as hardware:
        try:
            return _Training(plan, out, hardware, listener, checkpoint).run()
        except torch.cuda.OutOfMemoryError:
            raise ValueError(
                f"{hardware.name} has too little memory for this training; start it again with a "
                "smaller batch or fewer objects, or on the cpu device."
            ) from None


class _Training:
    def __init__(
        self,
        plan: TrainingPlan,
        out: Path,
        hardware: Hardware,
        listener: Listener | None,
        checkpoint: Checkpoint | None,
    ) -> None:
        self.plan, self.out, self.hardware = plan, out, hardware
        self.leads = hardware.rank == 0
        self.listener = listener if self.leads else None
        self.report = Report()
        self.task, self.card = prepare(
            plan,
            hardware,
            Resumed(checkpoint.card, out) if checkpoint else None,
            lambda done, total: self._tell(message=f"Preparing data: {done:,} of {total:,}"),
        )
        self.stepper = Stepper(self.task, plan, hardware)
        self.standing = checkpoint.standing if checkpoint else Standing()
        if checkpoint:
            checkpoint.restore(self.task, self.stepper.optimizer)
        self.losses: list[float] = []
        torch.manual_seed(hash((len(self.card.training), self.standing.step, hardware.rank)))

    def run(self) -> Report:
        self._rescale_best()
        self._validate()
        self._save()
        try:
            self._train()
        finally:
            if self.losses:
                self._validate()
            self._save()
        message = "Finished"
        if self.leads:
            checkpoint_path(self.out).unlink()
            if not read_card(self.out).training[-1]["steps"]:
                message = NO_GAIN
        return replace(self.report, message=message, fraction=1.0, seconds_left=0.0)

    def _train(self) -> None:
        standing, plan = self.standing, self.plan
        # A GPU is given several steps at a time, because reading a loss makes Python wait for it.
        stride = 1 if self.hardware.device.type == "cpu" else 10
        began = time.monotonic() - standing.seconds
        validated, saved, told = self._fraction(), standing.seconds, -math.inf
        while (fraction := self.hardware.agreed(self._fraction())) < 1:
            if standing.seconds - told >= _SECONDS_BETWEEN_REPORTS:
                told = standing.seconds
                left = standing.seconds * (1 - fraction) / fraction if fraction else None
                message = f"Training on {self.hardware.name}"
                self._tell(message=message, fraction=fraction, seconds_left=left)
            self.stepper.set_rate(fraction)
            last = min(standing.step + stride, plan.steps or math.inf)
            losses = [self.stepper.step(number) for number in range(standing.step, int(last))]
            self.losses.append(torch.stack(losses).nanmean().item())
            standing.step, standing.seconds = int(last), time.monotonic() - began
            save = standing.seconds - saved > _SECONDS_BETWEEN_SAVES
            if save or (fraction - validated >= 1 / _VALIDATIONS and len(self.losses) >= 5):
                validated = fraction
                self._validate()
            if save:
                saved = standing.seconds
                self._save()

    def _fraction(self) -> float:
        if self.plan.steps:
            return self.standing.step / self.plan.steps
        return self.standing.seconds / (60 * (self.plan.minutes or DEFAULT_MINUTES))

    def _score(self) -> tuple[float, torch.Tensor]:
        with torch.no_grad():
            score = self.task.eval().validate()
        self.task.train()
        return score

    def _rescale_best(self) -> None:
        """A resumed training may validate on other data, as on another device. Its last weights
        have been scored on both, which tells what the best loss so far would now be."""
        standing = self.standing
        if not self.out.exists():
            standing.best = math.inf
            return
        saved = read_card(self.out).training[-1] if standing.history else {}
        if saved.get("steps", 0) > standing.step:  # It was cut off between checkpoints.
            standing.best = saved["validation_loss"]
        if standing.history and (before := standing.history[-1].validation) > 0:
            standing.best *= self._score()[0] / before

    def _validate(self) -> None:
        standing = self.standing
        loss, pictures = self._score()
        if self.losses or not standing.history:
            mean = sum(self.losses) / len(self.losses) if self.losses else math.nan
            standing.history.append(Losses(standing.step, mean, loss))
        self.losses = []
        if loss < standing.best:
            standing.best = loss
            self._save_weights()
        shown = pictures.clamp(0, 1).cpu().numpy()
        self.report = replace(self.report, history=tuple(standing.history), pictures=shown)

    def _record(self) -> dict[str, object]:
        """This training's entry on the card. Files go by name: cards are passed around."""
        given = self.plan.model_dump(exclude_defaults=True, exclude={"download", "device"})
        return {
            "plan": {key: v.name if isinstance(v, Path) else v for key, v in given.items()},
            "data": self.task.data_summary,
            "steps": self.standing.step,
            "batch": self.task.batch * self.hardware.processes,
            "seconds": round(self.standing.seconds),
            "device": self.hardware.name,
            "processes": self.hardware.processes,
            "validation_loss": self.standing.best,
        }

    def _save_weights(self) -> None:
        if not self.leads:
            return
        card = replace(self.card, training=[*self.card.training, self._record()])
        with atomic_write(self.out, force=True) as temporary:
            temporary.write_bytes(serialize(self.task.network, card, self.task.bound_patterns()))

    def _save(self) -> None:
        if not self.leads:
            return
        state = (self.plan, self.card, self.standing, self.task, self.stepper.optimizer)
        write_checkpoint(checkpoint_path(self.out), *state)

    def _tell(self, **changes: object) -> None:
        self.report = replace(self.report, **changes)
        if self.listener:
            self.listener(self.report)
