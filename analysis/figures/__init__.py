"""Labelled figures for a paper, as PNG, SVG or PDF. matplotlib loads with the first one drawn."""

from .curves import save_curves
from .grid import save_grid
from .page import FIGURE_SUFFIXES, check_figure_path
from .panels import Panel

__all__ = [
    "FIGURE_SUFFIXES",
    "Panel",
    "check_figure_path",
    "save_curves",
    "save_grid",
]
