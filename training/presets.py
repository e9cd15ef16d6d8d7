"""Named training plans: each paper's recipe, a quick start, and recipes for a GPU."""

from typing import NamedTuple

from .plan import TrainingPlan


class Preset(NamedTuple):
    description: str
    plan: TrainingPlan


PRESETS = {
    "quick-decoder": Preset(
        "A usable digit decoder for a new pattern set, in under two minutes on a CPU",
        TrainingPlan(network="decoder", data="mnist"),
    ),
    "hed-paper": Preset(
        "The edge paper's recipe: full HED at 224 x 224, 3,000 digits, 300 epochs of batches of 10",
        TrainingPlan(
            network="hed",
            data="mnist",
            patterns="white",
            ratio=0.125,
            published=True,
            realistic=False,
            noise=0,
            objects=3000,
            batch=10,
            steps=90_000,
            weight_decay=2e-4,
        ),
    ),
    "dnn-paper": Preset(
        "The 0.8 % paper's recipe: whole dense layer, 10,000 digits, 100 epochs of batches of 32",
        TrainingPlan(
            network="dnn",
            data="mnist",
            patterns="pink",
            count=42,
            published=True,
            realistic=False,
            noise=0,
            objects=10_000,
            batch=32,
            steps=31_200,
            learning_rate=1e-3,
            weight_decay=1e-4,
        ),
    ),
    "hed": Preset(
        "A wider hed than the shipped one, on far more scenes; meant for a GPU",
        TrainingPlan(network="hed", objects=80_000, batch=128, minutes=2.5),
    ),
    "dnn": Preset(
        "The shipped dnn for 42 pink patterns; meant for a GPU",
        TrainingPlan(network="dnn", data="mnist", batch=512, minutes=1),
    ),
    "decoder": Preset(
        "The shipped decoder for 42 pink patterns; meant for a GPU",
        TrainingPlan(network="decoder", data="mnist", batch=1024, minutes=2),
    ),
    "decoder-learned": Preset(
        "The shipped decoder with its 21 learned patterns; meant for a GPU",
        TrainingPlan(data="mnist", patterns="learned", count=21, batch=1024, minutes=2),
    ),
    "unrolled": Preset(
        "An unrolled network from nothing, for 100 minutes; best on a GPU",
        TrainingPlan(network="unrolled", objects=40_000, minutes=100, weight_decay=0.05),
    ),
}
