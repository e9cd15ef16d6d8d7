"""What is left of corrected readings once a sound bench and an unknown image have had their say.

It has two parts. *Checks* need no image: dark and all-on rows, pair sums and the differences
between repeats should hold noise alone. *Coefficients* should look like those of an image.
"""

import numpy as np

from .layout import FEWEST_READINGS, Layout
from .priors import Spread, WavePrior
from .series import Series, scatter

# An error of this share of the patterns' own variation leaves a picture at over 45 dB.
_NEGLIGIBLE = 0.01
_FEWEST_FOR_NOISE = 6
_ROUNDING = 1e-7
# Noise makes a black ground negative in places, so the total light is raised by this many noises.
_SLACK = 4.0


class Residuals:
    """Of the `good` rows of `values`. Arrays have an entry for each row, unless they say not."""

    def __init__(
        self, series: Series, layout: Layout, values: np.ndarray, good: np.ndarray
    ) -> None:
        self.series, self.layout, self.good = series, layout, good & layout.judged
        self.values = np.nan_to_num(values)
        self.patterned = layout.groups >= 0
        self._signs = (layout.signs * self.good)[:, None]
        self._sizes = layout.sums(self._signs**2)
        self.company = layout.to_rows(self._sizes)[:, 0] - self.good * self.patterned
        """How many other good rows a row's group has."""
        self.checks = np.flatnonzero(self.good & (~self.patterned | (self.company > 0)))
        self.classes = np.where(self.patterned, 2, layout.fills > 0)
        """0 for dark rows, 1 for all-on ones, and 2 for patterns."""
        self._left = 1 - self.patterned[self.checks] / (self.company[self.checks] + 1)
        self.free = np.column_stack([np.ones(len(good)), layout.fills, self.patterned])
        """The zero, the total, and a level of the patterns' own, which a linear detector lacks."""

        readings = values[self.patterned & good]
        centre = np.median(readings) if len(readings) else 0.0
        detail = np.where(self.patterned & self.good, self.values - centre, 0)[:, None]
        self.floor = _NEGLIGIBLE * float(np.std(readings) if len(readings) else 0)
        """Errors below this do not matter."""
        self.floor = max(
            self.floor, series.step / 3, _ROUNDING * np.abs(self.values).max(initial=0), 1e-150
        )
        self._measure_noise(self._within(detail + (self.values * ~self.patterned)[:, None])[:, 0])
        self.known = self._sizes[:, 0] > 0
        """For each group."""
        self.spread: Spread | None = None
        if layout.prior and self.known.sum() >= FEWEST_READINGS:
            least = max(self.noise or 0, self.floor) / np.sqrt(self._sizes[self.known].mean())
            free = self.coefficients(
                self.free[:, :2] - [0, np.median(layout.fills[self.patterned])]
            )
            self.spread = layout.prior.fit(self.coefficients(detail)[:, 0], self.known, free, least)
        coefficients = self.known if self.spread else self.known[:0]
        parts = np.append(self.classes[self.checks], np.full(len(coefficients), 3))
        self.parts = parts, np.bincount(parts, np.append(self._left, coefficients))
        """Each component's class, with 3 for coefficients; and how many are independent in each."""
        self.count = self.parts[1].sum()
        self._fit_levels()

    def _measure_noise(self, checks: np.ndarray) -> None:
        """From the steps between a class's successive checks, which slow faults hardly change."""
        steps = [np.diff(errors) for _, errors in self._by_class(checks)]
        dark, lit, own = (self._deviation(s) for s in steps)
        if own is None and lit is not None:
            # Shot noise grows with the light, and a pattern lets about half of it through.
            share = (
                float(np.clip(self.layout.fills[self.patterned].mean(), 0, 1))
                if self.patterned.any()
                else 0.5
            )
            own = lit if dark is None else (dark**2 + share * (lit**2 - dark**2)) ** 0.5
        self.noise = own if self.series.noise is None else self.series.noise
        """The standard deviation of a pattern's exposure; None if the run does not reveal it."""
        readings = self.values[self.patterned & self.good]
        usual = self.noise if self.noise is not None else np.std(readings) if len(readings) else 0
        # A few readings can agree by luck, so no class counts as much quieter than the patterns.
        by_class = [max(usual if n is None else n, usual / 2, self.floor) for n in (dark, lit, own)]
        self.deviations = np.array(by_class)[self.classes]

    def _deviation(self, steps: np.ndarray) -> float | None:
        """Of one check. Those of a coarse meter mostly agree, and the rest are no outliers."""
        if len(steps) < _FEWEST_FOR_NOISE:
            return None
        deviation = scatter(steps, least=self.series.step / 2) / 2**0.5
        return deviation if deviation > _ROUNDING * np.abs(self.values).max() else 0.0

    def _by_class(self, checks: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """The rows and the errors of independent checks: of a group's, only the first."""
        rows, errors = self.checks, checks / np.sqrt(self._left)
        first = ~self.patterned[rows]
        first[np.unique(self.layout.groups[rows], return_index=True)[1]] = True
        chosen = (first & (self.classes[rows] == kind) for kind in range(3))
        return [(rows[some], errors[some]) for some in chosen]

    def check_errors(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each class, the rows of its checks and their errors."""
        return self._by_class((self.values - self.seen)[self.checks])

    @property
    def noise_limit(self) -> float:
        """The weaker coefficients hold noise too, so an exposure's is no larger than this."""
        sizes = np.abs(self.detail * np.sqrt(self._sizes[:, 0]))[self.known]
        return float(np.median(sizes) / 0.674) if len(sizes) else 0.0

    @property
    def likely_noise(self) -> float:
        """What to measure an error against, whether or not the run reveals its noise."""
        unknown = self.spread.noise / 2 if self.spread else 0.0
        return float(np.hypot(unknown if self.noise is None else self.noise, self.floor))

    def _fit_levels(self) -> None:
        white, free = np.split(self.whiten(np.column_stack([self.values, self.free])), [1], axis=1)
        weights = np.linalg.lstsq(free, white, rcond=1e-9)[0]
        self.white = (white - free @ weights)[:, 0]
        """The independent components: first the checks, then the coefficients."""
        self.even = (self.free @ weights)[:, 0]
        """What an even object would read."""
        self.total = float(weights[1, 0])
        self.detail = self.coefficients((self.values - self.even)[:, None])[:, 0]
        """Each group's coefficient."""
        signs, to_rows = self.layout.signs, self.layout.to_rows
        self.seen = np.where(
            self.layout.judged, self.even + signs * to_rows(self.detail), self.values
        )
        """Each row as its own group has it."""
        self.foreseen = self.seen
        """Each row as the other groups predict it."""
        if self.spread:
            self.foreseen = self.seen - signs * to_rows(self.spread.surprise(self.detail))
        self.seen = np.where(self.patterned & (to_rows(self.known) == 0), self.values, self.seen)

    def coefficients(self, columns: np.ndarray) -> np.ndarray:
        return self.layout.sums(columns * self._signs) / self._sizes.clip(1)

    def _within(self, columns: np.ndarray) -> np.ndarray:
        if not self.patterned[self.checks].any():
            return columns[self.checks]
        shared = self.layout.to_rows(self.coefficients(columns))[self.checks]
        return columns[self.checks] - self._signs[self.checks] * shared

    def whiten(self, columns: np.ndarray, foreseen: np.ndarray | None = None) -> np.ndarray:
        """Columns of rows as components; the coefficients are those of `foreseen`, if given."""
        checks = self._within(columns) / self.deviations[self.checks, None]
        if not self.spread:
            return checks
        coefficients = self.coefficients(columns if foreseen is None else foreseen)
        return np.concatenate([checks, self.spread.whiten(coefficients)])

    def pull(self, white: np.ndarray) -> np.ndarray:
        """How strongly these components ask each row to change."""
        pull = np.zeros(len(self.good))
        pull[self.checks] = white[: len(self.checks)] / self.deviations[self.checks]
        if self.spread:
            shared = self.spread.unwhiten(white[len(self.checks) :, None]) / self._sizes.clip(1)
            pull += (self._signs * self.layout.to_rows(shared))[:, 0]
        return pull

    def errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row less what the good others predict, and the standard deviation of that."""
        others = self.company.clip(1)
        checked = ~self.patterned | (self.company > 0)
        errors = (self.values - self.seen) * (1 + self.good * self.patterned / others)
        deviations = self.deviations * np.sqrt(1 + self.patterned / others)
        if not self.spread:
            return errors * checked, deviations
        alone = self.layout.to_rows(self.spread.deviation)
        errors = np.where(checked, errors, self.values - self.foreseen)
        return errors, np.where(checked, deviations, alone)

    def impossible(self) -> np.ndarray:
        """For waves: how much more each row reads than any picture without negative light allows.

        All zero unless dark and all-on rows say what is negative, and how much light there is.
        """
        prior, layout = self.layout.prior, self.layout
        if not isinstance(prior, WavePrior) or not {0, 1} <= set(self.classes[self.good]):
            return np.zeros(len(self.good))
        light = self.values - self.even[self.classes == 0].mean() - layout.fills * self.total
        total = self.total + np.copysign(_SLACK * self.likely_noise, self.total)
        # A bent response moves all patterns off the line from dark to all-on, so their own level
        # is tried too. That alone would not do, since a few points leave it ill defined.
        levels = self.coefficients(light[:, None])[:, 0], self.detail
        parts = (prior.impossible_part(c, self.known, total, self.likely_noise) for c in levels)
        return layout.signs * layout.to_rows(min(parts, key=lambda part: np.abs(part).sum()))

    def negative_light(self, detail: np.ndarray, change: np.ndarray) -> np.ndarray | None:
        """For waves: the part of each coefficient that is below zero, while `change` is added.

        It has the sign of the change if that darkens the picture beyond black, as an error does,
        and the other sign if the picture is impossible without it.
        """
        prior = self.layout.prior
        # Where even the all-on rows were cut off, what is left understates the light.
        cut_off = self.series.is_reference.any() and 1 not in self.classes[self.good]
        if not isinstance(prior, WavePrior) or not self.series.level or cut_off:
            return None
        level = np.median(self.even[self.patterned]) - self.series.zero
        total = level / np.median(self.layout.fills[self.patterned])
        return prior.negative_part(detail, total) + prior.negative_part(detail + change, total)
