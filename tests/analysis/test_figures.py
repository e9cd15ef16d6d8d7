from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from ghostbench.analysis import Display, diagnose, figure, solve
from ghostbench.analysis.diagnosis import repaired
from ghostbench.analysis.figures.fonts import fonts_for
from ghostbench.reconstruction import Orientation, PictureWarning, make_patterns
from ghostbench.reconstruction.bench_model.repairs import Repair
from ghostbench.storage import Run, save_run
from ghostbench.storage.channels import Channel

PATTERNS = make_patterns("hadamard", (16, 16), 512, pairs=True)
SCENE = 4e-6 * np.tri(16) * np.linspace(0.5, 1, 16)
RUN = Run.from_readings(PATTERNS, PATTERNS.forward(SCENE), 0.0, unit="W")
BARE = {"letters": False, "titles": [""], "caption": False, "colour_bar": False, "dpi": 100}


def texts_of(path):
    return ["".join(node.itertext()) for node in ElementTree.parse(path).iterfind(".//{*}text")]


def middles_of_pixels(path):
    """Of a figure that is one square picture, which has a margin of 0.03 inches."""
    dots = np.asarray(Image.open(path).convert("RGB"))
    places = (3 + (np.arange(16) + 0.5) * (dots.shape[1] - 20) / 16).astype(int)
    return dots[np.ix_(places + 1, places)]


def test_labels_stay_text_and_bars_carry_units(tmp_path):
    label = r"$\frac{ <b> 5$ 鬼成像"
    runs = [replace(RUN, label=label + "\x07"), RUN]
    settings = {"pixel_size": 0.05, "profile": (0, 8, 16, 8), "titles": ["_$x$"]}
    figure(runs, "inverse,gi", path := tmp_path / "f.svg", columns=2, **settings)
    texts = texts_of(path)
    assert {label, "_$x$", "µW", "200 µm", "(a)", "(f)", "GI (scaled)"} <= set(texts)
    assert texts.count("_$x$") == 4  # Above two pictures, and in two legends.


@pytest.mark.parametrize(
    ("settings", "width"), [({}, 85), ({"columns": 2}, 175), ({"width": 60}, 60)]
)
def test_a_pdf_has_its_width_and_all_its_text_on_the_page(tmp_path, settings, width):
    drawn = figure(RUN, "inverse,gi", path := tmp_path / "f.pdf", profile=(0, 8, 16, 8), **settings)
    page = pypdfium2.PdfDocument(path)[0]
    text, size = page.get_textpage(), page.get_size()
    assert size[0] == pytest.approx(width / 25.4 * 72)
    assert drawn.caption in " ".join(text.get_text_range().split())
    inked = [k for k in range(text.count_chars()) if text.get_text_range(k, 1).strip()]
    boxes = np.array([text.get_charbox(k) for k in inked]).reshape(-1, 2)
    assert (boxes >= 0).all() and (boxes <= size).all()


def test_a_long_title_stays_above_its_own_picture(tmp_path):
    figure(RUN, "inverse", path := tmp_path / "f.pdf", titles=["M" * 3000], width=40, caption=False)
    page = pypdfium2.PdfDocument(path)[0]
    text = page.get_textpage()
    marks = [k for k in range(text.count_chars()) if text.get_text_range(k, 1) in ("M", "…")]
    assert 0 < max(text.get_charbox(k)[2] for k in marks) < 0.8 * page.get_width()


def test_the_scale_bar_is_as_long_as_it_says(tmp_path):
    figure(RUN, "inverse", path := tmp_path / "f.png", pixel_size=0.3, **BARE | {"dpi": 300})
    ink = np.asarray(Image.open(path).convert("L")) < 128
    rows = np.flatnonzero(ink[:, 20])
    frame, bar = ink[rows[0]].sum(), ink[rows[-1] - 2, 12:].argmin() + 3
    assert bar / frame == pytest.approx(1 / (16 * 0.3), abs=0.005)
    figure(RUN, "inverse", path := tmp_path / "f.svg")
    assert "5 pixels" in texts_of(path)


def test_pictures_are_turned_and_coloured_as_in_the_window(tmp_path):
    run = replace(RUN, orientation=Orientation(90, flip=True))
    shown = {"limits": (1e-6, 3e-6), "gamma": 0.5, "colour_map": "magma"}
    drawn = figure(run, "inverse", path := tmp_path / "f.png", **shown, **BARE)
    expected = Display(**shown).pixels(solve(run, "inverse").values)
    np.testing.assert_array_equal(middles_of_pixels(path), expected)
    assert "gamma of 0.5" in drawn.caption and "clipped" in drawn.caption


def test_colour_is_colour_and_a_band_is_its_sum():
    planes = np.array([SCENE, SCENE.T, 0.1 * SCENE])
    channels = [Channel(*x) for x in [("blue", "W", 450), ("green", "W", 540), ("red", "W", 620)]]
    run = Run.from_readings(PATTERNS, PATTERNS.forward(planes).T, 0.0, channels=channels)
    for chosen, expected in [
        ({}, planes[::-1]),
        ({"channel": "green"}, planes[1]),
        ({"band": (400, 600)}, planes[0] + planes[1]),
    ]:
        image = figure(run, "inverse", **chosen).panels[0].image
        np.testing.assert_allclose(image, expected, atol=1e-8)


