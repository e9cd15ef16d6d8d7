"""A field for the pixel size of the run on show, which is kept in its file."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from ....analysis.pixel_size import set_pixel_size
from ....analysis.runs import same_scan
from ....common.units import parse_quantity
from ....storage import Run
from ..widgets import in_background, plain_label, row
from ..workspace import Workspace


class PixelSizeEditor(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._run: Run | None = None
        self.field = QLineEdit(placeholderText="not known")
        self.field.setToolTip("The width of one pixel at the object, such as 0.04 or 40 µm")
        self.setLayout(row(plain_label("Pixel size (mm)", wrap=False), self.field, margin=0))
        self.field.editingFinished.connect(self._keep)
        workspace.run_changed.connect(self._follow)
        workspace.scan_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        run, earlier = self._workspace.run, self._run
        self._run = run
        if not (same_scan(run, earlier) and self.field.isModified()):
            self.field.setText(f"{run.pixel_size:g}" if run and run.pixel_size else "")
        self.setEnabled(run is not None and self._workspace.scan is None)

    def _keep(self) -> None:
        run, text = self._run, self.field.text().strip()
        if run is None or not self.field.isModified():
            return
        self.field.setModified(False)

        def store() -> Run:
            return set_pixel_size(run, parse_quantity(text, "mm") if text else None)

        in_background(self, store, self._show, self._fail)

    def _show(self, changed: Run) -> None:
        workspace = self._workspace
        if workspace.run and same_scan(workspace.run, changed):
            workspace.show_run(replace(workspace.run, pixel_size=changed.pixel_size))
        workspace.runs_changed.emit()

    def _fail(self, error: BaseException) -> None:
        self._workspace.report(error)
        self._follow()
