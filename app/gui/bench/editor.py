"""Edits the bench in use, and keeps it as a bench file."""

from itertools import count
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QLineEdit, QTabWidget, QWidget

from ....acquisition.bench_files import save_edited_bench
from ....acquisition.selftest import zero_detector
from ....drivers.bench import BenchConfig, BenchOptions
from ....drivers.registry import BUILT_IN
from ....drivers.simulation import SimulationSettings
from ....storage.files import safe_name
from ....storage.home import folder
from ..dialogs import TaskDialog
from ..widgets import SettingsForm, button, column, row, scrolling
from ..workspace import Workspace
from .instrument_page import InstrumentPage
from .selftest import SelfTestDialog


class BenchEditor(TaskDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("Bench", workspace, parent, (560, 500))
        self._self_test: SelfTestDialog | None = None
        self.name = QLineEdit()
        self.name.setToolTip("Under a new name, the bench is saved as a copy")
        self.pages = {role: InstrumentPage(role) for role in BUILT_IN}
        self.options = SettingsForm(BenchOptions)
        self.simulation = SettingsForm(SimulationSettings)
        self.zero_button = button(
            "Zero", self.zero, "Save, switch the light off, and take what the head sees as zero"
        )
        self.save_button = button("Save and use", self.save)
        self.pages["detector"].top_row.addWidget(self.zero_button)
        self.pages["detector"].changed.connect(self._offer_zero)

        self.tabs = QTabWidget()
        for role, page in self.pages.items():
            self.tabs.addTab(scrolling(page), role.capitalize())
        for title, form in (("General", self.options), ("Simulation", self.simulation)):
            form.setContentsMargins(9, 9, 9, 9)
            self.tabs.addTab(scrolling(form), title)
        heading = QFormLayout()
        heading.addRow("Name", self.name)
        # Whether the hardware is driven at all should be visible from every tab.
        emulated = self.options.editors["emulated"].widget
        emulated.setProperty("text", "Rehearse with the real drivers and no hardware")
        title = self.options.rows.takeRow(emulated).labelItem.widget()
        assert title
        heading.addRow(title, emulated)
        test = button("Save and test…", self.test)
        buttons = row(test, None, self.save_button, self.close_button)
        self.setLayout(column(heading, self.tabs, self.task, buttons, grows=self.tabs))
        workspace.bench_changed.connect(self._load)
        self._load()

    def value(self) -> BenchConfig:
        """Raises ValueError, and switches to the tab that holds the mistake."""
        forms = {**self.pages, "options": self.options, "simulation": self.simulation}
        values = {}
        for index, (key, form) in enumerate(forms.items()):
            try:
                values[key] = form.value()
            except ValueError:
                self.tabs.setCurrentIndex(index)
                raise
        return BenchConfig(**dict(values.pop("options")), **values)

    def save(self) -> bool:
        """Write the file and switch to it. A bench that is unchanged stays connected."""
        workspace, backup = self._workspace, None
        try:
            config, path = self.value(), self._path()
            in_use = path == workspace.bench_path and path.exists()
            if not in_use or config.to_stored() != workspace.station.config.to_stored():
                if workspace.scan:
                    raise ValueError("Stop the scan before changing the bench.")
                backup = save_edited_bench(config, path)
                workspace.use_bench(path)
        except (ValueError, OSError) as error:
            self.task.report(error)
            return False
        kept = f"; your own text is kept in {backup.name}" if backup else ""
        self.task.say(f"Saved as {path}{kept}")
        return True

    def show_options(self) -> None:
        self.tabs.setCurrentIndex(len(self.pages))

    def test(self) -> None:
        if self.save():
            self._self_test = self._self_test or SelfTestDialog(self._workspace, self)
            self._self_test.show()
            self._self_test.start()

    def zero(self) -> None:
        if self._workspace.scan:
            self.task.report(ValueError("Stop the scan before zeroing the meter."))
        elif not self.task.busy and self.save():
            job = self._workspace.station.submit(zero_detector)
            self.task.start(
                "Zeroing…", lambda _: job.result(), lambda _: self.task.say("The meter is zeroed.")
            )

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._load()
        super().showEvent(event)

    def _load(self) -> None:
        config, path = self._workspace.station.config, self._workspace.bench_path
        self.name.setText(path.stem if path else _free_name())
        for role, page in self.pages.items():
            page.set_value(getattr(config, role))
        self.options.set_value(
            BenchOptions(**config.model_dump(include=set(BenchOptions.model_fields)))
        )
        self.simulation.set_value(config.simulation)
        self.task.say("")

    def _path(self) -> Path:
        current = self._workspace.bench_path
        if current and self.name.text() == current.stem:
            return current
        name = safe_name(self.name.text().removesuffix(".toml"))
        if not name:
            raise ValueError("The bench needs a name.")
        path = folder("benches") / f"{name}.toml"
        if path.exists() and path != current:
            raise ValueError(f"There is already a bench called {name}; choose another name.")
        return path

    def _offer_zero(self) -> None:
        self.zero_button.setVisible(hasattr(self.pages["detector"].driver_class, "zero"))


def _free_name() -> str:
    names = (f"bench_{number}" for number in count(1))
    return next(name for name in names if not (folder("benches") / f"{name}.toml").exists())
