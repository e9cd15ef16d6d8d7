"""Command-line options made from a `Settings` class."""

import argparse
from collections.abc import Collection
from typing import Any

from ...common.settings import Settings
from ..workflows.fields import Field, fields_of, format_field, parse_field

_PLACEHOLDERS = {
    "integer": "N",
    "number": "X",
    "path": "PATH",
    "size": "64|54x98",
    "list": "A,B",
    "numbers": "X,Y",
}


def add_force(parser: argparse.ArgumentParser) -> None:
    """For a command whose output can be made again, and so replaces its own without being told."""
    parser.add_argument(
        "--force", action="store_true", help="replace even a file that ghostbench did not write"
    )


def add_settings(
    parser: argparse.ArgumentParser,
    settings: type[Settings],
    exclude: Collection[str] = (),
    preface: str = "",
) -> None:
    """One option per setting. Only those that the user gives appear in the parsed arguments."""
    advanced = parser.add_argument_group("rarely needed")
    for field in fields_of(settings):
        if field.name in exclude:
            continue
        kind: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if field.kind == "flag"
            else {"metavar": _PLACEHOLDERS.get(field.kind, field.name.upper())}
        )
        (advanced if field.advanced else parser).add_argument(
            _option(field),
            default=argparse.SUPPRESS,
            help=(preface + _help(field)).replace("%", "%%"),
            **kind,
        )


def given_settings(
    args: argparse.Namespace, settings: type[Settings], exclude: Collection[str] = ()
) -> dict[str, Any]:
    """What the user typed, ready for `settings(**given)` or `preset.replace(**given)`."""
    given = {}
    for field in fields_of(settings):
        if field.name in args and field.name not in exclude:
            typed = getattr(args, field.name)
            try:
                given[field.name] = typed if field.kind == "flag" else parse_field(field, typed)
            except ValueError as error:
                raise ValueError(f"{_option(field)}: {error}") from None
    return given


def _option(field: Field) -> str:
    return "--" + field.name.replace("_", "-")


def _help(field: Field) -> str:
    default = "" if field.default is False else format_field(field, field.default)
    details = [
        ", ".join(map(str, field.choices)),
        field.unit and f"in {field.unit}",
        default and f"default {default}",
    ]
    summary = "; ".join(filter(None, details))
    return f"{field.help} ({summary})" if summary else field.help
