"""The drop-downs that choose a method, each with a button for that method's settings."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget, QWidgetAction

from ....analysis.pictures import Recipe
from ....common.errors import explain
from ....common.settings import Settings
from ....models.cards import NETWORKS, find_weights, read_card
from ....reconstruction.registry import built_in_methods, method_names
from ....storage.home import folder
from ...workflows.method_settings import settings_of
from ..method_choices import is_for_papers
from ..widgets import Heading, SettingsForm, add_heading, in_background, papers_last, plain_label

_ADD = "Add a method…"


class RecipeBox(QComboBox):
    """Put `settings_button` beside it. Settings in `exclude` are set elsewhere."""

    changed = Signal()
    add_chosen = Signal()

    def __init__(self, recipes: Iterable[Recipe | None], exclude: Iterable[str] = ()) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.setMaxVisibleItems(30)
        self._exclude = {"weights", *exclude}
        self._recipes = list(dict.fromkeys(recipes))
        self._entries: list[Recipe | Heading | None] = []
        self._edited: dict[Recipe, Recipe] = {}
        self._listed = self._recipes[0]
        """The chosen recipe as the list has it, without the user's settings."""
        self.form: SettingsForm[Settings] | None = None
        self.settings_button = QToolButton(autoRaise=True)
        self.settings_button.setText("…")
        self.settings_button.setToolTip("This method's settings")
        self.settings_button.clicked.connect(self._load_settings)
        self._fill()
        self.currentIndexChanged.connect(self._follow)
        self._follow(0)

    @property
    def recipe(self) -> Recipe | None:
        return self._listed and self._edited.get(self._listed, self._listed)

    def choose(self, recipe: Recipe | None) -> None:
        """Show this method with these settings, adding it to the list if need be."""
        listed = recipe and _as_listed(recipe)
        self.add(listed)
        if listed and recipe:
            self._edited[listed] = recipe
        self._follow(self._entries.index(listed))

    def add(self, recipe: Recipe | None) -> None:
        if recipe not in self._recipes:
            self._recipes.append(recipe)
            self._fill()

    def _fill(self) -> None:
        self._entries = papers_last(self._recipes, _is_for_papers)
        with QSignalBlocker(self):
            self.clear()
            for index, entry in enumerate(self._entries):
                if isinstance(entry, Heading):
                    add_heading(self, entry)
                    continue
                self.addItem(entry.title if entry else "Off")
                if entry:
                    method = built_in_methods().get(entry.name)
                    tip = method.summary if method else str(entry.method)
                    self.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)
            self.insertSeparator(self.count())
            self.addItem(_ADD)
        self._show_choice()

    def _show_choice(self) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self._entries.index(self._listed))

    def _follow(self, index: int) -> None:
        if index >= len(self._entries) or isinstance(recipe := self._entries[index], Heading):
            self._show_choice()
            if self.itemText(index) == _ADD:
                self.add_chosen.emit()
            return
        self._listed = recipe
        self._show_choice()
        method = recipe and built_in_methods().get(recipe.name)
        has_settings = method.Settings.model_fields.keys() - self._exclude if method else recipe
        self.settings_button.setEnabled(bool(has_settings))
        self.changed.emit()

    def _load_settings(self) -> None:
        listed = self._listed
        assert listed
        in_background(
            self,
            lambda: settings_of(listed),
            lambda settings: self._show_settings(listed, settings),
            lambda error: self._pop_up(plain_label(explain(error), role="problem")),
        )

    def _show_settings(self, listed: Recipe, settings: type[Settings]) -> None:
        given = self._edited.get(listed, listed).settings
        form = self.form = SettingsForm(settings, exclude=self._exclude)
        form.enter(**{name: value for name, value in given.items() if name in form.editors})

        def apply() -> None:
            if form.problem.isHidden():
                self._edited[listed] = listed.with_settings(
                    **form.value().model_dump(exclude_defaults=True)
                )
                self.changed.emit()

        form.changed.connect(apply)
        self._pop_up(form if form.editors else plain_label("This method has no settings."))

    def _pop_up(self, content: QWidget) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        action = QWidgetAction(menu)
        action.setDefaultWidget(content)
        content.setContentsMargins(10, 8, 10, 8)
        menu.addAction(action)
        menu.popup(self.settings_button.mapToGlobal(self.settings_button.rect().bottomLeft()))


def _as_listed(recipe: Recipe) -> Recipe:
    """Each weight file has an entry of its own; other settings belong to an entry."""
    return replace(recipe, settings={n: v for n, v in recipe.settings.items() if n == "weights"})


def _is_for_papers(recipe: Recipe | None) -> bool:
    """A network that the user trained is theirs, whatever its design."""
    return recipe is not None and is_for_papers(recipe.name) and not recipe.settings


def image_methods() -> RecipeBox:
    return RecipeBox(map(Recipe, method_names("image")), exclude=["smoothing"])


def network_methods() -> RecipeBox:
    """Shipped networks first, then those that the user trained, then the classic edge methods."""
    trained = [path for name in NETWORKS for path in find_weights(folder("networks"), name)]
    edges, images = built_in_methods("edges"), built_in_methods("image")
    return RecipeBox(
        [
            *(Recipe(name, "edges") for name, method in edges.items() if method.is_network),
            *(Recipe(name) for name, method in images.items() if method.is_network),
            *map(recipe_for_weights, trained),
            *(Recipe(name, "edges") for name in method_names("edges")),
            None,
        ]
    )


def recipe_for_weights(path: Path) -> Recipe:
    network = read_card(path).network
    shows = "image" if network in built_in_methods("image") else "edges"
    return Recipe(network, shows, {"weights": path})
