"""Ready-made experiments, one TOML file each in resources/presets."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ..drivers.bench import BenchConfig
from ..resources import PRESETS
from .plan import ScanPlan


@dataclass(frozen=True)
class Preset:
    title: str
    description: str
    plan: ScanPlan
    image_method: str
    network_method: str
    network_shows: Literal["edges", "image"]
    target: str
    """The simulated bench's object: a built-in target."""
    outline: tuple[float, float, float, float] | None = None
    """Where the network expects the object: top, left, height, width as fractions of the field."""
    channels: int | None = None
    """Of a simulated bench; by default it keeps its own."""

    def on(self, config: BenchConfig) -> BenchConfig:
        """The bench for this experiment. A real one has the channels that it has."""
        if self.channels is None or config.kind == "real":
            return config
        return config.replace(simulation=config.simulation.replace(channels=self.channels))


@cache
def presets() -> dict[str, Preset]:
    """By name, the default first."""
    files = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in PRESETS.glob("*.toml")}
    found = {}
    for name, fields in sorted(files.items(), key=lambda item: item[1]["order"]):
        del fields["order"]
        outline = tuple(fields.pop("outline", ())) or None
        found[name] = Preset(**fields | {"plan": ScanPlan(**fields["plan"]), "outline": outline})
    return found


def preset_named(name: str | None) -> Preset:
    """The default preset for None."""
    known = presets()
    if name is not None and name not in known:
        raise ValueError(f"There is no preset {name!r}; choose from {', '.join(known)}.")
    return known[name or next(iter(known))]
