"""Makes the manual's pictures by working the real window: `python -m tools.screenshots`."""
