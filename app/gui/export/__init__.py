"""Exporting a run, or many runs as a dataset."""

from .dialog import ExportDialog

__all__ = ["ExportDialog"]
