"""What each exposure says of the image, before any reading is looked at.

Without faults, a row reads `zero + fill * total + sign * coefficient`. The rows of one pattern, its
complement and their repeats form a group, which shares a coefficient. Flat pictures have none.
"""

import math

import numpy as np

from .priors import BLOCK, SmoothPrior, WavePrior, smooth_features
from .series import ALL_ON, UNJUDGED, Series, scatter
from .waves import Waves, as_waves, pattern_chunks

FEWEST_READINGS = 24
# Bounds on the time that the smooth prior takes to prepare.
_MOST_BLOCKS, _MOST_PIXELS = 7, 2**28
# Patterns that light less of the field see single spots, which say nothing of one another.
_SPARSEST = 0.02


class Layout:
    """Without `image`, no pattern is looked at, and only rows that check each other count."""

    def __init__(self, series: Series, image: bool = True, sparsest: float = _SPARSEST) -> None:
        self._sparsest = sparsest
        shown, patterns = series.shown, series.patterns
        self.fills = np.where(shown >= 0, 0.5, shown == ALL_ON)
        self.judged = shown != UNJUDGED
        self.prior: WavePrior | SmoothPrior | None = None
        rows = np.flatnonzero(shown >= 0)
        labels, members = np.divmod(shown[rows], 1 + patterns.pairs)
        signs = 1.0 - 2 * members
        if not image:
            # A pattern and the complement right after it make a pair; all others stand alone.
            labels = np.cumsum((members == 0) | (np.diff(shown[rows], prepend=-2) != 1))
            self.judged[rows[np.bincount(labels)[labels] < 2]] = False
        elif len(rows):
            flat = self._look_at_patterns(series, rows, labels, members)
            rows, labels, signs = rows[~flat], labels[~flat], signs[~flat]
        self.signs, self.groups = np.zeros(len(shown)), np.full(len(shown), -1)
        self.signs[rows] = signs
        self.groups[rows] = np.unique(labels, return_inverse=True)[1]
        self.count = self.groups.max(initial=-1) + 1
        self._order = rows[np.argsort(labels, kind="stable")]
        self._starts = np.flatnonzero(np.diff(self.groups[self._order], prepend=-1))
        self._smallest = int(np.diff(self._starts, append=len(rows)).min(initial=max(len(rows), 1)))

    def _look_at_patterns(
        self, series: Series, rows: np.ndarray, labels: np.ndarray, members: np.ndarray
    ) -> np.ndarray:
        """Sets the fills and the prior, and returns which of these rows are flat."""
        patterns, pixels = series.patterns, math.prod(series.patterns.image_shape)
        every = patterns.forward(np.full(patterns.image_shape, 1 / pixels))
        self.fills[rows] = every[series.shown[rows]]
        firsts, group = np.unique(labels * (1 + patterns.pairs), return_inverse=True)
        flat = np.zeros(len(firsts), bool)
        if waves := as_waves(patterns, firsts):
            flat = waves.numbers == 0
            if (~flat).sum() >= FEWEST_READINGS:
                self.prior = WavePrior(Waves(*waves[:2], *(part[~flat] for part in waves[2:])))
        elif np.mean(patterns[int(firsts[-1])] != 0) >= self._sparsest:
            affordable = min(_MOST_BLOCKS, max(_MOST_PIXELS // (BLOCK * pixels), 1)) * BLOCK
            covered, grams = np.arange(len(firsts))[:affordable], []
            for block in np.array_split(covered, -(-len(covered) // BLOCK)):
                chunks = pattern_chunks(patterns, firsts[block])
                parts = [(smooth_features(c), np.ptp(c, axis=(1, 2)) == 0) for c in chunks]
                features, flat[block] = map(np.concatenate, zip(*parts, strict=True))
                features = features[~flat[block]]
                grams.append((features @ features.T).astype(float))
            if (~flat).sum() >= FEWEST_READINGS:
                self.prior = SmoothPrior(grams, (~flat).sum())
        return flat[group]

    def sees_points(self, series: Series) -> bool:
        """Whether waves see a few points, whose readings swing so as to mimic any fault."""
        if not isinstance(self.prior, WavePrior) or not series.level:
            return False
        return scatter(np.diff(series.values[series.pattern_rows])) > abs(series.level) / 1.5

    def sums(self, columns: np.ndarray) -> np.ndarray:
        """The sum of each group's rows."""
        rows = columns[self._order]
        if len(rows) > self.count * self._smallest:
            return np.add.reduceat(rows, self._starts)
        # Groups of one size are the rule, and this is several times faster.
        return rows.reshape(self.count, self._smallest, *rows.shape[1:]).sum(axis=1)

    def to_rows(self, by_group: np.ndarray) -> np.ndarray:
        """Each row's entry; zero for flat pictures."""
        return np.concatenate([by_group, np.zeros((1, *by_group.shape[1:]))])[self.groups]
