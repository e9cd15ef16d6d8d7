"""Numbers with units and SI prefixes, as users type and read them."""

import math
import re
from decimal import Decimal

_POWERS = {"f": -15, "p": -12, "n": -9, "µ": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9}
# Micro is also typed as u, or as the Greek letter mu in place of the micro sign.
PREFIXES = _POWERS | dict.fromkeys("uμ", -6)
"""The power of ten that each prefix stands for."""
PREFIXED_UNITS = frozenset({"s", "W", "V", "A", "Hz", "m"})
"""The units that take a prefix; dB, mm and counts do not."""


def prefix_for(value: float, unit: str) -> tuple[str, float]:
    """The prefix that shows `value` as 1 to 999 of `unit`, and the factor that it stands for.

    >>> prefix_for(2.5e-5, "W")
    ('µ', 1e-06)
    """
    if unit not in PREFIXED_UNITS or not value:
        return "", 1.0
    factors = {prefix: float(f"1e{power}") for prefix, power in _POWERS.items()}
    prefix = next((p for p in reversed(factors) if factors[p] <= abs(value)), "f")
    return prefix, factors[prefix]


def format_quantity(value: float, unit: str, digits: int = 4) -> str:
    """`value` in `unit`, to so many significant `digits`.

    >>> format_quantity(2.5e-5, "W")
    '25 µW'
    """
    if not math.isfinite(value):
        return "—"
    prefix, factor = prefix_for(float(f"{value:.{digits}g}"), unit)
    return f"{value / factor:.{digits}g} {prefix}{unit}".strip()


def format_duration(seconds: float) -> str:
    """A rough length of time, such as "45 s" or "2 h 5 min"."""
    if seconds < 1:
        return "under 1 s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def parse_quantity(text: str, unit: str) -> float:
    """The number in `text`, in `unit`. The unit and a prefix are optional.

    >>> [parse_quantity(text, "s") for text in ("10 ms", "10m", "0.01", "0,01")]
    [0.01, 0.01, 0.01, 0.01]
    >>> parse_quantity("40 µm", "mm")
    0.04
    """
    typed, shift = ("m", 3) if unit == "mm" and text.strip().endswith("m") else (unit, 0)
    number = text.strip().removesuffix(typed).strip()
    prefix = number[-1:] if typed in PREFIXED_UNITS and number[-1:] in PREFIXES else ""
    number = with_decimal_point(number.removesuffix(prefix))
    try:
        # In binary arithmetic, 9 ms would come out as 0.009000000000000001 s.
        return float(Decimal(number).scaleb(PREFIXES[prefix] + shift))
    except ArithmeticError, ValueError:
        raise ValueError(f"{text!r} is not a number{unit and ' in ' + unit}.") from None


def with_decimal_point(text: str) -> str:
    """A typed number with a point for its decimal mark. "1,000" is ambiguous, and refused.

    >>> with_decimal_point("0,25")
    '0.25'
    """
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text.strip()):
        raise ValueError(f"{text!r} could be a decimal or thousands; write it without the comma.")
    return text.replace(",", ".")
