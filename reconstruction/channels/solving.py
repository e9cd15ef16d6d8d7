"""From the readings of many channels to a cube, with a few solves of one image each.

Each channel is divided by its noise, and the readings are turned into their independent spectra.
The first of these is the brightness, with far less noise than any channel has. The others hold the
differences in colour, which are weaker and so are smoothed more. What is left is noise.

Where the channels show different things, such as two dyes, every such mixture has the edges of all.
Then as many channels as there are spectra are solved instead, and the others follow from them.
"""

import numpy as np
from numpy.typing import ArrayLike

from ...common.progress import Progress
from ..gaussian import GaussianModel
from ..noise import most_noise
from ..patterns import PatternSet, as_pattern_set
from .components import Component, ComponentSolver, ImageSolver
from .cube import Cube
from .group import Group
from .lines import find_lines, lines_among, without_overlap
from .spectra import clear_spectra, leading_spectra, unshared_noise, weigh_evidence

_FEW = 16
"""So many channels cannot show their own noise, and all their components are solved."""
_OWN_SIGNAL = 0.6
"""A stated noise this far below what other channels cannot predict shows a signal of its own."""
_MANY_SPECTRA = 8
"""A measured cube had 2 to 7. With more, the channels may be unrelated."""
_NEXT_SEARCH = 1.25
"""A live view looks for lines again once the readings have grown by this factor."""
_MOST_FILLED_IN_A_LINE = 0.1
"""The share of a line that other channels may stand in for; they know nothing of it."""
_DISTINCT = 0.45
"""Where the colours hold this much detail beside the brightness, mixing the channels loses more
than it gains. The crossing was measured on generated scenes, for 3 and for 200 channels."""


def solve_channels(
    patterns: PatternSet | ArrayLike,
    readings: ArrayLike,
    solve: ImageSolver,
    dark: ArrayLike | None = None,
    noise: ArrayLike | None = None,
    start: Cube | None = None,
    progress: Progress | None = None,
    mix: bool = True,
) -> Cube:
    """The image in every channel, from readings (count, channels) of the first patterns.

    `solve(readings, dark, start, noise)` gives the image of one series. `dark` and `noise` are one
    number or one per channel; None has them estimated. NaN is a missing reading. `start` is an
    earlier cube of the same scan, which saves most of the work. Without `mix`, the method only ever
    sees single channels, or channels with the noise outside their spectra taken off.

        cube = solve_channels(patterns, readings, Reconstructor(patterns, "tv").solve, dark)
        images = np.asarray(cube)  # (channels, rows, columns)
    """
    patterns = as_pattern_set(patterns)
    values = _checked(readings, len(patterns))
    width = values.shape[1]
    darks, noises = _per_channel(dark, width, "dark"), _per_channel(noise, width, "noise")
    if start and start.shape != (width, *patterns.image_shape):
        start = None
    whole = np.isfinite(np.ones(len(values), values.dtype) @ values) & (len(values) > 0)
    measured = whole.copy()
    measured[~whole] = np.isfinite(values[:, ~whole]).any(axis=0)

    solver = ComponentSolver(patterns, solve, width, start, progress, mix)
    lines, searched = np.empty((0, width)), 0
    if measured.sum() > _FEW:
        group = Group(patterns, values, darks, measured)
        if not whole[measured].all():
            group.fill_gaps()
        if found := _solve_many(solver, group, noises[measured], start):
            lines, searched = found
        else:
            _solve_alone(solver, values, darks, noises, measured)
    else:
        _solve_few(solver, patterns, values, darks, noises)
    if not measured.any():
        return Cube(np.zeros((1, width)), np.zeros((1, *patterns.image_shape)))
    spectra = np.where(measured, solver.cube.spectra, np.nan)
    return Cube(spectra, solver.cube.images, lines, searched)


def _solve_few(
    solver: ComponentSolver,
    patterns: PatternSet,
    values: np.ndarray,
    darks: np.ndarray,
    noises: np.ndarray,
) -> None:
    """No channel can stand in for another here, so one with gaps of its own is solved alone."""
    missing = ~np.isfinite(values)
    values, lost = np.where(missing, np.nan, values.astype(float)), missing.all(axis=1)
    together = np.asarray(~missing[~lost].any(axis=0) & ~lost.all() & solver.may_mix)
    if together.any():
        _solve_all_components(solver, Group(patterns, values, darks, together), noises[together])
        # A faint channel may show something else without adding much detail to the whole.
        details = np.abs(solver.cube.spectra) * solver.cube.details()[:, None]
        together &= _is_one_picture(solver.cube) & (details.max(axis=0) <= details[0])
        solver.forget(~together)
    _solve_alone(solver, values, darks, noises, ~together & ~missing.all(axis=0))


def _solve_alone(
    solver: ComponentSolver,
    values: np.ndarray,
    darks: np.ndarray,
    noises: np.ndarray,
    chosen: np.ndarray,
) -> None:
    channels = []
    for index in np.flatnonzero(chosen):
        alone = 1.0 * (np.arange(len(chosen)) == index)
        dark, noise = (None if np.isnan(x[index]) else float(x[index]) for x in (darks, noises))
        channels.append(Component(values[:, index], alone, alone, dark, noise, is_light=True))
    solver.add(channels)


