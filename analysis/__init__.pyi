from .averaging import average
from .diagnosis import diagnose
from .display import Display
from .exporting.export import export
from .limits import find_limits
from .pictures import Picture, Recipe
from .pixel_size import set_pixel_size
from .profiles import profile
from .reference.attaching import attach_reference, remove_reference
from .run_facts import info
from .run_figure import figure
from .scoring import score
from .solver import Solver
from .solving import edges, solve
from .sweeps.runner import sweep

__all__ = [
    "Display",
    "Picture",
    "Recipe",
    "Solver",
    "attach_reference",
    "average",
    "diagnose",
    "edges",
    "export",
    "figure",
    "find_limits",
    "info",
    "profile",
    "remove_reference",
    "score",
    "set_pixel_size",
    "solve",
    "sweep",
]
