"""The folder that holds the user's runs, bench files, networks and preferences."""

import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Literal

import platformdirs


def home() -> Path:
    return Path(
        os.environ.get("GHOSTBENCH_HOME") or platformdirs.user_documents_path() / "ghostbench"
    )


def folder(name: Literal["runs", "benches", "networks", "datasets"]) -> Path:
    """Made if it can be. If not, looking finds nothing, and whatever writes there says why."""
    path = home() / name
    with suppress(OSError):
        path.mkdir(parents=True, exist_ok=True)
    return path


def typed_path(text: str) -> Path:
    """Shells leave the ~ in --out=~/run.h5, and those of Windows leave every one."""
    path = Path(text)
    return path.expanduser() if path.parts[:1] == ("~",) else path


def is_writable(directory: Path) -> bool:
    """Makes it if need be. Only a write can tell: `os.access` misjudges shares and Windows."""
    probe = directory / f".{uuid.uuid4().hex}"
    try:
        directory.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError:
        return False
    return True


def log_path() -> Path:
    return home() / "ghostbench.log"
