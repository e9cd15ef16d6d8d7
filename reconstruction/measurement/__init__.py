"""Patterns and readings as one linear system, in the form that every solver works on."""

from .operator import Operator, Progress
from .preparation import operator_for
from .readings import checked_readings
from .system import Precision, System

__all__ = ["Operator", "Precision", "Progress", "System", "checked_readings", "operator_for"]
