import struct

import numpy as np
import pytest

from ghostbench.drivers.errors import InstrumentError, ReadingFailed
from ghostbench.drivers.projectors.dlp_usb import CommandRefused, DlpLink
from ghostbench.drivers.projectors.dlpc350 import BOARD, Dlpc350
from ghostbench.drivers.projectors.frame_markers import MARKER, MarkerReader
from ghostbench.drivers.projectors.lightcrafter4500 import LightCrafter4500Settings

NAME = "lightcrafter4500"


@pytest.fixture
def bare(rig):
    """The emulator, an open link and the controller's commands, with no video."""
    bench = rig(NAME)
    link = DlpLink(BOARD, bench.emulator)
    link.open(None)
    return bench.emulator, link, Dlpc350(link, bench.optics.clock)


def test_the_driver_sends_the_reference_bytes_in_order(rig, wire_vectors, sent):
    bench = rig(NAME, fast=True).start()
    bench.projector.load(bench.patterns(24), 1e-3)
    bench.projector.close()
    bench.projector.open()
    vectors = {one["name"]: one["message"] for one in wire_vectors["dlpc350"]["commands"]}
    order = """input_parallel_24 read_version read_video_status pattern_mode source_video config_1
        trigger_vsync exposure_60hz trig_out1 mailbox_open_patterns mailbox_offset_0 lut_hold_g7
        mailbox_close validate read_validate start start read_main_status led_sequencer stop
        read_run_state config_24 lut_24_planes validate start stop standby wake"""
    messages = iter(sent(bench.emulator))
    assert [name for name in order.split() if vectors[name] not in messages] == []


def test_led_levels_travel_inverted(bare, wire_vectors, sent):
    emulator, _, board = bare
    board.set_led_levels((104, 135, 130))
    vectors = {one["name"]: one["message"] for one in wire_vectors["dlpc350"]["commands"]}
    assert vectors["led_current_default"] in sent(emulator)


@pytest.mark.parametrize(("led", "amps"), [("red", 2.27), ("blue", 2.23), ("white", 4.26)])
def test_the_led_is_lit_only_on_request_and_within_its_limit(rig, led, amps):
    bench = rig(NAME, led=led)
    bench.projector.open()
    assert bench.emulator.led_amps == 0
    bench.projector.set_light(True)
    assert bench.emulator.led_amps == pytest.approx(amps, abs=0.01)
    bench.projector.close()
    assert bench.emulator.led_amps == 0
    with pytest.raises(ValueError, match="too much current"):
        bench.projector.settings.replace(led_level=bench.projector.settings.level + 1)


def test_without_an_led_the_light_is_not_claimed(rig):
    assert not rig(NAME, led="none").projector.has_light
    assert LightCrafter4500Settings().level == 135


def test_the_mirrors_run_a_frame_behind_the_swap(rig):
    bench = rig(NAME).start()
    first, second = bench.patterns(2)
    bench.read(first)
    bench.projector.show(second)
    assert bench.optics.measure(0.016) == bench.expected(first)
    assert bench.read() == bench.expected(second)


def test_a_limited_video_path_does_not_harm_a_stepped_scan(rig):
    bench = rig(NAME).start()
    bench.emulator.video_mask = 0xEBEBEB
    (pattern,) = bench.patterns(1)
    assert bench.read(pattern) == bench.expected(pattern)


def test_the_led_still_goes_off_when_the_video_cable_is_pulled(rig):
    bench = rig(NAME).start()
    bench.emulator.window.faults.inject("unplug")
    with pytest.raises(InstrumentError, match="screen has gone"):
        bench.projector.show(np.ones((8, 8)))
    bench.projector.set_light(False)
    bench.projector.close()
    assert bench.emulator.led_amps == 0
    assert bench.emulator.window.faults.handles == bench.emulator.faults.handles == 0


def test_a_power_cut_is_noticed_at_the_next_pattern(rig):
    bench = rig(NAME).start()
    bench.emulator.power_cycle()
    with pytest.raises(InstrumentError, match="stopped showing patterns"):
        bench.projector.show(np.ones((8, 8)))


def test_the_wrong_resolution_is_refused_with_the_led_off(rig):
    bench = rig(NAME)
    bench.emulator.window.shape = 800, 1280
    with pytest.raises(InstrumentError, match=r"1280 x 800.*at 912 x 1140"):
        bench.projector.open()
    assert bench.emulator.led_amps == bench.emulator.faults.handles == 0


