"""A bench in a few lines of numpy, with many kinds of object and of fault."""

from functools import cache

import numpy as np

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run
from ghostbench.storage.exposures import Kind, make_rows

DARK = 0.05
"""Like every level here, in units of the mean pattern's light."""


@cache
def patterns_of(name, side=32, count=384):
    """`name` is a family, with " pairs" after it if wanted."""
    return make_patterns(name.split()[0], (side, side), count, seed=5, pairs=" " in name)


def scene(kind, side=32, seed=0):
    random = np.random.default_rng(seed)
    down, across = np.mgrid[:side, :side] / side
    picture = np.zeros((side, side))
    if kind == "shapes":
        for y, x, radius, grey in random.uniform([0.2, 0.2, 0.1, 0.4], [0.8, 0.8, 0.25, 1], (2, 4)):
            picture[np.hypot(down - y, across - x) < radius] = grey
        y, x = random.uniform(0.05, 0.4, 2)
        picture[(abs(down - y) < 0.07) & (across > x) & (across < x + 0.55)] = 1
    elif kind == "photograph":
        frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2)) + 0.5 / side
        cloud = np.fft.ifft2(np.fft.fft2(random.normal(size=picture.shape)) / frequency**1.4).real
        picture = (
            (cloud - cloud.min()) / np.ptp(cloud) * (1 - 0.6 * (scene("shapes", side, seed) > 0))
        )
    elif kind == "grating":
        angle, cycles = random.choice([0, 0.4, np.pi / 4, np.pi / 2]), random.choice([4, 5.3, 8])
        wave = np.sin(2 * np.pi * cycles * (np.cos(angle) * across + np.sin(angle) * down) + 0.01)
        picture = (1 + (np.sign(wave) if seed % 2 else wave)) / 2
    elif kind == "bars":
        width, top, left = random.integers(1, 5), *random.integers(2, side // 4, 2)
        for bar in range(3):
            picture[top : top + 5 * width, left + 2 * bar * width :][:, :width] = 1
    elif kind == "box":
        edge = random.integers(2, side // 4 + 1)
        picture[edge:-edge, edge:-edge] = 1
        picture[edge + 4 : -edge - 4, edge + 4 : -edge - 4] = seed % 2
    else:
        picture.flat[random.integers(0, side**2, 1 + seed % 4)] = 1
    return picture


def schedule(count, references):
    """`references` is "scan", "old" (all-on ones only), "blocks" (only at the ends) or "none"."""
    rows = make_rows(Kind.PATTERN, np.zeros(count), pattern=range(count))
    at = np.arange(24, count, 24)
    if references in ("scan", "old"):
        kinds = [Kind.DARK_REFERENCE] * (references == "scan") + [Kind.REFERENCE]
        rows = np.insert(rows, at, make_rows(np.resize(kinds, len(at)), 0.0 * at))
    ends = make_rows(np.repeat([Kind.DARK, Kind.ALL_ON], 8), np.zeros(16))
    return rows if references == "none" else np.concatenate([ends, rows, ends[::-1]])


def measure(patterns, picture, *faults, references="scan", noise=0.003, counts=None, seed=1):
    """A run. A fault is a stage (gain, light or reading) and a function of its values and time."""
    raw, random = schedule(len(patterns), references), np.random.default_rng(seed)
    all_on = np.isin(raw["kind"], [Kind.ALL_ON, Kind.REFERENCE]) * 2.0
    lights = 2 * patterns.forward(picture) / picture.sum()
    values = np.where(raw["pattern"] >= 0, lights[raw["pattern"]], all_on)
    time = np.linspace(0, 1, len(raw))

    def through(stage, values):
        for fault in faults:
            values = fault[1](values, time) if fault[0] == stage else values
        return values

    values = through("detector", through("room", through("source", through("mirrors", values))))
    if counts:
        values = random.poisson(counts * (values + DARK).clip(0)).astype(float)
    else:
        values += DARK + noise * np.sqrt(0.7 + 0.3 * abs(values)) * random.normal(size=len(raw))
    raw["value"] = through("meter", values)
    return Run(patterns, raw)


def during(time, start, stop=2):
    return (time >= start) & (time < stop)


def lag(rows):
    return "mirrors", lambda v, t: np.append(np.zeros(rows), v[:-rows])


def frozen(start, stop=2):
    return "mirrors", lambda v, t: np.where(during(t, start, stop), v[np.argmax(t >= start)], v)


def gain(course):
    return "source", lambda v, t: v * (1 + course(t))


def flicker(depth, period):
    return gain(lambda t: depth * np.sin(2 * np.pi * np.arange(len(t)) / period))


def blocked(start, stop):
    return gain(lambda t: -1.0 * during(t, start, stop))


def room(course):
    return "room", lambda v, t: v + course(t)


def memory(kept):
    return "detector", lambda v, t: np.convolve(v, (1 - kept) * kept ** np.arange(200))[: len(v)]


def soft(limit):
    return "detector", lambda v, t: limit * np.tanh(v / limit)


def clip(share):
    return "meter", lambda v, t: v.clip(max=np.quantile(v, 1 - share))


def stuck(start, stop):
    return "meter", lambda v, t: np.where(during(t, start, stop), v[np.argmax(t >= start)], v)


def spikes(rows, height):
    return "meter", lambda v, t: v + height * np.isin(np.arange(len(v)), rows)


def zeros(rows):
    return "meter", lambda v, t: v * ~np.isin(np.arange(len(v)), rows)


def coarse(step):
    return "meter", lambda v, t: step * np.round(v / step)
