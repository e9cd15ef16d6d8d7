"""The shipped networks on objects other than clean masks."""

import numpy as np
import pytest

from ghostbench.analysis import solve
from ghostbench.drivers.simulation import simulate_readings
from ghostbench.reconstruction import edges_of_image, make_patterns, reconstruct, reconstruct_edges
from ghostbench.reconstruction.scores import edge_f1, psnr, true_edges
from ghostbench.storage import Run
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

Y, X = np.indices((64, 64))
BAR, DISC = (abs(Y - 30) < 20) & (abs(X - 14) < 7), np.hypot(Y - 36, X - 44) < 11


def scan(image, family="multiscale", count=512):
    patterns = make_patterns(family, image.shape, count)
    readings = patterns.forward(image)
    noise = 0.003 * readings.mean() * np.random.default_rng(0).standard_normal(count)
    return patterns, readings + noise


@pytest.mark.parametrize("family", ["white", "multiscale"])
def test_unrolled_keeps_bright_points(family):
    stars = np.zeros((64, 64))
    stars[tuple(np.random.default_rng(1).integers(64, size=(2, 15)))] = 1
    scanned = scan(stars, family)
    tv, unrolled = (psnr(reconstruct(*scanned, m, 0.0), stars) for m in ("tv", "unrolled"))
    assert unrolled > min(tv, 40) - 2


def test_unrolled_keeps_a_faint_defect():
    part = 1.0 * ((abs(Y - 32) < 24) & (abs(X - 30) < 20))
    part[27:33, 21:27] = 0.8
    image = reconstruct(*scan(part), "unrolled", 0.0)
    assert np.median(image[part == 1]) - image[27:33, 21:27].mean() > 0.12


@pytest.mark.parametrize("gain", [1, -3e-9])
def test_the_uncertainty_has_the_place_and_the_size_of_the_error(gain):
    scene = 0.3 + 0.6 * BAR * np.random.default_rng(2).random((64, 64))
    patterns, readings = scan(scene)
    picture = solve(Run.from_readings(patterns, gain * readings, 0.0), "unrolled")
    expected, error = picture.uncertainty / abs(gain), picture.values / gain - scene
    assert expected[BAR].mean() > 2 * expected[:, 32:].mean()
    assert 0.5 < np.linalg.norm(expected) / np.linalg.norm(error) < 2


@pytest.mark.parametrize("other", [BAR, 5 * ((Y // 2 == 5) & (X // 2 == 5))], ids=["bar", "glint"])
def test_hed_finds_a_faint_step_whatever_else_is_there(other):
    edges = reconstruct_edges(*scan(other + 0.3 * DISC), "hed", 0.0)
    assert edge_f1(edges[:, 28:], true_edges(DISC)[:, 28:]) > 0.8


def test_hed_finds_no_edge_in_noise_or_on_a_slope():
    noise = np.random.default_rng(3).normal(1, 0.02, (64, 64))
    beam = np.exp(-((X - 30) ** 2 + (Y - 35) ** 2) / 400)
    assert edges_of_image(noise).max() < 0.5
    assert edges_of_image(beam).max() < 0.5


@pytest.mark.parametrize(("family", "count"), [("multiscale", 512), ("pink", 256)])
def test_hed_finds_no_edge_on_an_empty_bench_with_uneven_light(family, count):
    patterns = make_patterns(family, (64, 64), count)
    scans = simulate_readings(patterns, np.ones((4, 64, 64)))
    for readings, dark in zip(scans.readings, scans.dark, strict=True):
        assert reconstruct_edges(patterns, readings, "hed", dark).max() < 0.5


@pytest.mark.parametrize("method", ["linear", "tv"])
def test_coarse_patterns_draw_no_blotches_on_a_large_empty_field(method):
    patterns = make_patterns("multiscale", (128, 128), 2048)
    clean = patterns.forward(np.ones((128, 128)))
    for noise in np.random.default_rng(4).normal(0, 0.003 * clean.mean(), (12, 2048)):
        assert np.ptp(reconstruct(patterns, clean + noise, method, 0.0)) == 0


@pytest.mark.parametrize("family", ["white", "pink", "zigzag", "multiscale"])
def test_unrolled_invents_nothing_where_tv_finds_an_empty_field(family):
    patterns = make_patterns(family, (32, 32), 400)
    clean = patterns.forward(np.ones((32, 32)))
    scans = clean + np.random.default_rng(6).normal(0, 0.01 * clean.mean(), (20, 400))
    empty = [y for y in scans if np.ptp(reconstruct(patterns, y, "tv", 0.0)) == 0]
    assert len(empty) >= 18
    assert not any(np.ptp(reconstruct(patterns, y, "unrolled", 0.0)) for y in empty)


def test_a_scene_that_barely_shows_in_white_patterns_is_not_called_empty():
    patterns = make_patterns("white", (64, 64), 512)
    clean = patterns.forward(scene := resize(load_object("camera"), (64, 64)))
    for noise in np.random.default_rng(5).normal(0, 0.024 * clean.mean(), (6, 512)):
        image = reconstruct(patterns, clean + noise, "tv", 0.0)
        assert np.mean((image - scene) ** 2) < 0.8 * scene.var()


def test_hed_weighs_steps_against_the_noise_in_any_unit_and_with_missing_readings():
    patterns, readings = scan(BAR + 0.3 * DISC)
    image = reconstruct(patterns, readings, dark=0.0)
    expected = reconstruct_edges(patterns, readings, image=image)
    readings[100:110] = np.nan
    edges = reconstruct_edges(patterns, 7 - 2e-3 * readings, image=1e-9 * (image + 2))
    assert edges == pytest.approx(expected, abs=0.01)
    assert reconstruct_edges(patterns, readings, image=image, noise=300.0).max() < 0.1
