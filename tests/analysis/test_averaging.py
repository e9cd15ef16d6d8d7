from dataclasses import replace

import numpy as np
import pytest

from ghostbench.analysis import average, solve
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

OBJECT = resize(load_object("letter_f"), (16, 16))


def take(seed, scene=OBJECT, light=1.0, noise=0.2, family="white", count=256, patterns_seed=0):
    patterns = make_patterns(family, (16, 16), count, seed=patterns_seed)
    errors = np.random.default_rng(seed).normal(0, noise, count)
    readings = light * patterns.forward(scene) + seed + errors
    return Run.from_readings(patterns, readings, dark=seed, given_noise=noise)


def test_four_runs_halve_the_noise_and_stay_as_they_were(tmp_path):
    paths = [save_run(take(seed), tmp_path / f"{seed}.h5").path for seed in range(4)]
    before = [path.read_bytes() for path in paths]
    mean = load_run(average(paths, tmp_path / "mean.h5").path)
    errors = mean.readings - mean.dark - mean.patterns.forward(OBJECT)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.1, rel=0.15)
    assert mean.noise == pytest.approx(0.1)
    assert average([mean, take(5)]).noise == pytest.approx(0.2 / 5**0.5)
    with pytest.raises(ValueError, match="one of the runs"):
        average(paths, paths[0], force=True)
    assert [path.read_bytes() for path in paths] == before


@pytest.mark.parametrize("family", ["white", "pink", "zigzag", "fourier"])
@pytest.mark.parametrize("noise", [0.01, 0.3, 10])
def test_noise_and_a_dimmer_source_are_no_mismatch(family, noise):
    one = take(1, family=family, noise=noise)
    other = take(2, family=family, noise=2 * noise, light=0.7)
    assert np.isfinite(average([one, other]).readings).all()


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (take(2, family="pink"), r"patterns differ \(white and pink"),
        (take(2, patterns_seed=1), "another seed"),
        (take(2, count=200), "256 and 200"),
        (replace(take(2), unit="V"), "units"),
        (replace(take(2), field=(0, 0, 0.5, 0.5)), "regions"),
        (replace(take(2), flat_field=np.ones((16, 16))), "flat field"),
        (replace(take(2), status="running"), "being recorded"),
        (take(2, np.roll(OBJECT, 1, axis=1)), "scene has changed"),
    ],
)
def test_runs_that_do_not_match_are_refused(other, why):
    with pytest.raises(ValueError, match=why):
        average([take(1), other])


def test_a_run_does_not_count_twice():
    with pytest.raises(ValueError, match="one scan"):
        average([run := take(1), take(2), replace(run, label="copy")])


def test_scans_with_channels(cli, tmp_path):
    paths = [tmp_path / f"{seed}.h5" for seed in range(2)]
    for seed, path in enumerate(paths):
        options = "--preset", "colour", "--size", 8, "--count", 64, "--out", path
        cli("scan", *options, "--sim", f"noise=0.01,seed={seed}")
    images = [solve(run, "inverse").values for run in (*paths, average(paths))]
    np.testing.assert_allclose(images[2], np.mean(images[:2], 0), atol=0.02 * images[2].max())
