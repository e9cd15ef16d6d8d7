"""JSON text of a run's small fields."""

import dataclasses
import json
from typing import Any

import numpy as np


def to_json(value: Any) -> str:
    """JSON in which numpy values are plain ones, and paths, dates and the like are text."""
    return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
