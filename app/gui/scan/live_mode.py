"""The button that starts Live mode, and then keeps the picture on show."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QPushButton

from ....acquisition.live import LiveScan, keep_pass
from ....acquisition.scanning import next_run_path
from ....analysis.runs import same_scan
from ....storage import Run
from ..widgets import in_background
from ..workspace import Workspace
from .plan_panel import PlanPanel


class LiveButton(QPushButton):
    def __init__(self, workspace: Workspace, plan_panel: PlanPanel) -> None:
        super().__init__()
        self._workspace, self._plan_panel = workspace, plan_panel
        self.pictured: Callable[[], Run | None] = lambda: workspace.run
        """Gives the run of the picture on screen, which a slow method leaves behind the scan."""
        self._was_live = self._saving = False
        self._kept: Run | None = None
        self.clicked.connect(lambda: self.keep() if workspace.is_live else self.start())
        workspace.scan_changed.connect(self._follow_scan)
        self._follow_scan()

    def start(self) -> None:
        workspace, setup = self._workspace, self._workspace.station.setup
        try:
            plan, label = setup.apply(self._plan_panel.form.value()), self._plan_panel.run_label()
        except ValueError as error:
            workspace.report(error)
            return
        workspace.start_scan(
            LiveScan(plan, flat_field=setup.flat_field, label=label, attended=True)
        )

    def keep(self, run: Run | None = None) -> None:
        """Save the pass on show as a run. Live mode goes on."""
        workspace, run = self._workspace, run or self.pictured()
        if run is None or run is self._kept or self._saving:
            return

        def kept(saved: Run) -> None:
            assert saved.path
            self._saving, self._kept = False, run
            workspace.notify(f"Kept as {saved.path.name}")
            workspace.runs_changed.emit()
            if not workspace.scan and workspace.run and not workspace.run.path:
                workspace.show_run(saved)

        def failed(error: BaseException) -> None:
            self._saving = False
            workspace.report(error)

        self._saving = True
        in_background(self, lambda: keep_pass(run, next_run_path(run.label)), kept, failed)

    def _keep_last(self, run: Run) -> None:
        """With any turn or pixel size that it has been given since."""
        shown = self._workspace.run
        self.keep(shown if same_scan(shown, run) else run)

    def _follow_scan(self) -> None:
        workspace, is_live = self._workspace, self._workspace.is_live
        self.setText("Keep" if is_live else "Live")
        self.setToolTip(
            "Save the picture on show as a run (F8)"
            if is_live
            else "Repeat a short scan, for focusing and moving things. Nothing is saved (F8)"
        )
        self.setEnabled(is_live or not workspace.scan)
        if self._was_live and not workspace.scan and (run := workspace.run) and len(run.readings):
            answers = {"Keep it": partial(self._keep_last, run), "Dismiss": lambda: None}
            workspace.ask("The last live picture is not saved.", answers)
        self._was_live = is_live
