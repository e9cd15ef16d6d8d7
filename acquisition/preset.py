"""Ready-made experiments, one TOML file each: those in resources/presets, and the user's own."""

import re
import tomllib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from ..common.errors import name_taken
from ..common.settings import Settings
from ..drivers.bench import BenchConfig
from ..reconstruction.catalog import FAMILIES
from ..resources import PRESETS
from ..storage.files import atomic_write, safe_name
from ..storage.home import home
from .plan import ScanPlan

if TYPE_CHECKING:
    from ..analysis.pictures import Recipe

_LARGEST_FILE = 100_000


class Preset(Settings):
    """A scan's settings and the methods that show it, under one title.

    Example:
        save_preset(Preset(title="Quick look", plan=ScanPlan(size=(32, 32), count=256)))
    """

    title: str
    description: str = ""
    plan: ScanPlan = Field(default_factory=ScanPlan)
    image_method: str = "tv"
    image_settings: dict[str, Any] = Field(default_factory=dict)
    network_method: str = ""
    """For the window's second picture; empty for none."""
    network_shows: Literal["edges", "image"] = "edges"
    network_settings: dict[str, Any] = Field(default_factory=dict)
    target: str = "box.png"
    """The simulated bench's object: a built-in target or an image file."""
    outline: tuple[float, float, float, float] | None = None
    """Where the network expects the object: top, left, height, width as fractions of the field."""
    channels: int | None = Field(None, ge=1)
    """Of a simulated bench; by default it keeps its own."""
    papers_only: bool = False
    """It only repeats a paper's experiment, so lists put it under their Papers heading."""

    @property
    def name(self) -> str:
        """What a preset of the user's is called in its file name and on the command line."""
        return _name_of(self.title)

    @property
    def image(self) -> Recipe:
        return _recipe(self.image_method, "image", self.image_settings)

    @property
    def network(self) -> Recipe | None:
        if not self.network_method:
            return None
        return _recipe(self.network_method, self.network_shows, self.network_settings)

    def showing(self, image: Recipe, network: Recipe | None) -> Self:
        """This preset with other methods."""
        return self.replace(
            image_method=image.method,
            image_settings=image.settings,
            network_method=network.method if network else "",
            network_shows=network.shows if network else "edges",
            network_settings=network.settings if network else {},
        )

    def on(self, config: BenchConfig) -> BenchConfig:
        """The bench for this experiment. A real one has the channels that it has."""
        if self.channels is None or config.kind == "real":
            return config
        return config.replace(simulation=config.simulation.replace(channels=self.channels))

    def to_stored(self) -> dict[str, Any]:
        """TOML or JSON values, from which `Preset(**values)` makes it again in any folder."""
        stored = self.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
        # With a file of patterns it matters which settings were given, default or not.
        plan = self.plan.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        patterns = self.plan.patterns
        plan["patterns"] = patterns if patterns in FAMILIES else str(Path(patterns).absolute())
        return stored | {"plan": plan}


def presets() -> dict[str, Preset]:
    """By name: the built-in ones with the default first, then those of the user's that open."""
    found = dict(_built_in())
    for name, path in own_preset_files().items():
        with suppress(ValueError, OSError):
            found[name] = _read(path)
    return found


def preset_named(name: str | None) -> Preset:
    """A built-in preset or one of the user's, by name or title. None gives the default.

    Example:
        plan = preset_named("best-quality").plan
    """
    built_in, own = _built_in(), own_preset_files()
    if name is None or name in built_in:
        return built_in[name or next(iter(built_in))]
    if path := own.get(name) or own.get(_name_of(name)):
        return _read(path)
    if titled := _built_in_called(name):
        return titled
    raise ValueError(f"There is no preset {name!r}; choose from {', '.join([*built_in, *own])}.")


def save_preset(preset: Preset, force: bool = False) -> Path:
    """Keep a preset among the user's own, and return its file. `force` replaces one of that name.

    Example:
        save_preset(preset_named("best-quality").replace(title="Slides"))
    """
    import tomli_w

    if not preset.name:
        raise ValueError("A preset needs a name with a letter or a digit in it.")
    if _built_in_called(preset.title):
        raise ValueError(f"{preset.title} is a built-in preset; choose another name.")
    path = home() / "presets" / f"{preset.name}.toml"
    if path.exists() and not force:
        raise name_taken(f"There is already a preset called {preset.name}")
    text = tomli_w.dumps(preset.to_stored())
    with atomic_write(path, force) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return path


def own_preset_files() -> dict[str, Path]:
    """By name."""
    paths = sorted((home() / "presets").glob("*.toml"))
    return {path.stem: path for path in paths if path.stem not in _built_in()}


@cache
def _built_in() -> dict[str, Preset]:
    tables = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in PRESETS.glob("*.toml")}
    order = {name: table.pop("order") for name, table in tables.items()}
    return {name: Preset(**tables[name]) for name in sorted(tables, key=order.__getitem__)}


def _built_in_called(text: str) -> Preset | None:
    named = _built_in().items()
    return next((preset for name, preset in named if _name_of(text) in (name, preset.name)), None)


def _read(path: Path) -> Preset:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError("It is over 100 kB.")
        stored = tomllib.loads(path.read_text("utf-8-sig"))
        stored.setdefault("title", path.stem)
        return Preset(**stored)
    except (ValueError, RecursionError) as error:
        cause = str(error).rstrip(".")
        raise ValueError(f"The preset {path} cannot be used: {cause}. Correct the file.") from None


def _name_of(title: str) -> str:
    return safe_name("-".join(re.findall(r"[\w.]+", title.casefold())))


def _recipe(method: str, shows: Literal["edges", "image"], settings: dict[str, Any]) -> Recipe:
    from ..analysis.pictures import Recipe

    weights = {"weights": Path(str(settings["weights"]))} if settings.get("weights") else {}
    return Recipe(method, shows, settings | weights)
