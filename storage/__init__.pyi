from .recorder import Recorder
from .run import Run
from .run_file import load_run, save_run, summarize_run, update_run

__all__ = ["Recorder", "Run", "load_run", "save_run", "summarize_run", "update_run"]
