"""Finding the run files in a folder, and in the campaigns below it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .datasets.formats import is_dataset
from .files import RUN_SUFFIXES
from .image_folder import natural_key

MANIFEST = "campaign.json"
NUMBERED = re.compile(r"(\d+)(_.*)?\.h5")


def find_runs(folder: Path, with_parts: bool = False) -> list[Path]:
    """Run files in natural order, without what campaigns have set aside or what was exported.

    `with_parts` includes the datasets in which simulated campaigns keep their samples.
    """
    found = []
    for path, in_campaign in walk_runs(folder):
        if (with_parts and in_campaign and NUMBERED.fullmatch(path.name)) or not is_dataset(path):
            found.append(path)
    return sorted(found, key=natural_key)


def walk_runs(folder: Path) -> Iterator[tuple[Path, bool]]:
    for place, folders, files in os.walk(folder):
        in_campaign = MANIFEST in files
        folders[:] = [name for name in folders if not (in_campaign or name.startswith("."))]
        for name in files:
            if name.lower().endswith(RUN_SUFFIXES) and not name.startswith("."):
                yield Path(place, name), in_campaign
