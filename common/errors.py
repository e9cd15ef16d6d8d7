"""Errors as a user should read them."""

from typing import Any

from .messages import Message


class SettingError(ValueError):
    """An error whose remedy is to change settings, which each front end names in its own way.

    The arguments are those of `Message`, or a finished `Message`. Any other ValueError or OSError
    can carry a `Message` too, as in `FileExistsError(Message(...))`.

    >>> error = SettingError("{n} patterns are too few; raise {count} or {ratio}.", n=3)
    >>> str(error), error.settings
    ('3 patterns are too few; raise `count` or `ratio`.', ('count', 'ratio'))
    """

    def __init__(self, template: str, /, **values: Any) -> None:
        self.message = template if isinstance(template, Message) else Message(template, **values)
        self.settings = self.message.settings
        super().__init__(self.message)


def explain(error: BaseException) -> str:
    """One sentence for the user; a `Message` if the error carries one.

    ValueError and OSError are worded for users. Anything else is a fault of the program.

    >>> explain(FileNotFoundError(2, "No such file", "run.h5"))
    'run.h5: No such file.'
    """
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, ValueError | OSError):
        return error.args[0] if error.args and isinstance(error.args[0], Message) else str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this; use a smaller size or a Hadamard family."
    return (
        f"Unexpected error ({type(error).__name__}: {error}). Please report it with the log file."
    )


def name_taken(problem: str) -> FileExistsError:
    """The error for an output that would replace something, which only `force` allows.

    >>> str(name_taken("run.h5 already exists"))
    'run.h5 already exists; choose another name or use `force`.'
    """
    return FileExistsError(problem + Message("; choose another name[ or use {force}]."))
