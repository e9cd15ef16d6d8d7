"""Seeded scans that vary all that users vary: object, patterns, unit, offset, sign, noise, gaps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from ghostbench.drivers.simulation.scenes import generate_scene, generate_shapes
from ghostbench.reconstruction import PatternSet, as_pattern_set, make_patterns
from ghostbench.resources import TARGETS
from ghostbench.storage.images import read_image, resize

Shape = tuple[int, int]

TRANSFORMS = ("multiscale", "zigzag", "walsh", "cake-cutting", "russian-doll", "fourier", "raster")
WHOLE_ONLY = ("hadamard", "walsh-rows", "sequency")
# Labs bring these two as arrays: a Hadamard matrix with shuffled pixels, and four-step sinusoids.
STORED = ("white", "pink", "orthonormal-pink", "scrambled", "sinusoids")
_TWO_READINGS_A_PIXEL = ("orthonormal-pink", "sinusoids")
_MOST_STORED_READINGS, _MOST_STORED_PIXELS = 2048, 2**23


def _grating(shape: Shape, rng: Generator) -> np.ndarray:
    period = rng.choice([2, 3, 4, rng.uniform(2.2, 6), rng.uniform(6, 16)])
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    rows, columns = np.indices(shape)
    along = rows * np.sin(angle) + columns * np.cos(angle)
    wave = np.cos(2 * np.pi * along / period + rng.uniform(0.1, 0.5))
    return (wave > 0).astype(float) if rng.random() < 0.5 else (1 + wave) / 2


def _speckle(shape: Shape, rng: Generator) -> np.ndarray:
    """A rough surface seen through a round pupil, or blurred noise."""
    if rng.random() < 0.4:
        grain = gaussian_filter(rng.random(shape), rng.uniform(0.7, 2))
        return (grain - grain.min()) / np.ptp(grain)
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.fftfreq(shape[1]))
    pupil = frequency <= max(rng.uniform(0.08, 0.3), 1.5 / min(shape))
    intensity = np.abs(np.fft.ifft2(pupil * np.exp(2j * np.pi * rng.random(shape)))) ** 2
    return intensity / intensity.max()


def _points(shape: Shape, rng: Generator) -> np.ndarray:
    image = np.full(shape, rng.choice([0, 0, 0.05]))
    count = int(rng.integers(1, 2 + min(image.size // 40, 40)))
    image.flat[rng.choice(image.size, count, replace=False)] = rng.uniform(0.4, 1, count)
    return image


def _beam(shape: Shape, rng: Generator) -> np.ndarray:
    """A Gaussian or a doughnut."""
    rows, columns = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    centre, widths = rng.uniform(0.3, 0.7, 2), rng.uniform(0.1, 0.4, 2)
    radius = np.hypot((rows - centre[0]) / widths[0], (columns - centre[1]) / widths[1])
    beam = radius ** rng.choice([0, 2]) * np.exp(-(radius**2))
    return beam / beam.max()


OBJECTS: dict[str, Callable[[Shape, Generator], np.ndarray]] = {
    "mask": generate_shapes,
    "scene": generate_scene,
    "grating": _grating,
    "speckle": _speckle,
    "points": _points,
    "beam": _beam,
    "flat": lambda shape, rng: np.full(shape, rng.uniform(0.2, 1)),
}


def photograph(shape: Shape, rng: Generator) -> np.ndarray:
    """A part of a test target. Nothing was fitted to these."""
    image = read_image(TARGETS / f"{rng.choice(['camera', 'astronaut', 'phantom'])}.png")
    top, left = rng.integers(0, 16, 2)
    return resize(image[top:, left:], shape)


HELD_OUT = OBJECTS | {"photograph": photograph}


@dataclass(frozen=True)
class Scan:
    """`readings = gain * <pattern, truth> + offset`, with noise of standard deviation `noise`."""

    seed: int
    kind: str
    family: str
    ratio: float
    noise_share: float
    truth: np.ndarray
    patterns: PatternSet
    readings: np.ndarray
    gain: float
    offset: float
    noise: float
    dark: float | None

    def __repr__(self) -> str:
        return (
            f"<scan {self.seed}: {self.kind}, {self.family} {self.patterns.shape}"
            f"{' in pairs' * self.patterns.pairs}, noise {self.noise_share:.2g}, gain "
            f"{self.gain:.1g}, dark {'unknown' if self.dark is None else 'known'}, "
            f"{np.isnan(self.readings).sum()} gaps>"
        )

    def score(self, image: np.ndarray) -> float:
        """PSNR in dB, unclipped. With no dark level, the image's own offset is not held to it."""
        error = image / self.gain - self.truth
        return -10 * float(
            np.log10(max(error.var() if self.dark is None else (error**2).mean(), 1e-20))
        )


