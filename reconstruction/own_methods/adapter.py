"""Makes a `Method` of a user's function, class or callable object."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from pydantic import create_model

from ...common.settings import Settings, setting
from ..methods.method import Data, Method, Result, Shows
from ..patterns import PatternSet
from .watching import watched

# A user's `solve` is given those of these that it names.
_EXTRAS = ("noise", "start", "progress")


class _Own(Method):
    code: ClassVar[list[Any]]
    """The user's function or class; in a list, so that Python does not bind it."""
    file: ClassVar[str]
    line: ClassVar[int]
    extras: ClassVar[list[str]]

    def prepare(self) -> None:
        [code] = self.code
        self._solve, self._keywords = code, dict(self.settings)
        if isinstance(code, type):
            with watched(self.name, self.file):
                made: Any = code(self.settings) if hasattr(code, "Settings") else code()
                if hasattr(made, "prepare"):
                    made.prepare(self.patterns)
                self._solve, self._keywords = made.solve, {}

    def solve(self, data: Data) -> Result:
        offered = {"noise": data.noise, "start": data.image, "progress": data.progress or _ignore}
        keywords = self._keywords | {name: offered[name] for name in self.extras}
        if self.takes == "image" and data.image is not None:
            arguments, shape = (data.image.copy(),), data.image.shape
        else:
            known = np.isfinite(data.readings)
            shown = self.patterns[: len(known)]
            patterns = shown if known.all() else _WithoutGaps(shown, known)
            arguments = patterns, data.readings[known] - (data.dark or 0)
            shape = shown.image_shape
        with watched(self.name, self.file):
            returned = self._solve(*arguments, **keywords)
        picture = self._checked(returned, shape)
        if "edges" in self.gives:
            return Result(edges=np.abs(picture) / max(np.abs(picture).max(), 1))
        return Result(picture)

    def _checked(self, returned: Any, shape: tuple[int, ...]) -> np.ndarray:
        if hasattr(returned, "detach"):  # A torch tensor.
            returned = returned.detach().cpu().double()
        picture = np.asarray(returned)
        if picture.dtype.kind not in "buif":
            got = f"{picture.dtype} numbers" if picture.ndim else repr(returned)
        elif np.squeeze(picture).shape != tuple(side for side in shape if side > 1):
            got = f"an array of shape {picture.shape}"
        elif not np.isfinite(picture).all():
            got = "NaN or infinity"
        else:
            return picture.astype(float).reshape(shape)
        raise ValueError(
            f"{self.name} ({self.file}, line {self.line}) returned {got}; it must return real, "
            f"finite numbers of shape {shape}."
        )


def adapted(code: Any, name: str, gives: Shows) -> type[Method]:
    """`code` as a method called `name`. Unless it says what it gives, it is taken to give that."""
    if inspect.isclass(code) and issubclass(code, Method):
        return code
    solve = getattr(code, "solve", None) if inspect.isclass(code) else code
    if not callable(solve):
        raise ValueError(f"{name} is neither a function nor a class with a solve method.")
    return _adapted(code, solve, name, gives)


@lru_cache(maxsize=16)
def _adapted(code: Any, solve: Callable[..., Any], name: str, gives: Shows) -> type[Method]:
    function = inspect.unwrap(getattr(solve, "forward", solve))
    # A type may be named that only the user's editor imports.
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    parameters = {n: p for n, p in signature.parameters.items() if n != "self"}
    takes = "image" if next(iter(parameters), "") == "image" else "any"
    if takes == "image" and gives == "image":
        raise ValueError(f"{name} takes an image, so it can only be an edge method.")
    source = getattr(function, "__code__", None)
    declared = {
        "name": name,
        "title": name,
        "summary": (inspect.getdoc(code) or "Your own method").splitlines()[0],
        "Settings": getattr(code, "Settings", None) or _settings_of(code, parameters),
        "gives": (gives,),
        "takes": takes,
        "has_unit": getattr(code, "has_unit", False),
        "uses_noise": "noise" in parameters,
        "code": [code],
        "file": source.co_filename if source else "compiled code",
        "line": source.co_firstlineno if source else 1,
        "extras": [extra for extra in _EXTRAS if extra in parameters],
    }
    return type(name, (_Own,), declared)


def _settings_of(code: Any, parameters: dict[str, inspect.Parameter]) -> type[Settings]:
    """A function's keywords that default to a number, a flag or a text are its settings."""
    fields: dict[str, Any] = {}
    for name, parameter in parameters.items():
        kind, title = type(parameter.default), name.replace("_", " ").capitalize()
        if kind in (bool, int, float, str) and name not in _EXTRAS and not inspect.isclass(code):
            kind = float if parameter.annotation in (float, "float") else kind
            fields[name] = kind, setting(parameter.default, title, title)
    return create_model("Settings", __base__=Settings, **fields)


class _WithoutGaps:
    """The patterns whose readings are known. Unlike indexing the set, it needs no matrix."""

    def __init__(self, patterns: PatternSet, known: np.ndarray) -> None:
        self._patterns, self._known = patterns, np.flatnonzero(known)
        self.image_shape = patterns.image_shape
        self.shape = (len(self._known), *self.image_shape)

    def forward(self, images: ArrayLike) -> np.ndarray:
        return self._patterns.forward(images)[..., self._known]

    def adjoint(self, values: ArrayLike) -> np.ndarray:
        padded = np.zeros((*np.shape(values)[:-1], len(self._patterns)))
        padded[..., self._known] = values
        return self._patterns.adjoint(padded)

    def __len__(self) -> int:
        return len(self._known)

    def __getitem__(self, key: Any) -> Any:
        return self._patterns[self._known[key]]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._patterns, dtype)[self._known]


def _ignore(done: int, total: int) -> None:
    pass
