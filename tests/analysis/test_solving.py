"""One way to solve a run: `solve` and `edges`, and the commands that call them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ghostbench.analysis import edges, solve
from ghostbench.analysis.solver import Measured
from ghostbench.reconstruction import PictureWarning, make_patterns, reconstruct
from ghostbench.storage import Run, save_run
from tests.analysis.pinned_runs import cases, run_of, scene

CASES = {name: rest for name, *rest in cases()}


@pytest.mark.parametrize("name", CASES)
def test_pictures_stay_as_they_were(name):
    """The networks are left out, since training them anew is meant to change their pictures."""
    run, image_methods, edge_methods = CASES[name]
    pinned = np.load(Path(__file__).with_name("pinned_pictures.npz"))
    pictures = [solve(run, method) for method in image_methods]
    pictures += [edges(run, method) for method in edge_methods]
    for picture in pictures:
        expected = pinned[f"{name}, {picture.method}"]
        error = np.sqrt(np.mean((picture.values - expected) ** 2))
        assert error < 0.005 * np.ptp(expected), picture.method


def test_a_picture_says_what_it_is():
    run = CASES["flat field"][0]
    picture = solve(run, "tval3", count=100, mu=4096)
    assert (picture.method, picture.unit, picture.count) == ("tval3", "W", 100)
    assert picture.settings == {"smoothing": 1, "mu": 4096, "isotropic": True}
    assert picture.applied == ("flat field",)
    assert repr(picture) == "<tval3 image, 16 x 16, from 100 readings, in W>"
    assert picture._repr_png_().startswith(b"\x89PNG")
    assert solve(run, "gi").unit == edges(run, "sobel").unit == ""


def test_a_methods_settings_are_options_of_the_commands(cli, tmp_path):
    run, out = CASES["white"][0], tmp_path / "out.npy"
    save_run(run, path := tmp_path / "run.h5")
    expected = reconstruct(run.patterns, run.readings, "tval3", run.dark, mu=64, isotropic=False)
    assert np.abs(expected - solve(run, "tval3")).max() > 0.05
    options = "--mu", "64", "--no-isotropic", "--out", out
    assert cli("reconstruct", path, "--method", "tval3", *options)[0] == 0
    assert_allclose(np.load(out), expected, atol=1e-5)
    assert cli("edges", path, "--method", "sobel", "--image-method", "tval3", *options)[0] == 0
    of_image = edges(run, "sobel", image_method="tval3", mu=64, isotropic=False)
    assert_allclose(np.load(out), of_image, atol=1e-5)

    status, _, said = cli("reconstruct", path, *options[:2], "--out", out)
    assert (status, said) == (1, "ghostbench: tv takes no --mu; it belongs to tval3.\n")
    with pytest.raises(ValueError, match="tv takes no `smothing`"):
        solve(run, smothing=2)


def test_a_video_gives_every_frame_or_the_one_asked_for():
    patterns = make_patterns("zigzag", (16, 16), 100)
    video = Run.from_readings(patterns, patterns.forward([scene(), scene().T, scene()]), 0.0)
    assert solve(video).shape == edges(video, "sobel").shape == (3, 16, 16)
    assert_allclose(solve(video, frame=1), solve(video).values[1], atol=1e-5)


def test_a_doubtful_network_is_warned_of_in_images_edges_and_videos():
    patterns = make_patterns("pink", (54, 98), 42)
    noise = np.random.default_rng(0).normal(10, 1, (2, 42))
    still, video = (Run.from_readings(patterns, readings, 0.0) for readings in (noise[0], noise))
    for call, text in [
        (lambda: solve(still, "dnn"), "^Do not trust"),
        (lambda: edges(still, "sobel", image_method="dnn"), "^The dnn image: Do not trust"),
        (lambda: solve(video, "dnn"), "^Frame 1: Do not trust.* 1 more"),
    ]:
        with pytest.warns(PictureWarning, match=text) as heard:
            assert call().warnings
        assert heard[0].filename == __file__


def test_a_flat_field_does_not_blow_up_unlit_pixels():
    run = replace(run_of("white", 4), flat_field=np.array([[2, 1], [1, 0.0]]))
    assert_allclose(1 / Measured.of(run).light, [[0.5, 1], [1, 10]])
