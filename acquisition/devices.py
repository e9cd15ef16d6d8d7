"""What is plugged in, and where self-test reports go."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..drivers.protocols import Found
from ..drivers.registry import BUILT_IN, Role, driver_class
from ..storage.files import atomic_write
from ..storage.home import folder
from .selftest import Report


class Search(NamedTuple):
    role: Role
    driver: str
    title: str
    found: list[Found]
    problem: str
    """Why the search could not be made, with the remedy."""


def search_devices() -> list[Search]:
    """Ask each built-in projector and detector driver. None of them looks at the network."""
    searches = []
    for role in ("projector", "detector"):
        for name, driver in BUILT_IN[role].items():
            if discover := getattr(driver_class(role, name), "discover", None):
                try:
                    searches.append(Search(role, name, driver.title, discover(), ""))
                except OSError as error:
                    searches.append(Search(role, name, driver.title, [], str(error)))
    return searches


def save_report(report: Report, path: Path | None = None, force: bool = False) -> Path:
    """Without a path, the report goes next to the user's bench files."""
    if path is None:
        path, force = folder("benches") / f"selftest_{datetime.now():%Y-%m-%d_%H%M%S}.txt", True
    with atomic_write(path, force) as temporary:
        temporary.write_text(report.text(), encoding="utf-8")
    return path
