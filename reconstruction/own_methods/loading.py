"""Finds a user's function or class: in a file of theirs, or in an installed package."""

import ast
import hashlib
import sys
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..methods.method import Shows
from .watching import watched

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints


@cache
def installed() -> EntryPoints:
    from importlib.metadata import entry_points

    return entry_points(group="ghostbench.methods")


def file_and_name(method: str) -> tuple[Path, str] | None:
    """From `file.py:name`, or from `file.py` for its `solve`. None for any other form."""
    file, _, name = f"{method}:solve".rpartition(":")
    if not file.lower().endswith(".py"):
        file, _, name = file.rpartition(":")
    return (Path(file).expanduser(), name) if file.lower().endswith(".py") else None


def short_name(method: str) -> str:
    """A name without the file's folder, for labels and columns."""
    source = file_and_name(method)
    return f"{source[0].stem}.{source[1]}" if source else method


def shown_by(name: str) -> Shows:
    """Without running a user's function or class, only its name tells what it gives."""
    return "edges" if "edge" in name.lower() else "image"


def methods_in_file(path: Path) -> dict[str, Shows]:
    """The functions and classes in a file that look like methods, and what each gives."""
    try:
        nodes = ast.parse(path.read_bytes()).body
    except SyntaxError as error:
        raise ValueError(f"{path}, line {error.lineno}: {error.msg}.") from None
    found: dict[str, Shows] = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            arguments, shows = _arguments(node), shown_by(node.name)
            takes_readings = arguments[:2] == ["patterns", "readings"] or node.name == "solve"
            if takes_readings or (shows == "edges" and arguments[:1] == ["image"]):
                found[f"{path}:{node.name}"] = shows
    if found:
        return found
    raise ValueError(
        f"{path.name} has no function solve(patterns, readings), and no class with a solve method."
    )


def load(method: str) -> tuple[Any, str]:
    """The user's function or class, and its short name. This runs their code."""
    source = file_and_name(method)
    if not source:
        with watched(method, None):
            return installed()[method].load(), method
    path = source[0].resolve()
    module = _module(path, path.read_bytes())
    if not callable(found := getattr(module, source[1], None)):
        raise ValueError(f"{path} has no function or class {source[1]!r}; check the method's name.")
    return found, short_name(method)


@lru_cache(maxsize=8)
def _module(path: Path, code: bytes) -> ModuleType:
    # Importing would use cached bytecode, which misses an edit made within the same second.
    name = f"ghostbench_method_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # As in a script, the files beside it can be imported.
    with watched(path.name, str(path)):
        exec(compile(code, path, "exec"), vars(module))
    return module


def _arguments(node: ast.FunctionDef | ast.ClassDef) -> list[str]:
    """The names of a function's arguments, or of those of a class's `solve`."""
    if isinstance(node, ast.FunctionDef):
        return [argument.arg for argument in node.args.args if argument.arg != "self"]
    members = (member for member in node.body if isinstance(member, ast.FunctionDef))
    return next((_arguments(member) for member in members if member.name == "solve"), [])
