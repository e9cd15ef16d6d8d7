"""Cut a continuous trace into one reading per pattern."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from .options import ImportOptions

_PHASES = 20
_WINDOW_PHASES = 8
# The clock is followed over this many periods, which averages noise and still tracks drift.
_CLOCK_PERIODS = 48


@dataclass(frozen=True)
class Cuts:
    """Pattern k lasts from sample `edges[k]` to `edges[k + 1]`; `window` is the part used."""

    trace: np.ndarray
    edges: np.ndarray
    window: tuple[float, float]

    @property
    def period(self) -> float:
        return float(np.mean(np.diff(self.edges)))

    @property
    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The first sample of each reading, and the sample after its last."""
        starts, stops = (
            np.ceil(self.edges[:-1] + part * np.diff(self.edges) - 1e-6).astype(int)
            for part in self.window
        )
        last_samples = np.ceil(self.edges[1:] - 1e-6).astype(int) - 1
        starts = np.minimum(starts, last_samples)
        return starts, np.maximum(stops, starts + 1)

    @cached_property
    def readings(self) -> np.ndarray:
        """The median of each window, which a stray sample from a transition does not move."""
        starts, stops = self.spans
        # A pause between two triggers must not size the table for all.
        longest = int(min((stops - starts).max(), 4 * np.median(stops - starts)))
        places = starts[:, None] + np.arange(longest)
        inside = (places < stops[:, None]) & (places >= 0) & (places < len(self.trace))
        samples = np.where(inside, self.trace.take(places, mode="clip"), np.nan)
        # Several times faster than `nanmedian`. Sorting puts the missing samples last.
        samples.sort(axis=1)
        known = np.count_nonzero(~np.isnan(samples), axis=1)
        middle = np.column_stack([(known - 1) // 2, known // 2])
        return np.take_along_axis(samples, middle, axis=1).mean(axis=1)


def cut_trace(
    trace: np.ndarray, trigger: np.ndarray | None, options: ImportOptions, count: int | None
) -> list[Cuts]:
    """The ways to cut, likeliest first. Only a clock found in the signal leaves more than one."""
    skip = options.skip
    if trigger is not None:
        ways = [_trigger_edges(trigger[skip:], options.trigger_edge)]
        if len(ways[0]) - 1 != count:
            _check_none_lost(skip + ways[0])
    elif options.period is not None:
        room = int((len(trace) - skip) / options.period + 1e-6)
        if room < 1:
            raise SettingError("The period is longer than the trace; check {period} and {skip}.")
        ways = [options.period * np.arange(min(room, count or room) + 1)]
    elif count is None:
        raise SettingError("Set {count}, so that the trace can be cut into that many readings.")
    else:
        signal = _filled(trace[skip:])
        ways = _placements(signal, _clock_edges(signal, count), count)
    start, stop = options.window or _steady_window(trace, skip + ways[0])
    return [Cuts(trace, skip + edges, (start, stop)) for edges in ways]


def _no_clock(count: int) -> SettingError:
    return SettingError(
        f"Cannot find {count} evenly timed patterns in this trace; "
        + Message("check the count, or set {trigger}, or {period} with {skip}.")
    )


def _filled(trace: np.ndarray) -> np.ndarray:
    good = np.flatnonzero(np.isfinite(trace))
    if len(good) in (0, len(trace)):
        return np.nan_to_num(trace)
    return np.interp(np.arange(len(trace)), good, trace[good])


def _trigger_edges(trigger: np.ndarray, edge: str) -> np.ndarray:
    level = _filled(trigger)
    middle = (level.min() + level.max()) / 2
    low, high = (np.median(level[side]) for side in (level <= middle, level >= middle))
    # Two thresholds, so that noise on a slow edge does not count twice.
    up, down = level > low + 0.7 * (high - low), level < low + 0.3 * (high - low)
    decided = np.flatnonzero(up | down)
    state = up[decided].astype(int)
    # A recording that the first pulse itself set off begins in that pulse.
    idle = int(edge == "falling") if edge != "both" else state[:1]
    steps = np.diff(state, prepend=idle)
    starts = decided[{"rising": steps > 0, "falling": steps < 0, "both": steps != 0}[edge]]
    if len(starts) > 3 and starts[0] == decided[0]:
        usual = np.median(np.diff(starts[1:]))
        starts = starts if 0.5 * usual < starts[1] - starts[0] < 1.5 * usual else starts[1:]
    if len(starts) < 2:
        raise SettingError("The trigger has no pulses; check {trigger} and {trigger_edge}.")
    return np.append(starts, starts[-1] + np.median(np.diff(starts))).astype(float)


def _check_none_lost(edges: np.ndarray) -> None:
    lengths = np.diff(edges)
    uneven = np.flatnonzero(
        np.maximum(lengths[1:] / lengths[:-1], lengths[:-1] / lengths[1:]) > 1.7
    )
    if len(uneven):
        raise SettingError(
            f"The triggers near sample {edges[uneven[0] + 1]:.0f} are uneven, and a lost or extra "
            "one shifts every later reading; "
            + Message("set {count:{pulses}} if they are right.", pulses=len(lengths))
        )


def _clock_edges(trace: np.ndarray, count: int) -> np.ndarray:
    """Period boundaries through the whole trace, from the rhythm of its steps."""
    from scipy.ndimage import uniform_filter1d

    if len(trace) < 2.5 * count or count < 8:
        raise _no_clock(count)
    # Differencing over a fifth of a period keeps a finely sampled step above the noise.
    reach = max(1, len(trace) // count // 5)
    steps = np.diff(uniform_filter1d(trace, reach), prepend=trace[0])
    steps = uniform_filter1d(steps, reach)
    activity = np.abs(steps)
    activity = np.minimum(activity, np.quantile(activity, 0.99) or np.inf)
    activity -= activity.mean()
    frequency = _strongest_rhythm(activity, count)

    samples = np.arange(len(trace))
    turning = activity * np.exp(-2j * np.pi * frequency * samples)
    span = max(2, int(min(_CLOCK_PERIODS, count / 4) / frequency))
    beat = uniform_filter1d(uniform_filter1d(turning, span, mode="constant"), span, mode="constant")
    strength = np.abs(beat)
    active = np.flatnonzero(strength > 0.25 * np.median(strength[strength > 0.2 * strength.max()]))
    wander = np.interp(samples, active, np.unwrap(np.angle(beat[active]))) / (2 * np.pi)
    cycles = frequency * samples + wander
    # Blanking between patterns puts the strongest rhythm at a multiple of the pattern rate.
    multiple = float(cycles[active[-1]] - cycles[active[0]]) / count
    if multiple < 0.7 or abs(multiple / round(multiple) - 1) > 0.3:
        raise _no_clock(count)
    cycles = np.maximum.accumulate(cycles / round(multiple))
    cycles -= _phase_of_rise(cycles, steps)
    whole = np.arange(np.floor(cycles[0]), np.ceil(cycles[-1]) + 1)
    period = round(multiple) / frequency
    beyond = (whole - whole.clip(cycles[0], cycles[-1])) * period
    # A step shows in the first sample after it.
    return np.interp(whole, cycles, samples) + beyond - 0.5


def _strongest_rhythm(activity: np.ndarray, count: int) -> float:
    """In cycles per sample: the lowest of the strong spectral lines that `count` allows."""
    from scipy.fft import next_fast_len, rfft
    from scipy.ndimage import uniform_filter1d

    length = int(next_fast_len(2 * len(activity), real=True) or 0)
    lowest = int(0.97 * count * length / len(activity))
    power = np.abs(np.asarray(rfft(activity, length))) ** 2
    # A clock that wanders smears its line over neighbouring frequencies.
    power = uniform_filter1d(power, 1 + 2 * (count // 200))[lowest:]
    first = int(np.argmax(power > 0.4 * power.max()))
    peak = first + int(power[first : first + lowest // 8 + 2].argmax())
    if power[peak] <= 12 * np.median(power[max(0, peak - lowest // 2) : peak + lowest // 2]):
        raise _no_clock(count)
    return (lowest + peak) / length


def _phase_of_rise(cycles: np.ndarray, steps: np.ndarray) -> float:
    """Where in its period the trace rises most: at the change of pattern, or after the blank."""
    rises = steps.clip(0)
    phases = np.arange(2 * _PHASES) / (2 * _PHASES)
    bins = (cycles % 1 * len(phases)).astype(int) % len(phases)
    folded = np.bincount(bins, rises, len(phases))
    closeness = np.cos(2 * np.pi * (phases[:, None] - phases)).clip(0) ** 8
    return float(phases[(closeness @ folded).argmax()] + 0.5 / len(phases))


def _steady_window(trace: np.ndarray, edges: np.ndarray) -> tuple[float, float]:
    """The part of the period that differs most between patterns and least within one."""
    chosen = np.unique(np.linspace(0, len(edges) - 2, 2000).astype(int))
    phases = (np.arange(_PHASES) + 0.5) / _PHASES
    places = edges[chosen, None] + phases * np.diff(edges)[chosen, None]
    folded = _filled(trace).take(np.ceil(places - 0.5).astype(int), mode="clip")
    windows = np.lib.stride_tricks.sliding_window_view(folded, _WINDOW_PHASES, axis=1)
    between, within = windows.mean(axis=2).var(axis=0), windows.var(axis=2).mean(axis=0)
    merit = between - 3 * within
    # Among equally good places, the middle one is farthest from both transitions.
    good = np.flatnonzero(merit >= merit.max() - 0.03 * between.max())
    first = int(good[len(good) // 2])
    return first / _PHASES, (first + _WINDOW_PHASES) / _PHASES


def _placements(trace: np.ndarray, edges: np.ndarray, count: int) -> list[np.ndarray]:
    """Runs of `count` periods that cover the activity. A dark pattern hides the exact start."""
    inside = edges[(edges > -0.3 * np.diff(edges).mean() - 0.5) & (edges < len(trace) + 1)]
    edges = edges[edges >= inside[0]][: len(inside) + 1] if len(inside) else inside
    if len(edges) <= count:
        raise _no_clock(count)
    # Shifted a little, so that each stretch holds the step into its own pattern.
    early = (edges[:-1] - 0.2 * np.diff(edges)).astype(int).clip(0, len(trace) - 1)
    swing = np.maximum.reduceat(trace, early) - np.minimum.reduceat(trace, early)
    total = np.append(0, np.cumsum(np.minimum(swing, np.quantile(swing, 0.75) or np.inf)))
    best = int((total[count:] - total[:-count]).argmax())
    nearby = sorted(range(best - 8, best + 9), key=lambda first: abs(first - best))
    return [edges[first : first + count + 1] for first in nearby if 0 <= first < len(edges) - count]
