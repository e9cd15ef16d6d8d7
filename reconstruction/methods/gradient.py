"""Image gradients: forward differences for total variation, and the Sobel operator."""

import numpy as np


class Gradient:
    """`field` holds the differences down and across; those that would leave the image are zero."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._columns = shape[1]
        self.field = self.zeros(shape)

    @staticmethod
    def zeros(shape: tuple[int, int]) -> np.ndarray:
        return np.zeros((2, shape[0] * shape[1]), np.float32)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """The result is overwritten by the next call."""
        columns, (down, across) = self._columns, self.field
        np.subtract(image[columns:], image[:-columns], out=down[:-columns])
        np.subtract(image[1:], image[:-1], out=across[:-1])
        across[columns - 1 :: columns] = 0
        return self.field

    def sizes(self, image: np.ndarray) -> np.ndarray:
        """Of the gradient at each pixel; their sum is the total variation."""
        down, across = np.square(self(image), self.field)
        return np.sqrt(down + across)

    def transposed(self, field: np.ndarray) -> np.ndarray:
        down, across = field
        image = -down - across
        image[self._columns :] += down[: -self._columns]
        image[1:] += across[:-1]
        return image


def sobel_magnitude(images: np.ndarray) -> np.ndarray:
    """Of the last two axes, scaled so that a step from 0 to 1 gives 1. The border is repeated."""
    padded = np.pad(images, [(0, 0)] * (images.ndim - 2) + [(1, 1)] * 2, mode="edge")
    down = padded[..., 2:, :] - padded[..., :-2, :]
    across = padded[..., 2:] - padded[..., :-2]
    down = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    across = across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]
    return np.sqrt(down**2 + across**2) / 4
