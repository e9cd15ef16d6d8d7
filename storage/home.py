"""The folder that holds the user's runs, bench files, networks and preferences."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(
        os.environ.get("GHOSTBENCH_HOME") or platformdirs.user_documents_path() / "ghostbench"
    )
