"""The Quality panel: what the diagnosis finds in the run on show, and its repair."""

from .panel import QualityPanel

__all__ = ["QualityPanel"]
