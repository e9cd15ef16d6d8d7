"""No two files import each other, directly or through others, lazily or for types alone."""

import graphlib
import tomllib
from pathlib import Path

import grimp

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))


def test_there_is_no_circle_of_imports():
    folders = PROJECT["tool"]["importlinter"]["root_packages"]
    graph = grimp.build_graph(*folders, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(imports) > 100
    graphlib.TopologicalSorter(imports).prepare()  # Its error lists the files of a circle.
