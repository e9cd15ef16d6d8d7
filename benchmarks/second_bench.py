"""A small bench that shares no code with the simulator, for scoring the diagnosis.

`Panel` and `Photodiode` are plug-ins, loaded as a lab's own would be. Between them stands a
`Table`: a tilted beam, an object finer than the patterns, an amplifier in volts, and any `FAULTS`.
Each fault draws its own size and shape, and none is a shape that the simulator has.
"""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from ghostbench.drivers.bench import Bench, BenchConfig, Choice
from ghostbench.drivers.clock import VirtualClock
from ghostbench.reconstruction import PatternSet

FINER = 2
"""The object's pixels along one of a pattern's."""
_OFF_STATE = 0.0007
_ROOM = 0.04
"""Of the mean signal."""

Random = np.random.Generator
Stage = Callable[[float], float]
"""What a fault does to one reading's light, in units of the mean signal."""


class Table:
    """The optics. Readings have Gaussian `noise` over their mean, or are counts of `photons`.

    Tables with one `seed` give each pattern the same noise, whatever their faults.
    """

    def __init__(
        self,
        scene: np.ndarray,
        patterns: PatternSet,
        seed: int,
        noise: float = 0.0,
        photons: float = 0.0,
        faults: Iterable[str] = (),
    ) -> None:
        rows, columns = patterns.image_shape
        beam = 1 + 0.08 * np.linspace(-1, 1, columns) - 0.05 * np.linspace(-1, 1, rows)[:, None]
        self.truth = beam * scene.reshape(rows, FINER, columns, FINER).mean(axis=(1, 3))
        levels = patterns.forward(self.truth)
        self._weights = self.truth.ravel() / levels.mean()
        self.levels = levels / levels.mean()
        self.noise = noise or photons**-0.5
        self.clock = VirtualClock()
        self.progress = 0.0
        """The share of the patterns that has been shown."""
        self.spoiled: set[int] = set()
        """The patterns whose latest reading no correction could bring back."""
        self.restarted = False
        self.lit = False
        self._seed, self._photons = seed, photons
        shown = np.asarray(patterns, np.float32)
        self._indices = {one.tobytes(): k for k, one in enumerate(shown) if np.ptp(one)}
        self._index: int | None = None
        self._level, self._exposures = 0.0, 0
        self._visits = np.zeros(len(patterns), int)
        self._stages: dict[str, list[Stage]] = {"light": [], "amplifier": [], "converter": []}
        for number, (name, (place, make, _)) in enumerate(FAULTS.items()):
            if name in faults:
                self._stages[place].append(make(self, np.random.default_rng([seed, 1, number])))

    def show(self, picture: np.ndarray) -> None:
        picture = np.asarray(picture, np.float32)
        self._index = self._indices.get(picture.tobytes())
        if self._index is not None:
            self.progress = max(self.progress, (self._index + 1) / len(self.levels))
        mirrors = np.broadcast_to(picture, self.truth.shape).ravel()
        self._level = float(self._weights @ (_OFF_STATE + (1 - _OFF_STATE) * mirrors))

    def read(self, seconds: float) -> float:
        self.clock.sleep(seconds)
        self.spoiled.discard(self._index)
        light = self._through("amplifier", self._through("light", self._level * self.lit) + _ROOM)
        if self._index is None:
            self._exposures += 1
            random = np.random.default_rng([self._seed, 2, self._exposures])
        else:
            self._visits[self._index] += 1
            random = np.random.default_rng([self._seed, 3, self._index, self._visits[self._index]])
        if self._photons:
            counts = random.poisson(self._photons * max(light, 0))
            return self._photons * self._through("converter", counts / self._photons)
        spread = self.noise * np.sqrt(0.5 + 0.5 * max(light, 0))
        return 0.8 * self._through("converter", light + spread * random.standard_normal()) - 0.013

    def spoil(self) -> None:
        if self._index is not None:
            self.spoiled.add(self._index)

    def _through(self, place: str, light: float) -> float:
        for stage in self._stages[place]:
            light = stage(light)
        return light


class Panel:
    settling_time = 0.013
    table: Table

    def show(self, pattern: np.ndarray) -> None:
        self.table.show(pattern)

    def set_light(self, on: bool) -> None:
        self.table.lit = on


class Photodiode:
    unit = "V"
    table: Table

    def set_integration(self, seconds: float) -> float:
        self._seconds = seconds
        return seconds

    def read(self) -> float:
        return self.table.read(self._seconds)


def bench_on(table: Table) -> Bench:
    """A bench of the two plug-ins, on the table's virtual clock."""
    drivers = {"projector": "Panel", "detector": "Photodiode"}
    bench = Bench(
        BenchConfig(**{role: Choice(driver=f"{__file__}:{name}") for role, name in drivers.items()})
    )
    bench.clock = table.clock
    for plugin in bench.instruments.values():
        plugin.instrument.table = table
    return bench


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _either_way(random: Random, low: float, high: float) -> float:
    return random.choice([-1, 1]) * log_uniform(random, low, high)


def _stretch(table: Table, random: Random, longest: float) -> Callable[[], bool]:
    """Whether a fault is on that lasts for a part of the scan, or until someone sees to it."""
    start = random.uniform(0.15, 0.95)
    end = start + log_uniform(random, 0.015, longest)
    return lambda: start < table.progress < end and not table.restarted


def _frozen(table: Table, random: Random) -> Stage:
    is_on, held = _stretch(table, random, 0.6), 0.0

    def stage(light: float) -> float:
        nonlocal held
        if is_on():
            table.spoil()
        else:
            held = light
        return held

    return stage


