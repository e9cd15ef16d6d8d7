import numpy as np
import pytest

from ghostbench.drivers import InstrumentError, OverRange, ReadingFailed
from ghostbench.drivers.detectors.sr830 import Sr830, Sr830Settings


@pytest.fixture
def build(lamp):
    def opened(panel=None, **settings):
        lock_in = Sr830.emulated(Sr830Settings(**settings), lamp)
        vars(lock_in.emulator).update(panel or {})
        lock_in.open()
        return lock_in

    return opened


@pytest.mark.parametrize(
    ("poles", "left_after_five"), [(1, 0.007), (2, 0.04), (3, 0.125), (4, 0.265)]
)
def test_a_reading_waits_as_long_as_the_filters_slope_needs(build, lamp, poles, left_after_five):
    lock_in = build({"poles": poles, "filter_step": 10})
    lamp.clock.sleep(100)
    assert lock_in.read() == pytest.approx(0.02)
    lamp.set_source(0)
    assert 0 < lock_in.read() < 0.0011 * 0.02
    lamp.set_source(1)
    lamp.clock.sleep(5)
    x = float(lock_in.emulator.answer("SNAP?", "1,2").split(",")[0])
    assert 1 - x / 0.02 == pytest.approx(left_after_five, abs=0.002)


@pytest.mark.parametrize("address", ["GPIB0::8::INSTR", "ASRL3::INSTR"])
def test_x_and_y_are_channels_on_either_port(build, address):
    lock_in = build({"phase": 60}, outputs="X, Y", address=address)
    assert [channel.name for channel in lock_in.channels] == ["X", "Y"]
    assert lock_in.read() == pytest.approx(0.02 * np.array([0.5, 0.75**0.5]), rel=1e-3)


def test_a_wrong_phase_gets_advice_and_does_not_change_r(build):
    x, r = build({"phase": 60}), build({"phase": 60}, outputs="R")
    assert (x.read(), r.read()) == pytest.approx((0.01, 0.02), rel=1e-3)
    assert "60°" in x.advice(0.01) and r.advice(0.02) is None


def test_an_overload_or_a_lost_reference_is_never_a_number(build, lamp):
    lock_in = build({"sensitivity": 0.01})
    with pytest.raises(OverRange):
        lock_in.read()
    lamp.set_source(0.1)
    lamp.clock.sleep(1)
    assert lock_in.read() == pytest.approx(0.002)
    lock_in.emulator.has_reference = False
    with pytest.raises(ReadingFailed, match="reference"):
        lock_in.read()


def test_a_time_constant_of_minutes_is_refused(build):
    with pytest.raises(InstrumentError, match="time constant of 100 s"):
        build({"filter_step": 14})
