"""What a bench is made of, and the TOML file that keeps it."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..common.errors import SettingError
from . import registry
from .registry import Role
from .settings import Settings, setting
from .simulation.settings import SimulationSettings

FORMAT_VERSION = 1
_LARGEST_FILE = 1_000_000
# These drivers send commands, perhaps their settings' own text, to whatever address they name.
_FREE_TEXT_DRIVERS = {"scpi", "serial", "sr830"}


class Choice(BaseModel):
    """A driver's name and its settings: `Choice(driver="nidaq", channel="Dev1/ai0")`."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)
    driver: str = "simulated"

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @classmethod
    def of(cls, driver: str, settings: Settings) -> Self:
        """The choice that keeps only what differs from the driver's defaults."""
        return cls(driver=driver, **settings.model_dump(mode="json", exclude_defaults=True))


class BenchOptions(Settings):
    """The keys of a bench that belong to no one instrument."""

    emulated: bool = setting(False, "Emulated", "Run the real drivers on emulators, to rehearse")
    external_source: bool = setting(
        False, "External source", "The light comes from a laser or a lamp, not from the projector"
    )
    mains_frequency: float | None = setting(
        None,
        "Mains frequency",
        "Readings last whole periods of it; without it, of both 50 and 60 Hz, which takes 100 ms",
        unit="Hz",
        ge=10,
        le=1000,
        empty="50 or 60",
    )
    idle_time: float = setting(
        600.0,
        "Idle time",
        "The light goes off this long after the last scan",
        unit="s",
        ge=0,
        le=86_400,
    )
    settling: float | None = setting(
        None,
        "Settling",
        "Measured wait after each pattern; without it, the projector's safe one",
        unit="s",
        ge=0,
        le=100,
    )
    mm_per_pixel: float | None = setting(
        None,
        "Millimetres per pixel",
        "Width of a pixel at the object, for scale bars",
        gt=0,
        empty="unknown",
    )
    measured_at: tuple[int, int] = setting(
        (64, 64), "Measured at", "The scan size at which the pixel was measured", advanced=True
    )
    rotate: Literal[0, 90, 180, 270] = setting(
        0, "Rotate", "Degrees by which the pictures of new runs are turned clockwise"
    )
    flip: bool = setting(False, "Flip", "Then swap left and right, as a mirror does")

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if min(self.measured_at) < 1:
            raise ValueError("measured_at must be rows and columns above zero, such as [64, 64].")
        return self


class BenchConfig(BenchOptions):
    """A whole bench. With no arguments it is the simulated one."""

    projector: Choice = Field(default_factory=Choice)
    detector: Choice = Field(default_factory=Choice)
    monitor: Choice | None = None
    shutter: Choice | None = None
    simulation: SimulationSettings = Field(default_factory=SimulationSettings)

    @model_validator(mode="after")
    def _check_drivers(self) -> Self:
        for role, choice in self.choices():
            registry.check_name(role, choice.driver)
            if choice.driver in registry.BUILT_IN[role]:
                self.driver(role)
        return self

    @property
    def kind(self) -> str:
        """`real` only if every reading is: one simulated instrument makes it `simulated`."""
        simulated = [choice.driver == "simulated" for _, choice in self.choices()]
        if self.emulated and not all(simulated):
            return "emulated"
        return "simulated" if any(simulated) else "real"

    def choices(self) -> Iterator[tuple[Role, Choice]]:
        for role in registry.BUILT_IN:
            if (choice := getattr(self, role)) is not None:
                yield role, choice

    def driver(self, role: Role) -> tuple[Any, Settings]:
        """The class and the checked settings for a role. For a plug-in this runs its code."""
        choice: Choice = getattr(self, role)
        driver = registry.driver_class(role, choice.driver)
        try:
            return driver, registry.settings_class(driver)(**choice.settings)
        except ValueError as error:
            raise ValueError(f"[{role}] {error}") from None

    def to_stored(self) -> dict[str, Any]:
        """JSON values, for a run file."""
        return self.model_dump(mode="json")

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        """The bench of a run, unless using it would let the run file run code or send commands."""
        config = cls(**stored)
        for role, choice in config.choices():
            if not config._is_safe_to_restore(role, choice):
                raise SettingError(
                    "This run's {role} ({driver!r}) needs code or commands that are never "
                    "taken from a run file; choose its bench file[ ({bench})].",
                    role=role,
                    driver=choice.driver,
                )
        return config

    def _is_safe_to_restore(self, role: Role, choice: Choice) -> bool:
        if choice.driver not in registry.BUILT_IN[role]:
            return False
        if self.emulated:
            return True
        names_library = any(isinstance(value, Path) for _, value in self.driver(role)[1])
        return not (names_library or role == "shutter" or choice.driver in _FREE_TEXT_DRIVERS)


def load_bench(path: str | Path) -> BenchConfig:
    """Read a bench file. No plug-in runs until a `Bench` is built from it."""
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"There is no bench file {path}; check its name.")
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"{path} is over 1 MB, so it is not a bench file; choose a .toml file.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save the bench file as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        escape = re.search(r"Unescaped|hex value|Escaped character", str(error))
        remedy = "put a Windows path in 'single quotes'" if escape else "correct that line"
        raise ValueError(f"{path} is not valid TOML: {error}; {remedy}.") from None
    try:
        return _from_table(table, path.resolve().parent)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def save_bench(config: BenchConfig, path: str | Path) -> None:
    """Write the keys that differ from their defaults, replacing the file in one step."""
    path = Path(path)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_text(bench_text(config, path), encoding="utf-8")
        draft.replace(path)
    except PermissionError:
        raise OSError(f"Cannot write {path}: it is read-only or open in another program.") from None
    finally:
        draft.unlink(missing_ok=True)


def bench_text(config: BenchConfig, path: Path) -> str:
    """The TOML of a bench file at `path`, which names its plug-ins relative to itself."""
    import tomli_w

    table: dict[str, Any] = {"format": FORMAT_VERSION}
    table |= config.model_dump(mode="json", exclude_defaults=True)
    for role, choice in config.choices():
        values = choice.model_dump(mode="json").items()
        table[role] = {key: value for key, value in values if value is not None}
        source = registry.plugin_file(choice.driver)
        if source and source[0].is_relative_to(path.resolve().parent):
            file = source[0].relative_to(path.resolve().parent)
            table[role]["driver"] = f"{file.as_posix()}:{source[1]}"
    return tomli_w.dumps(table)


def _from_table(table: dict[str, Any], folder: Path) -> BenchConfig:
    version = table.pop("format", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise ValueError(
            f"Its format is {version!r}, and this ghostbench reads format {FORMAT_VERSION}; "
            "update ghostbench."
        )
    for role in registry.BUILT_IN:
        if role in ("monitor", "shutter") and role not in table:
            continue
        choice = table.get(role)
        if not isinstance(choice, dict) or not isinstance(choice.get("driver"), str):
            raise ValueError(f'It names no {role}; add a [{role}] table with driver = "NAME".')
        if source := registry.plugin_file(choice["driver"]):
            choice["driver"] = f"{folder / source[0]}:{source[1]}"
    return BenchConfig(**table)
