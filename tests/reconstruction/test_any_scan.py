"""Every method, on scans drawn from all that users vary, against least squares written here.

GHOSTBENCH_TEST_SCANS sets how many scans are drawn.
"""

import copy
import os

import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator, lsqr

from benchmarks.random_scans import STORED, draw_scan
from ghostbench.reconstruction import reconstruct

SCANS = int(os.environ.get("GHOSTBENCH_TEST_SCANS", "120"))
WITH_PRIOR = ("tv", "tval3", "linear")
PERFECT = 45


class LeastSquares:
    """On the raw readings, with a flat field and an unknown dark level fitted freely."""

    def __init__(self, scan):
        self.scan, self.kept = scan, np.isfinite(scan.readings)
        self.readings = (scan.readings[self.kept] - (scan.dark or 0)) / scan.gain
        flat = self.forward(np.ones(scan.truth.shape))
        self.free = np.column_stack([flat] + [np.ones(len(flat))] * (scan.dark is None))
        sizes = np.linalg.norm(self.free, axis=0)
        self.fit_free = np.linalg.pinv(self.free / sizes, 1e-6) / sizes[:, None]

    def forward(self, image):
        return self.scan.patterns.forward(image.reshape(self.scan.truth.shape))[self.kept]

    def adjoint(self, values):
        weights = np.zeros(len(self.kept))
        weights[self.kept] = self.rest(values)
        return self.scan.patterns.adjoint(weights).ravel()

    def rest(self, values):
        return values - self.free @ (self.fit_free @ values)

    def misfit(self, image):
        return np.std(self.rest(self.readings - self.forward(image / self.scan.gain)))

    def with_pair_sums_of(self, image):
        """The same differences within pairs, but sums that have nothing to add to this image."""
        other = copy.copy(self)
        left = self.readings - self.forward(image / self.scan.gain)
        other.readings = self.readings - left.reshape(-1, 2).mean(axis=1).repeat(2)
        return other

    def solve(self, noise):
        """Drawn towards a flat field as far as this noise and the object's true contrast ask."""
        scan, target = self.scan, self.rest(self.readings)
        damping = noise / abs(scan.gain) / max(scan.truth.std(), 1e-9)
        if scan.family in STORED:
            rows = np.asarray(scan.patterns, float).reshape(len(self.kept), -1)
            rows = self.rest(rows[self.kept])
            products = rows @ rows.T
            ridge = damping**2 + 1e-9 * products.diagonal().mean()
            image = np.linalg.solve(products + ridge * np.eye(len(rows)), target) @ rows
        else:
            shape = len(target), scan.truth.size
            rows = LinearOperator(shape, lambda x: self.rest(self.forward(x)), self.adjoint)
            image = lsqr(rows, target, damping, 1e-10, 1e-10)[0]
        level = (self.fit_free @ (self.readings - self.forward(image)))[0]
        return scan.gain * (image + level).reshape(scan.truth.shape)


def check_the_plain_inverse(scan, image, reference):
    plain = reference.solve(0)
    # Pairs are differenced first, which gives up what their sums tell.
    if not scan.patterns.pairs:
        # The inverse leaves out what a nearly singular matrix sees only through its rounding.
        rounding = 3e-3 * reference.readings.std() + 1e-6 * np.abs(reference.readings).mean()
        assert reference.misfit(image) <= 1.01 * reference.misfit(plain) + rounding, scan
    if scan.family not in (*STORED, "raster") and scan.dark is not None and reference.kept.all():
        if scan.patterns.pairs:
            plain = reference.with_pair_sums_of(image).solve(0)
        assert np.std(image - plain) < 1e-5 * (np.std(plain) + abs(scan.gain)), scan


def check_a_negated_gain(scan, method, image):
    dark = None if scan.dark is None else -scan.dark
    negated = reconstruct(scan.patterns, -scan.readings, method, dark)
    assert np.std(image + negated) < 1e-3 * abs(scan.gain), (method, scan)


@pytest.mark.timeout(2 * SCANS)
@pytest.mark.filterwarnings("error")
def test_every_method_does_as_well_as_least_squares():
    """Some scans must lose, since a few readings cannot tell all noise from all detail."""
    losses = {name: [] for name in (*WITH_PRIOR, "tv, against being told", "complete and clean")}
    for seed in range(SCANS):
        scan = draw_scan(seed)
        reference = LeastSquares(scan)
        images = {
            method: reconstruct(scan.patterns, scan.readings, method, scan.dark)
            for method in ("inverse", *WITH_PRIOR)
        }
        assert np.isfinite(list(images.values())).all(), scan
        check_the_plain_inverse(scan, images["inverse"], reference)
        check_a_negated_gain(scan, *list(images.items())[seed % 4])

        scores = {method: min(scan.score(image), PERFECT) for method, image in images.items()}
        fair = min(scan.score(reference.solve(scan.noise)), PERFECT)
        for method in WITH_PRIOR:
            losses[method].append(fair - scores[method])
        if scan.noise_share >= 1e-3:
            told = reconstruct(scan.patterns, scan.readings, "tv", scan.dark, noise=scan.noise)
            losses["tv, against being told"].append(min(scan.score(told), PERFECT) - scores["tv"])
        elif scan.ratio >= 1 and reference.kept.all():
            losses["complete and clean"].append(scores["inverse"] - scores["tv"])

    for name, loss in losses.items():
        mean, beyond = np.mean(loss), np.mean(np.greater(loss, 3))
        print(f"{name}: {len(loss)} scans lose {mean:.2f} dB, and {beyond:.1%} lose over 3")
        assert mean < 1 and beyond < 0.05, name
