"""What to train, on what, and for how long."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from ..common.settings import Settings, setting
from ..reconstruction.catalog import FAMILIES

if TYPE_CHECKING:
    Family = str
else:
    Family = Literal[tuple(FAMILIES)]
Side = Annotated[int, Field(ge=8, le=512)]
DEFAULT_MINUTES = 1.5


class TrainingPlan(Settings):
    """Which network to train, on which data, and for how long.

    Example:
        TrainingPlan(network="decoder", size=(32, 32), count=40, minutes=10)
    """

    network: Literal["decoder", "dnn", "hed", "unrolled"] = setting(
        "decoder", "Network", "dnn and decoder serve one pattern set; hed and unrolled serve any"
    )
    data: Literal["scenes", "mnist", "folder", "dataset", "runs"] = setting(
        "scenes",
        "Data",
        "Generated scenes, MNIST, a folder of images, an exported dataset, or measured runs",
    )
    source: Path | None = setting(None, "Source", "The folder or file that holds the data")
    download: bool = setting(False, "Download MNIST", "Fetch MNIST (12 MB) into the source folder")
    patterns: Family | None = setting(
        None,
        "Patterns",
        "Automatic is pink for dnn and decoder, and a mix of families for the others; "
        "a decoder can learn its own",
    )
    patterns_from: Path | None = setting(
        None, "Patterns from", "A run or pattern file whose set to train for"
    )
    size: tuple[Side, Side] | None = setting(
        None, "Size", "Rows and columns; automatic is 54x98 for dnn and decoder, otherwise 64"
    )
    count: int | None = setting(None, "Readings", "Readings in one scan", ge=2, le=2**18)
    ratio: float | None = setting(None, "Ratio", "Readings over pixels", gt=0, le=2)
    pairs: bool = setting(False, "Pairs", "Each pattern is followed by its complement")
    seed: int = setting(0, "Pattern seed", "Seed of the pattern set", advanced=True, ge=0)
    fine_tune: bool = setting(False, "Fine-tune", "Start from the shipped weights")
    start_from: Path | None = setting(None, "Start from", "Fine-tune this weight file instead")
    minutes: float | None = setting(
        None, "Minutes", f"How long to train; automatic is {DEFAULT_MINUTES}", gt=0, le=1e6
    )
    steps: int | None = setting(
        None, "Steps", "Train for this many batches, not for a time", advanced=True, ge=1
    )
    noise: float = setting(
        0.007,
        "Noise",
        "Typical simulated noise over the mean reading; training varies it widely",
        advanced=True,
        ge=0,
        le=10,
    )
    realistic: bool = setting(
        True,
        "Imperfect bench",
        "Simulate uneven light, defocus, stray light and misplaced objects",
        advanced=True,
    )
    published: bool = setting(
        False,
        "As published",
        "Build hed or dnn at its paper's full size, and train it by SGD with momentum",
        advanced=True,
    )
    objects: int | None = setting(
        None, "Objects", "How many objects to generate or use", advanced=True, ge=1, le=2_000_000
    )
    batch: int | None = setting(
        None, "Batch", "Objects in one step of each process", advanced=True, ge=2, le=65_536
    )
    learning_rate: float | None = setting(
        None, "Learning rate", "The highest rate of the schedule", advanced=True, gt=0, le=1
    )
    weight_decay: float = setting(
        0.01, "Weight decay", "Pull of the weights toward zero", advanced=True, ge=0, le=1
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = setting(
        "auto", "Device", "Automatic is CUDA or MPS when present", advanced=True
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for first, second in (
            ("count", "ratio"),
            ("minutes", "steps"),
            ("patterns", "patterns_from"),
        ):
            if getattr(self, first) and getattr(self, second):
                raise ValueError(f"Both {first} and {second} are given; keep one.")
        if self.data in ("folder", "dataset", "runs") and not self.source:
            raise ValueError(f"The {self.data} to train on is not named; give it as the source.")
        if self.data == "scenes" and self.source:
            raise ValueError(
                "Generated scenes need no source; set data to mnist, folder, dataset or runs."
            )
        if self.measured and self.names_patterns:
            raise ValueError(
                "Measured data brings its own patterns; leave patterns, size and count automatic."
            )
        if self.published and (self.network not in ("hed", "dnn") or self.tuning):
            raise ValueError("Only a new hed or dnn can be built as published; turn that off.")
        return self

    def replace(self, **changes: object) -> Self:
        """A checked copy. Changing one of two alternatives, such as count, drops the other."""
        rivals = {"count": "ratio", "minutes": "steps", "patterns": "patterns_from"}
        rivals |= {second: first for first, second in rivals.items()}
        dropped = {rivals[name]: None for name in rivals if changes.get(name)}
        if changes.get("patterns_from"):
            dropped |= dict.fromkeys(("size", "count", "ratio"))
        return super().replace(**dropped | changes)

    @property
    def measured(self) -> bool:
        return self.data in ("dataset", "runs")

    @property
    def tuning(self) -> bool:
        return self.fine_tune or self.start_from is not None

    @property
    def names_patterns(self) -> bool:
        return any((self.patterns, self.patterns_from, self.size, self.count, self.ratio))

    @property
    def learns_patterns(self) -> bool:
        return self.network == "decoder" and self.patterns == "learned" and not self.tuning
