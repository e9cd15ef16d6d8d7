"""The one way from a run to a picture."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ..common.progress import Progress
from ..drivers.protocols import Channel
from ..reconstruction import PatternSet
from ..reconstruction.methods.method import Method, Result
from ..reconstruction.orientation import AS_PROJECTED, Orientation
from ..reconstruction.reconstructor import Level, checked_data, solve_all, solve_cube
from ..reconstruction.registry import find_method, share_settings
from ..storage import Run
from ..storage.channels import channel_of_sum, choose_channels
from .doubt import Fit, network_fit, noise_of_blocks
from .pictures import Picture, Recipe

# Where hardly any light falls, dividing by it would only amplify noise. A share of the mean.
_DIMMEST_FLAT_FIELD = 0.1


class Measured(NamedTuple):
    """All that a solve needs of a run, apart from its patterns. Small enough to send to a child."""

    readings: np.ndarray
    dark: Level = None
    noise: Level = None
    flat_field: np.ndarray | None = None
    unit: str = ""
    repairs: tuple[str, ...] = ()
    block_noise: float | None = None
    """A rough noise level, where `noise` is not known."""
    growing: bool = False
    """The rest of the patterns are still to be shown."""
    channels: tuple[Channel, ...] = ()
    orientation: Orientation = AS_PROJECTED

    @classmethod
    def of(cls, run: Run, count: int | None = None) -> Self:
        readings = run.readings[:count]
        return cls(
            readings,
            run.dark,
            run.noise,
            run.flat_field,
            run.unit,
            tuple(dict.fromkeys(repair.kind for repair in run.repairs)),
            None if run.total.noise else noise_of_blocks(run),
            run.status == "running" and len(readings) == len(run.readings),
            run.channels,
            run.orientation,
        )

    def part(self, chosen: Sequence[int]) -> Self:
        """The sum of these channels."""
        channel, taken = channel_of_sum(self.channels, chosen), list(chosen)
        values = self.readings if len(taken) == len(self.channels) else self.readings[:, taken]
        return self._replace(
            readings=values.sum(axis=1),
            dark=None if self.dark is None else float(self.dark[taken].sum()),
            noise=None if self.noise is None else float(np.linalg.norm(self.noise[taken])),
            unit=channel.unit,
            channels=(channel,),
        )

    @property
    def light(self) -> np.ndarray | float:
        """What an image is divided by."""
        flat = self.flat_field
        return 1.0 if flat is None else np.maximum(flat, _DIMMEST_FLAT_FIELD * flat.mean())


class Solver:
    """Solves runs, and keeps what it prepared for as long as their patterns stay the same.

    Example:
        solver = Solver()
        pictures = [solver.solve(run, Recipe("tv")) for run in runs]
    """

    def __init__(self) -> None:
        self._patterns: PatternSet | None = None
        self._prepared: dict[type[Method], tuple[object, Method]] = {}

    def solve(
        self,
        run: Run,
        recipe: Recipe,
        count: int | None = None,
        progress: Progress | None = None,
        image: Picture | None = None,
    ) -> Picture:
        """The picture from the first `count` readings of a run, or of a video's current frame.

        An image method starts from `image`, and an edge method that takes an image looks at it.
        """
        measured = Measured.of(run, count)
        if not np.isfinite(measured.readings).any():
            raise ValueError(
                f"{run.path or 'This run'} has no readings yet; resume or repeat its scan."
            )
        return self.solve_stack(run.planned_patterns, [measured], recipe, progress, image)[0]

    def solve_video(
        self, run: Run, recipe: Recipe, count: int | None = None, progress: Progress | None = None
    ) -> Picture:
        """Every frame, as one picture. A frame with no readings is NaN."""
        stacks: dict[str, Any] = {"values": None, "uncertainty": None}
        picture, warnings = None, {}
        for index in range(run.frame_count):
            if progress:
                progress(index, run.frame_count)
            if np.isfinite((frame := run.frame(index)).readings[:count]).any():
                picture = self.solve(frame, recipe, count)
                for name in stacks:
                    if (values := getattr(picture, name)) is None:
                        continue
                    if stacks[name] is None:
                        stacks[name] = np.full((run.frame_count, *values.shape), np.nan, np.float32)
                    stacks[name][index] = values
                warnings |= {index + 1: picture.warnings[0]} if picture.warnings else {}
        picture = picture or self.solve(run, recipe, count)
        first = [f"Frame {number}: {text}" for number, text in warnings.items()][:1]
        more = f" The same goes for {len(warnings) - 1} more." * (len(warnings) > 1)
        summary, count = tuple(text + more for text in first), len(run.readings[:count])
        return replace(picture, count=count, warnings=summary, cube=None, **stacks)

    def solve_stack(
        self,
        patterns: PatternSet,
        scans: Sequence[Measured],
        recipe: Recipe,
        progress: Progress | None = None,
        image: Picture | None = None,
    ) -> list[Picture]:
        """A picture for each scan of one pattern set. A scan with no readings gives zeros."""
        start = image and image.turned(AS_PROJECTED)
        pictures = self._as_projected(patterns, scans, recipe, progress, start)
        return [one.turned(scan.orientation) for one, scan in zip(pictures, scans, strict=True)]

    def _as_projected(
        self,
        patterns: PatternSet,
        scans: Sequence[Measured],
        recipe: Recipe,
        progress: Progress | None,
        image: Picture | None = None,
    ) -> list[Picture]:
        """Methods see nothing turned, so turning a run changes no value in its pictures."""
        began = time.perf_counter()
        method = self._prepare(patterns, scans, recipe)
        if any(len(scan.channels) > 1 for scan in scans):
            return [self._of_channels(method, patterns, x, recipe, progress, image) for x in scans]
        images = [image] * len(scans)
        if method.takes == "image" and image is None:
            images = self._as_projected(patterns, scans, recipe.image or Recipe(), progress)
        data = []
        for scan, seen in zip(scans, images, strict=True):
            # A start is in the readings' own terms, so it gets its uneven light back.
            start = seen and seen.values * (1 if method.takes == "image" else scan.light)
            checked = checked_data(patterns, scan.readings, scan.dark, scan.noise)
            data.append(checked._replace(image=start, progress=progress, light=scan.light))
        results = solve_all(method, data)
        seconds = (time.perf_counter() - began) / len(scans)
        solved = zip(scans, results, images, strict=True)
        return [_picture(method, recipe, *each, seconds) for each in solved]

    def _of_channels(
        self,
        method: Method,
        patterns: PatternSet,
        scan: Measured,
        recipe: Recipe,
        progress: Progress | None,
        image: Picture | None,
    ) -> Picture:
        """All channels are solved together, also where only some are asked for."""
        began, chosen = time.perf_counter(), recipe.channels or choose_channels(scan.channels)
        if recipe.shows == "edges":
            if method.takes == "image" and (image is None or image.recipe.channels != chosen):
                looked_at = replace(recipe.image or Recipe(), channels=chosen)
                [image] = self._as_projected(patterns, [scan], looked_at, progress, image)
            seen = image if method.takes == "image" else None
            return self._as_projected(patterns, [scan.part(chosen)], recipe, progress, seen)[0]

        start = image and image.cube and image.cube.times(scan.light)
        cube = solve_cube(method, scan.readings, scan.dark, scan.noise, start, progress)
        summed = Result(cube.mix(np.bincount(chosen, minlength=len(scan.channels))))
        picture = _picture(
            method, recipe, scan.part(chosen), summed, None, time.perf_counter() - began
        )
        picture = replace(picture, cube=(cube := cube.times(1 / scan.light)))
        if recipe.channels:
            return picture
        return replace(picture, values=np.asarray(cube, np.float32), channels=scan.channels)

    def _prepare(self, patterns: PatternSet, scans: Sequence[Measured], recipe: Recipe) -> Method:
        kind = find_method(recipe.method, recipe.shows)
        settings = kind.Settings(**share_settings([kind], recipe.settings)[0])
        known = self._patterns
        if known is None or not (known is patterns or known.checksum == patterns.checksum):
            self._patterns = known = patterns
            self._prepared.clear()
        count = len(known)
        if kind.takes == "own" and not any(scan.growing for scan in scans):
            # A network that is bound to a set also serves the first readings of a longer scan.
            count = max(len(scan.readings) for scan in scans)
        key = count, settings, _file_times(settings)
        if self._prepared.get(kind, [None])[0] != key:
            # Every edit of a user's file makes a new class of the same name.
            self._prepared = {k: v for k, v in self._prepared.items() if k.name != kind.name}
            self._prepared[kind] = key, kind(known[:count], settings)
        return self._prepared[kind][1]


def _picture(
    method: Method,
    recipe: Recipe,
    scan: Measured,
    result: Result,
    image: Picture | None,
    seconds: float,
) -> Picture:
    fit, warnings = Fit(), []
    if method.is_network and result.image is not None:
        noise = scan.noise or scan.block_noise
        fit = network_fit(method, scan.readings, result.image, scan.dark, noise)
        warnings += [fit.warning] if fit.doubtful else []
    if method.takes == "image" and image:
        warnings += [f"The {image.method} image: {warning}" for warning in image.warnings]
    is_image, has_flat_field = recipe.shows == "image", scan.flat_field is not None
    values, uncertainty = getattr(result, recipe.shows), result.uncertainty
    applied = [f"repair of {kind}" for kind in scan.repairs]
    applied += ["flat field"] * (has_flat_field and (is_image or method.takes == "image"))
    return Picture(
        values / scan.light if is_image and has_flat_field else values,
        recipe,
        dict(method.settings),
        unit=scan.unit if is_image and method.has_unit else "",
        count=len(scan.readings),
        applied=tuple(applied),
        warnings=tuple(warnings),
        fit=fit,
        expects=method.expects,
        uncertainty=uncertainty / scan.light if is_image and uncertainty is not None else None,
        seconds=seconds,
        channels=scan.channels,
    )


def _file_times(settings: Any) -> list[int]:
    """A training rewrites its weight file as it improves."""
    paths = (value for _, value in settings if isinstance(value, Path))
    return [path.stat().st_mtime_ns for path in paths if path.exists()]
