"""Brings back the scan's settings and the methods when the window opens again."""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer

from ...acquisition import Preset, ScanPlan, preset_named
from ...analysis.pictures import Recipe
from ...reconstruction.registry import built_in_methods, check_method
from .preferences import Preferences
from .scan.methods import RecipeBox
from .scan.views import ScanViews
from .workspace import Workspace

_KEY = "settings"
_QUIET_MILLISECONDS = 1000
_log = logging.getLogger(__name__)


class Remembering(QObject):
    """Saves a moment after each change, so that a crash loses nothing either.

    A user's own method is held back until a scan starts: opening a run must not run its code.
    """

    def __init__(self, workspace: Workspace, views: ScanViews, preferences: Preferences) -> None:
        super().__init__(views)
        self._workspace, self._views, self._preferences = workspace, views, preferences
        self._held: dict[RecipeBox, Recipe] = {}
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._timer.timeout.connect(self.save)
        boxes = views.image_method, views.network_method
        changes = workspace.plan_changed, workspace.object_changed, views.smoothing.changed
        for changed in (*changes, *(box.changed for box in boxes)):
            changed.connect(self._timer.start)
        for box in boxes:
            box.activated.connect(lambda _, box=box: self._held.pop(box, None))
            box.changed.connect(lambda box=box: self._held.pop(box, None))
        workspace.scan_changed.connect(self._release_methods)

    @property
    def current(self) -> Preset:
        """The preset in use, with all that the user has changed since choosing it."""
        workspace, views = self._workspace, self._views
        image = self._held.get(views.image_method, views.image_recipe)
        network = self._held.get(views.network_method, views.network_method.recipe)
        changed = workspace.preset.replace(plan=workspace.plan, target=workspace.object_name)
        return changed.showing(image, network)

    def save(self) -> None:
        self._timer.stop()
        self._preferences.set(_KEY, json.dumps(self.current.to_stored()))

    def restore(self) -> None:
        """Each part that still makes sense. The others keep their defaults."""
        steps = self._use_preset, self._use_plan, self._use_object, self._use_image
        text = self._preferences.get(_KEY, "")
        for step in (*steps, self._use_network) if text else ():
            _unless_damaged(lambda step=step: step(json.loads(text)))
        for box in (self._views.image_method, self._views.network_method):
            self._hold_own_method(box)
        if self._held:
            names = " and ".join(dict.fromkeys(recipe.name for recipe in self._held.values()))
            text = f"Your method {names} comes back when you click Start."
            self._workspace.ask(
                text, {"Use it now": self._release_methods, "Dismiss": lambda: None}
            )

    def _use_preset(self, stored: dict[str, Any]) -> None:
        self._workspace.use_preset(preset_named(stored["title"]))

    def _use_plan(self, stored: dict[str, Any]) -> None:
        self._workspace.set_plan(ScanPlan(**stored["plan"]))

    def _use_object(self, stored: dict[str, Any]) -> None:
        self._workspace.use_object(_part(stored, "target").target)

    def _use_image(self, stored: dict[str, Any]) -> None:
        self._views.choose_image_method(_usable(_part(stored, "image").image))

    def _use_network(self, stored: dict[str, Any]) -> None:
        network = _part(stored, "network").network
        self._views.network_method.choose(network and _usable(network))

    def _hold_own_method(self, box: RecipeBox) -> None:
        if (recipe := box.recipe) and recipe.method not in built_in_methods():
            box.setCurrentIndex(0)
            self._held[box] = recipe

    def _release_methods(self) -> None:
        for box, recipe in list(self._held.items()):
            box.choose(recipe)


def _part(stored: dict[str, Any], prefix: str) -> Preset:
    return Preset(title="", **{key: stored[key] for key in stored if key.startswith(prefix)})


def _usable(recipe: Recipe) -> Recipe:
    """Raises an error if the method, its settings or its weights are no more. No code is run."""
    check_method(recipe.method, recipe.shows)
    if method := built_in_methods().get(recipe.name):
        method.Settings(**recipe.settings)
    if weights := recipe.settings.get("weights"):
        Path(weights).stat()
    return recipe


def _unless_damaged(step: Callable[[], None]) -> None:
    try:
        step()
    except Exception:  # Damaged text raises errors of every type.
        _log.info("A remembered setting was left out", exc_info=True)
