import numpy as np
import pytest

from ghostbench.drivers.simulation.scenes import generate_scene
from ghostbench.reconstruction import Reconstructor, make_patterns
from ghostbench.reconstruction.channels import solve_channels

SHAPE = 32, 32
WALSH = make_patterns("zigzag", SHAPE, 1024, pairs=True)
PINK = make_patterns("pink", SHAPE, 400)


def make_cube(channels, seed=0):
    """Three materials with broad spectra."""
    rng, axis = np.random.default_rng(seed), np.linspace(0, 1, channels)
    spectra = np.exp(-0.5 * ((axis[:, None] - [0.2, 0.5, 0.8]) / 0.25) ** 2)
    return np.tensordot(spectra, [generate_scene(SHAPE, rng) for _ in range(3)], 1) / 2


def scan(patterns, cube, noise):
    readings = patterns.forward(cube).T
    return readings + noise * readings.mean() * np.random.default_rng(1).normal(size=readings.shape)


def together(patterns, readings, dark=0.0, method="tv", **options):
    solve = Reconstructor(patterns, method).solve
    return solve_channels(patterns, readings, solve, dark, **options)


def alone(patterns, readings, dark=0.0, method="tv"):
    return Reconstructor(patterns, method).solve_stack(readings.T, dark)


def gain(better, worse, truth):
    return 10 * np.log10(np.mean((worse - truth) ** 2) / np.mean((better - truth) ** 2))


@pytest.mark.parametrize("patterns", [WALSH, PINK], ids=["walsh", "pink"])
@pytest.mark.parametrize("case", ["plain", "unequal noise", "unknown dark", "gaps"])
def test_a_cube_is_better_than_its_channels_alone(patterns, case):
    truth, rng, dark = make_cube(120), np.random.default_rng(2), 0.0
    readings = scan(patterns, truth, 0.03 * (10 ** rng.uniform(-1, 1, 120)) ** (case[:4] == "uneq"))
    if case == "unknown dark":
        readings, dark = readings + rng.uniform(0, 300, 120), None
    if case == "gaps":
        readings[rng.random(readings.shape) < 0.02] = np.nan
        readings[readings > np.nanquantile(readings, 0.97)] = np.inf
        readings[7] = np.nan
    cube, some = together(patterns, 1e-9 * readings, dark), slice(5, None, 20)
    assert len(cube.images) <= 6
    separate = alone(patterns, readings[:, some], dark)
    assert gain(1e9 * np.asarray(cube)[some], separate, truth[some]) > (
        4 if patterns is WALSH else 2
    )


@pytest.mark.parametrize(("width", "height"), [(0.2, 0.25), (1.5, 0.25), (1.5, 2)])
def test_a_narrow_line_in_a_small_patch_survives(width, height):
    ground, patch = make_cube(200), np.s_[10:14, 17:21]
    truth = ground.copy()
    truth[:, *patch] += height * np.exp(-0.5 * ((np.arange(200) - 77) / width) ** 2)[:, None, None]
    readings = scan(WALSH, truth, 0.01)
    shown = (alone(WALSH, readings[:, 77:78])[0] - ground[77])[patch].mean()
    excess = together(WALSH, readings).spectrum(*patch) - ground[:, *patch].mean(axis=(1, 2))
    assert shown > 0.5 * height and 0.8 * height < excess[77] < 1.25 * height
    assert np.abs(np.delete(excess, range(70, 85))).max() < 0.15


def test_a_line_that_is_found_is_not_smoothed_away():
    patch, noise = np.s_[10:14, 17:21], 0.01
    truth = np.ones((200, *SHAPE))
    truth[77, *patch] += 0.42
    found = together(WALSH, scan(WALSH, truth, noise))
    assert found.spectrum(*patch)[77] - 1 == pytest.approx(0.42, rel=0.3)


