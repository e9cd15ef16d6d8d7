"""How well readings fit the patterns that they are said to belong to."""

from collections.abc import Sequence

import numpy as np

from ...common.messages import Message
from ...reconstruction.bench_model.coverage import find_incomplete
from ...reconstruction.bench_model.match import CLEAR, Match, better_order
from ...reconstruction.bench_model.priors import WavePrior
from ...reconstruction.bench_model.series import Series
from ...reconstruction.bench_model.wording import order_advice
from ...reconstruction.catalog import HADAMARD_FAMILIES
from ...reconstruction.diagnosis import diagnose
from ...reconstruction.patterns import PatternSet, TransformPatterns, make_patterns
from ..run import Run
from .arrangement import looks_continuous, looks_differenced

# For patterns without a fast transform the cost grows as the cube of this.
JUDGED_READINGS = 512
# The first so many readings of a larger set of waves say enough about its order.
JUDGED_WAVES = 2**15
# A search tries a hundred sets of options, so it asks for more evidence than a single check does.
_CLEAR_IN_SEARCH = 2 * CLEAR
# Measured and simulated scans had a sharpness of 0.05 to 0.5, and below 0.03 in a wrong order.
_SHARP = 0.05
_SPOTS = 0.02  # of the pixels
_SHUFFLES, _SIDE_JUDGED = 12, 128
# Checking a larger picture would take longer than importing it.
_LARGEST_CHECKED = 256
# The median of this many sums is known to a third of their spread.
_SAMPLED_PATTERNS = 16
# A share of a picture's energy. Smaller differences between two layouts come from noise.
_CLEARLY_LESS = 0.01


def alignment_scores(patterns: PatternSet, candidates: Sequence[np.ndarray]) -> np.ndarray:
    """Log-likelihoods, up to a constant, for ways to line the same readings up with patterns."""
    columns = np.column_stack(candidates)[: _judged(patterns)]
    return Match(Series.of(patterns, columns[:, 0])).score(columns)


def clear_fit(run: Run) -> float:
    """How well the readings fit, to rank options by; 0 unless they clearly give a picture."""
    return _clear_fit(run.patterns, run.readings)


def _clear_fit(patterns: PatternSet, readings: np.ndarray) -> float:
    match = Match(Series.of(patterns, readings[: _judged(patterns) or JUDGED_WAVES]))
    evidence = match.evidence()
    if evidence < _CLEAR_IN_SEARCH:
        return 0.0
    # A slow curve, taken for the sizes of waves, would make a sharp spot in a corner.
    coefficients = readings[0:-1:2] - readings[1::2] if patterns.pairs else readings
    if isinstance(match.layout.prior, WavePrior) and looks_continuous(coefficients):
        return 0.0
    sharpness = _sharpness(match)
    return evidence * sharpness if sharpness > _SHARP else 0.0


