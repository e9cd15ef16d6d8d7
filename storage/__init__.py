"""Run files, importers and datasets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .recorder import Recorder
    from .run import Run
    from .run_file import load_run, save_run, summarize_run, update_run

__all__ = ["Recorder", "Run", "load_run", "save_run", "summarize_run", "update_run"]


def __getattr__(name: str) -> Any:
    # On demand, so that the light modules here do not load h5py.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = {"Recorder": ".recorder", "Run": ".run"}.get(name, ".run_file")
    return getattr(import_module(home, __name__), name)
