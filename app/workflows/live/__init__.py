"""The live view: readings in, pictures out, on threads that never hold up a scan or a window."""

from .requests import Answer, Request
from .signal import Signal, envelope
from .view import LiveView, Pane

__all__ = ["Answer", "LiveView", "Pane", "Request", "Signal", "envelope"]
