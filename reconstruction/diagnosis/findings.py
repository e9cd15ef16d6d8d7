"""What a diagnosis says."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .repairs import Repair

KINDS = ("lag", "drift", "clipping", "dropout", "flicker", "stuck", "mismatch")


@dataclass(frozen=True, eq=False)
class Finding:
    kind: str
    message: str
    """The evidence, then what to do at the bench."""
    indices: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The readings at fault; empty where all are affected alike."""
    repair: Repair | None = None
    corrected: bool = False
    """Reference readings have already removed it from the run's readings."""


class Suggestion(NamedTuple):
    """A Hadamard order that fits the readings better than the one given."""

    family: str
    message: str


@dataclass(frozen=True, eq=False)
class Diagnosis:
    WHY_NOT_CHECKED = "These patterns, or so few readings, cannot reveal that."

    findings: tuple[Finding, ...] = ()
    not_checked: tuple[str, ...] = ()
    suggestion: Suggestion | None = None

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(finding.kind for finding in self.findings)

    @property
    def repairs(self) -> tuple[Repair, ...]:
        """To be applied together, in this order: later ones count rows after a lag is mended."""
        return tuple(finding.repair for finding in self.findings if finding.repair)
