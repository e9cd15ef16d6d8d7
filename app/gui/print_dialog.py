"""Choose a target and its size, and save it as a PDF."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ...acquisition import print_target
from ...acquisition.printing.plan import SHEETS, PrintPlan
from ...analysis.saved import Saved
from ...storage.files import safe_name
from ...storage.home import home
from ...storage.targets import is_paper_target, target_names
from .dialogs import TaskDialog
from .widgets import (
    SettingsForm,
    ask_where_to_save,
    button,
    column,
    papers_last,
    plain_label,
    reveal,
    row,
)
from .workspace import Workspace

_HINT = (
    "Bright parts get no ink, so one print serves as a transparency or, on paper, in reflection. "
    "With no width or height, the target fills the bench's field."
)


class PrintDialog(TaskDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("Print a target", workspace, parent, (480, 380))
        self._saved = Path()
        targets = papers_last([*target_names(), *SHEETS], is_paper_target)
        self.form = SettingsForm(PrintPlan, suggestions={"target": targets})
        choose = button("Choose an image…", self._choose_image)
        self.save_button = button("Save PDF…", self._save)
        self.open_button = button("Open PDF", lambda: reveal(self._saved))
        self.open_button.setEnabled(False)

        buttons = row(choose, None, self.save_button, self.open_button, self.close_button)
        hint = plain_label(_HINT, "muted")
        self.setLayout(column(hint, self.form, self.task, buttons, grows=self.form))

        self.task.busy_changed.connect(self.save_button.setDisabled)
        workspace.preset_changed.connect(self._follow_preset)
        self._follow_preset()

    def _follow_preset(self) -> None:
        self.form.enter(target=Path(self._workspace.preset.target).stem)

    def _choose_image(self) -> None:
        files = "Images (*.png *.jpg *.jpeg *.tif *.tiff *.bmp *.npy);;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Choose an image", "", files)[0]:
            self.form.enter(target=name)

    def _save(self) -> None:
        with self.reporting_mistakes():
            plan, station = self.form.value(), self._workspace.station
            suggested = home() / f"{safe_name(Path(plan.target).stem)}.pdf"
            if out := ask_where_to_save(self, "Save as", suggested, {"PDF": ".pdf"}):
                work = partial(print_target, out=out.path, bench=station, force=out.force)
                self.task.start("Saving…", lambda _: work(**dict(plan)), self._done)

    def _done(self, saved: Saved) -> None:
        self._saved = saved.paths[0]
        self.open_button.setEnabled(True)
        self.task.say(f"Saved {self._saved.name}: {saved}")
