"""The live view: readings in, pictures out, on threads that never hold up a scan or a window."""

from .signal import Signal, envelope
from .view import Answer, LiveView, Pane, Request

__all__ = ["Answer", "LiveView", "Pane", "Request", "Signal", "envelope"]
