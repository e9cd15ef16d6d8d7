"""The eight ways to turn and flip a picture."""

from dataclasses import dataclass

import numpy as np

_DEGREES = (0, 90, 180, 270)


@dataclass(frozen=True)
class Orientation:
    """Rotate clockwise by `rotate` degrees, and then, with `flip`, swap left and right.

    It is false if it changes nothing.

    >>> Orientation(rotate=90).apply(np.array([[1, 2], [3, 4]])).tolist()
    [[3, 1], [4, 2]]
    """

    rotate: int = 0
    flip: bool = False

    def __post_init__(self) -> None:
        if self.rotate not in _DEGREES or self.flip not in (False, True):
            raise ValueError(
                f"An orientation cannot rotate by {self.rotate!r} with flip {self.flip!r}; "
                "give 0, 90, 180 or 270 degrees, and true or false."
            )

    def apply(self, images: np.ndarray) -> np.ndarray:
        """Turn the last two axes, which are rows and columns."""
        if not self:
            return images
        rotated = np.rot90(images, -int(self.rotate) // 90, (-2, -1))
        return np.ascontiguousarray(rotated[..., ::-1] if self.flip else rotated)

    def undo(self, images: np.ndarray) -> np.ndarray:
        """From turned pictures back to the projector's rows and columns."""
        return self.inverse.apply(images)

    @property
    def inverse(self) -> Orientation:
        return self if self.flip else Orientation(-self.rotate % 360)

    def then(self, other: Orientation) -> Orientation:
        """This one followed by `other`."""
        # In a mirror, clockwise is anticlockwise.
        rotate = self.rotate + (-other.rotate if self.flip else other.rotate)
        return Orientation(rotate % 360, self.flip != other.flip)

    def shape(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The rows and columns of such a picture, once it is turned."""
        rows, columns = shape[-2:]
        return (columns, rows) if self.rotate % 180 else (rows, columns)

    def point(self, x: float, y: float, shape: tuple[int, ...]) -> tuple[float, float]:
        """Where a point of a picture of `shape` goes. Pixel [r, c] spans c..c+1, r..r+1."""
        rows, columns = shape[-2:]
        for _ in range(int(self.rotate) // 90):
            x, y, rows, columns = rows - y, x, columns, rows
        return columns - x if self.flip else x, y

    def __bool__(self) -> bool:
        return bool(self.rotate or self.flip)

    def __str__(self) -> str:
        steps = [f"rotated {self.rotate}° clockwise"] * bool(self.rotate)
        return ", then ".join(steps + ["flipped left to right"] * self.flip) or "not turned"


AS_PROJECTED = Orientation()
