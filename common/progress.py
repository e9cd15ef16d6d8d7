"""How long work tells its caller how far it has got."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Called as `progress(done, total)`. The caller cancels the work by raising from it."""
