from .diagnosis import diagnose
from .exporting.export import export
from .pictures import Picture, Recipe
from .run_facts import info
from .run_figure import figure
from .solver import Solver
from .solving import edges, solve
from .sweeps.runner import sweep

__all__ = [
    "Picture",
    "Recipe",
    "Solver",
    "diagnose",
    "edges",
    "export",
    "figure",
    "info",
    "solve",
    "sweep",
]
