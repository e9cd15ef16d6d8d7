"""Dialogs that set up a bench and test it."""

from .editor import BenchEditor
from .selftest import SelfTestDialog

__all__ = ["BenchEditor", "SelfTestDialog"]
