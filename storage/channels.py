"""A run's channels: their limits, finding some by name or wavelength, and adding them up."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..common.errors import SettingError
from ..drivers.protocols import MAX_CHANNELS, Channel
from .exposures import EXPOSURE, Flag, exposure_type

MAX_RUN_BYTES = 4 * 2**30
"""Of a scan's table, which is held in memory: 520,000 readings of 2,048 channels."""
_MOST_IN_DOUBLE_PRECISION = 64


def checked_channels(channels: Iterable[Channel], count: int, unit: str) -> tuple[Channel, ...]:
    """`count` channels. Without any, they are numbered; a single one needs no name."""
    channels = tuple(channels)
    _check_count(count)
    if count == 1 and (not channels or (len(channels) == 1 and not channels[0].name)):
        return (Channel("", unit),)
    if channels and len(channels) != count:
        raise ValueError(f"{len(channels)} channels are named, but a reading has {count} values.")
    return channels or tuple(Channel(str(index), unit) for index in range(count))


def scan_table_type(channels: int) -> np.dtype:
    """Spectra are kept to seven digits, which is more than a spectrometer gives."""
    return exposure_type(channels, single_precision=channels > _MOST_IN_DOUBLE_PRECISION)


def check_run_size(exposures: int, channels: int) -> None:
    """Refuse a scan whose table would be over the limit."""
    _check_count(channels)
    size = exposures * scan_table_type(channels).itemsize
    if size > MAX_RUN_BYTES:
        raise ValueError(
            f"{exposures:,} readings of {channels:,} channels take {size / 2**30:,.1f} GiB, and a "
            f"run holds at most {MAX_RUN_BYTES >> 30} GiB; take fewer readings, or bin channels."
        )


def _check_count(channels: int) -> None:
    if channels > MAX_CHANNELS:
        raise ValueError(
            f"A reading has {channels:,} channels, and at most {MAX_CHANNELS:,} can be kept; bin "
            "them, or take a narrower range."
        )


def choose_channels(
    channels: Sequence[Channel],
    channel: str | int | None = None,
    band: Sequence[float] | None = None,
) -> tuple[int, ...]:
    """The indices of one channel, of a band from and to some nanometres, or else of the total.

    The total is of the channels that have the first one's unit. Of a lock-in it is X alone, since
    Y is the same light at another phase, and adding it could cancel the signal.
    """
    if channel is not None and band is not None:
        raise SettingError("Give {channel} or {band}, not both.")
    is_total = channel == "total" and all(one.name != "total" for one in channels)
    if channel is not None and not is_total:
        return (_find_channel(channels, channel),)
    if band is not None:
        return _find_band(channels, *sorted(band))
    if {"X", "Y"} <= set(names := [one.name.upper() for one in channels]):
        return (names.index("X"),)
    return tuple(index for index, one in enumerate(channels) if one.unit == channels[0].unit)


def channel_of_sum(channels: Sequence[Channel], chosen: Sequence[int]) -> Channel:
    """What to call the sum of these channels."""
    first, last = channels[chosen[0]], channels[chosen[-1]]
    if len(chosen) == 1:
        return first
    is_total = tuple(chosen) == choose_channels(channels)
    if is_total or first.wavelength is None or last.wavelength is None:
        return Channel("total" if is_total else f"{first.name} to {last.name}", first.unit)
    return Channel(
        f"{first.name} to {last.name}", first.unit, (first.wavelength + last.wavelength) / 2
    )


def _find_channel(channels: Sequence[Channel], which: str | int) -> int:
    """By name, by index from 0, or the nearest to a wavelength such as 532nm. A name wins."""
    names, text = [channel.name for channel in channels], str(which).strip().casefold()
    if which in names:
        return names.index(str(which))
    if isinstance(which, str) and (folded := [name.casefold() for name in names]).count(text) == 1:
        return folded.index(text)
    wavelengths = np.array([channel.wavelength for channel in channels], float)
    if (nm := re.fullmatch(r"(\d+\.?\d*) ?nm", text)) and (
        wavelengths.min() <= float(nm[1]) <= wavelengths.max()
    ):
        return int(np.abs(wavelengths - float(nm[1])).argmin())
    if str(which).removeprefix("-").isdecimal() and -len(names) <= int(which) < len(names):
        return int(which) % len(names)
    by_wavelength = f"a wavelength such as {wavelengths[len(names) // 2]:.0f}nm, "
    raise ValueError(
        f"There is no channel {which!r}; the run has {describe_channels(channels)}. Give a name, "
        f"{by_wavelength * bool(np.isfinite(wavelengths).all())}or a number from 0 to "
        f"{len(names) - 1}."
    )


def _find_band(channels: Sequence[Channel], low: float, high: float) -> tuple[int, ...]:
    inside = [
        index
        for index, channel in enumerate(channels)
        if channel.wavelength is not None and low <= channel.wavelength <= high
    ]
    if not inside:
        raise ValueError(
            f"No channel has a wavelength from {low:g} to {high:g} nm; the run has "
            f"{describe_channels(channels)}."
        )
    return tuple(inside)


def describe_channels(channels: Sequence[Channel]) -> str:
    """Such as "3 channels (red, green, blue)" or "200 channels (400 nm to 700 nm)"."""
    names = [channel.name for channel in channels]
    if len(names) == 1:
        return f"one channel ({names[0]})" if names[0] else "one channel"
    listed = ", ".join(names) if len(names) <= 8 else f"{names[0]} to {names[-1]}"
    return f"{len(names):,} channels ({listed})"


def summed_rows(raw: np.ndarray, chosen: Sequence[int] | np.ndarray) -> np.ndarray:
    """The table with one value in each row: the sum of the channels with these indices.

    A sum must hold the same channels in every row. So those that miss more readings than most,
    as saturated ones do, are left out, and a row in which another is missing has no sum.
    """
    if raw["value"].ndim == 1:
        return raw
    rows = np.empty(len(raw), EXPOSURE)
    for name in set(EXPOSURE.names or ()) - {"value"}:
        rows[name] = raw[name]
    is_range = np.array_equal(chosen, np.arange(chosen[0], chosen[-1] + 1))
    values = raw["value"][:, slice(chosen[0], chosen[-1] + 1) if is_range else np.array(chosen)]
    sums = values.sum(axis=1)
    if (gaps := np.isnan(sums)).any():
        missing = np.isnan(values[gaps] if gaps.mean() < 0.5 else values).sum(axis=0)
        kept = missing <= np.quantile(missing, 0.5, method="lower")
        if not kept.all():
            sums = values.sum(axis=1, where=kept)
    rows["value"] = sums
    partly = (rows["flags"] & int(Flag.PARTLY_OVER_RANGE)) != 0
    # The flag stays where it tells of a channel that the sum had to leave out.
    rows["flags"][partly & (~gaps | np.isnan(sums))] -= int(Flag.PARTLY_OVER_RANGE)
    rows["flags"][partly & np.isnan(sums)] |= int(Flag.OVER_RANGE)
    return rows
