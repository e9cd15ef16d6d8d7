"""How values become colours. The window, saved PNGs and figures all draw by this."""

import math
from dataclasses import dataclass

import numpy as np

from ..storage.images import display_range

COLOUR_MAPS = ("gray", "viridis", "inferno", "magma", "cividis", "turbo")
"""Those that the window offers. `Display` takes any of matplotlib's."""

Limits = tuple[float, float]
_MOST_NEGATIVE_LIGHT = 0.5
"""Over the positive light. A correlation image, which swings about zero, has as much of each."""


def automatic_limits(image: np.ndarray) -> Limits:
    """The picture's own range, less a few wild pixels.

    Colour planes that have a true zero begin there, since any other black would change their hues.
    """
    low, high = display_range(image)
    if np.ndim(image) == 3:
        negative, positive = np.nansum(np.maximum(-image, 0)), np.nansum(np.maximum(image, 0))
        if high > 0 and negative < _MOST_NEGATIVE_LIGHT * positive:
            return 0.0, high
    return low, high


@dataclass(frozen=True)
class Display:
    """A value is drawn at `((value - low) / (high - low)) ** gamma` along the colour map.

    Example:
        picture.save("scan.png", display=Display(limits=(0, 2e-9), gamma=0.5, colour_map="magma"))
    """

    limits: Limits | None = None
    """Low and high, in the picture's unit. By default they follow the picture."""
    gamma: float = 1.0
    """Below 1 it brightens the dim parts."""
    colour_map: str = "gray"

    def __post_init__(self) -> None:
        if self.limits and not -math.inf < self.limits[0] < self.limits[1] < math.inf:
            raise ValueError(f"The limits cannot be {self.limits}; give a low and a higher number.")
        if not 0 < self.gamma < math.inf:
            raise ValueError(f"Gamma cannot be {self.gamma}; give a number above 0.")

    def limits_for(self, image: np.ndarray, usual: Limits | None = None) -> Limits:
        """The chosen limits, or the `usual` ones of this kind of picture, or else its own range."""
        return self.limits or usual or automatic_limits(image)

    def shades(self, image: np.ndarray, usual: Limits | None = None) -> np.ndarray:
        """Each value's place along the colour map, as uint8. A missing value is lowest."""
        low, high = self.limits_for(image, usual)
        scaled = np.nan_to_num((np.asarray(image, float) - low) / (high - low)).clip(0, 1)
        return np.rint(255 * scaled**self.gamma).astype(np.uint8)

    def pixels(self, image: np.ndarray, usual: Limits | None = None) -> np.ndarray:
        """An image as uint8: (rows, columns) in grey, and otherwise (rows, columns, 3).

        Red, green and blue planes, (3, rows, columns), need no colour map.
        """
        shades = self.shades(image, usual)
        if shades.ndim == 3:
            return np.moveaxis(shades, 0, 2)
        if self.colour_map == "gray":
            return shades
        from matplotlib import colormaps

        return colormaps[self.colour_map].resampled(256)(shades, bytes=True)[..., :3]
