"""How well readings fit the patterns that they are said to belong to."""

from ..run import Run


def fit_of(run: Run) -> float:
    return 0.0
