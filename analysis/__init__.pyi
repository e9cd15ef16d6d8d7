from .averaging import average
from .diagnosis import diagnose
from .display import Display
from .exporting.export import export
from .limits import find_limits
from .pictures import Picture, Recipe
from .run_facts import info
from .run_figure import figure
from .solver import Solver
from .solving import edges, solve
from .sweeps.runner import sweep

__all__ = [
    "Display",
    "Picture",
    "Recipe",
    "Solver",
    "average",
    "diagnose",
    "edges",
    "export",
    "figure",
    "find_limits",
    "info",
    "solve",
    "sweep",
]
