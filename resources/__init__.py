"""Files that ship with the package: weights, test targets, presets and udev rules."""

from pathlib import Path

ROOT = Path(__file__).parent
PRESETS = ROOT / "presets"
TARGETS = ROOT / "targets"
WEIGHTS = ROOT / "weights"
