from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.reconstruction.bench_model.repairs import apply_repairs
from ghostbench.reconstruction.diagnosis import KINDS, diagnose

COUNT, DARK = 384, 2e-7
ROW = np.arange(COUNT)
families = pytest.mark.parametrize("family", ["white", "pink", "zigzag", "zigzag pairs"])


@cache
def patterns_of(family):
    return make_patterns(family.split()[0], (32, 32), COUNT, seed=5, pairs=" " in family)


def scene():
    down, across = np.mgrid[:32, :32]
    picture = 0.6 * (np.hypot(down - 19, across - 12) < 8)
    picture[4:9, 6:27] = picture[4:25, 23:27] = 1
    return picture


def measure(family, gain=1.0):
    light = 1e-7 * patterns_of(family).forward(scene())
    return light * gain + DARK + 0.003 * light.mean() * np.random.default_rng(1).normal(size=COUNT)


def check(family, readings, *kinds, dark=DARK):
    """The findings are exactly `kinds`. Returns the repaired readings."""
    diagnosis = diagnose(patterns_of(family), readings, dark)
    assert diagnosis.kinds == kinds
    return apply_repairs(readings, diagnosis.repairs)


@families
def test_a_sound_run_has_no_finding_in_any_unit_or_polarity(family):
    readings = measure(family)
    readings[[7, 100, 101]] = np.nan, np.nan, np.inf
    check(family, readings)
    check(family, 1e6 * readings + 50, dark=None)
    check(family, -readings, dark=-DARK)
    check(family, np.round(readings / 5e-8), dark=DARK / 5e-8)
    check(family, patterns_of(family).forward(scene()), dark=0.0)


@families
@pytest.mark.parametrize("lag", [1, 2, 7])
def test_lag(family, lag):
    sound = measure(family)
    mended = check(family, np.append([DARK] * lag, sound[:-lag]), "lag", dark=None)
    assert_array_equal(mended, np.append(sound[:-lag], [np.nan] * lag))


@pytest.mark.parametrize("family", ["pink", "zigzag pairs"])
def test_a_lost_reading_shifts_only_the_later_ones(family):
    sound = measure(family)
    mended = check(family, np.delete(sound, 150), "lag")
    assert np.count_nonzero(mended != sound[:-1]) <= 5


@families
@pytest.mark.parametrize(
    ("kind", "gain"),
    [("drift", 1.1 - 0.2 * ROW / COUNT), ("flicker", 1 + 0.05 * np.sin(ROW / 1.7))],
)
def test_changing_light_is_divided_out(family, kind, gain):
    sound, faulty = measure(family), measure(family, gain)
    assert np.std(check(family, faulty, kind) - sound) < 0.15 * np.std(faulty - sound)


@families
@pytest.mark.parametrize("rows", [ROW[10::20], ROW[200:260]])
def test_dropout(family, rows):
    readings = measure(family)
    readings[rows] = 0
    assert_array_equal(np.flatnonzero(np.isnan(check(family, readings, "dropout"))), rows)


def test_a_dropout_repair_keeps_walsh_patterns_that_miss_the_object():
    corner = np.zeros((32, 32))
    corner[17:28, 19:30] = 1
    light = patterns_of("zigzag").forward(corner)
    readings = light + np.random.default_rng(0).normal(0, 0.2, COUNT)
    rows = np.append(0, ROW[30::20])
    readings[rows] -= light[rows]
    assert light[1] == 0
    mended = check("zigzag", readings, "dropout", dark=0.0)
    assert_array_equal(np.flatnonzero(np.isnan(mended)), rows)


@families
def test_clipping_and_a_stuck_meter(family):
    sound = measure(family)
    top = np.quantile(sound, 0.9)
    assert_array_equal(np.isnan(check(family, sound.clip(max=top), "clipping")), sound >= top)
    stuck = np.where((ROW >= 90) & (ROW < 110), sound[90], sound)
    assert_array_equal(np.flatnonzero(np.isnan(check(family, stuck, "stuck"))), ROW[90:110])


