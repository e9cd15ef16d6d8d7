"""What every method declares, is given and returns."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ...common import settings
from ...common.progress import Progress
from ..patterns import PatternSet

Shows = Literal["image", "edges"]


class Data(NamedTuple):
    """What one solve works from."""

    readings: np.ndarray
    """Of the first patterns, with NaN for a missing one. At least one is a number."""
    dark: float | None = None
    """The reading with all mirrors off; None if it is not known."""
    noise: float | None = None
    """The standard deviation of one reading; None if it is not known."""
    image: np.ndarray | None = None
    """An earlier image to start from or, for a method that `takes` an image, that image."""
    progress: Progress | None = None
    light: np.ndarray | float = 1.0
    """For a method that `takes` an image: the flat field that the image was divided by."""


class Result(NamedTuple):
    """A method fills in what it `gives`."""

    image: np.ndarray | None = None
    edges: np.ndarray | None = None
    uncertainty: np.ndarray | None = None


class Method:
    """A way from readings to a picture. The class declares it; an instance is ready to solve.

    Work that depends on the patterns alone belongs in `prepare`.

    Example:
        class Backprojection(Method):
            name, title, summary = "back", "Back", "The patterns weighted by their readings"

            def solve(self, data):
                shown = self.patterns[: len(data.readings)]
                return Result(shown.adjoint(np.nan_to_num(data.readings)))
    """

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    Settings: ClassVar[type[Any]] = settings.Settings
    gives: ClassVar[tuple[str, ...]] = ("image",)
    """Fields of `Result`."""
    takes: ClassVar[Literal["any", "shifted", "own", "image"]] = "any"
    """Any patterns; groups shifted in the way that bears its name; only the patterns that it was
    trained on; or none, because it works on another method's image."""
    has_unit: ClassVar[bool] = True
    """The image is in the readings' unit, and not only defined up to scale and offset."""
    uses_noise: ClassVar[bool] = False
    is_network: ClassVar[bool] = False
    """It has learned what objects look like, so its image is checked against the readings."""
    papers_only: ClassVar[bool] = False
    """It serves only to repeat a paper, so lists put it under their Papers heading."""
    stack_size: ClassVar[int] = 8
    """How many scans `solve_stack` should get at once, between two reports of progress."""
    expects = ""
    """The kind of object that it was trained on, if it draws no other."""

    def __init__(self, patterns: PatternSet, settings: Any) -> None:
        self.patterns, self.settings = patterns, settings
        self.prepare()

    def prepare(self) -> None:
        """Raise ValueError, naming a remedy, if the patterns do not suit."""

    def solve(self, data: Data) -> Result:
        raise NotImplementedError

    def is_unfamiliar(self, data: Data) -> bool:
        """Whether the readings, with the image made from them, are unlike what it `expects`."""
        return False

    def solve_stack(self, scans: Sequence[Data]) -> list[Result]:
        """For a method that solves many scans faster together."""
        return [self.solve(data) for data in scans]
