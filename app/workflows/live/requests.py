"""What the live view is asked to show, and what it answers."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from ....analysis.pictures import Picture, Recipe
from ....analysis.runs import same_readings, same_scan
from ....storage import Run


@dataclass(frozen=True, eq=False)
class Request:
    run: Run
    image: Recipe
    network: Recipe | None = None
    count: int | None = None
    """How many readings to use; all by default."""
    frame: int | None = None
    live: bool = False
    """Start from the last image. Otherwise solve afresh, as for a picture to keep."""
    raw_signal: bool = False
    edits: int = 0
    """How often the files of the user's own methods have changed."""
    channels: tuple[int, ...] | None = None
    """Those whose sum the network works on; by default the total. The image has them all."""
    made: float = field(default_factory=time.perf_counter)

    @property
    def shown_run(self) -> Run:
        """The run, or its frame that is on show; of several channels, their total."""
        return self.frame_of(self.run.total)

    def frame_of(self, run: Run) -> Run:
        return run if self.frame is None else run.frame(min(self.frame, run.frame_count - 1))

    def has_method_of(self, other: Request, network: bool = False) -> bool:
        """Whether both solve one scan in the same way, for the image or else for the network."""
        if network and (self.network, self.channels) != (other.network, other.channels):
            return False
        is_same = (self.image, self.edits) == (other.image, other.edits)
        return is_same and same_scan(self.run, other.run)

    def has_readings_of(self, other: Request, or_newer: bool = False) -> bool:
        """With `or_newer`, the readings that a scan has added meanwhile make no difference."""
        if (self.count, self.frame, self.live) != (other.count, other.frame, other.live):
            return False
        return (or_newer and self.live) or same_readings(self.run, other.run)


class Answer(NamedTuple):
    """A picture, or the problem that kept it from being made.

    The image of a run with channels is their total, and its `cube` holds each.
    """

    request: Request
    picture: Picture | None = None
    problem: str = ""
