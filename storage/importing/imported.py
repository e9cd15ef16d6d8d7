"""An imported run, with the account of how it was read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ...common.messages import for_command
from ..run import Run
from .options import ImportOptions
from .trace import Cuts


@dataclass(frozen=True)
class Imported:
    run: Run
    options: ImportOptions
    """As given, with what the readings settled."""
    origin: str
    """Where in the file the readings stood."""
    remarks: tuple[str, ...]
    """What was done to them."""
    warnings: tuple[str, ...]
    """What was assumed; each names the option that changes it."""
    doubt: str = ""
    """How the readings speak against the pairs or the repeats that were given."""
    cuts: Cuts | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.remarks, *self.warnings, *filter(None, [self.doubt]))

    def with_remarks(self, *remarks: str) -> Self:
        return replace(self, remarks=(*self.remarks, *remarks))

    def with_warning(self, warning: str) -> Self:
        return replace(self, warnings=(*self.warnings, warning))

    def recorded(self, file: str) -> Self:
        """With this account in the run, so that it is saved along."""
        record = {
            "file": file,
            "origin": self.origin,
            "options": self.options.changed(),
            "notes": " ".join(map(for_command, self.notes)),
        }
        plan = self.run.plan | {"import": record}
        return replace(self, run=replace(self.run, label=Path(file).stem, plan=plan))


Attempt = Callable[[ImportOptions], Imported]
"""Imports the same file with other options."""
