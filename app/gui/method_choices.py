"""The methods that a dialog's tick boxes offer."""

from contextlib import suppress

from ...reconstruction.methods.method import Shows
from ...reconstruction.own_methods.loading import methods_in_file, short_name
from .preferences import Preferences


def own_methods(gives: Shows) -> dict[str, str]:
    """Those in the files that the user has added to the window, each with its title."""
    found: dict[str, Shows] = {}
    for path in Preferences().recent("methods"):
        with suppress(ValueError, OSError):  # The main window says what is wrong with a file.
            found |= methods_in_file(path)
    return {name: short_name(name) for name, shows in found.items() if shows == gives}
