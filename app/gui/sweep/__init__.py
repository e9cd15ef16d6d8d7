"""The dialog that compares methods, patterns, ratios and noise levels."""

from .dialog import SweepDialog

__all__ = ["SweepDialog"]
