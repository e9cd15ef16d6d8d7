"""Generated objects of the kinds that labs image besides masks: beams, fringes, points and more.

Each function takes a shape and a random generator, and gives an image in no particular unit.
"""

import numpy as np
from numpy.random import Generator

Shape = tuple[int, int]


def beam(shape: Shape, rng: Generator) -> np.ndarray:
    """One to three laser spots: Gaussian, flat-topped, ringed, or of a higher mode."""
    from scipy import special

    scene = np.zeros(shape)
    for _ in range(rng.choice([1, 1, 2, 3])):
        along, across = _axes(shape, rng, 0.3, 0.7)
        waist = min(shape) * log_uniform(rng, 0.05, 0.4)
        along, across = along / waist, across / waist * rng.uniform(0.7, 1.4)
        radius, order = np.hypot(along, across), rng.integers(0, 4, 2)
        match rng.integers(6):
            case 0:
                field = special.eval_hermite(order[0], 2 * along) * np.exp(-2 * radius**2)
                field *= special.eval_hermite(order[1], 2 * across)
            case 1:
                field = radius ** (1 + order[0]) * np.exp(-2 * radius**2)
            case 2:
                field = special.j0(rng.uniform(3, 8) * radius) * np.exp(-0.2 * radius**2)
            case 3:
                field = np.exp(-(radius ** rng.uniform(3, 10)))
            case _:
                field = np.exp(-(radius**2))
        scene += rng.uniform(0.3, 1) * field**2 / (field**2).max()
    return scene


def fringes(shape: Shape, rng: Generator) -> np.ndarray:
    """Straight, curved or circular fringes, sometimes crossed, under an envelope."""
    scene = np.ones(shape)
    for _ in range(rng.choice([1, 1, 1, 2])):
        along, across = _axes(shape, rng, 0.2, 0.8)
        rings = (along**2 + across**2) / min(shape)
        path = rings if rng.random() < 0.25 else along + rings * _now_and_then(rng, 0.4, 0.4)
        phase = 2 * np.pi * path / log_uniform(rng, 3, 0.5 * max(shape)) + 7 * rng.random()
        wave = np.cos(phase + cloud(shape, rng, 3) * _now_and_then(rng, 0.3, 3))
        scene *= 1 + rng.uniform(0.4, 1) * (np.tanh(5 * wave) if rng.random() < 0.15 else wave)
    return scene * _envelope(shape, rng)


