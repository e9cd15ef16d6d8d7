from .campaigns.collecting import collect
from .control import Progress, Question
from .kept_setup import load_setup
from .plan import ScanPlan
from .preset import Preset, preset_named, presets, save_preset
from .printing.pdf import print_target
from .retakes import spoiled_patterns
from .scan import Scan
from .station import Station
from .timing import estimate_duration

__all__ = [
    "Preset",
    "Progress",
    "Question",
    "Scan",
    "ScanPlan",
    "Station",
    "collect",
    "estimate_duration",
    "load_setup",
    "preset_named",
    "presets",
    "print_target",
    "save_preset",
    "spoiled_patterns",
]
