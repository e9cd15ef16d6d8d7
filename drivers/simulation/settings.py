"""Every effect of the simulated bench, by its key."""

from ...common.units import parse_quantity
from ..protocols import MAX_CHANNELS
from ..settings import Settings, setting


class SimulationSettings(Settings):
    noise: float = setting(
        0.003, "Noise", "Standard deviation of a reading over the mean reading", ge=0, le=100
    )
    shot: float = setting(
        0.3,
        "Shot noise",
        "Share of the noise's variance that grows with the light",
        advanced=True,
        ge=0,
        le=1,
    )
    photons: float | None = setting(
        None,
        "Photon counts",
        "Photons in the mean reading. Counting them replaces the noise",
        advanced=True,
        gt=0,
        le=1e9,
        empty="none",
    )
    snr_db: float | None = setting(
        None,
        "Signal to background",
        "Adds fluctuating room light, this far below the mean signal",
        unit="dB",
        advanced=True,
        ge=-60,
        le=200,
        empty="none",
    )
    background: float = setting(
        0.01, "Background", "Steady room light over the mean signal", ge=0, le=1000
    )
    room_drift: float = setting(
        0.0,
        "Room light drift",
        "Change of the room light across the scan, over the mean signal",
        advanced=True,
        ge=-100,
        le=100,
    )
    room_step: float = setting(
        0.0,
        "Room light step",
        "Sudden change of the room light, over the mean signal",
        advanced=True,
        ge=-100,
        le=100,
    )
    hum: float = setting(
        0.0,
        "Mains hum",
        "Ripple of the room light over the mean signal",
        advanced=True,
        ge=0,
        le=100,
    )
    hum_frequency: float = setting(
        100.0,
        "Hum frequency",
        "Lamps ripple at twice the mains frequency",
        unit="Hz",
        advanced=True,
        gt=0,
        le=1e6,
    )
    uneven: float = setting(
        0.1, "Uneven light", "Share of the light that is lost in the field's corners", ge=0, lt=1
    )
    defocus: float = setting(
        0.3, "Defocus", "Standard deviation of the blur, in pattern pixels", ge=0, le=100
    )
    leakage: float = setting(
        0.002,
        "Mirror leakage",
        "Light from a mirror that is off, over one that is on",
        advanced=True,
        ge=0,
        lt=1,
    )
    drift: float = setting(
        0.001, "Drift", "Relative change of the source across the scan", gt=-1, le=100
    )
    source_step: float = setting(
        0.0, "Source step", "Sudden relative change of the source", advanced=True, gt=-1, le=100
    )
    flicker: float = setting(
        0.0, "Flicker", "Relative amplitude of a regular ripple of the source", ge=0, le=1
    )
    flicker_period: float = setting(
        12.3, "Flicker period", "Readings in one cycle of the flicker", advanced=True, ge=2
    )
    jitter: float = setting(
        0.0,
        "Source jitter",
        "Relative random change of the source from reading to reading",
        advanced=True,
        ge=0,
        le=1,
    )
    lag: int = setting(0, "Lag", "Readings by which the light is late", ge=0, le=10_000)
    delay: float = setting(
        0.0,
        "Video delay",
        "Time before a pattern that was shown reaches the mirrors",
        unit="s",
        advanced=True,
        ge=0,
        le=100,
    )
    settling: float = setting(
        0.0,
        "Slow settling",
        "Time constant with which the reading follows the light",
        unit="s",
        advanced=True,
        ge=0,
        le=100,
    )
    memory: float = setting(
        0.0,
        "Detector memory",
        "Share of each reading that stays in the next",
        advanced=True,
        ge=0,
        lt=1,
    )
    soft_limit: float | None = setting(
        None,
        "Soft limit",
        "Readings bend towards this multiple of the all-on reading",
        advanced=True,
        gt=0,
        empty="none",
    )
    coarse: float = setting(
        0.0,
        "Coarse steps",
        "Readings are rounded to steps of this size, over the mean signal",
        advanced=True,
        ge=0,
        le=100,
    )
    saturation: float | None = setting(
        None,
        "Saturation",
        "Readings clip at this fraction of the all-on reading",
        advanced=True,
        gt=0,
        empty="none",
    )
    bright_outliers: float = setting(
        0.0,
        "Bright outliers",
        "Share of the readings that a flash of stray light hits",
        advanced=True,
        ge=0,
        le=1,
    )
    dark_outliers: float = setting(
        0.0,
        "Dark outliers",
        "Share of the readings that lose their light",
        advanced=True,
        ge=0,
        le=1,
    )
    outlier_size: float = setting(
        0.5, "Outlier size", "Light of a flash, over the mean signal", advanced=True, gt=0, le=1000
    )
    outlier_length: int = setting(
        1,
        "Outlier length",
        "Readings in a row that each outlier lasts",
        advanced=True,
        ge=1,
        le=10_000,
    )
    frozen: float = setting(
        0.0,
        "Frozen projector",
        "Share of the scan for which the projector keeps one picture",
        advanced=True,
        ge=0,
        le=1,
    )
    blocked: float = setting(
        0.0,
        "Blocked beam",
        "Share of the scan for which the beam is blocked",
        advanced=True,
        ge=0,
        le=1,
    )
    fault_at: float = setting(
        0.5,
        "Faults begin at",
        "Share of the scan that is done before a step, a freeze or a block",
        advanced=True,
        ge=0,
        lt=1,
    )
    power: float = setting(
        1e-3,
        "Power",
        "Light on the detector with all mirrors on and no object",
        unit="W",
        advanced=True,
        ge=1e-15,
        le=1e3,
    )
    channels: int = setting(
        1,
        "Channels",
        "Values in a reading: 3 are red, green and blue, and any other number spans 400 to 700 nm",
        ge=1,
        le=MAX_CHANNELS,
    )
    rate: float | None = setting(
        None, "Rate", "Readings a second; without it, as fast as possible", unit="Hz", ge=0.01
    )
    seed: int = setting(0, "Noise seed", "Seed of every random effect", advanced=True, ge=0)


def parse_simulation(text: str, base: SimulationSettings | None = None) -> SimulationSettings:
    """Read `noise=0.01,power=5uW`. Keys that are not named keep their values in `base`."""
    changes: dict[str, str | float] = {}
    for item in filter(str.strip, text.split(",")):
        key, _, value = (part.strip() for part in item.partition("="))
        if not value:
            raise ValueError(
                f"Cannot read {item.strip()!r}; write simulation keys like noise=0.01,lag=1."
            )
        if key in changes:
            raise ValueError(f"The simulation key {key!r} is given twice; keep one.")
        unit = SimulationSettings.unit_of(key)
        changes[key] = parse_quantity(value, unit) if unit else value
    return (base or SimulationSettings()).replace(**changes)
