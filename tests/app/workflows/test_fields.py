import pytest

from ghostbench.app.workflows.fields import fields_of, parse_field
from ghostbench.drivers.settings import Settings, setting


class Typed(Settings):
    ratio: float = setting(1, "Ratio", "")
    count: int = setting(1, "Count", "")
    levels: tuple[float, ...] = setting((), "Levels", "")
    labels: tuple[str, ...] = setting((), "Labels", "")


def read(name, text):
    field = next(field for field in fields_of(Typed) if field.name == name)
    return getattr(Typed(**{name: parse_field(field, text)}), name)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("ratio", "0,125", 0.125),
        ("levels", "0,05; 0,1", (0.05, 0.1)),
        ("levels", "0,0.01", (0, 0.01)),
        ("levels", "0,0,1,1", (0, 0, 1, 1)),
        ("levels", "0,5e-3,1.0,2", (0, 0.005, 1, 2)),
        ("labels", "0,5", ("0", "5")),
    ],
)
def test_commas_are_read_as_meant(name, text, value):
    assert read(name, text) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [("ratio", "1,000"), ("count", "10.000"), ("levels", "0,01"), ("levels", "0,1, 0,25")],
)
def test_a_number_with_two_readings_is_refused(name, text):
    with pytest.raises(ValueError, match="comma"):
        read(name, text)
