"""Test objects of the kinds that labs image. They share no code with the training's scenes."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import ndimage

SIDE = 64
Y, X = np.indices((SIDE, SIDE))
DISC = 1.0 * (np.hypot(X - 32, Y - 32) < 26)


def points(rng: Generator) -> np.ndarray:
    image = np.zeros(SIDE * SIDE)
    image[rng.choice(image.size, 15, replace=False)] = rng.uniform(0.5, 1, 15)
    return image.reshape(SIDE, SIDE)


def beads(rng: Generator) -> np.ndarray:
    image = ndimage.gaussian_filter(points(rng), 1.2)
    return image / image.max()


def fringes(rng: Generator) -> np.ndarray:
    angle, period = rng.uniform(0, np.pi), rng.uniform(6, 16)
    return 0.5 + 0.45 * np.sin(2 * np.pi * (X * np.cos(angle) + Y * np.sin(angle)) / period)


def speckle(rng: Generator) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.standard_normal((2, SIDE, SIDE)), (0, 2, 2))
    image = (field**2).sum(0)
    return image / image.max()


def beam(rng: Generator) -> np.ndarray:
    row, column = rng.uniform(24, 40, 2)
    return np.exp(-((Y - row) ** 2 + (X - column) ** 2) / rng.uniform(8, 18) ** 2)


def threads(rng: Generator) -> np.ndarray:
    image = np.full((SIDE, SIDE), 0.9)
    for along, across in [(X, Y), (Y, X)] * 2:
        path = rng.uniform(8, 56) + 6 * np.sin(along / rng.uniform(6, 15) + rng.uniform(0, 6))
        image *= 1 - 0.7 * (np.abs(across - path) < 0.8)
    return image


def steps(rng: Generator) -> np.ndarray:
    """A wedge of five grey levels, at any angle."""
    angle = rng.uniform(0, np.pi)
    along = (X - 32) * np.cos(angle) + (Y - 32) * np.sin(angle)
    return (0.1 + 0.2 * np.clip(along // 10 + 2, 0, 4)) * (np.hypot(X - 32, Y - 32) < 29)


def flawed_disc(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """A clear disc with a square defect of 10 to 30 %, 4 to 8 pixels wide; and where that is."""
    width, (top, left) = rng.integers(4, 9), rng.integers(18, 39, 2)
    defect = np.zeros((SIDE, SIDE), bool)
    defect[top : top + width, left : left + width] = True
    return DISC - rng.uniform(0.1, 0.3) * defect, defect


def two_steps(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two masks that lie side by side: a square and a disc."""
    top, radius = rng.integers(8, 30), rng.uniform(8, 12)
    square = (abs(Y - top - 10) < 11) & (abs(X - 16) < 10)
    return square, np.hypot(Y - rng.uniform(18, 46), X - 46) < radius


KINDS: tuple[Callable[[Generator], np.ndarray], ...]
KINDS = points, beads, fringes, speckle, beam, threads, steps