def _sharpness(match: Match) -> float:
    """The share by which a picture of waves has less total variation than with random signs.

    Any readings that die away suit any coarse-to-fine order by their sizes. Only in the right
    order do the waves line up into edges and flat areas (Blanchet and Moisan's phase coherence).
    """
    if not isinstance(prior := match.layout.prior, WavePrior):
        return 1.0  # The evidence for other patterns takes their signs into account.
    (picture,) = match.pictures(match.series.values[:, None])
    while max(picture.shape) > _SIDE_JUDGED and min(picture.shape) > 1:
        picture = picture[::2, ::2]
    # An offset or a rhythm in the readings makes a few bright pixels, which are sharp as well.
    picture = picture.clip(*np.quantile(picture, [_SPOTS, 1 - _SPOTS]))
    transform = prior.waves.basis.transform
    signs = np.random.default_rng(0).choice([-1, 1], (_SHUFFLES, *picture.shape))
    pictures = np.array([picture, *transform(signs * transform(picture) / picture.size)])
    down, across = (np.abs(np.diff(pictures, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2))
    own, *shuffled = down + across
    # Less what chance gives, which is much if a few waves outweigh the rest.
    return float((np.mean(shuffled) - 2 * np.std(shuffled) - own) / (np.mean(shuffled) or 1))


def _sharper_order(match: Match) -> str | None:
    """The Hadamard order that clearly gives a picture, if the given one shows no trace of any."""
    given, readings = match.series.patterns, match.series.values
    if given.family not in HADAMARD_FAMILIES or _sharpness(match) > _SHARP / 2:
        return None
    fits = {}
    for family in HADAMARD_FAMILIES:
        patterns = make_patterns(family, given.image_shape, len(given), pairs=given.pairs)
        if not find_incomplete(patterns):
            fits[family] = _clear_fit(patterns.signed() if given.bipolar else patterns, readings)
    return max(fits, key=lambda family: fits[family]) if any(fits.values()) else None


def fits_better(run: Run, rival: Run) -> bool | None:
    """Whether the readings speak for this run's patterns or for the rival's; None if neither.

    Hadamard rows that are folded the wrong way can fool either score, so both must agree.
    """
    gains = _scores(run) - _scores(rival)
    if (gains > CLEAR).all():
        return True
    return False if (gains < -CLEAR).all() else None


def gives_likelier_picture(run: Run, rival: Run) -> bool:
    """Whether the same readings make clearly more sense as this run lays them out."""
    match = _match(run)
    if match.layout.prior and not isinstance(match.layout.prior, WavePrior):
        return match.evidence() > max(_match(rival).evidence(), 0) + CLEAR
    # Any readings fit a set of orthogonal waves, but a wrong layout needs negative light.
    return _negative_share(run) < _negative_share(rival) - _CLEARLY_LESS


def _negative_share(run: Run) -> float:
    """The share of the correlation image's energy that has the rarer sign, whatever the gain."""
    image = run.patterns.adjoint(np.nan_to_num(run.readings - np.nanmean(run.readings)))
    energies = [float(np.square(side).sum()) for side in (image[image < 0], image[image > 0])]
    return min(energies) / (sum(energies) or 1)


def _scores(run: Run) -> np.ndarray:
    """The evidence, and the log-likelihood of a smooth image."""
    match = _match(run)
    return np.array([match.evidence(), match.smoothness()])


def is_balanced(patterns: PatternSet) -> bool:
    """Whether +1/-1 patterns have as much of each sign, apart from chance."""
    sample = patterns.take(np.linspace(0, len(patterns) - 1, _SAMPLED_PATTERNS).astype(int))
    sums = sample.sum(axis=(1, 2), dtype=float)
    by_chance = np.sqrt(np.square(sample, dtype=float).sum(axis=(1, 2)).mean())
    spread = max(by_chance, float(np.ptp(np.quantile(sums, [0.25, 0.75]))))
    return bool(abs(np.median(sums)) < 1.5 * spread)


def doubt_about(run: Run) -> str | None:
    """A warning, if the patterns give no picture or the readings speak against them."""
    readings, patterns = run.readings, run.patterns
    if incomplete := find_incomplete(patterns):
        return incomplete
    if max(patterns.image_shape) > _LARGEST_CHECKED:
        return None
    as_light = not (patterns.pairs or patterns.bipolar)
    if (
        as_light
        and looks_differenced(readings - (run.dark or 0))
        and is_balanced(patterns.signed())
    ):
        return Message(
            "The readings have both signs; set {signed} if they are already differenced."
        )
    match = _match(run)
    if match.evidence() > CLEAR:
        # The whole diagnosis takes longer than an import, so it is kept for doubtful cases.
        better = _sharper_order(match) or better_order(match, match.series.values)
        return better and order_advice(better)
    judged = _judged(patterns)
    diagnosis = diagnose(patterns[:judged], readings[:judged], run.dark)
    if diagnosis.suggestion:
        return diagnosis.suggestion.message
    if "mismatch" in diagnosis.kinds:
        return "The readings do not seem to fit these patterns; " + Message(
            "[{suggest} looks for|see the list of] better options."
        )
    if "lag" in diagnosis.kinds:
        return Message(
            "The readings seem out of step with the patterns; check {skip}, or diagnose the run."
        )
    return None


def _judged(patterns: PatternSet) -> int | None:
    is_quick = isinstance(patterns, TransformPatterns) and patterns.family != "raster"
    return None if is_quick else JUDGED_READINGS


def _match(run: Run) -> Match:
    return Match(Series.of(run.patterns, run.readings[: _judged(run.patterns)]))
