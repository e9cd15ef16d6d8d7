"""The channels that a file's columns stand for."""

import re
from collections.abc import Sequence

from ...drivers.protocols import Channel

_WAVELENGTH = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:nm\b|$)")
# In nanometres. Smaller numbers, as in CH2, count the columns.
_SHORTEST = 100


def channels_named(names: Sequence[str], unit: str) -> tuple[Channel, ...]:
    """With wavelengths if every name gives one. Unless all names differ, they are numbered."""
    if not all(names) or len(set(names)) < len(names):
        return tuple(Channel(str(index), unit) for index in range(len(names)))
    found = [_WAVELENGTH.search(name) for name in names]
    wavelengths = [float(match[1].replace(",", ".")) if match else 0 for match in found]
    are_known = min(wavelengths) >= _SHORTEST
    return tuple(
        Channel(name, unit, wavelength if are_known else None)
        for name, wavelength in zip(names, wavelengths, strict=True)
    )
