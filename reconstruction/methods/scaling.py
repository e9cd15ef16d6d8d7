"""The image's rough level, contrast and sign, from the readings alone."""

import numpy as np

from ..measurement import System

# An image mean this many standard errors from zero shows the sign of the detector's gain.
_CLEAR_SIGN = 6
# A mean below this share of the contrast, as of a few points, may be an error of the dark level.
_DIM = 0.3


class Scaling:
    """Restates a system for an image whose standard deviation is about one.

    Solvers that work in these terms need no constant in the readings' unit. Light is never
    negative, so neither is this image once `sign`, that of the detector's gain, is known. It is 0
    while the readings leave it open, as they can with no dark level.
    """

    def __init__(self, system: System, sign: float | None = None) -> None:
        self._system = system
        mean, variation = system.level_of(system.values), system.variation
        length = float(np.linalg.norm(system.mean_response))
        # The floors serve a flat object, and a scan so short that its mean explains it all.
        coarseness = max(system.operator.coarseness(system.count), 0.05)
        spread = variation / (system.operator.row_power * coarseness) ** 0.5
        if sign is None:
            clear = abs(mean) * length > _CLEAR_SIGN * variation and abs(mean) > _DIM * spread
            sign = float(np.sign(mean)) if clear else 0.0
        self.sign = sign
        spread = (max(spread, 1e-3 * abs(mean)) or 1.0) * (sign or 1)
        self.unit = spread * system.unit
        self.values = (system.values / spread).astype(np.float32)
        self.lowest = 0.0 if sign else -np.inf
        self.mean = max(mean / spread, self.lowest)
        self._per_pixel = 1 / (abs(spread) * system.pixel_power**0.5)

    def pixel_noise(self, noise: float) -> float:
        """What reaches one pixel of this image, from noise in the system's values."""
        return noise * self._per_pixel

    def first_guess(self, start: np.ndarray | None) -> np.ndarray:
        """Flattened. A start that is far out of scale, from another scan say, is no help."""
        if start is not None:
            guess = start.ravel() / self.unit
            if not self._system.mean_response.any():
                guess = guess - guess.mean()
            if guess.std() < 8 and abs(guess.mean() - self.mean) < 8:
                return guess.astype(np.float32)
        return np.full(np.prod(self._system.operator.image_shape), self.mean, np.float32)

    def restore(self, image: np.ndarray) -> np.ndarray:
        return image.astype(float).reshape(self._system.operator.image_shape) * self.unit
