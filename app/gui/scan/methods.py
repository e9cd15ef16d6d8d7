"""The drop-downs that choose the image method and the network."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from ....analysis.pictures import Recipe
from ....models.cards import NETWORKS, find_weights, read_card
from ....reconstruction.catalog import EDGE_METHODS, IMAGE_METHODS, NETWORK_METHODS
from ....storage.home import folder

_SPELT_OUT = {"linear", "inverse", "unrolled", "decoder", "sobel"}


def recipe_title(recipe: Recipe) -> str:
    name = recipe.method.capitalize() if recipe.method in _SPELT_OUT else recipe.method.upper()
    if recipe.weights:
        name = recipe.weights.stem
    is_plain_image = recipe.shows == "image" and recipe.method not in NETWORK_METHODS
    return name if is_plain_image else f"{name} {recipe.shows}"


class RecipeBox(QComboBox):
    def __init__(self, recipes: list[Recipe | None]) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        self.setMaxVisibleItems(20)
        self._recipes: list[Recipe | None] = []
        for recipe in recipes:
            self._add(recipe)

    @property
    def recipe(self) -> Recipe | None:
        return self._recipes[self.currentIndex()]

    def choose(self, recipe: Recipe | None) -> None:
        if recipe not in self._recipes:
            self._add(recipe)
        self.setCurrentIndex(self._recipes.index(recipe))

    def _add(self, recipe: Recipe | None) -> None:
        self._recipes.append(recipe)
        self.addItem(recipe_title(recipe) if recipe else "Off")
        if recipe:
            methods = IMAGE_METHODS if recipe.shows == "image" else EDGE_METHODS
            self.setItemData(self.count() - 1, methods[recipe.method], Qt.ItemDataRole.ToolTipRole)


def image_methods() -> RecipeBox:
    return RecipeBox([Recipe(method) for method in IMAGE_METHODS])


def network_methods() -> RecipeBox:
    """Shipped networks first, then the user's own, then the classic edge methods."""
    own = [path for name in NETWORKS for path in find_weights(folder("networks"), name)]
    return RecipeBox(
        [
            *(Recipe(name, "edges") for name in EDGE_METHODS if name in NETWORK_METHODS),
            *(Recipe(name) for name in IMAGE_METHODS if name in NETWORK_METHODS),
            *map(recipe_for_weights, own),
            *(Recipe(name, "edges") for name in EDGE_METHODS if name not in NETWORK_METHODS),
            None,
        ]
    )


def recipe_for_weights(path: Path) -> Recipe:
    network = read_card(path).network
    return Recipe(network, "image" if network in IMAGE_METHODS else "edges", path)