def _shadow(table: Table, is_on: Callable[[], bool], passed: float) -> Stage:
    def stage(light: float) -> float:
        if not is_on():
            return light
        table.spoil()
        return passed * light

    return stage


def _blocked(table: Table, random: Random) -> Stage:
    """A sleeve in the beam, which lets a little through."""
    return _shadow(table, _stretch(table, random, 0.6), random.uniform(0, 0.08))


def _dust(table: Table, random: Random) -> Stage:
    """Specks that cross the beam, each dimming one reading."""
    rate = log_uniform(random, 0.004, 0.04)
    return _shadow(
        table, lambda: table.progress > 0 and random.random() < rate, random.uniform(0.2, 0.8)
    )


def _warm_up(table: Table, random: Random) -> Stage:
    size, span = _either_way(random, 0.03, 0.25), random.uniform(0.15, 0.7)
    return lambda light: light * (1 + size * -np.expm1(-table.progress / span))


def _mode_hops(table: Table, random: Random) -> Stage:
    """A laser that jumps twice."""
    times, sizes = random.uniform(0.1, 0.9, 2), [_either_way(random, 0.03, 0.15) for _ in "ab"]
    return lambda light: light * (1 + np.dot(table.progress > times, sizes))


def _rectified_lamp(table: Table, random: Random) -> Stage:
    """Ripple with harmonics, in time and not in readings."""
    size, hertz = log_uniform(random, 0.02, 0.15), log_uniform(random, 0.3, 8)
    return lambda light: light * (1 + size * (abs(np.sin(np.pi * hertz * table.clock.now())) - 0.6))


def _cloud(table: Table, random: Random) -> Stage:
    size, middle, width = log_uniform(random, 0.03, 0.3), *random.uniform([0.3, 0.1], [0.9, 0.3])
    return lambda light: light + size * np.exp(-(((table.progress - middle) / width) ** 2))


def _door(table: Table, random: Random) -> Stage:
    size, opens, stays = log_uniform(random, 0.03, 0.3), *random.uniform([0.1, 0.15], [0.7, 0.6])
    return lambda light: light + size * (opens < table.progress < opens + stays)


def _spikes(table: Table, random: Random) -> Stage:
    """Pick-up with a heavy tail."""
    rate, least = log_uniform(random, 0.004, 0.04), log_uniform(random, 0.1, 0.6)

    def stage(light: float) -> float:
        if not table.progress or random.random() > rate:
            return light
        table.spoil()
        return light + least * (1 + random.pareto(2.5))

    return stage


def _phone_screen(table: Table, random: Random) -> Stage:
    """One stretch of unsteady stray light."""
    is_on, size = _stretch(table, random, 0.06), log_uniform(random, 0.15, 1)

    def stage(light: float) -> float:
        if not is_on():
            return light
        table.spoil()
        return light + size * random.uniform(0.4, 1.6)

    return stage


def _buffer(table: Table, random: Random) -> Stage:
    waiting = deque([_ROOM] * int(random.integers(1, 5)))
    return lambda light: waiting.append(light) or waiting.popleft()


def _slow_tail(table: Table, random: Random) -> Stage:
    """Two traps that fill and empty at their own rates, beside a prompt response."""
    shares = log_uniform(random, 0.05, 0.4) * np.array([0.75, 0.25])
    rates, traps = np.array([random.uniform(0.4, 0.8), random.uniform(0.15, 0.3)]), np.zeros(2)

    def stage(light: float) -> float:
        traps[:] += rates * (light - traps)
        return light * (1 - shares.sum()) + shares @ traps

    return stage


def _compression(table: Table, random: Random) -> Stage:
    knee = log_uniform(random, 3, 25)
    return lambda light: light / (1 + light / knee)


def _rail(table: Table, random: Random) -> Stage:
    top = np.quantile(table.levels, random.uniform(0.75, 0.97)) + _ROOM

    def stage(light: float) -> float:
        if light > top:
            table.spoil()
        return min(light, top)

    return stage


def _few_bits(table: Table, random: Random) -> Stage:
    """A converter that rounds down."""
    step = min(table.noise * log_uniform(random, 5, 25), 0.3)
    return lambda light: step * np.floor(light / step)


# Where each acts, how it is made, and the kinds of finding that name it. They act in this order.
FAULTS: dict[str, tuple[str, Callable[[Table, Random], Stage], tuple[str, ...]]] = {
    "frozen projector": ("light", _frozen, ("frozen", "stuck")),
    "blocked beam": ("light", _blocked, ("dropout", "outlier")),
    "dust": ("light", _dust, ("dropout", "outlier")),
    "warm-up": ("light", _warm_up, ("drift",)),
    "mode hops": ("light", _mode_hops, ("drift",)),
    "rectified lamp": ("light", _rectified_lamp, ("flicker",)),
    "cloud": ("light", _cloud, ("background",)),
    "open door": ("light", _door, ("background",)),
    "stray light": ("light", _phone_screen, ("outlier",)),
    "spikes": ("amplifier", _spikes, ("outlier",)),
    "slow tail": ("amplifier", _slow_tail, ("settling",)),
    "compression": ("amplifier", _compression, ("nonlinearity",)),
    "buffer": ("amplifier", _buffer, ("lag",)),
    "rail": ("converter", _rail, ("clipping",)),
    "few bits": ("converter", _few_bits, ("coarse",)),
}
