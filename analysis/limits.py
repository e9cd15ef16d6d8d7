"""What limits a sound picture: the noise of its readings, or their number.

The run is solved three times by `tv`: as it is, with its noise variance doubled, and with its last
patterns left out. How far each loss moves the picture tells what the opposite change would gain:

    n = 10 log10(mean square change from more noise / that from fewer patterns)
    p = 10 log10(mean square change from fewer patterns / the picture's variance)
    averaging = 3 dB * logistic(a . [1, n, p, orthogonal])
    patterns  = 4 dB * softplus(b . [1, n, p, orthogonal])

The weights a and b were fitted to the true gains of 3,500 scans of generated scenes, at 32 and 64
pixels a side, with six pattern families and 0.05 to 8 % noise. No test target was among them.
"""

from typing import NamedTuple

import numpy as np

from ..reconstruction import Reconstructor
from ..reconstruction.gaussian import GaussianModel
from .runs import RunLike, as_run

_AVERAGING_WEIGHTS = -1.436, 0.151, -0.102, -0.378
_PATTERN_WEIGHTS = -1.644, -0.136, -0.059, -0.760
_AVERAGING_SCALE, _PATTERN_SCALE = 3.0, 4.0
_WIDEST = 30.0
"""Decibels either way at which n and p are cut off, as they were in the fit."""
_ONLY_NOISE = 6.0
"""The n above which averaging gains no more; fitted to 300 complete scans."""
_FEWEST_READINGS = 64
"""Half as many as the shortest scan in the fit had."""


class Limits(NamedTuple):
    """What twice the measuring time would gain, in dB of PSNR."""

    averaging: float
    """From reading each pattern twice as long, or twice."""
    patterns: float | None
    """From twice the patterns, or from the rest of the set if that is less. None if it is whole."""

    @property
    def limit(self) -> str:
        """`noise` or `patterns`."""
        return "patterns" if (self.patterns or 0) > self.averaging else "noise"

    @property
    def message(self) -> str:
        """The advice, for a user."""
        averaging = f"twice the integration or the repeats would gain about {self.averaging:.1f} dB"
        if self.patterns is None:
            return f"The set of patterns is complete, so only noise is left: {averaging}."
        patterns = f"twice the patterns would gain about {self.patterns:.1f} dB"
        if self.limit == "noise":
            return f"Noise limits this picture, so average longer: {averaging}; {patterns}."
        return f"Too few patterns limit this picture, so scan more: {patterns}; {averaging}."


def find_limits(run: RunLike) -> Limits | None:
    """Whether a sound `run` gains more from averaging or from more patterns. It needs no truth.

    Channels are judged by their sum. None if its noise is unknown, its readings are few, or its
    picture is blank.

    Example:
        if found := find_limits("scan.h5"):
            print(found.limit, found.averaging, found.patterns)
    """
    run = as_run(run).total
    readings, dark, noise = run.readings, run.dark, run.noise
    if not noise or np.isfinite(readings).sum() < _FEWEST_READINGS:
        return None
    solver = Reconstructor(run.patterns)
    image = solver.solve(readings, dark, noise=noise)
    if not np.ptp(image):
        return None
    system = GaussianModel(run.patterns).system(readings, dark, noise)
    orthogonal = system.operator.orthogonal
    # An orthogonal set comes to an end, so it may have less than its own length to add.
    growth = float(np.clip(image.size / system.known - 1, 0, 1)) if orthogonal else 1.0
    fewer = solver.solve(readings[: round(len(readings) * (1 - growth / 2))], dark, noise=noise)
    added = np.random.default_rng(0).normal(0, noise, len(readings))
    noisier = solver.solve(readings + added, dark, noise=noise * np.sqrt(2))

    from_noise, from_patterns = (
        10 * np.log10(np.mean((other - image) ** 2) / image.var() + 1e-12)
        for other in (noisier, fewer)
    )

    def weighted(weights: tuple[float, ...], loss: float) -> float:
        n, p = np.clip([from_noise - loss, loss], -_WIDEST, _WIDEST)
        return float(np.dot(weights, [1, n, p, orthogonal]))

    for_averaging = weighted(_AVERAGING_WEIGHTS, max(from_patterns, from_noise - _ONLY_NOISE))
    averaging = _AVERAGING_SCALE / (1 + np.exp(-for_averaging))
    patterns = _PATTERN_SCALE * np.logaddexp(0, weighted(_PATTERN_WEIGHTS, from_patterns))
    return Limits(float(averaging), float(patterns) if growth else None)
