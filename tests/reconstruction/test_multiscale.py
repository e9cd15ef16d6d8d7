"""The default patterns, at sizes that are and are not powers of two."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghostbench.drivers.simulation.scenes import generate_scene
from ghostbench.reconstruction import make_patterns, reconstruct, restore_patterns
from ghostbench.reconstruction.gaussian import GaussianModel
from ghostbench.reconstruction.measurement import square_waves
from ghostbench.reconstruction.measurement.cholesky import Factors
from ghostbench.reconstruction.scores import psnr


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 20), st.integers(1, 20), st.booleans())
def test_a_complete_set_is_black_and_white_and_gives_back_any_image(rows, columns, pairs):
    patterns = make_patterns("multiscale", (rows, columns), rows * columns * (1 + pairs), 3, pairs)
    image = np.random.default_rng(0).random((rows, columns))
    readings = np.tensordot(np.asarray(patterns), image, 2)
    assert np.isin(patterns, (0, 1)).all()
    assert np.allclose(patterns.forward(image), readings)
    assert np.allclose(reconstruct(patterns, readings, "inverse", dark=0.0), image, atol=1e-3)


@pytest.mark.parametrize("shape", [(16, 32), (27, 49)])
def test_a_set_survives_storing_transposing_and_cutting(shape):
    patterns = make_patterns("multiscale", shape, 200)
    assert np.array_equal(restore_patterns(*patterns.to_stored()), patterns)
    assert np.array_equal(patterns.transposed(), np.asarray(patterns).swapaxes(1, 2))
    assert np.array_equal(make_patterns("multiscale", shape, 50), patterns[:50])
    assert patterns.checksum != make_patterns("multiscale", shape, 200, seed=1).checksum


def test_the_waves_that_stored_runs_name_never_change():
    shown = np.asarray(make_patterns("multiscale", (54, 98), 5292)[::97])
    assert int(np.vdot(np.arange(shown.size) % 1009, shown.astype(int))) == 74585224


def test_a_megapixel_set_needs_no_matrix():
    patterns = make_patterns("multiscale", (1000, 999), 999_000)
    assert abs(patterns[500_000].mean() - 0.5) < 0.01


@pytest.mark.parametrize("method", ["tv", "linear", "unrolled"])
@pytest.mark.parametrize("most_exact", [2048, 0])
def test_an_odd_size_beats_white_patterns_also_with_gaps(monkeypatch, method, most_exact):
    monkeypatch.setattr(square_waves, "_MOST_EXACT", most_exact)
    rng = np.random.default_rng(4)
    scenes = [generate_scene((27, 49), rng) for _ in range(3)]

    def quality(family, method):
        patterns, scores = make_patterns(family, (27, 49), 330), []
        for scene in scenes:
            readings = patterns.forward(scene)
            readings += 0.01 * readings.mean() * rng.standard_normal(330)
            readings[[150, 300]] = np.nan
            scores.append(psnr(reconstruct(patterns, readings, method, dark=0.0), scene))
        return np.mean(scores)

    assert quality("multiscale", method) > quality("white", method.replace("unrolled", "tv"))


def test_the_gaussian_model_of_an_odd_size_is_that_of_its_matrix():
    patterns = make_patterns("multiscale", (21, 30), 300)
    readings = patterns.forward(generate_scene((21, 30), np.random.default_rng(0)))
    fits = [GaussianModel(each).fit(readings, 0.0) for each in (patterns, np.asarray(patterns))]
    assert np.allclose(*(fit.estimate(8.0) for fit in fits), atol=1e-3)


def test_a_factor_that_grows_across_panels_whitens_every_prefix():
    rows = np.random.default_rng(0).standard_normal((600, 300))
    factors, values = Factors(np.tril(rows @ rows.T), np.float64), np.sin(np.arange(600))
    for count in (70, 300, 600, 257):
        covariance = rows[:count] @ rows[:count].T + 2 * np.eye(count)
        whitener = factors.whitener(np.zeros(count, bool), 2.0)
        solved = whitener.transposed(whitener.whiten(values[:count]))
        assert np.allclose(covariance @ solved, values[:count])
        assert whitener.log_determinant() == pytest.approx(np.linalg.slogdet(covariance)[1])