@pytest.mark.parametrize("method", ["gi", "dgi", "ngi", "inverse"])
def test_a_linear_method_gives_each_colour_as_it_would_alone(method):
    readings = scan(PINK, make_cube(3), 0.01)
    separate = alone(PINK, readings, method=method)
    cube = together(PINK, readings, method=method)
    assert np.asarray(cube) == pytest.approx(separate, abs=1e-3 * np.ptp(separate))


def test_a_grey_object_has_less_false_colour():
    truth = np.repeat(make_cube(1), 3, axis=0)
    readings = scan(WALSH, truth, 0.02)
    cube, separate = np.asarray(together(WALSH, readings)), alone(WALSH, readings)
    assert gain(cube, separate, truth) > 1
    assert cube.std(axis=0).mean() < 0.3 * separate.std(axis=0).mean()


@pytest.mark.parametrize("channels", [3, 90])
def test_channels_that_show_different_things_lose_nothing(channels):
    masks = np.zeros((3, *SHAPE))
    masks[0, 3:12, 4:20] = masks[1, 8:28, 15:19] = masks[2, 20:25, 2:30] = 1
    truth, some = np.repeat(masks, channels // 3, axis=0), slice(None, None, channels // 3)
    readings = scan(PINK, truth, 0.002)
    separate = alone(PINK, readings[:, some])
    assert gain(np.asarray(together(PINK, readings))[some], separate, masks) > -0.1


def test_many_unrelated_channels_lose_nothing():
    rng = np.random.default_rng(3)
    truth = np.array([generate_scene(SHAPE, rng) for _ in range(24)])
    readings = scan(WALSH, truth, 0.001)
    assert gain(np.asarray(together(WALSH, readings)), alone(WALSH, readings), truth) > -0.1


def test_a_colour_too_faint_for_the_single_readings_is_kept():
    truth = np.ones((200, *SHAPE))
    truth[:, :16] *= np.linspace(0.85, 1.15, 200)[:, None, None]
    top = together(WALSH, scan(WALSH, truth, 0.05)).spectrum(slice(16), slice(None))
    assert top[-40:].mean() - top[:40].mean() == pytest.approx(0.24, rel=0.25)


def test_a_noisy_or_saturated_colour_does_not_spoil_the_others():
    truth = make_cube(3)
    readings = scan(PINK, truth, np.array([0.002, 0.002, 0.2]))
    separate = alone(PINK, readings)
    assert gain(np.asarray(together(PINK, readings))[:2], separate[:2], truth[:2]) > -0.5
    readings[readings[:, 1] > np.quantile(readings[:, 1], 0.8), 1] = np.nan
    cube = np.asarray(together(PINK, readings))
    assert cube[1] == pytest.approx(alone(PINK, readings)[1])
    assert gain(cube[0], separate[0], truth[0]) > -0.5


@pytest.mark.parametrize("channels", [3, 60])
def test_a_live_view_goes_from_the_first_reading_to_the_same_cube(channels):
    truth, cube = make_cube(channels), None
    readings = scan(WALSH, truth, 0.01).astype(np.float32)
    readings[:, 1], truth[1] = np.nan, np.nan
    for count in 0, 1, 2, 3, 17, 100, 501, 900, 1024:
        cube = together(WALSH, readings[:count], start=cube)
        assert np.isfinite(cube.mix(np.ones(channels))).all()
    warm, fresh = np.asarray(cube), np.asarray(together(WALSH, readings))
    assert np.isnan(warm[1]).all() and gain(warm[::2], fresh[::2], truth[::2]) > -0.5


def test_a_clean_complete_scan_is_exact():
    patterns, truth = make_patterns("zigzag", SHAPE, 2048, pairs=True), make_cube(40)
    truth[3] = 0
    assert np.asarray(together(patterns, scan(patterns, truth, 0))) == pytest.approx(
        truth, abs=2e-3
    )


def test_wrong_shapes_are_explained():
    with pytest.raises(ValueError, match=r"\(count, channels\)"):
        together(PINK, np.ones(400))
    with pytest.raises(ValueError, match="one for each of the 3 channels"):
        together(PINK, np.ones((400, 3)), dark=[1, 2])
