"""A picture's PSNR and SSIM against its run's truth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..reconstruction.registry import built_in_methods
from ..reconstruction.scores import psnr, ssim
from ..storage.images import display_range
from .pictures import Picture


class Scores(NamedTuple):
    psnr: float
    """In dB."""
    ssim: float

    def __str__(self) -> str:
        return f"PSNR {self.psnr:.1f} dB, SSIM {self.ssim:.2f}"


def score(picture: Picture | ArrayLike, truth: ArrayLike | None) -> Scores:
    """PSNR and SSIM after fitting the picture's gain and offset, as a sweep of a run scores.

    Args:
        picture: What `solve` gives, or an array. Channels are averaged.
        truth: In 0..1, and turned as the picture is.

    Example:
        print(score(solve(run, "tv"), run.turned_truth))
    """
    if truth is None:
        raise ValueError("This run has no truth to score against; attach a reference photograph.")
    image, truth = grey(np.asarray(picture, float)), grey(np.asarray(truth, float))
    if image.shape == truth.shape:
        image = fitted_to(image, truth)
    return Scores(psnr(image, truth), ssim(image, truth))


def fitted_to(picture: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The picture with the gain and offset that bring it closest to the reference."""
    # One wild pixel of a Hadamard image must not set the gain.
    centred = picture.clip(*display_range(picture))
    centred -= centred.mean()
    gain = np.vdot(centred, reference) / (np.vdot(centred, centred) or 1.0)
    return gain * centred + reference.mean()


def grey(image: np.ndarray) -> np.ndarray:
    """The mean of an image's channels, if it has any."""
    return np.nan_to_num(image).mean(axis=0) if image.ndim == 3 else image


def has_scale(picture: Picture) -> bool:
    """Whether its values are those of the readings, and not free in gain and offset."""
    method = built_in_methods().get(picture.method)
    return picture.recipe.shows == "image" and (method.has_unit if method else bool(picture.unit))
