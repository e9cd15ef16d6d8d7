"""With nothing given but the readings, detail is kept and noise is not."""

import numpy as np
import pytest
from scipy.fft import idctn
from scipy.ndimage import gaussian_filter

from ghostbench.reconstruction import edges_of_image, make_patterns, reconstruct, reconstruct_edges
from ghostbench.reconstruction.catalog import FAMILIES
from ghostbench.reconstruction.gaussian import GaussianFit, GaussianModel, prior_spectrum
from ghostbench.resources import TARGETS
from ghostbench.storage.images import read_image, resize, to_bytes

WITH_PRIOR = ("tv", "tval3", "linear")
ROWS, COLUMNS = np.indices((64, 64))
GRAIN = np.random.default_rng(0).random((64, 64))
PUPIL = np.hypot(*np.meshgrid(*[np.fft.fftfreq(64)] * 2)) < 0.3
DETAILED = {
    "period 2": COLUMNS % 2,
    "period 3": ROWS % 3 == 1,
    "chequers": (ROWS + COLUMNS) % 2,
    "tilted bars": np.cos(2.1 * ROWS + 0.9 * COLUMNS) > 0,
    "fringes": (1 + np.cos(2.3 * ROWS + 1.2 * COLUMNS)) / 2,
    "speckle": np.abs(np.fft.ifft2(PUPIL * np.exp(2j * np.pi * GRAIN))) ** 2,
    "grain": gaussian_filter(GRAIN, 0.7),
    "points": GRAIN > 0.995,
}


def target(name, side=64):
    return resize(read_image(TARGETS / f"{name}.png"), (side, side))


def measure(patterns, scene, noise=0.0):
    """The readings, and the standard deviation of their noise."""
    ideal = patterns.forward(scene)
    deviation = noise * ideal.mean()
    return ideal + deviation * np.random.default_rng(1).standard_normal(len(ideal)), deviation


def psnr(image, scene):
    return -10 * np.log10(np.mean((image - scene) ** 2) + 1e-20)


@pytest.mark.parametrize("method", WITH_PRIOR)
@pytest.mark.parametrize(("side", "noise"), [(64, 0), (256, 0), (256, 1e-5)])
def test_a_complete_hadamard_scan_needs_no_dark_level(method, side, noise):
    scene, patterns = target("camera", side), make_patterns("hadamard", (side, side), side**2)
    assert psnr(reconstruct(patterns, measure(patterns, scene, noise)[0] + 7, method), scene) > 55


@pytest.mark.parametrize("noise", [0, 1e-5, 1e-4])
@pytest.mark.parametrize("family", ["hadamard", "raster"])
@pytest.mark.parametrize("name", DETAILED)
def test_fine_detail_in_a_clean_scan_is_not_taken_for_noise(name, family, noise):
    scene, patterns = DETAILED[name] / DETAILED[name].max(), make_patterns(family, (64, 64), 4096)
    readings, _ = measure(patterns, scene, noise)
    plain = psnr(reconstruct(patterns, readings, "inverse", 0), scene)
    for method in WITH_PRIOR:
        assert psnr(reconstruct(patterns, readings, method, 0), scene) > min(plain - 3, 45), method


@pytest.mark.parametrize("noise", [0.1, 0.3])
@pytest.mark.parametrize(("family", "count"), [("white", 600), ("pink", 600), ("raster", 1024)])
@pytest.mark.parametrize("name", ["box", "camera"])
def test_heavy_noise_is_not_taken_for_detail(name, family, count, noise):
    scene, patterns = target(name, 32), make_patterns(family, (32, 32), count)
    readings, deviation = measure(patterns, scene, noise)
    told = psnr(reconstruct(patterns, readings, dark=0, noise=deviation), scene)
    blind = psnr(reconstruct(patterns, readings, dark=0), scene)
    assert blind > told - 3 and blind > psnr(reconstruct(patterns, readings, "inverse", 0), scene)


def test_a_digitiser_does_not_hide_a_raster_scans_noise():
    scene, patterns = 100 * target("box") + 20, make_patterns("raster", (64, 64), 4096)
    counts = np.rint(scene.ravel() + 2 * np.random.default_rng(0).standard_normal(4096))
    assert np.std(reconstruct(patterns, counts, dark=0) - scene) < 1.2


