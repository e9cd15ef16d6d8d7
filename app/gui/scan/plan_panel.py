"""Which bench, which object and which patterns."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from ....acquisition import presets
from ....acquisition.plan import MAX_RATIO
from ....reconstruction.catalog import FAMILIES
from ....storage.home import folder
from ....storage.targets import target_names
from ..widgets import SettingsForm, column, compact_combo
from ..workspace import Workspace

_BROWSE = "Open a file…"
_SIMULATED = "Simulated"


class PlanPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.bench, self.preset, self.object = compact_combo(), compact_combo(), compact_combo()
        self.label = QLineEdit(placeholderText="names the run", maxLength=200)
        self.form = SettingsForm(workspace.plan, suggestions={"patterns": list(FAMILIES)})
        self.bench.setToolTip("The instruments to use. Bench > Edit or create sets up your own.")
        self.object.setToolTip("What the simulated bench looks at. You can drop an image here.")
        for preset in presets().values():
            self.preset.addItem(preset.title, preset)

        rows = {
            "Bench": self.bench,
            "Preset": self.preset,
            "Object": self.object,
            "Label": self.label,
        }
        for position, (title, widget) in enumerate(rows.items()):
            self.form.rows.insertRow(position, title, widget)
        self.setLayout(column(self.form, margin=0))

        self.bench.activated.connect(self._pick_bench)
        self.object.activated.connect(self._pick_object)
        self.preset.activated.connect(lambda: workspace.use_preset(self.preset.currentData()))
        self.form.changed.connect(self._edit_plan)
        workspace.bench_changed.connect(self._show_bench)
        workspace.object_changed.connect(self._show_object)
        workspace.preset_changed.connect(self._show_preset)
        workspace.plan_changed.connect(self._show_plan)
        workspace.scan_changed.connect(lambda: self.setEnabled(workspace.scan is None))
        self._editing, self._ratio = False, workspace.plan.ratio
        self._show_bench()
        self._show_object()
        self._show_preset()

    def run_label(self) -> str:
        is_real = self._workspace.station.config.kind == "real"
        return self.label.text().strip() or (
            "" if is_real else Path(self._workspace.object_name).stem
        )

    def browse_patterns(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Patterns from a file")[0]:
            self.form.enter(patterns=name)

    def _pick_bench(self) -> None:
        name = self._picked(self.bench, "Bench files (*.toml)")
        if name is not None:
            self._workspace.use_bench(Path(name) if name else None)
        self._show_bench()

    def _pick_object(self) -> None:
        files = "Images (*.png *.tif *.tiff *.jpg *.jpeg *.bmp *.npy)"
        if name := self._picked(self.object, files):
            self._workspace.use_object(name)
        self._show_object()

    def _picked(self, box: QComboBox, files: str) -> str | None:
        if box.currentData() is not None:
            return box.currentData()
        return QFileDialog.getOpenFileName(self, filter=files)[0] or None

    def _show_bench(self) -> None:
        current = self._workspace.bench_path
        paths = dict.fromkeys(filter(None, [*sorted(folder("benches").glob("*.toml")), current]))
        names = {"": _SIMULATED} | {str(path): path.stem for path in paths}
        _fill(self.bench, names, str(current or ""))
        self.form.rows.setRowVisible(self.object, self._workspace.station.config.kind != "real")

    def _show_object(self) -> None:
        current = self._workspace.object_name
        names = {f"{name}.png": name for name in target_names()} | {current: Path(current).stem}
        _fill(self.object, names, current)

    def _show_preset(self) -> None:
        self.preset.setCurrentText(self._workspace.preset.title)
        self.preset.setToolTip(f"<p>{self._workspace.preset.description}</p>")

    def _show_plan(self) -> None:
        if not self._editing:
            self.form.set_value(self._workspace.plan)
        plan = self._workspace.plan
        self._ratio = plan.ratio
        if plan.count and plan.patterns in FAMILIES:
            self._ratio = min(plan.count / (plan.size[0] * plan.size[1]), MAX_RATIO)
            self.form.follow("ratio", self._ratio)

    def _edit_plan(self) -> None:
        try:
            plan = self.form.value()
        except ValueError:
            return
        if plan.count and plan.ratio != self._ratio:
            # A count overrides the ratio, so clear it when the user edits the ratio.
            self.form.enter(count=None)
            return
        self._editing = True
        self._workspace.set_plan(plan)
        self._editing = False


def _fill(box: QComboBox, titles: dict[str, str], current: str) -> None:
    box.clear()
    for value, title in titles.items():
        box.addItem(title, value)
    box.addItem(_BROWSE, None)
    box.setCurrentIndex(box.findData(current))
