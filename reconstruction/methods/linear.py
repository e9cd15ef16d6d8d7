"""The `linear` method: the posterior mean under a Gaussian prior with a 1/f³ spectrum.

    x = C A' (A C A' + ratio I)^-1 y,  with the image's mean left free

C is diagonal in cosines. The Gaussian model takes it to be diagonal in a transform set's own basis,
which is only nearly so; here its solution preconditions the exact one.
"""

import numpy as np

from ..gaussian import GaussianFit, GaussianModel
from ..measurement import System
from ..measurement.conjugate_gradients import conjugate_gradients
from ..measurement.prior import prior_spectrum
from ..patterns import make_patterns
from .empty_field import flat_field, shows_nothing
from .inverse import plain_inverse

# The last step of the model takes up what these leave.
_TOLERANCE, _MOST_STEPS = 0.01, 20


def linear_image(system: System, most_noise: float, smoothing: float) -> np.ndarray:
    if system.operator.single_pixels:
        return _of_raster(system, min(most_noise, system.variation), smoothing)
    fit = GaussianFit(system, system.noise)
    if system.noise is None and fit.noise * system.noise_gain > most_noise:
        # The prior takes detail that it does not expect, such as a grating, for noise.
        fit = GaussianFit(system, most_noise)
    noise = fit.noise * system.noise_gain
    ratio = smoothing * (noise * system.unit / fit.spread) ** 2
    image = _with_exact_prior(system, ratio) if system.operator.orthogonal else fit.estimate(ratio)
    return flat_field(system) if smoothing >= 1 and shows_nothing(system, image, noise) else image


def _with_exact_prior(system: System, ratio: float) -> np.ndarray:
    from scipy.fft import dctn, idctn

    operator, precision = system.operator, system.smooth_precision(ratio)
    variances = prior_spectrum(operator.image_shape)

    def image_of(weights: np.ndarray) -> np.ndarray:
        spectrum = dctn(operator.adjoint(weights).reshape(variances.shape), norm="ortho")
        return np.asarray(idctn(variances * np.asarray(spectrum), norm="ortho")).ravel()

    def covariance(weights: np.ndarray) -> np.ndarray:
        return system.forward(image_of(weights)) + precision.ridge * weights

    target = system.beyond_flat(system.values)
    weights = conjugate_gradients(covariance, target, _TOLERANCE, _MOST_STEPS, precision)
    # One step of the model on what is left keeps the measured waves exact, and finds the mean.
    left, mean = precision.with_mean(system.values - covariance(weights))
    image = image_of(weights) + operator.smooth_adjoint(left) + mean
    return system.anchored(system.unit * image.reshape(variances.shape))


def _of_raster(system: System, noise: float, smoothing: float) -> np.ndarray:
    """The scanned part of a raster is as good as a complete Fourier scan of that part."""
    image, seen = plain_inverse(system), system.seen_pixels
    scanned = np.ix_(seen.any(axis=1), seen.any(axis=0))
    part = image[scanned]
    if not part.size or not np.ptp(part):
        return image
    waves = make_patterns("fourier", (len(part), part.shape[1]), 2 * part.size)
    model = GaussianModel(waves)
    noise *= system.unit * (model.operator.row_power / system.operator.row_power / 2) ** 0.5
    same = model.system(waves.forward(part), 0.0, noise)
    image[scanned] = linear_image(same, noise * same.noise_gain, smoothing)
    return system.anchored(image)
