from .diagnosis import diagnose
from .exporting.export import export
from .run_facts import info
from .run_figure import figure
from .sweeps.runner import sweep

__all__ = ["diagnose", "export", "figure", "info", "sweep"]