def test_only_pictures_in_one_unit_share_a_scale():
    dim = Run.from_readings(PATTERNS, RUN.readings / 4, 0.0, unit="W")
    runs = [RUN, dim, replace(dim, unit="V", channels=())]
    for scale, tops in {"shared": [4e-6, 4e-6, 1e-6], "per-run": [4e-6, 1e-6, 1e-6]}.items():
        panels = figure(runs, "inverse,gi", scale=scale).panels
        assert [panel.limits[1] for panel in panels[::2]] == pytest.approx(tops)
        assert panels[1].limits[1] == pytest.approx(4 * panels[3].limits[1])


def test_the_methods_sentence_names_all_that_was_done(tmp_path):
    run = replace(RUN, repairs=(Repair("dropout", missing=np.array([5])),))
    methods = ["tv smoothing=2", "tval3 mu=512 isotropic=false"]
    drawn = figure(run, methods, path := tmp_path / "f.png", count=256, caption=False, dpi=50)
    for fact in [
        "256 measured readings of Hadamard patterns (128 complementary pairs, ",
        "sampling ratio 50.0%)",
        "TV (smoothing 2)",
        "mu 512",
        "isotropic off",
        "in ghostbench ",
        "repaired for dropouts",
        "TV is total variation",
    ]:
        assert fact in drawn.caption
    assert Image.open(path).info["Description"] == drawn.caption
    np.testing.assert_array_equal(drawn.panels[0].image, solve(run, smoothing=2, count=256))


def test_the_methods_sentence_names_the_pixel_size_and_any_averaging():
    twice = Run.from_readings(PATTERNS, np.stack([RUN.readings] * 2), 0.0, repeats=2)
    caption = figure(twice, "inverse", pixel_size=0.04).caption
    assert "each 40 µm wide" in caption and "the mean of 2" in caption
    assert "the mean of" not in figure(RUN, "inverse").caption


def test_a_fault_is_named_before_and_after_its_repair():
    patterns = make_patterns("white", (8, 8), 400)
    readings = patterns.forward(np.tri(8)) + np.random.default_rng(0).normal(0, 0.05, 400)
    late = Run.from_readings(patterns, np.roll(readings, 1), 0.0)
    with pytest.warns(PictureWarning, match="not repaired: lag"):
        assert "not repaired: lag" in figure(late, "inverse").caption
    caption = figure(repaired(late, diagnose(late)), "inverse").caption
    assert "repaired for lag" in caption and "not repaired" not in caption


def test_a_doubt_is_printed_whatever_is_switched_off(tmp_path):
    drawn = figure(RUN, "inverse", **BARE)
    drawn.rows[0].panels[0] = replace(drawn.panels[0], doubt="poor fit")
    drawn.save(path := tmp_path / "f.svg")
    assert "poor fit" in texts_of(path)


def test_chinese_is_drawn_or_its_lack_is_named(tmp_path):
    def drawn(label):
        figure(RUN, "inverse", path := tmp_path / "f.png", **BARE | {"titles": [label]})
        return np.asarray(Image.open(path))

    if fonts_for("成像")[1]:
        with pytest.warns(PictureWarning, match="No font on this computer has 像成"):
            drawn("成像")
    else:
        assert not np.array_equal(drawn("成像"), drawn("像成"))
        figure(RUN, "inverse", path := tmp_path / "f.pdf", titles=["成像 5% $"])
        assert "成像 5% $" in pypdfium2.PdfDocument(path)[0].get_textpage().get_text_range()


def test_the_command(cli, tmp_path):
    run, out = save_run(RUN, tmp_path / "run.h5").path, tmp_path / "f.svg"
    options = ["--methods", "inverse, tv smoothing=2,sobel,", "--pixel-size", "0.5", "--out", out]
    status, printed, said = cli("figure", run, run, *options, "--no-caption")
    assert (status, printed.strip()) == (0, str(out)) and "ghostbench" in said
    assert {"2 mm", "Sobel edges", "(f)"} <= set(texts_of(out))
    out.unlink()
    for wrong, named in [
        (["--methods", "vt"], "no image method 'vt'"),
        (["--methods", "gi mu=2"], "takes no --mu"),
        (["--profile", "1,2,3"], "--profile takes two"),
        (["--profile", "50,2,90,2"], "misses the picture"),
        (["--pixel-size", "0"], "pixel"),
        (["--colour-map", "gold"], "--colour-map"),
        (["--width", "30", "--per-row", "3"], "under 10 mm"),
        (["--out", tmp_path / "f.doc"], ".png, .svg or .pdf"),
    ]:
        status, _, said = cli("figure", run, *options, *wrong)
        assert status == 1 and named in said
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == ["run.h5"]
