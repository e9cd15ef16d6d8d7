import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.reconstruction import Reconstructor, make_patterns, reconstruct
from ghostbench.reconstruction.catalog import FAMILIES
from ghostbench.reconstruction.gaussian import GaussianModel
from ghostbench.reconstruction.methods.tv import TvSolver
from ghostbench.reconstruction.scores import psnr
from ghostbench.resources import TARGETS
from ghostbench.storage.images import read_image

FITTED = ("tv", "tval3", "linear")
CORRELATION_METHODS = ("gi", "dgi", "ngi")
METHODS = (*FITTED, "inverse", *CORRELATION_METHODS)
SHAPE = (16, 32)
SCENE = np.zeros(SHAPE)
SCENE[3:12, 4:11], SCENE[6:9, 11:26], SCENE[11:14, 20:29] = 1, 0.6, 0.3
SETS = {
    (family, pairs): make_patterns(family, SHAPE, 400 if pairs else 200, pairs=pairs)
    for family in ("white", "pink", "zigzag")
    for pairs in (False, True)
}
each_set = pytest.mark.parametrize("patterns", SETS.values(), ids=repr)


def measure(patterns, scene=SCENE, noise=0.005):
    ideal = patterns.forward(scene)
    return ideal + noise * ideal.mean() * np.random.default_rng(0).standard_normal(len(ideal))


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@pytest.mark.parametrize(
    ("method", "name", "count", "floor"), [("tv", "box", 512, 40), ("tval3", "nupt", 1024, 35)]
)
def test_a_mask_is_recovered_from_few_clean_readings(method, name, count, floor):
    scene = read_image(TARGETS / f"{name}.png")
    patterns = make_patterns("white", scene.shape, count)
    assert psnr(reconstruct(patterns, patterns.forward(scene), method), scene) > floor


@pytest.mark.parametrize("method", [*FITTED, "inverse"])
@pytest.mark.parametrize("family", [family for family in FAMILIES if family != "learned"])
def test_any_image_is_recovered_from_a_complete_clean_scan(family, method):
    scene = np.random.default_rng(1).random((8, 8))
    count = {"white": 256, "pink": 128, "fourier": 128, "orthonormal-pink": 128}.get(family, 64)
    patterns = make_patterns(family, (8, 8), count)
    image = reconstruct(patterns, patterns.forward(scene) + 5, method, dark=5, noise=0)
    np.testing.assert_allclose(image, scene, atol=0.02)


@pytest.mark.parametrize("family", ["white", "pink"])
def test_tv_reaches_the_minimum_of_its_objective(family):
    patterns = make_patterns(family, SHAPE, 80)
    readings, weight = measure(patterns), 2.0
    image = TvSolver(GaussianModel(patterns).system(readings, 0)).minimise(weight, rounds=400)

    def cost(x):
        slopes = np.diff(x, axis=0, append=x[-1:]), np.diff(x, axis=1, append=x[:, -1:])
        return weight * np.hypot(*slopes).sum() + np.sum((patterns.forward(x) - readings) ** 2) / 2

    nearby = [0.99 * image, 1.01 * image, image + 0.01, 0.97 * image + 0.03 * SCENE]
    assert image.min() >= 0 and cost(image) < min(map(cost, nearby))


@pytest.mark.parametrize("lit", [slice(None), slice(8, 24), slice(2, 30)])
def test_tv_fits_clean_readings_of_an_object_too_rich_to_recover(lit):
    scene = np.random.default_rng(0).random(SHAPE).round()
    patterns = np.zeros((64, *SHAPE))
    patterns[..., lit] = np.asarray(make_patterns("white", SHAPE, 64))[..., lit]
    readings = np.tensordot(patterns, scene, 2)
    image = reconstruct(patterns, readings, dark=0, noise=0)
    misfit = np.std(np.tensordot(patterns, image, 2) - readings) / readings.std()
    assert np.abs(np.diff(image)).sum() < np.abs(np.diff(scene)).sum() / 2
    assert misfit < 0.02


