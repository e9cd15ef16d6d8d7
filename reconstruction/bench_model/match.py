"""How well readings match the patterns that they are said to belong to, in step or shifted."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..catalog import HADAMARD_FAMILIES, WHOLE_SET_FAMILIES
from ..patterns import PatternSet, make_patterns
from .layout import FEWEST_READINGS, Layout
from .priors import SmoothPrior, WavePrior
from .repairs import Repair, shifted
from .series import ALL_ON, DARK, FARTHEST_LAG, Series, scatter
from .terms import zoom

CLEAR = 8.0
"""A log-likelihood that chance does not give."""
POSSIBLE = 0.025
"""Below this share of negative light, a picture of waves may be of a real object."""
_SHIFTS = np.array([0, *range(1, FARTHEST_LAG + 1), -1, -2, -3, -4])
_PRICE_PER_ROW = 0.5
_SLIP_PRICE = 25.0
# What it is worth that a picture has e times less negative light, down to what ringing leaves.
_NEGATIVE_PRICE, _RINGING = 25.0, 0.004


class Match:
    """Scores columns of values, one for each row of a series, as log-likelihoods."""

    def __init__(self, series: Series, layout: Layout | None = None) -> None:
        self.series, self.layout = series, layout or Layout(series, sparsest=0)
        self._rows = np.flatnonzero(self.layout.groups >= 0)
        self._sizes = self.layout.sums(self.layout.signs[:, None] ** 2)
        count = len(self._rows)
        self._trends = np.polynomial.legendre.legvander(
            np.linspace(-1, 1, count), min(3, count // (2 * FEWEST_READINGS))
        )

    def _detail(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The patterns' values less their level and slow drift, with gaps at 0; and that level."""
        values = columns[self._rows]
        level = np.nanmedian(values[:, 0]) + np.zeros_like(values)
        solver = np.linalg.pinv(self._trends)
        for _ in range(3):
            left = np.nan_to_num(values - level)
            reach = 2 * np.quantile(np.abs(left[:, 0]), 0.6)
            level += self._trends @ (solver @ left.clip(-reach, reach))
        detail = np.zeros_like(columns)
        detail[self._rows] = np.nan_to_num(values - level)
        return detail, level.mean(axis=0)

    def _coefficients(self, columns: np.ndarray) -> np.ndarray:
        return self.layout.sums(columns * self.layout.signs[:, None]) / self._sizes

    @property
    def _can_judge(self) -> bool:
        known = np.isfinite(self.series.values[self._rows]).sum()
        return bool(self.layout.prior and known >= FEWEST_READINGS)

    def evidence(self) -> float:
        """That the series' values are of an image, and not unrelated numbers."""
        if not self._can_judge:
            return 0.0
        return float(self._evidence(self._detail(self.series.values[:, None])[0])[0])

    def smoothness(self) -> float:
        """The same, if the image is Gaussian: a sharp one's few large waves then count most."""
        if not self._can_judge or not isinstance(prior := self.layout.prior, WavePrior):
            return self.evidence()
        coefficients = self._coefficients(self._detail(self.series.values[:, None])[0])
        variances = prior.variances + np.logspace(-4, 2, 13)[:, None]
        misfits = (coefficients.T**2 / variances).sum(axis=1) + 1e-300
        return float(
            (-np.log(variances).sum(axis=1) - len(prior.variances) * np.log(misfits)).max() / 2
        )

    def _evidence(self, detail: np.ndarray) -> np.ndarray:
        assert self.layout.prior
        if isinstance(self.layout.prior, SmoothPrior):
            # A few wild readings must not hide that the others match.
            detail = detail * (np.abs(detail) <= 6 * scatter(detail[self._rows, 0]))
        free = np.zeros((len(detail), self._trends.shape[1] + 1))
        free[self._rows] = np.column_stack([self._trends, self.layout.fills[self._rows]])
        coefficients, free = self._coefficients(detail), self._coefficients(free)
        # Even a flat object shows itself, where patterns differ in how much they light.
        fills = free[:, -1] - free[:, -1].mean()
        sizes = (
            np.linalg.norm(fills) * coefficients.std(axis=0) * len(fills) ** 0.5
            + 1e-9 * abs(coefficients).max()
            + 1e-300
        )
        flat = -len(fills) / 2 * np.log1p(-((fills @ coefficients / sizes) ** 2).clip(max=0.999))
        return self.layout.prior.evidence(coefficients, free) + flat

    def _all_on(self, columns: np.ndarray, level: np.ndarray) -> np.ndarray:
        """How far the all-on pattern reads above the others, where there is one."""
        layout, fill = self.layout, np.median(self.layout.fills[self._rows])
        rows = np.flatnonzero(
            (self.series.shown >= 0) & (layout.groups < 0) & (layout.fills > fill)
        )
        return columns[rows[0]] - level if len(rows) else np.nan * level

    def pictures(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        """For waves: the linear image of each column."""
        assert isinstance(self.layout.prior, WavePrior)
        (detail, level), series = self._detail(columns), self.series
        # The all-on pattern gives the picture's sum, whatever the detector's offset.
        excess, fill = self._all_on(columns, level), np.median(self.layout.fills[self._rows])
        excess = np.where(np.isnan(excess), (level - series.zero) * bool(series.level), excess)
        return map(
            self.layout.prior.picture,
            self._coefficients(detail).T,
            excess / (1 - fill),
            strict=True,
        )

    def score(self, columns: np.ndarray) -> np.ndarray:
        """All that speaks for each column, up to a constant."""
        layout, series = self.layout, self.series
        scores = np.zeros(columns.shape[1])
        if not self._can_judge:
            return scores
        detail, level = self._detail(columns)
        scores += self._evidence(detail)
        if isinstance(layout.prior, WavePrior):
            scores -= _NEGATIVE_PRICE * np.log(
                np.maximum([*map(negative_share, self.pictures(columns))], POSSIBLE)
            )
            # No pattern outshines the all-on one.
            excess, others = self._all_on(columns, level), detail[self._rows, 0]
            excess = excess * np.sign(series.level) if series.level else np.abs(excess)
            bright = excess > max(0.7 * np.quantile(abs(others), 0.99), 5 * scatter(others))
            scores += bright * (3 * CLEAR + abs(scores[0]) / 10)
        first = self._rows[:-1][np.diff(layout.groups[self._rows]) == 0]
        steps = np.abs(np.diff(columns[first] + columns[first + 1], axis=0))
        if np.isfinite(steps).any():
            # A pattern and its complement add up to a constant.
            steps = np.where(np.isnan(steps), np.nanmedian(steps), steps)
            floor = np.median(steps, axis=0).min() + 1e-3 * np.abs(detail).mean() + 1e-300
            scores -= np.log1p((steps / (4 * floor)) ** 2).sum(axis=0)
        return scores - CLEAR * self.wrong_references(columns)

    def wrong_references(self, columns: np.ndarray) -> np.ndarray:
        """How many dark and all-on rows read much as the patterns do."""
        series = self.series
        sides = np.where(series.shown == ALL_ON, 1, -1)[series.is_reference, None]
        heights = (columns[series.is_reference] - series.zero) / (series.level or np.inf) - 1
        return (sides * heights < 0.5).sum(axis=0)

    def could_show_image(self) -> bool:
        """Whether even a fine, noisy object would have given clear evidence with these patterns."""
        assert self.layout.prior
        return -np.log((self.layout.prior.variances + 0.3) / 1.3).sum() / 2 > 10 * CLEAR

    def shows_detail(self) -> bool:
        """Whether the correlation image or its spectrum has a peak, as points and gratings give."""
        patterns, shown = self.series.patterns, self.series.shown[self._rows]
        detail = self._detail(self.series.values[:, None])[0][self._rows, 0]
        signs, groups = self.layout.signs[self._rows], self.layout.groups[self._rows]
        coefficients = np.bincount(groups, (detail - detail.mean()) * signs) / self._sizes[:, 0]
        random, peaks = np.random.default_rng(0), []
        # The readings as they are, and then shuffled, which shows what chance gives.
        for _ in range(5):
            image = patterns.adjoint(
                np.bincount(shown, coefficients[groups] * signs, len(patterns))
            )
            peaks.append([np.abs(view).ravel()[1:].max() for view in (image, np.fft.rfft2(image))])
            coefficients = random.permutation(coefficients) * random.choice(
                [-1, 1], len(coefficients)
            )
        return bool((peaks[0] > 1.5 * np.max(peaks[1:], axis=0)).any())


def negative_share(picture: np.ndarray) -> float:
    """Of a picture's power, the part that is darker than black, with a floor for ringing."""
    return float((picture.clip(max=0) ** 2).sum() / ((picture**2).sum() or 1)) + _RINGING


def lags_of_references(series: Series) -> list[Repair]:
    """For each segment, the shift at which the steps to dark and to all-on arrive."""
    repairs: list[Repair] = []
    expected = np.select([series.shown == DARK, series.shown == ALL_ON], [0.0, 1.0], 0.5)
    edges = [0, *(1 + np.flatnonzero(np.diff(series.segments))), len(series)]
    for start, stop in pairwise(edges):
        rows = slice(start, min(stop, start + 1024))
        steps = np.diff(series.values[rows])
        # A step whose readings were left out has not failed to arrive.
        asked, steps = np.diff(expected[rows]) * np.isfinite(steps), np.nan_to_num(steps)
        if np.count_nonzero(asked) < 2:
            continue
        arrivals = np.correlate(np.pad(steps, (0, FARTHEST_LAG)), asked) * np.sign(series.level)
        shift, chance = int(arrivals.argmax()), scatter(steps) * np.linalg.norm(asked)
        # A slip in mid-scan leaves the opening block in step.
        opening = np.abs(np.append(steps, np.zeros(shift))[np.flatnonzero(asked)[0] :])
        if arrivals[shift] - arrivals[0] > 4 * chance and opening[shift] > opening[0]:
            repairs.append(Repair("lag", shift, int(start), stop=int(stop)))
    return repairs


def find_lag(match: Match) -> Repair | None:
    """A shift of everything or, where a reading was lost or doubled, by one from there on."""
    series, rows = match.series, np.arange(len(match.series))
    ends = np.searchsorted(series.segments, series.segments, "right")

    def column(shift: int, start: int = 0) -> np.ndarray:
        moved = shifted(rows, series.values, shift, start, series.segments)
        return np.where(rows < ends[start], moved, series.values) if start else moved

    def gains(*alignments: tuple[int, int]) -> np.ndarray:
        scores = match.score(np.column_stack([series.values, *(column(*a) for a in alignments)]))
        return scores[1:] - scores[0]

    def slips(shift: int, starts: np.ndarray) -> np.ndarray:
        return gains(*((shift, int(start)) for start in starts))

    options = [(0.0, 0, 0)]
    # Where there are references, they have already shown any lag of the whole.
    if not series.is_reference.any():
        shifts = _SHIFTS[1:][np.abs(_SHIFTS[1:]) <= max(3, len(rows) // 16)]
        whole = gains(*((shift, 0) for shift in shifts)) - _PRICE_PER_ROW * np.abs(shifts) - CLEAR
        options.append((whole.max(), int(shifts[whole.argmax()]), 0))
    price = _SLIP_PRICE + match.evidence() / 4
    for shift in -1, 1:
        if slips(shift, np.linspace(0, len(rows), 9)[1:-1]).max() > 0:
            gain, start = zoom(partial(slips, shift), 8, len(rows) - 8)
            # A slip would put the references right, as it would not with a slow detector.
            if (
                match.wrong_references(column(shift, start)[:, None])
                <= series.is_reference.sum() / 4
            ):
                options.append((gain - price, shift, start))
    _, shift, start = max(options)
    lag = Repair("lag", shift, start, stop=int(ends[start]) if start else None)
    # Of unrelated numbers, too, some shift is the likeliest.
    moved = Match(series.repaired([lag]), match.layout)
    return lag if shift and (series.is_reference.any() or moved.evidence() > CLEAR) else None


def better_order(match: Match, recorded: np.ndarray) -> str | None:
    """A Hadamard order that was tried, and under which the readings make a clearly better picture.

    `recorded` are the values without the repairs that were fitted for the given order.
    """
    series, given = match.series, match.series.patterns
    if given.family not in HADAMARD_FAMILIES or not isinstance(match.layout.prior, WavePrior):
        return None

    def named(family: str, shape: tuple[int, ...] = given.image_shape) -> PatternSet:
        return make_patterns(family, (shape[0], shape[1]), len(given), pairs=given.pairs)

    def judge(patterns: PatternSet, values: np.ndarray) -> tuple[float, float]:
        other = Match(replace(series, patterns=patterns, values=values))
        return other.evidence(), negative_share(*other.pictures(values[:, None]))

    ways = named(given.family), named(given.family, given.image_shape[::-1]).transposed()
    # Sorted into any family, the readings of an order of the user's own would seem more regular.
    if given.family in WHOLE_SET_FAMILIES or all(way.checksum != given.checksum for way in ways):
        return None
    whole = len(given) == (1 + given.pairs) * np.prod(given.image_shape)
    (picture,) = match.pictures(series.values[:, None])
    # A black ground, with nothing below it, does not come from coefficients in the wrong places.
    is_right = (
        negative_share(picture) < 3 * _RINGING and np.mean(abs(picture) < picture.max() / 20) > 0.2
    )
    families = [
        f for f in HADAMARD_FAMILIES if (whole if f in WHOLE_SET_FAMILIES else not is_right)
    ]
    judged = judge(given, series.values), judge(given, recorded)
    own, negative = max(each[0] for each in judged), min(each[1] for each in judged)
    scores: dict[str | None, float] = {None: 1.5 * CLEAR}
    for family in families:
        evidence, share = judge(named(family), recorded)
        # The whole-set orders only move pixels about, and can make any symmetric object plainer.
        gain = evidence - own * (1.5 if family in WHOLE_SET_FAMILIES else 1.1)
        scores[family] = gain + _NEGATIVE_PRICE * np.log(negative / share)
    return max(scores, key=lambda family: scores[family])
