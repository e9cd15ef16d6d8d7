from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat

from ghostbench.analysis import Solver, diagnose, edges, export, figure, solve, sweep
from ghostbench.analysis.diagnosis import repaired
from ghostbench.analysis.pictures import Recipe
from ghostbench.drivers.protocols import Channel, spectral_channels
from ghostbench.reconstruction import make_patterns, reconstruct
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.datasets import open_dataset
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

PATTERNS = make_patterns("pink", (16, 16), 300)


def make_run(channels, frames=1, lag=0, **fields):
    truth = np.array([resize(plane, (16, 16)) for plane in load_object("spectra", channels)])
    light = np.roll(PATTERNS.forward(truth).T, lag, axis=0)
    readings = 5 + light + np.random.default_rng(0).normal(0, 0.02, (frames, *light.shape))
    named = spectral_channels(np.linspace(400, 700, channels), "V")
    return Run.from_readings(PATTERNS, readings, 5, channels=named, unit="V", truth=truth, **fields)


def likeness(one, other):
    return np.corrcoef(np.ravel(one), np.ravel(other))[0, 1]


def normalised(patterns, readings):
    image = np.linalg.lstsq(np.asarray(patterns).reshape(len(readings), -1), readings)[0]
    return image.reshape(16, 16) / image.max()


@pytest.mark.parametrize("channels", [4, 31])
@pytest.mark.parametrize("method", ["tv", "tval3", "linear", "inverse", "unrolled"])
def test_every_method_gives_an_image_for_each_channel(channels, method):
    run = make_run(channels)
    picture = solve(run, method)
    assert (picture.shape, picture.channels, picture.unit) == (run.truth.shape, run.channels, "V")
    assert np.abs(picture.values - run.truth).mean() < 0.02 and not picture.warnings


def test_a_users_method_sees_each_colour_as_it_is():
    run = make_run(3)
    assert solve(run, normalised).values[1] == pytest.approx(
        solve(run.channel(1), normalised).values, abs=1e-5
    )


def test_a_method_that_stretches_its_images_still_gives_a_true_cube():
    def stretched(patterns, readings):
        image = reconstruct(patterns, readings, dark=0.0)
        return (image - image.min()) / np.ptp(image)

    run = make_run(31)
    assert np.abs(solve(run, stretched).values - run.truth).mean() < 0.02


def test_a_channel_is_found_as_users_type_it():
    run = make_run(31)
    for typed in "530 nm", "532nm", "526.5 NM", "13":
        assert run.channel(typed).channels[0].wavelength == 530
    with pytest.raises(ValueError, match="400 nm to 700 nm"):
        run.channel("800nm")


def test_a_channel_or_a_band_is_that_part_of_the_cube():
    flat_field = np.linspace(0.5, 1.5, 256).reshape(16, 16)
    run = make_run(31, flat_field=flat_field)
    cube = solve(run).values
    assert cube * flat_field == pytest.approx(
        reconstruct(run.patterns, run.readings, dark=run.dark, noise=run.noise), abs=1e-5
    )
    assert solve(run, channel="450 nm").values == pytest.approx(cube[5], abs=1e-5)
    band = solve(run, band=(500, 550))
    assert band.values == pytest.approx(cube[10:16].sum(axis=0), abs=1e-4)
    assert band.channels == (("500 nm to 550 nm", "V", 525),)
    assert band.cube.spectrum(3, 4) == pytest.approx(cube[:, 3, 4], abs=1e-5)
    warm = Solver().solve(run, Recipe(), image=band)
    assert np.abs(warm.values - cube).mean() < 0.003

    blue, green = (edges(run, "sobel", channel=index).values for index in (5, 13))
    assert blue[:8, :7].sum() > 2 * green[:8, :7].sum() and edges(run, "sobel").shape == (16, 16)
    for wrong, message in ({"channel": "red"}, "no channel 'red'"), ({"band": (1, 2)}, "1 to 2 nm"):
        with pytest.raises(ValueError, match=message):
            solve(run, **wrong)


def test_a_videos_frames_come_first():
    run = make_run(4, frames=2)
    assert (solve(run).shape, solve(run, channel=1).shape) == ((2, 4, 16, 16), (2, 16, 16))


