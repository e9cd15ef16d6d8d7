"""What a sweep compares."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import model_validator

from ...common.settings import Settings, setting
from ...reconstruction.catalog import FAMILIES
from ..method_lists import EdgeMethods, ImageMethods, choices_text

if TYPE_CHECKING:
    Family = str
else:
    Family = Literal[tuple(FAMILIES)]

SIMULATION_ONLY = ("patterns", "object", "size", "pairs", "sim")
MOST_PICTURES = 400


class SweepPlan(Settings):
    methods: ImageMethods = setting(("tv", "linear", "dgi"), "Methods", choices_text("image"))
    edges: EdgeMethods = setting((), "Edge methods", choices_text("edges"))
    patterns: tuple[Family, ...] = setting(("white", "pink"), "Patterns", "Families to simulate")
    ratios: tuple[float, ...] | None = setting(
        None,
        "Ratios",
        "Readings over pixels, such as 0.05,0.1,0.2; by default four, each twice the last",
    )
    noise: tuple[float, ...] | None = setting(
        None,
        "Noise levels",
        "Standard deviations over the mean reading, such as 0,0.01; on a run they are added",
    )
    object: str = setting("box", "Object", "A built-in target or an image file")
    size: tuple[int, int] = setting((64, 64), "Size", "Rows x columns")
    pairs: bool = setting(False, "Pairs", "Follow each pattern with its complement")
    sim: str = setting(
        "", "Simulation", "Keys of the simulated bench, such as defocus=1,drift=0.1", advanced=True
    )
    seed: int = setting(0, "Seed", "Seed of the patterns and the noise", advanced=True, ge=0)
    format: Literal["png", "svg", "pdf"] = setting(
        "png", "Format", "File type of the figures", advanced=True
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.methods or self.edges) or not self.patterns:
            raise ValueError("Choose at least one method and one family of patterns.")
        if self.ratios is not None and not (self.ratios and all(0 < r <= 8 for r in self.ratios)):
            raise ValueError("Ratios are fractions of the pixel count, such as 0.125, up to 8.")
        if self.noise is not None and not (self.noise and min(self.noise) >= 0):
            raise ValueError("Noise levels are fractions of the mean reading, such as 0.01.")
        return self
