"""The terms that can be fitted to a run, and the search for those that its likelihood asks for.

Each term adds a few columns to a least-squares problem, and has a price in log-likelihood. The
prices grow with the number of forms that were tried, so that noise almost never pays one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from .priors import SmoothPrior, orthonormal
from .repairs import sharpening
from .residuals import Residuals

GAIN, BACKGROUND, MEMORY, RESPONSE = "gain", "background", "memory", "response"
_PRICES = {"memory": 5.0, "power": 5.0, "resume": 6.0, "step": 12.0, "tone": 16.0, "curve": 6.0}
# An overtone is cheap, since its frequency is not searched for.
_OVERTONES, _OVERTONE_PRICE = (2, 3, 4, 5), 2.5
# Where the readings cannot tell, a change is the source's and not the room's, and a response is
# cubic, which lies between a counter's dead time and a hard limit.
_UNUSUAL_PRICE = 2.5
_POWERS = 3, 2, 6
# The inverse of a memory weighs earlier steps in the readings by the powers of an echo. That is 0
# for a detector with one time constant, negative for a late picture, and positive for a long tail.
_ECHOES = np.arange(-9, 9) / 10
_LONGEST_ECHO = 40
# With fewer than 400 photons a reading, their own statistics would pass for a bent response.
_NOISIEST_FOR_RESPONSE = 0.05
_MOST_OF_A_FORM = 8
_MOST_COSINES = 96
# A curve's cosines fall off as these powers of their number: a line, a warm-up, a random walk.
_SMOOTHNESSES = 20.0, 3.0, 1.0
_FEWEST_CYCLES = 3
# A tone of fewer cycles is a wander, and is named with the slow changes.
_FEWEST_FLICKERS = 8
_SHARPNESS = 4.5
# A term cannot be credited with taking the noise's variance below this share.
_LEAST_NOISE = 0.1
_TRIALS = 17


@dataclass(frozen=True, eq=False)
class Term:
    acts_on: str
    form: str
    at: float
    """The echo, the power, the step's row, the tone's cycles per row, or the curve's smoothness."""
    timed: bool = False
    """A tone that keeps step with the clock, and not with the count of exposures."""
    ahead: bool = False
    """A memory of the next pattern, which remains when a lag is no whole number of rows."""
    overtone: bool = False
    """A multiple of a tone that was found, as any ripple has that is no pure sine."""
    size: float = 0.0
    """The expected size of its weights; 0 leaves them free."""

    @property
    def ridge(self) -> float:
        return self.size and self.size**-2

    @property
    def price(self) -> float:
        unusual = (
            self.acts_on == BACKGROUND or self.ahead or (self.form == "power" and self.at != 3)
        )
        price = _OVERTONE_PRICE if self.overtone else _PRICES[self.form]
        return price + _UNUSUAL_PRICE * unusual


Terms = dict[Term, np.ndarray]
"""Terms with their weights."""


def memory_of(terms: Terms) -> np.ndarray:
    """As `Repair.memory`. A term's second weight adjusts its echo, to first order."""
    rows: list[np.ndarray] = [np.empty((0, 2))]
    k = np.arange(_LONGEST_ECHO)
    for term in (term for term in terms if term.acts_on == MEMORY):
        echoes = terms[term] @ [term.at**k, k * term.at ** (k - 1).clip(0)]
        taps = np.column_stack([(k + 1) * (-1 if term.ahead else 1), -np.diff(echoes, append=0)])
        rows.append(taps[np.abs(taps[:, 1]) >= 1e-4 * np.abs(taps[:, 1]).max()])
    return np.concatenate(rows)


