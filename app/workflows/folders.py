"""Where the user's runs, bench files, networks and preferences are kept."""

import os
from pathlib import Path
from typing import Literal

import platformdirs


def home() -> Path:
    return Path(
        os.environ.get("GHOSTBENCH_HOME") or platformdirs.user_documents_path() / "ghostbench"
    )


def folder(name: Literal["runs", "benches", "networks", "datasets"]) -> Path:
    path = home() / name
    path.mkdir(parents=True, exist_ok=True)
    return path


def log_path() -> Path:
    home().mkdir(parents=True, exist_ok=True)
    return home() / "ghostbench.log"
