"""Methods as they are typed for a figure, a sweep or an export: a name, then its settings."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator

from ..reconstruction.methods.method import Shows
from ..reconstruction.own_methods.loading import shown_by
from ..reconstruction.registry import built_in_methods, check_method, share_settings
from .pictures import Recipe

_LAST_SETTING = re.compile(r"(.+?)\s+(\w+)=([^=]+)", re.S)
SETTINGS_HINT = 'In --methods, settings follow a name, as in "dgi,tv smoothing=2"'


def choices_text(gives: Shows) -> str:
    return f"{', '.join(built_in_methods(gives))}, or your own as file.py:solve"


def as_recipe(method: Any, shows: Shows | None = None) -> Recipe:
    """From a recipe, a function, or a method's name that its settings may follow.

    Unless `shows` is given, the name tells an edge method. No user's code is run.

    >>> as_recipe("tval3 mu=4096 isotropic=false").settings
    {'mu': '4096', 'isotropic': 'false'}
    """
    if isinstance(method, Recipe):
        if shows not in (None, method.shows):
            raise ValueError(f"The recipe for {method.name} shows {method.shows}, not {shows}.")
        return method
    settings: dict[str, Any] = {}
    method = method.strip() if isinstance(method, str) else method
    while isinstance(method, str) and (match := _LAST_SETTING.fullmatch(method)):
        method, settings = match[1], {match[2]: match[3]} | settings
    built_in = built_in_methods().get(method) if isinstance(method, str) else None
    if shows is None and built_in:
        shows = "image" if "image" in built_in.gives else "edges"
    shows = shows or shown_by(Recipe(method).name.rpartition(".")[2])
    check_method(method, shows)
    if built_in:
        built_in.Settings(**share_settings([built_in], settings)[0])
    return Recipe(method, shows, settings)


def listed(methods: Any) -> list[Any]:
    """From a list of methods, from one alone, or from names with commas between them."""
    if isinstance(methods, str):
        return [name for name in methods.split(",") if name.strip()]
    return list(methods) if isinstance(methods, Iterable) else [methods]


def _checked(methods: Any, gives: Shows) -> tuple[Any, ...]:
    """Each once. Their labels must differ, because rows and columns are called by them."""
    by_label: dict[str, Any] = {}
    for method in listed(methods):
        recipe = as_recipe(method, gives)
        if as_recipe(by_label.setdefault(recipe.label, method), gives) != recipe:
            raise ValueError(f"Two of the methods are called {recipe.label}; rename one.")
    return tuple(by_label.values())


ImageMethods = Annotated[tuple[Any, ...], BeforeValidator(partial(_checked, gives="image"))]
EdgeMethods = Annotated[tuple[Any, ...], BeforeValidator(partial(_checked, gives="edges"))]
