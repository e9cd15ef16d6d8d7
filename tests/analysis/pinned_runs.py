"""A spread of runs whose pictures are pinned. Each is made from a seed, with no simulator."""

import numpy as np

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run

SHAPE = (16, 16)
CLASSIC = ("tv", "tval3", "linear", "inverse", "gi", "dgi", "ngi")


def scene():
    rows, columns = np.indices(SHAPE)
    return 0.2 + 0.6 * (np.hypot(rows - 6, columns - 9) < 4) + 0.01 * rows


def run_of(family, count, *, noise=0.002, dark=0.3, gain=2.0, missing=(), pairs=False, **fields):
    patterns = make_patterns(
        family, SHAPE, count, seed=3, pairs=pairs, shifts=fields.pop("shifts", None)
    )
    readings = gain * patterns.forward(scene())
    readings += noise * np.abs(readings).mean() * np.random.default_rng(5).standard_normal(count)
    readings[list(missing)] = np.nan
    return Run.from_readings(patterns, readings + (dark or 0), dark, unit="W", **fields)


def cases():
    """Name, run, image methods and edge methods."""
    uneven = np.linspace(0.6, 1.4, SHAPE[1]) * np.ones(SHAPE)
    yield "white", run_of("white", 120), CLASSIC, ("sobel",)
    yield "pairs", run_of("pink", 160, pairs=True, missing=(7, 40)), CLASSIC, ("sobel",)
    yield "no dark", run_of("zigzag", 96, dark=None), CLASSIC, ()
    yield "complete", run_of("hadamard", 256, noise=0), CLASSIC, ()
    yield "negative", run_of("fourier", 200, gain=-1e-6, dark=0.0), CLASSIC, ()
    yield "flat field", run_of("white", 150, flat_field=uneven), CLASSIC, ("sobel",)
    yield "given noise", run_of("raster", 256, noise=0.05, given_noise=0.04), CLASSIC, ()
    yield "three shifts", run_of("white", 300, shifts="ggi"), (), ("ggi",)
    yield "eight shifts", run_of("white", 640, shifts="ssgi"), (), ("ssgi", "cgei")
