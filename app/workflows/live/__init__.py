"""The live view: readings in, pictures out, on threads that never hold up a scan or a window."""

from .network_process import ProcessSolver
from .signal import Signal, envelope
from .view import LiveView, Picture, Request

__all__ = ["LiveView", "Picture", "ProcessSolver", "Request", "Signal", "envelope"]