def test_a_small_clean_scan_is_not_taken_for_noise():
    scene = np.triu(np.ones((8, 8)))
    patterns = make_patterns("walsh", (8, 8), 64)
    assert psnr(reconstruct(patterns, patterns.forward(scene), dark=0), scene) > 25


@pytest.mark.parametrize("method", METHODS)
@given(
    key=st.sampled_from(list(SETS)),
    exponent=st.integers(-30, 30),
    offset=st.floats(-1e4, 1e4),
    told=st.booleans(),
)
def test_the_picture_is_the_same_in_any_unit_and_on_any_offset(method, key, exponent, offset, told):
    patterns, gain = SETS[key], 10.0**exponent
    told = told or method in ("dgi", "ngi")
    readings = measure(patterns)
    plain = reconstruct(patterns, readings, method, 0 if told else None)
    moved = reconstruct(
        patterns, gain * (readings + offset), method, gain * offset if told else None
    )
    # tval3's step lengths magnify rounding.
    assert np.std(moved / gain - plain) < (0.02 if method == "tval3" else 1e-3) * plain.std()


@each_set
@pytest.mark.parametrize("method", FITTED)
def test_the_picture_is_the_same_however_the_patterns_are_written(patterns, method):
    array, readings = np.asarray(patterns), measure(patterns)
    score = psnr(reconstruct(patterns, readings, method), SCENE)
    assert score > 17
    for gain, level in ((1, 0), (2, -1), (255, 0), (0.5, 0.25)):
        values = gain * readings + level * SCENE.sum() + 7
        image = reconstruct(gain * array + level, values, method)
        assert psnr(image, SCENE) == pytest.approx(score, abs=0.3)


@each_set
@pytest.mark.parametrize("method", FITTED)
def test_a_detector_of_negative_gain_gives_the_negative_image(patterns, method):
    image = reconstruct(patterns, 3 - measure(patterns), method, dark=3)
    assert psnr(-image, SCENE) > 17


