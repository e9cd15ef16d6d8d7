"""Finds what went wrong in a scan from its patterns and readings alone."""

from .checks import diagnose, diagnose_series
from .findings import KINDS, Diagnosis, Finding, Suggestion
from .mismatch import Evidence
from .repairs import Repair, apply_repairs
from .series import Series

__all__ = [
    "KINDS",
    "Diagnosis",
    "Evidence",
    "Finding",
    "Repair",
    "Series",
    "Suggestion",
    "apply_repairs",
    "diagnose",
    "diagnose_series",
]
