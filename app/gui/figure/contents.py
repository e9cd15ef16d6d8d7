"""The runs and the methods of a figure."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from ....analysis.pictures import Recipe
from ....reconstruction.own_methods.loading import methods_in_file
from ....reconstruction.registry import method_names
from ....storage import Run, load_run
from ..scan.methods import RecipeBox
from ..widgets import button, column, in_background, plain_label, row
from ..workspace import Workspace


class _Lines(QWidget):
    """A heading with an Add button, above lines that can each be taken out."""

    changed = Signal()
    failed = Signal(object)

    def __init__(self, title: str) -> None:
        super().__init__()
        self.add_button = button("Add", self._ask)
        self.remove_buttons: list[QToolButton] = []
        heading = row(plain_label(title, "heading", wrap=False), None, self.add_button)
        self._column = column(heading, margin=0)
        self._column.setSpacing(2)
        self.setLayout(self._column)

    def _ask(self) -> None:
        raise NotImplementedError

    def _forget(self, index: int) -> None:
        raise NotImplementedError

    def _add_line(self, *widgets: QWidget) -> None:
        line, remove = QWidget(), QToolButton(autoRaise=True)
        remove.setText("×")
        remove.setToolTip("Take this out of the figure")
        line.setLayout(row(*widgets, remove, grows=widgets[0], margin=0))
        self._column.addWidget(line)
        self.remove_buttons.append(remove)

        def take_out() -> None:
            self._forget(self.remove_buttons.index(remove))
            self.remove_buttons.remove(remove)
            line.hide()
            line.deleteLater()
            self.changed.emit()

        remove.clicked.connect(take_out)
        self.changed.emit()


class RunLines(_Lines):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Runs")
        self._workspace = workspace
        self._runs: list[Run | None] = []
        """None stands for the run on show."""
        self._add([None])

    @property
    def runs(self) -> list[Run]:
        return [run for listed in self._runs if (run := listed or self._workspace.shown_run)]

    def _ask(self) -> None:
        start = str(self._workspace.runs_folder)
        names = QFileDialog.getOpenFileNames(self, "Add runs", start, "Runs (*.h5)")[0]
        in_background(self, lambda: list(map(load_run, names)), self._add, self.failed.emit)

    def _add(self, runs: Sequence[Run | None]) -> None:
        for run in runs:
            self._runs.append(run)
            name = plain_label(run.path.name if run and run.path else "The run on show", wrap=False)
            name.setMinimumWidth(1)
            self._add_line(name)

    def _forget(self, index: int) -> None:
        del self._runs[index]

    def show_current(self) -> None:
        if not self._runs:
            self._add([None])


class MethodLines(_Lines):
    def __init__(self) -> None:
        super().__init__("Methods")
        self.boxes: list[RecipeBox] = []
        self._offered = [
            Recipe(n, shows) for shows in ("image", "edges") for n in method_names(shows)
        ]

    @property
    def recipes(self) -> list[Recipe]:
        return [recipe for box in self.boxes if (recipe := box.recipe)]

    def set_recipes(self, recipes: Sequence[Recipe]) -> None:
        for remove in list(self.remove_buttons):
            remove.click()
        for recipe in recipes:
            self._add(recipe)

    def _ask(self) -> None:
        self._add(next((one for one in self._offered if one not in self.recipes), Recipe()))

    def _add(self, recipe: Recipe) -> None:
        self.boxes.append(box := RecipeBox(self._offered))
        box.choose(recipe)
        box.changed.connect(self.changed)
        box.add_chosen.connect(lambda: self._browse(box))
        self._add_line(box, box.settings_button)

    def _browse(self, box: RecipeBox) -> None:
        if name := QFileDialog.getOpenFileName(self, "Add a method", "", "Python (*.py)")[0]:
            try:
                for method, shows in reversed(methods_in_file(Path(name)).items()):
                    box.choose(Recipe(method, shows))
            except (ValueError, OSError) as error:
                self.failed.emit(error)

    def _forget(self, index: int) -> None:
        del self.boxes[index]