def draw_scan(seed: int, objects: dict = HELD_OUT, largest: int = 256) -> Scan:
    """Seeds from 100,000 were used to fit the solvers' constants; score on those below."""
    rng = np.random.default_rng([14, seed])
    family = str(rng.choice([*TRANSFORMS, "raster", *WHOLE_ONLY, *STORED, "white", "pink"]))
    ratio = 1.0 if family in WHOLE_ONLY else float(rng.choice([0.06, 0.125, 0.25, 0.5, 0.8, 1, 1]))
    if family in ("white", "pink") and rng.random() < 0.15:
        ratio = float(rng.choice([1.3, 3]))
    pairs = family == "fourier" or (family not in _TWO_READINGS_A_PIXEL and rng.random() < 0.3)
    readings_a_pixel = ratio * (2 if pairs or family in _TWO_READINGS_A_PIXEL else 1)
    shape = _draw_shape(rng, family, readings_a_pixel, largest)
    count = max(int(readings_a_pixel * shape[0] * shape[1] / 2), 8) * 2
    patterns = _patterns(family, shape, count, pairs)

    kind = str(rng.choice(list(objects)))
    truth = np.asarray(objects[kind](shape, rng), dtype=float)
    ideal = patterns.forward(truth)
    share = float(rng.choice([0, 10 ** rng.uniform(-6, -4), *10 ** rng.uniform(-3, -0.52, 4)]))
    gain = float(rng.choice([1, 1, -1]) * 10 ** rng.uniform(-9, 5))
    offset = gain * ideal.mean() * float(rng.choice([0, rng.normal(0, 0.3), rng.normal(0, 10)]))
    noise = abs(gain) * share * float(ideal.mean())
    readings = gain * ideal + offset + noise * rng.standard_normal(count)
    if rng.random() < 0.2:
        readings[rng.choice(count, 1 + count // 200, replace=False)] = np.nan
    dark = offset if rng.random() < 0.5 else None
    return Scan(
        seed, kind, family, ratio, share, truth, patterns, readings, gain, offset, noise, dark
    )


def _draw_shape(rng: Generator, family: str, readings_a_pixel: float, largest: int) -> Shape:
    any_size = family in ("multiscale", "white", "pink", "orthonormal-pink", "fourier", "raster")
    while True:
        side = int(rng.choice([8, 16, 32, 64, 128, 256], p=[0.1, 0.2, 0.3, 0.28, 0.08, 0.04]))
        shape = side, side // int(rng.choice([1, 1, 1, 2]) if side > 8 else 1)
        if any_size and side > 8 and rng.random() < 0.25:
            shape = shape[0] - 3, shape[1] * 3 // 4 + 3
        pixels = shape[0] * shape[1]
        count = readings_a_pixel * pixels
        fits = count <= _MOST_STORED_READINGS and count * pixels <= _MOST_STORED_PIXELS
        if side <= largest and (fits or family not in STORED):
            return shape


@lru_cache(maxsize=4)
def _patterns(family: str, shape: Shape, count: int, pairs: bool) -> PatternSet:
    if family == "sinusoids":
        # The four phase steps in turn, so that no pattern is followed by its complement.
        order = np.arange(count)
        order[3:-2:4], order[4:-1:4] = order[3:-2:4] + 1, order[4:-1:4] - 1
        return as_pattern_set(make_patterns("fourier", shape, count).take(order))
    if family != "scrambled":
        return make_patterns(family, shape, count, seed=count, pairs=pairs)
    rng, pixels = np.random.default_rng(count), shape[0] * shape[1]
    rows = np.append(0, 1 + rng.permutation(pixels - 1))[: count // (1 + pairs)]
    shown = make_patterns("hadamard", shape, pixels).take(rows).reshape(len(rows), pixels)
    shown = shown[:, rng.permutation(pixels)]
    return as_pattern_set(np.stack([shown, 1 - shown][: 1 + pairs], 1).reshape(count, *shape))
