"""The proximal step of total variation with x >= lowest, by warm-started projected dual ascent.

This loop is half of the `tv` method's time. Every view is made once, nothing is allocated, and
scalars are arrays where numpy is quicker that way.
"""

import numpy as np

# 1/4 is the limit for a fixed rate. A long step and a short one in turn are stable together.
_RATES = (0.4, 0.14) * 3
# A strong step must carry further across the image.
_THOROUGH_RATES = (0.14, 0.14, 0.6, 0.2, 1.2, 0.15, 0.35, 0.13)


class TvDenoiser:
    """Approaches argmin strength * TV(x) + |x - target|² / 2, further with every call."""

    def __init__(self, shape: tuple[int, int], lowest: float) -> None:
        columns, pixels = shape[1], shape[0] * shape[1]
        # The zeros before the dual, and those on its far borders, make the divergence four slices.
        padded = np.zeros(columns + 2 * pixels, np.float32)
        self._dual = padded[columns:].reshape(2, pixels)
        self._above, self._left = padded[:pixels], padded[columns + pixels - 1 : -1]
        self._field, self._squares = np.zeros((2, 2, pixels), np.float32)
        self._image, self._size, self._lowest, self._radius = np.zeros((4, pixels), np.float32)
        self._lowest.fill(lowest)
        self._columns = columns

    def __call__(self, target: np.ndarray, strength: float, thorough: bool = False) -> np.ndarray:
        """A flattened image, which the next call overwrites."""
        columns, image, size, dual = self._columns, self._image, self._size, self._dual
        field, squares, radius = self._field, self._squares, self._radius
        down = image[columns:], image[:-columns], field[0, :-columns]
        across = image[1:], image[:-1], field[1, :-1]
        wrapped = field[1, columns - 1 :: columns]
        (square_down, square_across), (dual_down, dual_across) = squares, dual
        radius.fill(strength)
        for rate in (*(_THOROUGH_RATES if thorough else _RATES), None):
            np.add(target, dual_down, image)
            image += dual_across
            image -= self._above
            image -= self._left
            np.maximum(image, self._lowest, out=image)
            if rate is None:
                break
            image *= rate
            np.subtract(*down)
            np.subtract(*across)
            wrapped.fill(0)
            dual += field
            np.square(dual, squares)
            np.add(square_down, square_across, size)
            np.sqrt(size, size)
            np.maximum(size, radius, out=size)
            np.divide(radius, size, size)
            dual_down *= size
            dual_across *= size
        return image
