"""The dialog that saves targets for printing."""

from .dialog import PrintDialog

__all__ = ["PrintDialog"]