@pytest.mark.parametrize("method", [*WITH_PRIOR, "inverse", "unrolled"])
@pytest.mark.parametrize("family", [family for family in FAMILIES if family != "learned"])
def test_a_negative_gain_needs_no_dark_level(family, method):
    count = 300 if "pink" in family or family == "white" else 1024
    scene, patterns = target("letter_f", 32), make_patterns(family, (32, 32), count)
    readings, _ = measure(patterns, scene, 0.002)
    negative = reconstruct(patterns, 50 - readings, method)
    assert np.corrcoef(negative.ravel(), scene.ravel())[0, 1] < -0.5
    if (family, method) != ("raster", "unrolled"):  # Which side is lit cannot be known there.
        assert np.std(negative + reconstruct(patterns, readings, method)) < 0.01


@pytest.mark.parametrize("family", ["zigzag", "cake-cutting", "fourier", "raster"])
def test_linear_is_the_same_for_a_family_and_for_its_shuffled_array(family):
    scene, patterns = target("camera", 32), make_patterns(family, (32, 32), 400)
    readings, _ = measure(patterns, scene, 0.002)
    step = 1 + patterns.pairs
    order = np.random.default_rng(0).permutation(np.arange(400).reshape(-1, step)).ravel()
    shuffled = reconstruct(np.asarray(patterns)[order], readings[order], "linear", 0)
    family = reconstruct(patterns, readings, "linear", 0)
    assert psnr(family, scene) == pytest.approx(psnr(shuffled, scene), abs=0.1)


@pytest.mark.parametrize("family", ["zigzag", "walsh", "fourier"])
def test_linear_on_a_transform_set_is_the_posterior_mean(family):
    scene, patterns = target("camera", 32), make_patterns(family, (32, 32), 300)
    readings, noise = measure(patterns, scene, 0.003)
    system = GaussianModel(patterns).system(readings, 0, noise)
    ridge = (noise / GaussianFit(system, system.noise).spread) ** 2

    cosines = idctn(np.eye(1024).reshape(-1, 32, 32), axes=(1, 2), norm="ortho")
    images = cosines * prior_spectrum((32, 32)).reshape(-1, 1, 1) ** 0.5
    images[0] = 100  # The mean is free.
    rows = patterns.forward(images)
    weights = rows @ np.linalg.solve(rows.T @ rows + ridge * np.eye(300), readings)
    expected = np.tensordot(weights, images, 1)
    assert np.std(reconstruct(patterns, readings, "linear", 0, noise=noise) - expected) < 0.003


@pytest.mark.parametrize("noise", [0, 0.001, 0.1])
@pytest.mark.parametrize("method", [*WITH_PRIOR, "unrolled"])
@pytest.mark.parametrize(("family", "count"), [("white", 400), ("pink", 400), ("walsh", 1024)])
def test_a_uniform_object_looks_uniform_and_has_no_edges(family, count, method, noise):
    patterns = make_patterns(family, (32, 32), count)
    readings, _ = measure(patterns, np.full((32, 32), 4.0), noise)
    image = reconstruct(patterns, readings, method, 0)
    assert image.mean() == pytest.approx(4, rel=0.02) and np.ptp(to_bytes(image)) <= 2
    for edges in ("hed", "sobel"):
        assert reconstruct_edges(patterns, readings, edges, 0, image=image).max() < 0.1


def test_a_ripple_is_not_stretched_but_a_faint_step_is_seen():
    ripple, step = 4 + 0.005 * gaussian_filter(GRAIN, 2), 4 + 0.04 * target("box")
    assert np.ptp(to_bytes(ripple)) < 4 and np.ptp(to_bytes(step)) > 40
    for method in ("hed", "sobel"):
        assert edges_of_image(ripple, method).max() < 0.1 < 0.9 < edges_of_image(step, method).max()


def test_a_faint_defect_in_a_uniform_object_is_not_flattened():
    scene, patterns = np.ones((32, 32)), make_patterns("pink", (32, 32), 400)
    scene[12:18, 8:14] = 0.97
    image = reconstruct(patterns, measure(patterns, scene, 0.0005)[0], dark=0)
    assert 1 - image[13:17, 9:13].mean() > 0.02


