"""JSON text of a run's small fields."""

import json
from typing import Any

import numpy as np


def to_json(value: Any) -> str:
    """JSON in which numpy values are plain ones, and paths, dates and the like are text."""
    return json.dumps(
        value, default=lambda x: x.tolist() if isinstance(x, np.ndarray | np.generic) else str(x)
    )
