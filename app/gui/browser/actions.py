"""What the Runs tab does with several runs at once: averaging them, and the trash."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ....acquisition.scanning import next_run_path
from ....analysis.averaging import average
from ....common.progress import Progress
from ....storage import Run
from ....storage.locks import has_writer, writing
from ..trash import move_to_trash
from ..widgets import TaskBar
from ..workspace import Workspace


class RunActions(TaskBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        # Also after a failure or a cancel, which may come half way through.
        self.busy_changed.connect(lambda busy: busy or workspace.forget_missing_run())

    def average(self, paths: Sequence[Path], folder: Path) -> None:
        """Save the average in `folder`, and show it unless a scan is under way."""
        workspace = self._workspace

        def saved(run: Run) -> None:
            assert run.path
            workspace.notify(f"The average of {len(paths):,} runs is saved as {run.path.name}")
            if not workspace.scan:
                workspace.open_run(run.path)

        def work(progress: Progress) -> Run:
            return average(paths, next_run_path("average", folder), progress=progress)

        self.start("Averaging…", work, saved)

    def trash(self, paths: Sequence[Path]) -> None:
        """Several runs only after a question, since one click selects a whole folder."""
        work = partial(_trash_runs, paths)
        start = partial(self.start, "Moving to the trash…", work, lambda _: self._trashed(paths))
        if len(paths) == 1:
            start()
        else:
            answers = {"Move to trash": start, "Cancel": lambda: None}
            self._workspace.ask(f"Move {len(paths):,} runs to the trash?", answers)

    def _trashed(self, paths: Sequence[Path]) -> None:
        what = paths[0].name if len(paths) == 1 else f"{len(paths):,} runs"
        self._workspace.notify(f"Moved {what} to the trash.")


def _trash_runs(paths: Sequence[Path], progress: Progress) -> None:
    if recording := next(filter(has_writer, paths), None):
        raise OSError(f"{recording.name} is being recorded, so nothing was moved; stop its scan.")
    for done, path in enumerate(paths):
        progress(done, len(paths))
        # The lock keeps a scan from resuming the run at this very moment.
        with writing(path):
            move_to_trash(path)
