"""Gets the light ready to be measured: allowed, in range, steady and the right way round."""

import math
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakSet

import numpy as np

from ..common.errors import SettingError
from ..drivers.bench import Bench
from ..drivers.errors import InstrumentError
from ..storage.exposures import Kind, usable_values
from .control import Question
from .sampler import Sampler
from .schedule import BLOCK

HEADROOM = 1.5
ALL_ON_QUESTION = Question(
    "all-on",
    "The light source is not under this program's control. Turning all mirrors on sends its "
    "whole beam to the object and the detector. Is that safe?",
    yes="Turn all mirrors on",
    no="Cancel",
)
UNCONTROLLED = "The light source is not under this program's control and may still be on."
STUCK = "The light could not be switched off; switch it off by hand."
_STEADY_INTERVAL = 0.5
_STEADY_CHANGE = 0.001
_LONGEST_WARM_UP = 60.0
MOST_READINGS = 128
_LATE_RISE = 0.15
"""Above what a flickering source does to one all-on reading."""
_LATE_FALL = 0.01
"""Flicker cannot reach a dark reading, so a fall is held to the self-test's limit."""
_LATE_MARGIN = 6
"""Standard deviations, of a noise that is known from a dozen readings."""

Checkpoint = Callable[[], None]
"""Called between readings; it raises to cancel."""

_allowed: WeakSet[Bench] = WeakSet()


class Light(NamedTuple):
    dark: float
    all_on: float
    tops: tuple[float | None, ...]
    """The locked range of the detector, then of any monitor."""
    steady: bool
    advice: str | None
    """The detector's own warning about this much light."""
    noise: float
    """The standard deviation of one reading, between that of dark and that of all-on."""
    readings: int
    """Of each level, that it took to tell them apart: more for noisy or late light."""
    afterglow: float
    """The first dark reading after all-on."""


def may_light(bench: Bench) -> bool:
    """False until the user has agreed to all-on, on a bench whose source we cannot switch off."""
    # A rehearsal asks too, if its bench file declares a laser.
    has_beam = bench.kind == "real" or bench.config.external_source
    return bench.controls_light or not has_beam or bench in _allowed


def allow_light(bench: Bench) -> None:
    _allowed.add(bench)


def light_on(bench: Bench) -> None:
    if not may_light(bench):
        raise SettingError(
            "The light source is not under this program's control, and all mirrors would be "
            "turned on; confirm that this is safe[ ({yes})], or give the bench a shutter."
        )
    bench.set_light(True)


def light_off(bench: Bench) -> str:
    """Darken the bench as far as it can be. Returns a sentence that claims no more than that."""
    try:
        bench.set_light(False)
    except OSError:
        return STUCK
    if bench.controls_light:
        return "The light is off."
    return UNCONTROLLED


def rest(bench: Bench) -> None:
    """Keep the light from the object, and the source warm."""
    if bench.shutter:
        bench.shutter.set_open(False)
    # One pixel fits, however many mirrors the bench gives each.
    bench.projector.show(np.zeros((1, 1), np.float32))


def relight(sampler: Sampler, checkpoint: Checkpoint) -> bool:
    """Switch the light on and wait until it is steady. False if it never was."""
    bench = sampler.bench
    light_on(bench)
    sampler.forget_picture()
    deadline = bench.clock.now() + _LONGEST_WARM_UP
    new = read_level(sampler, 1, checkpoint)[:, 0]
    while bench.clock.now() < deadline:
        bench.clock.sleep(_STEADY_INTERVAL)
        old, new = new, read_level(sampler, 1, checkpoint)[:, 0]
        # Over range there is nothing to compare; the caller deals with that.
        if np.isinf([old, new]).any():
            return True
        allowed = _STEADY_CHANGE * abs(new.mean()) + 2 * _standard_error(old, new)
        if abs(new.mean() - old.mean()) <= allowed:
            return True
    return False


