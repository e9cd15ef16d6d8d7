"""Shapes whose widths and contrasts are known from their formulas."""

import csv

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from ghostbench.analysis import profile, set_pixel_size, solve
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.targets import load_object

Y, X = np.indices((96, 96)) + 0.5 - 48
FWHM_IN_SIGMAS, EDGE_IN_SIGMAS = np.sqrt(8 * np.log(2)), 2 * ndtri(0.9)


def slanted(degrees, length=30):
    """The distance of each pixel along a line through the middle, and the line's ends."""
    along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return X * along[0] + Y * along[1] - 0.3, (48 - length * along, 48 + length * along)


@pytest.mark.parametrize("degrees", [0, 17, 45, 90, 200])
@pytest.mark.parametrize("sign", [1, -1])
def test_peaks_edges_and_bars_at_any_angle(degrees, sign):
    t, ends = slanted(degrees)
    peak = profile(5 + sign * np.exp(-0.5 * (t / 4) ** 2), *ends, 7, pixel_size=0.1)
    assert peak.fwhm == pytest.approx(0.4 * FWHM_IN_SIGMAS, rel=0.015)
    assert peak.edge_width is None and peak.bars is None
    edge = profile(5 + sign * ndtr(t / 3), *ends, 7)
    assert edge.edge_width == pytest.approx(3 * EDGE_IN_SIGMAS, rel=0.02)
    assert edge.fwhm is None and edge.bars is None
    waves = profile(1 + sign * 0.4 * np.cos(2 * np.pi * t / 14), *ends, 7)
    assert waves.bars.period == pytest.approx(14, rel=0.005)
    assert waves.bars.contrast == pytest.approx(0.4, abs=0.012)
    assert waves.edge_width is None


def test_bars_one_pixel_wide_keep_their_contrast_wherever_the_line_starts():
    image = np.full((8, 16), 0.2)
    image[:, [5, 7, 9]] = 0.8
    for start in (0, 0.5, 1.37):
        found = profile(image, (start, 4), (15, 4), 4)
        assert (*found.bars, found.fwhm) == pytest.approx((3, 2, 0.6, 1))


def test_noise_is_no_feature_and_a_width_averages_it_away():
    t, ends = slanted(0)
    for seed in range(20):
        noise = np.random.default_rng(seed).normal(0, 0.1, t.shape)
        assert str(profile(1 + noise, *ends)).startswith("The line crosses no")
        slab = profile((np.abs(t) < 10) + noise, *ends, 25)
        assert slab.bars is None and slab.fwhm == pytest.approx(20, abs=0.15)


def test_noise_does_not_raise_the_contrast_of_bars():
    t, ends = slanted(0)
    bars = 0.25 + 0.5 * ((np.abs(t) < 15) & (np.cos(2 * np.pi * t / 12) > 0))
    noises = np.random.default_rng(0).normal(0, 0.1, (40, *t.shape))
    found = [profile(bars + noise, *ends, 5).bars.contrast for noise in noises]
    assert np.mean(found) == pytest.approx(0.5, abs=0.02)


def test_a_width_is_never_taken_from_a_false_ground():
    t, ends = slanted(0)
    assert profile(np.cos(2 * np.pi * t / 10), *ends).fwhm == pytest.approx(5, rel=0.01)
    short = slanted(0, length=6)[1]
    for image in (np.exp(-0.5 * (t / 4) ** 2), ndtr(t / 5)):
        found = profile(image, *short)
        assert found.fwhm is None and found.edge_width is None and "level ground" in str(found)


def test_fine_slanted_bars_are_not_taken_for_noise():
    t, ends = slanted(30)
    bars = profile(1 + np.cos(2 * np.pi * t / 4), *ends, 3).bars
    assert bars.period == pytest.approx(4, rel=0.01)


def test_what_cannot_be_measured_is_not():
    t, ends = slanted(0)
    uneven = sum(np.exp(-0.5 * (t - place) ** 2) for place in (-20, -12, 15))
    assert profile(uneven, *ends).bars is None
    for image, line in [(t * 0, ends), (t, [(5, 5), (5, 5)]), (t, [(-9, -9), (-1e12, 3)])]:
        assert str(profile(image, *line)).startswith("The line crosses no")
    patterns = make_patterns("hadamard", (16, 16), 512, pairs=True)
    run = Run.from_readings(patterns, patterns.forward(np.indices((16, 16))[1] // 2 % 2), 0.0)
    assert profile(solve(run, "inverse"), (0, 8), (16, 8)).bars.contrast == pytest.approx(1, 0.01)
    assert profile(solve(run, "gi"), (0, 8), (16, 8)).bars.contrast is None
    with pytest.raises(ValueError, match="choose a frame"):
        profile(np.zeros((3, 4, 4)), (0, 0), (1, 1))


def test_the_usaf_object_has_the_standards_line_pairs(tmp_path):
    chart = load_object("usaf")
    found = profile(chart, (135, 120), (235, 120), 20, pixel_size=16 / len(chart))
    assert (found.bars.number, 1 / found.bars.period) == pytest.approx((3, 1.122), rel=0.002)
    found.save(path := tmp_path / "bars.csv")
    first = next(csv.DictReader(path.read_text("utf-8").splitlines()))
    assert float(first["bar period (mm)"]) == found.bars.period
    assert float(first["fwhm (mm)"]) == pytest.approx(0.4454, rel=0.01)


def test_any_run_can_be_given_a_pixel_size(cli, tmp_path):
    run = Run.from_readings(make_patterns("white", (4, 4), 8), np.arange(8.0))
    path = save_run(run, tmp_path / "run.h5").path
    assert set_pixel_size(run, 2).pixel_size == 2
    for typed in ("0,25", "250um", "0.25 mm"):
        assert cli("edit", path, "--pixel-size", typed)[0] == 0
        assert load_run(path).pixel_size == 0.25
    for wrong in (0, -1, np.nan, np.inf):
        with pytest.raises(ValueError, match="cannot be"):
            set_pixel_size(path, wrong)
    assert load_run(path).pixel_size == 0.25
    np.testing.assert_array_equal(load_run(path).readings, run.readings)
