"""Changes in the light during a scan, slow (drift) and periodic (flicker), fitted with the image.

The readings' own trend would not do: part of it is the image's, and the model knows which part.
"""

from typing import NamedTuple

import numpy as np

from .findings import Finding
from .model import ReadingModel, fit, residuals
from .repairs import Repair
from .series import Series
from .trend import smooth_basis

_TERMS = (1, 2, 3, 4, 6, 9, 14, 22)
_COST_PER_TERM = 4.0  # log-likelihood
_DRIFT_MARGIN = 8.0
_FLICKER_MARGIN = 16.0
SMALLEST_DRIFT = 0.03
_SMALLEST_FLICKER = 0.005
_FEWEST_CYCLES = 2.5
_MOST_TONES = 3


class Tone(NamedTuple):
    clock: np.ndarray
    """When each row was taken, in units of the usual spacing."""
    frequency: float

    def columns(self, rows: np.ndarray) -> np.ndarray:
        phase = 2 * np.pi * self.frequency * self.clock[rows]
        return np.column_stack([np.cos(phase), np.sin(phase)])


class GainFit:
    """The light as a smooth curve times a few tones."""

    def __init__(self, series: Series, model: ReadingModel) -> None:
        self._series, self._model = series, model
        light = series.light[model.rows]
        # Each reading of an even object: what a gain multiplies, free of the image's detail.
        self._even = (light.mean() * model.fills / model.fills.mean())[:, None]
        self._options = [terms for terms in _TERMS if terms <= max(2, len(model) // 24)]
        self.terms, self.tones = min(self._options[-1], 4), []
        drift = flicker = np.ones(len(model))
        for _ in range(3):
            # The corrected readings, with the gains found so far put back on an even object.
            target = light / (drift * flicker) + self._even[:, 0] * (drift + flicker - 2)
            self._fit(target[:, None])
            if self.terms == 1 and not self.tones:
                break
            drift, flicker = self.gains(model.rows)

    def _fit(self, target: np.ndarray) -> None:
        model = self._model
        tones = [tone.columns(model.rows) for tone in self.tones]
        known = self._even * np.hstack([self._smooth(model.rows, self.terms), *tones])
        constant = np.ones_like(target)
        self._ratio = fit(model.covariance, target, np.hstack([constant, known])).ratio[0]
        white = model.whiten(np.hstack([target, constant, known]), self._ratio)
        # Hadamard coefficients have outliers, which would pull a plain least-squares fit.
        self._trust = np.ones((len(white), 1))
        for _ in range(3):
            weights = np.linalg.lstsq(white[:, 1:] * self._trust, white[:, :1] * self._trust)[0]
            size = np.abs(white[:, :1] - white[:, 1:] @ weights)
            self._trust = 1 / np.maximum(1, size / (1.6 * np.quantile(size, 0.85) + 1e-300))
        self._target, self._constant = np.hsplit(white[:, :2] * self._trust, 2)
        self._curves = {n: self._white(self._smooth(model.rows, n)) for n in self._options}

        self.tones: list[Tone] = []
        score, self.terms = self._best_terms([])
        while len(self.tones) < _MOST_TONES:
            found = [self._strongest_tone(clock) for clock in _clocks(self._series)]
            best, tone = max(
                ((self._best_terms([*self.tones, tone]), tone) for tone in found),
                key=lambda trial: trial[0],
            )
            # Walsh orders alternate between strong and weak waves by themselves.
            margin = _FLICKER_MARGIN * (3 if model.waves and tone.frequency > 0.49 else 1)
            if best[0] < score + margin or not self._is_sustained(tone, best[1]):
                break
            score, self.terms = best
            self.tones.append(tone)
        self._weights = np.linalg.lstsq(self._design(self.terms, self.tones), self._target)[0][:, 0]

    def _smooth(self, rows: np.ndarray, terms: int) -> np.ndarray:
        # The first column is left out: with the constant, the rest span the same curves.
        return smooth_basis(self._model.positions(rows), terms)[:, 1:]

    def _white(self, gains: np.ndarray) -> np.ndarray:
        if not gains.size:
            return self._target[:, :0]
        return self._trust * self._model.whiten(self._even * gains, self._ratio)

    def _design(self, terms: int, tones: list[Tone]) -> np.ndarray:
        waves = [self._white(tone.columns(self._model.rows)) for tone in tones]
        return np.hstack([self._constant, self._curves[terms], *waves])

    def _best_terms(self, tones: list[Tone]) -> tuple[float, int]:
        fixed = self._design(1, tones)
        scores = []
        for terms in self._options:
            misfit = (residuals(self._target, np.hstack([fixed, self._curves[terms]])) ** 2).sum()
            cost = _COST_PER_TERM * (terms - 1) + (_DRIFT_MARGIN - _COST_PER_TERM) * (terms > 1)
            scores.append((-len(self._model) / 2 * np.log(misfit + 1e-300) - cost, terms))
        return max(scores)

    def _strongest_tone(self, clock: np.ndarray) -> Tone:
        """The periodogram's highest peak, refined on the exact likelihood."""
        model = self._model
        design = self._design(min(self.terms, 4), self.tones)
        left = residuals(self._target, design)
        pull = (self._even * model.unwhiten(left * self._trust, self._ratio))[:, 0]
        times = clock[model.rows] - clock[model.rows[0]]
        span = max(times[-1], 1.0)
        ticks = 1 if (times % 1 == 0).all() else 8
        size = 2 ** int(np.ceil(np.log2(4 * ticks * (span + 1))))
        power = np.abs(np.fft.rfft(np.bincount(np.rint(times * ticks).astype(int), pull), size))
        frequencies = np.arange(len(power)) * ticks / size
        power[(frequencies < _FEWEST_CYCLES / span) | (frequencies > max(0.5, ticks / 8))] = 0
        best = frequencies[power.argmax()]
        for step in (0.12 / span, 0.03 / span, 0.008 / span):
            trials = best + step * np.arange(-2, 3)
            waves = np.hstack([Tone(clock, trial).columns(model.rows) for trial in trials])
            pairs = np.split(residuals(self._white(waves), design), len(trials), axis=1)
            best = trials[np.argmin([(residuals(left, pair) ** 2).sum() for pair in pairs])]
        return Tone(clock, float(best))

    def _is_sustained(self, tone: Tone, terms: int) -> bool:
        """Whether each third of the scan shows it alike, unlike the rhythm of a Hadamard order."""
        waves = tone.columns(self._model.rows)
        design = self._design(terms, self.tones)
        left = residuals(self._target, design)
        weights = np.linalg.lstsq(residuals(self._white(waves), design), left, rcond=1e-4)[0]
        third = np.arange(len(waves))[:, None] * 3 // len(waves) == np.arange(3)
        parts = residuals(self._white(waves @ weights * third), design)
        shares = np.linalg.lstsq(parts, left)[0]
        return bool(shares.min() > 0.4 and np.sqrt(2) * np.std(waves @ weights) > _SMALLEST_FLICKER)

    def gains(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The drift's and the flicker's, each with a mean of about 1."""
        knots = np.linspace(self._model.rows[0], self._model.rows[-1], 513)
        curve = self._smooth(knots, self.terms) @ self._weights[1 : self.terms]
        flicker = np.zeros(len(rows))
        for tone, weights in zip(
            self.tones, self._weights[self.terms :].reshape(-1, 2), strict=True
        ):
            flicker += tone.columns(rows) @ weights
        return (1 + np.interp(rows, knots, curve - curve.mean())).clip(0.05), (1 + flicker).clip(
            0.05
        )


def _clocks(series: Series) -> list[np.ndarray]:
    """Flicker may keep step with the count of readings or, if that differs, with the time."""
    count, times = np.arange(len(series.values), dtype=float), series.times
    if times is None or not np.isfinite(times).all() or np.diff(times).min() <= 0:
        return [count]
    clock = (times - times[0]) / np.median(np.diff(times))
    uneven = np.ptp((clock - count)[series.rows]) > 0.1
    return [count, clock] if uneven and clock[-1] < min(20 * len(count), 2**17) else [count]


def find_gain_changes(series: Series, model: ReadingModel) -> list[Finding]:
    """Drift, flicker, both or neither."""
    gains = GainFit(series, model)
    drift, flicker = gains.gains(np.arange(len(series.values)))
    drift /= drift[series.rows].mean()
    offset = series.dark or 0.0
    findings = []
    if np.ptp(np.quantile(drift[series.rows], [0.03, 0.97])) >= SMALLEST_DRIFT:
        findings.append(
            Finding(
                "drift",
                f"{describe_drift(drift[series.rows])} Let the source warm up, and scan with "
                "reference readings or a monitor detector.",
                repair=Repair("drift", gains=drift, offset=offset),
            )
        )
    if gains.tones:
        depth = np.sqrt(2) * flicker[series.rows].std()
        findings.append(
            Finding(
                "flicker",
                f"The light flickers by {depth:.1%} every {1 / gains.tones[0].frequency:.3g} "
                "readings. Shield room lights, and integrate over whole mains periods and frames.",
                repair=Repair(
                    "flicker", gains=flicker / flicker[series.rows].mean(), offset=offset
                ),
            )
        )
    return findings


def describe_drift(gains: np.ndarray) -> str:
    change = gains[-1] / gains[0] - 1
    if abs(gains[-1] - gains[0]) < 0.7 * np.ptp(gains):
        return f"The light wandered over a range of {np.ptp(gains):.0%} during the scan."
    return f"The light {'rose' if change > 0 else 'fell'} by {abs(change):.0%} during the scan."
