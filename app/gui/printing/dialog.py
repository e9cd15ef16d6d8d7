"""Choose a target and its size, and save it as a PDF."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QHBoxLayout, QVBoxLayout, QWidget

from ....acquisition.printing.pdf import save_print
from ....acquisition.printing.plan import SHEETS, PrintPlan
from ....storage.files import safe_name
from ....storage.home import home
from ....storage.targets import target_names
from ..widgets import (
    SettingsForm,
    TaskBar,
    ask_where_to_save,
    button,
    plain_label,
    resize_within_screen,
    reveal,
)
from ..workspace import Workspace

_HINT = (
    "Bright parts get no ink, so one print serves as a transparency or, on paper, in reflection. "
    "With no width or height, the target fills the bench's field."
)


class PrintDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Print a target")
        self._workspace = workspace
        self._saved = Path()
        self.form = SettingsForm(PrintPlan, suggestions={"target": [*target_names(), *SHEETS]})
        self.task = TaskBar()
        self.image_button = button("Choose an image…", self._choose_image)
        self.save_button = button("Save PDF…", self._save)
        self.open_button = button("Open PDF", lambda: reveal(self._saved))
        self.open_button.setEnabled(False)

        buttons = QHBoxLayout()
        buttons.addWidget(self.image_button)
        buttons.addStretch()
        for widget in (self.save_button, self.open_button, button("Close", self.close)):
            buttons.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label(_HINT, "muted"))
        layout.addWidget(self.form, 1)
        layout.addWidget(self.task)
        layout.addLayout(buttons)
        resize_within_screen(self, 480, 380)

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
        try:
            plan = self.form.value()
            suggested = home() / f"{safe_name(Path(plan.target).stem)}.pdf"
            target = ask_where_to_save(self, "Save as", suggested, {"PDF": ".pdf"})
        except (ValueError, OSError) as error:
            self.task.report(error)
            return
        if target:
            station = self._workspace.station
            self.task.start(
                "Saving…",
                lambda _: save_print(plan, target.path, station, target.force),
                lambda summary: self._done(target.path, summary),
            )

    def _done(self, path: Path, summary: str) -> None:
        self._saved = path
        self.open_button.setEnabled(True)
        self.task.say(f"Saved {path.name}: {summary}")
