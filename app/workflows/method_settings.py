"""A method's settings for a form, without running a user's code in the window's process."""

from contextlib import closing
from typing import Any

from pydantic import create_model

from ...analysis.pictures import Recipe
from ...common.child import Child
from ...common.settings import Settings
from ...reconstruction.registry import built_in_methods, find_method
from .fields import fields_of

_LOADING_SECONDS = 60


def settings_of(recipe: Recipe) -> type[Settings]:
    """For a user's method, a copy of its class with the fields that a form can show."""
    if method := built_in_methods().get(recipe.name):
        return method.Settings
    with closing(Child()) as child:
        fields = child.call(_fields, recipe, timeout=_LOADING_SECONDS)
    return create_model("Settings", __base__=Settings, **fields)


def _fields(recipe: Recipe) -> dict[str, Any]:
    settings = find_method(recipe.method, recipe.shows).Settings
    declared = ((field.name, settings.model_fields[field.name]) for field in fields_of(settings))
    return {name: (info.annotation, info) for name, info in declared}
