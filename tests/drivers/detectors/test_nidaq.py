import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.drivers import InstrumentError, OverRange, ReadingFailed, Region
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.detectors.nidaq import NiDaq
from ghostbench.drivers.detectors.nidaq_settings import NiDaqSettings
from ghostbench.drivers.detectors.pulses import average_pulses, check_pulses, find_pulses
from ghostbench.drivers.emulators import daqmx

LEVELS = np.random.default_rng(0).random(200)
VOLTS = 0.2 * LEVELS


@pytest.fixture
def build(lamp):
    def opened(**settings):
        daq = NiDaq.emulated(NiDaqSettings(trigger_channel="Dev1/ai1", **settings), lamp)
        daq.open()
        daq.set_range(0.4)
        return daq

    return opened


@pytest.fixture
def batch(lamp):
    def take(daq, levels=LEVELS, period=50e-6, duty=0.8, pulses=None, exact=True):
        daq.arm(pulses or len(levels), period)
        lamp.play(levels.reshape(-1, 1, 1), Region(), period, duty * period)
        return daq.collect(exact)

    return take


@pytest.mark.parametrize("wiring", [{}, {"inverted": True}, {"trigger_active_low": True}])
@pytest.mark.parametrize("period", [50e-6, 1e-3])
def test_each_reading_is_the_mean_inside_its_pulse(build, batch, wiring, period):
    daq = build(**wiring)
    assert batch(daq, period=period) == pytest.approx(VOLTS, abs=2e-4)
    assert daq.read() == pytest.approx(0.2, abs=1e-5)


@pytest.mark.parametrize("triggered", [False, True])
def test_the_range_holds_the_peaks_of_chopped_light(build, batch, monkeypatch, triggered):
    read = daqmx.Task.read_many_sample

    def chopped(task, data, *arguments, **options):
        count = read(task, data, *arguments, **options)
        data[0] *= 5 * (np.arange(count) % 5 == 0)
        return count

    monkeypatch.setattr(daqmx.Task, "read_many_sample", chopped)
    daq = build()
    daq.set_range(None)
    read_all_on = (lambda: batch(daq, np.ones(8), 1e-3).mean()) if triggered else daq.read
    daq.set_range(1.5 * read_all_on())
    assert read_all_on() == pytest.approx(0.2, rel=0.02)


def test_the_start_of_each_pulse_is_discarded(build, batch):
    gains = []
    for discard in 0.0, 600e-6:
        daq = build(discard=discard)
        daq.emulator.rise_time = 100e-6
        gains.append(batch(daq, period=1e-3).sum() / VOLTS.sum())
        daq.close()
    assert gains == pytest.approx([0.875, 1], abs=0.005)


@pytest.mark.parametrize("how", [{"pulses": 199}, {"pulses": 201}, {"duty": 1.1}])
def test_a_wrong_pulse_count_fails_the_batch_and_spares_the_next(build, batch, how):
    daq = build()
    with pytest.raises(ReadingFailed, match="trigger pulses in place of"):
        batch(daq, **how)
    assert batch(daq) == pytest.approx(VOLTS, abs=2e-4)


def test_an_inexact_batch_gives_every_pulse(build, batch):
    assert batch(build(), pulses=300, exact=False) == pytest.approx(VOLTS, abs=2e-4)


def test_a_glitch_does_not_make_up_for_a_lost_pulse():
    high = np.tile([0] * 4 + [1] * 16, 10).astype(bool)
    high[60:80] = False
    high[121] = True
    starts, ends = find_pulses(np.append(high, False))
    with pytest.raises(ReadingFailed, match="glitches"):
        check_pulses(starts, ends, 10)


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=20), st.integers(5, 30), st.integers(0, 4))
def test_whole_pulses_are_averaged_and_cut_ones_dropped(values, width, cut):
    high = np.tile([False, False] + [True] * width, len(values))
    signal = np.where(high, np.repeat(values, width + 2), 9.0)
    high = np.concatenate([[True] * cut, high, [False], [True] * cut]).astype(bool)
    signal = np.concatenate([[9.0] * cut, signal, [9.0] * (cut + 1)])
    means = average_pulses(signal[None], *find_pulses(high), None, 2.0)
    assert means[0] == pytest.approx(values)


def test_clipped_samples_are_over_range(build, batch):
    daq = build(voltage_range=0.1)
    assert np.array_equal(np.isinf(batch(daq, np.array([0.2, 0.9, 0.3]))), [False, True, False])
    with pytest.raises(OverRange, match=r"0\.1 V range"):
        daq.read()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"terminal": "pseudo-differential"}, "refused a setting"),
        ({"voltage_range": 50}, "widest range is 10 V"),
        ({"sample_rate": 10_000}, "at least 800 µs"),
        ({"discard": 0.001}, "shorten `discard`"),
    ],
)
def test_settings_that_cannot_work_are_explained(build, batch, settings, message):
    with pytest.raises(InstrumentError, match=message):
        batch(build(**settings))


def test_a_monitor_on_the_same_device_shares_the_one_task(ideal):
    config = BenchConfig(
        emulated=True,
        detector={"driver": "nidaq", "trigger_channel": "Dev1/ai1"},
        monitor={"driver": "nidaq", "channel": "Dev1/ai2"},
        simulation=ideal(jitter=0.1),
    )
    with Bench(config) as bench:
        pair = bench.detector, bench.monitor
        bench.set_light(True)
        bench.monitor.set_range(0.15)
        bench.projector.show(np.ones((2, 2)))
        stepped = np.array([[each.read() for each in pair] for _ in range(20)]).T
        loaded = bench.projector.load(np.ones((50, 2, 2)), 1e-3)
        for each in pair:
            each.arm(*loaded)
        bench.projector.play()
        for signal, monitor in stepped, [each.collect() for each in pair]:
            assert signal.std() > 0.1 and signal / monitor == pytest.approx(20, rel=1e-3)