def test_the_board_refuses_bad_timing_and_starts_only_after_validation(bare):
    _, link, board = bare
    board.wake()
    with pytest.raises(InstrumentError, match="no 912 x 1140 video"):
        board.check_video()
    for planes, exposure in [(range(1), 222), (range(24), 1000)]:
        with pytest.raises(InstrumentError, match="rejects an exposure"):
            board.load_sequence(planes, 2, exposure)
    board.load_sequence(range(1), 2, 10_000)
    link.write(0x1A29, *struct.pack("<II", 9000, 9000))
    assert link.read(0x1A1A) == b"\0"
    with pytest.raises(InstrumentError, match="did not start"):
        board.start()
    board.load_sequence(range(1), 2, 10_000)
    board.start()
    with pytest.raises(CommandRefused):
        link.write(0x1A33, 2)


def test_24_patterns_a_frame_come_back_in_order_between_steps(rig):
    assert rig(NAME).projector.batch_size((8, 12)) == 0
    bench = rig(NAME, fast=True).start()
    for count in (100, 24, 1):
        patterns = bench.patterns(count)
        most, period = bench.projector.load(patterns, 1.0)
        values = bench.play()
        assert period == pytest.approx(1 / 1440, rel=1e-3)
        assert len(values) <= most
        assert all(train.width < train.period - 10e-6 for train in bench.trains)
        assert bench.projector.match(values) == bench.expected(patterns)
    assert bench.read(patterns[0]) == bench.expected(patterns[0])


def test_every_spoilt_frame_is_caught_and_a_retake_is_right(rig):
    bench = rig(NAME, {"noise": 0.0003}, fast=True).start()
    patterns = bench.patterns(72)
    bench.projector.load(patterns, 1e-3)
    batch_frames = range(2, 7)  # Two dark frames, then a marker, three of patterns and a marker.
    cases = [(kind, frame) for kind in ("drop", "repeat", "replace") for frame in batch_frames]
    for kind, frame in [*cases, ("late", 4)]:
        bench.emulator.window.glitch(kind, after=frame)
        with pytest.raises(ReadingFailed, match=r"dropped|repeated"):
            bench.projector.match(bench.play())
    assert bench.projector.match(bench.play()) == bench.expected(patterns)


def test_a_video_path_that_loses_bits_is_caught(rig):
    bench = rig(NAME, fast=True).start()
    bench.emulator.video_mask = 0xEBEBEB
    bench.projector.load(bench.patterns(24), 1e-3)
    with pytest.raises(ReadingFailed, match="full-range RGB"):
        bench.projector.match(bench.play())


def test_frames_that_truly_read_alike_are_believed_on_the_retake():
    frame = np.random.default_rng(0).random(24) / 2
    frame[3] = 0.9
    values = np.concatenate([np.zeros(31), MARKER, frame, frame, MARKER / 3, MARKER, np.zeros(50)])
    reader = MarkerReader()
    with pytest.raises(ReadingFailed, match="repeated"):
        reader.frames(values, 3)
    assert np.array_equal(reader.frames(values, 3), [frame, frame, MARKER / 3])


def test_readings_over_range_keep_their_place():
    frame = np.random.default_rng(0).random(24)
    frame[5] = np.inf
    values = np.concatenate([np.zeros(9), MARKER, frame, MARKER])
    assert np.array_equal(MarkerReader().frames(values, 1), [frame])
    for nothing in (np.empty(0), np.zeros(100), np.full(100, np.inf)):
        with pytest.raises(ReadingFailed, match="not seen"):
            MarkerReader().frames(nothing, 1)


def test_every_message_has_sequence_zero_as_in_tis_library(rig):
    assert {message[1] for message in rig(NAME).start().emulator.log} == {0}


def test_opengl_that_does_not_wait_for_the_screen_is_found_on_connecting(rig):
    bench = rig(NAME, fast=True)
    bench.emulator.window.vsync = False
    with pytest.raises(InstrumentError, match="in step with the screen"):
        bench.projector.open()
    stepped = rig(NAME)
    stepped.emulator.window.vsync = False
    assert stepped.start().projector.describe()["waits_for_refresh"] is False


def test_swaps_that_stop_waiting_fail_the_batch(rig):
    bench = rig(NAME, fast=True).start()
    bench.projector.load(bench.patterns(72), 1e-3)
    bench.emulator.window.vsync = False
    with pytest.raises(ReadingFailed, match="faster than the screen"):
        bench.play()


@pytest.mark.parametrize("rate", [59.94, 60.3, 75])
def test_an_exposure_never_outlasts_the_frame_that_the_board_really_gets(rig, rate):
    bench = rig(NAME)
    bench.emulator.video_rate = rate
    projector = bench.start().projector
    projector.check_shown()
    assert 0.99 / rate < projector.frame_period <= 1 / rate
    assert projector.describe()["video_rate"] == rate


def test_a_forced_swap_is_not_measured_through(rig):
    bench = rig(NAME, fast=True).start()
    bench.emulator.video_rate = 61
    with pytest.raises(InstrumentError, match="cut a pattern short"):
        bench.projector.check_shown()
    bench.projector.load(bench.patterns(24), 1e-3)
    with pytest.raises(ReadingFailed, match="cut a pattern short"):
        bench.play()