def test_the_all_on_reading_alone_may_clip():
    readings = measure("zigzag")
    readings[0] *= 0.8
    assert_array_equal(np.isnan(check("zigzag", readings, "clipping")), ROW == 0)


@families
def test_shuffled_readings(family):
    check(family, np.random.default_rng(0).permutation(measure(family)), "mismatch")


def test_pairs_of_another_seed_are_a_mismatch_although_they_add_up():
    other = make_patterns("pink", (32, 32), COUNT, seed=6, pairs=True)
    assert diagnose(other, measure("pink pairs"), DARK).kinds == ("mismatch",)


def test_the_true_hadamard_order_is_suggested():
    diagnosis = diagnose(patterns_of("zigzag"), measure("cake-cutting"))
    assert "mismatch" in diagnosis.kinds and diagnosis.suggestion.family == "cake-cutting"
    assert diagnose(patterns_of("cake-cutting"), measure("cake-cutting")).suggestion is None


@pytest.mark.parametrize("family", ["pink", "zigzag"])
def test_several_faults_at_once(family):
    readings = np.roll(measure(family, 1 + 0.2 * ROW / COUNT + 0.05 * np.sin(ROW)), 2)
    readings[50::40] = DARK
    readings[300:308] = readings[300]
    check(family, readings, "lag", "drift", "flicker", "stuck", "dropout")


def test_hadamard_patterns_given_as_a_signed_array():
    patterns = np.asarray(patterns_of("walsh").signed())
    readings = np.tensordot(patterns, scene(), 2) + np.random.default_rng(0).normal(size=COUNT)
    diagnosis = diagnose(patterns, readings)
    assert diagnosis.kinds == () and {"drift", "dropout", "flicker"} <= set(diagnosis.not_checked)
    assert diagnose(patterns, np.roll(readings, 1)).kinds == ("lag",)


@pytest.mark.parametrize("family", ["white", "hadamard"])
def test_a_point_of_light_is_not_taken_for_a_fault(family):
    point = np.zeros((32, 32))
    point[11, 21] = 1
    readings = patterns_of(family).forward(point) + np.random.default_rng(0).normal(0, 0.005, COUNT)
    assert set(diagnose(patterns_of(family), readings, 0.0).kinds) <= {"incomplete"}


def test_what_cannot_be_seen_is_not_called_checked():
    white = patterns_of("white")
    assert diagnose(white, measure("white")[:10]).not_checked == KINDS
    assert diagnose(white, np.full(COUNT, np.nan)).not_checked == KINDS
    assert "mismatch" in diagnose(white, np.random.default_rng(0).normal(9, 0.1, 40)).not_checked
    assert "lag" in diagnose(patterns_of("raster"), measure("raster")).not_checked
    for value in (0.0, 3.0):
        assert diagnose(white, np.full(COUNT, value)).kinds == ("stuck",)
    with pytest.raises(ValueError, match="at most one reading per pattern"):
        diagnose(white, np.ones(COUNT + 1))


def test_a_long_scan_is_judged_from_end_to_end():
    patterns = make_patterns("walsh", (256, 128), 32_768)
    light = patterns.forward(np.kron(scene(), np.ones((8, 4))))
    readings = light * np.linspace(1, 0.8, len(light)) + np.random.default_rng(0).normal(
        size=len(light)
    )
    readings[5000:31_000:1000] = 0
    drift, dropout = diagnose(patterns, readings).findings
    assert_array_equal(dropout.indices, np.arange(5000, 31_000, 1000))
    assert "fell by 20%" in drift.message