def test_the_emulator_offers_only_what_the_real_package_has():
    import nidaqmx.stream_readers
    from nidaqmx.task import Timing
    from nidaqmx.task.collections import AIChannelCollection, DOChannelCollection

    reader = nidaqmx.stream_readers.AnalogMultiChannelReader
    owners = nidaqmx.Task, Timing, AIChannelCollection, DOChannelCollection, reader
    for name, method in inspect.getmembers(daqmx.Task, inspect.isfunction):
        if not name.startswith("_"):
            real = next(getattr(owner, name) for owner in owners if hasattr(owner, name))
            assert inspect.signature(method).parameters.keys() <= set(
                inspect.signature(real).parameters
            )
    for name, members in vars(daqmx.DaqmxEmulator.constants).items():
        assert members.__members__.keys() <= getattr(nidaqmx.constants, name).__members__.keys()
    device = daqmx.DaqmxEmulator(None).system.Device("Dev1")
    assert all(hasattr(nidaqmx.system.Device, name) for name in vars(device))
    channel = daqmx.DaqmxEmulator(None).system.PhysicalChannel("Dev1/ai0")
    assert all(hasattr(nidaqmx.system.PhysicalChannel, name) for name in vars(channel))


def test_a_missing_ni_driver_is_named(monkeypatch):
    import nidaqmx

    def no_driver(name):
        raise nidaqmx.errors.DaqNotFoundError("Could not find an installation of NI-DAQmx.")

    monkeypatch.setattr(nidaqmx.system, "Device", no_driver)
    with pytest.raises(InstrumentError, match="nidaqmx installdriver"):
        NiDaq(NiDaqSettings()).open()


def test_a_range_that_only_differential_inputs_have_is_not_chosen(build, batch):
    daq = build(terminal="rse")
    daq.emulator.differential_ranges = (20.0,)
    daq.open()
    assert daq.set_range(None) == daq.set_range(12) == 10
    assert batch(daq) == pytest.approx(VOLTS, abs=2e-3)


def test_a_signal_wired_against_ground_does_not_float(build):
    assert build().read() == pytest.approx(0.2, abs=1e-5)
    ni_default = build(terminal="default", channel="Dev1/ai2")
    ni_default.emulator.reserved.clear()
    wires = ni_default.emulator.wires
    wires["Dev1/ai2"] = wires["Dev1/ai2"]._replace(has_minus_lead=False)
    assert ni_default.read() != pytest.approx(0.2, abs=1e-3)


def test_the_multiplexer_gets_time_to_settle_between_ranges(build, batch):
    errors = []
    for sample_rate in None, 500e3:
        daq = build(sample_rate=sample_rate)
        daq.emulator.switching_time = 0.5e-6
        errors.append(np.abs(batch(daq, period=1e-3) - VOLTS).max())
        daq.close()
    assert errors[0] < 2e-4 and errors[1] > 0.1


def slow_daq_batch(ideal, projector, sample_rate):
    detector = {"driver": "nidaq", "trigger_channel": "Dev1/ai1", "sample_rate": sample_rate}
    config = BenchConfig(emulated=True, projector=projector, detector=detector, simulation=ideal())
    with Bench(config) as bench:
        bench.begin_scan((2, 2), 0)
        bench.set_light(True)
        bench.detector.arm(*bench.projector.load(np.ones((40, 2, 2), np.float32), 2.03e-3))
        bench.projector.play()
        return bench.detector.collect()


def test_a_slow_daq_gets_a_longer_gap_between_pulses(ideal):
    values = slow_daq_batch(ideal, {"driver": "dlpc900"}, 5000)
    assert values == pytest.approx(np.full(40, 2.0), rel=0.01)


def test_a_gap_that_cannot_be_lengthened_is_named_and_the_wire_is_not_blamed(ideal):
    with pytest.raises(InstrumentError, match=r"20 µs gap .* needs 100 kHz"):
        slow_daq_batch(ideal, {"driver": "lightcrafter4500", "fast": True}, 24_000)


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ({"channel": "Dev1/ai2:4"}, ["ai2", "ai3", "ai4"]),
        ({"channel": "Dev1/ai3:2, Dev1/ai9"}, ["ai3", "ai2", "ai9"]),
        ({"channel": "Dev1/ai2:4", "names": "red, green,blue"}, ["red", "green", "blue"]),
    ],
)
def test_several_inputs_keep_their_order_and_clip_alone(build, batch, monkeypatch, keys, names):
    gains = np.array([0.5, 1, 4])
    monkeypatch.setattr(daqmx.Task, "_gain", lambda _, wire: 2000 * gains[wire.place[0]])
    daq = build(**keys)
    assert [channel.name for channel in daq.channels] == names
    assert daq.read() == pytest.approx([0.1, 0.2, np.inf], abs=1e-4)
    volts = VOLTS[:, None] * gains
    assert batch(daq, period=1e-3) == pytest.approx(
        np.where(volts < 0.4995, volts, np.inf), abs=2e-4
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"channel": "Dev1/ai0:2", "trigger_channel": "Dev1/ai1"}, "another analog input"),
        ({"channel": "Dev1/ai0, Dev2/ai0"}, "inputs of one device"),
        ({"channel": "Dev1/ai0:2, Dev1/ai1"}, "different inputs"),
        ({"channel": "Dev1/ai0:2", "names": "a, b"}, "each of the 3 inputs"),
        ({"channel": "Dev1/ai0:1", "names": "a, a"}, "different names"),
    ],
)
def test_inputs_that_cannot_be_are_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        NiDaqSettings(**keys)