@pytest.mark.parametrize("method", WITH_PRIOR)
@pytest.mark.parametrize("slip", [0.002, 0.02, -0.02])
@pytest.mark.parametrize(("family", "count"), [("hadamard", 4096), ("zigzag", 1024)])
def test_a_drifted_all_on_reading_makes_no_bright_corner(family, count, slip, method):
    scene, patterns = target("camera"), make_patterns(family, (64, 64), count)
    readings, _ = measure(patterns, scene, 1e-4)
    readings[0] *= 1 + slip
    image = reconstruct(patterns, readings, method, dark=0)
    assert -0.1 < image[0, 0] < 1.4 and psnr(image, scene) > 25


@pytest.mark.parametrize("method", ["dgi", "ngi"])
@pytest.mark.parametrize("family", ["white", "pink", "hadamard"])
def test_a_large_offset_does_not_spoil_a_differential_correlation(family, method):
    scene, patterns = target("box", 32), make_patterns(family, (32, 32), 1024)
    readings, _ = measure(patterns, scene, 0.002)
    told = reconstruct(patterns, readings, method, dark=0)
    blind = reconstruct(patterns, readings + 30 * readings.mean(), method)
    assert np.corrcoef(told.ravel(), blind.ravel())[0, 1] > 0.97


@pytest.mark.parametrize("noise", [0, 0.01])
def test_repeated_patterns_do_not_make_a_scan_complete(noise):
    scene = np.zeros((32, 32))
    scene[8:20, 10:26] = 1
    patterns = np.tile(np.asarray(make_patterns("white", (32, 32), 300)), (4, 1, 1))
    readings = np.tensordot(patterns, scene, 2)
    readings += noise * readings.mean() * np.random.default_rng(0).standard_normal(1200)
    for method in ("tv", "tval3"):
        assert psnr(reconstruct(patterns, readings, method, dark=0), scene) > 33, method


def test_the_spikes_of_a_slight_drift_are_not_kept_as_detail():
    scene, patterns = target("box"), make_patterns("zigzag", (64, 64), 4096)
    readings = measure(patterns, scene, 1e-4)[0] * np.linspace(1, 1.01, 4096)
    image = reconstruct(patterns, readings, dark=0)
    plain = reconstruct(patterns, readings, "inverse", dark=0)
    assert image.min() > -0.05 and psnr(image, scene) > psnr(plain, scene) + 2


def test_a_slightly_wrong_dark_level_makes_no_bright_corner():
    scene, patterns = target("camera"), make_patterns("zigzag", (64, 64), 4096)
    readings, _ = measure(patterns, scene, 1e-6)
    assert psnr(reconstruct(patterns, readings, dark=-5e-4 * readings.mean()), scene) > 55


@pytest.mark.parametrize(
    ("family", "count", "noise", "dark"),
    [
        ("raster", 4096, 0.03, 0),
        ("raster", 4096, 0.03, 0.007),
        ("pink", 1024, 0.24, None),
        ("zigzag", 4096, 3.2, 0),
    ],
)
def test_one_bright_point_is_not_erased(family, count, noise, dark):
    scene, patterns = np.zeros((64, 64)), make_patterns(family, (64, 64), count)
    scene[20, 41] = 1
    for seed in range(6):
        errors = noise * np.random.default_rng(seed).standard_normal(count)
        image = reconstruct(patterns, patterns.forward(scene) + errors, dark=dark)
        assert image[20, 41] - np.median(image) > 0.3, seed


@pytest.mark.parametrize("family", ["hadamard", "raster"])
@pytest.mark.parametrize(("side", "exponent"), [(64, 1), (128, 0.6)])
def test_a_fine_texture_is_not_taken_for_noise(family, side, exponent):
    cycles = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2))
    white = np.random.default_rng(2).standard_normal((side, side))
    texture = np.fft.ifft2(np.fft.fft2(white) * (cycles + 0.05) ** -exponent).real
    scene = (texture - texture.min()) / np.ptp(texture)
    patterns = make_patterns(family, scene.shape, scene.size)
    readings, _ = measure(patterns, scene, 1e-5)
    for method in WITH_PRIOR:
        assert psnr(reconstruct(patterns, readings, method, 0), scene) > 60


def test_noise_is_not_taken_for_a_texture():
    patterns = make_patterns("hadamard", (32, 32), 1024)
    ideal, rng = patterns.forward(np.ones((32, 32))), np.random.default_rng(0)
    for _ in range(200):
        image = reconstruct(patterns, ideal + 16 * rng.standard_normal(1024), dark=0)
        assert image.std() < 0.3  # The plain inverse has 1.
