"""What an export says of its runs' soundness."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakValueDictionary

from ...reconstruction import PatternSet
from ...storage import Run
from ..diagnosis import diagnose

UNKNOWN = "unknown"
_MOST_NAMED = 10

_in_use: WeakValueDictionary[str, PatternSet] = WeakValueDictionary()


def shared_patterns(run: Run) -> PatternSet:
    """One object for equal pattern sets, so that the work that depends on them is done once."""
    return _in_use.setdefault(run.planned_patterns.checksum, run.planned_patterns)


def verdict_of(run: Run) -> str:
    """A run that is too large to diagnose can still be exported."""
    try:
        return diagnose(replace(run, planned_patterns=shared_patterns(run))).verdict
    except ValueError, MemoryError:
        return UNKNOWN


def name_faulty(names: Sequence[str]) -> str:
    """A sentence for the user; empty if there are no `names`."""
    if not names:
        return ""
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f"Faulty: {', '.join(names[:_MOST_NAMED])}{more}. The diagnosis says why."
