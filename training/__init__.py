"""Generates scenes, trains and scores networks. Importing this package does not load torch."""

from .outputs import can_resume
from .plan import TrainingPlan
from .presets import PRESETS
from .process import TrainingProcess
from .report import Report
from .session import resume, train

__all__ = [
    "PRESETS",
    "Report",
    "TrainingPlan",
    "TrainingProcess",
    "can_resume",
    "resume",
    "train",
]
