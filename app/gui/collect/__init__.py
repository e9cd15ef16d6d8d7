"""Collecting a training set: setting a campaign up, and working through it."""

from .dialog import CollectDialog

__all__ = ["CollectDialog"]
