"""Settings that list methods, as sweeps and exports have."""

from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator

from ..reconstruction.methods.method import Shows
from ..reconstruction.registry import built_in_methods, check_method
from .pictures import Recipe


def choices_text(gives: Shows) -> str:
    return f"{', '.join(built_in_methods(gives))}, or your own as file.py:solve"


def _checked(methods: tuple[Any, ...], gives: Shows) -> tuple[Any, ...]:
    """Each once. Their names must differ, because rows and columns are called by them."""
    by_name: dict[str, Any] = {}
    for method in methods:
        check_method(method, gives)
        if by_name.setdefault(name := Recipe(method).name, method) != method:
            raise ValueError(f"Two of the methods are called {name}; rename one.")
    return tuple(by_name.values())


ImageMethods = Annotated[tuple[Any, ...], AfterValidator(partial(_checked, gives="image"))]
EdgeMethods = Annotated[tuple[Any, ...], AfterValidator(partial(_checked, gives="edges"))]
