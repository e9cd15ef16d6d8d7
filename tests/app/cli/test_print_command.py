"""Sizes are measured on the page as an independent PDF reader draws it."""

import matplotlib
import numpy as np
import pypdfium2
import pytest
from PIL import Image
from scipy import ndimage

from ghostbench.storage.targets import load_object

DOTS_PER_MM = 8


@pytest.fixture
def printed(cli, tmp_path):
    def printed(*arguments):
        path = tmp_path / "target.pdf"
        status, out, err = cli("print", *arguments, "--out", path, "--force")
        assert (status, out.strip()) == (0, str(path)), err
        with pypdfium2.PdfDocument(path.read_bytes()) as pdf:
            scale = DOTS_PER_MM * 25.4 / 72
            return [np.array(page.render(scale, grayscale=True).to_pil()) / 255 for page in pdf]

    return printed


def targets_on(page, border=4):
    """What lies inside each black border, in reading order."""
    inset = round(border * DOTS_PER_MM)
    shapes = [page[box] for box in ndimage.find_objects(ndimage.label(page < 0.5)[0])]
    large = [shape for shape in shapes if min(shape.shape) > 2 * inset + DOTS_PER_MM]
    return [shape[inset:-inset, inset:-inset] for shape in large]


def millimetres(picture):
    return pytest.approx(np.divide(picture.shape[::-1], DOTS_PER_MM), abs=0.26)


def at_pixel_centres(picture, shape):
    centres = (
        ((np.arange(pixels) + 0.5) * dots / pixels).astype(int)
        for pixels, dots in zip(shape, picture.shape, strict=True)
    )
    return picture[np.ix_(*centres)]


@pytest.mark.parametrize(
    ("options", "size", "paper"),
    [
        (["--width", 64], (64, 48), (210, 297)),
        (["--height", 90, "--paper", "letter"], (120, 90), (215.9, 279.4)),
        (["--width", 50, "--height", 70], (50, 70), (210, 297)),
        (["--width", 196, "--size", "54x98"], (196, 108), (297, 210)),
    ],
)
def test_a_target_has_its_true_size_and_is_upright(printed, options, size, paper):
    (page,) = printed("letter_f", *options)
    (target,) = targets_on(page)
    assert paper == millimetres(page)
    assert size == millimetres(target)
    assert at_pixel_centres(target, (48, 64)) == pytest.approx(load_object("letter_f"), abs=0.02)


def test_the_rulers_are_100_mm_whatever_the_users_plot_settings(printed):
    with matplotlib.rc_context({"savefig.bbox": "tight", "figure.autolayout": True}):
        (page,) = printed("box", "--width", 30)
    assert millimetres(page) == (210, 297)
    for side in (page, page.T):
        ticks, count = ndimage.label(side[round(10.7 * DOTS_PER_MM), 15 * DOTS_PER_MM :] < 0.7)
        assert count == 101
        assert np.ptp(np.flatnonzero(ticks)) / DOTS_PER_MM == pytest.approx(100, abs=0.26)


def test_negative_and_mirror(printed):
    (page,) = printed("letter_f", "--width", 64, "--negative", "--mirror")
    shown = at_pixel_centres(targets_on(page)[0], (48, 64))
    assert shown == pytest.approx(1 - np.fliplr(load_object("letter_f")), abs=0.02)


def test_a_large_image_keeps_its_proportions(printed, tmp_path):
    Image.new("L", (3000, 1200), 255).save(image := tmp_path / "a $wide^$ 图.png")
    (page,) = printed(image, "--width", 100)
    assert millimetres(targets_on(page)[0]) == (100, 40)


def test_the_digits_are_stretched_as_the_networks_expect_and_spill_onto_more_pages(printed):
    pages = printed("digits", "--width", 98)
    digits = [target for page in pages for target in targets_on(page)]
    assert len(pages) > 1 and len(digits) == 9
    for number, digit in enumerate(digits, 1):
        assert millimetres(digit) == (98, 54)
        wanted = load_object(f"block_{number}")
        assert at_pixel_centres(digit, (28, 28)) == pytest.approx(wanted, abs=0.02)


def test_the_outline_frames_the_middle_20_of_28_parts(printed):
    target = targets_on(printed("outline", "--width", 98)[0])[0]
    (frame,) = ndimage.find_objects((target > 0.5).astype(int))
    assert millimetres(target[frame]) == (70, 38)


def test_the_default_size_is_the_benchs_field(printed, tmp_path):
    (bench := tmp_path / "bench.toml").write_text(
        "emulated = true\nmm_per_pixel = 0.5\n"
        '[projector]\ndriver = "lightcrafter4500"\n[detector]\ndriver = "thorlabs-pm"\n'
    )
    assert millimetres(targets_on(printed("letter_f", "--bench", bench)[0])[0]) == (32, 24)
    # Of its 912 x 1140 mirrors, a pixel is 8 columns wide at 64 x 64, and 9 at 54 x 98.
    digit = targets_on(printed("block_3", "--bench", bench)[0])[0]
    assert millimetres(digit) == (98 * 0.5 * 9 / 8, 54 * 0.5 * 9 / 8)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["box"], "give the target's width"),
        (["box", "--width", 200], "does not fit on a4"),
        (["box", "--width", "1e300"], "does not fit on a4"),
        (["box", "--width", 0], "width cannot be"),
        (["box", "--width", 9, "--size", 0], "1 to 1024"),
        (["outline", "--width", 9, "--size", 100000], "1024"),
        (["bx", "--width", 30], "There is no image bx"),
        (["box", "--width", 30, "--out", "box.png"], "in .pdf"),
        (["box", "--width", 30, "--out", "taken.pdf"], "already exists"),
    ],
)
def test_mistakes_get_one_sentence_and_write_nothing(
    cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (taken := tmp_path / "taken.pdf").write_text("kept")
    status, _, err = cli("print", "--out", "box.pdf", *arguments)
    assert status == 1 and message in err and err.count("\n") == 1
    assert list(tmp_path.iterdir()) == [taken] and taken.read_text() == "kept"


@pytest.mark.parametrize(
    ("options", "group"), [(["--width", 64], -2), (["--width", 150, "--height", 130], -3)]
)
def test_the_usaf_chart_has_true_line_pairs_whatever_its_frame(printed, options, group):
    (target,) = targets_on(printed("usaf", *options)[0])
    boxes = ndimage.find_objects(ndimage.label(target > 0.5)[0])
    sides = np.sort([target[box].shape for box in boxes]) / DOTS_PER_MM
    bars = np.sort(sides[sides[:, 1] > 4 * sides[:, 0], 1])[::-1]
    # Each element has six bars, which are two and a half line pairs long.
    expected = np.repeat(2.5 / 2 ** (group + np.arange(12) / 6), 6)
    np.testing.assert_allclose(bars[:72], expected, atol=0.25)


def test_the_star_is_round_and_has_its_spokes(printed):
    # The black spokes are further shapes, within the border.
    target, *_ = targets_on(printed("star", "--width", 90, "--height", 60, "--negative")[0])
    angles, middle = np.linspace(0, 2 * np.pi, 1440, endpoint=False), np.divide(target.shape, 2)
    for radius, spokes in [(27.5, 36), (29, 0)]:
        ring = middle[:, None] + radius * DOTS_PER_MM * np.array([np.sin(angles), np.cos(angles)])
        ink = ndimage.map_coordinates(target, ring - 0.5, order=1) < 0.5
        assert (ink & ~np.roll(ink, 1)).sum() == spokes