def _solve_all_components(solver: ComponentSolver, group: Group, noise: np.ndarray) -> None:
    if not (is_stated := bool(np.isfinite(noise).all())):
        model = GaussianModel(group.patterns)
        noise = np.array([model.fit(column).noise for column in group.values.T])
    group.set_noise(noise)
    white = group.detail() / group.noise
    covariance = white.T @ white
    # In a photograph, the colours share their detail more than their means.
    first, is_light = _with_one_sign(np.linalg.eigh(covariance)[1][:, -1])
    if not is_light:
        first, is_light = _brightness(group, first)
    others = np.linalg.svd(first[None])[2][1:]
    others = np.linalg.eigh(others @ covariance @ others.T)[1].T[::-1] @ others
    components = group.components(np.vstack([first, others]), 1.0 if is_stated else None)
    _solve_mixed(solver, components, is_light)


def _solve_many(
    solver: ComponentSolver, group: Group, stated: np.ndarray, start: Cube | None
) -> tuple[np.ndarray, int] | None:
    """Returns the faint lines, and the number of readings in which they were looked for.

    None, with nothing solved, if the channels share too little to show one another's noise.
    """
    white, count = group.varying(group.values).astype(np.float32, copy=False), len(group.values)
    noise = unshared_noise(white, group.filled)
    group.set_noise(np.where(stated < _OWN_SIGNAL * noise, stated, noise))
    white /= group.noise.astype(np.float32)
    guess = None if start is None else np.nan_to_num(start.spectra[:, group.chosen]) / group.noise
    strengths, spectra = leading_spectra(white, guess)
    first, is_light = _brightness(group, spectra[0])

    # The varying readings do not show a flat field, so the mean spectrum is added.
    coarse = np.vstack([group.coarse_directions() @ white, count**0.5 * group.mean_spectrum()])
    evidence = weigh_evidence(strengths[:, None] * spectra, len(white), coarse, first, group.noise)
    spectra = clear_spectra(evidence, first[None])
    if len(spectra) > _MANY_SPECTRA and _noise_hides_pictures(group):
        return None

    if start and start.searched <= count < _NEXT_SEARCH * start.searched:
        faint, searched = start.lines[:, group.chosen], start.searched
    else:
        faint, searched = find_lines(group.patterns[:count], white, spectra), count
    lines = without_overlap(np.vstack([lines_among(spectra, group.noise), faint]))
    spectra = clear_spectra(evidence, np.vstack([lines, first]))[len(lines) :]
    # Each component's noise is left to the method: a flickering source adds to the first alone.
    broad = group.components(spectra, None)
    if solver.may_mix:
        _solve_mixed(solver, broad, is_light)
    if not (solver.may_mix and _is_one_picture(solver.cube)):
        solver.forget(group.chosen)
        solver.add_channels(group.as_channels(spectra))
    solver.add_lines(group.components(lines, None, _MOST_FILLED_IN_A_LINE), broad)
    return group.among_all(faint), searched


def _noise_hides_pictures(group: Group) -> bool:
    """Whether some channels, each on its own, show far less noise than they were given."""
    model, some = GaussianModel(group.patterns), slice(None, None, len(group.noise) // 8)
    systems = (model.system(column) for column in group.values.T[some])
    own = [most_noise(system) / system.noise_gain for system in systems]
    return bool(np.median(own / group.noise[some]) < _OWN_SIGNAL)


def _solve_mixed(solver: ComponentSolver, components: list[Component], is_light: bool) -> None:
    solver.add([components[0]._replace(is_light=is_light), *components[1:]])


def _is_one_picture(cube: Cube) -> bool:
    details = cube.details()
    return bool(np.linalg.norm(details[1:]) <= _DISTINCT * details[0])


def _brightness(group: Group, strongest: np.ndarray) -> tuple[np.ndarray, bool]:
    """The first spectrum, and whether its image is sure to be positive."""
    mean = group.mean_spectrum()
    if group.mean_is_light and mean.any():
        return mean / np.linalg.norm(mean), True
    return _with_one_sign(strongest)


def _with_one_sign(spectrum: np.ndarray) -> tuple[np.ndarray, bool]:
    spectrum = spectrum * np.copysign(1, spectrum.sum())
    return spectrum, bool((spectrum >= 0).all())


def _checked(readings: ArrayLike, count: int) -> np.ndarray:
    values = np.asarray(readings)
    if values.dtype.kind not in "buif" or values.ndim != 2 or len(values) > count:
        raise ValueError(
            f"The readings must be real numbers of shape (count, channels), for at most {count} "
            f"patterns; these are {values.dtype} of shape {values.shape}."
        )
    return values if values.dtype == np.float32 else values.astype(float, copy=False)


def _per_channel(level: ArrayLike | None, width: int, name: str) -> np.ndarray:
    """NaN where it is unknown."""
    levels = np.asarray(np.nan if level is None else level, float)
    if levels.shape not in ((), (width,)):
        raise ValueError(f"Give one {name}, or one for each of the {width} channels.")
    return np.broadcast_to(levels, width)
