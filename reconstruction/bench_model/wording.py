"""What a user is told of each fault: the evidence, and what to do at the bench."""

import numpy as np

from .repairs import Repair
from .series import Series
from .terms import Term

ADVICE = {
    "lag": "Wait longer after each pattern, or calibrate the settling time.",
    "drift": "Let the source warm up or watch it with a monitor detector, and shield room light.",
    "clipping": "Choose a higher range or dim the light.",
    "dropout": "Look for a blocked beam, a loose cable, or failed reads stored as zero.",
    "flicker": "Shield room lights, and integrate over whole mains periods and frames.",
    "stuck": "Check the meter's cable, and read it no faster than it updates.",
    "mismatch": "Check the family, size, seed and order, and that the patterned light reaches the "
    "detector well above its noise.",
    "background": "Shield the detector from room light, and let it warm up.",
    "settling": "Calibrate or lengthen the settling time, or give the detector more bandwidth.",
    "frozen": "Check the projector's cable, and that nothing covers or puts to sleep its window.",
    "outlier": "Look for flashes of stray light, knocks and electrical interference.",
    "nonlinearity": "Dim the light, or choose a higher range.",
    "coarse": "Choose a lower range, use more light, or use a meter with more digits.",
    "unexplained": "Look for vibration, a moving object or an unsteady source, and run the "
    "self-test.",
}
SLIP_ADVICE = "Record a failed reading as missing, so that it keeps its place."
EARLY_ADVICE = "Start the meter before the first pattern."

SPOILED = {
    "clipping": "are cut off at the top of the detector's range",
    "dropout": "are dark where the others predict light",
    "stuck": "repeat the one before exactly, so the meter gave stale values",
    "frozen": "stay at one level whatever was to be shown, so the projector froze",
    "outlier": "are far too bright or too dim for their patterns",
}


def describe(repairs: list[Repair], series: Series, terms: dict[Term, np.ndarray]) -> str:
    """The evidence for the repairs of one kind, as a sentence."""
    repair, rows, level = repairs[-1], series.pattern_rows, series.level or 1.0
    if repair.shift:
        late = f"{abs(repair.shift)} pattern{'s' * (abs(repair.shift) > 1)}"
        late += " late" if repair.shift > 0 else " early"
        start = repair.start
        for earlier in reversed(repairs):  # Each part of a resumed scan has a repair of its own.
            if (earlier.shift, earlier.stop) == (repair.shift, start):
                start = earlier.start
        first = series.shown[start:][series.shown[start:] >= 0][:1].sum()
        which = f"From about pattern {first + 1} on, the" if start else "The"
        return f"{which} readings are {late}."
    if repair.kind in SPOILED:
        shown = series.shown[repair.missing][series.shown[repair.missing] >= 0]
        return (
            f"{len(shown)} of {np.count_nonzero(series.shown >= 0)} readings "
            f"{SPOILED[repair.kind]}; the first is at pattern {shown[0] + 1}."
        )
    if repair.kind == "flicker":
        ripple = sum(r.gains - 1 if len(r.gains) else r.background / level for r in repairs)
        period = next(1 / term.at for term in terms if term.form == "tone")
        return f"The light flickers by {2**0.5 * np.std(ripple):.1%} every {period:.3g} readings."
    if repair.kind == "background":
        course = repair.background[rows] / level
        return f"The background {_course(course, course[-1] - course[0])} of the signal."
    if repair.kind == "drift":
        gains = repair.gains[rows]
        return f"The light {_course(gains, gains[-1] / gains[0] - 1)} during the scan."
    if repair.kind == "settling":
        share = min(abs(1 - 1 / (1 + repair.memory[:, 1].sum())), 1)
        return f"The detector is slow: about {share:.0%} of each reading belongs to other patterns."
    excess = np.polyval(repair.response[::-1], 2 * level) / (2 * level)
    return (
        f"The detector is not linear: at twice the usual light it reads about {abs(excess):.0%} "
        f"too {'low' if excess > 0 else 'high'}."
    )


def order_advice(family: str) -> str:
    return f"The {family} order fits them far better; import them again with --patterns {family}."


def _course(values: np.ndarray, change: float) -> str:
    span = np.ptp(values)
    digits = int(span < 0.03)
    if abs(values[-1] - values[0]) < 0.7 * span:
        return f"changed over a range of {span:.{digits}%}"
    how = " at once" if np.abs(np.diff(values)).max() > 0.7 * span else ""
    return f"{'rose' if change > 0 else 'fell'}{how} by {abs(change):.{digits}%}"
