"""Faults of the simulated bench that depend on the readings before."""

import numpy as np

from . import effects
from .settings import SimulationSettings


class Mishaps:
    """A frozen projector, a blocked beam, outliers and a detector's memory.

    Arrays have time along their last axis, and each call goes on where the last one ended.
    `before` is the light before the first reading. `benches` is the shape of the rows that have
    outliers of their own; the channels of one bench all have theirs at the same time.
    """

    def __init__(
        self,
        settings: SimulationSettings,
        rng: np.random.Generator,
        before: effects.Values = 0.0,
        benches: tuple[int, ...] = (),
    ) -> None:
        self._settings, self._rng, self._benches = settings, rng, benches
        self.wanted = any(
            getattr(settings, key)
            for key in ("frozen", "blocked", "bright_outliers", "dark_outliers", "memory")
        )
        """False if `disturb` would change nothing."""
        self.mended = False
        """Someone has restarted the projector and cleared the beam."""
        self._held = self._remembered = before
        self._age = {"bright": np.inf, "dark": np.inf}
        """Readings since the latest stretch of outliers began."""

    def disturb(
        self, levels: np.ndarray, gain: effects.Values, progress: np.ndarray, mean: effects.Values
    ) -> np.ndarray:
        """The light that the detector reports, for patterns that should pass `levels * gain`.

        `progress` is the share of the scan that is done, and `mean` its mean signal.
        """
        settings = self._settings
        light = self._freeze(levels, self._during(settings.frozen, progress)) * gain
        light = light * ~self._during(settings.blocked, progress)
        scanning = np.broadcast_to(progress > 0, (*self._benches, len(progress)))
        light = light * ~self._outliers("dark", settings.dark_outliers, scanning)
        bright = self._outliers("bright", settings.bright_outliers, scanning)
        light = light + settings.outlier_size * mean * bright
        light = effects.remember(light, self._remembered, settings.memory)
        self._remembered = light[..., -1]
        return light

    def _during(self, share: float, progress: np.ndarray) -> np.ndarray:
        since = progress - self._settings.fault_at
        return (since > 0) & (since <= (0 if self.mended else share))

    def _freeze(self, levels: np.ndarray, frozen: np.ndarray) -> np.ndarray:
        latest = np.maximum.accumulate(np.where(frozen, -1, np.arange(len(frozen))))
        shown = np.where(latest < 0, np.expand_dims(self._held, -1), levels[..., latest])
        self._held = shown[..., -1]
        return shown

    def _outliers(self, kind: str, share: float, possible: np.ndarray) -> np.ndarray:
        length = self._settings.outlier_length
        begins = possible & (self._rng.random(possible.shape) < share / length)
        step = np.arange(possible.shape[-1])
        earlier = -1 - np.expand_dims(self._age[kind], -1)
        age = step - np.maximum.accumulate(np.where(begins, step, earlier), axis=-1)
        self._age[kind] = age[..., -1]
        return age < length
