"""The drop-downs that choose a method, each with a button for that method's settings."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QMenu, QToolButton, QWidget, QWidgetAction

from ....analysis.pictures import Recipe
from ....common.errors import explain
from ....common.settings import Settings
from ....models.cards import NETWORKS, find_weights, read_card
from ....reconstruction.registry import built_in_methods, method_names
from ....storage.home import folder
from ...workflows.method_settings import settings_of
from ..widgets import SettingsForm, in_background, plain_label

_ADD = "Add a method…"


class RecipeBox(QComboBox):
    """Put `settings_button` beside it. Settings in `exclude` are set elsewhere."""

    changed = Signal()
    add_chosen = Signal()

    def __init__(self, recipes: Iterable[Recipe | None], exclude: Iterable[str] = ()) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.setMaxVisibleItems(20)
        self._exclude = {"weights", *exclude}
        self._recipes: list[Recipe | None] = []
        self._edited: dict[Recipe, Recipe] = {}
        self._index = 0
        self.form: SettingsForm[Settings] | None = None
        self.settings_button = QToolButton(autoRaise=True)
        self.settings_button.setText("…")
        self.settings_button.setToolTip("This method's settings")
        self.settings_button.clicked.connect(self._load_settings)
        self.addItem(_ADD)
        for recipe in recipes:
            self.add(recipe)
        self.setCurrentIndex(0)
        self.currentIndexChanged.connect(self._follow)
        self._follow(0)

    @property
    def recipe(self) -> Recipe | None:
        recipe = self._recipes[self._index]
        return recipe and self._edited.get(recipe, recipe)

    def choose(self, recipe: Recipe | None) -> None:
        self.add(recipe)
        self.setCurrentIndex(self._recipes.index(recipe))

    def add(self, recipe: Recipe | None) -> None:
        if recipe not in self._recipes:
            index = len(self._recipes)
            self._recipes.append(recipe)
            self.insertItem(index, recipe.title if recipe else "Off")
            if recipe:
                method = built_in_methods().get(recipe.name)
                tip = method.summary if method else str(recipe.method)
                self.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)

    def _follow(self, index: int) -> None:
        if index == len(self._recipes):
            self.setCurrentIndex(self._index)
            self.add_chosen.emit()
            return
        self._index, recipe = index, self._recipes[index]
        method = recipe and built_in_methods().get(recipe.name)
        has_settings = method.Settings.model_fields.keys() - self._exclude if method else recipe
        self.settings_button.setEnabled(bool(has_settings))
        self.changed.emit()

    def _load_settings(self) -> None:
        listed = self._recipes[self._index]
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
