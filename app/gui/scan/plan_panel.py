"""Which bench, which object and which patterns."""

import html
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from ....acquisition import ScanPlan, preset_named, presets
from ....acquisition.plan import MAX_RATIO
from ....acquisition.preset import own_preset_files
from ....reconstruction.catalog import FAMILIES, PAPER_FAMILIES, SHIFTS, WHOLE_SET_FAMILIES
from ....storage import Run
from ....storage.files import safe_name
from ....storage.home import folder
from ....storage.targets import is_paper_target, target_names, target_title
from ..widgets import PAPERS, Heading, SettingsForm, add_heading, column, compact_combo, papers_last
from ..workspace import Workspace

_BROWSE = "Open a file…"
_SAVE = "Save as a preset…"
_SIMULATED = "Simulated"

Entry = tuple[str, str] | Heading
"""A choice's value and title."""


class PlanPanel(QWidget):
    save_chosen = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.bench, self.preset, self.object = compact_combo(), compact_combo(), compact_combo()
        self.label = QLineEdit(placeholderText="names the run", maxLength=200)
        families = (name for name in FAMILIES if name not in WHOLE_SET_FAMILIES)
        choices = {
            "patterns": papers_last(families, lambda name: name in PAPER_FAMILIES),
            "shifts": [PAPERS, *SHIFTS],
        }
        self.form = SettingsForm(workspace.plan, suggestions=choices)
        # Its placeholder names a changed preset, which must not look as if it were disabled.
        self.preset.setStyleSheet("QComboBox:enabled { placeholder-text-color: palette(text); }")
        self.bench.setToolTip("The instruments to use. Bench > Edit or create sets up your own.")
        self.object.setToolTip("What the simulated bench looks at. You can drop an image here.")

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
        self.preset.activated.connect(self._pick_preset)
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
        """What was typed or else, unless the bench is real, the object's name."""
        if self.label.text().strip() or self._workspace.station.config.kind == "real":
            return self.label.text().strip()
        name = self._workspace.object_name.removesuffix(".png")
        return _label_of(name) if name in target_names() else Path(self._workspace.object_name).stem

    def take_subject_of(self, run: Run) -> None:
        """Take a run's label and, on a bench that is not real, its channels and built-in target."""
        workspace = self._workspace
        if workspace.station.config.kind == "simulated" and run.source == "simulated":
            workspace.use_channels(len(run.channels))
        targets = {label: name for name in target_names() for label in (name, _label_of(name))}
        is_target = workspace.station.config.kind != "real" and run.label in targets
        if is_target:
            workspace.use_object(f"{targets[run.label]}.png")
        self.label.setText("" if is_target else run.label)

    def browse_patterns(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Patterns from a file")[0]:
            self.form.enter(patterns=name)

    def _pick_bench(self) -> None:
        name = self._picked(self.bench, "Bench files (*.toml)")
        if name is not None:
            self._workspace.use_bench(Path(name) if name else None)
        self._show_bench()

    def _pick_preset(self) -> None:
        name = self.preset.currentData()
        self._show_preset()
        if name is None:
            self.save_chosen.emit()
            return
        try:
            self._workspace.use_preset(preset_named(name))
        except (ValueError, OSError) as error:
            self._workspace.report(error)

    def _pick_object(self) -> None:
        files = "Images (*.png *.tif *.tiff *.jpg *.jpeg *.bmp *.npy)"
        workspace, is_listed = self._workspace, self.object.currentData() is not None
        if name := self._picked(self.object, files):
            (workspace.use_object if is_listed else workspace.open_object)(name)
        self._show_object()

    def _picked(self, box: QComboBox, files: str) -> str | None:
        if box.currentData() is not None:
            return box.currentData()
        return QFileDialog.getOpenFileName(self, filter=files)[0] or None

    def _show_bench(self) -> None:
        current = self._workspace.bench_path
        paths = dict.fromkeys(filter(None, [*sorted(folder("benches").glob("*.toml")), current]))
        benches = [("", _SIMULATED), *((str(path), path.stem) for path in paths)]
        _fill(self.bench, benches, str(current or ""), _BROWSE)
        self.form.rows.setRowVisible(self.object, self._workspace.station.config.kind != "real")

    def _show_object(self) -> None:
        current = self._workspace.object_name
        titles = {f"{name}.png": target_title(name) for name in target_names()}
        current = f"{current}.png" if f"{current}.png" in titles else current
        titles.setdefault(current, Path(current).stem)
        objects = papers_last(titles.items(), lambda entry: is_paper_target(entry[0]))
        _fill(self.object, objects, current, _BROWSE)

    def _show_preset(self) -> None:
        preset, known = self._workspace.preset, presets()
        # A file that does not open is listed too, so that choosing it says what is wrong.
        titles = {n: known[n].title if n in known else n for n in (*known, *own_preset_files())}
        entries = papers_last(titles.items(), lambda e: e[0] in known and known[e[0]].papers_only)
        name = next((name for name, title in titles.items() if title == preset.title), "")
        is_changed = _in_effect(self._workspace.plan) != _in_effect(preset.plan)
        self.preset.setPlaceholderText(f"{preset.title}{' (changed)' * is_changed}")
        _fill(self.preset, entries, "" if is_changed else name, _SAVE)
        self.preset.setToolTip(f"<p>{html.escape(preset.description or preset.title)}</p>")

    def _show_plan(self) -> None:
        if not self._editing:
            self.form.set_value(self._workspace.plan)
        plan = self._workspace.plan
        self._ratio = plan.ratio
        if plan.count and plan.patterns in FAMILIES:
            self._ratio = min(plan.count / (plan.size[0] * plan.size[1]), MAX_RATIO)
            self.form.follow("ratio", self._ratio)
        self._show_preset()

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


def _label_of(target: str) -> str:
    return safe_name(target_title(target).lower())


def _in_effect(plan: ScanPlan) -> dict[str, Any]:
    """A count and a ratio that come to the same number of readings are the same scan."""
    count = plan.reading_count if plan.patterns in FAMILIES else plan.count
    return plan.model_dump(exclude={"ratio"}) | {"count": count}


def _fill(box: QComboBox, entries: Iterable[Entry], current: str, last: str) -> None:
    box.clear()
    for entry in entries:
        if isinstance(entry, Heading):
            add_heading(box, entry)
        else:
            box.addItem(entry[1], entry[0])
    box.insertSeparator(box.count())
    box.addItem(last, None)
    box.setCurrentIndex(box.findData(current))
