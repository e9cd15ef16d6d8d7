"""What the commands do and say when a network makes the picture."""

import numpy as np
import pytest

from ghostbench.drivers.simulation.scenes import generate_glyph
from ghostbench.models.cards import shipped_weights
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, save_run

DIGITS = "--preset", "digits-0.8"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def warns(cli, method):
    status, _, said = cli("reconstruct", "a.h5", "--method", method, "--out", "a.png")
    assert status == 0
    return "Do not trust" in said


@pytest.mark.parametrize(
    ("scan", "method", "doubtful"),
    [
        (DIGITS, "decoder", False),
        ((*DIGITS, "--sim", "noise=0.05"), "decoder", False),
        ((*DIGITS, "--object", "camera"), "decoder", True),
        ((*DIGITS, "--object", "camera", "--sim", "background=20"), "dnn", True),
        (("--object", "camera"), "unrolled", False),
        (("--object", "camera", "--sim", "noise=0.01"), "unrolled", False),
        (("--object", "camera", "--patterns", "zigzag", "--ratio", "1"), "unrolled", False),
    ],
)
def test_a_picture_is_doubted_only_if_it_does_not_fit(cli, scan, method, doubtful):
    cli("scan", *scan, "--out", "a.h5")
    assert warns(cli, method) == doubtful


def test_unrolled_is_doubted_on_readings_that_are_not_of_its_patterns(cli):
    readings = np.random.default_rng(0).normal(100, 10, 512)
    save_run(Run.from_readings(make_patterns("multiscale", (64, 64), 512), readings, 0.0), "a.h5")
    assert warns(cli, "unrolled")


def test_a_digit_out_of_place_is_said_to_be_unlike_the_training(cli):
    patterns = make_patterns("pink", (54, 98), 42)
    digit = np.roll(generate_glyph((54, 98), np.random.default_rng(0)), 35, axis=1)
    save_run(Run.from_readings(patterns, patterns.forward(digit), 0.0), "a.h5")
    assert "unlike" in cli("reconstruct", "a.h5", "--method", "decoder", "--out", "a.png")[2]


def test_a_digit_drawn_from_a_blocked_beam_is_doubted(cli):
    noise = np.random.default_rng(0).normal(100, 0.1, 42)
    save_run(Run.from_readings(make_patterns("pink", (54, 98), 42), noise), "a.h5")
    assert warns(cli, "dnn")


def test_a_decoder_takes_the_first_readings_of_a_longer_scan(cli):
    cli("scan", *DIGITS, "--count", "60", "--out", "a.h5")
    arguments = "reconstruct", "a.h5", "--method", "decoder", "--out", "a.png"
    assert (cli(*arguments)[0], cli(*arguments, "--count", "42")[0]) == (1, 0)


def test_weights_go_to_the_network_that_they_hold(cli):
    cli("scan", *DIGITS, "--out", "a.h5")
    (weights,) = (path for path in shipped_weights("decoder") if "pink" in path.name)
    for command, *options in (
        ("edges", "--image-method", "decoder", "--out", "a.png"),
        ("export", "--methods", "decoder,unrolled", "--out", "set.h5"),
    ):
        assert cli(command, "a.h5", *options, "--weights", weights)[0] == 0
    assert "holds decoder" in cli("edges", "a.h5", "--weights", weights, "--out", "a.png")[2]


def test_the_uncertainty_is_saved_beside_the_image_for_each_frame(cli):
    cli("scan", "--size", "16", "--count", "60", "--frames", "2", "--out", "a.h5")
    command = "reconstruct", "a.h5", "--out", "a.npy", "--uncertainty"
    assert cli(*command, "b.npy", "--method", "unrolled")[0] == 0
    image, error = np.load("a.npy"), np.load("b.npy")
    assert error.shape == image.shape == (2, 16, 16)
    assert 0 < error.min() < error.mean() < image.max()
    assert "--method unrolled" in cli(*command, "c.npy")[2]
    assert "different files" in cli(*command, "a.npy", "--method", "unrolled")[2]
