import numpy as np
import pytest

from ghostbench.analysis import find_limits
from ghostbench.reconstruction import make_patterns, reconstruct
from ghostbench.reconstruction.scores import psnr
from ghostbench.storage import Run
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object


@pytest.fixture
def scene():
    return resize(load_object("camera"), (32, 32))


def scan(scene, family, count, noise, seed=0):
    patterns = make_patterns(family, scene.shape, count)
    light = patterns.forward(scene)
    noise *= light.mean()
    readings = light + np.random.default_rng(seed).normal(0, noise, count)
    return Run.from_readings(patterns, readings, dark=0.0, given_noise=noise)


def quality(scene, *plan):
    runs = (scan(scene, *plan, seed) for seed in range(4))
    return np.mean(
        [psnr(reconstruct(r.patterns, r.readings, dark=0, noise=r.noise), scene) for r in runs]
    )


@pytest.mark.parametrize(
    ("family", "count", "noise", "limit", "words"),
    [
        ("white", 256, 0.001, "patterns", "scan more"),
        ("pink", 256, 0.003, "patterns", "scan more"),
        ("zigzag", 256, 0.001, "patterns", "scan more"),
        ("zigzag", 512, 0.03, "noise", "average longer"),
    ],
)
def test_the_advice_comes_true(scene, family, count, noise, limit, words):
    found, now = (
        find_limits(scan(scene, family, count, noise)),
        quality(scene, family, count, noise),
    )
    averaging = quality(scene, family, count, noise / 2**0.5) - now
    patterns = quality(scene, family, 2 * count, noise) - now
    assert found.limit == limit == ("noise" if averaging > patterns else "patterns")
    assert words in found.message
    assert found.averaging == pytest.approx(averaging, abs=0.7)
    assert found.patterns == pytest.approx(patterns, abs=1.5)


@pytest.mark.parametrize(
    ("family", "count"), [("hadamard", 1024), ("raster", 1024), ("fourier", 2048)]
)
@pytest.mark.parametrize("noise", [0.001, 0.02])
def test_a_complete_set_can_only_be_averaged(scene, family, count, noise):
    found = find_limits(scan(scene, family, count, noise))
    gain = quality(scene, family, count, noise / 2**0.5) - quality(scene, family, count, noise)
    assert (found.limit, found.patterns) == ("noise", None)
    assert found.averaging == pytest.approx(gain, abs=1)


def test_half_a_raster_needs_the_other_half(scene):
    assert find_limits(scan(scene, "raster", 512, 0.01)).limit == "patterns"


def test_nothing_is_said_without_grounds(scene):
    patterns = make_patterns("white", scene.shape, 256)
    assert find_limits(Run.from_readings(patterns, patterns.forward(scene))) is None
    assert find_limits(scan(scene, "white", 20, 0.01)) is None
    assert find_limits(Run.from_readings(patterns, np.zeros(256), 0.0, given_noise=1.0)) is None