def test_a_repair_of_the_total_mends_every_channel(tmp_path):
    run = make_run(31, lag=1)
    save_run(repaired(run, diagnose(run)), tmp_path / "run.h5")
    mended = load_run(tmp_path / "run.h5")
    assert likeness(solve(run), run.truth) < 0.8 < 0.99 < likeness(solve(mended), run.truth)
    assert likeness(solve(mended.channel(5)), run.truth[5]) > 0.99


def test_figures_and_sweeps_say_that_they_show_the_total():
    run = make_run(4)
    assert "total of the channels" in figure(run, channel="total").caption
    assert "total of the channels" in sweep(run, methods=("linear",), ratios=(1.0,)).description


def test_a_lock_in_at_minus_45_degrees_does_not_cancel_itself():
    truth = resize(load_object("box"), (16, 16))
    noise = np.random.default_rng(0).normal(0, 0.05, (len(PATTERNS), 2))
    readings = np.outer(PATTERNS.forward(truth), [1, -1]) + noise
    run = Run.from_readings(PATTERNS, readings, 0, channels=[Channel("X", "V"), Channel("Y", "V")])
    assert not diagnose(run).findings
    assert likeness(solve(run.total), truth) > 0.98
    assert likeness(solve(run, channel="Y"), truth) < -0.98


def test_a_runs_export_keeps_its_channels(tmp_path):
    run = make_run(4)
    export(run, tmp_path / "run.mat")
    saved = loadmat(tmp_path / "run.mat")
    fitted = saved["A"] @ saved["img"].reshape(256, 4, order="F") + saved["dark"]
    assert fitted == pytest.approx(saved["y"], abs=0.2) and "700 nm" in saved["channels"][0]
    export(run, tmp_path / "run.npz")
    with np.load(tmp_path / "run.npz") as saved:
        assert np.array_equal(saved["readings"], run.readings) and len(saved["image"]) == 4


@pytest.mark.parametrize("suffix", [".h5", ".npz", ".mat"])
def test_a_dataset_keeps_the_channels(tmp_path, suffix):
    run = make_run(4, frames=2)
    export([run, replace(make_run(4), truth=None)], tmp_path / "first.h5", methods=("tv",))
    export(tmp_path / "first.h5", tmp_path / f"set{suffix}", methods=("tv",))
    with open_dataset(tmp_path / f"set{suffix}") as dataset:
        assert np.array_equal(dataset.read("readings")[1], run.readings)
        assert dataset.read("truth")[0] == pytest.approx(run.truth)
        assert likeness(dataset.read("image_tv")[2], run.truth) > 0.99
        assert dataset.info["channels"][3]["wavelength"] == 700
    with pytest.raises(ValueError, match="different channels"):
        export([run, make_run(3)], tmp_path / "mixed.h5")


@pytest.mark.parametrize(("channels", "shape"), [(3, (16, 16, 3)), (4, (64, 16))])
def test_an_image_folder_keeps_the_channels(tmp_path, channels, shape):
    run = make_run(channels, flat_field=np.ones((16, 16)))
    export([run], tmp_path / "set", methods=("tv",))
    with open_dataset(tmp_path / "set") as dataset:
        assert np.array_equal(dataset.read("readings")[0], run.readings)
        assert dataset.read("truth")[0] == pytest.approx(run.truth, abs=0.003)
    pixels = np.asarray(Image.open(next(tmp_path.glob("set/*/*truth.png"))))
    longest = pixels[..., 0] if channels == 3 else pixels[-16:]
    assert pixels.shape == shape and likeness(longest, run.truth[-1]) > 0.999


def test_a_simulated_sweep_scores_every_channel():
    def scores(sim, noise):
        study = sweep(
            object="colour",
            size=(16, 16),
            patterns=("zigzag",),
            methods=("inverse",),
            edges=("sobel",),
            ratios=(1,),
            noise=(noise,),
            sim="defocus=0,drift=0,leakage=0," + sim,
        )
        assert all(result.picture.shape == (16, 16) for result in study.results)
        return study.results[0].scores["psnr_db"]

    assert scores("channels=3", 0) > 60 and scores("channels=20", 0) > 60
    # The mean of three channels would be 5 dB better.
    assert scores("channels=3", 0.002) == pytest.approx(scores("channels=1", 0.002), abs=2.5)
