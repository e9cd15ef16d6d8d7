"""Labelled figures for a paper, as PNG, SVG or PDF. matplotlib loads with the first one drawn."""

from .curves import save_curves
from .page import FIGURE_SUFFIXES, check_figure_path
from .pictures import Panel, save_figure, save_grid

__all__ = [
    "FIGURE_SUFFIXES",
    "Panel",
    "check_figure_path",
    "save_curves",
    "save_figure",
    "save_grid",
]
