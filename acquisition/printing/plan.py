"""What to print, and how large."""

from typing import Literal, Self

from pydantic import model_validator

from ...common.settings import Settings, setting
from ..plan import MAX_SIDE

SHEETS = {"digits": "the nine block digits", "outline": "the placement outline"}


class PrintPlan(Settings):
    target: str = setting(
        "nupt",
        "Target",
        "A built-in target, an image file, "
        + ", or ".join(f"{name} for {what}" for name, what in SHEETS.items()),
    )
    width: float | None = setting(
        None, "Width (mm)", "Width on the page; by default the bench's field", unit="mm", ge=0.1
    )
    height: float | None = setting(
        None, "Height (mm)", "Height on the page; by default in proportion", unit="mm", ge=0.1
    )
    size: tuple[int, int] | None = setting(
        None, "Scan size", "Stretch the target to fill a scan of these rows x columns"
    )
    negative: bool = setting(False, "Negative", "Ink the bright parts instead of the dark ones")
    mirror: bool = setting(
        False, "Mirror", "Flip left and right, for a transparency whose ink faces the detector"
    )
    paper: Literal["a4", "letter", "a3"] = setting("a4", "Paper", "Size of the page")
    border: float = setting(
        4.0,
        "Border (mm)",
        "Black around the target, which stops stray light",
        unit="mm",
        advanced=True,
        ge=0,
    )

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.size and not all(1 <= side <= MAX_SIDE for side in self.size):
            raise ValueError(f"A scan has 1 to {MAX_SIDE} rows and columns, such as 54x98.")
        return self
