"""The methods that lists and tick boxes offer."""

from contextlib import suppress

from ...reconstruction.methods.method import Shows
from ...reconstruction.own_methods.loading import methods_in_file, short_name
from ...reconstruction.registry import built_in_methods, method_names
from .preferences import Preferences
from .widgets import papers_last


def is_for_papers(name: str) -> bool:
    method = built_in_methods().get(name)
    return method is not None and method.papers_only


def listed_methods(gives: Shows) -> list[str]:
    """The built-in and the installed ones, with the Papers heading."""
    return papers_last(method_names(gives), is_for_papers)


def own_methods(gives: Shows) -> dict[str, str]:
    """Those in the files that the user has added to the window, each with its title."""
    found: dict[str, Shows] = {}
    for path in Preferences().recent("methods"):
        with suppress(ValueError, OSError):  # The main window says what is wrong with a file.
            found |= methods_in_file(path)
    return {name: short_name(name) for name, shows in found.items() if shows == gives}
