"""A picture, and the recipe that it is made by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ..drivers.protocols import Channel
from ..reconstruction.channels import Cube
from ..reconstruction.methods.method import Shows
from ..reconstruction.orientation import AS_PROJECTED, Orientation
from ..reconstruction.own_methods.loading import short_name
from ..reconstruction.registry import MethodLike, built_in_methods
from ..storage.channels import channel_of_sum
from ..storage.files import PathLike
from .colour import colour_weights
from .display import Display
from .doubt import Fit

_NOTEBOOK_PIXELS = 256


@dataclass(frozen=True)
class Recipe:
    """Which method to solve with, and how. It is plain data: making one runs no user's code.

    Example:
        Recipe("hed", "edges", image=Recipe("tval3", settings={"mu": 4096}))
    """

    method: MethodLike = "tv"
    shows: Shows = "image"
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Those that differ from the method's defaults."""
    image: Recipe | None = None
    """What an edge method that takes an image looks at; by default `tv`."""
    channels: tuple[int, ...] | None = None
    """The indices of the channels to add up. By default, an image has each, and edges the total."""

    @property
    def name(self) -> str:
        """The method's name, without the folder of a user's file."""
        method = self.method
        if isinstance(method, str):
            return short_name(method)
        return getattr(method, "__name__", type(method).__name__)

    @property
    def label(self) -> str:
        """The name and the given settings, for a row or a column: "tv smoothing=2"."""
        given = {name: value for name, value in self.settings.items() if value is not None}
        if "weights" in given:
            given["weights"] = Path(given["weights"]).stem
        return " ".join([self.name, *(f"{name}={value}" for name, value in given.items())])

    @property
    def title(self) -> str:
        """As in a menu, such as "TV" or "Unrolled edges"."""
        method = built_in_methods().get(self.name)
        title = method.title if method else self.name
        if weights := self.settings.get("weights"):
            title = Path(weights).stem
        is_plain_image = self.shows == "image" and not (method and method.is_network)
        return title if is_plain_image else f"{title} {self.shows}"

    def with_settings(self, **settings: Any) -> Self:
        return replace(self, settings={**self.settings, **settings})


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """A solved run. `np.asarray(picture)` gives its values, and a notebook draws it.

    Example:
        picture = solve("scan.h5")
        print(picture.unit, picture.settings, picture.warnings)
        picture.save("scan.tif")
    """

    values: np.ndarray
    """(rows, columns), after the frames of a video and then after the channels, if several."""
    recipe: Recipe
    settings: dict[str, Any]
    """All of the method's settings, defaults included."""
    unit: str
    """Empty for edges, and for an image that is defined only up to scale and offset."""
    count: int
    """How many readings it was made from."""
    applied: tuple[str, ...] = ()
    """What was done to the data: repairs, and the flat field."""
    warnings: tuple[str, ...] = ()
    fit: Fit = field(default_factory=Fit)
    """How well a network's image matches the readings."""
    expects: str = ""
    """The kind of object that a network was trained on, if it draws no other."""
    uncertainty: np.ndarray | None = None
    """Of each value, in its unit, from a method that gives one."""
    seconds: float = 0.0
    channels: tuple[Channel, ...] = ()
    """The name, unit and wavelength of each channel in `values`."""
    cube: Cube | None = None
    """All of a run's channels, if it has several, as a few spectra and an image for each."""
    orientation: Orientation = AS_PROJECTED
    """How `values`, `uncertainty` and `cube` have been turned."""

    @property
    def method(self) -> str:
        return self.recipe.name

    @property
    def levels(self) -> tuple[float, float] | None:
        """Black and white, where they do not depend on the picture."""
        return (0.0, 1.0) if self.recipe.shows == "edges" else None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def part(self, channels: Sequence[Channel], chosen: tuple[int, ...]) -> Self:
        """The sum of some of the run's `channels`, by their indices, from this picture's cube."""
        if self.cube is None:
            return self
        channel = channel_of_sum(channels, chosen)
        return replace(
            self,
            values=self.cube.mix(np.bincount(chosen, minlength=len(channels))),
            recipe=replace(self.recipe, channels=chosen),
            unit=self.unit and channel.unit,
            channels=(channel,),
        )

    def turned(self, orientation: Orientation) -> Self:
        """This picture in another orientation, in place of the one that it has."""
        if not (turn := self.orientation.inverse.then(orientation)):
            return self
        return replace(
            self,
            values=turn.apply(self.values),
            uncertainty=None if self.uncertainty is None else turn.apply(self.uncertainty),
            cube=self.cube and replace(self.cube, images=turn.apply(self.cube.images)),
            orientation=orientation,
        )

    def save(self, path: PathLike, force: bool = False, display: Display | None = None) -> None:
        """Write NPY, TIFF or ENVI (.hdr), which keep the values, or PNG, drawn by `display`.

        Three channels are saved in colour, and a cube with its wavelengths. `force` replaces a
        file that ghostbench did not write.
        """
        from ..storage.cubes import ENVI_SUFFIXES, check_cube_path, colour_planes, save_cube
        from ..storage.images import save_image, save_png

        suffix, values, channels = check_cube_path(path), self.values, self.channels
        planes = colour_planes(channels)
        if suffix == ".png" and values.ndim == (3 if planes else 2):
            shown = values[planes] if planes else values
            save_png(path, (display or Display()).pixels(shown, self.levels), force)
        elif len(channels) > 1:
            save_cube(path, values, channels, force)
        elif suffix in ENVI_SUFFIXES:
            save_cube(path, values[..., None, :, :], channels, force)
        else:
            save_image(path, values, self.levels, force)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        size, unit = " x ".join(map(str, self.shape)), f", in {self.unit}" * bool(self.unit)
        what = f"{self.method} {self.recipe.shows}, {size}, from {self.count:,} readings{unit}"
        return f"<{'. '.join([what, *self.warnings])}>"

    def _repr_png_(self) -> bytes:
        from PIL import Image

        planes = self.values.reshape(-1, len(self.channels) or 1, *self.shape[-2:])[-1]
        weights = colour_weights(self.channels)
        weights = np.ones(len(planes)) if weights is None else weights
        pixels = Display().pixels(np.tensordot(weights, np.nan_to_num(planes), 1), self.levels)
        zoom = max(1, _NOTEBOOK_PIXELS // max(self.shape[-2:]))
        Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)).save(png := BytesIO(), "PNG")
        return png.getvalue()
