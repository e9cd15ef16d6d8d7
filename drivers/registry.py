"""Finds a driver's class by name: built in, installed as an entry point, or in a lab's own file."""

import ast
import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from .detectors import DETECTORS
from .projectors import PROJECTORS
from .protocols import Driver
from .settings import Settings

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

Role = Literal["projector", "detector", "monitor", "shutter"]

_DETECTORS = {
    "simulated": Driver("Simulated detector", ".simulation.instruments:SimulatedDetector"),
    **DETECTORS,
}
BUILT_IN: dict[Role, dict[str, Driver]] = {
    "projector": {
        "simulated": Driver("Simulated projector", ".simulation.instruments:SimulatedProjector"),
        **PROJECTORS,
    },
    "detector": _DETECTORS,
    "monitor": _DETECTORS,
    "shutter": {
        "nidaq": Driver("NI-DAQ digital line", ".shutters:DaqShutter"),
        "serial": Driver("Serial command", ".shutters:SerialShutter"),
    },
}
REQUIRED_METHOD: dict[Role, str] = {
    "projector": "show",
    "detector": "read",
    "monitor": "read",
    "shutter": "set_open",
}


def driver_titles(role: Role) -> dict[str, str]:
    """Name and title of each built-in or installed driver. Imports none of them."""
    installed = {name: name for name in _entry_points(role).names}
    built_in = {name: driver.title for name, driver in BUILT_IN[role].items()}
    return built_in | installed | built_in


def plugin_file(name: str) -> tuple[Path, str] | None:
    """The file and the class, if `name` has the form `file.py:Class`."""
    file, _, class_name = name.rpartition(":")
    return (Path(file), class_name) if file.lower().endswith(".py") else None


def drivers_in_file(role: Role, path: Path) -> list[str]:
    """Names of the classes in a lab's file that can play this role. Nothing is executed."""
    method = REQUIRED_METHOD[role]
    try:
        classes = [n for n in ast.parse(path.read_bytes()).body if isinstance(n, ast.ClassDef)]
    except SyntaxError as error:
        raise ValueError(f"{path} is not valid Python: {error}; correct it.") from None
    names = [
        f"{path}:{node.name}"
        for node in classes
        if any(getattr(member, "name", None) == method for member in node.body)
    ]
    if not names:
        raise ValueError(f"No class in {path.name} has a {method}() method; a {role} needs one.")
    return names


def check_name(role: Role, name: str) -> None:
    if name not in BUILT_IN[role] and not plugin_file(name) and name not in driver_titles(role):
        raise ValueError(
            f"There is no {role} driver {name!r}; choose from {', '.join(driver_titles(role))}, "
            "or name your own as file.py:Class."
        )


def driver_class(role: Role, name: str) -> Any:
    """Import a driver. For a plug-in this runs the lab's code."""
    check_name(role, name)
    if name in BUILT_IN[role]:
        module, _, class_name = BUILT_IN[role][name].location.partition(":")
        return getattr(importlib.import_module(module, __package__), class_name)
    try:
        source = plugin_file(name)
        return _class_in_file(*source) if source else _entry_points(role)[name].load()
    except Exception as error:
        raise ValueError(
            f"The {role} plug-in {name} cannot be loaded ({type(error).__name__}: {error}); "
            "correct it, or its name in the bench file."
        ) from error


def settings_class(driver: Any) -> type[Settings]:
    return getattr(driver, "Settings", Settings)


def _entry_points(role: Role) -> EntryPoints:
    from importlib.metadata import entry_points

    return entry_points(group=f"ghostbench.{'detector' if role == 'monitor' else role}s")


def _class_in_file(path: Path, class_name: str) -> Any:
    name = f"ghostbench_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, class_name)
