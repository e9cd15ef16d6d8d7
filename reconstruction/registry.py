"""The one list of methods. Menus, options and help all come from it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ..common.errors import SettingError
from .methods.method import Method, Shows
from .own_methods import loading
from .own_methods.adapter import adapted

MethodLike = str | Callable[..., Any]
"""A built-in or installed method's name, `file.py:name`, or a function or class itself."""

# In the order of the menus. The first that gives an image, or edges, is the default for that.
_BUILT_IN = (
    "methods.smoothed:Tv",
    "methods.smoothed:PublishedTv",
    "methods.correlation:Gi",
    "methods.correlation:Dgi",
    "methods.correlation:Ngi",
    "methods.least_squares:Inverse",
    "methods.smoothed:Linear",
    "networks.methods:Hed",
    "networks.methods:Unrolled",
    "networks.methods:Dnn",
    "networks.methods:Decoder",
    "methods.image_edges:Sobel",
    "methods.shifted_edges:Ggi",
    "methods.shifted_edges:Ssgi",
    "methods.shifted_edges:Spsgi",
    "methods.shifted_edges:Cgei",
)


@cache
def built_in_methods(gives: Shows | None = None) -> Mapping[str, type[Method]]:
    """By name: all of them, or those that give an "image" or "edges"."""
    places = (location.split(":") for location in _BUILT_IN)
    methods = (getattr(import_module(f".{file}", __package__), name) for file, name in places)
    return {method.name: method for method in methods if gives in (None, *method.gives)}


def method_names(gives: Shows) -> list[str]:
    """Those of the built-in and the installed methods. No user's code is run."""
    return list(dict.fromkeys([*built_in_methods(gives), *loading.installed().names]))


def check_method(method: MethodLike, gives: Shows = "image") -> None:
    """Raise ValueError unless `find_method` has something to look for. No user's code is run."""
    if not isinstance(method, str) or method in built_in_methods(gives):
        return
    if source := loading.file_and_name(method):
        if not source[0].is_file():
            raise ValueError(f"There is no file {source[0]}; check the method's name.")
    elif method not in method_names(gives):
        raise ValueError(
            f"There is no {gives.removesuffix('s')} method {method!r}; choose from "
            f"{', '.join(method_names(gives))}, or name your own as file.py:solve."
        )


def find_method(method: MethodLike, gives: Shows = "image") -> type[Method]:
    """The method's class. For a user's own this runs their file, again whenever it has changed.

    Example:
        find_method("tval3").Settings(mu=4096, isotropic=False)
    """
    check_method(method, gives)
    if not isinstance(method, str):
        return adapted(method, getattr(method, "__name__", type(method).__name__), gives)
    return built_in_methods(gives).get(method) or adapted(*loading.load(method), gives)


def share_settings(
    methods: Iterable[type[Method]], given: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """For each method, those of the `given` settings that it has. None counts as not given.

    A setting that none of them has is an error. Of several networks, a weight file goes to the
    one that it holds.
    """
    methods = list(methods)
    given = {name: value for name, value in given.items() if value is not None}
    shares = [{n: v for n, v in given.items() if n in m.Settings.model_fields} for m in methods]
    for name in given.keys() - {name for share in shares for name in share}:
        owners = [m.name for m in built_in_methods().values() if name in m.Settings.model_fields]
        remedy = f"it belongs to {', '.join(owners)}" if owners else "leave it out"
        names = " and ".join(dict.fromkeys(method.name for method in methods)) or "This"
        raise SettingError(f"{{chosen}} takes no {{{name}}}; {remedy}.", chosen=names)
    networks = {m.name for m in methods if m.is_network}
    if "weights" in given and len(networks) > 1:
        from ..models.cards import read_card

        if (held := read_card(Path(given["weights"])).network) in networks:
            for method, share in zip(methods, shares, strict=True):
                if method.is_network and method.name != held:
                    del share["weights"]
    return shares
