import pytest

from ghostbench.drivers import InstrumentError, OverRange, ReadingFailed
from ghostbench.drivers.detectors.thorlabs import ThorlabsMeter, ThorlabsSettings
from ghostbench.drivers.emulators.visa import scpi_header


@pytest.fixture
def build(lamp):
    return lambda **settings: ThorlabsMeter.emulated(ThorlabsSettings(**settings), lamp)


@pytest.fixture
def meter(build):
    meter = build(wavelength=530)
    meter.open()
    return meter


def test_a_meter_left_in_any_state_reads_fresh_absolute_watts(meter, lamp):
    assert meter.read() == pytest.approx(1e-4)
    lamp.set_source(0.01)
    assert meter.read() == pytest.approx(1e-6)
    described = meter.describe()
    assert (described["head"], described["wavelength_nm"]) == ("S142C", 530)


def test_the_messages_on_the_wire(meter):
    settings = [line for line in meter.emulator.received if "?" not in line]
    assert settings[:5] == [
        "Configure:Scalar:POWer",
        "Sense:Power:Dc:UNIT W",
        "Sense:Power:Dc:Reference:STATe 0",
        "Input:Pdiode:Filter:Lpass:STATe 0",
        "Sense:Correction:WAVelength 530",
    ]
    meter.emulator.received.clear()
    meter.read()
    assert list(meter.emulator.received) == ["READ?"]


@pytest.mark.parametrize(("sample_time", "count"), [(1 / 3000, 180), (1e-3, 60), (3e-3, 20)])
def test_averaging_follows_the_measured_sample_time(build, sample_time, count):
    meter = build()
    meter.emulator.sample_time = sample_time
    meter.open()
    assert meter.set_integration(0.06) == pytest.approx(0.063)
    assert meter.emulator.values["count"] == count


def test_long_averaging_does_not_time_out(build):
    meter = build(averaging=10_000)
    meter.emulator.sample_time = 3e-3
    meter.open()
    assert meter.set_integration(0.02) > 30
    assert meter.read() == pytest.approx(1e-4)


def test_a_locked_range_stays_and_over_range_is_never_a_number(meter, lamp):
    assert meter.set_range(1.5e-4) == 5.5e-4
    lamp.set_source(10)
    with pytest.raises(OverRange):
        meter.read()
    assert meter.set_range(None) is None
    assert meter.read() == pytest.approx(1e-3)


def test_a_wavelength_outside_the_head_is_refused(build):
    with pytest.raises(InstrumentError, match="350 to 1100 nm, not 1550"):
        build(wavelength=1550).open()


def test_a_wavelength_that_the_meter_ignores_is_noticed(build, monkeypatch):
    meter = build(wavelength=530)
    answer = meter.emulator.answer
    deaf = lambda header, value: None if value == "530" else answer(header, value)  # noqa: E731
    monkeypatch.setattr(meter.emulator, "answer", deaf)
    with pytest.raises(InstrumentError, match=r"wavelength setting .it reports 1064"):
        meter.open()


def test_no_head(build):
    meter = build()
    meter.emulator.head = "no sensor,0,0,0,0,0"
    with pytest.raises(InstrumentError, match="no power head"):
        meter.open()


def test_a_thermal_head_is_not_sent_photodiode_commands(build):
    meter = build()
    meter.emulator.head = '"S401C","1","01-Jan-2026",2,18,97'
    meter.open()
    assert not any("Pdiode" in line for line in meter.emulator.received)


def test_zeroing(meter, lamp):
    with pytest.raises(InstrumentError, match="cover the head"):
        meter.zero()
    lamp.set_source(0.01)
    meter.zero()
    assert meter.read() == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("has_device_clear", [True, False])
@pytest.mark.parametrize("times", [1, 2])
def test_a_late_answer_is_never_taken_for_the_next_reading(meter, lamp, has_device_clear, times):
    meter.emulator.has_device_clear = has_device_clear
    meter.emulator.faults.inject("timeout", times=times)
    for _ in range(times):
        with pytest.raises(ReadingFailed):
            meter.read()
    for power in 0.5, 0.25, 0.75:
        lamp.set_source(power)
        assert meter.read() == pytest.approx(1e-4 * power)


def test_an_answer_left_by_another_program_is_skipped(build):
    meter = build()
    meter.emulator.has_device_clear = False
    meter.emulator.write_raw(b"READ?\n")
    meter.open()
    assert (meter.describe()["model"], meter.read()) == ("PM100D", pytest.approx(1e-4))


def test_scpi_keywords_are_short_or_long_and_nothing_between():
    header = scpi_header("SENSe:POWer[:DC]:RANGe[:UPPer]?")
    assert header.fullmatch("sens:pow:rang?") and header.fullmatch("Sense:Power:Dc:Range:UPPer?")
    assert not header.fullmatch("SENS:POWE:RANG?") and not header.fullmatch("SENS:POW:RANG")


@pytest.mark.parametrize("model", ["PM103", "PM103U", "PM100D2"])
def test_a_meter_left_in_peak_mode_measures_steady_light(build, model):
    meter = build()
    meter.emulator.model = model
    meter.open()
    assert meter.read() == pytest.approx(1e-4)
