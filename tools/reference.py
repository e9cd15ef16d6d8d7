"""`python -m tools.reference` writes docs/reference.md from the docstrings."""

import inspect
import re
import textwrap
from annotationlib import Format
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from ghostbench.common.settings import Settings

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
# None stands for all that the module exports.
PUBLIC = {
    "analysis": None,
    "storage": ["load_run", "save_run", "update_run", "Run"],
    "storage.importing": ["import_run", "ImportOptions"],
    "storage.datasets": ["open_dataset"],
    "acquisition": ["Scan", "ScanPlan", "collect", "load_setup", "print_target"],
    "drivers.bench": ["Bench", "load_bench"],
    "reconstruction": [
        "make_patterns",
        "PatternSet",
        "reconstruct",
        "reconstruct_edges",
        "edges_of_image",
        "Reconstructor",
    ],
    "training": ["train", "resume", "TrainingPlan"],
}
_OPENING = """# Python reference

Made from the docstrings by `python -m tools.reference`. [Python and the command line](python.md)
is the place to start.
"""


def reference() -> str:
    parts = [_OPENING]
    for place, names in PUBLIC.items():
        module = import_module(f"ghostbench.{place}")
        parts.append(f"## ghostbench.{place}\n")
        for name in names or sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            parts.extend(_entry(name, getattr(module, name)))
    return "\n".join(parts)


def _entry(name: str, thing: Any) -> Iterator[str]:
    yield f"### {name}\n"
    if inspect.isclass(thing) and issubclass(thing, Settings):
        yield _markdown(thing)
        yield _settings_table(thing)
        return
    yield f"`{name}{_arguments(thing)}`\n"
    yield _markdown(thing)
    if inspect.isclass(thing) and (members := list(_members(thing))):
        yield "\n".join(["Its members:\n", "| Name | Is |", "|---|---|", *members, ""])


def _arguments(function: Any) -> str:
    """Names and plain defaults; the types are for the editor to show."""
    shown = []
    for argument in inspect.signature(
        function, annotation_format=Format.STRING
    ).parameters.values():
        default = argument.default
        if (
            not isinstance(default, str | int | float | tuple | None)
            and default is not argument.empty
        ):
            default = ...
        if argument.name != "self":
            shown.append(argument.replace(annotation=argument.empty, default=default))
    return str(inspect.Signature(shown)).replace("Ellipsis", "...")


def _members(kind: type) -> Iterator[str]:
    for name in vars(kind):
        member = getattr(kind, name, None)
        is_property = inspect.isdatadescriptor(member) or hasattr(member, "func")
        if (
            not name.startswith("_")
            and (is_property or inspect.isroutine(member))
            and member.__doc__
        ):
            summary = " ".join(member.__doc__.split("\n\n")[0].split())
            yield _row(f"`{name}{'' if is_property else _arguments(member)}`", summary)


def _settings_table(kind: type[Settings]) -> str:
    rows = ["| Setting | Default | Meaning |", "|---|---|---|"]
    for name, field in kind.model_fields.items():
        unit = f" ({kind.unit_of(name)})" if kind.unit_of(name) else ""
        rows.append(_row(f"`{name}`", f"`{field.default!r}`", f"{field.description or ''}{unit}"))
    return "\n".join([*rows, ""])


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _markdown(thing: Any) -> str:
    """Lists of arguments become bullets, and examples and formulas become code."""
    blocks = []
    for block in re.split(r"\n\n(?=\S)", inspect.cleandoc(thing.__doc__)):
        heading, _, body = block.partition("\n")
        if heading in ("Args:", "Attributes:"):
            items = re.split(r"\n(?=\S)", textwrap.dedent(body))
            blocks.append("\n".join(map(_bullet, items)))
        elif heading in ("Example:", "Examples:"):
            blocks.append(f"```py\n{textwrap.dedent(body)}\n```")
        elif heading.startswith(">>>"):
            blocks.append(f"```py\n{block}\n```")
        else:
            blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def _bullet(item: str) -> str:
    names, _, meaning = " ".join(item.split()).partition(": ")
    return f"- **{names}**: {meaning}"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
