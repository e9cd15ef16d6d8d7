"""Scan plans, the scan loop, calibration and the self-test."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .control import Progress, Question
    from .plan import ScanPlan
    from .preset import Preset, preset_named, presets
    from .scan import Scan
    from .station import Station
    from .timing import estimate_duration

_HOMES = {
    "Preset": ".preset",
    "Progress": ".control",
    "Question": ".control",
    "Scan": ".scan",
    "ScanPlan": ".plan",
    "Station": ".station",
    "estimate_duration": ".timing",
    "preset_named": ".preset",
    "presets": ".preset",
}
__all__ = [
    "Preset",
    "Progress",
    "Question",
    "Scan",
    "ScanPlan",
    "Station",
    "estimate_duration",
    "preset_named",
    "presets",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `ghostbench scan --help` loads only the plan.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
