import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.common.units import format_quantity, parse_quantity


@pytest.mark.parametrize(
    "text", ["9 ms", "9ms", "9m", "0.009", "0,009 s", " 9e-3 ", "9000 µs", "9000 us", "9000μs"]
)
def test_a_time_can_be_typed_in_many_ways(text):
    assert parse_quantity(text, "s") == 0.009


@pytest.mark.parametrize("text", ["2 min", "1 h", "1,000", "1,000 ms", "5 mm", "ms", ""])
def test_an_unknown_unit_or_an_ambiguous_comma_is_refused(text):
    with pytest.raises(ValueError, match=r"not a number|thousands"):
        parse_quantity(text, "s")


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [(0, "W", "0 W"), (-1e-3, "V", "-1 mV"), (0.99999, "s", "1 s"), (850, "nm", "850 nm")],
)
def test_a_quantity_is_shown_with_the_prefix_that_suits_it(value, unit, text):
    assert format_quantity(value, unit) == text


@given(st.floats(1e-20, 1e15), st.sampled_from(["s", "W", "m", "Hz", "nm", ""]))
def test_a_shown_quantity_reads_back(value, unit):
    shown = format_quantity(value, unit, 6)
    assert parse_quantity(shown, unit) == pytest.approx(value, rel=1e-5, abs=0)
