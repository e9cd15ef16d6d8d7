"""Other programs' readings and patterns, turned into runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .importer import Importer, import_run
    from .options import ImportOptions
    from .pattern_files import read_patterns

__all__ = ["ImportOptions", "Importer", "import_run", "read_patterns"]


def __getattr__(name: str) -> Any:
    # On demand, so that --help can read the options without loading numpy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = {"ImportOptions": ".options", "read_patterns": ".pattern_files"}.get(name, ".importer")
    return getattr(import_module(home, __name__), name)
