"""From a plan to a network, its card and the task that trains it."""

from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ..common.progress import Progress
from ..models.cards import BOUND_NETWORKS, Card, read_card, read_patterns
from ..models.weights import build_network, channels_last, load_network
from ..reconstruction.networks.finding import find_network
from ..reconstruction.patterns import PatternSet, as_pattern_set
from .hardware import Hardware
from .measured import Measured, load_measured
from .pattern_choice import fixed_patterns
from .plan import TrainingPlan
from .tasks import Materials, Task

MOST_BOUND_READINGS = 4096
_TASKS = {
    "hed": ("edges", "EdgeTask"),
    "unrolled": ("unrolled", "UnrolledTask"),
    "dnn": ("bound", "BoundTask"),
    "decoder": ("bound", "BoundTask"),
}
_DESCRIPTIONS = {
    "hed": "Holistically-nested edge detection on a reconstructed image",
    "unrolled": "Image and edges from any pattern set, by data steps and a learned prior",
    "dnn": "Image from the correlation image, by four convolutions and a dense layer",
    "decoder": "Image straight from the readings",
}
_EXPECTS = {
    "scenes": "Any object.",
    "mnist": "One bright digit on black, centred, about 70 % of the field high.",
}


class Resumed(NamedTuple):
    card: Card
    weights: Path


def prepare(
    plan: TrainingPlan, hardware: Hardware, resumed: Resumed | None, progress: Progress
) -> tuple[Task, Card]:
    device = hardware.device
    measured = load_measured(plan, progress) if plan.measured else None
    patterns = _patterns(plan, measured, resumed)
    bound = patterns if plan.network in BOUND_NETWORKS else None
    if bound and not (2 <= len(bound) <= MOST_BOUND_READINGS and min(bound.image_shape) >= 4):
        raise ValueError(
            f"{plan.network} takes 2 to {MOST_BOUND_READINGS:,} patterns of 4 x 4 or more, not "
            f"{bound}; train unrolled instead."
        )
    torch.manual_seed(0)
    if plan.tuning and not resumed:
        start = find_network(plan.network, bound, plan.start_from, whole=True)
        card, network = read_card(start), load_network(start)
    else:
        card = resumed.card if resumed else _new_card(plan, bound, small=device.type == "cpu")
        network = build_network(card)
    torch.manual_seed(0)  # Again, since only building a network draws numbers.
    seed = len(card.training) + 1
    materials = Materials(plan, device, patterns, measured, seed, hardware.rank, progress)
    module, name = _TASKS[plan.network]
    task = getattr(import_module(f".tasks.{module}", __package__), name)
    return task(channels_last(network.to(device)), materials).train(), card


def _patterns(
    plan: TrainingPlan, measured: Measured | None, resumed: Resumed | None
) -> PatternSet | None:
    """A network that is bound to a set keeps it, whatever became of the file that it came from."""
    if not (resumed and resumed.card.pattern_shape and resumed.weights.exists()):
        return measured.patterns if measured else fixed_patterns(plan)
    kept = read_patterns(resumed.weights)
    if measured and not np.array_equal(kept, np.asarray(measured.patterns, np.float32)):
        raise ValueError(f"{plan.source} now has other patterns; start the training afresh.")
    return as_pattern_set(kept)


def _new_card(plan: TrainingPlan, bound: PatternSet | None, small: bool) -> Card:
    return Card(
        network=plan.network,
        architecture=_architecture(plan, bound, small),
        description=_DESCRIPTIONS[plan.network],
        expects=_EXPECTS.get(plan.data, "Objects like those it was trained on."),
        pattern_family="learned" if plan.learns_patterns else bound.family if bound else "",
        pattern_shape=list(bound.shape) if bound else [],
    )


def _architecture(plan: TrainingPlan, bound: PatternSet | None, small: bool) -> dict[str, Any]:
    """A `small` network learns more in the time that a CPU has."""
    if bound:
        sizes = {"count": len(bound), "shape": list(bound.image_shape)}
        if plan.network == "dnn":
            return sizes | {"rank": 0 if plan.published else 80}
        grid = [min(side, 28 if plan.data == "mnist" else 48) for side in bound.image_shape]
        return sizes | {"grid": grid, "width": 512, "depth": 4}
    if plan.network == "unrolled":
        return {"rounds": 5, "widths": [24, 48, 80], "shared": small, "uncertain": True}
    if plan.published:
        return {"widths": [64, 128, 256, 512, 512], "sharp": False, "enlarge": 224}
    return {"widths": [16, 32, 48, 48, 48] if small else [32, 64, 128, 128, 128], "local": True}
