"""Whether what the model leaves over is the run's own noise, and whether the run can tell."""

from functools import cached_property

import numpy as np

from .fit import BenchFit
from .match import CLEAR, POSSIBLE, Match, better_order, negative_share
from .priors import SmoothPrior, WavePrior
from .series import scatter
from .terms import GAIN

# In standard deviations of the logarithm of a ratio of variances.
_SIGNIFICANT = 3.5
# A variance this many times the noise's costs a picture up to 1.5 dB.
_TOLERATED = 1.4
# Readings that vary by less than twice their noise need not show an image.
_WEAK = 2.0
_LARGEST_PAIRS = 16
# The brightest light over the dimmest, or about the factor by which a repair raises the noise.
_ABSURD = 10.0


class Judgement:
    def __init__(self, fit: BenchFit, recorded: np.ndarray) -> None:
        self._recorded = recorded
        self._fit, self._residuals = fit, fit.residuals
        residuals = fit.residuals
        self._series, self._prior = residuals.series, residuals.layout.prior
        self._values = np.where(residuals.good, residuals.values, np.nan)
        self._readings = self._values[residuals.good & residuals.patterned]
        self._step = self._series.step
        self._scanned = bool(self._series.is_reference.any())
        self._match = Match(self._series.with_values(self._values), residuals.layout)

    @cached_property
    def _shows_image(self) -> bool:
        if not self._residuals.spread:
            return False
        if self._match.evidence() > CLEAR or self._match.shows_detail():
            return True
        # Shifted, or rid of their largest, unrelated numbers give a flat and possible picture.
        altered = any(repair.kind in ("lag", "outlier") for repair in self._fit.repairs)
        is_waves = isinstance(self._prior, WavePrior) and not altered
        return is_waves and negative_share(*self._match.pictures(self._values[:, None])) < POSSIBLE

    @cached_property
    def _is_weak(self) -> bool:
        noise = self._residuals.noise
        if noise is None:
            # If the readings are counts, their variance is their mean.
            noise = (self._step * abs(self._series.level)) ** 0.5 * (self._step == 1)
        return bool(len(self._readings) and np.std(self._readings) < _WEAK * noise)

    @cached_property
    def better_order(self) -> str | None:
        return (
            None
            if self._scanned or not self._residuals.spread
            else better_order(self._match, self._recorded)
        )

    @cached_property
    def mismatch(self) -> str | None:
        """A scan of our own showed the patterns that it stores, so only imports can mismatch."""
        if self._scanned or not self._residuals.spread:
            return None
        if self._series.patterns.pairs and self._series.level:
            rows, sums = self._residuals.check_errors()[2]
            sizes = np.abs(self._residuals.detail[self._residuals.layout.groups[rows]])
            top = np.argsort(sizes)[-_LARGEST_PAIRS:]
            # Noise alone gives pairs that are under four times the usual size.
            if len(rows) and 2.5 * np.median(np.abs(sums[top])) > np.median(sizes[top]) > 6 * max(
                np.median(sizes), self._step
            ):
                return "Patterns and their complements do not add up to a constant, at any lag."
        if self._shows_image or self._residuals.layout.sees_points(self._series):
            return None
        light = (self._recorded - self._series.zero) / (self._series.level or np.nan)
        lit = light[self._residuals.classes == 1]
        # Another pattern has the reading that only the all-on one could give.
        stray = len(lit) and lit[0] < 1.3 < 1.7 < np.nanmax(light) and not self._step
        if not stray and (self._is_weak or not self._match.could_show_image()):
            return None
        return "The readings fit these patterns no better than random numbers would, at any lag."

    def coarse(self) -> str | None:
        """The evidence, if the meter's steps are larger than its noise."""
        noise, step = self._residuals.noise, self._step
        readings = self._series.recorded[self._residuals.good & self._residuals.patterned]
        # Without noise, the steps may be an ideal object's own pixels.
        finest = np.std(readings) / (30 if noise else 10) if len(readings) > 1 else np.inf
        if not finest < step < abs(self._series.level) / 3:
            return None
        if noise == 0 and self._series.patterns.pairs and np.mean(np.diff(readings) == 0) < 0.25:
            return None
        if np.mean(np.diff(readings) == 0) < 0.25 if noise is None else noise > step / 2:
            return None
        return (
            f"The meter reads in steps of {step:.3g}, which are larger than its noise, and the "
            f"patterns change the light by only {np.std(readings) / step:.2g} steps."
        )

    def unexplained(self) -> tuple[str, float] | None:
        """The evidence and the excess variance, if what is left is clearly more than noise."""
        for what, left, count, noise, known in self._comparisons():
            least = max(noise, 1.5 * self._residuals.floor)
            ratio = (left / least) ** 2
            if ratio > max(_TOLERATED, np.exp(_SIGNIFICANT * np.sqrt(2 / count + 3 / known))):
                size = (
                    f"{left / abs(self._series.level):.1%} of the light, "
                    if self._series.level
                    else ""
                )
                size += f"{ratio**0.5:.1f} times the noise"
                return f"{what} by {size}, and no known fault explains that.", ratio - 1
        return None

    @property
    def is_absurd(self) -> bool:
        """Whether the fitted terms are beyond any real bench, so that they explain nothing."""
        return any(
            repair.gains.max(initial=0) > _ABSURD * repair.gains.min(initial=np.inf)
            or np.abs(repair.memory.reshape(-1, 2)[:, 1]).sum() > 2 * _ABSURD
            for repair in self._fit.repairs
        )

    def _comparisons(self) -> list[tuple[str, float, int, float, int]]:
        """A scatter and a noise level that it should match, each with its number of samples."""
        residuals, found = self._residuals, []
        names = "The dark readings scatter", "The all-on readings scatter"
        names += ("Pair sums scatter" if self._series.patterns.pairs else "Repeats differ",)
        for kind, (rows, errors) in enumerate(residuals.check_errors()):
            steps = np.diff(errors)[(np.diff(rows) == 1) | (kind == 2)] / 2**0.5
            if len(steps) >= 6:
                noise = scatter(steps)
                if kind == 2 and residuals.spread:
                    # The weaker coefficients hold the noise too, so it is no larger than they are.
                    noise = min(noise, 1.5 * residuals.noise_limit)
                found.append((names[kind], float(np.std(errors)), len(errors), noise, len(steps)))
        if isinstance(self._prior, SmoothPrior) and residuals.spread:
            errors, deviations = residuals.errors()
            errors = (errors / deviations)[
                residuals.good & residuals.patterned & (residuals.company == 0)
            ]
            if len(errors) > 24:
                size, steps = (
                    float(np.median(deviations[residuals.patterned])),
                    np.diff(errors) / 2**0.5,
                )
                if abs(np.corrcoef(errors[1:], errors[:-1])[0, 1]) > max(
                    5 / len(errors) ** 0.5, 0.2
                ):
                    found.append(
                        (
                            "The readings wander",
                            size * np.std(errors),
                            10**6,
                            size * np.std(steps) * 0.8,
                            10**6,
                        )
                    )
            if self._is_redundant and residuals.noise is not None:
                found.append(
                    (
                        "The readings depart from any image",
                        residuals.spread.noise,
                        100,
                        residuals.noise,
                        14,
                    )
                )
        return found

    @cached_property
    def _is_redundant(self) -> bool:
        """Whether there are enough more patterns than pixels to show the noise."""
        return (
            isinstance(self._prior, SmoothPrior) and int(np.sum(self._prior.variances < 1e-6)) > 24
        )

    def doubt(self) -> str:
        """Why the run cannot show that it is sound; empty if it can."""
        residuals = self._residuals
        watched = len(self._series.single_references) > 2 or (residuals.company > 0).mean() > 0.5
        if not watched and not isinstance(self._prior, SmoothPrior):
            return (
                "Any readings of these patterns make some picture, and there are no references, "
                "pairs or repeats to check them against."
            )
        if residuals.noise is None and not self._is_redundant:
            return "The run does not reveal its noise: it has no references, pairs or repeats."
        unseen = residuals.spread.noise if residuals.spread else 0.0
        if not watched and unseen > _WEAK * residuals.likely_noise and not self._is_redundant:
            return (
                "The object's fine detail could hide a fault, and there are no references, pairs "
                "or repeats to check the readings against."
            )
        if self._fit.suspects.any():
            first = self._series.shown[self._fit.suspects][0] + 1
            return (
                f"{self._fit.suspects.sum()} readings stand out, first at pattern {first}. They "
                "may be stripes of the object; take them again, or scan in pairs, to tell."
            )
        if not self._shows_image and not (
            self._scanned and watched and (self._is_weak or not self._prior)
        ):
            return "No image shows: the readings are too few or noisy, or the object too fine."
        return ""

    def checked(self) -> set[str]:
        """The kinds of fault that this run could have revealed."""
        allowed, prior = self._fit.allowed, self._prior
        can = {
            ("clipping", "stuck", "coarse"): True,
            ("lag", "mismatch"): self._scanned or self._shows_image,
            ("drift", "background", "flicker"): GAIN in allowed,
            ("dropout",): prior and self._series.level,
            ("outlier",): prior,
            ("settling",): "memory" in allowed,
            ("nonlinearity",): "power" in allowed,
            ("frozen",): len(self._series.single_references) or isinstance(prior, SmoothPrior),
            ("unexplained",): self._residuals.noise is not None or self._is_redundant,
        }
        return {kind for kinds, able in can.items() if able for kind in kinds}
