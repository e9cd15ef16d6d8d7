"""A bench's calibration and flat field, kept in a file beside its own.

The bench file itself is never rewritten, so what its user wrote there stays.
"""

import json
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from ..drivers.bench import BenchConfig, load_bench
from ..drivers.protocols import Region
from ..drivers.registry import BUILT_IN
from ..storage.files import PathLike, atomic_write
from ..storage.home import home
from .calibration import Calibration
from .setup import FlatField, Setup

FORMAT_VERSION = 1
_LARGEST_FILE = 2**26
"""Bytes; room for a flat field of the largest scan."""
_SAME_LIGHT = {"rate", "seed", "channels"}
"""Simulation keys that change neither the beam nor the settling time."""


def load_setup(config: BenchConfig, bench_file: PathLike | None = None) -> Setup:
    """What was measured on this bench. If that no longer holds, `dropped` says why.

    Args:
        config: The bench's settings.
        bench_file: Its file. By default the one in the benches folder that has these settings.

    Example:
        station.setup = load_setup(station.config, "lab.toml")
    """
    path = _setup_file(config, bench_file)
    if path is None or not path.exists():
        return Setup()
    try:
        with path.open(encoding="utf-8") as file:
            stored = json.loads(file.read(_LARGEST_FILE))
        if stored["format"] > FORMAT_VERSION:
            return Setup(dropped=f"{path.name} is from a newer ghostbench, so it is not used.")
        if stored["instruments"] != _instruments(config):
            return Setup(
                dropped="The instruments' settings have changed, so the earlier calibration and "
                "flat field are not used. Take them again in the Set-up tab."
            )
        return _from_stored(stored)
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        return Setup(
            dropped=f"{path.name} cannot be read, so its calibration and flat field are not used. "
            "Take them again in the Set-up tab."
        )


def save_setup(setup: Setup, config: BenchConfig, bench_file: PathLike | None = None) -> None:
    """Keep `setup` for `load_setup`, which takes the same other arguments."""
    path = _setup_file(config, bench_file)
    if path is None:
        raise ValueError("This bench has no file to keep its calibration beside; save it first.")
    stored: dict[str, Any] = {"format": FORMAT_VERSION, "instruments": _instruments(config)}
    if setup.calibration and setup.calibrated:
        stored["calibration"] = {"date": setup.calibrated.isoformat(), **asdict(setup.calibration)}
    if setup.flat_field and setup.flat_field_taken:
        image, field = setup.flat_field
        date = setup.flat_field_taken.isoformat()
        stored["flat_field"] = {"date": date, "field": field, "image": image.tolist()}
    with atomic_write(path, force=True) as temporary:
        temporary.write_text(json.dumps(stored), encoding="utf-8")


def _setup_file(config: BenchConfig, bench_file: PathLike | None) -> Path | None:
    if bench_file:
        return Path(bench_file).resolve().with_suffix(".setup.json")
    for path in sorted((home() / "benches").glob("*.toml")) if config.kind != "simulated" else ():
        with suppress(OSError, ValueError):
            if load_bench(path).to_stored() == config.to_stored():
                return _setup_file(config, path)
    return home() / "simulated.setup.json" if config.kind == "simulated" else None


def _instruments(config: BenchConfig) -> dict[str, Any]:
    """The settings that a measurement depends on. Leaving out defaults lets releases add keys."""
    options = {"emulated", "external_source", "settling"}
    found = config.model_dump(mode="json", include=options, exclude_defaults=True)
    for role, choice in config.choices():
        if choice.driver in BUILT_IN[role]:
            choice = choice.of(choice.driver, config.driver(role)[1])
        found[role] = choice.model_dump(mode="json")
    if config.kind != "real":
        optics = config.simulation
        found["optics"] = optics.model_dump(mode="json", exclude=_SAME_LIGHT, exclude_defaults=True)
    return found


def _from_stored(stored: dict[str, Any]) -> Setup:
    setup = Setup()
    if "calibration" in stored:
        calibration = TypeAdapter(Calibration).validate_python(stored["calibration"])
        if not 0 <= calibration.settling <= 60:
            raise ValueError("no scan can wait so")
        setup = setup.with_calibration(calibration, _date(stored["calibration"]))
    if "flat_field" in stored:
        flat = stored["flat_field"]
        image, field = np.array(flat["image"], float), Region(*map(float, flat["field"]))
        if image.ndim != 2 or not image.size or not np.isfinite(image).all() or min(field[2:]) <= 0:
            raise ValueError("not a picture of a field")
        setup = setup.with_flat_field(FlatField(image, field), _date(flat))
    return setup


def _date(measurement: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(measurement["date"])
