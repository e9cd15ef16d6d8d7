"""The dialog that imports other programs' files."""

from .dialog import ImportDialog

__all__ = ["ImportDialog"]