@dataclass(frozen=True)
class Timeline:
    """Gives the gains and backgrounds their shapes in time, over `length` rows."""

    length: int
    cosines: int
    clock: np.ndarray | None
    """When each row was taken, in rows, if that is uneven."""

    def shapes(self, term: Term, rows: np.ndarray) -> np.ndarray:
        if term.form == "tone":
            ticks = self.clock[rows] if term.timed and self.clock is not None else rows
            phases = 2 * np.pi * term.at * ticks
            return np.column_stack([np.cos(phases), np.sin(phases)])
        if term.form != "curve":
            return (rows >= term.at)[:, None] * 1.0
        position, numbers = rows[:, None] / self.length, np.arange(1, self.cosines + 1)
        waves = np.cos((np.pi * position * numbers).astype(np.float32)) * (numbers + 1) ** -term.at
        return np.hstack([position, (position - 0.5) ** 2 * 2 ** (3 - max(term.at, 3)), waves])

    def flickers(self, term: Term) -> bool:
        return term.form == "tone" and term.at * self.length > _FEWEST_FLICKERS

    @classmethod
    def of(cls, times: np.ndarray) -> Timeline:
        steps, count = np.diff(times), len(times)
        clock = (times - times[0]) / np.median(steps) if len(steps) and steps.min() > 0 else None
        if clock is not None and not 0.1 < np.ptp(clock - np.arange(count)) < 20 * count:
            clock = None
        return cls(count, min(count // 8, _MOST_COSINES), clock)


class Regression:
    """Least squares on the whitened columns of some terms."""

    def __init__(self, search: Search, terms: list[Term]) -> None:
        self.terms, self._count = terms, search.residuals.count
        blocks = [search.free, *map(search.white, terms)]
        widths = [block.shape[1] for block in blocks]
        ridge = np.repeat([0, *(term.ridge for term in terms)], widths)
        gram, free = np.block([[search.product(a, b) for b in blocks] for a in blocks]), ridge == 0
        gram += np.diag(ridge + 1e-11 * gram.diagonal() + 1e-100)
        factor = np.linalg.cholesky(gram)
        self._blocks, self._inverse = blocks, np.linalg.inv(factor)
        weights = self._inverse.T @ self._shared(search.target)
        weights = np.split(weights, np.cumsum(widths)[:-1])
        self.left, self.weights = (
            search.target - sum(map(np.matmul, blocks, weights, strict=True)),
            weights[1:],
        )
        self.misfit = max(float(self.left @ search.target), 0.0)
        # A curve pays for each of its weights that the readings pin down.
        volume = 2 * np.log(factor.diagonal()).sum() - np.linalg.slogdet(gram[free][:, free])[1]
        prices = sum(term.price for term in terms) + (volume - np.log(ridge[~free]).sum()) / 2
        # The noise of each class is as free as the terms are: a fault may have inflated it.
        parts, counts = search.residuals.parts
        ratios = np.bincount(parts, self.left**2, len(counts)) / counts.clip(1e-9)
        shrunk = (self.misfit - self.left @ self.left) / max(self.misfit / self._count, 1)
        self.score = -(counts @ np.log(ratios + _LEAST_NOISE) + shrunk) / 2 - prices

    def _shared(self, columns: np.ndarray) -> np.ndarray:
        """What these columns have in common with the terms, along independent axes."""
        return self._inverse @ np.concatenate([block.T @ columns for block in self._blocks])

    def loss(self, misfit: float | np.ndarray) -> np.ndarray:
        """Minus the log-likelihood. A misfit above the noise counts as more noise."""
        ratio = np.maximum(misfit / self._count, 1e-300)
        return self._count / 2 * np.where(ratio < 1, ratio, 1 + np.log(ratio))

    def gains(self, columns: np.ndarray, ridges: np.ndarray) -> np.ndarray:
        """By how much each term alone would lower half the misfit; columns are (rows, terms, k)."""
        shared = self._shared(columns.reshape(len(columns), -1)).reshape(-1, *columns.shape[1:])
        own, common = (x.transpose(1, 2, 0) @ x.transpose(1, 0, 2) for x in (columns, shared))
        # A column that the terms already hold must gain nothing from rounding errors.
        steady = ridges + 1e-6 * own.trace(axis1=1, axis2=2) + 1e-100
        new = own - common + steady[:, None, None] * np.eye(columns.shape[2])
        pulls = np.tensordot(self.left, columns, 1)[..., None]
        return (pulls * np.linalg.solve(new, pulls)).sum(axis=(1, 2)) / 2

    def sized(self, term: Term, columns: np.ndarray, gram: np.ndarray) -> tuple[float, Term]:
        """The gain in log-likelihood from a curve of the likeliest size, and that curve."""
        shared = self._shared(columns)
        strengths, axes = np.linalg.eigh(gram - shared.T @ shared)
        pulls = (axes.T @ (self.left @ columns)) ** 2
        variances = np.logspace(0, 10, 21)[:, None] / max(strengths[-1], 1e-100)
        growth = 1 + variances * strengths.clip(0)
        misfits = self.misfit - (variances * pulls / growth).sum(axis=1)
        gains = self.loss(self.misfit) - self.loss(misfits) - np.log(growth).sum(axis=1) / 2
        return gains.max(), replace(term, size=float(variances[gains.argmax(), 0]) ** 0.5)


Proposals = Iterator[tuple[float, Term]]


class Search:
    """One linear step of the fit, about the terms found so far.

    `rows` are the residuals' places in `timeline`.
    """

    def __init__(
        self,
        residuals: Residuals,
        timeline: Timeline,
        rows: np.ndarray,
        found: Terms,
        allowed: set[str],
    ) -> None:
        self.residuals, self._timeline, self._rows = residuals, timeline, rows
        self._allowed, self._whitened, self._products = allowed, {}, {}
        zero, lit = residuals.series.zero, residuals.patterned | (residuals.layout.fills > 0)
        # A gain scales each pattern's own light, which only the smooth prior foresees well.
        smooth = isinstance(residuals.layout.prior, SmoothPrior)
        usual = residuals.foreseen if smooth else residuals.even
        self._scales = {GAIN: (usual - zero) * lit, BACKGROUND: np.ones(len(rows))}
        # A column must not hold the very noise or detail that it is tried against.
        self._lights = [light - zero for light in (residuals.seen, residuals.foreseen)]
        self._remembered, memory = self._lights, memory_of(found)
        if len(memory) and residuals.series.is_reference.any():
            # The steps to dark and all-on dwarf both, and make the problem exactly linear.
            self._remembered = [residuals.series.values] * 2
        elif len(memory):
            self._remembered = [_blurred(light, memory) for light in self._lights]
        free = residuals.whiten(residuals.free[:, : 3 - (RESPONSE in allowed)])
        if isinstance(residuals.layout.prior, SmoothPrior):
            # The image's contrast is free too, or memory and response would be used to change it.
            lights = residuals.even[:, None], residuals.foreseen[:, None]
            free = np.hstack([free, residuals.whiten(*lights)])
        self.free = orthonormal(free / np.linalg.norm(free, axis=0).clip(1e-300))
        self.target = residuals.whiten(residuals.values[:, None])[:, 0]
        for term, weights in found.items():
            self.target += self.white(term) @ weights
        self.target -= self.free @ (self.free.T @ self.target)

    def white(self, term: Term) -> np.ndarray:
        """What a term does to the readings, for each of its weights."""
        key = term.acts_on, term.form, term.at, term.timed, term.ahead
        if key not in self._whitened:
            self._whitened[key] = self._columns([term])
        return self._whitened[key]

    def product(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Of two blocks that `white` keeps; the search asks for the same ones again and again."""
        if (key := (id(one), id(other))) not in self._products:
            self._products[key] = one.T @ other
        return self._products[key]

    def _columns(self, terms: list[Term]) -> np.ndarray:
        series, acts_on = self.residuals.series, terms[0].acts_on
        if acts_on in self._scales:
            rows = np.flatnonzero(self.residuals.layout.judged)
            shapes = np.hstack([self._timeline.shapes(term, self._rows[rows]) for term in terms])
            columns = np.zeros((len(self._rows), shapes.shape[1]))
            columns[rows] = (shapes - shapes.mean(axis=0)) * self._scales[acts_on][rows, None]
            return self.residuals.whiten(columns)

        if acts_on == RESPONSE:
            both = (-(light[:, None] ** [term.at for term in terms]) for light in self._lights)
            return self.residuals.whiten(*both)
        memories = [memory_of({term: weights}) for term in terms for weights in np.eye(2)]
        both = (
            np.column_stack([-sharpening(light, memory, series.segments) for memory in memories])
            for light in self._remembered
        )
        return self.residuals.whiten(*both)

    def best(self, start: list[Term], afresh: bool) -> Regression:
        """The likeliest terms near those of `start` or, if `afresh`, anywhere."""
        searches = {"memory": self._memories, "power": self._powers, "step": self._steps}
        searches |= {"tone": self._tones, "curve": self._curves}
        forms = [form for form in searches if form in self._allowed]

        def sweep(terms: list[Term], order: list[str]) -> Regression:
            fit = Regression(self, terms)
            for form in order:
                others = [t for t in fit.terms if t.form.replace("resume", "step") != form]
                base = fit if len(others) == len(fit.terms) else Regression(self, others)
                fit = max(self._grow(base, searches[form]), fit, key=lambda fit: fit.score)
            return fit

        fits = [sweep(start, forms)]
        if afresh and fits[0].terms:
            # Steps can pass for a curve and a curve for steps, so each gets to go first.
            fits += [sweep([], order) for order in (forms[::-1], forms)[: 1 + bool(start)]]
            fits = [sweep(fit.terms, forms) for fit in fits]
        return max(fits, key=lambda fit: fit.score)

    def _grow(self, fit: Regression, propose: Callable[[Regression], Proposals]) -> Regression:
        """Adds the best proposal in turn. Two steps can pay where one alone would not."""
        best = fit
        for _ in range(_MOST_OF_A_FORM + len(np.unique(self.residuals.series.segments)[:32]) - 1):
            gain, term = max(propose(fit), key=lambda p: p[0] - p[1].price, default=(0, None))
            if term is None or gain < term.price / 2:
                break
            fit = Regression(self, [*fit.terms, term])
            if fit.score > best.score:
                best = fit
            elif len(fit.terms) > len(best.terms) + (term.form == "step"):
                break
        return best

    def _each(self, fit: Regression, terms: list[Term]) -> Proposals:
        columns = self._columns(terms).reshape(len(fit.left), len(terms), -1)
        gains = fit.gains(columns, np.array([term.ridge for term in terms]))
        return zip(gains, terms, strict=True)

    def _memories(self, fit: Regression) -> Proposals:
        # Like two powers, two memories could flatten the readings.
        if any(term.acts_on == MEMORY for term in fit.terms):
            return iter(())
        # Most runs have no memory at all, which the simplest one shows at little cost.
        terms = [Term(MEMORY, "memory", 0.0, ahead=ahead, size=3) for ahead in (False, True)]
        gain, plain = max(self._each(fit, terms), key=lambda trial: trial[0])
        if gain < plain.price:
            return iter(())
        return self._each(fit, [replace(term, at=echo) for term in terms for echo in _ECHOES])

    def _powers(self, fit: Regression) -> Proposals:
        noisy = (self.residuals.noise or 0) > _NOISIEST_FOR_RESPONSE * abs(
            self.residuals.series.level
        )
        # Two powers together could flatten the readings, and so explain anything.
        if noisy or any(term.acts_on == RESPONSE for term in fit.terms):
            return iter(())
        all_on = 2 * abs(self.residuals.series.level)
        return self._each(
            fit, [Term(RESPONSE, "power", n, size=0.3 * all_on ** (1 - n)) for n in _POWERS]
        )

    def _lit(self) -> list[str]:
        return [acts_on for acts_on in self._scales if acts_on in self._allowed]

    def _steps(self, fit: Regression) -> Proposals:
        resumes = self._rows[1 + np.flatnonzero(np.diff(self.residuals.series.segments))]
        for acts_on in self._lit():
            if len(resumes):
                yield from self._each(fit, [Term(acts_on, "resume", row) for row in resumes])
            rows = self._rows[self.residuals.good & (self._scales[acts_on] != 0)]
            if "curve" in self._allowed and len(rows) > 4:
                score = partial(self._step_gains, fit, acts_on, rows)
                gain, index = zoom(score, 2, len(rows) - 2)
                yield gain, Term(acts_on, "step", rows[index])

    def _step_gains(
        self, fit: Regression, acts_on: str, rows: np.ndarray, at: np.ndarray
    ) -> np.ndarray:
        steps = (self._rows[:, None] >= rows[at]) * self._scales[acts_on][:, None]
        return fit.gains(self.residuals.whiten(steps)[..., None], 0 * at)

    def _tones(self, fit: Regression) -> Proposals:
        """The highest peak of the periodogram, refined on the likelihood; and overtones."""
        for tone in (t for t in fit.terms if self._timeline.flickers(t) and not t.overtone):
            multiples = [replace(tone, at=n * tone.at, overtone=True) for n in _OVERTONES]
            yield from self._each(fit, multiples)
        clock, pull = self._timeline.clock, self.residuals.pull(fit.left)
        # Evenly spaced references repeat a peak all along the spectrum, which the patterns do not.
        pulls = [pull, pull * self.residuals.patterned][
            : 1 + self.residuals.series.is_reference.any()
        ]
        for timed, pull in product((False, True)[: 1 + (clock is not None)], pulls):
            # Uneven times are rounded to an eighth of a row, and can show up to a cycle a row.
            fine = 8 if timed else 1
            ticks = np.rint(
                fine * (clock[self._rows] if timed and clock is not None else self._rows)
            ).astype(int)
            size = 4 * 2 ** int(ticks[-1]).bit_length()
            power = np.abs(np.fft.rfft(np.bincount(ticks, pull), size))[: size // fine + 1]
            lowest = int(_FEWEST_CYCLES * size / ticks[-1])
            peak = lowest + power[lowest:].argmax()
            # A steady tone is a sharp line, and the rhythm of a pattern order is a broad one.
            if power[peak] < _SHARPNESS * np.median(power[max(peak - 64, 0) : peak + 64]):
                continue
            for acts_on in self._lit():
                frequency = peak * fine / size
                for reach in 1, 1 / 4:
                    near = frequency + np.linspace(-reach, reach, 7) * fine / size
                    terms = [Term(acts_on, "tone", trial, timed) for trial in near]
                    gain, term = max(self._each(fit, terms), key=lambda trial: trial[0])
                    frequency = term.at
                yield gain, term

    def _curves(self, fit: Regression) -> Proposals:
        for acts_on in self._lit():
            if not any((t.form, t.acts_on) == ("curve", acts_on) for t in fit.terms):
                for term in (Term(acts_on, "curve", smoothness) for smoothness in _SMOOTHNESSES):
                    columns = self.white(term)
                    yield fit.sized(term, columns, self.product(columns, columns))


def _blurred(light: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """What a detector with this memory reads of the light."""
    padded, impulse = np.pad(light, _LONGEST_ECHO, "edge"), np.zeros(len(light) + 2 * _LONGEST_ECHO)
    impulse[_LONGEST_ECHO + 1] = 1
    inverse = np.fft.rfft(np.roll(impulse + sharpening(impulse, memory, None), -_LONGEST_ECHO - 1))
    return np.fft.irfft(np.fft.rfft(padded) / inverse, len(padded))[_LONGEST_ECHO:-_LONGEST_ECHO]


def zoom(score: Callable[[np.ndarray], np.ndarray], low: int, high: int) -> tuple[float, int]:
    """The highest score of a whole number from `low` to `high`, on ever finer grids; and where."""
    while True:
        trials = np.unique(np.linspace(low, high, _TRIALS).round().astype(int))
        scores = score(trials)
        best = int(scores.argmax())
        if len(trials) > high - low:
            return float(scores[best]), int(trials[best])
        low, high = trials[max(best - 1, 0)], trials[min(best + 1, len(trials) - 1)]
