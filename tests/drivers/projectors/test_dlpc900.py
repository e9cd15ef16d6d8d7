import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.drivers.emulators.enhanced_rle import decode_image
from ghostbench.drivers.errors import InstrumentError
from ghostbench.drivers.projectors.dlp_usb import CommandRefused, DlpLink
from ghostbench.drivers.projectors.dlpc900 import BOARD, lut_entry
from ghostbench.drivers.projectors.enhanced_rle import encode_image
from ghostbench.drivers.projectors.mosaic import Mosaic

sizes = st.lists(st.sampled_from([1, 2, 127, 128, 130, 513]), min_size=1, max_size=5)


@given(sizes, sizes, st.integers(0, 99))
def test_an_image_survives_encoding(heights, widths, seed):
    words = np.random.default_rng(seed).choice([0, 1, 0x800100], (len(heights), len(widths)))
    image = Mosaic(words, np.array(heights), np.array(widths))
    assert np.array_equal(decode_image(encode_image(image)).pixels(), image.pixels())


def test_the_reference_image_decodes_and_encodes(wire_vectors):
    vector = wire_vectors["erle_image"]
    runs = vector["rows_as_runs"]
    pixels = np.array([[int(word, 16) for n, word in row for _ in range(n)] for row in runs])
    reference = bytes.fromhex(vector["header"] + vector["body"])
    assert np.array_equal(decode_image(reference).pixels(), pixels)
    ours = encode_image(Mosaic.from_pixels(pixels))
    # The third row, which TI writes as a literal, may be coded in other ways.
    assert (ours[:8], ours[12:61]) == (reference[:8], reference[12:61])
    for count, code in wire_vectors["erle_counts"].items():
        assert encode_image(Mosaic.uniform(7, (1, int(count))))[48:].hex().startswith(code + "0000")


@pytest.mark.parametrize(("position", "pixel"), [(0, "000001"), (8, "000100"), (16, "010000")])
def test_bit_positions_on_the_wire(rig, position, pixel):
    patterns = np.zeros((24, 9, 16))
    patterns[position] = 1
    [[image]] = rig("dlpc900").start().projector.encode(patterns)
    assert image[48:53].hex() == "800f" + pixel


def test_the_driver_sends_the_reference_bytes_in_order(rig, wire_vectors, sent):
    vectors = {one["name"]: one for one in wire_vectors["dlpc900"]["commands"]}
    assert lut_entry(25, 100_000, 1000, leds=7).hex() == vectors["lut_25"]["data"]
    bench = rig("dlpc900", led="white").start()
    bench.projector.load(bench.patterns(26), 0.1)
    bench.play()
    order = "read_hardware mode_on_the_fly stop trig_out1 stop lut_config read_error lut_config"
    order += " start read_main_status"
    messages = iter(sent(bench.emulator))
    assert [name for name in order.split() if vectors[name]["message"] not in messages] == []


@pytest.mark.parametrize(("dmd", "count"), [(1, 400), (2, 30)])
def test_batches_play_in_order_with_a_pulse_each(rig, dmd, count):
    bench = rig("dlpc900")
    bench.emulator.dmd = dmd
    bench.start()
    progress = []
    for patterns in (bench.patterns(count), bench.patterns(3)):
        progress.clear()
        loaded = bench.projector.load(patterns, 1e-6, None, lambda *step: progress.append(step))
        assert loaded == (len(patterns), pytest.approx(210e-6))
        assert progress == sorted(progress)
        assert progress[0][0] < progress[-1][0] == progress[-1][1]
        assert bench.play() == bench.expected(patterns)
        assert all(train.width < train.period for train in bench.trains)
    assert bench.read(patterns[1]) == bench.expected(patterns[1])


def test_a_fault_anywhere_in_an_upload_changes_no_reading(rig):
    bench = rig("dlpc900").start()
    for after in (0, 13, 27, 28, 29, 30, 31, 32):
        patterns = np.roll(bench.patterns(26), after, axis=0)
        bench.emulator.faults.inject("timeout", after=after)
        bench.projector.load(patterns, 1e-3)
        assert bench.play() == bench.expected(patterns)


def test_a_batch_is_uploaded_again_only_if_the_board_no_longer_has_it(rig):
    bench = rig("dlpc900").start()
    patterns = bench.patterns(5)

    def is_uploaded():
        bench.emulator.log.clear()
        bench.projector.load(patterns, 1e-3)
        uploaded = bool(bench.emulator.log)
        assert bench.play() == bench.expected(patterns)
        return uploaded

    assert is_uploaded()
    assert not is_uploaded()
    bench.read(patterns[0])
    assert is_uploaded()
    patterns[4] = 1
    assert is_uploaded()


def test_a_cancelled_or_impossible_batch_cannot_be_played(rig):
    def cancel(done, total):
        raise KeyboardInterrupt

    bench = rig("dlpc900").start()
    with pytest.raises(ValueError, match="1 to 400"):
        bench.projector.load(bench.patterns(401), 1e-3)
    with pytest.raises(ValueError, match="16 s at most"):
        bench.projector.load(bench.patterns(1), 20)
    with pytest.raises(KeyboardInterrupt):
        bench.projector.load(bench.patterns(30), 1e-3, progress=cancel)
    with pytest.raises(InstrumentError, match="No batch"):
        bench.projector.play()
    (pattern,) = bench.patterns(1)
    assert bench.read(pattern) == bench.expected(pattern)


def test_old_firmware_is_parked_once_and_standby_is_left(rig, sent):
    bench = rig("dlpc900", led="green")
    bench.emulator.firmware, bench.emulator.standby = (4, 1, 0), True
    bench.start()
    parks = [message for message in sent(bench.emulator) if message.startswith("400003000906")]
    assert [message[-2:] for message in parks] == ["01", "00"]
    assert bench.optics.source == 1
    bench.projector.close()
    assert bench.optics.source == 0


def test_the_emulator_refuses_what_the_guide_forbids(rig):
    link = DlpLink(BOARD, rig("dlpc900").emulator)
    link.open(None)
    for command, data, code in [
        (0x1A34, lut_entry(0, 200, 0, 0), 5),
        (0x1A34, lut_entry(0, 104, 0, 0), 14),
        (0x1A34, lut_entry(0, 200, 50, 0), 12),
        (0x1A34, lut_entry(400, 200, 0, 0), 15),
        (0x1A24, b"\2", 16),
        (0x1A1A, b"\0", 3),
    ]:
        with pytest.raises(CommandRefused):
            link.write(command, *data)
        assert link.read(0x0100)[0] == code
        link.write(0x1A1B, 3)


def test_firmware_without_park_and_an_inversion_left_behind_do_no_harm(rig):
    bench = rig("dlpc900")
    bench.emulator.firmware, bench.emulator.inverted = (4, 0, 0), True
    (pattern,) = bench.start().patterns(1)
    assert bench.read(pattern) == bench.expected(pattern)
