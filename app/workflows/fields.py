"""Reads a `Settings` class, so that forms and command-line options follow from one declaration."""

import re
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ...common.settings import Settings
from ...common.units import parse_quantity, with_decimal_point
from ...storage.home import typed_path

FieldKind = Literal[
    "flag", "integer", "number", "text", "path", "choice", "choices", "size", "list", "numbers"
]
_PLAIN_KINDS: dict[Any, FieldKind] = {
    bool: "flag",
    int: "integer",
    float: "number",
    str: "text",
    Path: "path",
}
# A list may begin 0,0 or 0,1, as a region does; 0,05 and 0,5 are somebody's decimals.
_DECIMAL_IN_LIST = re.compile(r"(?<![\d.])0,(?![01]\b)\d+(?![\d.eE])")


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    help: str
    unit: str
    advanced: bool
    kind: FieldKind
    choices: tuple[Any, ...]
    optional: bool
    empty: str
    default: Any


def fields_of(settings: type[Settings]) -> list[Field]:
    """The settings that can be typed or picked, in the order of their declaration."""
    fields = []
    for name, info in settings.model_fields.items():
        annotation = info.annotation
        types = (
            get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
        )
        kind, choices = _kind_of(_bare(types[0]))
        extra = info.json_schema_extra or {}
        if kind and isinstance(extra, dict):
            fields.append(
                Field(
                    name=name,
                    title=info.title or name,
                    help=info.description or "",
                    unit=str(extra.get("unit", "")),
                    advanced=bool(extra.get("advanced")),
                    kind=kind,
                    choices=choices,
                    optional=NoneType in types,
                    empty=str(extra.get("empty", "automatic")),
                    default=None if info.is_required() else info.default,
                )
            )
    return fields


def parse_size(text: str) -> tuple[int, int]:
    """Rows and columns from "64" or "54x98"."""
    match = re.fullmatch(r"\s*(\d+)\s*(?:[xX×*]\s*(\d+)\s*)?", text)
    if not match:
        raise ValueError(f"{text!r} is not a size; write 64, or rows x columns as in 54x98.")
    return int(match[1]), int(match[2] or match[1])


def parse_field(field: Field, text: str) -> Any:
    """Typed text in the form that the settings class checks and converts."""
    if field.kind == "size":
        return parse_size(text)
    if field.kind == "integer" and re.fullmatch(r"\d{1,3}([.,]\d{3})+", text.strip()):
        raise ValueError(f"Write the whole number {text!r} without points or commas.")
    if field.kind == "number":
        return parse_quantity(text, field.unit)
    if field.kind == "path":
        return text and str(typed_path(text))
    if field.kind == "numbers":
        return _numbers(text)
    if field.kind in ("choices", "list"):
        return _parts(text, ",")
    if field.kind == "choice":
        return next((choice for choice in field.choices if str(choice) == text), text)
    return text


def format_field(field: Field, value: Any) -> str:
    if value is None:
        return ""
    if field.kind == "size":
        return f"{value[0]}x{value[1]}"
    if field.kind in ("choices", "list", "numbers"):
        return ",".join(str(item) for item in value)
    return str(value)


def _parts(text: str, separator: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(separator) if part.strip())


def _numbers(text: str) -> tuple[str, ...]:
    if ";" in text:
        return tuple(map(with_decimal_point, _parts(text, ";")))
    if _DECIMAL_IN_LIST.search(text):
        raise ValueError(
            f"In {text!r} a comma would start the next number; write 0.05,0.1 or 0,05; 0,1."
        )
    return _parts(text, ",")


def _bare(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _kind_of(annotation: Any) -> tuple[FieldKind | None, tuple[Any, ...]]:
    origin, arguments = get_origin(annotation), tuple(map(_bare, get_args(annotation)))
    if origin is Literal:
        return "choice", arguments
    if origin is not tuple:
        return _PLAIN_KINDS.get(annotation), ()
    if arguments == (int, int):
        return "size", ()
    if get_origin(arguments[0]) is Literal:
        return "choices", get_args(arguments[0])
    return "numbers" if arguments[0] is float else "list", ()