def prepare_light(sampler: Sampler, checkpoint: Checkpoint, peak: float = 0.0) -> Light:
    """Leaves the mirrors off, and the range locked with headroom over all-on and `peak`."""

    def level(transmission: float, count: int = BLOCK // 2) -> np.ndarray:
        return _in_range(read_level(sampler, transmission, checkpoint, count))

    for detector in sampler.detectors:
        detector.set_range(None)
    sampler.sum.forget()
    steady = relight(sampler, checkpoint)
    on = level(1)
    fall = _read_even(sampler, 0, checkpoint, BLOCK)
    off = _in_range(fall[BLOCK // 2 :])
    # Noisy light needs more readings before it can be called absent.
    while not _is_clear(on[:, 0], off[:, 0]) and len(on) < MOST_READINGS:
        on, off = level(1, 2 * len(on)), level(0, 2 * len(on))
    _check_contrast(on[:, 0], off[:, 0])

    peaks = HEADROOM * np.abs(on).max(axis=0)
    peaks[0] = max(peaks[0] * sampler.sum.brightest_share, peak)
    pairs = zip(sampler.detectors, peaks.tolist(), strict=True)
    tops = tuple(detector.set_range(highest or None) for detector, highest in pairs)
    dark, all_on = float(off[:, 0].mean()), float(on[:, 0].mean())
    advise = getattr(sampler.bench.detector, "advice", None)
    advice = advise((dark + all_on) / 2) if advise else None
    noise = _standard_error(on[:, 0], off[:, 0]) * math.sqrt(len(on) / 2)
    return Light(dark, all_on, tops, steady, advice, noise, len(on), float(fall[0, 0]))


def read_level(
    sampler: Sampler,
    transmission: float,
    checkpoint: Checkpoint,
    count: int = BLOCK // 2,
) -> np.ndarray:
    """Readings of an even picture, after a few that an earlier picture may still reach."""
    skipped = max(BLOCK // 2, count // 4)
    return _read_even(sampler, transmission, checkpoint, skipped + count)[skipped:]


def late_light(light: Light, raw: np.ndarray) -> str | None:
    """A sentence if the first reading after a step between dark and all-on misses part of it.

    `raw` ends in the rise from dark to all-on, and `light` holds a fall.
    """
    rows = raw[-2 * BLOCK :]
    if rows["kind"].tolist() != [Kind.DARK] * BLOCK + [Kind.ALL_ON] * BLOCK:
        return None
    off, on = values = usable_values(rows).reshape(2, BLOCK)
    dark, step = off[BLOCK // 2 :].mean(), max(on[-1], light.all_on) - off[-1]
    # Differences leave out the slope of a level that is still on its way.
    variance = np.diff(values[:, 3:]).var(axis=1, ddof=1).mean() / 2
    noise = math.sqrt((variance + light.noise**2) / 2)
    margin, rise = _LATE_MARGIN * noise, on[BLOCK // 2 :].mean() - on[0]
    slow_rise = rise > _LATE_RISE * step + margin
    slow_fall = light.afterglow - light.dark > _LATE_FALL * step + margin
    if not step > 0 or not (slow_rise or slow_fall):
        return None
    arrived = max(1 - max(slow_rise * rise, slow_fall * (light.afterglow - dark)) / step, 0)
    return (
        f"Only {arrived:.0%} of a step in the light, at most, reaches the first reading after it, "
        "so readings hold earlier patterns; calibrate, or lengthen the settling time."
    )


def _read_even(
    sampler: Sampler, transmission: float, checkpoint: Checkpoint, count: int
) -> np.ndarray:
    even = np.broadcast_to(np.float32(transmission), (count, *sampler.shape))
    return sampler.measure(even, lambda *_: checkpoint())


def _in_range(values: np.ndarray) -> np.ndarray:
    if np.isinf(values).any():
        raise InstrumentError(
            "The detector is saturated even in its highest range; dim the source or add a filter."
        )
    return values


def _standard_error(first: np.ndarray, second: np.ndarray) -> float:
    """Of the difference between the means of two blocks of one length."""
    return math.sqrt((first.var(ddof=1) + second.var(ddof=1)) / len(first))


def _is_clear(on: np.ndarray, off: np.ndarray) -> bool:
    contrast, margin = on.mean() - off.mean(), 10 * _standard_error(on, off)
    # Readings that come late look inverted until the blocks outlast the lag.
    return bool(contrast > margin or (contrast < -margin and len(on) >= 4 * BLOCK))


def _check_contrast(on: np.ndarray, off: np.ndarray) -> None:
    contrast, error = on.mean() - off.mean(), _standard_error(on, off)
    if contrast < -4 * error:
        raise InstrumentError(
            "The detector reads less with all mirrors on than off, so the polarity is inverted; "
            "switch the projector's invert setting, or swap the detector's leads."
        )
    if contrast <= 4 * error:
        raise InstrumentError(
            "The detector reads the same with all mirrors on and off, so the beam is blocked or "
            "misses it; check the source, the lens caps, the object and the alignment."
        )
