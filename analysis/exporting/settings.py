"""What goes into a dataset."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from ...common.settings import Settings, setting
from ..method_lists import ImageMethods, choices_text


class DatasetSettings(Settings):
    methods: ImageMethods = setting(
        ("gi",), "Reconstructions", f"Add each sample's image by {choices_text('image')}."
    )
    ratios: tuple[float, ...] | None = setting(
        None, "Ratios", "Reconstruct at these fractions of the pixel count, not from all readings."
    )
    validation: float = setting(
        0.1, "Validation share", "Fraction of the objects in the validation split.", ge=0, lt=1
    )
    test: float = setting(
        0.1, "Test share", "Fraction of the objects in the test split.", ge=0, lt=1
    )
    seed: int = setting(0, "Split seed", "Picks the objects of each split.", ge=0)
    separate: bool = setting(
        False, "One per pattern set", "Write a numbered dataset for each pattern set."
    )
    weights: Path | None = setting(
        None, "Weights", "Your own weights for a network method.", advanced=True
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError(
                "The validation and test shares leave nothing for training; lower them."
            )
        if any(ratio <= 0 for ratio in self.ratios or ()):
            raise ValueError("A ratio must be above zero, such as 0.05 for 5 %.")
        return self