def speckle(shape: Shape, rng: Generator) -> np.ndarray:
    """The intensity of a random field, with grains from two pixels to a quarter of the field."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.fftfreq(shape[1]))
    frequency *= 2 * log_uniform(rng, 2, max(3, min(shape) / 4))
    pupil = frequency < 1 if rng.random() < 0.5 else np.exp(-(frequency**2))
    field = np.fft.ifft2(pupil * np.exp(2j * np.pi * rng.random(shape)))
    return np.abs(field / field.std()) ** 2 * _envelope(shape, rng)


def points(shape: Shape, rng: Generator) -> np.ndarray:
    """Stars, beads or pinholes, sharp or a little blurred, sometimes over a glow."""
    from scipy import ndimage

    count = int(log_uniform(rng, 1, 2 + shape[0] * shape[1] / 50))
    scene = np.zeros(shape)
    places = tuple(rng.integers(side, size=count) for side in shape)
    scene[places] = 1 - rng.random(count) * _now_and_then(rng, 0.7, 1)
    if rng.random() < 0.15:
        scene = ndimage.maximum_filter(scene, int(rng.integers(2, 4)))
    elif rng.random() < 0.45:
        scene = ndimage.gaussian_filter(scene, rng.uniform(0.4, 1.8))
    return scene / scene.max() + cloud(shape, rng, 2.5) * _now_and_then(rng, 0.25, 0.08)


def veins(shape: Shape, rng: Generator) -> np.ndarray:
    """Thin lines of several widths, as in a wing, a leaf or a crack, on a shaded ground."""
    lines = np.zeros(shape)
    for _ in range(rng.integers(1, 4)):
        distance = (_from_contour, _from_walls)[rng.integers(2)](shape, rng)
        line = rng.uniform(0.3, 1) * np.exp(-((distance / log_uniform(rng, 0.4, 1.6)) ** 2))
        lines = np.maximum(lines, line)
    lines *= (1 + np.tanh(2 * cloud(shape, rng, 2.5) + rng.uniform(0, 4))) / 2
    ground = 1 + cloud(shape, rng, rng.uniform(1.3, 2.5)) * rng.uniform(0, 0.15)
    return (lines if rng.random() < 0.4 else 1 - lines) * ground * _envelope(shape, rng)


def texture(shape: Shape, rng: Generator) -> np.ndarray:
    """Grain, fibres or cells that fill the field."""
    from scipy import ndimage

    if rng.random() < 0.3:
        cells = np.tanh(_from_walls(shape, rng) / rng.uniform(0.7, 4))
        scene = cells + cloud(shape, rng, 1.5) * rng.uniform(0.03, 0.3)
    else:
        scene = ndimage.gaussian_filter(cloud(shape, rng, rng.uniform(0.3, 2)), 2 * rng.random(2))
        scene = np.tanh(scene / scene.std() * log_uniform(rng, 0.2, 1.5) + rng.normal(0, 0.5))
    return (scene - scene.min()) * _envelope(shape, rng)


def with_defects(scene: np.ndarray, rng: Generator) -> np.ndarray:
    """A scene of 0..1 with a few faint spots, squares or scratches, mostly in its bright parts."""
    scene = scene.copy()
    odds = (scene + 0.1).ravel()
    rows, columns = np.indices(scene.shape)
    for place in rng.choice(scene.size, rng.integers(1, 5), p=odds / odds.sum()):
        down, across = rows - rows.flat[place], columns - columns.flat[place]
        width = log_uniform(rng, 2, 11)
        match rng.integers(6):
            case 0 | 1:
                height = width * rng.choice([1, rng.uniform(0.6, 1.6)])
                spot = (down >= 0) & (down < height) & (across >= 0) & (across < width)
            case 2 | 3:
                spot = np.hypot(down, across) <= width / 2
            case 4:
                spot = np.exp(-((2 * np.hypot(down, across) / width) ** 2))
            case _:
                turned = (across + 1j * down) * np.exp(2j * np.pi * rng.random())
                spot = (1.1 - np.abs(turned.imag)).clip(0, 1) * (np.abs(turned.real) < 1.5 * width)
        depth = log_uniform(rng, 0.08, 0.6) * spot
        darker = rng.random() < 0.85 * scene.flat[place]
        scene = scene * (1 - depth) if darker else scene + depth
    return scene


def cloud(shape: Shape, rng: Generator, exponent: float) -> np.ndarray:
    """Noise of unit spread whose amplitude falls as a power of the frequency."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    spectrum = np.fft.rfft2(rng.standard_normal(shape, np.float32))
    noise = np.fft.irfft2(spectrum * (frequency + 1.5 / max(shape)) ** -exponent, shape)
    return (noise - noise.mean()) / noise.std()


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A number between `low` and `high` whose logarithm is uniform."""
    return low * (high / low) ** rng.random()


def _now_and_then(rng: Generator, probability: float, most: float) -> float:
    return rng.uniform(0, most) * (rng.random() < probability)


def _axes(shape: Shape, rng: Generator, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in pixels about a random point, upright or turned at random."""
    down, across = np.indices(shape) - (rng.uniform(low, high, 2) * shape)[:, None, None]
    turns = rng.integers(4) / 4 if rng.random() < 0.3 else rng.random()
    turned = (across + 1j * down) * np.exp(2j * np.pi * turns)
    return turned.real, turned.imag


def _envelope(shape: Shape, rng: Generator) -> np.ndarray:
    """Even light, a Gaussian beam, or an aperture."""
    radius = np.hypot(*_axes(shape, rng, 0.4, 0.6)) / (min(shape) * rng.uniform(0.3, 0.6))
    return np.exp(-(radius ** rng.choice([0, 0, 0, 2, 2, 30])))


def _from_contour(shape: Shape, rng: Generator) -> np.ndarray:
    """Each pixel's distance from the contour lines of a smooth landscape."""
    height = cloud(shape, rng, rng.uniform(2.5, 4)) * rng.uniform(0.2, 1) + rng.random()
    return np.abs(height % 1 - 0.5) / (np.linalg.norm(np.gradient(height), axis=0) + 1e-6)


def _from_walls(shape: Shape, rng: Generator) -> np.ndarray:
    """Each pixel's distance from the walls between cells around random centres."""
    along, across = _axes(shape, rng, 0.5, 0.5)
    places = along / rng.uniform(1, 2.5) + 1j * across
    centres = rng.choice(places.ravel(), int(log_uniform(rng, 4, 50)))
    distances = np.partition(np.abs(places[..., None] - centres).astype(np.float32), 1)
    return (distances[..., 1] - distances[..., 0]) / 1.5
