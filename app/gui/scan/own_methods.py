"""The files of the user's own methods: adding them, remembering them, and noticing edits."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog

from ....analysis.pictures import Recipe
from ....reconstruction.own_methods.loading import methods_in_file
from ..preferences import Preferences
from ..workspace import Workspace
from .methods import RecipeBox

_LOOK_MILLISECONDS = 300


class OwnMethods(QObject):
    """Lists them in both drop-downs. Their code runs only once chosen, in a solver's process."""

    edited = Signal()

    def __init__(self, workspace: Workspace, images: RecipeBox, networks: RecipeBox) -> None:
        super().__init__(images)
        self.edits = 0
        self._workspace, self._images, self._networks = workspace, images, networks
        self._preferences = Preferences()
        self._saved_at: dict[Path, int] = {}
        # A file watcher would lose a file that an editor replaces as it saves.
        self._timer = QTimer(self, interval=_LOOK_MILLISECONDS)
        self._timer.timeout.connect(self._look_for_edits)
        for box in (images, networks):
            box.add_chosen.connect(lambda box=box: self.browse(box))
        for path in self._preferences.recent("methods"):
            if path.is_file():
                self._list(path, quietly=True)

    def browse(self, box: RecipeBox | None = None) -> None:
        name, _ = QFileDialog.getOpenFileName(self._images, "Add a method", "", "Python (*.py)")
        if name:
            self.add(Path(name), box)

    def add(self, path: Path, box: RecipeBox | None = None) -> None:
        """List the file's methods, and show the first in `box` or wherever it fits."""
        if recipes := self._list(path.absolute()):
            self._preferences.remember("methods", path)
            fitting = self._images if recipes[0].shows == "image" else self._networks
            (box if box is self._networks and box else fitting).choose(recipes[0])

    def _list(self, path: Path, quietly: bool = False) -> list[Recipe]:
        self._timer.start()
        self._saved_at[path] = _saved_at(path)
        try:
            recipes = [Recipe(name, shows) for name, shows in methods_in_file(path).items()]
        except (ValueError, OSError) as error:
            if not quietly:
                self._workspace.report(error)
            return []
        for recipe in recipes:
            self._networks.add(recipe)
            if recipe.shows == "image":
                self._images.add(recipe)
        return recipes

    def _look_for_edits(self) -> None:
        for path, known in self._saved_at.items():
            if _saved_at(path) != known:
                self._list(path, quietly=True)  # The pane of a broken method says what is wrong.
                self.edits += 1
                self.edited.emit()


def _saved_at(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
