import numpy as np
import pytest

from ghostbench.drivers import Region
from ghostbench.drivers.simulation import Optics, simulate_readings

SHAPE = 6, 10
SCENE = np.random.default_rng(1).random(SHAPE)
PATTERNS = (np.random.default_rng(2).random((1001, *SHAPE)) < 0.5).astype(np.float32)
EXACT = 1e-3 * np.tensordot(PATTERNS, SCENE, 2) / SCENE.size
MEAN, ALL_ON = EXACT.mean(), 1e-3 * SCENE.mean()
INDEX = np.arange(len(EXACT))


def begun(settings):
    optics = Optics(settings, SCENE)
    optics.place(SHAPE, Region())
    optics.begin_scan(len(PATTERNS), MEAN / ALL_ON)
    return optics


def read(optics, patterns):
    return np.array([optics.illuminate(one) or optics.measure(0.02) for one in patterns])


def stepped(settings):
    return read(begun(settings), PATTERNS)


def triggered(settings):
    optics = begun(settings)
    optics.listen()
    for batch in np.array_split(PATTERNS, 37):
        optics.play(batch, Region(), 1e-3, 5e-4)
    return np.concatenate([train.values for train in optics.take_pulses()])


def at_once(settings):
    return simulate_readings(PATTERNS, SCENE[None], settings).readings[0]


@pytest.fixture(params=[stepped, triggered, at_once])
def scan(request, ideal):
    return lambda **keys: request.param(ideal(**keys))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"room_drift": 0.1}, EXACT + 0.1 * MEAN * INDEX / 1000),
        ({"room_step": 0.1}, EXACT + 0.1 * MEAN * (INDEX > 500)),
        ({"source_step": -0.1, "fault_at": 0.25}, EXACT * (1 - 0.1 * (INDEX > 250))),
        ({"frozen": 0.25}, np.where((INDEX > 500) & (INDEX <= 750), EXACT[500], EXACT)),
        ({"blocked": 0.5}, EXACT * (INDEX <= 500)),
        ({"memory": 0.2}, np.convolve(EXACT, 0.8 * 0.2 ** np.arange(30))[: len(EXACT)]),
        ({"soft_limit": 1.5}, 1.5 * ALL_ON * np.tanh(EXACT / (1.5 * ALL_ON))),
        ({"coarse": 0.1}, 0.1 * MEAN * np.round(EXACT / (0.1 * MEAN))),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_each_fault_follows_its_formula(scan, keys, expected):
    assert scan(**keys) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("length", [1, 5])
def test_outliers_come_in_stretches(scan, length):
    added = (scan(bright_outliers=0.1, outlier_size=2, outlier_length=length) - EXACT) / MEAN
    assert set(added.round(3)) == {0, 2}
    for hit in added > 1, scan(dark_outliers=0.1, outlier_length=length) == 0:
        edges = np.flatnonzero(np.diff(hit, prepend=False))
        assert min(np.diff(edges)[::2]) == length
        assert hit.mean() == pytest.approx(0.1, abs=0.05)


def test_photon_counts_are_whole_and_poisson(scan):
    counts = scan(photons=4, noise=0.01) / MEAN * 4
    assert counts == pytest.approx(counts.round(), abs=1e-3)
    assert (counts.mean(), np.var(counts - 4 * EXACT / MEAN)) == pytest.approx((4, 4), rel=0.15)


def test_switching_the_light_ends_a_freeze_only_once_it_has_begun(ideal):
    optics = begun(ideal(frozen=0.5))
    optics.set_source(1)
    assert np.ptp(read(optics, PATTERNS[:600])[500:]) == 0
    optics.set_source(1)
    assert read(optics, PATTERNS[600:]) == pytest.approx(EXACT[600:])
