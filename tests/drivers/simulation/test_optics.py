import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.drivers import Region
from ghostbench.drivers.bench import Bench
from ghostbench.drivers.clock import Pacer
from ghostbench.drivers.simulation import (
    Optics,
    SimulationSettings,
    parse_simulation,
    simulate_readings,
)
from ghostbench.reconstruction import make_patterns, reconstruct

SHAPE = 12, 20
SCENE = np.random.default_rng(1).random(SHAPE)
PATTERNS = (np.random.default_rng(2).random((400, *SHAPE)) < 0.5).astype(np.float32)
EXACT = 1e-3 * np.tensordot(PATTERNS, SCENE, 2) / SCENE.size
ON = np.ones((1, 1))


def scan(settings, patterns=PATTERNS, scene=SCENE, integration=0.02):
    optics = Optics(settings, scene)
    optics.place(patterns.shape[1:], Region())
    optics.begin_scan(len(patterns), float(patterns.mean()))
    readings = []
    for pattern in patterns:
        optics.illuminate(pattern)
        readings.append(optics.measure(integration))
    return np.array(readings)


def test_ideal_optics_read_the_overlap_in_watts(ideal):
    assert scan(ideal()) == pytest.approx(EXACT)


def test_the_default_bench_images_the_box(load_target):
    box, patterns = load_target("box"), make_patterns("white", (64, 64), 512)
    readings = scan(SimulationSettings(), np.asarray(patterns), box)
    assert np.corrcoef(reconstruct(patterns, readings).ravel(), box.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("patterns", [PATTERNS, np.eye(240).reshape(-1, *SHAPE)])
def test_noise_is_relative_to_the_mean_reading(ideal, patterns):
    clean, noisy = scan(ideal(), patterns), scan(ideal(noise=0.01), patterns)
    assert np.std(noisy - clean) / clean.mean() == pytest.approx(0.01, rel=0.12)


def test_shot_noise_grows_with_the_root_of_the_light(ideal):
    patterns = np.repeat([0.1, 0.9], 1000).reshape(-1, 1, 1)
    dim, bright = scan(ideal(noise=0.01, shot=1), patterns).reshape(2, -1).std(axis=1)
    assert bright / dim == pytest.approx(3, rel=0.1)


def test_source_effects(ideal):
    assert scan(ideal(drift=0.2)) / EXACT == pytest.approx(np.linspace(1, 1.2, 400))
    ripple = scan(ideal(flicker=0.05, flicker_period=8)) / EXACT
    assert ripple == pytest.approx(1 + 0.05 * np.sin(np.arange(400) * np.pi / 4))
    assert np.std(scan(ideal(jitter=0.02)) / EXACT) == pytest.approx(0.02, rel=0.12)
    assert scan(ideal(lag=2)) == pytest.approx([0, 0, *EXACT[:-2]])


def test_room_light_leakage_and_saturation(ideal):
    all_on = 1e-3 * SCENE.mean()
    mean = PATTERNS.mean() * all_on
    assert scan(ideal(background=0.5)) == pytest.approx(EXACT + 0.5 * mean)
    assert scan(ideal(leakage=0.1)) == pytest.approx(0.9 * EXACT + 0.1 * all_on)
    assert scan(ideal(saturation=0.5)) == pytest.approx(np.minimum(EXACT, all_on / 2))
    room = scan(ideal(snr_db=10)) - EXACT
    assert 10 * np.log10(mean / room.mean()) == pytest.approx(10, abs=0.3)
    assert room.std() > 0.5 * room.mean()


def test_hum_cancels_over_whole_mains_periods(ideal):
    whole, part = (scan(ideal(hum=0.1), integration=time) - EXACT for time in (0.02, 0.013))
    assert whole.std() < 1e-6 * part.std()


def test_defocus_and_uneven_light(ideal):
    point, raster = np.zeros((21, 21)), np.eye(441).reshape(-1, 21, 21)
    point[10, 10] = 1
    profile = scan(ideal(defocus=2), raster, point).reshape(21, 21).sum(axis=0)
    assert np.sqrt(np.average((np.arange(21) - 10) ** 2, weights=profile)) == pytest.approx(2, 0.03)
    response = Optics(ideal(uneven=0.4)).response((64, 64))
    assert response[0, 0] / response[32, 32] == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("keys", "share"), [({"settling": 0.1}, 1 - np.exp(-1)), ({"delay": 0.2}, 0), ({}, 1)]
)
def test_light_arrives_late_and_slowly(ideal, keys, share):
    optics = Optics(ideal(**keys))
    optics.illuminate(ON)
    optics.clock.sleep(0.1)
    assert optics.measure(1e-5) == pytest.approx(1e-3 * share, abs=1e-7)
    optics.clock.sleep(2)
    assert optics.measure(1e-5) == pytest.approx(1e-3)


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 0.5), st.floats(0.1, 0.5))
def test_readings_do_not_depend_on_how_finely_the_mirrors_are_drawn(rows, columns, left, width):
    optics = Optics(SimulationSettings(noise=0), SCENE)
    readings = []
    for shape in (1, 1), (rows, columns):
        optics.illuminate(np.ones(shape), Region(0.25, left, 0.5, width))
        readings.append(optics.measure(0.01))
    assert readings[0] == pytest.approx(readings[1])