@pytest.mark.parametrize(
    ("name", "kinds", "fall"),
    # The USAF run has eight readings in a row at the dark level, near its end.
    [("usaf1_271125", {"drift", "dropout"}, 0.33), ("ala1_181125", {"drift"}, 0.20)],
)
def test_measured_walsh_runs_drift(shared_data, name, kinds, fall):
    text = (shared_data / "measured" / "walsh64_text" / f"{name}.txt").read_text()
    readings = np.array(text.replace(",", ".").split(), float)
    patterns = make_patterns("zigzag", (64, 64), 8192, pairs=True)
    diagnosis = diagnose(patterns, readings)
    gains = diagnosis.repairs[0].gains
    assert set(diagnosis.kinds) == kinds | {"unexplained"}
    assert 1 - gains[-1] / gains[0] == pytest.approx(fall, abs=0.02)
    # Their pair sums also follow the pattern, which no repair mends.
    mended = diagnose(patterns, apply_repairs(readings, diagnosis.repairs))
    assert (mended.verdict, mended.kinds) == ("faulty", ("unexplained",))


def test_a_measured_light_sensor_is_too_coarse(shared_data):
    trace = shared_data / "measured" / "light_sensor32" / "touch-mannequin32x32_22cm_20fps_317.csv"
    lux = np.loadtxt(trace, delimiter=",", skiprows=1, usecols=0)
    readings = np.median(lux[2380 + 10 * np.arange(2048)[:, None] + [2, 3, 4]], axis=1)
    patterns = make_patterns("walsh-rows", (32, 32), 2048, pairs=True)
    assert diagnose(patterns, readings).kinds == ("coarse",)


def test_measured_differenced_runs_have_no_finding(shared_data):
    from scipy.io import loadmat
    from scipy.linalg import hadamard

    car = loadmat(shared_data / "measured" / "hadamard32_mat" / "Car_boat_roi_9_data.mat")
    sensor = shared_data / "measured" / "light_sensor32"
    walsh = np.array(sorted(hadamard(32), key=lambda row: np.count_nonzero(np.diff(row))))
    hands = loadmat(sensor / "touch-hand32x32_22cm_20fps_2032.mat")["measall"].ravel()
    mannequin = loadmat(sensor / "touch-mannequin32x32_22cm_20fps_317.mat")["meas"]
    runs = [(car["vecs"], car["data"]), *((np.kron(walsh, walsh), y) for y in (*hands, mannequin))]
    for matrix, readings in runs:
        patterns = matrix.reshape(-1, 32, 32)
        assert diagnose(patterns, readings.ravel()).kinds == ()
        assert diagnose(patterns, np.roll(readings.ravel(), 1)).kinds == ("lag",)


@pytest.mark.parametrize("family", ["walsh-rows", "sequency"])
def test_a_symmetric_object_in_a_whole_set_order_is_sound(family):
    patterns, frame = make_patterns(family, (32, 32), 1024), np.zeros((32, 32))
    frame[6:26, 6:26], frame[12:20, 12:20] = 1, 0
    readings = patterns.forward(frame) + np.random.default_rng(0).normal(0, 1, 1024)
    assert not diagnose(patterns, readings).findings


@pytest.mark.parametrize(
    ("name", "kinds", "spoiled"),
    [
        ("bright_burst", ("outlier",), [40, 211, *range(500, 512)]),
        ("slow_detector", ("settling",), []),
        ("flat_field", (), []),
    ],
)
def test_awkward_files_are_sound_once_repaired(shared_data, name, kinds, spoiled):
    (patterns,) = np.load(shared_data / "awkward" / "random_patterns.npz").values()
    readings = np.loadtxt(shared_data / "awkward" / f"{name}.txt")
    diagnosis = diagnose(patterns, readings)
    mended = apply_repairs(readings, diagnosis.repairs)
    assert (diagnosis.kinds, np.flatnonzero(np.isnan(mended)).tolist()) == (kinds, spoiled)
    assert diagnose(patterns, mended).verdict == "sound"


def test_phase_steps_that_are_taken_for_pairs_are_a_mismatch(shared_data):
    readings = np.loadtxt(shared_data / "awkward" / "fourier_3step.txt")
    patterns = make_patterns("fourier", (16, 16), len(readings))
    assert diagnose(patterns, readings).kinds == ("mismatch",)