@pytest.mark.parametrize("family", ["white", "pink"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dark", [None, 0])
def test_a_missing_reading_is_as_if_its_pattern_were_never_shown(family, method, dark):
    patterns = SETS[family, False]
    readings = measure(patterns)
    readings[[0, 17, 18, 90, 199]] = np.nan, np.nan, np.inf, np.nan, np.nan
    kept = np.isfinite(readings)
    expected = reconstruct(np.asarray(patterns)[kept], readings[kept], method, dark)
    assert np.std(reconstruct(patterns, readings, method, dark) - expected) < 0.03 * expected.std()


@each_set
def test_gaps_and_half_a_pair_cost_little(patterns):
    readings = measure(patterns)
    whole = psnr(reconstruct(patterns, readings, dark=0), SCENE)
    readings[[60, 61, 101, 150]] = np.nan
    assert psnr(reconstruct(patterns, readings[:-1], dark=0), SCENE) > whole - 2


@pytest.mark.filterwarnings("error")
@each_set
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dark", [None, 0.0])
def test_a_live_view_can_follow_a_scan_from_its_start(patterns, method, dark):
    solver, readings, image = Reconstructor(patterns, method), measure(patterns), None
    for count in (0, 1, 2, 3, 4, 7, 20, 65, len(readings)):
        image = solver.solve(readings[:count], dark, start=image)
        assert image.shape == SHAPE and np.isfinite(image).all()
    assert correlation(image, solver.solve(readings, dark)) > 0.99
    for empty in ([np.nan] * 9, np.zeros(9)):
        assert not solver.solve(empty, dark).any()
    for odd in ([np.nan, np.nan, 2.0], np.full(50, 2.0), [np.nan, 1.0] * 20):
        assert np.isfinite(solver.solve(odd, dark)).all()


@each_set
def test_a_solve_does_not_depend_on_earlier_ones(patterns):
    solver, readings = Reconstructor(patterns), measure(patterns)
    first = solver.solve(readings[:150])
    solver.solve(measure(patterns, 1 - SCENE, 0.03))
    np.testing.assert_array_equal(solver.solve(readings[:150]), first)


@pytest.mark.parametrize("method", FITTED)
def test_a_flat_object_stays_flat(method):
    patterns = SETS["white", False]
    image = reconstruct(patterns, patterns.forward(np.full(SHAPE, 0.4)), method)
    np.testing.assert_allclose(image, 0.4, atol=1e-3)


@pytest.mark.parametrize("method", FITTED)
def test_many_more_readings_than_pixels_average_the_noise_away(method):
    patterns = make_patterns("white", SHAPE, 6000)
    readings = measure(patterns, noise=0.03)
    readings[10] = np.nan
    solver = Reconstructor(patterns, method)
    assert psnr(solver.solve(readings), SCENE) > psnr(solver.solve(readings[:600]), SCENE) + 4


@each_set
@pytest.mark.parametrize("method", FITTED)
def test_smoothing_trades_detail_for_calm(patterns, method):
    readings = measure(patterns, noise=0.02)
    images = [reconstruct(patterns, readings, method, smoothing=s) for s in (0.2, 1, 5)]
    sharp, usual, smooth = (np.abs(np.diff(image)).sum() for image in images)
    assert sharp > usual > smooth


def test_correlation_follows_its_formulas():
    patterns = SETS["pink", False]
    array, y = np.asarray(patterns, float), measure(patterns)
    sums, mean = array.sum(axis=(1, 2)), array.mean(axis=0)

    def average(values, fields=array):
        return np.tensordot(values, fields, 1) / len(y)

    expected = {
        "gi": average(y) - y.mean() * mean,
        "dgi": average(y) - y.mean() / sums.mean() * average(sums),
        "ngi": average(y / sums - y.mean() / sums.mean(), array - mean),
    }
    for method, image in expected.items():
        np.testing.assert_allclose(reconstruct(patterns, y + 9, method, dark=9), image, atol=1e-9)


@pytest.mark.parametrize("method", ["dgi", "ngi"])
def test_on_signed_patterns_every_correlation_is_gi(method):
    patterns = SETS["zigzag", False].signed()
    readings = patterns.forward(SCENE)
    np.testing.assert_allclose(*(reconstruct(patterns, readings, m) for m in (method, "gi")))


@each_set
@pytest.mark.parametrize("method", ["dgi", "tv"])
def test_a_stack_is_solved_like_its_rows(patterns, method):
    solver = Reconstructor(patterns, method)
    rows = np.array([measure(patterns), measure(patterns, 1 - SCENE) + 2])
    rows[0, -3:] = np.nan
    expected = [solver.solve(rows[0]), solver.solve(rows[1], 2)]
    np.testing.assert_allclose(solver.solve_stack(rows, [np.nan, 2]), expected, atol=1e-9)


def test_progress_ends_complete_and_can_cancel():
    patterns, seen = SETS["white", False], []
    reconstruct(patterns, measure(patterns), progress=lambda *state: seen.append(state))
    assert seen == sorted(seen) and len(seen) > 2 and seen[-1][0] == seen[-1][1]

    def cancel(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reconstruct(patterns, measure(patterns), progress=cancel)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"method": "fista"}, "choose from tv, tval3"),
        ({"readings": np.ones(201)}, "201 readings but only 200 patterns"),
        ({"readings": np.ones((2, 200))}, "a column for each pattern"),
        ({"readings": np.ones((2, 5, 10))}, "one row of real numbers"),
        ({"readings": ["1", "2"]}, "one row of real numbers"),
        ({"dark": [1, 2]}, "dark cannot be"),
        ({"noise": -1}, "noise cannot be"),
        ({"smoothing": 0}, "greater than 0"),
        ({"start": np.ones((4, 4))}, r"shape \(16, 32\)"),
    ],
)
def test_a_bad_argument_is_explained(changes, message):
    with pytest.raises(ValueError, match=message):
        reconstruct(SETS["white", False], **{"readings": np.ones(200)} | changes)


def test_tv_loads_neither_qt_nor_torch():
    script = """
import sys
from ghostbench.reconstruction import make_patterns, reconstruct
assert reconstruct(make_patterns("white", (8, 8), 32), range(32), "tv").shape == (8, 8)
print(*{"PySide6", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
