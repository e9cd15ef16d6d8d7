"""Finding earlier runs: a full browser, and a strip of the latest ones."""

from .browser import RunBrowser
from .recent import RecentRuns

__all__ = ["RecentRuns", "RunBrowser"]
