"""Sharpens a drift's repair with the `tv` image, which predicts readings better than the model."""

from dataclasses import replace

import numpy as np

from ..gaussian import GaussianModel
from ..reconstructor import Reconstructor
from .findings import Finding
from .series import Series
from .trend import smooth_basis

_MOST_READINGS, _MOST_PIXELS = 1024, 128 * 128
_STEP = 0.003
_SMALLEST_BEND, _LARGEST_CHANGE = 0.001, 0.02


def refine_drift(mended: Series, finding: Finding) -> Finding:
    """`mended` has every repair applied. The slope and bend that are left join the finding's.

    The best gains leave a misfit with no slope or bend of its own; one secant step finds them.
    """
    rows, shown, repair = mended.rows, mended.shown[mended.rows], finding.repair
    count = int(shown.max()) + 1
    # More readings, or pairs, pin the drift down without this.
    if repair is None or max(count, len(rows)) > _MOST_READINGS or mended.patterns.pairs:
        return finding
    if np.prod(mended.patterns.image_shape) > _MOST_PIXELS:
        return finding
    patterns = mended.patterns[:count]
    shapes = smooth_basis(((np.arange(len(mended.values)) - rows[0]) / np.ptp(rows)).clip(0, 1), 3)
    shapes = shapes[:, 1:] - shapes[rows, 1:].mean(axis=0)
    readings = np.full(count, np.nan)
    readings[shown] = mended.light[rows]
    dark = None if mended.dark is None else 0.0
    solver, noise = Reconstructor(patterns), GaussianModel(patterns).fit(readings, dark).noise

    def leftover(change: np.ndarray) -> np.ndarray:
        readings[shown] = mended.light[rows] / (1 + shapes[rows] @ change)
        misfit = readings - patterns.forward(solver.solve(readings, dark=dark, noise=noise))
        return misfit[shown] @ shapes[rows]

    here = leftover(np.zeros(2))
    slopes = np.column_stack([(leftover(step) - here) / _STEP for step in _STEP * np.eye(2)])
    change = -np.linalg.lstsq(slopes, here)[0]
    if not np.abs(change).max() < _LARGEST_CHANGE:
        return finding
    change[1] *= abs(change[1]) > _SMALLEST_BEND
    return replace(finding, repair=replace(repair, gains=repair.gains * (1 + shapes @ change)))
