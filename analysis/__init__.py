"""All that is done with a run: solve, diagnose, compare, measure, draw and export."""

import lazy_loader

# The names in __init__.pyi load on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
