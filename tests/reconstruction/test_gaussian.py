import numpy as np
import pytest
from scipy.fft import idctn

from ghostbench.reconstruction import make_patterns
from ghostbench.reconstruction.gaussian import GaussianModel, prior_spectrum


def draw(shape, rng):
    """An image from the model's own prior."""
    return 3 + idctn(prior_spectrum(shape) ** 0.5 * rng.standard_normal(shape), norm="ortho")


@pytest.mark.parametrize("count", [40, 100, 400])
@pytest.mark.parametrize("dark", [None, 0.0])
def test_the_data_step_is_the_least_squares_solution(count, dark):
    shape, rng, ratio = (6, 8), np.random.default_rng(0), 2.0
    patterns = make_patterns("pink", shape, 400)
    readings = patterns.forward(draw(shape, rng))[:count] + rng.standard_normal(count)
    readings[[3, 20]] = np.nan
    start, kept = draw(shape, rng), np.isfinite(readings)

    # Unknowns: the prior's unit-variance coefficients, then the free mean and offset.
    waves = idctn(np.eye(48).reshape(48, *shape), axes=(1, 2), norm="ortho")
    images = np.concatenate(
        [waves * prior_spectrum(shape).reshape(48, 1, 1) ** 0.5, [np.ones(shape)]]
    )
    design = np.column_stack([patterns.forward(images).T, np.full(400, dark is None)])[:count][kept]
    residual = (readings - patterns.forward(start)[:count])[kept]
    penalty = ratio**0.5 * np.eye(48, 50)
    solution = np.linalg.lstsq(np.vstack([design, penalty]), np.pad(residual, (0, 48)))[0]

    found = GaussianModel(patterns).fit(readings, dark).step(start, ratio)
    np.testing.assert_allclose(found, start + np.tensordot(solution[:49], images, 1), atol=2e-3)


@pytest.mark.parametrize(
    ("family", "pairs"), [("white", False), ("pink", False), ("pink", True), ("fourier", True)]
)
def test_noise_and_contrast_are_read_from_the_data(family, pairs):
    rng = np.random.default_rng(1)
    patterns = make_patterns(family, (32, 32), 600, pairs=pairs)
    readings = patterns.forward(draw((32, 32), rng)) + 10 * rng.standard_normal(600)
    fit = GaussianModel(patterns).fit(1e-9 * readings + 1e-3)
    assert fit.noise == pytest.approx(1e-8, rel=0.2)
    assert fit.spread == pytest.approx(1e-9, rel=0.3)
