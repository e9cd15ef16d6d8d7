"""Sentences that name settings, which Python, the command line and the window each call by
their own names: `header_rows`, --header-rows and “Header rows”.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from string import Formatter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

if TYPE_CHECKING:
    from pydantic import BaseModel

_Naming = Callable[[str, str], str]
_ALTERNATIVES = re.compile(r"\[([^]|]*)\|?([^]]*)\]")
_Audience = Literal["all", "typed", "window"]


class _Part(NamedTuple):
    text: str
    """Plain text or, if there is a `setting`, the value suggested for it."""
    setting: str = ""
    audience: _Audience = "all"


class Message(str):
    """A string that remembers which of its words are settings. As a string it has Python's names.

    `template` is written as for `str.format`, never as an f-string, and `values` fill it in. They
    stay plain text whatever they hold, unless they are messages themselves. Besides:

        {count}          a name that is not among the values is a setting
        {count:{n}}      a setting with a suggested value, as is {gaps:ignore}
        [typed]          words for Python and the command line, which the window leaves out
        [typed|window]   the same, with the window's words after the bar

    `+` and `Message(", ").join(...)` keep the settings. Other string operations, f-strings too,
    give a plain string.

    >>> Message("{file} is short; set {count:{n}}[ or use {force}].", file="a.csv", n=5)
    'a.csv is short; set `count=5` or use `force`.'
    """

    _parts: tuple[_Part, ...]

    def __new__(cls, template: str = "", /, **values: Any) -> Self:
        pieces = _ALTERNATIVES.split(template)
        audiences: tuple[_Audience, ...] = ("all", "typed", "window")
        return cls._of(
            part
            for index, piece in enumerate(pieces)
            for part in _filled(piece, values, audiences[index % 3])
        )

    @classmethod
    def _of(cls, parts: Iterable[_Part]) -> Self:
        parts = tuple(parts)
        message = str.__new__(cls, _worded(parts, _python_name, window=False))
        message._parts = parts
        return message

    @property
    def settings(self) -> tuple[str, ...]:
        """The Python names of the settings that it mentions."""
        return tuple(dict.fromkeys(part.setting for part in self._parts if part.setting))

    def join(self, texts: Iterable[str], /) -> Self:
        parts = [part for text in texts for part in (*self._parts, *_parts_of(text))]
        return self._of(parts[len(self._parts) :])

    def __add__(self, other: str, /) -> Self:
        return self._of(self._parts + _parts_of(other))

    def __radd__(self, other: str, /) -> Self:
        return self._of(_parts_of(other) + self._parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._parts,)


def for_command(text: str) -> str:
    """`text` with its settings named as command-line options.

    >>> for_command(Message("Set {header_rows:2}."))
    'Set --header-rows 2.'
    """

    def option(setting: str, value: str) -> str:
        return f"--{setting.replace('_', '-')} {value}".rstrip()

    return _worded(_parts_of(text), option, window=False)


def for_window(text: str, form: type[BaseModel] | None = None) -> str:
    """`text` with its settings named by their titles in `form`, a `Settings` class, or in words.

    >>> for_window(Message("Set {header_rows:2}[ or use {force}]."))
    'Set “header rows” = 2.'
    """

    def title(setting: str, value: str) -> str:
        field = form.model_fields.get(setting) if form else None
        return f"“{field.title if field else setting.replace('_', ' ')}”{value and ' = ' + value}"

    return _worded(_parts_of(text), title, window=True)


def _python_name(setting: str, value: str) -> str:
    return f"`{setting}={value}`" if value else f"`{setting}`"


def _worded(parts: Iterable[_Part], name: _Naming, window: bool) -> str:
    return "".join(
        name(part.setting, part.text) if part.setting else part.text
        for part in parts
        if part.audience != ("typed" if window else "window")
    )


def _parts_of(text: str) -> tuple[_Part, ...]:
    return text._parts if isinstance(text, Message) else (_Part(text),)


def _filled(template: str, values: dict[str, Any], audience: _Audience) -> Iterator[_Part]:
    formatter = Formatter()
    for literal, name, specification, conversion in formatter.parse(template):
        yield _Part(literal, audience=audience)
        if name is None:
            continue
        specification = (specification or "").format(**values)
        if name not in values:
            yield _Part(specification, name, audience)
        elif isinstance(values[name], Message):
            for part in values[name]._parts:
                yield part if audience == "all" else part._replace(audience=audience)
        else:
            value = formatter.convert_field(values[name], conversion)
            yield _Part(format(value, specification), audience=audience)