def test_a_region_moves_over_an_object_that_stays_put():
    bench, corner = Bench(scene=SCENE), Region(0, 0.5, 0.5, 0.5)
    bench.begin_scan(SHAPE, 0)
    bench.begin_scan((6, 10), 0, corner)
    assert bench.truth((6, 10), corner) == pytest.approx(SCENE[:6, 10:])


def test_a_large_picture_is_averaged_into_the_pixels():
    optics = Optics(scene=np.kron(SCENE, np.ones((100, 70))))
    optics.place(SHAPE, Region())
    assert optics.truth(SHAPE) == pytest.approx(SCENE)


def test_truth_and_response_explain_the_readings(ideal):
    settings = ideal(uneven=0.5, leakage=0.0)
    optics = Optics(settings, SCENE)
    optics.place(SHAPE, Region())
    image = optics.truth(SHAPE) * optics.response(SHAPE)
    assert scan(settings) == pytest.approx(np.tensordot(PATTERNS, image, 2))


EVERY_STEADY_EFFECT = {"uneven": 0.3, "defocus": 1, "leakage": 0.01, "drift": 0.1, "flicker": 0.05}


def test_many_objects_at_once_read_as_one_by_one(ideal):
    settings = ideal(**EVERY_STEADY_EFFECT, background=0.1, lag=1)
    scenes, patterns = np.array([SCENE, SCENE[::-1]]), make_patterns("white", SHAPE, 400)
    many = simulate_readings(patterns, scenes, settings)
    for scene, readings in zip(scenes, many.readings, strict=True):
        expected = scan(settings, np.asarray(patterns), scene)
        assert readings[1:] == pytest.approx(expected[1:], rel=1e-3)
    assert many.truth == pytest.approx(scenes)
    assert many.dark == pytest.approx(many.readings[:, 0])


def test_a_batch_reads_as_one_by_one(ideal):
    settings = ideal(**EVERY_STEADY_EFFECT, lag=1)
    optics = Optics(settings, SCENE)
    optics.place(SHAPE, Region())
    optics.begin_scan(400)
    optics.listen()
    optics.play(PATTERNS[:150], Region(), 1e-3, 8e-4)
    optics.play(iter(PATTERNS[150:]), Region(), 1e-3, 8e-4)
    values = np.concatenate([train.values for train in optics.take_pulses()])
    assert values == pytest.approx(scan(settings), rel=1e-5)


def test_the_seed_repeats_a_scan():
    first, again, other = (scan(SimulationSettings(seed=seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_the_rate_is_kept_without_bursts_after_a_pause(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    monkeypatch.setattr("time.sleep", lambda seconds: now.__setitem__(0, now[0] + seconds))
    pacer = Pacer()
    for pause in 0, 60:
        now[0] += pause
        start = now[0]
        for _ in range(100):
            pacer.wait(0.01)
            now[0] += 0.004
        assert now[0] - start == pytest.approx(1.004)


def test_keys_that_are_not_named_keep_their_values():
    parsed = parse_simulation(" noise=0.01, lag = 1,", SimulationSettings(rate=100))
    assert parsed.model_dump() == SimulationSettings(noise=0.01, lag=1, rate=100).model_dump()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nois=1", "no setting 'nois'; choose from noise"),
        ("noise", "like noise=0.01"),
        ("noise=0,01", "like noise=0.01"),
        ("noise=nan", "noise cannot be"),
        ("lag=0.5", "lag cannot be"),
        ("lag=1,lag=2", "twice"),
    ],
)
def test_bad_keys_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        parse_simulation(text)


@pytest.mark.parametrize("scene", [np.ones((2, 2, 2, 3)), np.ones((0, 4)), np.full((2, 2), np.nan)])
def test_bad_objects_are_refused(scene):
    with pytest.raises(ValueError, match="An object must"):
        Optics(scene=scene)
